"""Read an image task's answer, which is an option and a bounding box, from JSON or from prose."""

from typing import Any

from dualcog_tasks.data.answer import Answer, Box
from dualcog_tasks.scorers.diagnostic.box_scale import RELEASE_IMAGE_SIZE, WrittenBox, to_fractions
from dualcog_tasks.scorers.diagnostic.boxes import box_key, boxes_in_prose, boxes_in_value, named_box
from dualcog_tasks.scorers.diagnostic.choices import OPTION_KEYS, option_id, option_in_prose, option_key
from dualcog_tasks.scorers.diagnostic.fields import find_key, note_keys, objects
from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.unseen import NULL_LABEL, means_no_box
from dualcog_tasks.scorers.diagnostic.wording import settle

_NULL = WrittenBox(())


def from_json(value: Any, context: Context) -> Answer:
    """Read the option and the box from a decoded JSON value. Options or boxes that conflict are left unread."""
    choices: list[tuple[str, ...]] = []
    boxes: list[WrittenBox] = []
    for fields in objects(value):
        if fields is not value:
            context.note("other_shape")
        asked = "answer" if context.question.open_ended else "answer_option_id"
        note_keys(fields, (asked, "bbox_xyxy_norm"), context)
        if (key := option_key(fields)) and not any(objects(fields[key])):
            choices.append(_option_ids(fields[key], key, context))
        elif key and isinstance(fields[key], dict) and not find_key(fields[key], OPTION_KEYS):
            choices.append(_option_ids(fields[key], key, context.fork()))
        if (key := box_key(fields)) and context.question.allows_null_box and means_no_box(fields[key]):
            boxes.append(_NULL)
            if fields[key] is not None:
                context.note("null_spelling")
        elif key and fields[key] is not None:
            found = boxes_in_value(fields[key], key, context)
            boxes += found
            if not found:
                context.note("invalid_box")
        else:
            boxes += named_box(fields)
    option_ids = settle([(0, 0, choice) for choice in choices if choice], "", context) or ()
    written = settle([(0, 0, box) for box in boxes], "", context)
    return Answer(option_ids=option_ids, box=_fractions(written, option_ids, context))


def _option_ids(value: Any, key: str, context: Context) -> tuple[str, ...]:
    if not isinstance(value, list):
        return tuple(filter(None, [option_id(value, context)]))
    context.note("other_shape")
    ids = tuple(dict.fromkeys(filter(None, (option_id(entry, context) for entry in value))))
    if len(ids) > 1 and key != "answer_option_ids":  # that key is the protocol's own way to give several
        context.note("ambiguous")
        return ()
    return ids


def from_prose(text: str, context: Context) -> Answer:
    """Read the option and the box from text that is not JSON."""
    option_ids = tuple(filter(None, [option_in_prose(text, context)]))
    mentions = boxes_in_prose(text)
    fractional = [mention for mention in mentions if max(mention[2].numbers) <= 1]
    if len(fractional) == 1 and fractional[0] is mentions[-1]:  # pixels first, then worked into the asked form
        mentions = fractional
    if context.question.allows_null_box:
        nulls = [(*label.span(), _NULL) for label in NULL_LABEL.finditer(text)]
        mentions = sorted([*mentions, *nulls], key=lambda mention: mention[0])
    numbers = settle([(start, end, box.numbers) for start, end, box in mentions], text, context)
    written = next((box for _, _, box in reversed(mentions) if box.numbers == numbers), None)
    return Answer(option_ids=option_ids, box=_fractions(written, option_ids, context))


def _fractions(written: WrittenBox | None, option_ids: tuple[str, ...], context: Context) -> Box | None:
    """The box as fractions of the image that it refers to, or None."""
    if written is None:
        return None
    question = context.question
    if question.allows_null_box and means_no_box(list(written.numbers)):
        context.null_box = True
        if written.numbers:
            context.note("null_spelling")
        return None
    size = question.image_sizes[-1] if question.image_sizes else RELEASE_IMAGE_SIZE
    if context.reader.options_are_pictures:  # the box is in the candidate that the model chose
        sizes = dict(zip((option.id for option in question.options), question.image_sizes[1:], strict=False))
        size = sizes.get(option_ids[0], size) if option_ids else size
    return to_fractions(written, size, context)
