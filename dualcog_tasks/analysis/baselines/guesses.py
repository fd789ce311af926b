"""Ways to answer without looking. Whatever is learned, is learned from other landmarks' items."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, product
from typing import TypeVar

import numpy as np

from dualcog_tasks.analysis.baselines.text_model import folds, option_odds, stem
from dualcog_tasks.data.answer import Answer, Box, Event, Interval
from dualcog_tasks.data.item import Item
from dualcog_tasks.scorers.overlap import HIT
from dualcog_tasks.tasks import TASKS
from dualcog_tasks.video.base import duration_s
from dualcog_tasks.video.flight_behavior import is_composite

Guess = TypeVar("Guess")
_MIDDLE: Box = (0.25, 0.25, 0.75, 0.75)
_CANDIDATES = 64


def out_of_fold(items: Sequence[Item], learn: Callable[[list[Item]], Callable[[Item], Guess]]) -> list[Guess]:
    """Make a guess for each item, by cross-validation over landmarks.

    `learn` takes the training items of a fold, and returns the function that guesses for a held-out item.
    """
    guesses: dict[int, Guess] = {}
    for known, asked in folds(items):
        guess = learn([items[index] for index in known])
        guesses |= {index: guess(items[index]) for index in asked}
    return [guesses[index] for index in range(len(items))]


def random_answer(item: Item, seed: int = 0) -> Answer:
    """A random answer that depends only on the seed and the item's id."""
    return TASKS[item.task].random_answer(item.question, random.Random(f"{seed}/{item.id}"))


def blind_answers(items: Sequence[Item]) -> list[Answer]:
    """The blind baseline's answer to each of one task's items.

    It takes the text classifier's options, with a constant box or typical times. A task without options gets one
    constant answer.
    """
    task = TASKS[items[0].task]
    if not task.letters:
        return out_of_fold(items, _best_constant_sighting)
    ranked = [
        sorted(zip(odds.tolist(), item.question.options, strict=True), key=lambda rated: -rated[0])
        for item, odds in zip(items, option_odds(items), strict=True)
    ]
    if task.medium == "image":
        boxes = out_of_fold(items, _best_constant_box)
        return [Answer(option_ids=(rated[0][1].id,), box=box) for rated, box in zip(ranked, boxes, strict=True)]
    answers = []
    for rated, times in zip(ranked, out_of_fold(items, _typical_times), strict=True):
        # 0.35 is about where one more option stops raising the expected F1.
        best_atomic = next((option for _, option in rated if not is_composite(option.label)), None)
        chosen = [option for odds, option in rated if odds > 0.35 or option == best_atomic]
        answers.append(Answer(events=tuple(Event(option.id, (times[option.id],)) for option in chosen)))
    return answers


def commonest_label(known: list[Item]) -> Callable[[Item], Answer]:
    """Learn to choose the option whose label was right most often when it was offered at this difficulty."""
    offered = Counter((item.difficulty, option.label) for item in known for option in item.question.options)
    right = Counter(
        (item.difficulty, o.label) for item in known for o in item.question.options if o.id in item.answer.chosen_ids
    )

    def guess(item: Item) -> Answer:
        odds = {
            o.id: right[item.difficulty, o.label] / (1 + offered[item.difficulty, o.label])
            for o in item.question.options
        }
        return Answer(option_ids=(max(odds, key=odds.__getitem__),))

    return guess


