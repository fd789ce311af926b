"""`dualcog export`, and the train split that it reads."""

import base64
import json
import logging
import shutil
from collections import Counter
from dataclasses import replace

import datasets
import inspect_ai
import pytest

from dualcog_tasks.datasets.card import Origin
from dualcog_tasks.datasets.writer import write_dataset
from dualcog_tasks.errors import InputError
from dualcog_tasks.export import exporting
from dualcog_tasks.export.exporting import export_split
from dualcog_tasks.export.folder import RECORD
from dualcog_tasks.rewards import format_reward
from tests.support.commands import dualcog, ideal, lines


def with_train_split(folder, data, scene="elsewhere", change=lambda item: item):
    """The test items again, as a train split."""
    copies = {f"train-{item.id}": item for item in data.items}
    train = [change(replace(item, id=name, scene=scene)) for name, item in copies.items()]
    splits = {"test": data.items, "train": train}
    write_dataset(folder, splits, lambda item: data.media(copies.get(item.id, item)), Origin("import", "tests"))
    return str(folder)


@pytest.fixture(scope="module")
def both_splits(data, tmp_path_factory):
    return with_train_split(tmp_path_factory.mktemp("both") / "data", data)


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_messages_are_those_that_a_server_gets_in_evaluation(both_splits, server, tmp_path):
    some = "future_view", "flight_behavior"
    options = {"model_base_url": server.url, "model_args": {"api_key": "none"}, "max_retries": 0, "display": "none"}
    tasks, task_args = [f"dualcog_tasks/{task}" for task in some], {"data": both_splits, "frames": 3}
    inspect_ai.eval(tasks, "openai-api/local/exported", task_args=task_args, log_dir=str(tmp_path / "logs"), **options)
    sent = Counter()
    for request in server.requests:
        system, user = (message["content"] for message in request["messages"])
        parts = [p.get("text") or base64.b64decode(p["image_url"]["url"].partition(",")[2]) for p in user]
        sent[system, *parts] += 1
    assert sent.total() == 8

    export_split(both_splits, tmp_path / "trl", tasks=some, frames=3)
    rows = datasets.load_dataset(str(tmp_path / "trl"), split="train")
    exported = Counter()
    for row in rows.cast_column("images", datasets.List(datasets.Image(decode=False))):
        (system, user), images = (message["content"] for message in row["prompt"]), iter(row["images"])
        exported[system[0]["text"], *(part["text"] or next(images)["bytes"] for part in user)] += 1
        assert [message["role"] for message in row["prompt"] + row["completion"]] == ["system", "user", "assistant"]
        assert next(images, None) is None
    assert exported == sent

    export_split(both_splits, tmp_path / "share", "sharegpt", tasks=some, frames=3)
    flat = Counter(
        (system, "".join(p if isinstance(p, str) else "<image>" for p in ps), *(p for p in ps if isinstance(p, bytes)))
        for system, *ps in sent.elements()
    )
    assert flat == Counter(
        (*(m["content"] for m in row["messages"][:2]), *((tmp_path / "share" / n).read_bytes() for n in row["images"]))
        for row in lines(tmp_path / "share" / "dualcog.jsonl")
    )


def test_trl_gets_ideal_completions_and_prompts_that_the_rewards_can_judge(both_splits, data, tmp_path):
    done = dualcog("export", both_splits, "--frames", 2, cwd=tmp_path)
    assert f"No scene is shared with the test split of {both_splits}." in done.stdout
    assert "Wrote 24 items of 1 scenes to dualcog-trl" in done.stdout
    sft, grpo = (datasets.load_dataset(str(tmp_path / "dualcog-trl"), name, split="train") for name in ("sft", "grpo"))
    assert {row["id"]: row["completion"][0]["content"][0]["text"] for row in sft} == {
        f"train-{item.id}": ideal(item) for item in data.items
    }
    assert {*sft.column_names} - {*grpo.column_names} == {"completion"}
    assert set(format_reward(sft[:]["completion"], **grpo[:])) == {1}


