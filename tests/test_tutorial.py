"""The output that the tutorial quotes is what the report writes for the sample."""

import re
from pathlib import Path

from dualcog_tasks.data.loading import load_data
from tests.support.commands import dualcog, write_predictions

TUTORIAL = (Path(__file__).parents[1] / "docs/tutorial.md").read_text("utf-8")


def test_the_quoted_tables_are_those_of_the_sample(tmp_path):
    # A report adds both baselines to any run, so empty replies give the demo's rows without running Inspect.
    replies = write_predictions(tmp_path / "empty.jsonl", {item.id: "" for item in load_data("sample").items})
    dualcog("report", replies, "--data", "sample", "--out", tmp_path / "paper.html")
    _, markdown, csv = re.findall(r"```text\n(.*?)```", TUTORIAL, re.DOTALL)
    for quoted, name in ((markdown, "paper.tables.md"), (csv, "paper.tables.csv")):
        written = (tmp_path / name).read_text("utf-8-sig").splitlines()
        assert [line for line in quoted.splitlines() if line not in written] == []
