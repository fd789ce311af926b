"""Parse a reply exactly as the official code does, quirks included. It must never become more lenient.

Python's own conversions (`float`, `int`, `str`, truthiness, iteration) are part of the protocol.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from dualcog_tasks._io.documents import decode_json
from dualcog_tasks._io.limits import MAX_REPLY_DEPTH
from dualcog_tasks.data.answer import Answer, Box, Event, Interval
from dualcog_tasks.scorers.reply import Reading

_BAD_VALUE = (ValueError, TypeError, OverflowError, RecursionError)
_LETTERS = frozenset("ABCD")
# Possessive quantifiers match what the official patterns match, but in linear time.
_LABELLED_OPTION = re.compile(r"Option\s*+:\s*+([A-D])\b", re.IGNORECASE)
_LONE_CAPITAL = re.compile(r"\b[A-D]\b")
_LABELLED_BOX = re.compile(r"BBox\s*+:\s*+[\[(]?\s*+" + r"\s*+,\s*+".join([r"(-?\d++(?:\.\d++)?)"] * 4), re.IGNORECASE)
_FENCE_OPENS = re.compile(r"```(?:json)?\s*+\{")
_FENCE_CLOSES = re.compile(r"\}\s*+```")


def read_official(text: str | None, parse: Callable[[str], Answer]) -> Reading:
    """Read a reply as the official code does, with one of the three parsers below. None is a failed request."""
    try:
        return Reading(failed=True) if text is None else Reading(parse(text))
    except _BAD_VALUE:
        return Reading(failed=True)


def option_and_box(text: str) -> Answer:
    """Parse an image task's reply: JSON, or else "Option: B" or lone capitals, and "BBox: [...]"."""
    fields = _outer_object(text)
    return Answer(option_ids=_option_ids(fields, text), box=_box(fields, text))


def gives_null_box(text: str) -> bool:
    """Whether the JSON that `option_and_box` reads has null as its box. It is for rewards, and no official score."""
    return _outer_object(text).get("bbox_xyxy_norm", ()) is None


def has_video_object(text: str) -> bool:
    """Whether a video task's reply holds a JSON object that is not empty, which is the official `parse_ok`."""
    try:
        _video_answer(text)
    except _BAD_VALUE:
        return False
    return bool(_outer_object(_inside_fence(text)))


def options_and_intervals(text: str) -> Answer:
    """Parse a flight-behaviour reply into options with their intervals. It raises on some malformed values."""
    return Answer(events=_video_answer(text).events)


def count_and_intervals(text: str) -> Answer:
    """Parse a visibility reply into a count and intervals. It raises on some malformed values."""
    return replace(_video_answer(text), events=())


def _outer_object(text: str) -> dict[str, Any]:
    """The JSON object from the first "{" to the last "}", or an empty one if that is not valid JSON."""
    start, end = text.find("{"), text.rfind("}")
    try:
        return dict(decode_json(text[start : end + 1], MAX_REPLY_DEPTH)) if 0 <= start < end else {}
    except _BAD_VALUE:
        return {}


def _inside_fence(text: str) -> str:
    """The JSON object inside a code fence, or the whole text if there is none."""
    opening = _FENCE_OPENS.search(text)
    closings = list(_FENCE_CLOSES.finditer(text, opening.end())) if opening else []
    return text[opening.end() - 1 : closings[-1].start() + 1] if opening and closings else text


def _each(value: Any) -> list[Any]:
    """The entries of a value. It raises for `true` and non-zero numbers, as the official loops do."""
    return list(value or ())


def _text(value: Any) -> str:
    """A value as stripped text. Half a surrogate pair, which no log can store, is spelled out."""
    return str(value or "").strip().encode(errors="backslashreplace").decode()


def _letters(values: Iterable[Any]) -> tuple[str, ...]:
    """Those of the values that are a letter from A to D, in capitals and without repeats."""
    capitals = (str(value).strip().upper() for value in values)
    return tuple(dict.fromkeys(letter for letter in capitals if letter in _LETTERS))


def _option_ids(fields: dict[str, Any], text: str) -> tuple[str, ...]:
    try:
        in_json = _letters(_each(fields.get("answer_option_ids"))) or _letters([fields.get("answer_option_id")])
    except _BAD_VALUE:
        in_json = ()
    if in_json:
        return in_json
    labelled = _LABELLED_OPTION.search(text)
    return _letters(labelled.groups() if labelled else _LONE_CAPITAL.findall(text))


def _box(fields: dict[str, Any], text: str) -> Box | None:
    """The box from the JSON or else from a "BBox:" label, clamped to 0..1 and with its corners in order."""
    try:
        numbers = [float(value) for value in _each(fields.get("bbox_xyxy_norm"))]
    except _BAD_VALUE:
        numbers = []
    if len(numbers) != 4:
        labelled = _LABELLED_BOX.search(text)
        if not labelled:
            return None
        numbers = [float(value) for value in labelled.groups()]
    x1, y1, x2, y2 = (max(0.0, min(1.0, number)) for number in numbers)  # in this order NaN becomes 1
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


def _video_answer(text: str) -> Answer:
    """Read every part for both video tasks, because a malformed part fails the sample even if it is not scored."""
    fields = _outer_object(_inside_fence(text))
    intervals = _visible_intervals(fields)
    _walk_keyframes(fields)
    for target in _objects(fields.get("targets")):
        int(target.get("visible_count") or 0)
        _visible_intervals(target)
        _walk_keyframes(target)
    return Answer(events=_events(fields), count=_count(fields), intervals=intervals)


def _objects(value: Any) -> list[dict[str, Any]]:
    return [entry for entry in _each(value) if isinstance(entry, dict)]


def _walk_keyframes(fields: dict[str, Any]) -> None:
    """Raise where the official code would on malformed keyframes. Their values are not scored."""
    for keyframe in _objects(fields.get("keyframes")):
        _each(keyframe.get("bbox_xyxy_norm"))


def _count(fields: dict[str, Any]) -> int | None:
    try:
        count = int(fields.get("visible_count", -1))
    except _BAD_VALUE:
        return None
    return count if count >= 0 else None


def _visible_intervals(fields: dict[str, Any]) -> tuple[Interval, ...]:
    return _intervals(fields.get("visible_intervals_sec", fields.get("intervals_sec")))


def _intervals(value: Any) -> tuple[Interval, ...]:
    intervals = []
    for entry in _each(value):
        if isinstance(entry, dict):
            entry = [entry.get(f"{bound}_sec", entry.get(bound)) or 0 for bound in ("start", "end")]
        if not isinstance(entry, list) or len(entry) != 2:
            continue
        try:
            start, end = float(entry[0]), float(entry[1])
        except _BAD_VALUE:
            continue
        intervals.append((end, start) if end < start else (start, end))
    return tuple(intervals)


def _events(fields: dict[str, Any]) -> tuple[Event, ...]:
    """The events under "answers", or else events without times from "answer_option_id" or "answer_option_ids"."""
    events = tuple(
        Event(option_id, _intervals(entry.get("intervals_sec")))
        for entry in _objects(fields.get("answers"))
        if (option_id := _text(entry.get("option_id")))
    )
    if events:
        return events
    listed = fields.get("answer_option_ids")
    several = [_text(value) for value in ([listed] if isinstance(listed, str) else _each(listed))]
    single = _text(fields.get("answer_option_id"))
    return tuple(Event(option_id) for option_id in dict.fromkeys([single] if single else several) if option_id)
