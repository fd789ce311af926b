"""`dualcog score --official`, against our own reader and against what the official code wrote."""

import json
import re

import pytest

from dualcog_tasks.analysis.official_layout import _video_prediction, _video_summary
from dualcog_tasks.analysis.rescoring import Result, score_runs
from dualcog_tasks.analysis.runs.part import Response
from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.function import evaluate
from dualcog_tasks.scorers.reply import Reply
from tests.support.commands import dualcog, ideal, lines, write_predictions
from tests.tasks.scorers.test_official_vectors import scored_vectors


def test_the_files_read_back_with_the_same_scores(dataset, data, tmp_path):
    outputs = {item.id: [ideal(item), "B", None][number % 3] for number, item in enumerate(data.items)}
    run = write_predictions(tmp_path / "run.jsonl", outputs, "../my model")
    done = dualcog("score", run, "--data", dataset, "--official", tmp_path / "out")
    assert "not comparable with the leaderboard" in done.stderr
    folder = tmp_path / "out/task_pipeline_data/UAV-DualCog-V1/airsim_env_1/video_tasks/experiments"
    failures = folder / "env_1_my_model_env_1.latest_manifest_unique/failed_request_indices.json"
    assert json.loads(failures.read_text())["failed_count"] == 3
    ours, theirs = (score_runs([path], str(dataset))[0].to_json()["tasks"] for path in (run, tmp_path / "out"))
    for key in ("official", "diagnostic", "replies"):
        assert [entry[key] for entry in theirs.values()] == [entry[key] for entry in ours.values()]
    evaluate(str, dataset, "rel_position", probe="shuffled", save=tmp_path / "probed")
    with pytest.raises(InputError, match="probe=shuffled"):
        dualcog("score", tmp_path / "probed", "--official", tmp_path / "out")


def rounded(value):
    text = re.sub(r'latency_ms": [\w.]+', 'latency_ms": null', json.dumps(value))
    return json.loads(text, parse_float=lambda number: round(float(number), 9))


def test_the_image_files_equal_those_of_the_official_runner(shared, tmp_path):
    root = shared / "official-fixture"
    (theirs,) = root.glob("**/image_tasks/experiments/*_unique")
    # As texts, because the official code reads even an error's message as a reply.
    texts = {row["sample_id"]: row["raw_text"] for row in lines(theirs / "responses.jsonl")}
    dualcog(
        "score",
        write_predictions(tmp_path / "run.jsonl", texts, "scripted-model"),
        "--data",
        root,
        "--official",
        tmp_path,
    )
    folders = theirs, tmp_path / theirs.relative_to(root)
    rows = [{row["sample_id"]: row for row in lines(folder / "parsed_predictions.jsonl")} for folder in folders]
    assert rounded(rows[1]) == rounded(rows[0])
    reports = [json.loads((folder / "report.json").read_text()) for folder in folders]
    for key in ("run_id", "model", "manifest_path", "summary"):
        assert rounded(reports[1][key]) == rounded(reports[0][key])


def test_the_video_rows_and_buckets_equal_those_of_the_official_code(shared):
    vectors = list(scored_vectors(shared / "vectors/video-vectors.jsonl"))
    results = [Result(item, Response(item.id, Reply(one["output"])), scored) for one, item, scored in vectors]
    rows = list(map(_video_prediction, results))
    assert [row["parse_ok"] for row in rows] == [one["expected"]["parse_ok"] for one, _, _ in vectors]
    theirs = json.loads((shared / "vectors/video-aggregate.json").read_text())["summary"]["grouped"]["combo"]
    ours = _video_summary(results, rows)["grouped"]["combo"]
    assert ours.keys() == theirs.keys()
    for name, bucket in ours.items():
        assert bucket == pytest.approx({key: theirs[name][key] for key in bucket})
