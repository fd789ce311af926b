"""`dualcog score`, on runs as users bring them."""

import csv
import io
import json
import shutil

import pytest
from inspect_ai import eval as inspect_eval

from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.datasets.importer import import_release
from dualcog_tasks.errors import InputError
from tests.support.commands import dualcog, ideal, run, write_predictions
from tests.support.release import edit_manifest, put


@pytest.fixture
def outputs(data):
    habits = ["{}", "```json\n{}\n```", "答案；\u2028 {}", "=1+1", 'é, "quoted"; {}']
    return {item.id: habits[n % 5].format(ideal(item)) for n, item in enumerate(data.items)}


@pytest.fixture
def scored(dataset):
    return lambda *paths, **options: [found.to_json() for found in score_runs(paths, str(dataset), **options)]


def as_csv(outputs, header=("id", "output"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *outputs.items()])
    return text.getvalue()


def as_jsonl(outputs, keys=("id", "output"), end="\n"):
    return "".join(json.dumps(dict(zip(keys, pair, strict=True)), ensure_ascii=False) + end for pair in outputs.items())


def test_json_and_items_have_the_documented_shape(dataset, data, tmp_path):
    predictions = write_predictions(
        tmp_path / "p.jsonl", {item.id: ideal(item) for item in data.items} | {data.items[0].id: None}
    )
    done = run("dualcog", "score", predictions, "--data", dataset, "--json", "--items", tmp_path / "items.jsonl")
    entry = json.loads(done.stdout)["tasks"]["rel_position"]
    assert entry["official"] == entry["diagnostic"] == {"acc": 0.75, "bbox50": 0.75, "miou": 0.75}
    assert (entry["n"], entry["grounded"], entry["replies"]["failed"], entry["partial"], done.stderr) == (
        4,
        0.75,
        1,
        False,
        "",
    )
    lines = {line["id"]: line for line in map(json.loads, (tmp_path / "items.jsonl").read_text().splitlines())}
    assert lines[data.items[0].id]["official"]["answer"] is None
    assert all(lines[item.id]["diagnostic"]["answer"] == json.loads(ideal(item)) for item in data.items[1:])
    assert "75.0 ± 25.0" in dualcog("score", predictions, "--data", dataset).stdout


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", lambda o: as_csv(o).encode()),
        ("p.csv", lambda o: as_csv(o, (" ID", "Output "), delimiter=";").encode("utf-8-sig")),
        ("p.csv", lambda o: ("My run; final\r\n;\r\n" + as_csv(o, delimiter=";") + ";\r\n\r\n").encode()),
        ("p.csv", lambda o: ("sep=;\n" + as_csv(o, delimiter=";", lineterminator=";;\n")).encode()),
        ("p.txt", lambda o: as_csv(o, delimiter="\t").encode("utf-16")),
        ("p.jsonl", lambda o: ("Run 3\r\n" + as_jsonl(o, ("ID", "Output"), "\r\n\r\n")).encode("utf-8-sig")),
        ("p.jsonl", lambda o: as_jsonl(o).encode("utf-16")),
        ("p.json", lambda o: json.dumps([{"id": k, "output": v} for k, v in o.items()], indent=1).encode()),
    ],
)
def test_files_from_excel_and_windows_score_like_clean_ones(scored, outputs, tmp_path, name, content):
    put(tmp_path / name, content(outputs))
    assert scored(tmp_path / name) == scored(write_predictions(tmp_path / "p.ndjson", outputs))


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (
            "p.jsonl",
            '{"id":"a","output":"B"}\n{"id":"b","outp\n{"id":"c"',
            "p.jsonl, line 2: is not valid JSON.*line 3",
        ),
        ("p.jsonl", '{"id":"a"}\n{"output":"B"}', 'line 1: has no "output".*line 2: has no "id"'),
        ("p.jsonl", '{"id":"a","output":"B"}', r"none of its ids \(a\)"),
        ("p.csv", "name,reply\na,B", "no header with the columns id and output"),
        ("p.csv", "id,output\na,B, because", "line 2: has more cells than the header"),
        ("p.csv", 'id,output\na,"never closed\nb,C', "line 2: a quoted cell is broken"),
        ("p.csv", "", "is empty"),
        ("p.xlsx", "PK\x03\x04", "save it as CSV"),
        ("p.eval", "junk", "not a readable Inspect log"),
    ],
)
def test_broken_files_are_named_with_the_place_and_cause(scored, tmp_path, name, content, said):
    put(tmp_path / name, content)
    with pytest.raises(InputError, match=f"(?s){said}"):
        scored(tmp_path / name)


