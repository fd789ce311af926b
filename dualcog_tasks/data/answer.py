"""An answer, ground truth or predicted, and its JSON form, which is the reply that the prompts ask for."""

import json
import math
from dataclasses import dataclass
from typing import Any

Box = tuple[float, float, float, float]
"""x1, y1, x2, y2 as fractions of width and height, from the top left."""

Interval = tuple[float, float]
"""Start and end in seconds."""


@dataclass(frozen=True, slots=True)
class Event:
    """A behaviour option and the times at which it was flown."""

    option_id: str
    intervals: tuple[Interval, ...] = ()


@dataclass(frozen=True, slots=True)
class Answer:
    """The ground truth of an item, or a model's prediction. It is false if no field is set.

    Image tasks use `option_ids` and `box`, behaviour tasks `events`, and visibility `count` and `intervals`.
    """

    option_ids: tuple[str, ...] = ()
    box: Box | None = None
    events: tuple[Event, ...] = ()
    count: int | None = None
    intervals: tuple[Interval, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.option_ids or self.box or self.events or self.intervals) or self.count is not None

    @property
    def chosen_ids(self) -> set[str]:
        """The ids of the options that the answer names, in an image task or a behaviour task."""
        return {*self.option_ids, *(event.option_id for event in self.events)}

    def to_json(self) -> dict[str, Any] | None:
        """The answer in the schema of the prompt, or None if it holds nothing."""
        if not self:
            return None
        if self.count is not None or self.intervals:
            return {"visible_count": self.count, "visible_intervals_sec": _pairs(self.intervals)}
        if self.events:
            events = [{"option_id": e.option_id, "intervals_sec": _pairs(e.intervals)} for e in self.events]
            return {"answers": events}
        box = list(self.box) if self.box else None
        if len(self.option_ids) > 1:
            return {"answer_option_ids": list(self.option_ids), "bbox_xyxy_norm": box}
        return {"answer_option_id": next(iter(self.option_ids), None), "bbox_xyxy_norm": box}

    def to_text(self) -> str:
        """Return the answer as compact JSON text, as datasets store it and as an ideal reply gives it."""
        return json.dumps(self.to_json(), separators=(",", ":"))

    @classmethod
    def from_text(cls, text: str) -> "Answer":
        """Return the answer that `to_text` wrote. This is for stored answers; the scorers read models' replies."""
        return cls.from_json(json.loads(text))

    @classmethod
    def from_json(cls, fields: dict[str, Any] | None) -> "Answer":
        """Return the answer that `to_json` gave. None gives an empty answer."""
        fields = fields or {}
        single = [fields["answer_option_id"]] if fields.get("answer_option_id") else []
        box = fields.get("bbox_xyxy_norm")
        return cls(
            option_ids=tuple(fields.get("answer_option_ids", single)),
            box=(box[0], box[1], box[2], box[3]) if box else None,
            events=tuple(Event(e["option_id"], _intervals(e["intervals_sec"])) for e in fields.get("answers", ())),
            count=fields.get("visible_count"),
            intervals=_intervals(fields.get("visible_intervals_sec", ())),
        )


def _pairs(intervals: tuple[Interval, ...]) -> list[list[float | str]]:
    # The official reader lets NaN and Infinity through. JSON has no such numbers, so they become text.
    return [[t if math.isfinite(t) else json.dumps(t) for t in interval] for interval in intervals]


def _intervals(pairs: Any) -> tuple[Interval, ...]:
    return tuple((float(start), float(end)) for start, end in pairs)