def test_sharegpt_describes_itself_to_llama_factory(both_splits, data, tmp_path):
    export_split(both_splits, tmp_path, "sharegpt", tasks=["future_view"])
    (info,) = json.loads((tmp_path / "dataset_info.json").read_text()).values()
    rows, tags = lines(tmp_path / info["file_name"]), info["tags"]
    assert [row["answer"] for row in rows] == [ideal(item) for item in data.items if item.task == "future_view"]
    for row in rows:
        turns = {m[tags["role_tag"]]: m[tags["content_tag"]] for m in row[info["columns"]["messages"]]}
        assert list(turns) == [tags["system_tag"], tags["user_tag"], tags["assistant_tag"]]
        assert turns["user"].count("<image>") == len(row[info["columns"]["images"]]) == 5
        assert turns["assistant"] == row["answer"]


def test_a_second_export_is_not_served_from_the_datasets_cache(both_splits, tmp_path):
    for frames in (2, 3):
        export_split(both_splits, tmp_path, tasks=["visibility"], frames=frames)
        assert len(datasets.load_dataset(str(tmp_path), split="train")[0]["images"]) == frames + 1


def test_a_test_split_is_refused_unless_allowed(dataset, pristine_release, tmp_path, caplog):
    for source in (dataset, pristine_release):
        with pytest.raises(InputError, match=r"has no train split.*--train-landmarks"):
            export_split(str(source), tmp_path / "out")
        with pytest.raises(InputError, match="--allow-test"):
            export_split(str(source), tmp_path / "out", split="test")
    assert not any(tmp_path.iterdir())
    record = export_split(str(pristine_release), tmp_path / "out", split="test", allow_test=True, frames=1)
    assert record["shared_scenes"][str(pristine_release)] == record["scenes"]
    assert "scores on it will be inflated" in caplog.text


def test_shared_scenes_are_reported(data, dataset, tmp_path, caplog, monkeypatch):
    scene = data.items[0].scene
    leaky = with_train_split(tmp_path / "leaky", data, scene)
    monkeypatch.setenv("DUALCOG_DATA", str(shutil.copytree(dataset, tmp_path / "default")))
    with caplog.at_level(logging.WARNING):
        export_split(leaky, tmp_path / "out", tasks=["rel_position"], against=[str(dataset), "sample"])
    shared = json.loads((tmp_path / "out" / RECORD).read_text())["shared_scenes"]
    others = {leaky: [scene], str(dataset): [scene], str(tmp_path / "default"): [scene]}
    assert shared == others | {"sample": [], "official": []}
    assert caplog.text.count(f"inflated: {scene}") == 3


def test_nothing_of_the_user_s_is_replaced(both_splits, tmp_path):
    out, one = tmp_path / "out", {"tasks": ["rel_position"]}
    with pytest.raises(InputError, match="not a dualcog export"):
        export_split(both_splits, shutil.copytree(both_splits, tmp_path / "copy"), overwrite=True)
    export_split(both_splits, out, **one)
    with pytest.raises(InputError, match=r"holds a trl export.*--overwrite"):
        export_split(both_splits, out, "sharegpt", **one)
    export_split(both_splits, out, "sharegpt", overwrite=True, **one)
    assert not (out / "data").exists()
    (out / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match=r"also holds notes\.txt"):
        export_split(both_splits, out, "sharegpt", overwrite=True, **one)


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_fault_leaves_the_earlier_export_whole(both_splits, tmp_path, monkeypatch, fault):
    export_split(both_splits, tmp_path / "out", tasks=["rel_position"])
    before, real = tree(tmp_path), exporting.request_for

    def failing(item, *rest):
        if item.task == "visibility":
            raise fault
        return real(item, *rest)

    monkeypatch.setattr(exporting, "request_for", failing)
    with pytest.raises((KeyboardInterrupt, InputError)):
        export_split(both_splits, tmp_path / "out", frames=1)
    assert tree(tmp_path) == before


def test_a_prompt_that_would_shift_the_images_is_refused(data, tmp_path):
    def tagged(item):
        return replace(item, question=replace(item.question, prompt=f"The <image> shop. {item.question.prompt}"))

    with pytest.raises(InputError, match=r"item train-.*holds <image>"):
        export_split(with_train_split(tmp_path / "data", data, change=tagged), tmp_path / "out", "sharegpt")
    assert not (tmp_path / "out").exists()
