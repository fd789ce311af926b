"""The tasks in lmms-eval, against a recording server."""

import json

import pytest
from inspect_ai import eval as inspect_eval

from tests.support.commands import ideal
from tests.support.hosts import first_of
from tests.support.modes import COMPATIBLE, switches_in, token_limit
from tests.support.release import IMAGE_SYSTEM
from tests.support.server import Say, files_of, prompt_of, user_parts

pytest.importorskip("lmms_eval")
pytestmark = pytest.mark.xdist_group("lmms")  # it takes long to import


@pytest.fixture
def evaluate(in_lmms):
    return in_lmms


@pytest.mark.parametrize(("model", "simple"), [("openai", False), ("openai", True), ("async_openai", False)])
def test_chat_simple_and_async_models_send_the_stored_bytes(evaluate, server, data, model, simple):
    item = first_of(data, "future_view")
    server.script = lambda body: Say(f"<think>\n\n</think>\n\n{ideal(item)}")
    result = evaluate("future_view", model, force_simple=simple)
    (body,) = server.requests
    assert body["messages"][0] == {"role": "system", "content": IMAGE_SYSTEM}
    assert (prompt_of(body), tuple(files_of(body))) == (item.question.prompt, data.media(item).images)
    assert (body["temperature"], body["max_tokens"], "stop" in body) == (0, 1024, False)
    assert (result["acc"], result["n"], result["acc_stderr"]) == (1, 1, None)
    assert result["replies"][0]["text"].startswith("<think>\n\n</think>\n\n{")


@pytest.mark.parametrize(("name", "instant", "thinking"), COMPATIBLE)
def test_modes_reach_compatible_servers(evaluate, server, name, instant, thinking):
    for mode in ("instant", "thinking"):
        assert evaluate(name=name, options={"mode": mode})["mode_applied"]
    assert [switches_in(body) for body in server.requests] == [instant, thinking]
    assert [token_limit(body) for body in server.requests] == [1024, 8192]


@pytest.mark.parametrize(
    ("model", "name", "simple", "path", "instant", "thinking"),
    [
        ("claude", "claude-sonnet-4-5", True, ["thinking", "budget_tokens"], None, 4096),
        ("claude", "claude-opus-4-7", True, ["thinking", "type"], "disabled", "adaptive"),
        ("gemini", "gemini-2.5-flash", False, ["generationConfig", "thinkingConfig", "thinking_budget"], 0, 4096),
        ("gemini", "gemini-3-flash", True, ["generationConfig", "thinkingConfig", "thinking_level"], None, "LOW"),
    ],
)
def test_modes_and_images_reach_each_vendor(evaluate, server, model, name, simple, path, instant, thinking):
    for mode, expected in (("instant", instant), ("thinking", thinking)):
        result = evaluate(model=model, name=name, options={"mode": mode}, force_simple=simple)
        assert (result["failed"], result["unparsed"], result["mode_applied"]) == (0, 0, 1)
        found = server.requests[-1]
        assert json.dumps(found).count("image/jpeg") == 2 and "Look, then reply" in json.dumps(found)
        for key in path:
            found = (found or {}).get(key)
        assert found == expected
    assert "8192" in json.dumps(server.requests[-1].get("generationConfig") or server.requests[-1]["max_tokens"])


def test_a_failure_of_claude_does_not_borrow_the_previous_reply(evaluate, server):
    script = iter([Say("B"), Say("no", status=400), Say(raw=b"<html>Bad gateway</html>")])
    server.script = lambda body: next(script)
    result = evaluate(model="claude", name="claude-sonnet-4-5", limit=3)
    assert [reply["text"] for reply in result["replies"]] == ["B", None, None]


def test_the_users_flags_win(evaluate, server):
    evaluate(name="Qwen3.5-9B", gen_kwargs="max_new_tokens=9000,temperature=0.5")
    own = evaluate(name="Qwen3.5-9B", arguments=",enable_thinking_kwarg=true")
    evaluate(name="gpt-5.4", gen_kwargs="reasoning_effort=high")
    limits, template, effort = server.requests
    assert (limits["max_tokens"], limits["temperature"]) == (9000, 0.5)
    assert switches_in(template) == {"chat_template_kwargs": {"enable_thinking": True}}
    assert switches_in(effort) == {"reasoning_effort": "high"}
    assert not own["mode_applied"] and "your own setting" in own["settings"]["mode_note"]


