"""Run the product's commands as a user would."""

import json
import os
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from typer.testing import CliRunner

from dualcog_tasks.cli import app

PATIENCE_S = 600  # how long any test waits for anything; it ends a hang, and a busy machine never reaches it
C_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": ""}  # Python turns its UTF-8 mode on by itself
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}  # and here it is forbidden to
LONG = pytest.mark.xdist_group("long")  # xdist starts groups before single tests, so none of these is left for last


def python_starts_in_ascii():
    """Python 3.11 does not, if an editable install names a folder such as 项目."""
    return not subprocess.run([sys.executable, "-c", ""], env=os.environ | ASCII_LOCALE, capture_output=True).returncode


def run(*command, cwd=None, env=None, ok=True):
    program = Path(sys.executable).with_name(command[0])
    done = subprocess.run(
        [program, *map(str, command[1:])],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )
    assert (done.returncode == 0) == ok, f"exit {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done


def dualcog(*arguments, cwd=".", exit_code=0):
    """`dualcog *arguments` in this process, which saves seconds of imports. Bad input raises; warnings are logged."""
    with chdir(cwd):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == exit_code, done.output
    return done


def write_predictions(path, outputs, model=None):
    rows = [
        {"id": item_id, "output": output} | ({"model": model} if model else {}) for item_id, output in outputs.items()
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def ideal(item):
    return item.answer.to_text()


def lines(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]
