"""The report's sections that compare runs with each other, and with the published leaderboard."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import combinations, product
from statistics import fmean

import yaml

from dualcog_tasks.analysis.report.scores import is_baseline, metric_cells, metric_columns, tasks_of, without_baselines
from dualcog_tasks.analysis.report.table import Cell, Row, Section, Table
from dualcog_tasks.analysis.rescoring import ScoredRun
from dualcog_tasks.datasets.rows import same_data
from dualcog_tasks.run.identity import is_derived, shown
from dualcog_tasks.run.scoring import ItemScore
from dualcog_tasks.run.summary import READINGS, ReadingName, grounded_estimate, task_estimates
from dualcog_tasks.scorers.estimates import Estimate, weighted_sum
from dualcog_tasks.tasks import PAPER_TASKS, RELEASE_ITEMS_PER_TASK, RELEASE_SCENES, TASKS

_COMPARED = (
    "mode",
    "mode_applied",
    "video",
    "frames",
    "images",
    "probe",
    "box_format",
    "max_tokens",
    "temperature",
    "protocol",
    "task_version",
)
_MOST_RUNS_FOR_ALL_PAIRS = 4
_HUMANS = {
    "human-observed": "People, as observed (7 people, on a small sample of items)",
    "human-augmented": "People, AUGMENTED (7 real questionnaires plus 23 resampled from the best two)",
}


def comparison_section(runs: Sequence[ScoredRun]) -> Section:
    """The section of paired differences between runs, and between each run and the blind baseline.

    With more than four runs, each is compared only with the first.
    """
    models = without_baselines(runs)
    pairs = [(a, b) for a, b in combinations(models, 2) if len(models) <= _MOST_RUNS_FOR_ALL_PAIRS or a is models[0]]
    lead = (
        "Differences in points on the items that both runs answered, with 95% intervals clustered by landmark. "
        "Bold ones exclude zero; with this many comparisons, some will do so by chance."
    )
    section = Section("Comparisons", lead, [], [warning for a, b in pairs for warning in _unlike(a, b)])
    pairs += [(blind, run) for blind in runs if blind.model == "dualcog/blind" for run in models]
    tasks = tasks_of(runs)
    shared = {
        f"{after.name} minus {before.name}": {task: _shared_scores(task, before, after) for task in tasks}
        for before, after in pairs
    }
    for medium, reading in product(("image", "video"), READINGS):
        of_medium = [task for task in tasks if TASKS[task].medium == medium]
        rows = [
            Row([name], [gain for task in of_medium for gain in _gains(task, sides[task], reading)])
            for name, sides in shared.items()
        ]
        section.tables.append(
            Table(f"Differences, {medium} tasks, {reading}", ["runs"], metric_columns(of_medium), rows)
        )
    rows = [
        Row([name], [gain_cell(*map(grounded_estimate, sides[task])) for task in tasks])
        for name, sides in shared.items()
    ]
    section.tables.append(Table("Differences, grounded", ["runs"], [("", task) for task in tasks], rows))
    return section


def _unlike(a: ScoredRun, b: ScoredRun) -> Iterator[str]:
    """Yield a warning if two runs differ in their data, items or settings."""
    differences = []
    for task in (task for task in a.tasks if task in b.tasks):
        first, second = a.tasks[task], b.tasks[task]
        if not same_data(first.settings.get("digest", first.digest), second.settings.get("digest", second.digest)):
            differences.append("their data")
        if {score.id for score in first.scores} != {score.id for score in second.scores}:
            differences.append("the items that they answered")
        for name in _COMPARED:
            if (name in first.settings) != (name in second.settings):
                differences.append("which settings they recorded")
            elif first.settings.get(name) != second.settings.get(name):
                differences.append(f"{name} ({first.settings[name]} and {second.settings[name]})")
    named = {*_COMPARED, "data", "model", "service", "host", "file", "person", "base_url"}
    if a.identity.get("host") and a.identity.get("host") == b.identity.get("host"):
        differences += [
            f"{name} ({shown(a.identity.get(name))} and {shown(b.identity.get(name))})"
            for name in a.identity.differences(b.identity)
            if name not in named and not is_derived(name)
        ]
    if differences:
        yield f"{a.name} and {b.name} differ in {', '.join(dict.fromkeys(differences))}."


def _shared_scores(task: str, *runs: ScoredRun) -> list[list[ItemScore]]:
    """Each run's scores on the items that both answered. The same id with another answer is another item."""
    results = [run.tasks[task].results if task in run.tasks else [] for run in runs]
    shared = set.intersection(*({(result.item.id, result.item.answer) for result in side} for side in results))
    return [[result.score for result in side if (result.item.id, result.item.answer) in shared] for side in results]


def _gains(task: str, sides: list[list[ItemScore]], reading: ReadingName) -> list[Cell]:
    before, after = (task_estimates(task, side, reading) for side in sides)
    return [gain_cell(before[metric], after[metric]) for metric in before]


def gain_cell(before: Estimate | None, after: Estimate | None) -> Cell:
    """The cell of `after` minus `before`, with the interval of a paired difference."""
    if not before or not after:
        return Cell()
    gain = weighted_sum([(1, after), (-1, before)])
    return Cell.of(Estimate(gain.value, after.n, gain.residuals), signed=True)


def _is_comparable(run: ScoredRun, task: str) -> bool:
    """Whether the run covers the whole official data of a task, under the protocol of the published scores."""
    found = run.tasks.get(task)
    if not found or found.missing or found.settings.get("probe", "none") != "none":
        return False
    if run.identity.get("solver") or run.identity.get("system_message"):  # another protocol
        return False
    official = len(found.items) == RELEASE_ITEMS_PER_TASK and {item.scene for item in found.items} == RELEASE_SCENES
    return official and (TASKS[task].medium == "image" or found.settings.get("video") == "native")


def leaderboard_section(runs: Sequence[ScoredRun]) -> Section:
    """The section that ranks the comparable runs among the published scores."""
    published = yaml.safe_load(files(__package__).joinpath("assets/published.yaml").read_text("utf-8"))
    tables = []
    for medium in ("image", "video"):
        tasks = [task for task, spec in PAPER_TASKS.items() if spec.medium == medium]
        eligible = [run for run in runs if not is_baseline(run) and all(_is_comparable(run, task) for task in tasks)]
        if not eligible:
            continue
        eligible += [run for run in runs if is_baseline(run) and set(tasks) <= set(tasks_of([run]))]
        rows = [Row([run.name], metric_cells(run, tasks, "official"), "ours") for run in eligible]
        for name, values in published[medium].items():
            cells = [Cell(None if value is None else value / 100) for value in values]
            rows.append(Row([_HUMANS.get(name, name)], cells, "baseline" if name in _HUMANS else ""))
        rows.sort(key=lambda row: -fmean(cell.value or 0 for cell in row.cells[::3]))
        tables.append(
            Table(f"Published {medium} scores", ["model"], metric_columns(tasks), rows, "Sorted by mean accuracy.")
        )
    lead = (
        "Official scores beside the authors' export of June 2026 (github.com/SmartDianLab/UAV-DualCog, "
        "web/data/icra27/revision_snapshot.json at 5a2aa5c2), less the runs in it that look failed. Their other "
        "exports give other numbers for the same models, and this one may come from later code than the protocol here."
    )
    if not tables:
        lead = (
            "Shown only for a full run of all image tasks, or of both video tasks with video=native, on the "
            "official data."
        )
    return Section("Leaderboard", lead, tables)
