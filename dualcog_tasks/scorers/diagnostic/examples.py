"""Tell an answer from a copy of the prompt's example."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.item import Question
from dualcog_tasks.scorers.diagnostic.notes import Context, Reader
from dualcog_tasks.scorers.diagnostic.spans import json_spans
from dualcog_tasks.scorers.official import read_official


def prompt_examples(question: Question, reader: Reader) -> tuple[Answer, ...]:
    """The answers with numbers that a question's prompts show as examples."""
    return _examples_in(question.system_prompt, reader.official) + _examples_in(question.prompt, reader.official)


@lru_cache(maxsize=256)
def _examples_in(prompt: str, parse: Callable[[str], Answer]) -> tuple[Answer, ...]:
    if "{" not in prompt:
        return ()
    spans = [span for span in json_spans(prompt) if not span.repaired]
    answers = (read_official(prompt[span.start : span.end], parse).answer for span in spans)
    # An example without numbers, such as a count of 0, is also a fair answer.
    return tuple(answer for answer in answers if answer.box or answer.intervals or any(_times(answer)))


def without_copies(answer: Answer, context: Context) -> Answer:
    """The answer without whatever it copied from the prompt's example.

    A whole copy gives an empty answer. A reply that has its own option or count loses only the copied numbers.
    """
    examples = prompt_examples(context.question, context.reader)
    kept = Answer() if answer in (*examples, context.reader.release_example) else answer
    for example in examples:
        if example.box and kept.box == example.box:
            kept = replace(kept, box=None)
        if example.intervals and kept.intervals == example.intervals:
            kept = replace(kept, intervals=())
        if example.events and _times(kept) == _times(example):
            kept = Answer(events=tuple(Event(event.option_id) for event in kept.events))
    if kept != answer:
        context.note("example_copy")
    return kept


def _times(answer: Answer) -> list[object]:
    return [event.intervals for event in answer.events]
