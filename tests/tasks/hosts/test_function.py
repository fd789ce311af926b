"""`dualcog_tasks.evaluate`, which runs a plain function."""

import runpy
from pathlib import Path

import pytest
from PIL import Image

import dualcog_tasks
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.errors import InputError
from tests.support.commands import dualcog, ideal


def in_turn(items, reply=ideal):
    left = iter(items)
    return lambda messages: reply(next(left))


def test_it_gives_the_scores_that_its_saved_run_gives(dataset, data, tmp_path):
    def reply(item):
        if item is data.items[1]:
            raise MemoryError("no room")
        return f"```json\n{ideal(item)}\n```" if item.task == "visibility" else ideal(item)

    results = dualcog_tasks.evaluate(in_turn(data.items, reply), data=dataset, frames=2, save=tmp_path, label="mine")
    assert results.official["rel_position"]["acc"] == results.grounded["rel_position"] == 0.75
    assert results.diagnostic["visibility"]["count_acc"] == results.metrics["future_view/grounded"] == 1
    assert list(results.items["id"]) == [item.id for item in data.items]
    assert list(results.items.query("status == 'failed'")["error"]) == ["MemoryError: no room"]
    assert results.items.groupby("task")["grounded"].mean().to_dict() == results.grounded
    assert "rel_position: the commonest error was MemoryError: no room" in results.warnings
    (run,) = score_runs([tmp_path])
    assert run.name == "mine" and {t: e["official"] for t, e in run.to_json()["tasks"].items()} == results.official
    dualcog("report", results.path, "--out", tmp_path / "r.html")
    assert "mine was asked 24 items" in (tmp_path / "r.tables.md").read_text()


def test_a_batch_holds_conversations_with_pictures_and_fails_as_one(dataset):
    batches = []

    def fn(conversations):
        batches.append(conversations)
        return ["B"] * len(conversations) if len(batches) > 1 else 1 / 0

    results = dualcog_tasks.evaluate(fn, dataset, "Future_View", batch_size=3, image_size=32)
    assert list(results.items["status"] == "failed") == [True, True, True, False]
    system, user = batches[1][0]
    assert (system["role"], user["role"], user["content"][0]["type"]) == ("system", "user", "text")
    assert [isinstance(part["image"], Image.Image) and part["image"].size for part in user["content"][1:]] == [
        (32, 24)
    ] * 5


def test_a_function_that_always_raises_has_no_score_and_two_calls_are_two_runs(dataset, tmp_path):
    results = dualcog_tasks.evaluate(lambda messages: 1 / 0, dataset, ["rel_position"], save=tmp_path)
    assert results.grounded == {"rel_position": None} and "rel_position/acc" not in results.metrics
    dualcog_tasks.evaluate(lambda messages: "B", dataset, ["future_view"], save=tmp_path)
    assert len(score_runs([tmp_path])) == 2


@pytest.mark.parametrize(
    ("fn", "more", "message"),
    [
        (lambda batch: ["B"], {"batch_size": 2}, "must return a list of 2 replies"),
        (lambda batch: "BB", {"batch_size": 2}, "must return a list of 2 replies"),
        (lambda messages: object(), {}, "is no reply"),
        (str, {"batch_size": 0}, "batch_size=0"),
        (str, {"tasks": "where"}, "tasks=where: no such task"),
        (str, {"subsets": 2}, "subsets=2: unknown option"),
    ],
)
def test_misuse_is_an_error_and_no_score(dataset, fn, more, message):
    with pytest.raises(InputError, match=message):
        dualcog_tasks.evaluate(fn, dataset, **{"tasks": "rel_position"} | more)


@pytest.mark.xdist_group("lmms")  # it has torch imported already
def test_the_example_callback_scores_a_model_while_a_trainer_trains_it(checkpoint, with_train, tmp_path):
    transformers = pytest.importorskip("transformers")
    callback = runpy.run_path(str(Path(__file__).parents[3] / "examples/trainer_callback.py"))["DualCogCallback"]
    folder = checkpoint("qwen3_vl")
    model = transformers.AutoModelForImageTextToText.from_pretrained(folder)
    settings = {"max_steps": 2, "save_steps": 1, "use_cpu": True, "report_to": "none", "save_only_model": True}
    rows = [{"input_ids": [1, 2, 3], "labels": [1, 2, 3]}] * 8
    trainer = transformers.Trainer(model, transformers.TrainingArguments(tmp_path, **settings), train_dataset=rows)
    options = {"data": with_train, "tasks": ["rel_position"], "subset": 2, "shots": 1, "image_size": 64}
    trainer.add_callback(callback(trainer, transformers.AutoProcessor.from_pretrained(folder), 2, **options))
    trainer.train()
    logged = [entry for entry in trainer.state.log_history if "dualcog/rel_position/acc" in entry]
    assert [(entry["step"], entry["dualcog/rel_position/failed"]) for entry in logged] == [(1, 0), (2, 0)]
    assert sorted(run.name for run in score_runs([tmp_path / "dualcog"])) == ["step 1", "step 2"]
