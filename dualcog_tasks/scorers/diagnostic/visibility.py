"""Read a visibility answer, which is a count of sightings and their time intervals, from JSON or from prose."""

import re
from itertools import pairwise
from typing import Any

from dualcog_tasks.data.answer import Answer, Interval
from dualcog_tasks.scorers.diagnostic.fields import find_key, finite, note_keys, objects, plain
from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.times import (
    first_range,
    has_stray_time,
    intervals_in_fields,
    is_denied,
    ranges_in_prose,
    timeline_lines,
    whole_clip,
    with_plain_ranges,
)
from dualcog_tasks.scorers.diagnostic.wording import doubt_about_times, settle

_COUNT_KEYS = (
    "visiblecount",
    "count",
    "visibilitycount",
    "appearancecount",
    "appearances",
    "occurrences",
    "times",
    "次数",
)
# Any other key of a count, in `plain` form, unless it counts frames: "numappearances".
_COUNT_KEY = re.compile(r"^(?!.*frame)(?:num|total|.*count$|times)")
_NUMBER_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_WORDS = (
    {word: number for number, word in enumerate(_NUMBER_WORDS)}
    | {word: number for number, word in enumerate("零一二三四五六七八九十")}
    | {"never": 0, "once": 1, "twice": 2, "thrice": 3, "两": 2}
)
_AMOUNT = rf"\d{{1,3}}+|{'|'.join(_NUMBER_WORDS)}"
# A count in prose: "3 separate times", "twice", "count: 2".
_COUNTED = re.compile(
    rf"(?<![\w.])(?:({_AMOUNT})[*]{{0,2}} (?:(?:separate|distinct|different|continuous|visible) )?"
    r"(?:times?(?! intervals)|time intervals|occasions?|appearances?|intervals?|segments?|periods?)\b"
    r"|(?<!at )(once(?! (?:more|again|from|at|the|it|between))|twice|thrice)\b)"
    rf"|(?:count|appearances|次数)[\s*\"':=]{{1,8}}+(?:is |of )?({_AMOUNT})(?!\.\d|\w)"
    rf"|(?<!第)(\d{{1,3}}+|[零一二两三四五六七八九十]) ?次",
    re.IGNORECASE,
)
# Words before a count that make it inexact: "at least", the "2 or" of "2 or 3 times".
_VAGUE = re.compile(r"(?:at least|at most|more than|up to|\bor|\d ?-|\bto) ?$", re.IGNORECASE)
# A claim that the landmark is never seen: "never appears", "not visible at any point".
_NEVER = re.compile(
    r"\bnever (?:visible|appears?|seen|comes into view|in view|shows)|\b(?:no|zero) (?:visible )?appearances"
    r"|(?:not|n't) (?:appear|visible|seen|show up|in view|present)"
    r"(?: (?:at any (?:point|time)|at all|anywhere|in (?:the|this) (?:video|clip)|in any|throughout"
    r"|during the)|\.?\s*+\Z)"
    r"|(?:未|没有)(?:在视频中)?出现|始终不可见",
    re.IGNORECASE,
)
# Words that limit a claim of "never" or "throughout", as in "not visible at all until ...".
_EXCEPTION = re.compile(r"\b(?:until|except|after|before|again|first|but|if|whether)\b", re.IGNORECASE)
# Words that suggest that some of the ranges are about a gap or about another object.
_COMPLICATION = re.compile(
    r"\b(?:except|apart from|other than|similar|different|another (?:building|\w+ that)|look-?alike)\b|除", re.I
)
# Words that say whether the next range is a gap (the group "hidden") or a sighting, or the end of a sentence.
_SEEN_OR_HIDDEN = re.compile(
    r"(?P<hidden>(?:not|n't|never|no longer) (?:be )?(?:visible|seen|in view|appear)|\b(?:hidden|occluded|invisible"
    r"|obscured|blocked"
    r"|absent|gone|lost|(?<!never )disappear\w*|out of (?:the )?(?:view|frame|sight)|(?:video|clip) (?:runs|lasts"
    r"|spans|is|covers))|不可见|消失|遮挡)"
    r"|visible|appear|\bseen|in view|again|returns|back|可见|出现|[.;\n] ",
    re.IGNORECASE,
)
# A label after a range that makes it a gap: the ": hidden" of "3-5 s: hidden".
_HIDDEN_AFTER = re.compile(
    r"(?:[:,) *–—(-]{1,8}+(?:it is |the landmark is )?(?:\w+ly )?(?:not visible|hidden|occluded|absent|out of)"
    r"|[^\d,;.\n]{0,8}?(?:遮挡|不可见))[^\d\n;.]{0,60}+(?!\d)",
    re.I,
)


