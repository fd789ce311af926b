"""Failing servers, retries and split runs in Inspect, counted at the server."""

import re
import shlex
import shutil
from collections import Counter
from pathlib import Path

import pytest
from inspect_ai import eval as inspect_eval
from inspect_ai import eval_retry, eval_set
from inspect_ai.model import get_model

from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.datasets.importer import import_release
from dualcog_tasks.hosts.inspect import registry
from dualcog_tasks.run.summary import flatten
from tests.support.faults import FAULTS, Faulty
from tests.support.release import edit_manifest
from tests.support.server import Say

TASKS = ["rel_position", "future_view", "landmark_direction"]
# A failure fails the log, but only at the end. Otherwise chance would decide which other items it cancels.
FAILING_SET = {"run": eval_set, "fail_on_error": True, "continue_on_fail": True, "retry_attempts": 0}


@pytest.fixture
def faulty(server, data, dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCAL_API_KEY", "unused")
    monkeypatch.setenv("DUALCOG_DATA", str(dataset))
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))
    return Faulty(server, [item for task in TASKS for item in data.items if item.task == task])


@pytest.fixture
def evaluate(faulty, server, tmp_path):
    def call(folder="my logs", tasks=TASKS[:1], run=inspect_eval, **flags):
        return run(
            [f"dualcog_tasks/{task}" for task in tasks],
            model="openai-api/local/Qwen3.5-9B",
            model_base_url=f"{server.url}/v1",
            model_args={"max_retries": 0},  # the SDK's own, with their pauses
            log_dir=str(tmp_path / folder),
            display="none",
            max_retries=0,
            **flags,
        )

    return call


def numbers(log):
    return {name: metric.value for name, metric in log.results.scores[0].metrics.items() if name != "mode_applied"}


def scored(*folders):
    (run,) = score_runs(folders)
    return run.to_json()


def test_every_fault_counts_once_is_never_cached_and_is_retried_by_the_printed_command(
    evaluate, faulty, tmp_path, capsys
):
    faulty.faults = dict(enumerate(FAULTS))
    logs = evaluate(tasks=TASKS, cache=True)
    assert faulty.asked() == Counter(range(12))
    assert [(numbers(log)["n"], numbers(log)["failed"]) for log in logs] == [(4, 4), (4, 4), (4, 3)]
    errors = [result.response.reply.error for result in score_runs([Path(logs[0].location)])[0].tasks[TASKS[0]].results]
    assert "slow down" in errors[0] and "boom" in errors[1]
    *_, cause, said, command = capsys.readouterr().err.splitlines()
    _, *words = shlex.split(command)
    assert "11 request(s) failed" in said and re.search(r"commonest error was: \w", cause)
    assert words == ["inspect", "eval-retry", *(log.location for log in logs), "--log-dir", str(tmp_path / "my logs")]

    faulty.faults = {}
    retried = eval_retry(words[2:-2], log_dir=words[-1], display="none")
    assert faulty.asked() == Counter(range(11))  # a cached failure would be missing here
    assert "eval-retry" not in capsys.readouterr().err
    result = scored(tmp_path / "my logs")
    assert [flatten(result["tasks"][task]) for task in TASKS] == [numbers(log) for log in retried]
    assert ([numbers(log)["failed"] for log in retried], numbers(retried[2])["empty"]) == ([0, 0, 0], 1)
    assert result["warnings"] == []


def test_split_and_resumed_runs_equal_a_single_one(evaluate, faulty, dataset, tmp_path, monkeypatch):
    evaluate("single")
    single = scored(tmp_path / "single")
    assert single["tasks"]["rel_position"]["official"]["acc"] == 0.5
    faulty.asked()

    faulty.faults = dict.fromkeys((2, 3), Say(fault="cut"))
    flags = FAILING_SET | {"retry_cleanup": False}
    assert evaluate("set", **flags)[0] is False
    assert "did not finish" in scored(tmp_path / "set")["warnings"][0]
    faulty.faults = {}
    assert evaluate("set", **flags)[0] is True
    assert faulty.asked() == {0: 1, 1: 1, 2: 2, 3: 2}
    assert scored(tmp_path / "set") == single

    monkeypatch.setenv("DUALCOG_DATA", str(shutil.copytree(dataset, tmp_path / "other machine")))
    evaluate("split/a", run=eval_set, limit=(0, 1))
    monkeypatch.setenv("DUALCOG_DATA", str(dataset))
    evaluate("split/b", run=eval_set, limit=(1, 4))
    assert faulty.asked() == Counter(range(4))
    assert scored(tmp_path / "split") == single

    faulty.faults = {1: Say("gone", status=400)}
    evaluate("single", limit=2)
    again = scored(tmp_path / "single")
    assert again["tasks"] == single["tasks"] and "1 failed item(s) keep their answers" in again["warnings"][-1]


def test_a_time_out_and_a_limit_stay_in_the_denominator_with_a_way_to_retry(evaluate, faulty, tmp_path, capsys):
    faulty.faults = {0: Say(fault="hang")}
    for folder, flags, advice in (
        ("attempt", {"attempt_timeout": 1}, "eval-retry"),
        ("sample", {"time_limit": 1}, f"--sample-id {faulty.items[0].id}"),
    ):
        (log,) = evaluate(folder, limit=1, **flags)
        entry = scored(tmp_path / folder)["tasks"]["rel_position"]
        assert (entry["n"], entry["replies"]["failed"]) == (1, 1) == (numbers(log)["n"], numbers(log)["failed"])
        assert advice in capsys.readouterr().err.splitlines()[-1]


def test_a_retry_never_mixes_two_datasets(evaluate, faulty, release, tmp_path, monkeypatch):
    faulty.faults = {3: Say("gone", status=400)}
    _, (first,) = evaluate("set", **FAILING_SET)
    faulty.asked()
    edit_manifest(release, "image", lambda rows: rows[0].update(answer_bbox_xyxy_norm=[0, 0, 1, 1]))
    import_release(str(release), tmp_path / "changed")
    monkeypatch.setenv("DUALCOG_DATA", str(tmp_path / "changed"))
    faulty.faults = {}
    (retried,) = eval_retry(first.location, log_dir=str(tmp_path / "retry"), display="none")
    assert (retried.status, retried.results, faulty.asked()) == ("error", None, {})
    assert "Retry with the same data" in retried.error.message
    done, (resumed,) = evaluate("set", **FAILING_SET)
    assert (done, resumed.results) == (False, None) and "answered on other data" in resumed.error.message


def test_a_task_made_in_python_is_refused_once_and_follows_each_runs_flags(faulty, server, tmp_path):
    common = {"log_dir": str(tmp_path), "display": "none"}
    claude = get_model("anthropic/claude-sonnet-4-5", base_url=server.url, api_key="unused", memoize=False)
    (log,) = inspect_eval(registry.visibility(video="native"), model=claude, **common)
    assert (log.status, log.results, log.samples, server.requests) == ("error", None, [], [])
    assert "takes no video" in log.error.message

    task, model = registry.rel_position(), get_model("openai-api/local/mock", base_url=f"{server.url}/v1")
    for limit in (11, 22):
        inspect_eval(task, model=model, limit=1, max_tokens=limit, **common)
    assert [body["max_tokens"] for body in server.requests] == [11, 22]
