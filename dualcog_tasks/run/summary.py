"""The scores of a task, from the scores of its items."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, Literal

from dualcog_tasks.data.item import ROTATION_MARK, Item
from dualcog_tasks.run.advice import score_notes
from dualcog_tasks.run.scoring import STATUSES, ItemScore
from dualcog_tasks.scorers.estimates import Estimate, average, estimate, mean
from dualcog_tasks.tasks import PAPER_TASKS, TASKS

ReadingName = Literal["official", "diagnostic"]
READINGS: tuple[ReadingName, ...] = ("official", "diagnostic")
ScoreName = Literal["official", "diagnostic", "grounded"]
SCORES: tuple[ScoreName, ...] = (*READINGS, "grounded")
Estimates = dict[str, Estimate | None]

# Each summary column of the paper, with the tasks' metrics that it averages.
_GROUP_MEANS = {
    "image_acc": ("acc",),
    "image_bbox50": ("bbox50",),
    "image_miou": ("miou",),
    "video_acc": ("composite_acc", "atomic_f1", "count_acc"),
    "video_mtiou": ("composite_mtiou", "atomic_mtiou", "mtiou"),
}


def task_estimates(task: str, scores: Sequence[ItemScore], reading: ReadingName, only: str | None = None) -> Estimates:
    """Each of a task's metrics over its items, or `only` one, by the official or the diagnostic reading."""
    scores = [score for score in _if_any_answered(scores) if getattr(score, reading)]
    rows = [(score.cluster, getattr(score, reading).metrics) for score in scores]
    ids, metrics = [score.id for score in scores], TASKS[task].metrics
    return {metric.name: estimate(metric, rows, ids) for metric in metrics if only in (None, metric.name)}


def headline_estimate(task: str, scores: Sequence[ItemScore], name: ScoreName) -> Estimate | None:
    """A task's main number under one of the three scores: the metric of its answer, or the grounded score."""
    headline = TASKS[task].headline
    return grounded_estimate(scores) if name == "grounded" else task_estimates(task, scores, name, headline)[headline]


def chance_estimate(task: str, items: Sequence[Item]) -> Estimate | None:
    """What random answers earn in a task's main metric. None for open questions, which have no list to guess from."""
    spec, items = TASKS[task], [item for item in items if not item.question.open_ended]
    metric = next(metric for metric in spec.metrics if metric.name == spec.headline)
    return estimate(metric, [(item.cluster, spec.chance(item)) for item in items], [item.id for item in items])


def grounded_estimate(scores: Sequence[ItemScore]) -> Estimate | None:
    """The mean grounded score, or None if no request was answered."""
    return mean(((score.cluster, score.grounded) for score in _if_any_answered(scores)), [score.id for score in scores])


def strict_estimate(scores: Sequence[ItemScore]) -> Estimate | None:
    """The share of items with a full grounded score, or None if no request was answered."""
    full = ((score.cluster, float(score.grounded >= 1)) for score in _if_any_answered(scores))
    return mean(full, [score.id for score in scores])


def _if_any_answered(scores: Sequence[ItemScore]) -> Sequence[ItemScore]:
    """The scores, or none if every request failed, as a zero would then be taken for the model's score."""
    return scores if any(score.status != "failed" for score in scores) else ()


def group_estimates(by_task: dict[str, Estimates]) -> Estimates:
    """The paper's summary columns: plain means of the tasks' values. A missing task makes one None."""
    return {
        name: average(
            [
                by_task.get(task, {}).get(metric.name)
                for task, spec in PAPER_TASKS.items()
                for metric in spec.metrics
                if metric.name in members
            ]
        )
        for name, members in _GROUP_MEANS.items()
    }


def consistency(scores: Sequence[ItemScore]) -> Estimate | None:
    """The share of items whose rotations all got the same answer. None unless options were rotated."""
    rotations = defaultdict(list)
    for score in _if_any_answered(scores):
        if ROTATION_MARK in score.id:
            rotations[score.cluster, score.id.rpartition(ROTATION_MARK)[0]].append(tuple(score.chosen))
    return mean(
        (cluster, float(len(set(chosen)) == 1 and bool(chosen[0])))
        for (cluster, _), chosen in rotations.items()
        if len(chosen) > 1
    )


def summarize(task: str, scores: Sequence[ItemScore]) -> dict[str, Any]:
    """Summarize a task's item scores: its metrics with standard errors, counts of replies, and notes.

    This is the task's entry in `dualcog score --json`. Both hosts show the same numbers, through `flatten`.
    """
    readings = {reading: task_estimates(task, scores, reading) for reading in READINGS}
    singles = {"grounded": grounded_estimate(scores)}
    if TASKS[task].has_strict_score:
        singles["grounded_strict"] = strict_estimate(scores)
    if agreement := consistency(scores):
        singles["consistency"] = agreement

    def table(field: str, empty: int | None = None) -> dict[str, Any]:
        def cells(estimates: Estimates) -> dict[str, Any]:
            return {name: getattr(value, field) if value else empty for name, value in estimates.items()}

        return {reading: cells(estimates) for reading, estimates in readings.items()} | cells(singles)

    statuses = Counter(score.status for score in scores)
    return {
        "n": len(scores),
        **table("value"),
        "stderr": table("stderr"),
        "denominators": table("n", 0),
        "replies": {status: statuses[status] for status in STATUSES},
        "cut_thoughts": sum(score.is_cut_thought for score in scores),
        "repairs": dict(Counter(name for score in scores for name in score.diagnostic.repairs).most_common()),
        "abstentions": dict(Counter(name for score in scores for name in score.diagnostic.abstentions).most_common()),
        "notes": score_notes(scores, readings["official"], readings["diagnostic"]),
    }


def flatten(summary: dict[str, Any]) -> dict[str, float | None]:
    """The summary as plainly named numbers. A metric has `<name>_n` if its denominator is not `n`."""
    numbers: dict[str, float | None] = {}
    for reading, prefix in zip(READINGS, ("", "diagnostic_"), strict=True):
        for name, value in summary[reading].items():
            numbers |= {f"{prefix}{name}": value, f"{prefix}{name}_stderr": summary["stderr"][reading][name]}
            if (n := summary["denominators"][reading][name]) != summary["n"]:
                numbers[f"{prefix}{name}_n"] = n
    for name in ("grounded", "grounded_strict", "consistency"):
        if name in summary:
            numbers |= {name: summary[name], f"{name}_stderr": summary["stderr"][name]}
    statuses = {status: n for status, n in summary["replies"].items() if status != "parsed"}
    return numbers | {"n": summary["n"]} | statuses | {"cut_thoughts": summary["cut_thoughts"]}
