"""The report's sections of scores: the paper's tables, their splits, and the replies' latency and tokens."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean, median

from dualcog_tasks.analysis.baselines.models import BLIND_BASELINES, baseline_replies
from dualcog_tasks.analysis.report.table import Cell, Row, Section, Table
from dualcog_tasks.analysis.rescoring import Result, ScoredRun, TaskResults
from dualcog_tasks.analysis.runs.part import Response
from dualcog_tasks.run.scoring import STATUSES, ItemScore, score_reply
from dualcog_tasks.run.summary import (
    READINGS,
    ReadingName,
    consistency,
    grounded_estimate,
    group_estimates,
    strict_estimate,
    task_estimates,
)
from dualcog_tasks.scorers.estimates import average
from dualcog_tasks.scorers.reply import Reply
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
    """A table's row for a run, labelled with `labels` and the run's name, and marked if the run is partial."""
    partial = " (partial)" * any(of_task.missing for of_task in run.tasks.values())
    return Row([*labels, run.name + partial], cells, "baseline" if is_baseline(run) else "")


def with_baselines(runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    """Add each built-in model that is not among the runs, on the items that the runs answered."""
    added = []
    for name in BLIND_BASELINES:
        if not any(run.model == f"dualcog/{name}" for run in runs):
            tasks = {
                task: _baseline_results(name, [r.tasks[task] for r in runs if task in r.tasks])
                for task in tasks_of(runs)
            }
            added.append(ScoredRun(f"dualcog/{name}", f"dualcog/{name}", tasks, [], []))
    return sorted([*runs, *added], key=is_baseline)


def _baseline_results(name: str, others: list[TaskResults]) -> TaskResults:
    """Score a baseline on the items of one task that the other runs answered."""
    first = min(others, key=lambda other: other.settings.get("probe", "none") not in ("none", "blind"))
    answered = {result.item.id for other in others for result in other.results}
    replies = baseline_replies(name, first.items)
    results = []
    for item in (item for item in first.items if item.id in answered):
        response = Response(item.id, Reply(replies[item.id]))
        results.append(Result(item, response, score_reply(item=item, reply=response.reply)))
    return replace(first, settings={"probe": first.settings.get("probe", "none")}, results=results)


def metric_columns(tasks: Iterable[str]) -> list[tuple[str, str]]:
    return [(task, metric.name) for task in tasks for metric in TASKS[task].metrics]


def metric_cells(run: ScoredRun, tasks: Iterable[str], reading: ReadingName) -> list[Cell]:
    """A run's cells under `metric_columns(tasks)`. They are empty for a task that it does not have."""
    return [Cell.of(found) for task in tasks for found in task_estimates(task, run.scores(task), reading).values()]


def headline_columns(tasks: Iterable[str]) -> list[tuple[str, str]]:
    return [(task, name) for task in tasks for name in (TASKS[task].headline, "grounded")]


def headline_cells(task: str, scores: Sequence[ItemScore]) -> list[Cell]:
    """A task's two cells under `headline_columns`: its main official metric and its grounded score."""
    return [Cell.of(task_estimates(task, scores, "official")[TASKS[task].headline]), Cell.of(grounded_estimate(scores))]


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
    tables += [grounded, agreement]
    lead = (
        "Percent, with 95% intervals clustered by landmark. Official is the benchmark's own reading and formulas. "
        "Diagnostic repairs the format and keeps the formulas. Grounded asks for the right answer with its evidence. "
        "The dualcog/ rows never see a picture."
    )
    return Section("Scores", lead, tables)


def _summary(runs: Sequence[ScoredRun], reading: ReadingName) -> Table:
    columns = [(name.split("_")[0], name.split("_")[1]) for name in group_estimates({})]
    table = Table(f"Summary, {reading}", ["run"], columns, note="Means of the tasks' values; each needs all its tasks.")
    for run in runs:
        means = group_estimates(
            {task: task_estimates(task, found.scores, reading) for task, found in run.tasks.items()}
        )
        table.rows.append(run_row(run, [Cell.of(estimate) for estimate in means.values()]))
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
        tables.append(table)
    return Section("Splits", "Each task's main official metric, and its grounded score.", tables)


def cost_section(runs: Sequence[ScoredRun]) -> Section:
    """The section with each run's counts of replies, latency, tokens and settings."""
    columns = [("replies", name) for name in ("all", *STATUSES[:-1], "thought", "cut thoughts")]
    columns += [("latency, s", "median"), ("latency, s", "mean"), ("mean tokens", "in"), ("mean tokens", "out")]
    table = Table("Replies, latency and tokens", ["task", "run"], columns)
    settings = Table("Data and settings", ["task", "run"], [("", name) for name in _SETTINGS])
    for task in tasks_of(runs):
        for run in (run for run in runs if task in run.tasks and not is_baseline(run)):
            found = run.tasks[task]
            latency, taken, given = (
                [value for result in found.results if (value := getattr(result.response.reply, name)) is not None]
                for name in ("latency_s", "input_tokens", "output_tokens")
            )
            cells = [Cell.count(len(found.results))]
            cells += [Cell.count(sum(score.status == status for score in found.scores)) for status in STATUSES[:-1]]
            cells += [
                Cell.count(found.settings.get("thought")),
                Cell.count(sum(s.is_cut_thought for s in found.scores)),
            ]
            cells += [Cell.count(centre(latency) if latency else None, 2) for centre in (median, fmean)]
            cells += [Cell.count(fmean(tokens) if tokens else None) for tokens in (taken, given)]
            table.rows.append(run_row(run, cells, task))
            facts = found.settings | {"data": found.data.name.replace("\\", "/").split("/")[-1], "digest": found.digest}
            settings.rows.append(run_row(run, [Cell(text=_text(facts.get(name))) for name in _SETTINGS], task))
    return Section("Runs", "What was asked, and what came back.", [table, settings])


_SETTINGS = (
    *("data", "digest", "mode", "mode_observed", "mode_applied"),
    *("video", "frames", "max_tokens", "temperature", "box_format"),
)


def _text(value: object) -> str:
    return "" if value is None else str(value)
