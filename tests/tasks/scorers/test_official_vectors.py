"""The official score against results of the official code."""

import json

import pytest

from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.datasets.manifest import entry_from_row
from dualcog_tasks.run.summary import summarize
from dualcog_tasks.scorers.official import option_and_box, read_official
from dualcog_tasks.tasks import TASKS
from tests.support.commands import dualcog, ideal, lines, write_predictions
from tests.support.items import image_item, score

pytestmark = pytest.mark.quick


def exactly(value):
    return pytest.approx(value, abs=1e-9)


def scored_vectors(path):
    for vector in lines(path):
        item = entry_from_row({"sample_id": vector["id"], "form": vector["task"]} | vector["sample"]).item
        yield vector, item, score(item, vector["output"])


def test_image_vectors_and_their_aggregate(shared):
    results = list(scored_vectors(shared / "vectors/image-vectors.jsonl"))
    assert len(results) == 400
    for vector, item, scored in results:
        expected, answer = vector["expected"], read_official(vector["output"], option_and_box).answer
        assert list(answer.option_ids) == expected["pred_option_ids"], vector["id"]
        assert scored.official.metrics["acc"] == expected["option_correct"], vector["id"]
        if item.answer.box:
            assert (answer.box and list(answer.box)) == expected["pred_bbox_xyxy_norm"], vector["id"]
            assert scored.official.metrics["miou"] == exactly(expected["bbox_iou"]), vector["id"]
            assert scored.official.metrics["bbox50"] == expected["bbox_acc@50iou"], vector["id"]
            assert scored.status != "parsed" or expected["parse_ok"], vector["id"]
    aggregate = json.loads((shared / "vectors/image-aggregate.json").read_text())
    groups = aggregate.get("summary", aggregate)["grouped"]["task_type"]
    assert len(groups) == 4
    for task in list(TASKS)[:4]:
        summary, expected = (
            summarize(task, [s for _, _, s in results if s.task == task]),
            groups[TASKS[task].official_id],
        )
        assert summary["n"] == expected["count"]
        assert list(summary["official"].values()) == exactly(
            [expected["option_accuracy"], expected["bbox_acc@50iou"], expected["bbox_mean_iou"]]
        )


def expected_row(vector):
    metrics = vector["expected"]["metrics"]
    if vector["task"] == "env_visibility_reasoning":
        names = {"count_acc": "count_exact_acc", "precision_50": "segment_precision@0.5", "mtiou": "mean_best_tIoU"}
        return {ours: metrics[theirs] for ours, theirs in (names | {"recall_50": "segment_recall@0.5"}).items()}
    composite, atomic = metrics["composite"] or {}, metrics["atomic"] or {}
    row = {"composite_acc": composite.get("set_instance_acc")}
    row |= {f"atomic_{name}": atomic.get(f"element_instance_{name}") for name in ("precision", "recall")}
    for level, values in (("composite", composite), ("atomic", atomic)):
        row |= {f"{level}_{name}_50": values.get(f"self_temporal_loc_{name}@0.5") for name in ("precision", "recall")}
        row[f"{level}_mtiou"] = values.get("self_temporal_loc_mean_tIoU")
    return row


def test_video_vectors_and_the_leaderboard_rows(shared):
    results = list(scored_vectors(shared / "vectors/video-vectors.jsonl"))
    assert len(results) == 400
    for vector, item, scored in results:
        expected, answer = expected_row(vector), scored.official.answer or {}
        assert {name: scored.official.metrics[name] for name in expected} == exactly(expected), vector["id"]
        parsed = vector["expected"]["parsed"]
        if item.task == "visibility":
            count = answer.get("visible_count")
            assert (-999 if count is None else count) == parsed["pred_visible_count"], vector["id"]
            assert answer.get("visible_intervals_sec", []) == parsed["pred_visible_intervals_sec"], vector["id"]
        else:
            assert answer.get("answers", []) == parsed["pred_answer_items"], vector["id"]
    composite, atomic, visibility = json.loads((shared / "vectors/video-aggregate.json").read_text())[
        "leaderboard_rows"
    ]
    flights, sightings = (summarize(task, [s for _, _, s in results if s.task == task]) for task in list(TASKS)[4:])
    columns = ("main_metric", "self_temporal_loc_f1@0.5", "self_temporal_loc_mean_tIoU")
    assert list(flights["official"].values()) == exactly([row[name] for row in (composite, atomic) for name in columns])
    assert list(sightings["official"].values()) == exactly(
        [visibility[name] for name in ("main_metric", "segment_f1@0.5", "mean_best_tIoU")]
    )
    counts = flights["denominators"]["official"]
    assert [counts["composite_acc"], counts["atomic_f1"], sightings["n"]] == [146, 235, 165]


def test_published_predictions_get_their_published_iou(shared):
    rows = lines(shared / "published/image_predictions.jsonl")
    assert len(rows) == 123
    for row in rows:
        reply = json.dumps({"answer_option_id": row["pred_option_id"], "bbox_xyxy_norm": row["pred_bbox"]})
        iou = score(image_item(box=tuple(row["gold_bbox"])), reply).official.metrics["miou"]
        assert iou == pytest.approx(row["official_iou"] or 0, abs=0.005), row


@pytest.mark.parametrize("name", ["image_manifest.env_7.json", "video_manifest.env_7.json", ""])
def test_real_manifest_rows_can_be_scored_against_without_their_media(shared, tmp_path, name):
    manifest = shared / "published" / name
    items = load_data(str(manifest), media=False).items
    predictions = write_predictions(tmp_path / "ideal.jsonl", {item.id: ideal(item) for item in items})
    tasks = json.loads(dualcog("score", predictions, "--data", manifest, "--json").stdout)["tasks"]
    assert len(tasks) == {"i": 4, "v": 1, "": 5}[name[:1]]
    assert {value for entry in tasks.values() for value in (*entry["official"].values(), entry["grounded"])} == {1.0}


def test_the_official_fixtures_run_differs_only_where_an_error_was_read_as_a_reply(shared):
    root = shared / "official-fixture"
    responses = next(root.rglob("responses.jsonl"))
    theirs = {row["sample_id"]: row for row in lines(responses.with_name("parsed_predictions.jsonl"))}
    (scored,) = score_runs([responses], str(root))
    ours = [score for task in scored.tasks.values() for score in task.scores]
    assert scored.model == "scripted-model"
    assert sorted(score.status for score in ours if score.status in ("failed", "empty")) == [
        "empty",
        "failed",
        "failed",
    ]
    assert [s.official.metrics["miou"] for s in ours] == exactly([theirs[s.id]["bbox_iou"] for s in ours])
    assert [s.status for s in ours if s.official.metrics["acc"] != theirs[s.id]["option_correct"]] == ["failed"]
