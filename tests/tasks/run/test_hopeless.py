"""Runs that cannot succeed, and failures that might pass for low scores, in both hosts."""

import json
from pathlib import Path

import pytest
from inspect_ai import eval as inspect_eval

from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.run.failures import is_refusal, remedy
from dualcog_tasks.run.observations import request_notes
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.tasks import TASKS
from tests.support.commands import ideal
from tests.support.hosts import first_of, metrics_of
from tests.support.server import Say, files_of

pytestmark = pytest.mark.xdist_group("lmms")
HOPELESS = [
    (Say("At most 20 image(s) may be provided in one request.", status=400), "frames=8"),
    (Say("This model's maximum context length is 8192", status=400, code="context_length_exceeded"), "frames=8"),
    (Say("Incorrect key provided", status=401), "Check the API key"),
    (Say("Unrecognized request argument: chat_template_kwargs", status=400), "the option `switches`"),
]


@pytest.mark.parametrize(("say", "advice"), HOPELESS)
def test_inspect_stops_early_with_no_score_and_names_what_helps(in_inspect, server, capsys, say, advice):
    server.script = lambda body: say
    log = in_inspect("visibility", limit=None, epochs=8, max_connections=64, status="error")
    assert len(server.requests) <= 16 and log.results is None
    assert advice in capsys.readouterr().err.splitlines()[-1]
    (run,) = score_runs([Path(log.location)])
    entry = run.to_json()["tasks"]["visibility"]
    assert (entry["official"]["count_acc"], entry["grounded"], advice in entry["notes"][-1]) == (None, None, True)


@pytest.mark.parametrize("model", ["openai", "async_openai"])
@pytest.mark.parametrize(("say", "advice"), HOPELESS[::2])
def test_lmms_eval_stops_early_and_repeats_no_refused_request(in_lmms, server, model, say, advice):
    server.script = lambda body: say if len(files_of(body)) > 20 or say.status == 401 else Say("B")
    with pytest.raises(SystemExit, match=advice):
        in_lmms("", model, options={"data": "sample"}, arguments=",max_retries=5", limit=None)
    assert len(server.requests) == 8


def test_a_bad_key_stops_all_tasks_and_too_many_pictures_only_their_own(in_inspect, server, tmp_path):
    def statuses():
        flags = {"task_args": {"data": "sample", "frames": 6}, "log_dir": str(tmp_path), "display": "none"}
        tasks, url = [f"dualcog_tasks/{task}" for task in reversed(TASKS)], f"{server.url}/v1"
        return [log.status for log in inspect_eval(tasks, "openai-api/local/m", url, max_tasks=1, **flags)]

    server.script = lambda body: HOPELESS[2][0]
    assert (statuses(), len(server.requests)) == (["error"] * 6, 8)
    server.script = lambda body: Say("too many images", status=400) if len(files_of(body)) > 5 else Say("B")
    assert statuses() == ["error"] * 2 + ["success"] * 4


def test_missions_stop_too(in_inspect, server, tmp_path):
    server.script = lambda body: HOPELESS[2][0]
    flags = {
        "task_args": {"family": "patrol", "missions": 1},
        "epochs": 30,
        "log_dir": str(tmp_path),
        "display": "none",
    }
    (log,) = inspect_eval("dualcog_tasks/mission", "openai-api/local/m", f"{server.url}/v1", **flags)
    assert (log.status, "Check the API key" in log.error.message, len(server.requests) <= 16) == ("error", True, True)


def test_one_answer_or_errors_that_pass_keep_a_run_going(in_inspect, in_lmms, server):
    script = iter([Say("B")])
    server.script = lambda body: next(script, HOPELESS[1][0])
    assert metrics_of(in_inspect(limit=None, epochs=6, max_connections=1))["failed"] == 23
    server.script = lambda body: Say("B", finish="content_filter")
    metrics = metrics_of(in_inspect(limit=None, epochs=6))
    assert (metrics["failed"], "acc" in metrics, "grounded" in metrics) == (24, False, False)
    assert in_lmms("image", limit=1).get("image_acc") is None


