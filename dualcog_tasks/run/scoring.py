"""Give one reply its three scores: official, diagnostic and grounded."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

from dualcog_tasks.data.item import Factors, Item
from dualcog_tasks.scorers.diagnostic.reading import read_diagnostic
from dualcog_tasks.scorers.metrics import Row
from dualcog_tasks.scorers.official import read_official
from dualcog_tasks.scorers.reply import Reading, Reply
from dualcog_tasks.scorers.thinking import split_thinking
from dualcog_tasks.tasks import TASKS

_FEW_BRACKETS = 40
_OPTIONAL = ("says_unseen", "factors")
Status = Literal["failed", "truncated", "empty", "unparsed", "parsed"]
STATUSES: tuple[Status, ...] = ("failed", "truncated", "empty", "unparsed", "parsed")
"""A reply has the first of these that applies. "unparsed" is by the official reading, and may be partial."""


@dataclass(frozen=True, slots=True)
class Scored:
    """One reading of a reply, with the item's metrics by the official formulas."""

    answer: dict[str, Any] | None
    metrics: Row
    repairs: tuple[str, ...] = ()
    abstentions: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class ItemScore:
    """All scores of one reply. It is plain data, so that hosts can store it and pass it between processes."""

    id: str
    task: str
    cluster: str
    status: Status
    official: Scored | None  # None for an open-ended question, which the official parser cannot read
    diagnostic: Scored
    grounded: float
    chosen: tuple[int, ...] = ()  # the diagnostic reading's options, by their places before any rotation
    box_numbers: tuple[float, ...] = ()
    image_size: tuple[int, ...] = ()
    says_unseen: bool = False  # by the diagnostic reading, the reply puts the landmark out of view
    factors: Factors = field(default_factory=dict, hash=False)  # the item's

    @property
    def is_cut_thought(self) -> bool:
        """Whether the token limit ended the reply while the model was still thinking."""
        return self.status == "truncated" and "unfinished_thinking" in self.diagnostic.abstentions

    def to_json(self) -> dict[str, Any]:
        """The scores as JSON. `says_unseen` and `factors` are left out where they say nothing."""
        official = _scored_json(self.official) if self.official else None
        fields = {name: value for name in self.__slots__ if (value := getattr(self, name)) or name not in _OPTIONAL}
        return fields | {"official": official, "diagnostic": _scored_json(self.diagnostic)}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "ItemScore":
        readings: dict[str, Any] = {
            name: fields[name] and Scored(**fields[name]) for name in ("official", "diagnostic")
        }
        return cls(**{name: fields[name] for name in cls.__slots__ if name in fields} | readings)


def _scored_json(scored: Scored) -> dict[str, Any]:
    return {name: getattr(scored, name) for name in scored.__slots__}


def score_reply(*, item: Item, reply: Reply, model: str = "", box_format: str = "auto") -> ItemScore:
    """Give a reply its official, diagnostic and grounded scores. It never raises on a reply.

    `model` and `box_format` tell the diagnostic reading the scale of a box, and bear on nothing else.
    """
    if sum(map((reply.text or "").count, "[{")) <= _FEW_BRACKETS:
        return _score(item, reply, model, box_format)
    with ThreadPoolExecutor(1) as pool:  # deep JSON needs an empty stack, or its score would depend on the caller
        return pool.submit(_score, item, reply, model, box_format).result()


def _score(item: Item, reply: Reply, model: str, box_format: str) -> ItemScore:
    question, task = item.question, TASKS[item.task]
    text = None if reply.is_too_long else reply.text
    official = None if question.open_ended else read_official(text, task.reader.official)
    diagnostic = read_diagnostic(reply, question, task.reader, model=model, box_format=box_format)
    metrics = task.item_metrics(item, diagnostic)
    is_alike = official and (official.answer, official.failed) == (diagnostic.answer, diagnostic.failed)
    return ItemScore(
        id=item.id,
        task=item.task,
        cluster=item.cluster,
        status=_status(reply, official or diagnostic, item, diagnostic.says_unseen),
        official=_scored(official, metrics if is_alike else task.item_metrics(item, official)) if official else None,
        diagnostic=_scored(diagnostic, metrics),
        grounded=task.grounded(answer=diagnostic.answer, gold=item.answer),
        chosen=_chosen(item, diagnostic),
        box_numbers=diagnostic.box_numbers,
        image_size=question.image_sizes[-1] if question.image_sizes else (),
        says_unseen=diagnostic.says_unseen,
        factors=item.factors,
    )


def _scored(reading: Reading, metrics: Row) -> Scored:
    return Scored(reading.answer.to_json(), metrics, reading.repairs, reading.abstentions)


def _status(reply: Reply, reading: Reading, item: Item, says_unseen: bool) -> Status:
    if reply.text is None or reply.is_too_long:
        return "failed"
    # A file of predictions has no finish reason, but a thinking block left open tells the same.
    if reply.truncated or split_thinking(reply.text)[1]:
        return "truncated"
    if not reply.text.strip():
        return "empty"
    return "parsed" if TASKS[item.task].is_whole(reading.answer, says_unseen=says_unseen) else "unparsed"


def _chosen(item: Item, reading: Reading) -> tuple[int, ...]:
    """The places of the chosen options, as they were before any rotation."""
    ids = reading.answer.chosen_ids
    options = item.question.options
    return tuple(sorted((n + item.rotation) % len(options) for n, option in enumerate(options) if option.id in ids))
