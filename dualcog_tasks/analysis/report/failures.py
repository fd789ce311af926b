"""Classify why an item was missed, by stated rules on the diagnostic reading."""

from dualcog_tasks.analysis.rescoring import Result
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import Item
from dualcog_tasks.tasks import TASKS

RULES = {
    "failed request": "no reply came",
    "format": "no option or count could be read, or a right one came without a readable box or times",
    "frame: mirrored": "the direction is the gold one with left and right swapped",
    "frame: reversed": "the direction is opposite to the gold one, or a lap is named with the wrong sense of rotation",
    "frame: other": "any other wrong direction",
    "grounding": "the option is right, but the box's IoU is under 0.5, or a landmark in view is said to be outside it",
    "motion semantics": "the wrong view after an orbit, or the wrong set of manoeuvres",
    "temporal tracking": "the manoeuvres are right but their times are not, or the count or times of "
    "sightings are wrong",
}
"""An item with a grounded score under 1 gets the first of these that applies."""


def read_answer(result: Result) -> Answer:
    """The answer that the diagnostic reading found in a result's reply."""
    return Answer.from_json(result.score.diagnostic.answer)


def chosen_labels(item: Item, answer: Answer) -> set[str]:
    """The labels of the options that an answer chose. An option without a label gives its id."""
    return _labels(item, answer.chosen_ids)


def _labels(item: Item, ids: set[str]) -> set[str]:
    return {option.label or option.id for option in item.question.options if option.id in ids}


def is_right(result: Result) -> bool:
    """Whether the option, set of options or count is right, whatever the box or the times."""
    item, (ids, count) = result.item, what_was_chosen(result)
    if count != item.answer.count:
        return False
    return ids == item.answer.chosen_ids or _labels(item, ids) == chosen_labels(item, item.answer)


def what_was_chosen(result: Result) -> tuple[set[str], int | None]:
    """The ids of the options that a reply chose, and its count, by the diagnostic reading."""
    options, fields = result.item.question.options, result.score.diagnostic.answer or {}
    return {options[(n - result.item.rotation) % len(options)].id for n in result.score.chosen}, fields.get(
        "visible_count"
    )


def failure_class(result: Result) -> str | None:
    """The key of `RULES` that says why the item was missed, or None if its grounded score is full."""
    if result.score.grounded >= 1:
        return None
    if result.score.status == "failed":
        return "failed request"
    item, answer = result.item, read_answer(result)
    chosen, gold = chosen_labels(item, answer), chosen_labels(item, item.answer)
    has_times = answer.intervals or any(event.intervals for event in answer.events)
    has_evidence = answer.box or result.score.says_unseen or has_times
    if (not chosen and answer.count is None) or (is_right(result) and not has_evidence):
        return "format"
    if not item.question.options or is_right(result):
        return TASKS[item.task].evidence_failure
    if len(chosen) == len(gold) == 1 and (chosen | gold) <= set(DIRECTIONS):
        said, true = DIRECTIONS.index(min(chosen)), DIRECTIONS.index(min(gold))
        return {(true + 4) % 8: "frame: reversed", -true % 8: "frame: mirrored"}.get(said, "frame: other")
    senseless = [{label.replace("counterclockwise", "clockwise") for label in labels} for labels in (chosen, gold)]
    return "frame: reversed" if senseless[0] == senseless[1] else "motion semantics"
