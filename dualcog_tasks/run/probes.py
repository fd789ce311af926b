"""Probes: variants of the items that test what a score rests on.

"blind" sends no pictures, "shuffled" rotates the options, and "open" hides them.
"""

from collections.abc import Sequence
from dataclasses import replace

from dualcog_tasks.data.answer import Event
from dualcog_tasks.data.item import ROTATION_MARK, Item, Option, around_options, option_lines
from dualcog_tasks.errors import Problems
from dualcog_tasks.tasks import TASKS

_MOST_ROTATIONS = 4


def probed_items(items: Sequence[Item], probe: str) -> list[Item]:
    """The items as a probe asks them: unchanged, open-ended, or once for each rotation of their options."""
    probed: list[Item] = []
    problems = Problems()
    for item in items:
        with problems.collect(f"probe={probe}: {item.id}"):
            if probe in ("none", "blind") or probe in TASKS[item.task].unfit_probes:
                probed.append(item)
            else:
                probed += _rotations(item) if probe == "shuffled" else [TASKS[item.task].opened(item)]
    problems.check()
    return probed


def original_id(item_id: str) -> str:
    """An item's id without the mark of any rotation."""
    return item_id.partition(ROTATION_MARK)[0]


def _rotations(item: Item) -> list[Item]:
    """Up to four copies of the item, with its options rotated by evenly spaced steps, starting with 0."""
    count = len(item.question.options)
    steps = sorted({count * turn // _MOST_ROTATIONS for turn in range(_MOST_ROTATIONS)})
    return [_rotated(item, step) for step in steps]


def _rotated(item: Item, step: int) -> Item:
    """A copy of the item whose options have moved up by `step` places, with the gold answer to match."""
    question, gold = item.question, item.answer
    sources = question.options[step:] + question.options[:step]
    new_ids = {source.id: place.id for source, place in zip(sources, question.options, strict=True)}
    if TASKS[item.task].options_are_pictures:
        sizes = question.image_sizes
        question = replace(question, image_sizes=sizes[:1] + sizes[1 + step :] + sizes[1 : 1 + step])
    else:
        options = tuple(Option(new_ids[source.id], source.label) for source in sources)
        question = replace(question, options=options, prompt=option_lines(options).join(around_options(question)))
    events = sorted((Event(new_ids[e.option_id], e.intervals) for e in gold.events), key=lambda e: e.option_id)
    answer = replace(gold, option_ids=tuple(new_ids[old] for old in gold.option_ids), events=tuple(events))
    mark = f"{ROTATION_MARK}{step}"
    return replace(
        item,
        id=item.id + mark,
        pair=item.pair and item.pair + mark,
        question=question,
        answer=answer,
        rotation=step,
    )
