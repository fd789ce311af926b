"""Validate the answers that the page sends. They have the schema that the prompts ask of a model."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dualcog_tasks.data.answer import Answer, Event, Interval
from dualcog_tasks.data.item import Question
from dualcog_tasks.errors import InputError, field_problems
from dualcog_tasks.tasks import TASKS

_Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
_Intervals = list[tuple[_Number, _Number]]


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _ImageForm(_Form):
    answer_option_id: str
    bbox_xyxy_norm: tuple[_Number, _Number, _Number, _Number] | None

    def answer(self, question: Question, length_s: float) -> Answer:
        if self.bbox_xyxy_norm:
            left, top, right, bottom = self.bbox_xyxy_norm
            if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
                raise InputError("the box must lie between 0 and 1, with left before right and top before bottom")
        elif not question.allows_null_box:
            raise InputError("bbox_xyxy_norm: this question needs a box")
        return Answer(option_ids=(_offered(self.answer_option_id, question),), box=self.bbox_xyxy_norm)


class _EventForm(_Form):
    option_id: str
    intervals_sec: _Intervals


class _BehaviorForm(_Form):
    answers: list[_EventForm]

    def answer(self, question: Question, length_s: float) -> Answer:
        letters = [_offered(event.option_id, question) for event in self.answers]
        if not letters or len(set(letters)) < len(letters):
            raise InputError("choose at least one option, and each only once")
        if untimed := [event.option_id for event in self.answers if not event.intervals_sec]:
            raise InputError(f"option {untimed[0]} has no interval")
        return Answer(events=tuple(Event(e.option_id, _in_order(e.intervals_sec, length_s)) for e in self.answers))


class _VisibilityForm(_Form):
    visible_count: Annotated[int, Field(strict=True)]
    visible_intervals_sec: _Intervals

    def answer(self, question: Question, length_s: float) -> Answer:
        if self.visible_count != len(self.visible_intervals_sec):
            raise InputError(f"the count is {self.visible_count}, but {len(self.visible_intervals_sec)} are marked")
        return Answer(count=self.visible_count, intervals=_in_order(self.visible_intervals_sec, length_s))


_FORMS: dict[str, type[_ImageForm | _BehaviorForm | _VisibilityForm]] = {
    "image": _ImageForm,
    "behavior": _BehaviorForm,
    "visibility": _VisibilityForm,
}


def checked_answer(fields: dict[str, Any], question: Question, length_s: float) -> Answer:
    """Return the answer in `fields`, or raise an InputError that tells the person what is missing or wrong.

    An incomplete answer is refused, because it would be scored as wrong without the person knowing.
    """
    try:
        return _FORMS[TASKS[question.task].answer_form].model_validate(fields).answer(question, length_s)
    except ValidationError as invalid:
        raise InputError(*field_problems(invalid.errors())) from invalid


def _offered(letter: str, question: Question) -> str:
    """Return `letter`, or refuse it if it is not one of the question's options."""
    if letter not in (letters := [option.id for option in question.options]):
        raise InputError(f"{letter!r} is not among the options {', '.join(letters)}")
    return letter


def _in_order(intervals: Sequence[Interval], length_s: float) -> tuple[Interval, ...]:
    """Return the intervals sorted, or refuse any that overlap, run backwards or lie outside the clip.

    An interval may have no length: that is how the benchmark writes a sighting of one frame.
    """
    ordered = tuple(sorted(intervals))
    for start, end in ordered:
        if not 0 <= start <= end <= length_s:
            raise InputError(f"{start:g} to {end:g} s must run forwards, within the clip's {length_s:g} s")
    for first, second in pairwise(ordered):
        if second[0] < first[1] or first == second:
            raise InputError(f"{first[0]:g} to {first[1]:g} s and {second[0]:g} to {second[1]:g} s overlap")
    return ordered