def _best_constant_box(known: list[Item]) -> Callable[[Item], Box]:
    """Learn the one box that best overlaps the known gold boxes, by a local search from the best of a sample."""
    gold = np.array([item.answer.box for item in known if item.answer.box])
    if not len(gold):
        return lambda item: _MIDDLE

    def best(boxes: np.ndarray) -> np.ndarray:
        # Axis by axis, as NumPy is slow along a last axis of two.
        widths, heights = (
            (np.minimum(boxes[:, None, n + 2], gold[:, n + 2]) - np.maximum(boxes[:, None, n], gold[:, n])).clip(0)
            for n in (0, 1)
        )
        shared = widths * heights
        areas = (boxes[:, 2:] - boxes[:, :2]).clip(0).prod(-1)[:, None] + (gold[:, 2:] - gold[:, :2]).prod(-1)
        iou = shared / np.maximum(areas - shared, 1e-12)
        return np.asarray(boxes[((iou >= HIT) + iou).mean(1).argmax()])

    box = best(np.vstack([np.median(gold, 0), gold[:: max(1, len(gold) // (4 * _CANDIDATES))]]))
    for step in (0.04, 0.04, 0.02, 0.02, 0.01, 0.005):
        box = best((box + step * np.array(list(product((0, -1, 1), repeat=4)))).clip(0, 1))
    x1, y1, x2, y2 = box.round(3).tolist()
    return lambda item: (x1, y1, x2, y2)


def _stretched(intervals: Sequence[Interval], factor: float) -> tuple[Interval, ...]:
    return tuple((round(start * factor, 3), round(end * factor, 3)) for start, end in intervals)


def _typical_times(known: list[Item]) -> Callable[[Item], dict[str, Interval]]:
    """Learn an interval for each option: the median start and end of its label, as shares of the clip.

    If the label was seen fewer than three times under the same question, wider groups of labels stand in.
    """

    def keys(item: Item, label: str) -> list[tuple[str, ...]]:
        words = re.sub(r"\d+", "", label)
        return [(stem(item), words), (stem(item), words[:12]), (stem(item),), ()]

    shares: dict[tuple[str, ...], list[Interval]] = defaultdict(list)
    for item in known:
        labels = item.question.labels
        for event in item.answer.events:
            for key in keys(item, labels[event.option_id]):
                shares[key] += _stretched(event.intervals, 1 / duration_s(item.question))
    medians = {key: tuple(np.median(spans, 0).tolist()) for key, spans in shares.items() if len(spans) >= 3}

    def guess(item: Item) -> dict[str, Interval]:
        found = {
            o.id: next((medians[k] for k in keys(item, o.label) if k in medians), (0, 1)) for o in item.question.options
        }
        return {
            option_id: _stretched([(start, end)], duration_s(item.question))[0]
            for option_id, (start, end) in found.items()
        }

    return guess


def _best_constant_sighting(known: list[Item]) -> Callable[[Item], Answer]:
    """Learn the one count and set of intervals, as shares of the clip, that scores best on the known items."""

    @cache
    def fitted(shape: Answer, length_s: float) -> Answer:
        return replace(shape, intervals=_stretched(shape.intervals, length_s))

    samples = known[:: max(1, len(known) // _CANDIDATES)]
    shapes = [Answer(count=1, intervals=((0.0, 1.0),))]
    shapes += [
        replace(item.answer, intervals=_stretched(item.answer.intervals, 1 / duration_s(item.question)))
        for item in samples
    ]

    best, highest = shapes[0], -1.0
    for shape in dict.fromkeys(shapes):
        alike = [item for item in known if item.answer.count == shape.count]
        if 2 * len(alike) > highest:  # else it could not win even with a full score on each
            scores = (
                TASKS[i.task].grounded(answer=fitted(shape, duration_s(i.question)), gold=i.answer) for i in alike
            )
            if (merit := len(alike) + sum(scores)) > highest:
                best, highest = shape, merit
    return lambda item: fitted(best, duration_s(item.question))


def everything(item: Item, steps: int = 1) -> Answer:
    """An answer that claims every option, each with every interval on a grid. One step is the whole clip."""
    grid = [round(duration_s(item.question) * step / steps, 3) for step in range(steps + 1)]
    intervals = tuple(combinations(grid, 2))
    if not item.question.options:
        return Answer(count=1, intervals=intervals)
    return Answer(events=tuple(Event(option.id, intervals) for option in item.question.options))