def test_unknown_duplicate_and_missing_ids_are_reported(scored, data, tmp_path):
    first, second = data.items[:2]
    put(
        tmp_path / "p.jsonl",
        as_jsonl({first.id: "wrong", "stranger": "B"}) + as_jsonl({first.id: ideal(first), second.id: ""}),
    )
    (result,) = scored(tmp_path / "p.jsonl")
    entry = result["tasks"]["rel_position"]
    assert (entry["n"], entry["official"]["acc"], entry["missing"], entry["partial"], result["partial"]) == (
        2,
        0.5,
        2,
        True,
        True,
    )
    duplicate, unknown, partial = result["warnings"]
    assert f"counts: {first.id}" in duplicate and "left out: stranger" in unknown and "2 of 4" in partial


def test_parts_of_a_run_are_joined_but_different_runs_never_are(scored, outputs, tmp_path):
    ids = list(outputs)
    halves = [write_predictions(tmp_path / f"{n}.jsonl", {i: outputs[i] for i in ids[n::2]}, "m") for n in (0, 1)]
    whole, other = (write_predictions(tmp_path / f"{model}.jsonl", outputs, model) for model in ("m", "other"))
    assert scored(*halves) == scored(whole)
    assert [result["name"] for result in scored(whole, halves[0], other)] == ["m [m.jsonl]", "m [0.jsonl]", "other"]
    put(tmp_path / "both.jsonl", whole.read_text() + other.read_text())
    assert [result["name"] for result in scored(tmp_path / "both.jsonl")] == ["m", "other"]


def test_the_model_column_and_box_format_guide_the_diagnostic_reading(scored, data, tmp_path):
    item = data.items[0]
    reply = {
        item.id: json.dumps(
            {"answer_option_id": "A", "bbox_xyxy_norm": [v * (640, 480)[n % 2] for n, v in enumerate(item.answer.box)]}
        )
    }

    def miou(model=None, **options):
        return scored(write_predictions(tmp_path / "p.jsonl", reply, model), **options)[0]["tasks"][item.task][
            "diagnostic"
        ]["miou"]

    assert [miou(), miou("claude-sonnet-4-6"), miou(box_format="pixels")] == pytest.approx([0, 1, 1])
    with pytest.raises(InputError, match="box_format=pixel: unknown value"):
        miou(box_format="pixel")


def test_official_responses_count_once_and_errors_are_never_read(scored, data, tmp_path):
    a, b, c, d = data.items[:4]
    rows = [
        (a, "error", "timeout", {"error": "timeout"}),
        (a, "ok", ideal(a), {"model": "served"}),
        (b, "error", ideal(b), {"request_retry_attempts": 1}),
        (c, "error", f"503 {c.answer.option_ids[0]}", {"error": "503"}),
        (d, "error", "", {"error": "empty_model_response"}),
    ]
    fields = ("sample_id", "request_status", "raw_text", "raw_response")
    put(
        tmp_path / "x/responses.jsonl",
        "\n".join(json.dumps(dict(zip(fields, (row[0].id, *row[1:]), strict=True))) for row in rows),
    )
    (result,) = scored(tmp_path)
    entry = result["tasks"]["rel_position"]
    assert (result["model"], entry["n"], entry["official"]["acc"], result["warnings"]) == ("served", 4, 0.5, [])
    assert (entry["replies"]["failed"], entry["replies"]["empty"]) == (1, 1)


def test_a_log_is_never_silently_scored_against_other_data(release, tmp_path):
    out, logs = tmp_path / "data", tmp_path / "logs"
    import_release(str(release), out)
    options = {"data": str(out), "probe": "shuffled", "difficulty": "4way"}
    for _ in range(2):
        inspect_eval(
            "dualcog_tasks/rel_position", "dualcog/random", task_args=options, log_dir=str(logs), display="none"
        )
    (result,) = score_runs([logs])
    assert (result.to_json()["tasks"]["rel_position"]["n"], result.name) == (8, "dualcog/random (probe=shuffled)")
    assert "the later replies count" in result.warnings[0]
    edit_manifest(release, "image", lambda rows: rows[0].update(answer_bbox_xyxy_norm=[0, 0, 1, 1]))
    import_release(str(release), out)
    with pytest.raises(InputError, match="has moved or changed"):
        score_runs([logs])
    shutil.rmtree(release / "scene_data")
    assert any(
        "is not the data that the run used" in warning for warning in score_runs([logs], str(release))[0].warnings
    )
