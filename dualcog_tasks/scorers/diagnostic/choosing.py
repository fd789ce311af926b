"""The third stage: take the answer that a reply settles on, or abstain."""

import re
from dataclasses import replace

from dualcog_tasks.data.answer import Answer, Event, Interval
from dualcog_tasks.scorers.diagnostic import behavior
from dualcog_tasks.scorers.diagnostic.candidates import Collected, JsonCandidate, prose_answer
from dualcog_tasks.scorers.diagnostic.choices import stated_options
from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.wording import (
    CORRECTION,
    DOUBT,
    MUSING,
    WITHDRAWAL,
    only_shows_the_form,
    settle,
)

_FENCE = re.compile(r"```[a-zA-Z]{0,10}")
_OPENING_CHARS = 200


def choose(reply: Collected, truncated: bool, context: Context) -> Answer:
    """The answer of a reply: from its JSON if that holds one, and otherwise from its prose."""
    text, spans, candidates, prose = reply.text, reply.spans, reply.candidates, reply.prose
    if truncated and not (spans and (spans[0].start < _OPENING_CHARS or spans[-1].cut_short)):
        # What was cut off might have changed anything said on the way, so only an opening answer is taken.
        opening = re.split(r"(?<=[.\]])\s(?=[A-Z][a-z]+ )", text[:_OPENING_CHARS])[0]
        answer = prose_answer(opening if len(text) > _OPENING_CHARS else text, context)
        context.note("cut_short" if answer else "no_answer")
        return answer
    if not (spans and spans[-1].cut_short) and _breaks_off_musing(text[spans[-1].end if spans else 0 :], context):
        context.note("unfinished_thinking")
        return Answer()
    if candidates and (only_shows_the_form(prose) or WITHDRAWAL.search(prose, candidates[-1].span.end)):
        context.note("refusal")
        return Answer()
    if not candidates:
        answer = prose_answer(prose, context)
    else:
        if "```" in prose:
            context.note("code_fence")
        answer = _settled(candidates, text, context)
        if _FENCE.sub("", prose).strip():
            if "special_tokens" not in context.notes:
                context.note("surrounding_text")
            answer = _with_prose(answer, prose, candidates[-1].span.end, context)
    if reply.says_unseen and not (context.null_box or context.box_numbers):
        context.null_box = True
        context.note("null_spelling")
    answer = _without_loops(answer, context)
    counted = "cut_short" not in context.notes or text.rstrip().endswith("]]")
    uncounted = {"invalid_time", "invalid_count", "ambiguous"}.isdisjoint(context.notes)
    if answer.intervals and answer.count is None and counted and uncounted:
        context.note("count_from_intervals")
        answer = replace(answer, count=len(answer.intervals))
    return answer


def _breaks_off_musing(prose: str, context: Context) -> bool:
    """Whether the prose thinks aloud, and its last sentence neither ends nor gives an answer."""
    if not (re.search(r"[a-z,]\Z", prose[-1:]) and MUSING.search(prose)):
        return False
    # The stop in "D. right" ends no sentence.
    last = re.split(rf"(?<!\b[{context.letters}])[.!?]\s|\. (?=(?:\S+ ){{3}})", prose[-_OPENING_CHARS:])[-1]
    return bool(MUSING.search(last)) or not prose_answer(last, context.fork())


def _without_loops(answer: Answer, context: Context) -> Answer:
    """Drop the intervals of a model that is stuck: repeats and, in a reply that never ended, those after the clip."""
    end_s = context.question.duration_s if "cut_short" in context.notes else None

    def once(intervals: tuple[Interval, ...]) -> tuple[Interval, ...]:
        kept = tuple(dict.fromkeys(interval for interval in intervals if not end_s or interval[0] < end_s))
        if kept != intervals:
            context.note("repetition")
        return kept

    if not (answer.intervals or answer.events):
        return answer
    events = tuple(Event(event.option_id, once(event.intervals)) for event in answer.events)
    return replace(answer, events=events, intervals=once(answer.intervals))


def _settled(candidates: list[JsonCandidate], text: str, context: Context) -> Answer:
    """Make one answer of the candidates.

    Parts of one list are joined. Otherwise each field takes the value that they agree on, or that the reply corrects
    itself to.
    """
    if len(candidates) == 1:
        context.adopt(candidates[0].context)
        return candidates[0].answer
    context.note("several_answers")
    complete = [candidate for candidate in candidates if not candidate.span.cut_short]
    between = text[complete[-1].span.end : candidates[-1].span.start] if complete else ""
    if complete and not CORRECTION.search(between):  # a model that repeats itself is cut off sooner or later
        candidates = complete
    if all(map(_is_one_part, candidates)) and not DOUBT.search(text) and not CORRECTION.search(text):
        for candidate in candidates:
            context.adopt(candidate.context)
        parts = list(dict.fromkeys(candidate.answer for candidate in candidates))
        events = behavior.merged((event for part in parts for event in part.events), context).events
        return Answer(events=events, intervals=tuple(interval for part in parts for interval in part.intervals))
    fields = {}
    for name in ("option_ids", "box", "events", "count", "intervals"):
        givers = [c for c in candidates if getattr(c.answer, name) not in (None, ()) or _says_none(c, name)]
        value = settle([(c.span.start, c.span.end, getattr(c.answer, name)) for c in givers], text, context)
        if value is not None:
            fields[name] = value
            context.adopt(givers[-1].context)
        elif givers and name == "box" and "ambiguous" not in context.notes:  # they settle on null
            context.adopt(givers[-1].context)
        elif givers and name in ("option_ids", "count"):  # the evidence belongs to one of the rival answers
            return Answer()
    return Answer(**fields)


def _is_one_part(candidate: JsonCandidate) -> bool:
    """Whether the candidate is one event or one interval on its own, as in an answer written as JSON Lines."""
    value, answer = candidate.span.value, candidate.answer
    alone = len(answer.events) + len(answer.intervals) == 1 and answer.count is None
    return alone and isinstance(value, dict) and not {"answers", "visible_intervals_sec"} & value.keys()


def _says_none(candidate: JsonCandidate, name: str) -> bool:
    """Whether the field `name` is empty on purpose: the intervals of a count of 0, or a null box."""
    return (name == "intervals" and candidate.answer.count == 0) or (name == "box" and candidate.context.null_box)


def _with_prose(answer: Answer, prose: str, json_end: int, context: Context) -> Answer:
    """Complete the JSON's answer with an option or box from the prose, and apply any later change of mind."""
    if not context.reader.has_one_option or "ambiguous" in context.notes:
        return answer
    later = [mention for mention in stated_options(prose, context.fork()) if mention[0] >= json_end]
    if len(answer.option_ids) == 1 and later:
        option = settle([(json_end, json_end, answer.option_ids[0]), *later], prose, context)
        answer = replace(answer, option_ids=(option,)) if option else Answer()
    elif not answer.option_ids and "invalid_option" not in context.notes:
        fork = context.fork()
        answer = replace(answer, option_ids=prose_answer(prose, fork).option_ids)
        context.note("prose" if answer.option_ids else "ambiguous" if "ambiguous" in fork.notes else "surrounding_text")
    if answer.option_ids and not (answer.box or context.box_numbers or context.null_box):
        fork = context.fork()
        answer = replace(answer, box=prose_answer(prose, fork).box)
        if fork.box_numbers or fork.null_box:
            context.adopt(fork)
    return answer
