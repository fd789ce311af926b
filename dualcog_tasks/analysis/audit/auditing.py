"""The audit: measure how far each task of a dataset can be solved without looking, or by colour or salience."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from dualcog_tasks.analysis.audit import patterns, repeats
from dualcog_tasks.analysis.baselines import guesses
from dualcog_tasks.analysis.baselines.models import SIGHTED_BASELINES
from dualcog_tasks.analysis.baselines.sighted.answers import Glance, glances, sighted_answers
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import DEFAULT_FRAMES, Item
from dualcog_tasks.datasets.loading import Data, load_data
from dualcog_tasks.datasets.rows import digest
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.evaluation import request_for
from dualcog_tasks.scorers.diagnostic.examples import prompt_examples
from dualcog_tasks.scorers.estimates import Estimate, estimate, mean
from dualcog_tasks.scorers.reply import Reading
from dualcog_tasks.tasks import TASKS

AUDIT_FORMAT = 1
_RANDOM_DRAWS = 5
_STANDARD_ERRORS = 3
_SMALLEST_GAIN = 0.03
_Strategy = tuple[str, Sequence[Answer], Sequence[str] | None]  # its name, its answers, and the metrics to show
_NO_MEDIA = "the data has no media"
_SIGHTED = {f"dualcog/{name}": name for name in SIGHTED_BASELINES}


def load_for_audit(name: str | None, *, blind: bool = False) -> tuple[Data, str]:
    """Load the data, with its media if they are at hand. Also returns why the audit is not to look at any, or ""."""
    data = load_data(name, media=False)
    if blind:
        return data, "--blind was given"
    if all(item.media_sha256 for item in data.items):  # one of our datasets, whose media are read on demand
        return data, ""
    if data.name == "official":
        return data, "the audit downloads no media; run `dualcog import official`, and audit the folder"
    try:
        return load_data(name), ""
    except InputError as error:
        more = f", and {len(error.problems) - 1} more problems" * (len(error.problems) > 1)
        return data, f"the media could not be loaded ({error.problems[0].splitlines()[0]}{more})"


def audit_data(data: Data, unseen: str = "") -> dict[str, Any]:
    """Try each strategy on each task, and list the shortcuts found. Returns `dualcog audit --json`.

    `unseen` gives a reason to skip the sighted baselines and the comparison of clips.
    """
    if not data.items:
        raise InputError(f"{data.name}: has no items")
    unseen = unseen or _NO_MEDIA * (not all(item.media_sha256 for item in data.items))

    def look(items: Sequence[Item]) -> dict[str, Glance]:
        return {} if unseen else glances(items, lambda item: request_for(item, data, DEFAULT_FRAMES), SIGHTED_BASELINES)

    clips = [item for item in data.items if TASKS[item.task].medium == "video"]
    watched, tasks = look(clips), {}  # the video tasks share their clips
    for task in TASKS:
        if items := [item for item in data.items if item.task == task]:
            tasks[task] = _audit_task(items, data, watched if TASKS[task].medium == "video" else look(items))
    duplicates = repeats.duplicates(data.items)
    findings = [f"{task}: {finding}." for task, entry in tasks.items() for finding in entry["findings"]]
    findings += [
        f"{names}: {n} items repeat one another, so they are not independent evidence."
        for names, n in duplicates.items()
    ]
    thumbnails = {item_id: glance.thumbnails for item_id, glance in watched.items()}
    for task, entry in tasks.items():
        if TASKS[task].medium == "video":
            entry["repeated_clips"] = ids = repeats.repeated_clips([i for i in clips if i.task == task], thumbnails)
            if ids:
                findings.append(f"{task}: {len(ids)} items show a clip that another shows too, such as {ids[0]}.")
    skipped = f"The sighted baselines were not run, and no clips were compared frame by frame: {unseen}."
    return {
        "format": AUDIT_FORMAT,
        "data": data.name,
        "digest": digest(data.items),
        "sighted": not unseen,
        "tasks": tasks,
        "duplicates": duplicates,
        "findings": findings,
        "notes": [skipped] if unseen else [],
    }


def _audit_task(items: list[Item], data: Data, seen: Mapping[str, Glance]) -> dict[str, Any]:
    """One task's entry in the audit: chance, the strategies' scores, the gold answers' patterns, and findings."""
    chance = _chance(items)
    strategies = {}
    for name, answers, shown in (*_strategies(items), *_sighted_strategies(items, seen)):
        strategies[name] = {
            metric: {
                "value": found and found.value,
                "stderr": found and found.stderr,
                "chance": chance[metric],
                "n": found.n if found else 0,
            }
            for metric, found in _estimates(items, answers).items()
            if shown is None or metric.removesuffix("_boxed") in shown
        }
    entry: dict[str, Any] = {
        "n": len(items),
        "landmarks": len({item.cluster for item in items}),
        "chance": chance,
        "distributions": patterns.distributions(items),
        "strategies": strategies,
        "notes": [],
    }
    task = TASKS[items[0].task]
    if task.medium == "video":
        entry["whole_clip"] = patterns.whole_clip_shares(items)
        if seen:
            entry["still_frames"] = repeats.still_share([seen[item.id].thumbnails for item in items])
    else:
        entry["boxed"] = sum(item.answer.box is not None for item in items)
        if boxless := len(items) - entry["boxed"]:
            entry["notes"].append(
                f"{boxless} items have no gold box, so a lucky guess at the option earns their grounded score. "
                f"grounded_boxed is that score over the {entry['boxed']} items that have one."
            )
        entry["label_from_box"] = patterns.label_from_box(items)
        if task.options_are_pictures and items[0].media_sha256:
            entry["reference_repeats"] = repeats.reference_repeats(items, data)
    return entry | {"findings": [*_above_chance(strategies, task.headline), *_regularities(entry, items)]}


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


