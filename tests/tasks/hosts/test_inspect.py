"""The tasks in Inspect, against a recording server."""

import io
import json
from pathlib import Path

import pytest
from inspect_ai import eval as inspect_eval
from inspect_ai import score as inspect_score
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.log import read_eval_log
from inspect_ai.model import GenerateConfig, get_model
from PIL import Image

from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.hosts.inspect import registry
from dualcog_tasks.run.summary import flatten
from tests.support.commands import ideal, run
from tests.support.hosts import metrics_of
from tests.support.modes import COMPATIBLE, switches_in, token_limit
from tests.support.release import COLOURS, IMAGE_SYSTEM
from tests.support.server import Say, files_of, prompt_of, user_parts


@pytest.fixture
def evaluate(in_inspect):
    return in_inspect


def test_images_arrive_as_stored_and_in_option_order(evaluate, server, data):
    metrics = metrics_of(evaluate("future_view"))
    (body,) = server.requests
    item = next(item for item in data.items if item.task == "future_view")
    assert body["messages"][0] == {"role": "system", "content": IMAGE_SYSTEM}
    assert [part["type"] for part in user_parts(body)] == ["text"] + ["image_url"] * 5
    assert (prompt_of(body), tuple(files_of(body))) == (item.question.prompt, data.media(item).images)
    for file, colour in zip(files_of(body), COLOURS, strict=True):
        assert Image.open(io.BytesIO(file)).getpixel((9, 9)) == pytest.approx(colour, abs=4)
    assert (body["temperature"], body["max_tokens"]) == (0, 1024)
    assert (metrics["n"], "acc_stderr" in metrics) == (1, False)


def test_one_flight_shows_no_number_for_an_empty_level(evaluate):
    metrics = metrics_of(evaluate("flight_behavior"))
    assert "composite_acc" not in metrics
    assert (metrics["composite_acc_n"], metrics["atomic_f1"]) == (0, 0)


@pytest.mark.parametrize(("model", "instant", "thinking"), COMPATIBLE)
def test_modes_reach_compatible_servers(evaluate, server, model, instant, thinking):
    for mode in ("instant", "thinking"):
        assert metrics_of(evaluate(model=f"openai-api/local/{model}", options={"mode": mode}))["mode_applied"]
    assert [switches_in(body) for body in server.requests] == [instant, thinking]
    assert [token_limit(body) for body in server.requests] == [1024, 8192]
    if "InternVL" in model:
        assert server.requests[0]["messages"][-1] == {"role": "assistant", "content": "<think>\n</think>"}
        assert "<think>" in server.requests[1]["messages"][0]["content"]


@pytest.mark.parametrize(
    ("model", "path", "instant", "thinking"),
    [
        ("openai/gpt-5.1", ["reasoning", "effort"], "none", "low"),
        ("openrouter/qwen/qwen3.5-9b", ["reasoning", "effort"], "none", "low"),
        ("ollama/qwen3.5", ["reasoning_effort"], "none", "low"),
        ("vllm/Qwen/Qwen3.5-4B", ["chat_template_kwargs", "enable_thinking"], False, True),
        ("anthropic/claude-sonnet-4-5", ["thinking", "budget_tokens"], None, 4096),
        ("anthropic/claude-opus-4-7", ["thinking", "type"], "disabled", "adaptive"),
        ("google/gemini-2.5-flash", ["generationConfig", "thinkingConfig", "thinking_budget"], 0, 4096),
        ("google/gemini-3-flash-preview", ["generationConfig", "thinkingConfig", "thinking_level"], None, "LOW"),
    ],
)
def test_modes_and_images_reach_each_provider(evaluate, server, model, path, instant, thinking):
    for mode, expected in (("instant", instant), ("thinking", thinking)):
        metrics = metrics_of(evaluate(model=model, options={"mode": mode}))
        assert (metrics["failed"], metrics["unparsed"], metrics["mode_applied"]) == (0, 0, 1)
        found = server.requests[-1]
        assert json.dumps(found).count("image/jpeg") == 2
        for key in path:
            found = (found or {}).get(key)
        assert found == expected


@pytest.mark.parametrize(
    ("model", "mode", "said"),
    [
        ("openai-api/local/mock", "instant", "knows no switch"),
        ("openai-api/local/Qwen2.5-VL-7B", "thinking", "only run as mode=instant"),
        ("openai/gpt-4o", "thinking", "only run as mode=instant"),
        ("google/gemini-3.1-pro", "instant", "only run as mode=thinking"),
        ("openai/Qwen3.5-9B", "instant", "knows no switch"),
    ],
)
def test_a_mode_that_cannot_be_applied_is_said_and_recorded(evaluate, model, mode, said):
    log = evaluate(model=model, options={"mode": mode})
    assert metrics_of(log)["mode_applied"] == 0
    assert said in log.samples[0].metadata["dualcog_request"]["mode_note"]
    assert any(event.event == "logger" and said in event.message.message for event in log.samples[0].events)


def test_the_users_flags_win(evaluate, server):
    qwen = "openai-api/local/Qwen3.5-9B"
    evaluate(model=qwen, max_tokens=77, temperature=0.5, extra_body={"top_k": 3, "chat_template_kwargs": {"a": 1}})
    evaluate(model=qwen, reasoning_effort="high")
    evaluate(model=qwen, extra_body={"chat_template_kwargs": {"enable_thinking": True}})
    evaluate(model=get_model(qwen, base_url=f"{server.url}/v1", config=GenerateConfig(max_tokens=55), memoize=False))
    merged, effort, template, configured = server.requests
    assert (merged["max_tokens"], merged["temperature"], configured["max_tokens"]) == (77, 0.5, 55)
    assert switches_in(merged) == {"top_k": 3, "chat_template_kwargs": {"a": 1, "enable_thinking": False}}
    assert switches_in(effort) == {"reasoning_effort": "high"}
    assert switches_in(template) == {"chat_template_kwargs": {"enable_thinking": True}}


