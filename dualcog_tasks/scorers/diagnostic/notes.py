"""The names of repairs and abstentions, and the record of those that a reading needed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dualcog_tasks._io.limits import MAX_REPLY_CHARS
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Question
from dualcog_tasks.scorers.diagnostic.units import NO_UNITS, Units

# What had to be forgiven to read a reply. Each text completes a sentence such as "40% of ...".
REPAIRS = {
    "thinking": "replies had a thinking block",
    "code_fence": "replies were in a code fence",
    "surrounding_text": "replies had text around the JSON",
    "special_tokens": "replies had special tokens or tags",
    "punctuation": "replies had full-width or escaped characters",
    "json_syntax": "replies were not valid JSON",
    "cut_short": "replies were cut short",
    "aside": "replies had tool calls, points or frame numbers",
    "repetition": "replies repeated their intervals",
    "stated_units": "replies stated another box layout or time unit",
    "several_answers": "replies gave the answer more than once or in parts",
    "prose": "replies were in prose",
    "other_keys": "replies used other keys",
    "other_shape": "replies used another shape",
    "option_spelling": "options were not a bare capital letter",
    "option_text": "options were given by their text",
    "time_format": "replies gave times as text",
    "count_from_intervals": "replies had intervals but no count",
    "box_pixels": "boxes were in pixels",
    "box_thousandths": "boxes were in 0-1000",
    "box_percent": "boxes were in percent",
    "box_y_first": "boxes had y first",
    "box_bounds": "boxes were reversed or outside the image",
    "null_spelling": "replies said that there was no box, but not with null",
}

# Why all or part of a reply was left unread.
ABSTENTIONS = {
    "empty": "replies were empty",
    "too_long": f"replies were over the limit of {MAX_REPLY_CHARS:,} characters",
    "unfinished_thinking": "replies never finished thinking",
    "refusal": "replies were refusals",
    "example_copy": "replies copied the prompt's example",
    "ambiguous": "replies gave conflicting answers",
    "ambiguous_box": "boxes had no clear scale or order",
    "invalid_option": "replies named no option that was offered",
    "invalid_box": "boxes were not a box",
    "invalid_time": "replies had times that could not be read",
    "invalid_count": "replies had a count that could not be read",
    "no_answer": "replies held no answer",
}


@dataclass(frozen=True, slots=True)
class Reader:
    """The functions and hints with which one task's replies are read, officially and diagnostically."""

    official: Callable[[str], Answer]
    from_json: Callable[[Any, "Context"], Answer]
    from_prose: Callable[[str, "Context"], Answer]
    release_example: Answer  # the official prompts' example, for items that are scored without their prompts
    has_one_option: bool = False
    options_are_pictures: bool = False
    subject: str = ""  # a regular expression that a sentence must match for its direction to count as the answer
    origin: str = ""  # a pattern for what that direction must be taken from, if the sentence names it


@dataclass(slots=True)
class Context:
    """The inputs of one diagnostic reading, and the notes that it collects. The gold answer is not in it."""

    reader: Reader
    question: Question
    model: str = ""
    box_format: str = "auto"
    units: Units = NO_UNITS
    notes: list[str] = field(default_factory=list)
    box_numbers: tuple[float, ...] = ()
    null_box: bool = False  # the box was given as null or the like, where the question allows that

    @property
    def letters(self) -> str:
        """The range of capitals that may stand for an option, for a pattern: "A-J", or further if more are offered."""
        offered = [option.id for option in self.question.options if len(option.id) == 1 and "J" < option.id <= "Z"]
        return f"A-{max(offered, default='J')}"

    def note(self, name: str) -> None:
        """Record a name from `REPAIRS` or `ABSTENTIONS`, once."""
        if name not in self.notes:
            self.notes.append(name)

    def fork(self) -> "Context":
        """A copy without notes, for trying out a candidate whose notes count only if it is chosen."""
        return Context(self.reader, self.question, self.model, self.box_format, self.units)

    def adopt(self, fork: "Context") -> None:
        """Take over the notes and the written box of a fork whose candidate was chosen."""
        for name in fork.notes:
            self.note(name)
        self.box_numbers = fork.box_numbers or self.box_numbers
        self.null_box |= fork.null_box
