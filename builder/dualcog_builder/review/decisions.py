"""The log of a build's review, and what it adds up to."""

import hashlib
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, field_validator

from dualcog_builder.records import Landmark
from dualcog_sim.scene import REVIEWER, Thing
from dualcog_tasks._io.journal import Journal
from dualcog_tasks.errors import InputError

FORMAT = 1
_SAME_PLACE_M = 2


def review_folder(out: Path) -> Path:
    return out / "review"


class Labels(BaseModel):
    """They go into prompts, so each is one short line. A description follows "the"."""

    category: Annotated[str, Field(min_length=1, max_length=60)]
    kind: Annotated[str, Field(min_length=1, max_length=60)]
    description: Annotated[str, Field(min_length=1, max_length=240)]

    @field_validator("category", "kind", "description", mode="before")
    @classmethod
    def _one_line(cls, text: object) -> object:
        if not isinstance(text, str):
            return text
        line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
        return re.sub(r"^(?:an?|the) ", "", line, flags=re.IGNORECASE).rstrip(". ")

    @field_validator("category")
    @classmethod
    def _as_a_name(cls, category: str) -> str:
        return re.sub("[ -]", "_", category.lower())

    def given_to(self, thing: Thing, by: str) -> Thing:
        return replace(thing, category=self.category, kind=self.kind, description=self.description, labelled_by=by)


class Decision(BaseModel):
    """One line of the log. What it leaves out stays as it was."""

    model_config = ConfigDict(extra="forbid")

    format: int = FORMAT
    at: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    scene: str
    landmark: str
    place: tuple[FiniteFloat, FiniteFloat, FiniteFloat]  # so that it never falls on another thing of the same id
    verdict: Literal["keep", "drop", ""] | None = None
    facing_deg: FiniteFloat | None = None
    labels: Labels | None = None
    labelled_by: str = REVIEWER
    part: str | None = None  # a flight's or an item's name
    plan: str = ""
    ruling: Literal["approve", "reject", ""] = ""


@dataclass(slots=True)
class Review:
    verdict: str = ""
    facing_deg: float | None = None
    labels: Labels | None = None
    labelled_by: str = REVIEWER
    rulings: dict[str, str] = field(default_factory=dict)

    def applied_to(self, thing: Thing) -> Thing:
        return self.labels.given_to(thing, self.labelled_by) if self.labels else thing


class DecisionLog:
    def __init__(self, out: Path) -> None:
        self.journal = Journal(review_folder(out) / "decisions.jsonl", FORMAT)
        self._decisions: dict[tuple[str, str], list[Decision]] = defaultdict(list)
        self._used: set[int] = set()
        for line, record in self.journal.read():
            try:
                decision = Decision.model_validate(record)
            except ValidationError as error:
                cause = f"{'.'.join(map(str, error.errors()[0]['loc']))}: {error.errors()[0]['msg']}"
                raise InputError(f"{self.journal.path}, line {line}: {cause}; mend or remove that line") from error
            self._decisions[decision.scene, decision.landmark].append(decision)

    def add(self, decision: Decision) -> None:
        self.journal.append(decision.model_dump(mode="json", exclude_defaults=True) | {"at": decision.at})
        self._decisions[decision.scene, decision.landmark].append(decision)

    def review_of(self, landmark: Landmark) -> Review:
        review = Review()
        for decision in self._decisions.get((landmark.scene, landmark.id), ()):
            is_elsewhere = math.dist(decision.place, landmark.thing.box.center) > _SAME_PLACE_M
            if is_elsewhere or (decision.part and decision.plan != plan_stamp(landmark)):
                continue
            self._used.add(id(decision))
            if decision.verdict is not None:
                review.verdict = decision.verdict
            if decision.facing_deg is not None:
                review.facing_deg = decision.facing_deg
            if decision.labels:
                review.labels, review.labelled_by = decision.labels, decision.labelled_by
            if decision.part:
                review.rulings[decision.part] = decision.ruling
        return review

    def unused(self) -> int:
        """How many decisions fitted none of the landmarks asked about so far."""
        return sum(map(len, self._decisions.values())) - len(self._used)


def plan_stamp(landmark: Landmark) -> str:
    """Changes with the views and flights, but not with the labels or the front."""
    paths = [[float(value) for value in flight.poses[-1]] for flight in landmark.flights]
    eyes = sorted([float(value) for value in view.camera.position] for view in landmark.views.values())
    return hashlib.sha256(repr((paths, eyes)).encode()).hexdigest()[:12]
