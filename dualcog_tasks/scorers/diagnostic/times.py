"""Times and intervals, in JSON values and in prose."""

import re
from collections.abc import Iterator
from typing import Any

from dualcog_tasks.data.answer import Interval
from dualcog_tasks.scorers.diagnostic.fields import find_key, finite, plain
from dualcog_tasks.scorers.diagnostic.notes import Context

_NUMBER = r"\d{1,7}+(?:\.\d{1,20}+)?"
_SECONDS = r"(?:s|secs?|seconds?|秒)(?![a-z])"
_MINUTES = r"(?:m(?=\d| \d)|mins?(?![a-z])|minutes?(?![a-z])|分钟?)"
_TIME = (
    rf"(?:(?:\d{{1,3}}+:){{1,2}}+{_NUMBER}(?: ?{_SECONDS})?|{_NUMBER} ?{_MINUTES}(?: ?{_NUMBER} ?{_SECONDS})?"
    rf"|{_NUMBER} ?(?:ms|milliseconds?)\b|{_NUMBER}(?: ?{_SECONDS})?)"
)
_ONE_TIME = re.compile(rf"[<~\s]*+({_TIME})[>\s]*+", re.IGNORECASE)
_ABOUT = r"(?:about |around |roughly |approximately |~|t ?= ?|第)?"
_END = r"(?:the )?end\b"
_RANGE = re.compile(
    rf"(?<![0-9A-Za-z.])(?:between {_ABOUT}({_TIME}) and {_ABOUT}({_TIME})"
    rf"|(?:appears?|enters?|starts?|begins?|into view)[^\d.;\n]{{0,24}}? at {_ABOUT}({_TIME})[^\d.;\n]{{0,48}}?"
    rf"(?:(?:disappears?|leaves?|exits?|ends?|stops?)[^\d.;\n]{{0,24}}? at|until) {_ABOUT}({_TIME})"
    rf"|({_TIME}|the (?:start|beginning))>? ?(?:-{{1,2}}>?|–|—|~|→|to|until|till|through|至"
    rf"|到) ?<?{_ABOUT}({_TIME}|{_END}))"
    rf"(?!\.?\d| ?(?:°|%|m\b|meters?|metres?|degrees?|times|corners|frames|passes|次))"
    rf"|[\[(]({_TIME}), ?({_TIME})[\])]",
    re.IGNORECASE,
)
_WHOLE_CLIP = re.compile(r"\b(?:throughout|(?:entire|whole) (?:video|clip|flight|time|duration))\b|全程", re.IGNORECASE)
_INTERVALS_KEY = re.compile(
    r"interval|segment|window|span|range|period|moment|appearances|occurrences|^times?(?:tamps?)?(?:s|sec)?$|时间|区间"
)
_BOUND_NAMES = (
    ("start", "end"),
    ("begin", "end"),
    ("from", "to"),
    ("start", "stop"),
    ("tstart", "tend"),
    ("t0", "t1"),
)
_BOUND_SUFFIXES = ("sec", "", "s", "time", "seconds", "timesec", "timestamp", "ms")


def seconds(value: Any, context: Context) -> float | None:
    if not isinstance(value, str):
        return finite(value)
    context.note("time_format")
    word = plain(value).removeprefix("the")
    if word in ("start", "beginning", "end"):
        return context.question.duration_s if word == "end" else 0.0
    match = _ONE_TIME.fullmatch(value)
    if not match:
        return finite(value)
    text = match[1].lower()
    numbers = [float(number) for number in re.findall(_NUMBER, text)]
    if ":" in text:
        return sum(number * 60**power for power, number in enumerate(reversed(numbers)))
    if text.endswith("ms") or "milli" in text:
        return numbers[0] / 1000
    return numbers[0] * 60 + sum(numbers[1:]) if "m" in text or "分" in text else numbers[0]


def _interval(start: Any, end: Any, context: Context) -> list[Interval]:
    # Both bounds in words is the prompt's placeholder, not the whole clip.
    placeholder = isinstance(start, str) and isinstance(end, str) and not re.search(r"\d", start + end)
    first, last = seconds(start, context), seconds(end, context)
    if first is None or last is None or placeholder:
        context.note("invalid_time")
        return []
    return [(min(first, last), max(first, last))]


def intervals_in_fields(fields: dict[str, Any], asked_key: str, context: Context) -> list[Interval] | None:
    """None if the object says nothing of time."""
    keys = (
        key
        for key, value in fields.items()
        if _INTERVALS_KEY.search(plain(key)) and isinstance(value, list | dict | str)
    )
    key = asked_key if asked_key in fields else next((key for key in keys if "frame" not in plain(key)), None)
    if key is None:
        return _bounded(fields, context)
    intervals = intervals_in_value(fields[key], context)
    return [(start / 1000, end / 1000) for start, end in intervals] if key.lower().endswith("_ms") else intervals


def _bounded(fields: dict[str, Any], context: Context) -> list[Interval] | None:
    named = {plain(key): value for key, value in fields.items()}
    for names in _BOUND_NAMES:
        start, end = (find_key(named, [name + suffix for suffix in _BOUND_SUFFIXES]) for name in names)
        if start and end:
            context.note("other_shape")
            per_second = 1000 if start.endswith("ms") else 1
            return [(a / per_second, b / per_second) for a, b in _interval(named[start], named[end], context)]
    return None


def intervals_in_value(value: Any, context: Context, depth: int = 3) -> list[Interval]:
    if value is None or value == []:
        return []
    found: list[Interval] | None = None
    if isinstance(value, str):
        context.note("time_format")
        found = [interval for _, _, interval in ranges_in_prose(value, context)] or None
    elif isinstance(value, dict):
        found = _bounded(value, context)
    elif isinstance(value, list) and len(value) == 2 and all(_is_one_time(entry) for entry in value):
        found = _interval(value[0], value[1], context)
        if depth != 2:  # the prompt asks for a list of pairs
            context.note("other_shape")
    elif isinstance(value, list) and depth:
        found = [interval for entry in value for interval in intervals_in_value(entry, context, depth - 1)]
    if found is None:
        context.note("invalid_time")
    return found or []


def _is_one_time(value: Any) -> bool:
    return not isinstance(value, list | dict) and not (isinstance(value, str) and _RANGE.search(value))


def ranges_in_prose(text: str, context: Context) -> Iterator[tuple[int, int, Interval]]:
    for match in _RANGE.finditer(text):
        if re.search(r"frames? $", text[max(0, match.start() - 8) : match.start()], re.IGNORECASE):
            continue
        start, end = (bound for bound in match.groups() if bound)
        if (unit := re.search(r"ms$|min(?:ute)?s?$", end)) and finite(start) is not None:
            start += f" {unit[0]}"  # as in "1 to 2 minutes"
        for interval in _interval(start, end, context.fork()):
            yield match.start(), match.end(), interval


def whole_clip(text: str, context: Context) -> list[Interval]:
    duration_s = context.question.duration_s
    return [(0.0, duration_s)] if duration_s and _WHOLE_CLIP.search(text) else []
