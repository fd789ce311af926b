"""Read a flight-behaviour answer, which is a list of options with their time intervals, from JSON or from prose."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from dualcog_tasks.data.answer import Answer, Event, Interval
from dualcog_tasks.scorers.diagnostic.choices import OPTION_KEYS, option_id
from dualcog_tasks.scorers.diagnostic.fields import find_key, note_keys, plain
from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.times import (
    first_range,
    intervals_in_fields,
    intervals_in_value,
    ranges_in_prose,
    timeline_lines,
    whole_clip,
    with_plain_ranges,
)
from dualcog_tasks.scorers.diagnostic.vocabulary import manoeuvre_in
from dualcog_tasks.scorers.diagnostic.wording import MUSING, NEGATION, doubt_about_times

_LIST_KEYS = tuple(
    "answers answer actions behaviors behaviours events maneuvers manoeuvres results result options "
    "selectedoptions predictions segments timeline output response finalanswer data".split()
)
_EVENT_KEYS = (
    *OPTION_KEYS,
    "actionid",
    "id",
    "action",
    "behavior",
    "behaviour",
    "maneuver",
    "manoeuvre",
    "label",
    "name",
    "event",
    "caption",
    "description",
)
# The full stop after an option's letter, as in "B. Orbit", ends no sentence.
_SENTENCE_END = r"\n|;|(?<![A-J])(?<!\b[{letters}])[.!?](?= )"
# The option I, as in "option I" or "I from 2 to 4 s", but not the pronoun.
_NINTH = r"(?:(?<=[Oo]ption )I|I(?!['’])(?![,*]*+ (?!(?:from|at|for|and|or|between|during|is)\b)[a-z]))"
# The options after J, but not a shape ("an S", "U turn"), a variable ("T = 3"), "N/A" or seconds ("3 S").
_LATER = r"(?<!\ba )(?<!\ban )(?!(?<=\d )S)[K-Z](?!/A| ?=| (?:shape|turn|pattern|curve|axis))"
# An option's letter in prose, as in "B from 0 to 3 s", but not the article in "A slow orbit".
_LETTER = re.compile(
    r"(?<![A-Za-z0-9'-])(?:(?<=[Oo]ption )A|(?<=and )A|A(?! \d++-[a-z])(?! (?!from|at|for|and|between|during"
    r"|is|was)[a-z])"
    rf"|[B-HJ]|{_NINTH}|{_LATER})(?![A-Za-z0-9']|-[a-z])"
)
_DEPTH = 6
# A key that says whether an option applies, as in {"option_id": "A", "present": false}.
_FLAG = re.compile(r"present|selected|correct|observed|occur|detected|performed|flown|match|applies")
# Words that announce the answer: "Answer", "the correct options", "I choose".
_STATED = re.compile(r"\b(?:answers?|correct options?|selected options?|I (?:choose|select))\b|答案", re.IGNORECASE)
# A hedge between two options: "A or B".
_ALTERNATIVES = r"\b[{letters}]\)?,? or (?:[Oo]ption )?\(?(?:(?!I)[{letters}]|" + _NINTH + r")\b"
_RULES_OUT = (
    r"\bno (?:evidence|signs?)\b|\brul\w+ out\b|(?:\bnot|n't) (?:see|show|fly|perform|match|options?|[{letters}]\b)"
)


def from_json(value: Any, context: Context) -> Answer:
    """Read the options and their intervals from a decoded JSON value of any shape."""
    if isinstance(value, dict) and isinstance(value.get("answers"), list):
        note_keys(value, ("answers",), context)
    else:
        context.note("other_shape")
    answer = merged(_events(value, context, _DEPTH), context)
    timed = tuple(event for event in answer.events if event.intervals)
    if 0 < len(timed) < len(answer.events) == len(context.question.options) and "invalid_time" not in context.notes:
        context.note("other_shape")  # a form filled in for every option, in which no times means not flown
        return Answer(events=timed)
    return answer


def merged(events: Iterable[Event], context: Context) -> Answer:
    """Join the events of each option into one, and drop exact repeats."""
    by_option: dict[str, list[Interval]] = {}
    seen = set()
    for event in events:
        if event.option_id in by_option:
            context.note("other_shape")
        if event in seen:  # a model stuck in a loop
            continue
        seen.add(event)
        by_option.setdefault(event.option_id, []).extend(event.intervals)
    return Answer(events=tuple(Event(option, tuple(intervals)) for option, intervals in by_option.items()))


def _events(value: Any, context: Context, depth: int) -> Iterator[Event]:
    """Yield the events in a JSON value, looking at most `depth` levels down."""
    if not depth:
        return
    if lines := timeline_lines(value):
        context.note("other_shape")
        yield from from_prose(lines, context).events
    elif isinstance(value, dict):
        yield from _events_in_object(value, context, depth)
    elif isinstance(value, list) and len(value) > 1 and isinstance(value[0], str) and _is_times(value[1]):
        context.note("other_shape")  # ["A", 0, 2.2] or ["A", [[0, 2.2]]]
        yield from _event(value[0], intervals_in_value(value[1:], context), context)
    elif isinstance(value, list):
        for entry in value:
            if not isinstance(entry, dict):
                context.note("other_shape")
            yield from _events(entry, context, depth - 1)
    elif isinstance(value, str):
        yield from (event for name in _names(value, context) for event in _event(name, [], context))


def _is_times(value: Any) -> bool:
    return isinstance(value, list | int | float) or (isinstance(value, str) and value[:1].isdigit())


def _names(value: Any, context: Context) -> list[Any]:
    """The options that a value names, as a list: "A, B and C" gives three."""
    if isinstance(value, str) and re.fullmatch(rf"[{context.letters}](?:(?:, ?| and | )[{context.letters}])+", value):
        return re.findall("[A-Z]", value)
    return value if isinstance(value, list) else [value]


def _event(name: Any, intervals: list[Interval], context: Context) -> Iterator[Event]:
    if option := option_id(name, context):
        yield Event(option, tuple(intervals))


def _events_in_object(fields: dict[str, Any], context: Context, depth: int) -> Iterator[Event]:
    """Yield the events of an object that wraps a list of events, is one event, or has the options as its keys."""
    if any(fields[key] is False for key in fields if _FLAG.search(plain(key))):
        context.note("other_shape")
        return
    own = find_key(fields, OPTION_KEYS[:4])
    inner = None if own and "answers" not in fields else find_key(fields, _LIST_KEYS)
    if inner and (
        isinstance(fields[inner], dict) or any(isinstance(e, dict | list) for e in _names(fields[inner], context))
    ):
        if depth < _DEPTH:
            context.note("other_shape")
        yield from _events(fields[inner], context, depth - 1)
    elif key := find_key(fields, (*_EVENT_KEYS, *_LIST_KEYS)):
        note_keys(fields, ("action" if context.question.open_ended else "option_id", "intervals_sec"), context)
        others = {name: value for name, value in fields.items() if name != key}
        names, intervals = _names(fields[key], context), intervals_in_fields(others, "intervals_sec", context) or []
        if names != [fields[key]] and names:
            context.note("other_shape")
        if len(names) > 1 and len(intervals) not in (0, len(names)):
            context.note("invalid_time")  # which belongs to which cannot be told
        for index, name in enumerate(names):
            times = intervals if len(names) == 1 else intervals[index : index + 1] * (len(intervals) == len(names))
            yield from _event(name, times, context)
    else:  # options as keys
        context.note("other_shape")
        for name, value in fields.items():
            if (len(plain(name)) == 1 or option_id(name, context.fork())) and value:
                found = intervals_in_fields(value, "intervals_sec", context) if isinstance(value, dict) else None
                yield from _event(name, intervals_in_value(value, context) if found is None else found, context)


def from_prose(text: str, context: Context) -> Answer:
    """Read the options and their intervals sentence by sentence, skipping those that deny or only wonder."""
    # "A: 0-2 s; 6-9 s" is one sentence.
    plain_text = re.sub(r";(?= ?\d[^A-Z\n]*+$)", ",", with_plain_ranges(text, context), flags=re.MULTILINE)
    sentence_end, alternatives, rules_out = (
        re.compile(pattern.format(letters=context.letters)) for pattern in (_SENTENCE_END, _ALTERNATIVES, _RULES_OUT)
    )
    sentences = list(filter(str.strip, sentence_end.split(plain_text)))
    hedged = any(alternatives.search(sentence) and not rules_out.search(sentence) for sentence in sentences)
    if doubt := "ambiguous" if hedged else doubt_about_times(text, first_range(text)):
        context.note(doubt)
        return Answer()
    only_options = _is_only_options(text, context)
    timed: list[Event] = []
    stated: list[Event] = []
    waiting: list[str] = []  # an option alone on its line, whose times may follow on the next
    for sentence in sentences:
        if NEGATION.search(sentence) or MUSING.search(sentence):
            waiting = []
            continue
        named = _named_options(sentence, context)
        ranges = [(start, interval) for start, _, interval in ranges_in_prose(sentence, context)]
        ranges = ranges or [(len(sentence), interval) for interval in whole_clip(sentence, context)]
        if ranges:
            timed += _pair_up(named or [(-1, option) for option in waiting], ranges)
        elif _STATED.search(sentence) or only_options:
            stated += [Event(option) for _, option in named]
        if named:
            waiting = [named[0][1]] if len(named) == 1 and not ranges else []
    return merged([*timed, *stated], context.fork())


def _is_only_options(text: str, context: Context) -> bool:
    """Whether the text is only letters, or one letter with its label. Several labels may be an echo of the list."""
    labelled = (plain(f"{option.id} {option.label}") for option in context.question.options)
    return plain(text) in labelled or bool(re.fullmatch(rf"(?:\W|and|Options?|[{context.letters}])++", text))


def _named_options(sentence: str, context: Context) -> list[tuple[int, str]]:
    """The (position, option id) of each option that a sentence names, by its letter or else by its label."""
    options = context.question.options
    if context.question.open_ended:
        return [(0, option.id) for option in options if option.label == manoeuvre_in(sentence)]
    offered = context.question.labels
    lettered = [(match.start(), match[0]) for match in _LETTER.finditer(sentence) if match[0] in offered]
    quoted = ((sentence.lower().find(option.label.lower()), option.id) for option in options if option.label)
    return lettered or sorted(place for place in quoted if place[0] >= 0)


def _pair_up(named: list[tuple[int, str]], ranges: list[tuple[int, Interval]]) -> Iterator[Event]:
    """Make events of a sentence's options and time ranges, both given with their positions.

    A range goes to the option before it, or to the one after it if the sentence starts with a time.
    """
    if not named:
        return
    if len(named) > 1 and named[-1][0] < ranges[0][0]:  # "D and A, at ... and ..., respectively"
        shares: list[tuple[Interval, ...]] = (
            [(interval,) for _, interval in ranges] if len(ranges) == len(named) else [()] * len(named)
        )
        yield from (Event(option, share) for (_, option), share in zip(named, shares, strict=True))
        return
    times_first = ranges[0][0] < named[0][0]
    owner = named[-1][1] if times_first else named[0][1]
    pairs = []
    marks: list[tuple[int, str | Interval]] = [*named, *ranges]
    for _, mark in sorted(marks, key=lambda mark: mark[0], reverse=times_first):
        if isinstance(mark, str):
            owner = mark
        pairs.append(Event(owner, () if isinstance(mark, str) else (mark,)))
    yield from reversed(pairs) if times_first else pairs
