"""Regularities of the gold answers that make items easier, or less independent, than they look."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from PIL import Image
from sklearn.tree import DecisionTreeClassifier

from dualcog_tasks.analysis.blind.guesses import out_of_fold
from dualcog_tasks.analysis.blind.text_model import stem
from dualcog_tasks.data.answer import Box
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.loading import Data
from dualcog_tasks.scorers.overlap import interval_iou
from dualcog_tasks.tasks import TASKS
from dualcog_tasks.video.base import duration_s
from dualcog_tasks.video.flight_behavior import is_composite

_THUMBNAIL = (160, 120)
_FEWEST_CASES = 20
"""Below this many cases, "never" and "always" may well be luck."""


def gold_labels(item: Item) -> list[str]:
    return [option.label for option in item.question.options if option.id in item.answer.chosen_ids]


def _shares(values: Iterable[object]) -> dict[str, float]:
    counts = Counter(map(str, values))
    return {value: count / counts.total() for value, count in counts.most_common()}


def distributions(items: Sequence[Item]) -> dict[str, dict[str, float]]:
    """The share of each gold letter, label or count among one task's items, by the name of what is counted."""
    if not TASKS[items[0].task].letters:
        return {"count": _shares(item.answer.count for item in items)}
    found = {"letter": _shares(letter for item in items for letter in sorted(item.answer.chosen_ids))}
    if TASKS[items[0].task].medium == "video":
        return found | {"number of options": _shares(len(item.answer.chosen_ids) for item in items)}
    for level in sorted({item.difficulty for item in items}):
        of_level = [item for item in items if item.difficulty == level]
        found[f"label, {level}".rstrip(", ")] = _shares(label for item in of_level for label in gold_labels(item))
    return found


def never_right(items: Sequence[Item]) -> Iterator[str]:
    """Yield a finding for the options that are offered again and again, but are never the answer."""
    cases = defaultdict(list)
    for item in items:
        words = re.findall(r"[\w-]+", stem(item))
        for option in item.question.options:
            right = option.id in item.answer.chosen_ids
            cases[item.difficulty, option.label].append(right)
            if option.label in words:
                cases["", ""].append(right)
    idle = sorted(key for key, rights in cases.items() if len(rights) >= _FEWEST_CASES and not any(rights))
    for level in dict.fromkeys(level for level, label in idle if label):
        yield f"at {level}, these are offered but never right: {', '.join(label for at, label in idle if at == level)}"
    if ("", "") in idle:
        yield f"the option that the question itself names is never right ({len(cases['', ''])} cases)"


def label_from_box(items: Sequence[Item]) -> float | None:
    """The share of items whose gold label a decision tree finds from the gold box's centre and the difficulty.

    None if there are too few items or landmarks to tell.
    """
    boxed = [item for item in items if item.answer.box]
    if len(boxed) < _FEWEST_CASES or len({item.cluster for item in boxed}) < 2:
        return None
    levels = sorted({item.difficulty for item in boxed})

    def features(item: Item) -> list[float]:
        x1, y1, x2, y2 = item.answer.box or (0, 0, 0, 0)
        return [(x1 + x2) / 2, (y1 + y2) / 2, levels.index(item.difficulty)]

    def learn(known: list[Item]) -> Callable[[Item], bool]:
        tree = DecisionTreeClassifier(max_depth=5, random_state=0)
        tree.fit([features(item) for item in known], [gold_labels(item)[0] for item in known])
        guesses = dict(zip((item.id for item in boxed), tree.predict([features(item) for item in boxed]), strict=True))
        return lambda item: bool(guesses[item.id] == gold_labels(item)[0])

    return float(np.mean(out_of_fold(boxed, learn)))


def whole_clip_shares(items: Sequence[Item]) -> dict[str, float]:
    """How often a gold interval is simply the whole clip, by the kind of interval."""
    whole = defaultdict(list)
    for item in items:
        spans = [("visible", interval) for interval in item.answer.intervals]
        labels = item.question.labels
        for event in item.answer.events:
            kind = "composite" if is_composite(labels[event.option_id]) else "manoeuvre"
            spans += [("lone manoeuvre" if len(item.answer.events) == 1 else kind, span) for span in event.intervals]
        for kind, span in spans:
            whole[kind].append(interval_iou(span, (0, duration_s(item.question))) >= 0.9)
    return {kind: float(np.mean(flags)) for kind, flags in whole.items()}


def duplicates(items: Sequence[Item]) -> dict[str, int]:
    """Count the items that repeat another, by the tasks involved.

    Two items repeat if they share their whole answer and their pictures (or, without media, their landmark).
    """
    groups = defaultdict(list)
    for item in items:
        labels = item.question.labels
        events = frozenset((labels[event.option_id], event.intervals) for event in item.answer.events)
        answer = (
            *sorted(gold_labels(item)),
            item.answer.box,
            events,
            item.answer.count,
            item.answer.intervals,
        )
        groups[item.media_sha256 or (item.cluster, item.question.duration_s), answer].append(item.task)
    counts: Counter[str] = Counter()
    for tasks in groups.values():
        if len(tasks) > 1:
            counts[" and ".join(dict.fromkeys(tasks))] += len(tasks)
    return dict(counts)


def reference_repeats(items: Sequence[Item], data: Data) -> dict[str, int]:
    """Count the candidate pictures that show the reference picture again, and how many of those are right."""

    def thumbnail(jpeg: bytes) -> np.ndarray:
        image = Image.open(io.BytesIO(jpeg))
        image.draft("RGB", _THUMBNAIL)
        return np.asarray(image.convert("RGB").resize(_THUMBNAIL), dtype=np.int16)

    def within(box: Box, margin: int) -> np.ndarray:
        x1, y1, x2, y2 = (round(value * _THUMBNAIL[index % 2]) for index, value in enumerate(box))
        rows, columns = np.ogrid[: _THUMBNAIL[1], : _THUMBNAIL[0]]
        return np.asarray(
            (x1 - margin <= columns) & (columns < x2 + margin) & (y1 - margin <= rows) & (rows < y2 + margin)
        )

    cases = []
    for item in items:
        reference, *candidates = map(thumbnail, data.media(item).images)
        box = item.reference_box or (0, 0, 0, 0)
        regions = within(box, -3), ~within(box, 3)  # the landmark and its surroundings, without the red line
        for option, candidate in zip(item.question.options, candidates, strict=False):
            differs = np.abs(candidate - reference).max(-1) > 12
            if all(differs[region].sum() <= 0.02 * region.sum() for region in regions):
                cases.append(option.id in item.answer.chosen_ids)
    return {"candidates": len(cases), "right": sum(cases)}
