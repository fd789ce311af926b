"""What generic code may ask of a task. Each task is a subclass, in a module of its own under `image/` or `video/`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from random import Random
from typing import Any, ClassVar, Literal

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Item, Media, Question
from dualcog_tasks.scorers.diagnostic.notes import Reader
from dualcog_tasks.scorers.metrics import Metric, Row, f1
from dualcog_tasks.scorers.reply import Reading


class Task(ABC):
    """A kind of question, with its wording, answer format, metrics and display."""

    name: ClassVar[str]
    asks: ClassVar[str]  # a few words for tables and help
    state: ClassVar[Literal["self", "environment"]]  # which of the paper's two kinds of cognition it tests
    version: ClassVar[int] = 1  # raise it with any change that could move the task's scores
    official_id: ClassVar[str | None] = None  # None for a task that the paper does not have
    pair: ClassVar[str | None] = None  # shared with the task that the official release asks of the same landmark

    medium: ClassVar[Literal["image", "video"]]
    answer_form: ClassVar[str]  # names its form in the quiz, and its kind of row in an official manifest
    letters: ClassVar[str] = ""  # that its options may have
    options_are_pictures: ClassVar[bool] = False
    may_be_unseen: ClassVar[bool] = False  # some of its items have the landmark out of view, and allow a null box
    unfit_probes: ClassVar[Mapping[str, str]] = {}  # each probe that does not apply, with the reason

    metrics: ClassVar[tuple[Metric, ...]]
    headline: ClassVar[str]  # the metric of the answer
    overlap: ClassVar[str]  # the metric of its evidence
    evidence_failure: ClassVar[str]  # the report's class for a right answer with wrong evidence
    has_strict_score: ClassVar[bool] = False  # more guesses earn more of its grounded score, so a strict one is added

    @property
    @abstractmethod
    def system_prompt(self) -> str:
        """Our wording of the role and the answer format, for items that bring none of their own."""

    @property
    @abstractmethod
    def reader(self) -> Reader:
        """How a reply is read, officially and tolerantly."""

    @abstractmethod
    def follows_schema(self, fields: dict[str, Any], *, letters: Collection[str], gold: Answer) -> bool:
        """Whether a JSON object is exactly what the prompt asks for. `gold` tells only the form of the answer."""

    @abstractmethod
    def official_values(self, item: Item, reading: Reading) -> Row:
        """An item's values by the official formulas: each mean's, and the precision and recall of each F1."""

    @abstractmethod
    def grounded(self, *, answer: Answer, gold: Answer) -> float:
        """The grounded score, from 0 to 1: was the answer right, with evidence? Every extra claim costs."""

    @abstractmethod
    def answer_credit(self, *, answer: Answer, gold: Answer) -> float:
        """The training reward for the option or count, from 0 to 1."""

    def interval_credit(self, *, answer: Answer, gold: Answer) -> float | None:
        """The training reward for the intervals, from 0 to 1, or None if the task has none."""
        return None

    @abstractmethod
    def random_answer(self, question: Question, rng: Random) -> Answer:
        """A well-formed answer drawn at random, which sets the level of chance."""

    @abstractmethod
    def chance(self, item: Item) -> Row:
        """The mean, over all of `random_answer`'s answers, of the values from which the main metric is made."""

    def item_metrics(self, item: Item, reading: Reading) -> Row:
        """An item's value for every metric. None leaves the item out of that metric's denominator."""
        row = self.official_values(item, reading)
        for metric in self.metrics:
            if metric.f1_of:
                precision, recall = (row.setdefault(name, None) for name in metric.f1_of)
                row[metric.name] = None if precision is None or recall is None else f1(precision, recall)
            row.setdefault(metric.name, None)
        return row

    def is_whole(self, answer: Answer, *, says_unseen: bool = False) -> bool:
        """Whether an answer has all its parts. A reply with fewer counts as unparsed.

        `says_unseen` is that the reply put the landmark out of view, where its question allows that.
        """
        return bool(answer)

    def system_text(self, question: Question) -> str:
        """The system prompt as it is sent."""
        return question.system_prompt

    def boxed_picture(self, place: int) -> int | None:
        """The picture, counted from 0, that holds the box of whoever chooses the option in `place`."""
        return None

    def rotated_media(self, media: Media, step: int) -> Media:
        """An item's media, once its options have moved up by `step` places."""
        return media

    def opened(self, item: Item) -> Item:
        """The item for probe=open: its options become every answer that the rules know, and are hidden."""
        raise NotImplementedError

    def reply_text(self, question: Question, answer: Answer) -> str:
        """An answer as a reply in the form that its question asks for."""
        return json.dumps(self.in_words(question, answer)) if question.open_ended else answer.to_text()

    def in_words(self, question: Question, answer: Answer) -> dict[str, Any]:
        """An answer as the JSON that an opened item asks for."""
        raise NotImplementedError