@pytest.mark.parametrize("model", ["openai-api/local/mock", "openrouter/qwen/qwen3.5-9b", "vllm/mock"])
def test_native_video_is_sent_whole_as_video_url(evaluate, server, data, model):
    log = evaluate("visibility", model, {"video": "native"})
    (body,) = server.requests
    assert [part["type"] for part in user_parts(body)] == ["text", "video_url", "image_url"]
    assert files_of(body, "video_url") == [data.media(next(i for i in data.items if i.task == "visibility")).video]
    assert log.eval.metadata["dualcog"]["video"] == "native"


def test_native_video_is_uploaded_to_gemini(evaluate, server, data):
    assert metrics_of(evaluate("visibility", "google/gemini-2.5-flash", {"video": "native"}))["failed"] == 0
    assert server.uploads == [data.media(next(i for i in data.items if i.task == "visibility")).video]
    assert "/files/clip" in json.dumps(server.requests)


@pytest.mark.parametrize("model", ["anthropic/claude-sonnet-4-5", "openai/gpt-5.1"])
def test_native_video_is_refused_where_the_model_cannot_watch_it(evaluate, server, model):
    with pytest.raises(PrerequisiteError, match="takes no video"):
        evaluate("visibility", model, {"video": "native"})
    assert not server.requests


def test_results_record_data_protocol_mode_and_media(evaluate, server, dataset):
    settings = evaluate("visibility", options={"frames": 4, "difficulty": "medium"}).eval.metadata["dualcog"]
    assert len(files_of(server.requests[0])) == 5
    assert (settings["data"], settings["protocol"], settings["mode"]) == (
        str(dataset),
        "uav-dualcog@2ce147a",
        "instant",
    )
    assert (settings["frames"], settings["difficulty"], len(settings["digest"])) == (4, ["medium"], 21)
    assert "640x480" in settings["images"]


def test_errors_are_scored_as_misses_live_and_rescored(evaluate, server, data):
    items = [item for item in data.items if item.task == "rel_position"]
    letter = items[1].answer.option_ids[0]
    script = [
        Say(ideal(items[0])),
        Say(f"Option: {letter} is not allowed", status=400),
        Say(f"Option: {items[2].answer.option_ids[0]} is too long", status=400, code="context_length_exceeded"),
        Say("overloaded", status=500),
    ]
    server.script = lambda body: script[[item.question.prompt for item in items].index(prompt_of(body))]
    log = evaluate(limit=None)
    metrics = metrics_of(log)
    assert (metrics["n"], metrics["acc"], metrics["failed"]) == (4, 0.25, 3)
    (rescored,) = score_runs([Path(log.location)])
    assert flatten(rescored.to_json()["tasks"]["rel_position"]) | {"mode_applied": 0} == metrics
    again = inspect_score(
        read_eval_log(log.location), registry.dualcog(), action="overwrite", display="none", model="dualcog/random"
    )
    assert metrics_of(again) == metrics


def test_each_epoch_counts_as_an_item(evaluate):
    log = evaluate(limit=2, epochs=3)
    assert metrics_of(log)["n"] == 6 == score_runs([Path(log.location)])[0].to_json()["tasks"]["rel_position"]["n"]


def test_the_cache_keeps_think_blocks_and_tells_pictures_apart(evaluate, server):
    server.script = lambda body: Say("<think>A or C</think>B")
    first, second = evaluate("visibility", cache=True), evaluate("visibility", cache=True)
    assert len(server.requests) == 1
    assert {log.samples[0].metadata["dualcog_reply"]["text"] for log in (first, second)} == {"<think>A or C</think>B"}
    evaluate("visibility", options={"frames": 3}, cache=True)
    assert len(server.requests) == 2


@pytest.mark.parametrize("log_media", [False, True])
def test_logs_hold_media_only_on_request(evaluate, log_media):
    log = evaluate(options={"log_media": log_media})
    assert ("base64,/9j/" in read_eval_log(log.location).model_dump_json()) == log_media


def test_all_bad_options_and_files_are_named_before_any_call(server, release):
    next(release.rglob("view_1.jpg")).unlink()
    options = [
        f"-T{option}" for option in (f"data={release}", "mode=fast", "frames=0", "vidoe=native", "scene=env_1,env_9")
    ]
    env = {"LOCAL_API_KEY": "unused", "LOCAL_BASE_URL": f"{server.url}/v1"}
    done = run(
        "inspect", "eval", "dualcog_tasks/rel_position", "--model", "openai-api/local/mock", *options, env=env, ok=False
    )
    said = " ".join((done.stdout + done.stderr).split())
    for expected in (
        "mode=fast: unknown value",
        "frames=0: must",
        "vidoe=native: unknown option",
        "scene=env_9: no such",
        "view_1.jpg: missing",
    ):
        assert expected in said
    assert "Traceback" not in said and not server.requests


def test_tasks_can_be_made_in_python_before_a_model_is_chosen(dataset, tmp_path):
    (log,) = inspect_eval(
        registry.visibility(data=str(dataset)), model="dualcog/random", log_dir=str(tmp_path), display="none"
    )
    assert (metrics_of(log)["n"], metrics_of(log)["unparsed"]) == (4, 0)


def test_think_blocks_survive_after_inspect_stops_logging_raw_calls(evaluate, server):
    server.script = lambda body: Say("<think>A or C</think>B")
    log = evaluate(limit=None, epochs=4)
    assert [sample.metadata["dualcog_reply"]["text"] for sample in log.samples] == ["<think>A or C</think>B"] * 16
