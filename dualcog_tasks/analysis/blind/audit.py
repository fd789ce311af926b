"""The audit: measure how far each task of a dataset can be solved without looking at its pictures."""

from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from dualcog_tasks.analysis.blind import guesses, patterns
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.loading import Data
from dualcog_tasks.datasets.rows import digest
from dualcog_tasks.errors import InputError
from dualcog_tasks.scorers.diagnostic.examples import prompt_examples
from dualcog_tasks.scorers.estimates import Estimate, estimate, mean
from dualcog_tasks.scorers.reply import Reading
from dualcog_tasks.tasks import TASKS

AUDIT_FORMAT = 1
_RANDOM_DRAWS = 5
_STANDARD_ERRORS = 3
_SMALLEST_GAIN = 0.03
_Strategy = tuple[str, Sequence[Answer], Sequence[str] | None]  # its name, its answers, and the metrics to show


def audit_data(data: Data) -> dict[str, Any]:
    """Try each blind strategy on each task, and list the shortcuts found. Returns `dualcog audit --json`."""
    if not data.items:
        raise InputError(f"{data.name}: has no items")
    by_task = {task: [item for item in data.items if item.task == task] for task in TASKS}
    tasks = {task: _audit_task(items, data) for task, items in by_task.items() if items}
    duplicates = patterns.duplicates(data.items)
    findings = [f"{task}: {finding}." for task, entry in tasks.items() for finding in entry["findings"]]
    findings += [
        f"{names}: {n} items repeat one another, so they are not independent evidence."
        for names, n in duplicates.items()
    ]
    return {
        "format": AUDIT_FORMAT,
        "data": data.name,
        "digest": digest(data.items),
        "tasks": tasks,
        "duplicates": duplicates,
        "findings": findings,
    }


def _audit_task(items: list[Item], data: Data) -> dict[str, Any]:
    """One task's entry in the audit: chance, the strategies' scores, the gold answers' patterns, and findings."""
    chance = _chance(items)
    strategies = {}
    for name, answers, shown in _strategies(items):
        strategies[name] = {
            metric: {
                "value": found and found.value,
                "stderr": found and found.stderr,
                "chance": chance[metric],
            }
            for metric, found in _estimates(items, answers).items()
            if shown is None or metric in shown
        }
    entry = {
        "n": len(items),
        "landmarks": len({item.cluster for item in items}),
        "chance": chance,
        "distributions": patterns.distributions(items),
        "strategies": strategies,
    }
    task = TASKS[items[0].task]
    if task.medium == "video":
        entry["whole_clip"] = patterns.whole_clip_shares(items)
    else:
        entry["label_from_box"] = patterns.label_from_box(items)
        if task.options_are_pictures and items[0].media_sha256:
            entry["reference_repeats"] = patterns.reference_repeats(items, data)
    return entry | {"findings": [*_above_chance(strategies, len(items)), *_regularities(entry, items)]}


def _strategies(items: list[Item]) -> Iterator[_Strategy]:
    """Yield each way of answering without looking that applies to the items' task."""
    blind, task = guesses.blind_answers(items), TASKS[items[0].task]
    if task.medium == "image":
        yield "commonest label", guesses.out_of_fold(items, guesses.commonest_label), ["acc"]
        yield "text classifier", blind, ["acc"]
        yield "best constant box", blind, ["bbox50", "miou"]
        if any(item.reference_box for item in items):
            yield (
                "copied reference box",
                [Answer(box=item.reference_box) for item in items],
                ["bbox50", "miou"],
            )
        yield "text classifier and constant box", blind, ["grounded"]
    else:
        yield "text classifier" if task.letters else "best constant answer", blind, None
        yield (
            "tick everything" if task.letters else "whole clip",
            [guesses.everything(item) for item in items],
            None,
        )
        temporal = [metric.name for metric in task.metrics if "mtiou" in metric.name]
        yield (
            "many intervals",
            [guesses.everything(item, steps=12) for item in items],
            [*temporal, "grounded"],
        )
    if all(examples := [prompt_examples(item.question, task.reader) for item in items]):
        official = [metric.name for metric in task.metrics]  # the grounded score does not credit a copy
        yield "copied prompt example", [shown[0] for shown in examples], official


def _estimates(items: Sequence[Item], answers: Sequence[Answer]) -> dict[str, Estimate | None]:
    """The task's metrics and its grounded scores, for one answer to each item."""
    task, pairs = TASKS[items[0].task], list(zip(items, answers, strict=True))
    rows = [(item.cluster, task.item_metrics(item, Reading(answer))) for item, answer in pairs]
    grounded = [(item.cluster, task.grounded(answer=answer, gold=item.answer)) for item, answer in pairs]
    estimates = {metric.name: estimate(metric, rows) for metric in task.metrics} | {"grounded": mean(grounded)}
    if task.has_strict_score:
        estimates["grounded_strict"] = mean((cluster, float(value >= 1)) for cluster, value in grounded)
    return estimates


def _chance(items: list[Item]) -> dict[str, float | None]:
    """The chance level of each metric: the random model's mean score, or for "acc" its exact expectation."""
    draws = [_estimates(items, [guesses.random_answer(item, seed) for item in items]) for seed in range(_RANDOM_DRAWS)]
    values = {metric: [found.value for draw in draws if (found := draw[metric])] for metric in draws[0]}
    chance = {metric: fmean(drawn) if drawn else None for metric, drawn in values.items()}
    if "acc" in chance:
        chance["acc"] = fmean(1 / len(item.question.options) for item in items)
    return chance


def _above_chance(strategies: dict[str, dict[str, Any]], n: int) -> Iterator[str]:
    """Yield a finding for each strategy that clearly beats chance."""
    for name, metrics in strategies.items():
        gains = [
            f"{metric} {cell['value']:.1%} (chance {cell['chance']:.1%})"
            for metric, cell in metrics.items()
            if None not in cell.values() and _is_clear_gain(n=n, **cell)
        ]
        if gains:
            yield f"'{name}' scores {', '.join(gains)}"


def _is_clear_gain(value: float, stderr: float, chance: float, n: int) -> bool:
    """Whether a score beats chance by more than three standard errors, and by more than three points."""
    # On a few landmarks the measured error can be 0 by luck, so the binomial error at chance is its floor.
    error = max(stderr, (chance * (1 - chance) / n) ** 0.5)
    return value - chance > max(_STANDARD_ERRORS * error, _SMALLEST_GAIN)


def _regularities(entry: dict[str, Any], items: list[Item]) -> Iterator[str]:
    """Yield a finding for each pattern in the gold answers that gives them away."""
    if TASKS[items[0].task].medium == "image":
        yield from patterns.never_right(items)
    if (entry.get("label_from_box") or 0) > 0.9:
        yield f"the place of the gold box gives the label in {entry['label_from_box']:.0%} of items"
    repeats = entry.get("reference_repeats")
    if repeats and repeats["candidates"]:
        yield (
            f"{repeats['candidates']} candidates repeat the reference picture, and {repeats['right']} of them are right"
        )
    for kind, share in entry.get("whole_clip", {}).items():
        if share > 0.5:
            yield f"{share:.0%} of {kind} intervals are the whole clip"
