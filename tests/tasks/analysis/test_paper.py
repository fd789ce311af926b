"""`dualcog report --paper`, and the top of the report in a browser."""

import csv
import json
import re
import shlex
import shutil
import subprocess
from urllib.parse import parse_qs, urlsplit

import pytest

from dualcog_tasks.analysis.report.paper.latex import escaped
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.hosts.function import evaluate
from tests.support.commands import dualcog, ideal, write_predictions
from tests.support.pages import chromium, visiting

ODD = r"[1]_a&b% $x$ #2 {\input{x}} ~^ <|> --é中" + "long" * 12
NEEDS_TEX = pytest.mark.skipif(not shutil.which("pdflatex"), reason="TeX is not installed")


@pytest.fixture(scope="module")
def folder(dataset, data, tmp_path_factory):
    """A report of a run with right options and boxes in 0-1000, and of one with wrong options and right boxes."""
    folder = tmp_path_factory.mktemp("paper")

    def reply(item, is_right):
        if item.task == "visibility" or item is data.items[0]:
            return "" if is_right else "no idea"
        if not item.answer.box:
            return ideal(item)
        letter = next(o.id for o in item.question.options if (o.id in item.answer.option_ids) == is_right)
        box = [value * (1000 if is_right else 1) for value in item.answer.box]
        return json.dumps({"answer_option_id": letter, "bbox_xyxy_norm": box})

    for name, is_right in ((ODD, True), ("boxer", False)):
        write_predictions(folder / f"{is_right}.jsonl", {item.id: reply(item, is_right) for item in data.items}, name)
    dualcog("report", "True.jsonl", "False.jsonl", "--data", dataset, "--paper", "paper", cwd=folder)
    return folder


def compile_tex(folder, name):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", name]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def test_the_tables_have_the_papers_layout_the_reports_numbers_and_names_as_text(folder):
    tex = (folder / "paper/tables/image-tasks-official.tex").read_text()
    assert r"\multicolumn{6}{c}{Self-state} & \multicolumn{6}{c}{Environment-state}" in tex and r"\toprule" in tex
    row = next(line for line in tex.splitlines() if "longlong" in line)
    assert row.isascii() and r"\input" not in row and len(re.split(r"(?<!\\)&", row)) == 13
    assert re.findall(r"dualcogci\{(.*?)\}\{", row)[:4] == [r"\textbf{75.0}", "0.0", "0.0", r"\textbf{100.0}"]
    figures = {path.stem for path in (folder / "paper/figures").iterdir() if path.read_bytes().startswith(b"%PDF")}
    assert figures >= {"tasks-official", "dual-cognition-gap", "confusions", "factors-difficulty"}


@NEEDS_TEX
def test_the_tables_and_figures_compile(folder):
    assert "Overfull \\hbox" not in compile_tex(folder / "paper", "preview.tex")


@NEEDS_TEX
def test_any_name_compiles(tmp_path):
    text = "\n\n".join(
        escaped(chr(code) * 2) for code in (*range(0x250), *range(0x2000, 0x2030), 0x3B1, 0x416, 0x1F681)
    )
    (tmp_path / "all.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{text}\end{{document}}")
    compile_tex(tmp_path, "all.tex")


def test_reproduce_gives_a_command_that_makes_the_same_run_without_its_key(in_inspect, dataset, tmp_path, monkeypatch):
    from click.testing import CliRunner
    from inspect_ai._cli.main import inspect

    (tmp_path / "my prompt.jinja").write_text("```\n{{ question }}")
    options = {"prompt": str(tmp_path / "my prompt.jinja"), "subset": 2, "label": "it's mine"}
    in_inspect(options=options, limit=None, top_p=0.5, max_tokens=77, model_args={"api_key": "sk-secret"})
    (paper := tmp_path / "paper").mkdir()
    (paper / "tables").mkdir()
    (paper / "tables/old.tex").write_text("% Written by dualcog report, which replaces it.\n")
    (paper / "tables/mine.tex").write_text("% mine\n")
    dualcog("report", "logs", "--paper", paper, cwd=tmp_path)
    assert [(paper / f"tables/{name}.tex").exists() for name in ("old", "mine")] == [False, True]
    text, (first,) = (paper / "reproduce.md").read_text(), score_runs([tmp_path / "logs"])
    assert "sk-secret" not in text and str(tmp_path) not in text and "inspect_ai 0." in text
    assert first.tasks["rel_position"].settings["digest"] in text and "````jinja\n```\n{{ question }}\n````" in text
    (paper / dataset.name).symlink_to(dataset)
    monkeypatch.chdir(paper)
    command = shlex.split(re.search(r"^inspect (.*)", text, re.MULTILINE)[1])
    assert CliRunner().invoke(inspect, [*command, "--display", "none"], catch_exceptions=False).exit_code == 0
    (again,) = score_runs([paper / "runs"])
    assert (again.name, again.identity.differences(first.identity)) == ("it's mine", [])


