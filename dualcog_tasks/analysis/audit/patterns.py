"""Regularities of the gold answers that make items easier than they look."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from dualcog_tasks.analysis.baselines.guesses import out_of_fold
from dualcog_tasks.analysis.baselines.text_model import stem
from dualcog_tasks.data.item import Item
from dualcog_tasks.scorers.overlap import interval_iou
from dualcog_tasks.tasks import TASKS
from dualcog_tasks.video.base import duration_s
from dualcog_tasks.video.flight_behavior import is_composite

_FEWEST_CASES = 20
"""Below this many cases, "never" and "always" may well be luck."""
_LUCK = 0.001
"""An option is called never right only if chance would make it so more rarely than this."""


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
    cases, labels = defaultdict(list), {option.label for item in items for option in item.question.options}
    for item in items:
        # The first label in a question is the side that its reference shows. Later ones only explain the options.
        named = next((word for word in re.findall(r"[\w-]+", stem(item)) if word in labels), None)
        for option in item.question.options:
            wrong = 0 if option.id in item.answer.chosen_ids else 1 - 1 / len(item.question.options)
            cases[item.difficulty, option.label].append(wrong)
            if option.label == named:
                cases["", ""].append(wrong)
    idle = sorted(key for key, wrong in cases.items() if len(wrong) >= _FEWEST_CASES and min(wrong) > 0)
    idle = [key for key in idle if math.prod(cases[key]) < _LUCK]
    for level in dict.fromkeys(level for level, label in idle if label):
        yield f"at {level}, these are offered but never right: {', '.join(label for at, label in idle if at == level)}"
    if ("", "") in idle:
        yield f"the option that the question itself names is never right ({len(cases['', ''])} cases)"


def label_from_box(items: Sequence[Item]) -> float | None:
    """The share of the items with a gold box whose option a decision tree finds from its centre and the difficulty.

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
        odds = dict(zip((item.id for item in boxed), tree.predict_proba(list(map(features, boxed))), strict=True))

        def is_found(item: Item) -> bool:
            rated = dict(zip(tree.classes_, odds[item.id], strict=True))
            best = max(item.question.options, key=lambda option: rated.get(option.label, 0))
            return best.id in item.answer.chosen_ids

        return is_found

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
