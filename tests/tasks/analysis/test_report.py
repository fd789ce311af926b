"""`dualcog report`: its numbers, its files, and the page in a real browser."""

import csv
import json
import shutil
from dataclasses import replace

import pytest
from inspect_ai import eval as inspect_eval

from dualcog_tasks.analysis.report import browser, page
from dualcog_tasks.analysis.report.comparisons import comparison_section, leaderboard_section
from dualcog_tasks.analysis.report.failures import failure_class
from dualcog_tasks.analysis.rescoring import Result, score_runs
from dualcog_tasks.analysis.runs.part import Response
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import Item, Option, Question
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.tasks import RELEASE_SCENES
from tests.support.commands import ideal, run, write_predictions
from tests.support.items import BOX, behavior_item, score, visibility_item
from tests.support.release import manifest_path, write_release

HOSTILE = '</script><script>window.hacked=1</script><img src=x onerror="window.hacked=1"> =1+1'


@pytest.fixture(scope="module")
def report(dataset, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")

    def sloppy(item):
        if item.task == "rel_position":
            return json.dumps(
                {"answer_option_id": item.answer.option_ids[0], "bbox_xyxy_norm": [1000 * v for v in item.answer.box]}
            )
        return HOSTILE if item.task == "landmark_direction" else ideal(item)

    good = write_predictions(folder / "good.jsonl", {item.id: ideal(item) for item in data.items}, "good")
    bad = write_predictions(folder / "bad.jsonl", {item.id: sloppy(item) for item in data.items[:-1]}, "=<b>bad</b>")
    done = run("dualcog", "report", good, bad, "--data", dataset, cwd=folder)
    assert "100% of boxes were in 0-1000" in done.stderr and "differ in the items that they answered" in done.stderr
    return folder / "report.html"


def test_the_tables_hold_the_right_numbers_and_no_formula(report):
    with report.with_name("report.tables.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    values = {(row["table"], row["row"], row["group"], row["column"]): row["value"] for row in rows}
    bad = "=<b>bad</b> (partial)"
    assert float(values["Summary, official", f"'{bad}", "image", "bbox50"]) == 0.5
    assert float(values["Summary, diagnostic", f"'{bad}", "image", "bbox50"]) == 0.75
    assert float(values["Differences, image tasks, official", f"'{bad} minus good", "rel_position", "miou"]) == -1
    assert float(values["Self-state against environment-state", f"image / {bad}", "right", "gap"]) == 0.5
    assert float(values["Self-state against environment-state", f"image / {bad}", "pairs", "both right"]) == 0.5
    assert float(values["Failure classes, as a share of items", f"'{bad} / landmark_direction", "", "format"]) == 1
    assert {("Grounded", name, "", "mean") for name in ("dualcog/blind (partial)", "dualcog/blind")} & values.keys()
    assert not [text for row in rows for text in row.values() if text.startswith(("=", "@", "+"))]
    markdown = report.with_name("report.tables.md").read_text()
    assert "| good | **100.0** (15.8 to 100.0) | **100.0** (15.8 to 100.0) |" in markdown and "<b>" not in markdown


@pytest.fixture
def visit():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        errors = []
        tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
        tab.on("pageerror", lambda error: errors.append(str(error)))
        tab.on(
            "request", lambda request: request.url.startswith(("data:", "file:", "blob:")) or errors.append(request.url)
        )

        def go(path):
            tab.goto(path.as_uri())
            tab.wait_for_selector("article")
            return tab

        yield go
        assert errors == []


def test_the_page_filters_overlays_plays_and_keeps_replies_as_text(report, visit, data):
    tab = visit(report)
    assert tab.inner_text("#count") == "47 of 47 replies"
    tab.select_option("[name=repair]", "box_thousandths")
    assert tab.locator("article").count() == 4
    picture, gold, repaired = (
        tab.locator(f"article {part}").first.bounding_box()
        for part in (".picture:has(.box) img", ".box.gold", ".box.diagnostic")
    )
    assert gold == pytest.approx(repaired, abs=1)
    assert (gold["x"] - picture["x"]) / picture["width"] == pytest.approx(data.items[0].answer.box[0], abs=0.01)
    assert (gold["y"] - picture["y"]) / picture["height"] == pytest.approx(data.items[0].answer.box[1], abs=0.01)
    tab.select_option("[name=repair]", "")
    tab.fill("[name=search]", "hacked")
    assert tab.locator("article pre").all_inner_texts() == [HOSTILE] * 4
    assert tab.evaluate("window.hacked") is None and tab.locator("table b").count() == 0
    tab.fill("[name=search]", "composite")
    tab.select_option("[name=task]", "flight_behavior")
    card = tab.locator("article").first
    assert card.locator(".lane.gold i").count() == 5
    card.locator(".lane").first.click()
    video = card.locator("video").element_handle()
    for _ in range(600):
        if video.evaluate("video => video.readyState >= 2"):
            break
        tab.wait_for_timeout(50)
    assert video.evaluate("video => [video.duration, video.currentTime]") == pytest.approx([13, 6.5], abs=0.3)


def test_a_page_over_its_budget_drops_pictures_and_says_so(report, dataset, tmp_path, monkeypatch, visit):
    monkeypatch.setattr(browser, "_PLAIN_BYTES", 0)  # as for a full run
    runs = score_runs([report.with_name("good.jsonl"), report.with_name("bad.jsonl")], str(dataset))
    page.write_report(runs, tmp_path / "r.html")
    budget = (tmp_path / "r.html").stat().st_size - 3000
    monkeypatch.setattr(page, "MAX_PAGE_BYTES", budget)
    _, notes = page.write_report(runs, tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size <= budget
    assert "items have their pictures in the page" in notes[-1]
    assert visit(tmp_path / "r.html").inner_text("#count") == "47 of 47 replies"


def test_a_report_needs_no_media(pristine_release, report, tmp_path):
    manifest = shutil.copy(manifest_path(pristine_release, "image"), tmp_path)
    assert (
        "is shown without pictures"
        in run("dualcog", "report", report.with_name("good.jsonl"), "--data", manifest, cwd=tmp_path).stderr
    )


def test_the_leaderboard_shows_only_beside_full_runs_on_the_official_data(report, dataset, tmp_path):
    scenes = sorted(RELEASE_SCENES)
    write_release(tmp_path, landmarks=1, scenes=scenes[1:], media=False)
    write_release(tmp_path, landmarks=501, scenes=scenes[:1], media=False)
    outputs = {item.id: ideal(item) for item in load_data(str(tmp_path), media=False).items}

    def tables(path, data=tmp_path):
        return leaderboard_section(score_runs([path], str(data))).tables

    (image,) = tables(write_predictions(tmp_path / "full.jsonl", outputs))  # its video setting is unknown
    names = [row.labels[0] for row in image.rows]
    assert names[0] == "full" and "AUGMENTED" in names[1] and "as observed" in names[2]
    (tmp_path / "responses.jsonl").write_text(
        "\n".join(json.dumps({"sample_id": k, "raw_text": v}) for k, v in outputs.items())
    )
    assert len(tables(tmp_path / "responses.jsonl")) == 2
    del outputs[next(iter(outputs))]
    assert (
        tables(write_predictions(tmp_path / "partial.jsonl", outputs))
        == tables(report.with_name("good.jsonl"), dataset)
        == []
    )


def direction_item(gold):
    question = Question("rel_position", options=tuple(map(Option, "ABCDEFGH", DIRECTIONS)))
    return Item("i", question, Answer(("ABCDEFGH"[DIRECTIONS.index(gold)],), BOX))


@pytest.mark.parametrize(
    ("item", "text", "expected"),
    [
        (direction_item("Left"), f"Answer: Left {list(BOX)}", None),
        (direction_item("Left"), None, "failed request"),
        (direction_item("Left"), "Hmm.", "format"),
        (direction_item("Left"), "Answer: Right", "frame: mirrored"),
        (direction_item("Front-Left"), "Answer: Front-Right", "frame: mirrored"),
        (direction_item("Front-Left"), "Answer: Back-Right", "frame: reversed"),
        (direction_item("Front"), "Answer: Left", "frame: other"),
        (direction_item("Left"), "Answer: Left [0, 0, 0.2, 0.2]", "grounding"),
        (behavior_item(C=[(0, 9)]), "D: 0-9 s", "frame: reversed"),
        (behavior_item(C=[(0, 9)]), "E: 0-9 s", "motion semantics"),
        (behavior_item(C=[(0, 9)]), "C: 0-2 s", "temporal tracking"),
        (visibility_item((0, 9)), "It appears twice.", "temporal tracking"),
    ],
)
def test_failure_classes(item, text, expected):
    assert failure_class(Result(item, Response("i", Reply(text)), score(item, text))) == expected


def test_comparing_unlike_runs_warns(dataset, tmp_path):
    for frames in (4, 8):
        options = {"data": str(dataset), "frames": frames}
        inspect_eval(
            "dualcog_tasks/visibility", "dualcog/random", task_args=options, log_dir=str(tmp_path), display="none"
        )
    runs = [replace(found, model="a model") for found in score_runs([tmp_path])]
    (warning,) = comparison_section(runs).warnings
    assert "differ in frames (4 and 8)" in warning or "differ in frames (8 and 4)" in warning


def test_a_paired_interval_is_narrow_when_runs_err_on_the_same_items(tmp_path):
    items = load_data(str(write_release(tmp_path, landmarks=100, media=False)), ["rel_position"], media=False).items
    paths = [
        write_predictions(
            tmp_path / f"{right}.jsonl", {item.id: ideal(item) * (n < right) for n, item in enumerate(items)}
        )
        for right in (100, 110)
    ]
    gain = comparison_section(score_runs(paths, str(tmp_path))).tables[0].rows[0].cells[0]
    margin = 1.9842 * (0.05 * 0.95 / 99) ** 0.5  # 5 of 100 landmarks gain both their items
    assert (gain.value, *gain.interval) == pytest.approx((0.05, 0.05 - margin, 0.05 + margin), abs=1e-5)
