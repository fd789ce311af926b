"""Variants of the items that test what a score rests on."""

import re
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_uppercase

from dualcog_tasks.data.answer import Answer, Event, Interval
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import ROTATION_MARK, Item, Media, Option, option_lines
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.image.prompts import open_system_prompt
from dualcog_tasks.scorers.diagnostic.vocabulary import MANOEUVRES, direction_in, manoeuvre_in
from dualcog_tasks.scorers.metrics import is_composite
from dualcog_tasks.video.prompts import OPEN_BEHAVIOR_PROMPT, OPEN_BEHAVIOR_SYSTEM_PROMPT

_MOST_ROTATIONS = 4
_INAPPLICABLE = {
    ("shuffled", "visibility"): "it has no options",
    ("open", "visibility"): "it is open-ended already",
    ("open", "future_view"): "its options are pictures",
}


def why_inapplicable(probe: str, task: str) -> str | None:
    return _INAPPLICABLE.get((probe, task))


def probed_items(items: Sequence[Item], probe: str) -> list[Item]:
    probed: list[Item] = []
    problems = Problems()
    for item in items:
        with problems.collect(f"probe={probe}: {item.id}"):
            if probe in ("none", "blind") or why_inapplicable(probe, item.task):
                probed.append(item)
            else:
                probed += _rotations(item) if probe == "shuffled" else [_opened(item)]
    problems.check()
    return probed


def original_id(item_id: str) -> str:
    return item_id.partition(ROTATION_MARK)[0]


def rotated_media(item: Item, media: Media) -> Media:
    """The options of future_view are its candidate images, so those are what moves."""
    if item.task != "future_view":
        return media
    reference, *candidates = media.images
    return Media((reference, *candidates[item.rotation :], *candidates[: item.rotation]))


def _around_options(item: Item) -> tuple[str, str]:
    before, lines, after = item.question.prompt.rpartition(option_lines(item.question.options))
    if item.question.prompt and not lines:
        raise InputError("its prompt does not list the options as lines of the form 'A. <label>'")
    return before, after


def _rotations(item: Item) -> list[Item]:
    count = len(item.question.options)
    steps = sorted({count * turn // _MOST_ROTATIONS for turn in range(_MOST_ROTATIONS)})
    return [_rotated(item, step) for step in steps]


def _rotated(item: Item, step: int) -> Item:
    question, gold = item.question, item.answer
    sources = question.options[step:] + question.options[:step]
    new_ids = {source.id: place.id for source, place in zip(sources, question.options, strict=True)}
    if item.task == "future_view":
        sizes = question.image_sizes
        question = replace(question, image_sizes=sizes[:1] + sizes[1 + step :] + sizes[1 : 1 + step])
    else:
        options = tuple(Option(new_ids[source.id], source.label) for source in sources)
        question = replace(question, options=options, prompt=option_lines(options).join(_around_options(item)))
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


def _opened(item: Item) -> Item:
    """The options become every answer that the rules know, and are hidden from the model."""
    labels = {option.id: option.label for option in item.question.options}
    is_image = item.question.kind == "image"
    ids = dict(zip(DIRECTIONS if is_image else MANOEUVRES, ascii_uppercase, strict=False))

    def new_id(old_id: str) -> str:
        name = (direction_in if is_image else manoeuvre_in)(labels[old_id])
        if name is None:
            raise InputError(f"no rule knows its answer {labels[old_id]!r}")
        return ids[name]

    if is_image:
        stem = re.sub(r"\s*Options:\s*$", "", _around_options(item)[0])
        prompt = re.sub(r"(?:Select|Choose) one option|Give a letter", "Name the direction", stem)
        system = open_system_prompt(item.difficulty)
        answer = replace(item.answer, option_ids=tuple(map(new_id, item.answer.option_ids)))
    else:  # a composite's name cannot be guessed without the list, so only manoeuvres are asked for
        flown: dict[str, tuple[Interval, ...]] = {}
        for event in (event for event in item.answer.events if not is_composite(labels[event.option_id])):
            flown[new_id(event.option_id)] = flown.get(new_id(event.option_id), ()) + event.intervals
        system, prompt = OPEN_BEHAVIOR_SYSTEM_PROMPT, OPEN_BEHAVIOR_PROMPT
        answer = Answer(events=tuple(Event(option_id, _joined(times)) for option_id, times in sorted(flown.items())))
    options = tuple(Option(letter, name) for name, letter in ids.items())
    question = replace(item.question, system_prompt=system, prompt=prompt, options=options, open_ended=True)
    return replace(item, question=question, answer=answer)


def _joined(intervals: Sequence[Interval], gap_s: float = 0.15) -> tuple[Interval, ...]:
    """Two laps that differ only in where the camera points are one manoeuvre here."""
    joined: list[Interval] = []
    for start, end in sorted(intervals):
        if joined and start - joined[-1][1] <= gap_s:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return tuple(joined)
