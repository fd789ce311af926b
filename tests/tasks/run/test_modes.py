"""The switch for each server and model, and the record of what really happened."""

import json
from pathlib import Path

import pytest

from dualcog_tasks.analysis import commands
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.modes import plan_for
from dualcog_tasks.run.servers import Server
from dualcog_tasks.run.switches import read_rows
from tests.support.commands import ideal
from tests.support.hosts import first_of, metrics_of
from tests.support.modes import switches_in, token_limit
from tests.support.server import Say

QWEN = "openai-api/local/Qwen3.5-9B"
OFF = {"body": {"chat_template_kwargs": {"enable_thinking": False}}}
in_lmms_group = pytest.mark.xdist_group("lmms")


@pytest.mark.parametrize(
    ("model", "server", "switch", "limit", "has_caveat"),
    [
        ("zai-org/GLM-4.6V", "http://gpu:8000/v1", OFF, 1024, False),
        ("glm-4.6v", "https://api.z.ai/api/paas/v4", {"body": {"thinking": {"type": "disabled"}}}, 1024, False),
        ("Qwen3.5-9B", "http://gpu:8000/v1", OFF, 1024, False),
        ("qwen3.5-9b", "https://dashscope-intl.aliyuncs.com/v1", {"body": {"enable_thinking": False}}, 1024, False),
        ("intern-s1", "https://chat.intern-ai.org.cn/api/v1", {"body": {"thinking_mode": False}}, 1024, False),
        ("qwen3-vl:8b", "http://gpu:11434/v1", {"body": {"reasoning_effort": "low"}}, 8192, True),
        ("qwen3-vl:8b-instruct", "http://gpu:11434/v1", {}, 1024, False),
        (
            "Qwen3-VL-8B-Thinking",
            "http://gpu/v1",
            {"body": {"chat_template_kwargs": {"enable_thinking": True}}},
            8192,
            True,
        ),
        ("x-ai/grok-4.5", "https://openrouter.ai/api/v1", {"body": {"reasoning": {"effort": "low"}}}, 8192, True),
        ("grok-4.5", Server("xai"), {"effort": "low"}, 8192, True),
        ("gemini-3.7-flash", Server("google"), {"effort": "low"}, 8192, True),
        ("gemini-2.5-pro", Server("google"), {"effort": "low"}, 8192, True),
        ("gpt-5-codex", Server("openai"), {"effort": "low"}, 8192, True),
        ("gpt-5-mini", Server("openai"), {"effort": "minimal"}, 8192, True),
        ("gpt-4o", Server("openai"), {}, 1024, False),
        ("us.anthropic.claude-sonnet-4-5", Server("bedrock"), {}, 1024, False),
        ("unheard-of", "http://gpu/v1", {}, 1024, True),
    ],
)
def test_instant_by_server_and_model(model, server, switch, limit, has_caveat):
    record = plan_for(model, Server.at(server) if isinstance(server, str) else server, "instant", {}).record()
    assert (record["switch"], record["max_tokens"], bool(record["mode_note"])) == (switch, limit, has_caveat)


def test_a_users_own_switch_sets_the_limit_and_a_key_in_the_address_is_not_recorded():
    server = Server.at("https://me:secret@gpu/v1/?key=secret")
    on, off = (plan_for("m", server, "instant", {"reasoning_effort": effort}) for effort in ("high", "none"))
    assert (on.max_tokens, off.max_tokens, on.record()["base_url"]) == (8192, 1024, "https://gpu/v1")


def test_a_service_is_known_by_its_name_and_a_fixed_temperature_is_left_out(in_inspect, server):
    in_inspect(model="openai-api/dashscope/qwen3.5-9b")
    log = in_inspect(model="openai-api/moonshot/kimi-k2.5")
    assert [switches_in(body) for body in server.requests] == [
        {"enable_thinking": False},
        {"thinking": {"type": "disabled"}},
    ]
    assert ("temperature" in server.requests[1], log.samples[0].metadata["dualcog_request"]["temperature"]) == (
        False,
        None,
    )


ROWS = """
- {model: my-tuned, instant: {body: {fast: true}}, thinking: {body: {fast: false}, system_prefix: "Think. "}}
- {model: qwen3.5, server: 127.0.0.1, instant: {effort: minimal}}
- {model: ponderer, only: thinking}
"""


