"""Read times and intervals, in seconds, from JSON values and from prose."""

import re
from collections.abc import Iterator
from typing import Any

from dualcog_tasks.data.answer import Interval
from dualcog_tasks.scorers.diagnostic.fields import find_key, finite, plain
from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.units import UNIT_KEY, Units

_NUMBER = r"\d{1,7}+(?:\.\d{1,20}+)?"
_SECONDS = r"(?:s|secs?|seconds?|秒)(?![a-z])"
_MINUTES = r"(?:m(?=\d| \d)|mins?(?![a-z])|minutes?(?![a-z])|分钟?)"
# One time: "1:05", "1 min 5 s", "500 ms", "2.5 s" or a bare number.
_TIME = (
    rf"(?:(?:\d{{1,3}}+:){{1,2}}{_NUMBER}(?: ?{_SECONDS})?|{_NUMBER} ?{_MINUTES}(?: ?{_NUMBER} ?{_SECONDS})?"
    rf"|{_NUMBER} ?(?:ms|milliseconds?)\b|{_NUMBER}(?: ?{_SECONDS})?)"
)
_ONE_TIME = re.compile(rf"[<~\s]*+({_TIME})[>\s]*+", re.IGNORECASE)
_ANY_TIME = re.compile(rf"(?<![\d.:]){_TIME}", re.IGNORECASE)
_ABOUT = r"(?:about |around |roughly |approx(?:imately|\.)? |~|t ?= ?|第)?"
_END = r"(?:the )?end\b"
# Two times: "between 1 and 3 s", "appears at 1 s and leaves at 3 s", "1-3 s", "2 s to the end" or "[1, 3]". Ranges of
# other units, such as "10-20 meters", are left out.
_RANGE = re.compile(
    rf"(?<![0-9A-Za-z.])(?:between {_ABOUT}({_TIME}) and {_ABOUT}({_TIME})"
    rf"|(?:(?:re-?)?(?:appears?|enters?|emerges?)|returns?|comes back|becomes visible|starts?|begins?"
    rf"|into view)[^\d.;\n]{{0,24}}? at {_ABOUT}({_TIME})[^\d.;\n]{{0,48}}?"
    rf"(?:(?:disappears?|leaves?|exits?|ends?|stops?|is lost|goes out)[^\d.;\n]{{0,24}}? at"
    rf"|until) {_ABOUT}({_TIME}|{_END})"
    rf"|({_TIME}|the (?:start|beginning))(?: of the (?:clip|video))?>? ?(?:-{{1,2}}>?|–|—|~|→|to|until|till|through|至"
    rf"|到) ?<?{_ABOUT}({_TIME}|{_END}))"
    rf"(?!\.?\d| ?(?:°|%|m\b|meters?|metres?|degrees?|times|corners|frames|passes|次))"
    rf"|(?:[\[(]|(?<=[A-J][\"'], )|(?<=[\"'][K-Z][\"'], ))({_TIME}), ?({_TIME})[\])]",
    re.IGNORECASE,
)
# "start: 1, end: 2"
_LABELLED_BOUNDS = re.compile(
    rf'\bstart\w{{0,6}}(?: time)?[*:=" ]{{1,6}}({_TIME})[\s,;*"-]{{1,16}}end\w{{0,6}}(?: time)?[*:=" ]{{1,6}}({_TIME})',
    re.I,
)
# "the first 4 seconds", "the last 2 s"
_AT_AN_END = re.compile(rf"\bthe (first|last|final) ({_NUMBER}) ?{_SECONDS}", re.IGNORECASE)
# A word after a range of bare numbers that shows them to be no times: the " cars" of "5 to 10 cars".
_COUNTED_THING = re.compile(r" (?!(?:and|then|it|in|for|while|when|with|as|is|where|but|or|of|the)\b)[a-z]")
_WHOLE_CLIP = re.compile(
    r"\b(?:throughout|(?:entire|whole) (?:[\d.]+-second )?(?:video|clip|flight|time|duration))\b|全程", re.IGNORECASE
)
# A key, in `plain` form, that may hold intervals: "segments", "timerange".
_INTERVALS_KEY = re.compile(
    r"interval|segment|window|span|range|period|moment|appearances|occurrences"
    r"|^t$|^times?(?:tamps?)?(?:s|sec)?$|时间|区间"
)
# Such a key that holds something else: "hiddenintervals", "framerange".
_OTHER_TIMES = re.compile(r"frame|hidden|occlu|invisible|notvisible|absent|gap|start|^end")
_BOUND_NAMES = (
    ("start", "end"),
    ("begin", "end"),
    ("from", "to"),
    ("start", "stop"),
    ("tstart", "tend"),
    ("t0", "t1"),
)
_BOUND_SUFFIXES = ("sec", "", "s", "time", "seconds", "timesec", "timestamp", "times", "secs", "ms")
_UNIT_S = {"ms": 0.001, "min": 60}
_MILLISECONDS = Units(time="ms")


