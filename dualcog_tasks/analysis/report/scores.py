"""The report's sections of scores: the paper's tables, and their splits."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import stdev

from dualcog_tasks.analysis.report.table import Cell, Row, Section, Table
from dualcog_tasks.analysis.rescoring import ScoredRun
from dualcog_tasks.run.scoring import ItemScore
from dualcog_tasks.run.summary import (
    READINGS,
    SCORES,
    ReadingName,
    consistency,
    grounded_estimate,
    group_estimates,
    headline_estimate,
    strict_estimate,
    task_estimates,
)
from dualcog_tasks.scorers.estimates import average
from dualcog_tasks.tasks import TASKS


def is_baseline(run: ScoredRun) -> bool:
    return run.model.startswith("dualcog/")


def without_baselines(runs: Iterable[ScoredRun]) -> list[ScoredRun]:
    return [run for run in runs if not is_baseline(run)]


def tasks_of(runs: Iterable[ScoredRun]) -> list[str]:
    """The tasks that any of the runs has, in their usual order."""
    present = {task for run in runs for task in run.tasks}
    return [task for task in TASKS if task in present]


def run_row(run: ScoredRun, cells: Sequence[Cell], *labels: str) -> Row:
    """A table's row for a run, labelled with `labels` and the run's name."""
    return Row([*labels, run.name], list(cells), "baseline" if is_baseline(run) else "person" * run.is_pooled)


def metric_columns(tasks: Iterable[str]) -> list[tuple[str, str]]:
    return [(task, metric.name) for task in tasks for metric in TASKS[task].metrics]


def metric_cells(run: ScoredRun, tasks: Iterable[str], reading: ReadingName) -> list[Cell]:
    """A run's cells under `metric_columns(tasks)`. They are empty for a task that it does not have."""
    of_tasks = (run.tasks[t].estimates(reading) if t in run.tasks else task_estimates(t, [], reading) for t in tasks)
    return [Cell.of(found) for estimates in of_tasks for found in estimates.values()]


def headline_columns(tasks: Iterable[str]) -> list[tuple[str, str]]:
    return [(task, name) for task in tasks for name in (TASKS[task].headline, "grounded")]


def headline_cells(task: str, scores: Sequence[ItemScore]) -> list[Cell]:
    """A task's two cells under `headline_columns`: its main official metric and its grounded score."""
    return [Cell.of(headline_estimate(task, scores, name)) for name in ("official", "grounded")]


def score_section(runs: Sequence[ScoredRun]) -> Section:
    """The main section: the paper's summary, each task's metrics by both readings, and the grounded score."""
    tasks = tasks_of(runs)
    tables = [_summary(runs, reading) for reading in READINGS]
    for medium in ("image", "video"):
        if of_medium := [task for task in tasks if TASKS[task].medium == medium]:
            for reading in READINGS:
                rows = [run_row(run, metric_cells(run, of_medium, reading)) for run in runs]
                tables.append(Table(f"{medium.title()} tasks, {reading}", ["run"], metric_columns(of_medium), rows))
    strict = [task for task in tasks if TASKS[task].has_strict_score]
    columns = [("", name) for name in (*tasks, "mean", *(f"{task} strict" for task in strict))]
    note = "Strict pays only for exactly the right options, each with its interval, so ticking more cannot raise it."
    grounded = Table("Grounded", ["run"], columns, note=note if strict else "")
    agreement = Table("Consistency across rotated options", ["run"], [("", task) for task in tasks])
    for run in runs:
        scores = [run.scores(task) for task in tasks]
        estimates = [grounded_estimate(of_task) for of_task in scores]
        estimates += [average(estimates), *(strict_estimate(scores[tasks.index(task)]) for task in strict)]
        grounded.rows.append(run_row(run, list(map(Cell.of, estimates))))
        agreement.rows.append(run_row(run, [Cell.of(consistency(of_task)) for of_task in scores]))
    tables = [*(table.with_best_in_bold() for table in (*tables, grounded, agreement)), _epochs(runs)]
    lead = (
        "Percent, with 95% intervals clustered by landmark. Official is the benchmark's own reading and formulas. "
        "Diagnostic repairs the format and keeps the formulas. Grounded asks for the right answer with its evidence. "
        "Bold is the highest of a column. dualcog/random and dualcog/blind never see a picture."
    )
    return Section("Scores", lead, tables)


def _summary(runs: Sequence[ScoredRun], reading: ReadingName) -> Table:
    columns = [(name.split("_")[0], name.split("_")[1]) for name in group_estimates({})]
    table = Table(f"Summary, {reading}", ["run"], columns, note="Means of the tasks' values; each needs all its tasks.")
    for run in runs:
        means = group_estimates({task: found.estimates(reading) for task, found in run.tasks.items()})
        table.rows.append(run_row(run, [Cell.of(estimate) for estimate in means.values()]))
    return table


def _epochs(runs: Sequence[ScoredRun]) -> Table:
    """The table of how far each task's main number moves from one epoch to another."""
    columns = [("", "epochs"), *((name, part) for name in SCORES for part in ("lowest", "highest", "std. dev."))]
    note = "Each task's main metric in each epoch, over the items that all epochs have."
    table = Table("Spread between epochs", ["task", "run"], columns, note=note)
    for task in tasks_of(runs):
        for run in (run for run in runs if task in run.tasks):
            found = [list(run.tasks[task].by_epoch(name).values()) for name in SCORES]
            spreads = [
                (min(values), max(values), stdev(values)) if len(values) > 1 else (None,) * 3 for values in found
            ]
            if len(found[-1]) > 1:
                cells = [Cell.count(len(found[-1])), *(Cell(value) for spread in spreads for value in spread)]
                table.rows.append(run_row(run, cells, task))
    return table


def split_section(runs: Sequence[ScoredRun]) -> Section:
    """The section with each task's main scores by difficulty, scene and category."""
    tasks = tasks_of(runs)
    tables = []
    for name in ("difficulty", "scene", "category"):
        groups = defaultdict(list)
        for run in runs:
            for result in run.results:
                groups[getattr(result.item, name), run.name, result.item.task].append(result.score)
        table = Table(f"By {name}", [name, "run"], headline_columns(tasks))
        for value in sorted({value for value, _, _ in groups} - {""}):
            for run in runs:
                cells = [cell for task in tasks for cell in headline_cells(task, groups[value, run.name, task])]
                table.rows.append(run_row(run, cells, value))
        tables.append(table.with_best_in_bold())
    return Section("Splits", "Each task's main official metric, and its grounded score.", tables)
