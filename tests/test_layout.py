"""Rules of the layout that import-linter cannot check."""

import ast
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

from dualcog_tasks.missions.families import FAMILIES
from dualcog_tasks.tasks import TASKS

pytestmark = pytest.mark.quick

ROOT = Path(__file__).parents[1]


@cache
def nodes():
    packages = ("dualcog_tasks", "dualcog_sim", "builder/dualcog_builder")
    paths = [path for package in packages for path in (ROOT / package).rglob("*.py")]
    return [(path, node) for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]


def test_no_two_classes_share_a_name():
    names = Counter(node.name for _, node in nodes() if isinstance(node, ast.ClassDef))
    assert names["Item"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_no_code_compares_with_the_name_of_a_task_or_a_family():
    compared = [
        (path.name, part.value)
        for path, node in nodes()
        if isinstance(node, ast.Compare | ast.MatchValue)
        for part in ast.walk(node)
        if isinstance(part, ast.Constant)
        and (part.value in TASKS or (part.value in FAMILIES and "family" in ast.unparse(node)))
    ]
    assert compared == []