def _sighted_strategies(items: list[Item], seen: Mapping[str, Glance]) -> Iterator[_Strategy]:
    """Yield each sighted baseline, if the items' pictures were looked at."""
    shown = ["acc", "bbox50", "grounded"] if TASKS[items[0].task].medium == "image" else None
    for model, name in _SIGHTED.items() if seen else ():
        yield model, sighted_answers(name, items, seen), shown


def _estimates(items: Sequence[Item], answers: Sequence[Answer]) -> dict[str, Estimate | None]:
    """The task's metrics and its grounded scores, for one answer to each item."""
    task, pairs = TASKS[items[0].task], list(zip(items, answers, strict=True))
    rows = [(item.cluster, task.item_metrics(item, Reading(answer))) for item, answer in pairs]
    grounded = [(item.cluster, task.grounded(answer=answer, gold=item.answer)) for item, answer in pairs]
    estimates = {metric.name: estimate(metric, rows) for metric in task.metrics} | {"grounded": mean(grounded)}
    if task.medium == "image" and not all(item.answer.box for item in items):
        estimates["grounded_boxed"] = mean(row for row, item in zip(grounded, items, strict=True) if item.answer.box)
    if task.has_strict_score:
        estimates["grounded_strict"] = mean((cluster, float(value >= 1)) for cluster, value in grounded)
    return estimates


def _chance(items: list[Item]) -> dict[str, float | None]:
    """The chance level of each metric: the random model's mean score, with an image task's options averaged exactly.

    Where many gold boxes are null, a few draws of the option would be off by several points.
    """
    answers = [[guesses.random_answer(item, seed) for item in items] for seed in range(_RANDOM_DRAWS)]
    draws = [_estimates(items, drawn) for drawn in answers]
    values = {metric: [found.value for draw in draws if (found := draw[metric])] for metric in draws[0]}
    task = TASKS[items[0].task]
    if task.medium == "image":
        values["acc"] = [1 / len(item.question.options) for item in items]
        values["grounded"] = [
            odds * fmean(task.grounded(answer=replace(item.answer, box=one.box), gold=item.answer) for one in drawn)
            for item, odds, *drawn in zip(items, values["acc"], *answers, strict=True)
        ]
        if "grounded_boxed" in values:
            values["grounded_boxed"] = [v for v, item in zip(values["grounded"], items, strict=True) if item.answer.box]
    return {metric: fmean(drawn) if drawn else None for metric, drawn in values.items()}


def _above_chance(strategies: dict[str, dict[str, Any]], headline: str) -> Iterator[str]:
    """Yield a finding for each strategy that clearly beats chance.

    A sighted baseline must do so in its answer or its grounded score: any object's box beats a random rectangle.
    """
    for name, metrics in strategies.items():
        gains = [
            f"{metric} {cell['value']:.1%} (chance {cell['chance']:.1%})"
            for metric, cell in metrics.items()
            if name not in _SIGHTED or metric == headline or metric.startswith("grounded")
            if None not in cell.values() and _is_clear_gain(**cell)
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
    # Where most landmarks are out of view, the few in view are bound to lie ahead, and the box is no key to the task.
    if (entry.get("label_from_box") or 0) * entry.get("boxed", 0) > 0.9 * len(items):
        share = entry["label_from_box"] * entry["boxed"] / len(items)
        yield f"the place of the gold box gives the label in {share:.0%} of items"
    again = entry.get("reference_repeats")
    if again and again["candidates"]:
        yield f"{again['candidates']} candidates repeat the reference picture, and {again['right']} of them are right"
    for kind, share in entry.get("whole_clip", {}).items():
        if share > 0.5:
            yield f"{share:.0%} of {kind} intervals are the whole clip"
