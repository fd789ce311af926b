"""Failing servers, --use_cache and split runs in lmms-eval, counted at the server."""

import os
import shlex
from argparse import Namespace
from collections import Counter

import pytest

from dualcog_tasks.tasks import TASKS
from tests.support.faults import FAULTS, Faulty
from tests.support.lmms import task_manager
from tests.support.server import Say
from tests.support.speed import quicken_lmms

pytest.importorskip("lmms_eval")
pytestmark = pytest.mark.xdist_group("lmms")  # it takes long to import


@pytest.fixture
def faulty(server, data, dataset, monkeypatch):
    quicken_lmms(monkeypatch)
    monkeypatch.setenv("DUALCOG_DATA", str(dataset))
    monkeypatch.setattr("openai._base_client.BaseClient._calculate_retry_timeout", lambda *_, **__: 0)
    return Faulty(server, [item for item in data.items if TASKS[item.task].answer_form == "image"])


@pytest.fixture
def last_words(monkeypatch):
    said = []
    monkeypatch.setattr(
        "dualcog_tasks.hosts.lmms.run.atexit", Namespace(register=lambda _, text, file: said.append(text))
    )
    return said


@pytest.fixture
def evaluate(faulty, server, last_words):
    from lmms_eval import evaluator

    def call(model="openai", arguments="num_concurrent=1", task="image", **flags):
        arguments = f"model_version=Qwen3.5-9B,base_url={server.url}/v1,api_key=unused,max_retries=1,{arguments}"
        command = Namespace(model=model, model_args=arguments, process_with_media=False)
        return evaluator.simple_evaluate(
            model, arguments, tasks=[f"uav_dualcog_{task}"], task_manager=task_manager(), cli_args=command, **flags
        )

    return call


def count(results, status):
    return sum(task["summary"]["replies"][status] for task in results["dualcog"].values())


def without_times(results):
    for task in results["dualcog"].values():
        task["replies"] = [reply | {"latency_s": None} for reply in task["replies"]]
    return results["results"], results["dualcog"]


def test_every_fault_counts_once_and_is_retried_by_the_printed_flag(evaluate, faulty, last_words):
    faulty.faults = dict(enumerate(FAULTS))
    first = evaluate("async_openai", "num_cpus=4")
    assert (count(first, "failed"), count(first, "empty"), set(faulty.asked())) == (11, 1, set(range(16)))
    *_, flag, folder = shlex.split(last_words[0])
    assert flag == "--use_cache" and "11 request(s) failed" in last_words[0]
    faulty.faults = {}
    second = evaluate("async_openai", "num_cpus=4", use_cache=folder)
    assert (count(second, "failed"), count(second, "empty"), set(faulty.asked())) == (0, 1, set(range(11)))
    assert len(last_words) == 1


def test_a_time_out_is_a_failure(evaluate, faulty):
    faulty.faults = {0: Say(fault="hang")}
    results = evaluate("async_openai", "timeout=0.1", "rel_position", limit=1)
    (reply,) = results["dualcog"]["uav_dualcog_rel_position"]["replies"]
    assert reply["text"] is None and "timed out" in reply["error"]


def test_failures_are_not_replayed_where_the_runs_id_repeats(evaluate, faulty, last_words, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    flags = {"task": "rel_position", "use_cache": str(tmp_path)}
    faulty.faults = {1: Say("gone", status=400)}
    for asked in (range(4), [1]):
        assert (count(evaluate(**flags), "failed"), faulty.asked()) == (1, Counter(asked))
    assert last_words[-1].endswith("run the same command again.")
    faulty.faults = {}
    assert (count(evaluate(**flags), "empty"), faulty.asked()) == (0, {1: 1})
    monkeypatch.setenv("SLURM_JOB_ID", "8")
    assert (count(evaluate(**flags), "empty"), faulty.asked()) == (0, {})


def test_an_interrupted_run_resumes_and_equals_a_single_one(evaluate, faulty, server, tmp_path, monkeypatch, capsys):
    from lmms_eval.models.chat import openai

    single = evaluate(task="rel_position")
    faulty.asked()
    wait = openai.wait

    def ctrl_c_at_the_second(*arguments, **options):
        done = wait(*arguments, **options)
        if len(server.requests) == 2:
            raise KeyboardInterrupt
        return done

    with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(openai, "wait", ctrl_c_at_the_second)
        evaluate(task="rel_position", use_cache=str(tmp_path))
    assert stop.value.code == 130 and "run the same command again" in capsys.readouterr().err
    resumed = evaluate(task="rel_position", use_cache=str(tmp_path))
    assert faulty.asked() == Counter(range(4))
    assert without_times(resumed) == without_times(single)


def test_the_order_in_which_processes_report_changes_no_result(evaluate, monkeypatch):
    from dualcog_tasks.hosts.lmms.task import DualCogTask

    single, summarize = evaluate(task="rel_position"), DualCogTask._summarize
    monkeypatch.setattr(DualCogTask, "_summarize", lambda task, records: summarize(task, records[::2] + records[1::2]))
    assert without_times(evaluate(task="rel_position")) == without_times(single)


def test_a_cache_whose_name_is_not_utf8_is_read(evaluate, faulty, tmp_path):
    for asked in (range(4), ()):
        evaluate(task="rel_position", use_cache=str(tmp_path / os.fsdecode("缓存".encode("gbk"))))
        assert faulty.asked() == Counter(asked)