@pytest.mark.parametrize(
    ("error", "frames", "advice"),
    [
        ("Error code: 400 - Total number of images exceeds the maximum allowed of 8.", 32, "frames=7 "),
        ("ValidationException: too many images and documents: 33 + 0 > 20", 32, "frames=8 "),
        ("Error code: 400 - At most 1 image(s) may be provided", None, "--limit-mm-per-prompt"),
        ("Error code: 413 - Request Entity Too Large", 8, "frames=4 "),
        ("Error code: 400 - unknown variant `video_url`", None, "video=frames"),
        ("Error code: 400 - invalid temperature: only 1 is allowed for this model", 32, "--temperature"),
        ("Error code: 400 - Reasoning is mandatory for this endpoint", 32, "the other mode"),
        ("Error code: 404 - The model `m` does not exist.", 32, "model's name"),
        ("ClientError: 400 INVALID_ARGUMENT. API key not valid.", 32, "API key"),
    ],
)
def test_each_refusal_has_its_remedy(error, frames, advice):
    assert is_refusal(error) and advice in remedy(error, frames)


def test_errors_that_a_retry_may_mend_are_no_refusals():
    errors = [
        "Error code: 429 - slow",
        "Error code: 500 - 400 workers",
        "timed out",
        "Error code: 400 - content_filter",
    ]
    assert not any(map(is_refusal, errors))


@pytest.mark.parametrize(
    ("model", "tokens", "warns"),
    [("qwen3-vl", 4096, True), ("qwen3-vl", 3700, True), ("llava", 8192, True), ("qwen3-vl", 10_400, False),
     ("SmolVLM", 2900, False), ("SmolVLM", 500, True)],
)  # fmt: skip
def test_too_few_input_tokens_for_33_pictures(model, tokens, warns):
    assert bool(request_notes({"model": model}, [Reply("B", input_tokens=tokens, pixels=33 * 640 * 480)])) == warns


def test_both_hosts_warn_of_a_request_that_the_server_cut(in_inspect, in_lmms, server, capsys):
    server.script = lambda body: Say("B", input_tokens=90)
    log = in_inspect(model="openai-api/local/Qwen3.5-9B")
    assert "too few for the pictures" in capsys.readouterr().err.splitlines()[-1]
    assert (
        "too few for the pictures"
        in score_runs([Path(log.location)])[0].to_json()["tasks"]["rel_position"]["notes"][-1]
    )
    assert in_lmms()["replies"][0]["pixels"] == log.samples[0].metadata["dualcog_reply"]["pixels"] == 2 * 640 * 480


def test_an_aborted_reply_is_asked_again_and_else_is_a_failure(in_inspect, in_lmms, server, data, monkeypatch):
    from tenacity import wait_none

    monkeypatch.setattr("inspect_ai.model.ModelAPI.retry_wait", lambda api: wait_none())
    answer = ideal(first_of(data, "rel_position"))
    server.script = lambda body: Say(answer, finish="abort" if len(server.requests) % 2 else "stop")
    again = metrics_of(in_inspect(max_retries=1)), in_lmms(arguments=",max_retries=2,retry_backoff_s=0")
    assert ([metrics["acc"] for metrics in again], len(server.requests)) == ([1, 1], 4)
    server.script = lambda body: Say(answer, finish="abort")
    assert metrics_of(in_inspect())["failed"] == 1 == in_lmms()["failed"]


@pytest.mark.parametrize("model", ["openai-api/local/m", "openrouter/some/m"])
def test_content_as_a_list_of_parts_is_read(in_inspect, in_lmms, server, data, model):
    answer = ideal(first_of(data, "rel_position"))
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": json.dumps({"answer_option_id": "D"})}]}
    server.script = lambda body: Say(
        [thought, {"type": "text", "text": answer[:9]}, {"type": "text", "text": answer[9:]}]
    )
    replies = in_inspect(model=model).samples[0].metadata["dualcog_reply"], in_lmms()["replies"][0]
    assert [(reply["text"], reply["reasoned"]) for reply in replies] == [(answer, True)] * 2