def test_native_video_is_sent_whole_or_refused(evaluate, server, data):
    native = {"video": "native"}
    evaluate("visibility", options=native)
    evaluate("visibility", "gemini", "gemini-2.5-flash", native)
    assert [part["type"] for part in user_parts(server.requests[0])] == ["text", "video_url", "image_url"]
    assert files_of(server.requests[0], "video_url") == [data.media(first_of(data, "visibility")).video]
    assert "video/mp4" in json.dumps(server.requests[1])
    with pytest.raises(SystemExit, match="takes no video"):
        evaluate("visibility", "claude", "claude-sonnet-4-5", native)


def local_model(is_simple, reply):
    """Stands in for a model that runs in lmms-eval's own process."""
    from lmms_eval.api.model import lmms
    from lmms_eval.protocol import ChatMessages

    class Local(lmms):
        enable_thinking = None
        loglikelihood = generate_until_multi_round = None

        def generate_until(self, requests):
            text, first, second, doc_id, task, split = requests[0].args
            doc = self.task_dict[task][split][doc_id]
            self.seen = (text, second(doc), first) if is_simple else (ChatMessages(messages=first(doc)), second)
            self.thought = self.enable_thinking
            return [reply] * len(requests)

    Local.is_simple, Local.model_version = is_simple, "Qwen3.5-4B" if is_simple else "unknown"
    return Local()


def test_a_simple_local_model_gets_system_text_frame_times_and_the_mode(evaluate, data):
    model = local_model(True, '{"visible_count":1}')
    result = evaluate("visibility", model, "Qwen3.5-4B", {"frames": 3})
    text, visuals, generation = model.seen
    assert text.startswith(first_of(data, "visibility").question.system_prompt) and "0.0 s, 1.2 s, 2.3 s" in text
    assert [visual.size for visual in visuals] == [(160, 48)] * 3 + [(640, 480)]
    assert (generation["until"], result["count_acc"]) == ([], 1)
    assert (model.thought, model.enable_thinking) == (False, None)
    evaluate("visibility", model, options={"video": "native"})
    with open(model.seen[1][0], "rb") as clip:  # noqa: PTH123
        assert clip.read() == data.media(first_of(data, "visibility")).video


def test_a_chat_local_model_gets_captioned_frames_and_its_error_text_is_not_read(evaluate):
    model = local_model(False, '[GENERATION_FAILED] {"visible_count":1}')
    result = evaluate("visibility", model, options={"frames": 2})
    system, user = model.seen[0].messages
    assert (system.role, [part.type for part in user.content]) == ("system", ["text", *["text", "image"] * 3])
    assert (result["failed"], result["count_acc"], result["mode_applied"]) == (1, None, 0)


def test_the_cache_keeps_replies_but_not_failures_or_other_settings(evaluate, server, tmp_path):
    server.script = lambda body: Say("B", finish="length") if "4way" in prompt_of(body) else Say("no", status=400)
    first = evaluate(limit=2, use_cache=str(tmp_path))
    server.script = lambda body: Say("C")
    second = evaluate(limit=2, use_cache=str(tmp_path))
    assert (first["failed"], second["failed"], second["truncated"], len(server.requests)) == (1, 0, 1, 3)
    evaluate(limit=2, use_cache=str(tmp_path), options={"probe": "blind"})
    assert len(server.requests) == 5


def test_problems_of_all_tasks_are_named_at_once_before_any_call(evaluate, server, release):
    next(release.rglob("view_3.jpg")).unlink()
    next(release.rglob("4way.jpg")).write_bytes(b"not an image")
    with pytest.raises(SystemExit) as stop:
        evaluate("image", options={"data": release, "mode": "fast", "frame": 8})
    for expected in ("mode=fast: unknown value", "frame=8: unknown option", "view_3.jpg: missing", "4way.jpg: corrupt"):
        assert str(stop.value).count(expected) == 1
    assert not server.requests


def test_a_group_finishes_on_one_item_of_each_task(evaluate):
    result = evaluate("video", "dualcog_random")
    assert result["alias"].strip() == "uav_dualcog_video"
    assert result.get("video_acc_stderr") is None


@pytest.mark.parametrize(
    ("model", "probe"), [("random", "none"), ("blind", "none"), ("blind", "shuffled"), ("blind", "open")]
)
def test_built_in_models_and_probes_score_alike_in_both_hosts(evaluate, dataset, tmp_path, model, probe):
    here = evaluate("flight_behavior", f"dualcog_{model}", options={"probe": probe}, limit=None)
    options = {"data": str(dataset), "probe": probe}
    (log,) = inspect_eval(
        "dualcog_tasks/flight_behavior", f"dualcog/{model}", task_args=options, log_dir=str(tmp_path), display="none"
    )
    there = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
    assert there == {name: here[name] for name in there}
    assert (there["unparsed"], "consistency" in there, "atomic_f1" in there) == (
        0,
        probe == "shuffled",
        probe != "open",
    )
