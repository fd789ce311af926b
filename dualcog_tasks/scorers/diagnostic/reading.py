"""Read a reply tolerantly. Where it could mean two things, read nothing: inventing is worse than missing."""

import re
from dataclasses import dataclass, replace

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Question
from dualcog_tasks.scorers.diagnostic import behavior
from dualcog_tasks.scorers.diagnostic.choices import stated_options
from dualcog_tasks.scorers.diagnostic.cleanup import END_CHARS, answer_text
from dualcog_tasks.scorers.diagnostic.examples import without_copies
from dualcog_tasks.scorers.diagnostic.notes import ABSTENTIONS, REPAIRS, Context, Reader
from dualcog_tasks.scorers.diagnostic.spans import Span, json_spans
from dualcog_tasks.scorers.diagnostic.wording import (
    CORRECTION,
    DOUBT,
    REFUSAL,
    WITHDRAWAL,
    breaks_off_musing,
    only_shows_the_form,
    settle,
    without_questions,
)
from dualcog_tasks.scorers.reply import Reading, Reply
from dualcog_tasks.scorers.thinking import is_cut_thought

_FENCE = re.compile(r"```[a-zA-Z]{0,10}")
_OPENING_CHARS = 200


@dataclass(frozen=True, slots=True)
class _Candidate:
    """One piece of JSON that may be the answer, with the notes that reading it needed."""

    span: Span
    answer: Answer
    context: Context


def read_diagnostic(
    reply: Reply, question: Question, reader: Reader, *, model: str = "", box_format: str = "auto"
) -> Reading:
    """Read a reply tolerantly, naming each repair and each reason to abstain. It never sees the ground truth."""
    if reply.text is None:
        return Reading(failed=True)
    if reply.is_too_long:
        return Reading(failed=True, abstentions=("too_long",))
    context = Context(reader, question, model, box_format)
    answer = Answer()
    if is_cut_thought(reply):
        context.note("unfinished_thinking")
    elif not reply.text.strip():
        context.note("empty")
    elif text := answer_text(reply.text, context):
        answer = _read(text, reply.truncated, context)
    abstentions = tuple(note for note in context.notes if note in ABSTENTIONS)
    if not answer and not abstentions:
        abstentions = ("refusal" if REFUSAL.search(reply.text[:END_CHARS]) else "no_answer",)
    repairs = tuple(note for note in context.notes if note in REPAIRS) if answer else ()
    return Reading(answer, repairs=repairs, abstentions=abstentions, box_numbers=context.box_numbers)


def _read(text: str, truncated: bool, context: Context) -> Answer:
    """Read a cleaned reply: from its JSON if that holds an answer, and otherwise from its prose."""
    spans = json_spans(text)
    candidates = _candidates(spans, context)
    if truncated and not (spans and (spans[0].start < _OPENING_CHARS or spans[-1].cut_short)):
        # What was cut off might have changed anything said on the way, so only an opening answer is taken.
        opening = re.split(r"(?<=[.\]])\s(?=[A-Z][a-z]+ )", text[:_OPENING_CHARS])[0]
        answer = _from_prose(opening if len(text) > _OPENING_CHARS else text, context)
        context.note("cut_short" if answer else "no_answer")
        return answer
    if not (spans and spans[-1].cut_short) and breaks_off_musing(text[spans[-1].end if spans else 0 :]):
        context.note("unfinished_thinking")
        return Answer()
    prose = _outside([span for span in spans if isinstance(span.value, dict | list) and span.value], text)
    if candidates and (only_shows_the_form(prose) or WITHDRAWAL.search(prose, candidates[-1].span.end)):
        context.note("refusal")
        return Answer()
    if not candidates:
        answer = _from_prose(prose, context)
    else:
        if "```" in prose:
            context.note("code_fence")
        answer = _settled(candidates, text, context)
        if _FENCE.sub("", prose).strip():
            if "special_tokens" not in context.notes:
                context.note("surrounding_text")
            answer = _with_prose(answer, prose, candidates[-1].span.end, context)
    counted = "cut_short" not in context.notes or text.rstrip().endswith("]]")
    uncounted = {"invalid_time", "invalid_count", "ambiguous"}.isdisjoint(context.notes)
    if answer.intervals and answer.count is None and counted and uncounted:
        context.note("count_from_intervals")
        answer = replace(answer, count=len(answer.intervals))
    return answer


def _candidates(spans: list[Span], context: Context) -> list[_Candidate]:
    """The pieces of JSON that hold an answer, even an ambiguous one."""
    candidates, rejected = [], []
    for span in spans:
        fork = context.fork()
        answer = without_copies(context.reader.from_json(span.value, fork), fork)
        if span.repaired:
            fork.note("cut_short" if span.cut_short else "json_syntax")
        if answer or {"ambiguous", "ambiguous_box"} & {*fork.notes}:
            candidates.append(_Candidate(span, answer, fork))
        else:
            rejected += [note for note in fork.notes if note in ABSTENTIONS]
    if 0 < len(candidates) < len(spans):
        context.note("several_answers")
    elif rejected:
        context.note(rejected[0])
    return candidates


def _outside(spans: list[Span], text: str) -> str:
    """The text with its JSON blanked out, so that positions stay true."""
    pieces, position = [], 0
    for span in spans:
        pieces += [text[position : span.start], "\n" * (span.end - span.start)]
        position = span.end
    return "".join(pieces) + text[position:]


def _settled(candidates: list[_Candidate], text: str, context: Context) -> Answer:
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
        givers = [c for c in candidates if getattr(c.answer, name) not in (None, ()) or _says_never(c.answer, name)]
        value = settle([(c.span.start, c.span.end, getattr(c.answer, name)) for c in givers], text, context)
        if value is not None:
            fields[name] = value
            context.adopt(givers[-1].context)
        elif givers and name in ("option_ids", "count"):  # the evidence belongs to one of the rival answers
            return Answer()
    return Answer(**fields)


def _is_one_part(candidate: _Candidate) -> bool:
    """Whether the candidate is one event or one interval on its own, as in an answer written as JSON Lines."""
    value, answer = candidate.span.value, candidate.answer
    alone = len(answer.events) + len(answer.intervals) == 1 and answer.count is None
    return alone and isinstance(value, dict) and not {"answers", "visible_intervals_sec"} & value.keys()


def _says_never(answer: Answer, name: str) -> bool:
    """Whether the field `name` is the intervals, and is empty on purpose because the count is 0."""
    return name == "intervals" and answer.count == 0


def _from_prose(prose: str, context: Context) -> Answer:
    answer = without_copies(context.reader.from_prose(without_questions(prose), context), context)
    if answer:
        context.note("prose")
    return answer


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
        answer = replace(answer, option_ids=_from_prose(prose, fork).option_ids)
        context.note("prose" if answer.option_ids else "ambiguous" if "ambiguous" in fork.notes else "surrounding_text")
    if answer.option_ids and not answer.box and not context.box_numbers:
        fork = context.fork()
        answer = replace(answer, box=_from_prose(prose, fork).box)
        if fork.box_numbers:
            context.adopt(fork)
    return answer
