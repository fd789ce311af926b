"""The README's commands run as typed, every command has help, and the manual's links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from dualcog_tasks.cli import app
from tests.support.commands import C_LOCALE, LONG, python_starts_in_ascii, run

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text("utf-8")
COMMANDS = typer.main.get_command(app).commands


def blocks(text):
    return re.findall(r"```sh\n(.*?)```", text, re.DOTALL)


@LONG
def test_the_tour_runs_in_a_folder_with_spaces_and_chinese_under_the_c_locale(tmp_path):
    pytest.importorskip("lmms_eval")
    (folder := tmp_path / "我的 数据").mkdir()
    locale = C_LOCALE if python_starts_in_ascii() else {}
    env = os.environ | locale | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    said = {}
    for line in filter(None, blocks(README.partition("## A tour")[2])[0].splitlines()):
        done = subprocess.run(line, shell=True, cwd=folder, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, f"{line}\n{done.stderr[-3000:]}"
        said[" ".join(line.split()[:3])] = " ".join((done.stdout + done.stderr).split())
    for start in ("inspect eval dualcog_tasks/rel_position", "lmms-eval --tasks uav_dualcog", "dualcog audit #"):
        assert "built-in sample" in said[start]
    assert "grounded" in said["dualcog score logs"]
    assert all(name in (folder / "report.tables.md").read_text("utf-8") for name in ("blind", "random", "visibility"))
    assert said["python -c 'import"].count("num_rows: 12") == 2
    assert "Wrote 12 items" in said["dualcog export --frames"]
    assert re.search(r"success 1\.0", said["inspect eval dualcog_tasks/mission"])


def parse(line):
    """Raises if a command, a flag or a value is not accepted."""
    _, name, *arguments = shlex.split(line, comments=True)
    COMMANDS[name].make_context(name, arguments)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_that_parses(name):
    command = COMMANDS[name]
    examples = re.split(r"; | && ", " ".join(re.split("Examples?: ", command.help)[1].split()))
    assert any(example.startswith(f"dualcog {name}") for example in examples)
    for example in examples:
        parse(example)
    assert all(flag.help for flag in command.params)


def test_help_imports_nothing_slow():
    done = run("python", "-X", "importtime", "-m", "dualcog_tasks", "--help")
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"inspect_ai", "lmms_eval", "numba", "datasets", "torch", "numpy", "pyarrow"})
    assert imported.isdisjoint({"fastapi", "uvicorn"})
    assert all(name in done.stdout for name in COMMANDS)


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_a_page_s_links_and_commands_are_sound(page):
    text = page.read_text("utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
    for block in blocks(text):
        for line in re.split(r"\n| && ", block.replace("\\\n", " ")):
            if line.startswith("dualcog "):
                parse(line)
