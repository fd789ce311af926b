"""Put the report together: one HTML page, and its tables as CSV and Markdown."""

import base64
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, StrictUndefined

from dualcog_tasks._io.files import atomic_files, prepare_file
from dualcog_tasks.analysis.report import comparisons, explanations, factors, pairs, scores, usage
from dualcog_tasks.analysis.report.browser import browser_data
from dualcog_tasks.analysis.report.overview import FEW_LANDMARKS, overview_section
from dualcog_tasks.analysis.report.paths import with_short_paths
from dualcog_tasks.analysis.report.rows import PARTIAL, all_rows, marked_if_partial
from dualcog_tasks.analysis.report.table import Cell, Section, to_csv, to_markdown
from dualcog_tasks.analysis.rescoring import ScoredRun

if TYPE_CHECKING:
    from dualcog_tasks.analysis.flights.runs import FlightRun

MAX_PAGE_BYTES = 24_000_000
_TABLES_BYTES = 1_000_000
_ODD_BYTES = "backslashreplace"  # a file's name may be no UTF-8
_TITLE = "UAV-DualCog report"


def write_report(
    runs: Sequence[ScoredRun], out: Path, flown: Sequence["FlightRun"] = (), paper: Path | None = None
) -> tuple[list[Path], list[str]]:
    """Write the HTML page to `out`, its tables beside it, and the files for a paper into the folder `paper`.

    Returns the paths, and the notes that the page opens with.
    """
    paths = [out, *(out.with_name(f"{out.stem}.tables{suffix}") for suffix in (".csv", ".md"))]
    for path in paths:
        prepare_file(path)
    notes = _notes(runs, flown)
    runs, flown = marked_if_partial(runs), [replace(run, name=run.name + PARTIAL * run.is_partial) for run in flown]
    everyone = all_rows(runs) if runs else []
    sections, replay = [overview_section(everyone, runs), *_sections(everyone, runs)] if runs else [], ""
    if flown:  # the code of missions is slow to import
        from dualcog_tasks.analysis.report.missions import mission_overview, mission_section
        from dualcog_tasks.analysis.report.replay import replay_data

        opening = mission_overview(flown)
        if runs:
            sections[0].findings = [*sections[0].findings, opening.findings[0]]
        sections = [*(sections or [opening]), mission_section(flown, runs)]
        replay = replay_data(flown, MAX_PAGE_BYTES // (2 if runs else 1) - _TABLES_BYTES, notes)
    sections[0].warnings = with_short_paths(notes, runs, flown)
    render = _renderer({"sections": sections, "runs": runs, "replay": replay})
    left = MAX_PAGE_BYTES - len(render({"items": "", "previews": ""}, []).encode(errors=_ODD_BYTES))
    data, omissions = browser_data(runs, left)
    texts = render(data, with_short_paths(omissions, runs, flown)), to_csv(sections), to_markdown(sections)
    contents = {path: text.encode(errors=_ODD_BYTES) for path, text in zip(paths, texts, strict=True)}
    if paper:
        from dualcog_tasks.analysis.report.paper import paper_files, stale_files  # matplotlib is slow to import

        contents |= {paper / name: content for name, content in paper_files(sections, runs, flown).items()}
    with atomic_files() as open_draft:  # together, so that a new page never lies beside old tables
        for path, content in contents.items():
            with open_draft(path) as file:
                file.write(content)
    if paper:
        for path in stale_files(paper, contents):
            path.unlink()
    warnings = [warning for section in sections[1:] for warning in section.warnings]
    return [*paths, *([paper] if paper else [])], [*notes, *warnings, *omissions]


def _notes(runs: Sequence[ScoredRun], flown: Sequence["FlightRun"]) -> list[str]:
    """All warnings on the runs, each with its run's name. One that all runs have is given once."""
    named = [*((run.name, run.warnings) for run in runs), *((run.name, run.warnings) for run in flown)]
    shared = [warning for warning in named[0][1] if len(named) > 1 and all(warning in found for _, found in named)]
    notes = [*shared, *(f"{name}: {warning}" for name, found in named for warning in found if warning not in shared)]
    for run in runs:
        notes += [f"{run.name}, {task}: {note}" for task, found in run.tasks.items() for note in found.notes()]
    notes += filter(None, [*(run.joined for run in runs), *(run.joined for run in flown)])
    landmarks = len({result.score.cluster for run in runs for result in run.results})
    if runs and landmarks < FEW_LANDMARKS:
        notes.append(f"The runs cover only {landmarks} landmark(s), so the intervals are rough.")
    return notes


def _sections(runs: Sequence[ScoredRun], given: Sequence[ScoredRun]) -> list[Section]:
    """The sections on runs of questions, without empty rows and tables. `given` are the runs that the user named."""
    single = [run for run in runs if not run.people]
    sections = [
        scores.score_section(runs),
        pairs.pair_section(given),
        comparisons.comparison_section(runs),
        comparisons.leaderboard_section(single),
        explanations.parse_section(single),
        explanations.gap_section(runs),
        explanations.failure_section(single),
        scores.split_section(runs),
        factors.factor_section(given),
        usage.cost_section(single),
    ]
    empty = Cell()
    for section in sections:
        for table in section.tables:
            table.rows = [row for row in table.rows if any(cell != empty for cell in row.cells)]
        section.tables = [table for table in section.tables if table.rows]
    return [section for section in sections if section.tables or section.warnings or section.title == "Leaderboard"]


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text("utf-8")


def _renderer(context: dict[str, Any]) -> Callable[[dict[str, str], list[str]], str]:
    """A function that fills in the page with the item browser's data and its notes on what was left out.

    The scripts' hashes go into the page's content security policy.
    """
    wanted = {"browser.js": context["runs"], "replay.js": context["replay"]}
    scripts = [_asset(name) for name, is_wanted in wanted.items() if is_wanted]
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(_asset("page.html.jinja"))
    fixed = context | {"title": _TITLE, "style": _asset("page.css"), "scripts": scripts, "script_hashes": hashes}
    return lambda data, omissions: template.render(fixed, data=data, omissions=omissions)
