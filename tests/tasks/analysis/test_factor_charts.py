"""The report's charts of scores against factors, and its view of landmarks that are out of view."""

import csv
import json
from dataclasses import replace

import pytest

from dualcog_tasks.analysis import commands
from dualcog_tasks.analysis.report.factors import binned, factor_section
from dualcog_tasks.analysis.report.page import write_report
from dualcog_tasks.analysis.report.paths import with_short_paths
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.tasks import TASKS
from tests.support.commands import ideal, write_predictions
from tests.support.items import BOX
from tests.support.pages import chromium, visiting
from tests.support.surroundings import write_surroundings

MARKUP = "=<b>x</b>"


@pytest.fixture(scope="module")
def yard(data, tmp_path_factory):
    return write_surroundings(tmp_path_factory.mktemp("yard") / "data", data)


@pytest.fixture(scope="module")
def files(yard):
    """One run in two files. It is right up to 50 m. It gives null, except for a made-up box at 70 m."""
    outputs = {item.id: ideal(item) for item in load_data(str(yard), media=False).items}
    for number, letter, box in ((4, "A", None), (6, "B", None), (7, "B", BOX), (8, "B", None)):
        outputs[f"d{number}"] = json.dumps({"answer_option_id": letter, "bbox_xyxy_norm": box})
    first = {"f": outputs.pop("f")}
    return [write_predictions(yard.with_name(f"{n}.jsonl"), part, "m") for n, part in enumerate((first, outputs))]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (range(12), {"0 to 2": 3, "3 to 5": 3, "6 to 8": 3, "9 to 11": 3}),
        ([0] * 20 + [0.1, 0.2, 0.3, 0.4, 0.5, 0.6], {"0": 20, "0.1 to 0.2": 2, "0.3 to 0.4": 2, "0.5 to 0.6": 2}),
        ([1, 2, 3, 4, 5, *[6] * 30], {"1 to 5": 5, "6": 30}),
        ([2024, 3, 3.0, -48.12345], {"-48.1": 1, "3": 2, "2024": 1}),
        ([1.0001, 1.0002], {"1.0001": 1, "1.0002": 1}),
        ([True, False, 1, "fog"], {"1": 1, "false": 1, "fog": 1, "true": 1}),
        ([*"abcdefghii"], dict.fromkeys("abcdef", 1) | {"i": 2, "(2 others)": 2}),
    ],
)
def test_bins(values, expected):
    groups = binned({str(place): value for place, value in enumerate(values)})
    assert [(label, len(keys)) for label, keys in groups] == list(expected.items())


def test_the_page_draws_each_factor_under_each_score_and_exports_the_numbers(files, yard, tmp_path):
    (run,) = score_runs(files, str(yard))
    results = run.tasks["landmark_direction"].results
    for place in (0, 1):  # a factor that the other items lack
        results[place] = replace(
            results[place],
            item=replace(results[place].item, factors={**results[place].item.factors, MARKUP: f"{MARKUP}{place}"}),
        )
    write_report([run], tmp_path / "r.html")
    with (tmp_path / "r.tables.csv").open(encoding="utf-8-sig", newline="") as file:
        values = {(row["row"], row["column"]): (row["value"], row["n"]) for row in csv.DictReader(file)}
    assert values["distance_m / 50 to 60 / m", "official"] == ("0.5", "2")
    assert values["in_view / true / m", "grounded"] == ("0.0", "2")
    assert (
        values["in_view / false / chance", "official"]
        == values["in_view / false / chance", "grounded"]
        == ("0.25", "6")
    )
    assert values[f"'{MARKUP} / {MARKUP}0 / m", "official"] == ("1.0", "1")
    assert float(values["m / landmark_direction / out of view", "a box"][0]) == pytest.approx(1 / 6)
    assert values["m / landmark_direction / in view", "null"] == ("1.0", "2")
    with chromium() as browser, visiting(browser, (tmp_path / "r.html").as_uri()) as tab:
        assert tab.locator(".charts .chart b").all_inner_texts() == ["distance_m", "in_view", MARKUP]
        assert "m is joined from 2 files: 0.jsonl, 1.jsonl." in tab.text_content("#warnings")
        for name, share in (("official", 0.5), ("grounded", 0)):
            tab.check(f"[name=score][value={name}]")
            column = tab.locator(".charts .bin:has-text('true') .column:visible")
            area, point = column.bounding_box(), column.locator("i").bounding_box()
            assert 1 - (point["y"] + point["height"] / 2 - area["y"]) / area["height"] == pytest.approx(share, abs=0.02)
        assert tab.locator("article:has-text('d7') .note .key").all_inner_texts() == ["gold"]
        assert tab.locator("article:has-text('d4') .note .key").all_inner_texts() == ["diagnostic"]
    assert str(yard.parent) not in (tmp_path / "r.html").read_text()


def test_data_without_factors_has_no_section_and_no_key(dataset, data, files, yard, tmp_path):
    plain = write_predictions(tmp_path / "p.jsonl", {data.items[0].id: ""})
    assert not any(table.rows for table in factor_section(score_runs([plain], str(dataset))).tables)
    commands.score(files, str(yard), items=tmp_path / "items.jsonl")
    lines = {line["id"]: line for line in map(json.loads, (tmp_path / "items.jsonl").read_text().splitlines())}
    assert lines["d4"]["factors"] == {"distance_m": 40.0, "in_view": True, "light": "day"}
    assert "factors" not in lines["f"]


def test_a_run_of_open_questions_leaves_chance_alone(files, yard):
    (run,) = score_runs(files, str(yard))
    asked = run.tasks["landmark_direction"]
    results = [replace(result, item=TASKS["landmark_direction"].opened(result.item)) for result in asked.results]
    opened = replace(run, tasks={"landmark_direction": replace(asked, results=results)})
    rows = factor_section([run, opened]).tables[0].rows
    assert {row.cells[1].value for row in rows if row.labels[2] == "chance"} == {0.25}


def test_paths_keep_only_what_tells_them_apart(files, yard, tmp_path):
    (run,) = score_runs(files, str(yard))
    run.files = [tmp_path / name for name in ("a/logs/x.eval", "b/logs/x.eval", "b/logs/y.eval")]
    note = f"{', '.join(map(str, run.files))}: not in {yard}"
    assert with_short_paths([note], [run], []) == ["a/logs/x.eval, b/logs/x.eval, y.eval: not in data"]
