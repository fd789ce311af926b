"""The two commands as typed, end to end. lmms-eval exits with 0 after a crash, so its files are what is checked."""

import json
import shutil

import pytest
from inspect_ai.log import read_eval_log

from dualcog_tasks.run.summary import flatten
from dualcog_tasks.tasks import TASKS
from tests.support.commands import LONG, dualcog, ideal, run
from tests.support.server import Say, prompt_of, user_parts

pytest.importorskip("lmms_eval")
pytestmark = LONG

MODEL = "Qwen/Qwen3.5-9B"
HABITS = [
    lambda answer: Say(answer),
    lambda answer: Say(f"<think>A or {{D}}?</think>{answer}"),
    lambda answer: Say(f"Option: A {answer}", status=400),
    lambda answer: Say(None),
    lambda answer: Say(f"C then {{x}}</think>\n\n{answer}"),
    lambda answer: Say("", reasoning=answer),
    lambda answer: Say(answer, reasoning="A or {D}?"),
    lambda answer: Say(f"<think>{answer}", finish="length"),
    lambda answer: Say("Lost \ud83d in thought."),
    lambda answer: Say(answer, finish="content_filter"),
    lambda answer: Say(answer.replace('"', "'")),
]


def wire(requests):
    return sorted(json.dumps(body, sort_keys=True) for body in requests)


def test_the_same_replies_give_the_same_numbers_in_both_hosts_and_on_rescoring(dataset, data, server, tmp_path):
    folder = tmp_path / "my 实验"
    shutil.copytree(dataset, folder / "uav-dualcog")
    habits = {item.question.prompt: HABITS[n % len(HABITS)](ideal(item)) for n, item in enumerate(data.items)}
    assert len(habits) == 24
    server.script = lambda body: habits[prompt_of(body)]

    env = {"LOCAL_API_KEY": "unused", "LOCAL_BASE_URL": f"{server.url}/v1"}
    tasks = [f"dualcog_tasks/{task}" for task in TASKS]
    shown = run(
        "inspect", "eval", *tasks, "--model", f"openai-api/local/{MODEL}", "--display", "plain", cwd=folder, env=env
    )
    inspect_requests, server.requests = server.requests, []
    arguments = f"model={MODEL},base_url={server.url}/v1,api_key=unused,max_retries=1"
    lmms = (
        "--tasks",
        "uav_dualcog",
        "--model",
        "openai",
        "--model_args",
        arguments,
        "--output_path",
        "out",
        "--log_samples",
    )
    lmms_shown = run("lmms-eval", *lmms, cwd=folder)

    assert len(inspect_requests) == 24
    assert wire(inspect_requests) == wire(server.requests)
    assert {sum(part["type"] == "image_url" for part in user_parts(body)) for body in server.requests} == {2, 5, 25, 33}
    (results_file,) = folder.glob("out/**/*_results.json")
    results = json.loads(results_file.read_text())["results"]
    logs = {log.eval.task.split("/")[1]: log for log in map(read_eval_log, folder.glob("logs/*.eval"))}
    rescored = [json.loads(dualcog("score", path, "--json", cwd=folder).stdout)["tasks"] for path in ("logs", "out")]
    for task in TASKS:
        in_inspect = {name: metric.value for name, metric in logs[task].results.scores[0].metrics.items()}
        in_lmms = {
            k.removesuffix(",none"): v for k, v in results[f"uav_dualcog_{task}"].items() if "," in k and v is not None
        }
        assert in_inspect == in_lmms
        for tasks_again in rescored:
            mode = {"mode_applied": tasks_again[task]["settings"]["mode_applied"]}
            assert {k: v for k, v in flatten(tasks_again[task]).items() if v is not None} | mode == in_inspect
    totals = {
        status: sum(entry["replies"][status] for entry in rescored[0].values())
        for status in ("failed", "empty", "truncated")
    }
    assert totals == {"failed": 4, "empty": 2, "truncated": 2}
    position = rescored[0]["rel_position"]
    assert (position["official"]["acc"], position["diagnostic"]["acc"]) == (
        0.25,
        0.5,
    )  # the think block is read officially
    assert (
        results["uav_dualcog"]["image_acc,none"]
        == sum(rescored[0][task]["official"]["acc"] for task in list(TASKS)[:4]) / 4
    )
    for output in (shown, lmms_shown):
        assert "of replies had a thinking block" in " ".join((output.stdout + output.stderr).split())
        assert "It thought in" in "".join(output.stderr.splitlines()[-6:])
    assert "inspect eval-retry" in shown.stderr.splitlines()[-1]
    assert "--use_cache" in lmms_shown.stderr.splitlines()[-1]
    samples = next(folder.glob("out/**/*samples_uav_dualcog_rel_position.jsonl"))
    assert json.loads(dualcog("score", samples, "--json", cwd=folder).stdout)["tasks"] == {
        "rel_position": rescored[1]["rel_position"]
    }
    assert "DUALCOG_REPLY" not in samples.read_text()