def seconds(value: Any, context: Context) -> float | None:
    """A time in seconds, from a number or a text such as "1:05", "500 ms" or "the end". None if it is no time."""
    if isinstance(value, str):
        context.note("time_format")
    if (number := finite(value)) is not None and context.units.time:
        context.note("stated_units")
        return round(number * _UNIT_S[context.units.time], 9) if context.units.time in _UNIT_S else None
    if number is not None or not isinstance(value, str):
        return number
    word = plain(value).removeprefix("the")
    if word in ("start", "beginning", "end"):
        return context.question.duration_s if word == "end" else 0.0
    match = _ONE_TIME.fullmatch(value)
    if not match:
        return None
    text = match[1].lower()
    numbers = [float(number) for number in re.findall(_NUMBER, text)]
    if ":" in text:
        total = sum(number * 60**power for power, number in enumerate(reversed(numbers)))
        # Long after the clip, 00:02:50 is not hours, minutes and seconds. Its end may be hundredths, or frames.
        return None if len(numbers) == 3 and total > 2 * (context.question.duration_s or total) else total
    if text.endswith("ms") or "milli" in text:
        return numbers[0] / 1000
    return numbers[0] * 60 + sum(numbers[1:]) if "m" in text or "分" in text else numbers[0]


def _interval(start: Any, end: Any, context: Context) -> list[Interval]:
    """The interval between two written times, as a list of one, or an empty list if either cannot be read."""
    # Both bounds in words is the prompt's placeholder, not the whole clip.
    placeholder = isinstance(start, str) and isinstance(end, str) and not re.search(r"\d", start + end)
    first, last = seconds(start, context), seconds(end, context)
    if first is None or last is None or placeholder:
        context.note("invalid_time")
        return []
    return [(min(first, last), max(first, last))]


def intervals_in_fields(fields: dict[str, Any], asked_key: str, context: Context) -> list[Interval] | None:
    """The intervals of a JSON object, under `asked_key` or a similar key. None if it says nothing of time."""
    keys = (
        key
        for key, value in fields.items()
        if _INTERVALS_KEY.search(plain(key)) and not UNIT_KEY.search(key) and isinstance(value, list | dict | str)
    )
    key = asked_key if asked_key in fields else next((key for key in keys if not _OTHER_TIMES.search(plain(key))), None)
    if key is None:
        return _bounded(fields, context)
    if key.lower().endswith("_ms"):
        context.units |= _MILLISECONDS
    return intervals_in_value(fields[key], context)


def _bounded(fields: dict[str, Any], context: Context) -> list[Interval] | None:
    """The intervals of an object with keys such as "start" and "end" or "duration". None if it has no such keys."""
    named = {plain(key): value for key, value in fields.items()}
    for names in _BOUND_NAMES:
        start, end = (find_key(named, [name + suffix for suffix in _BOUND_SUFFIXES]) for name in names)
        if start and end:
            context.note("other_shape")
            if start.endswith("ms"):
                context.units |= _MILLISECONDS
            starts, ends = (value if isinstance(value, list) else [value] for value in (named[start], named[end]))
            pairs = zip(starts, ends, strict=True) if len(starts) == len(ends) else [(None, None)]
            return [interval for one, two in pairs for interval in _interval(one, two, context)]
    start, length = (
        find_key(named, [name + suffix for suffix in _BOUND_SUFFIXES[:-1]]) for name in ("start", "duration")
    )
    if start and length:
        context.note("other_shape")
        first, lasting = seconds(named[start], context), seconds(named[length], context)
        return _interval(first, None if first is None or lasting is None else first + lasting, context)
    return None