def from_json(value: Any, context: Context) -> Answer:
    """Read the count and the intervals from a decoded JSON value."""
    if isinstance(value, list) and len(value) > 1:  # as in [{"start": ..., "end": ...}, ...]
        context.note("other_shape")
        parts = [
            from_json(entry, context.fork()) for entry in value if isinstance(entry, dict) and not is_denied(entry)
        ]
        if len(counts := [part.count for part in parts if part.count is not None]) > 1:
            return settle([(0, 0, part) for part in parts], "", context) or Answer()
        return Answer(count=next(iter(counts), None), intervals=tuple(one for part in parts for one in part.intervals))
    for fields in objects(value):
        if lines := next(filter(None, map(timeline_lines, (fields, *fields.values()))), None):
            context.note("other_shape")
            return from_prose(lines, context)
        key = find_key(fields, _COUNT_KEYS) or next((key for key in fields if _COUNT_KEY.match(plain(key))), None)
        key = key if key and not isinstance(fields[key], list | dict) else None
        intervals = intervals_in_fields({k: v for k, v in fields.items() if k != key}, "visible_intervals_sec", context)
        if key is None and intervals is None:
            continue
        if fields is not value:
            context.note("other_shape")
        note_keys(fields, ("visible_count", "visible_intervals_sec"), context)
        count = _count(fields[key], context) if key and fields[key] is not None else None
        if key is None and [] in fields.values() and not intervals:
            context.note("count_from_intervals")
            count = 0
        return Answer(count=count, intervals=tuple(intervals or ()))
    return Answer()


def _count(value: Any, context: Context) -> int | None:
    if isinstance(value, str):
        context.note("other_shape")
        word = value.strip().lower().removesuffix("s").removesuffix(" time")
        value = _WORDS.get(word, word)
    number = finite(value)
    if number is None or not 0 <= number < 1e6 or not number.is_integer():
        context.note("invalid_count")
        return None
    return int(number)


def from_prose(text: str, context: Context) -> Answer:
    """Read the count and the intervals from text. Intervals that overlap or contradict the count are left unread."""
    if bare := re.fullmatch(r"(\d{1,2})\.?", text.strip()):
        return Answer(count=int(bare[1]))
    text = with_plain_ranges(text, context)
    if doubt := doubt_about_times(text, first_range(text)):
        context.note(doubt)
        return Answer()
    marks = [mark for mark in _SEEN_OR_HIDDEN.finditer(text) if mark[0].strip(".;\n ")]
    never = _NEVER.search(text) and not _EXCEPTION.search(text)
    intervals = [] if never and all(mark["hidden"] for mark in marks) else _seen_ranges(text, context)
    if intervals and has_stray_time(text, context):  # so the intervals may not be all, and give no count
        context.note("invalid_time")
    counts = []
    for match in _COUNTED.finditer(text):
        word = next(filter(None, match.groups())).lower()
        vague = _VAGUE.search(text[max(0, match.start() - 12) : match.start()]) or text.startswith(" or ", match.end())
        counts.append((*match.span(), None if vague else int(_WORDS.get(word, word))))
    if any(count is None for _, _, count in counts):
        context.note("invalid_count")
    count = settle(counts, text, context)
    touching = any(earlier[1] >= later[0] for earlier, later in pairwise(sorted(intervals)))
    if intervals and (touching or count not in (None, len(intervals)) or _COMPLICATION.search(text)):
        context.note("ambiguous")  # some of the ranges are gaps, or are about something else
        return Answer(count=count)
    if not intervals and not _EXCEPTION.search(text):
        if never:
            return Answer(count=0 if not counts else count)
        if (
            marks
            and not any(mark["hidden"] for mark in marks)
            and count in (None, 1)
            and re.search("visible|in view", text)
        ):
            intervals = whole_clip(text, context)
    return Answer(count=count, intervals=tuple(intervals))


def _seen_ranges(text: str, context: Context) -> list[Interval]:
    """The ranges that are not said to be gaps."""
    seen, position, hidden = [], 0, False
    for start, end, interval in ranges_in_prose(text, context):
        for mark in _SEEN_OR_HIDDEN.finditer(text, position, start):
            hidden = bool(mark["hidden"])
        hidden = hidden and not re.match(
            "(re-?)?(appear|enter|emerge)|return|become|into", text[start : start + 12], re.I
        )
        label = _HIDDEN_AFTER.match(text, end)
        if not hidden and not label:
            seen.append(interval)
        position = label.end() if label else end
    return list(dict.fromkeys(seen))
