"""Put the report together: one HTML page, and its tables as CSV and Markdown."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from dualcog_tasks._io.files import atomic_files, prepare_file
from dualcog_tasks.analysis.flights.runs import FlightRun
from dualcog_tasks.analysis.report import comparisons, explanations, factors, pairs, scores
from dualcog_tasks.analysis.report.browser import browser_data
from dualcog_tasks.analysis.report.missions import mission_section
from dualcog_tasks.analysis.report.paths import with_short_paths
from dualcog_tasks.analysis.report.replay import replay_data
from dualcog_tasks.analysis.report.table import Cell, Section, to_csv, to_markdown
from dualcog_tasks.analysis.rescoring import ScoredRun
from dualcog_tasks.run.summary import READINGS, grounded_estimate, task_estimates
from dualcog_tasks.tasks import PROTOCOL, TASKS

MAX_PAGE_BYTES = 24_000_000
_TABLES_BYTES = 1_000_000
_FEW_LANDMARKS = 20
_ODD_BYTES = "backslashreplace"  # a file's name may be no UTF-8
_TITLE = "UAV-DualCog report"


def write_report(runs: Sequence[ScoredRun], out: Path, flown: Sequence[FlightRun] = ()) -> tuple[list[Path], list[str]]:
    """Write the HTML page to `out`, and its tables beside it. Returns the paths and the notes that it opens with."""
    paths = [out, *(out.with_name(f"{out.stem}.tables{suffix}") for suffix in (".csv", ".md"))]
    for path in paths:
        prepare_file(path)
    notes = [f"{run.name}: {warning}" for run in runs for warning in run.warnings]
    notes += [f"{run.name}: {warning}" for run in flown for warning in run.warnings]
    for run in runs:
        notes += [f"{run.name}, {task}: {n}" for task, found in run.tasks.items() for n in found.summary()["notes"]]
    notes += filter(None, [*(run.joined for run in runs), *(run.joined for run in flown)])
    landmarks = len({result.score.cluster for run in runs for result in run.results})
    if runs and landmarks < _FEW_LANDMARKS:
        notes.append(f"The runs cover only {landmarks} landmark(s), so the intervals are rough, and some are missing.")
    everyone = scores.with_baselines(runs) if runs else []
    sections = [*(_sections(everyone, runs) if runs else []), *([mission_section(flown, runs)] if flown else [])]
    replay = replay_data(flown, MAX_PAGE_BYTES // (2 if runs else 1) - _TABLES_BYTES, notes) if flown else ""
    shown = with_short_paths(notes, runs, flown)
    context = {"sections": sections, "panels": _panels(everyone), "runs": runs, "notes": shown, "replay": replay}
    left = MAX_PAGE_BYTES - len(_render(context, {"items": "", "previews": ""}, []).encode(errors=_ODD_BYTES))
    data, omissions = browser_data(runs, left)
    texts = _render(context, data, with_short_paths(omissions, runs, flown)), to_csv(sections), to_markdown(sections)
    with atomic_files() as open_draft:  # together, so that a new page never lies beside old tables
        for path, text in zip(paths, texts, strict=True):
            with open_draft(path) as file:
                file.write(text.encode(errors=_ODD_BYTES))
    return paths, [*notes, *(warning for section in sections for warning in section.warnings), *omissions]


def _sections(runs: Sequence[ScoredRun], given: Sequence[ScoredRun]) -> list[Section]:
    """The sections on runs of questions, without empty rows and tables. `given` are the runs that the user named."""
    builders = (
        scores.score_section,
        comparisons.comparison_section,
        comparisons.leaderboard_section,
        explanations.parse_section,
        explanations.gap_section,
        explanations.failure_section,
        scores.split_section,
    )
    sections = [*(build(runs) for build in builders), factors.factor_section(given), scores.cost_section(runs)]
    sections.insert(1, pairs.pair_section(given))
    for section in sections:
        for table in section.tables:
            table.rows = [row for row in table.rows if any(cell != Cell() for cell in row.cells)]
        section.tables = [table for table in section.tables if table.rows]
    return [section for section in sections if section.tables or section.warnings or section.title == "Leaderboard"]


def _panels(runs: Sequence[ScoredRun]) -> list[dict[str, Any]]:
    """The data of the opening chart: for each task and run, the three scores."""
    panels = []
    for task in scores.tasks_of(runs):
        metric, bars = TASKS[task].headline, []
        for run in (run for run in runs if task in run.tasks):
            found = run.tasks[task].scores
            cells = {reading: Cell.of(task_estimates(task, found, reading)[metric]) for reading in READINGS}
            shown = cells | {"grounded": Cell.of(grounded_estimate(found))}
            bars.append({"name": run.name, "baseline": scores.is_baseline(run), "cells": shown})
        panels.append({"task": task, "asks": TASKS[task].asks, "metric": metric, "bars": bars})
    return panels


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


def _render(context: dict[str, Any], data: dict[str, str], omissions: list[str]) -> str:
    """Fill in the page's template. The scripts' hashes go into its content security policy."""
    wanted = {"browser.js": context["runs"], "replay.js": context["replay"]}
    scripts = [_asset(name) for name, is_wanted in wanted.items() if is_wanted]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return environment.from_string(_asset("page.html.jinja")).render(
        context,
        title=_TITLE,
        protocol=PROTOCOL,
        data=data,
        omissions=omissions,
        style=_asset("page.css"),
        scripts=scripts,
        script_hashes=[base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts],
    )