def intervals_in_value(value: Any, context: Context, depth: int = 3) -> list[Interval]:
    """The intervals in a JSON value: a pair, an object with a start and an end, a text, or a list of these."""
    if value is None or value == []:
        return []
    found: list[Interval] | None = None
    if isinstance(value, str):
        context.note("time_format")
        found = [interval for _, _, interval in ranges_in_prose(value, context)] or None
    elif isinstance(value, dict):
        found = [] if is_denied(value) else _bounded(value, context)
    elif isinstance(value, list) and len(value) == 2 and all(_is_one_time(entry) for entry in value):
        found = _interval(value[0], value[1], context)
        if depth != 2:  # the prompt asks for a list of pairs
            context.note("other_shape")
    elif isinstance(value, list) and depth:
        found = [interval for entry in value for interval in intervals_in_value(entry, context, depth - 1)]
    if found is None:
        context.note("invalid_time")
    return found or []


def is_denied(fields: dict[str, Any]) -> bool:
    """Whether an object marks its interval as a gap, as with "visible": false."""
    return any(flag is False for key, flag in fields.items() if re.search("visible|present|seen", plain(key)))


def _is_one_time(value: Any) -> bool:
    return not isinstance(value, list | dict) and not (isinstance(value, str) and _RANGE.search(value))


def ranges_in_prose(text: str, context: Context) -> Iterator[tuple[int, int, Interval]]:
    """Yield the (start position, end position, interval) of each time range in the text."""
    for match in _RANGE.finditer(text):
        start, end = (bound for bound in match.groups() if bound)
        if (
            finite(start) is not None
            and finite(end) is not None
            and match[0][-1].isdigit()
            and _COUNTED_THING.match(text, match.end())
        ):
            continue  # as in "5 to 10 cars"
        if (unit := re.fullmatch(r"[\d.]+ ?([a-z]+)", end)) and finite(start) is not None:
            start += f" {unit[1]}"  # as in "1 to 2 minutes"
        for interval in _interval(start, end, context.fork()):
            yield match.start(), match.end(), interval


def with_plain_ranges(text: str, context: Context) -> str:
    """Rewrite "start: 1, end: 2" and "the first 4 seconds" as plain ranges, without bold marks."""
    duration_s = context.question.duration_s

    def from_an_end(match: re.Match[str]) -> str:
        if match[1].lower() == "first":
            return f"0 to {match[2]} s"
        return f"{max(0, duration_s - float(match[2])):g} to {duration_s:g} s" if duration_s else match[0]

    text = re.sub(rf"\bthe ({_NUMBER})[- ]second mark", r"\1 s", text.replace("**", ""))
    return _AT_AN_END.sub(from_an_end, _LABELLED_BOUNDS.sub(r"\1 to \2", text))


def timeline_lines(value: Any) -> str | None:
    """An object whose keys are all time ranges, as lines of prose such as "0:00-0:07: B". None for any other value."""
    if not (
        isinstance(value, dict) and value and all(key[:1] in "0123456789[(<" and _RANGE.search(key) for key in value)
    ):
        return None
    said = {True: "visible", False: "not visible"}
    return "\n".join(f"{key}: {said[entry] if isinstance(entry, bool) else entry}" for key, entry in value.items())


def first_range(text: str) -> int | None:
    """The position of the first time range in the text, or None."""
    return found.start() if (found := _RANGE.search(text)) else None


def has_stray_time(text: str, context: Context) -> bool:
    """True if the text gives a time that is in no range, and is not the clip's length."""
    times = (match[0] for match in _ANY_TIME.finditer(_RANGE.sub(" ", text)) if finite(match[0]) is None)
    duration_s = context.question.duration_s or 0
    return any(abs((seconds(time, context.fork()) or 0) - duration_s) > 1 for time in times)


def whole_clip(text: str, context: Context) -> list[Interval]:
    """The whole clip as a list of one interval, if the text says "throughout" or the like. Otherwise an empty list."""
    duration_s = context.question.duration_s
    return [(0.0, duration_s)] if duration_s and _WHOLE_CLIP.search(text) else []