def test_the_exports_agree_with_the_page(folder):
    with (folder / "report.tables.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["table"] == "Direction confusion: boxer, rel_position"]
    assert sum(int(row["value"]) for row in rows) == 4
    markdown = (folder / "report.tables.md").read_text()
    assert re.search(r"longlong \| .*? \| \*\*75\.0\*\* \(.*?\) \| 0\.0 \(.*?\); diagnostic 75\.0 \|", markdown)


def test_two_files_of_one_name_and_a_run_with_fewer_items_are_told_apart(dataset, data, tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        write_predictions(tmp_path / name / "run.jsonl", {item.id: "B" for item in data.items[:4]})
    evaluate(lambda messages: "B", dataset, "rel_position", subset=2, label="few", save=tmp_path / "c")
    dualcog("report", "a/run.jsonl", "b/run.jsonl", "c", "--data", dataset, cwd=tmp_path)
    with (tmp_path / "report.tables.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    names = {row["row"] for row in rows if row["table"] == "Grounded" and "dualcog/" not in row["row"]}
    assert names == {"run [a/run.jsonl]", "run [b/run.jsonl]", "few (partial)"}
    named = [text for row in rows for text in (row["row"], row["table"]) if "few" in text]
    assert len(named) > 100 and all("few (partial)" in text for text in named)


def test_the_page_opens_plainly_and_survives_a_copy_a_print_and_a_phone(folder):
    with chromium() as browser, visiting(browser, (folder / "report.html").as_uri()) as tab:
        top = tab.inner_text("#overview .findings")
        assert "boxer was asked 24 items of 6 tasks, about 2 landmarks of uav-dualcog" in top
        assert "where chance is" in top and "even 100% on a task can be noise" in top and "Run more items" in top
        assert "loses points to its format" in top
        assert [tab.locator(f"#overview {part}:visible").count() for part in (".chart", "table")] == [1, 1]
        assert tab.locator("#warnings li:visible").count() == tab.locator("#warnings li").count() > 8

        def bold_in_future_views_boxes():
            return tab.locator("#overview table:visible tr:has(td:nth-child(6) strong) th").all_inner_texts()

        assert bold_in_future_views_boxes() == ["boxer"]
        tab.check("[name=overview][value=diagnostic]")
        assert bold_in_future_views_boxes() == [ODD, "boxer"]
        tab.locator("#overview table:visible").evaluate("table => getSelection().selectAllChildren(table)")
        copied = tab.evaluate("getSelection().toString()").strip("\n").split("\n")
        assert [line.count("\t") for line in copied[1:]] == [13] * 6 and "100.0 (15.8 to 100.0)" in copied[2]
        tab.set_viewport_size({"width": 320, "height": 640})
        assert tab.evaluate("document.documentElement.scrollWidth") <= 320
        tab.set_viewport_size({"width": 1047, "height": 700})  # A4 on its side
        tab.locator("details").evaluate_all("all => all.forEach(one => one.open = false)")
        tab.emulate_media(media="print")
        shown = tab.locator(".tables table").evaluate_all("all => all.map(t => [t.checkVisibility(), t.offsetWidth])")
        assert all(is_visible and width <= 1047 for is_visible, width in shown)


def test_the_item_browser_finds_shared_mistakes_and_disputes_and_keeps_its_filters(folder):
    with chromium() as browser, visiting(browser, (folder / "report.html").as_uri()) as tab:
        tab.select_option("[name=outcome]", "all wrong")
        assert tab.inner_text("#count") == "10 of 48 replies"
        tab.select_option("[name=outcome]", "")
        tab.select_option("[name=run]", ODD)
        tab.select_option("[name=versus]", "boxer")
        tab.select_option("[name=task]", "rel_position")
        tab.click("nav a:text('Scores')")
        assert parse_qs(urlsplit(tab.url).query) == {"run": [ODD], "versus": ["boxer"], "task": ["rel_position"]}
        tab.reload()
        tab.wait_for_selector("article")
        assert tab.inner_text("#count") == "6 of 48 replies"
        assert tab.locator(".tag:has-text('IoU')").all_inner_texts()[:2] == ["IoU 1.00 (official 0.00)", "IoU 1.00"]
