"""The second stage: collect what could be the answer, each piece with the units that the reply states for it."""

from dataclasses import dataclass

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.scorers.diagnostic.boxes import boxes_in_prose
from dualcog_tasks.scorers.diagnostic.examples import without_copies
from dualcog_tasks.scorers.diagnostic.notes import ABSTENTIONS, Context
from dualcog_tasks.scorers.diagnostic.spans import Span, json_spans
from dualcog_tasks.scorers.diagnostic.units import NO_UNITS, Units, units_in_fields, units_in_prose
from dualcog_tasks.scorers.diagnostic.unseen import without_unseen
from dualcog_tasks.scorers.diagnostic.wording import without_questions


@dataclass(frozen=True, slots=True)
class JsonCandidate:
    """One piece of JSON that may be the answer, with the notes that reading it needed."""

    span: Span
    answer: Answer
    context: Context


@dataclass(frozen=True, slots=True)
class Collected:
    """A cleaned reply, taken apart."""

    text: str
    spans: list[Span]  # all its JSON
    candidates: list[JsonCandidate]  # the JSON that holds an answer, even an ambiguous one
    prose: str  # the text with its JSON blanked out, so that positions stay true
    says_unseen: bool  # the prose put the landmark out of view, where the question allows that; this is blanked too


def collect(text: str, context: Context) -> Collected:
    """Split a cleaned reply into JSON and prose, and parse the JSON. Units stated in the prose go to `context`."""
    spans = json_spans(text)
    prose = _outside([span for span in spans if isinstance(span.value, dict | list) and span.value], text)
    if prose.strip(" \n`json") and (stated := units_in_prose(prose)) != NO_UNITS:
        # With several boxes, a remark may be about any of them. Only the words next to each one count then.
        context.units = stated if len(boxes_in_prose(text)) < 2 else Units(time=stated.time)
    rest = without_unseen(prose) if context.question.allows_null_box else prose
    return Collected(text, spans, _candidates(spans, context), rest, rest != prose)


def prose_answer(prose: str, context: Context) -> Answer:
    """The answer in text that is not JSON, leaving out questions and copies of the prompt's example."""
    answer = without_copies(context.reader.from_prose(without_questions(prose), context), context)
    if answer:
        context.note("prose")
    return answer


def _candidates(spans: list[Span], context: Context) -> list[JsonCandidate]:
    candidates, rejected = [], []
    for span in spans:
        fork = context.fork()
        if isinstance(span.value, dict | list):
            fork.units = units_in_fields(span.value) | context.units
        answer = without_copies(context.reader.from_json(span.value, fork), fork)
        if span.repaired:
            fork.note("cut_short" if span.cut_short else "json_syntax")
        if span.cut_short and "null_spelling" in fork.notes:  # "[" is the start of a box, and no empty one
            fork.notes.remove("null_spelling")
            fork.null_box = False
        if answer or fork.null_box or {"ambiguous", "ambiguous_box"} & {*fork.notes}:
            candidates.append(JsonCandidate(span, answer, fork))
        else:
            rejected += [note for note in fork.notes if note in ABSTENTIONS]
    if 0 < len(candidates) < len(spans):
        context.note("several_answers")
    elif rejected:
        context.note(rejected[0])
    return candidates


def _outside(spans: list[Span], text: str) -> str:
    pieces, position = [], 0
    for span in spans:
        pieces += [text[position : span.start], "\n" * (span.end - span.start)]
        position = span.end
    return "".join(pieces) + text[position:]