@in_lmms_group
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_file_adds_and_replaces_rows_in_both_hosts(in_inspect, in_lmms, server, tmp_path, encoding):
    (path := tmp_path / "switches.yaml").write_text(ROWS.replace("model", "Model"), encoding)
    for name in ("My-Tuned-7B", "Qwen3.5-9B", "ponderer"):
        in_inspect(model=f"openai-api/local/{name}", options={"switches": str(path)})
        in_lmms(name=name, options={"switches": path})
    assert server.requests[::2] == server.requests[1::2]
    sent = [(switches_in(body), token_limit(body)) for body in server.requests[::2]]
    assert sent == [({"fast": True}, 1024), ({"reasoning_effort": "minimal"}, 1024), ({}, 8192)]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("- {model: a, instant: {}}\n- {model: [", "line 2: is not valid YAML"),
        ("- {model: a, instnat: {}}", "row 1, instnat: Extra inputs"),
        ("- {model: a, only: instant}\n- {model: '(', only: instant}", "row 2, model: is not a regular expression"),
        ("- {model: a}", "row 1: needs `instant`"),
        ("", "must be a list of rows"),
    ],
)
def test_a_bad_file_is_named_with_the_place_and_cause(tmp_path, content, said):
    (path := tmp_path / "s.yaml").write_text(content)
    with pytest.raises(InputError, match=rf"s\.yaml: {said}"):
        read_rows(str(path))


SIGNS = [
    Say("B", reasoning="Left?"),
    Say("B", reasoning_tokens=40),
    Say("<think>Left?</think>B"),
    Say("Left?</think>B"),
]


@in_lmms_group
@pytest.mark.parametrize("say", SIGNS)
def test_a_model_that_thinks_in_instant_is_reported_everywhere(in_inspect, in_lmms, server, tmp_path, capsys, say):
    server.script = lambda body: say
    log, said = in_inspect(model=QWEN, limit=2), "mode=instant was not applied to Qwen3.5-9B. It thought in 2 of 2"
    assert said in capsys.readouterr().err.splitlines()[-1]
    other = in_lmms(name="Qwen3.5-9B", limit=2)
    assert (metrics_of(log)["mode_applied"], other["mode_applied"], said in other["settings"]["mode_note"]) == (
        0,
        0,
        True,
    )
    commands.score([Path(log.location)], as_json=True)
    shown = capsys.readouterr()
    assert (
        said in shown.err and json.loads(shown.out)["tasks"]["rel_position"]["settings"]["mode_observed"] == "thinking"
    )
    commands.report([Path(log.location)], out=tmp_path / "r.html")
    assert said in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("model", "mode", "say", "applied"),
    [
        (QWEN, "instant", Say("<think>\n\n</think>\n\nB"), 1),
        (QWEN, "thinking", Say("B"), 0),
        (QWEN, "thinking", Say("B", reasoning="Left?"), 1),
        ("openai-api/local/unheard-of", "thinking", Say("B", reasoning="Left?"), 1),
        ("google/gemini-2.5-flash", "instant", Say("B", reasoning_tokens=9), 0),
    ],
)
def test_the_replies_decide_whether_the_mode_was_applied(in_inspect, server, model, mode, say, applied):
    server.script = lambda body: say
    assert metrics_of(in_inspect(model=model, options={"mode": mode}, limit=3))["mode_applied"] == applied


@in_lmms_group
def test_the_recorded_limit_and_temperature_are_those_sent(in_inspect, in_lmms, server):
    def in_log(model, **flags):
        (run,) = score_runs([Path(in_inspect(model=model, **flags).location)])
        return run.tasks["rel_position"].settings

    recorded = [
        in_log("openai/gpt-5.1", options={"mode": "thinking"}),
        in_log("google/gemini-2.5-pro", temperature=0.5),
        in_log("anthropic/claude-opus-4-7"),
        in_lmms(name="gpt-5.1")["settings"],
        in_lmms(model="claude", name="claude-sonnet-4-5")["settings"],
        in_lmms(model="gemini", name="gemini-2.5-pro")["settings"],
    ]
    expected = [(8192, None), (8192, 0.5), (1024, None), (1024, None), (1024, None), (8192, 0)]
    assert [(settings["max_tokens"], settings["temperature"]) for settings in recorded] == expected
    for body, (limit, temperature) in zip(server.requests, expected, strict=True):
        assert f": {limit}" in json.dumps(body) and ("temperature" in json.dumps(body)) == (temperature is not None)


@in_lmms_group
def test_in_thinking_an_untagged_cut_reply_is_a_thought_in_both_hosts(in_inspect, in_lmms, server, data, caplog):
    server.script = lambda body: Say(f"{ideal(first_of(data, 'rel_position'))} The roof is", finish="length")
    for mode, earned in (("instant", 1), ("thinking", 0)):
        both = (
            metrics_of(in_inspect(model=QWEN, options={"mode": mode})),
            in_lmms(name="qwen3.5", options={"mode": mode}),
        )
        assert [(m["acc"], m["grounded"], m["cut_thoughts"]) for m in both] == [(1, earned, 1 - earned)] * 2
