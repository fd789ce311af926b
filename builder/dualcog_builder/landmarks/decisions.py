"""The log of a review's decisions, and their sum for each landmark."""

import hashlib
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, field_validator

from dualcog_builder.landmarks.records import Landmark
from dualcog_sim.scene import REVIEWER, Thing
from dualcog_tasks._io.journal import Journal
from dualcog_tasks.data.item import Item
from dualcog_tasks.errors import InputError

FORMAT = 1
_SAME_PLACE_M = 2


def review_folder(out: Path) -> Path:
    return out / "review"


class Labels(BaseModel):
    """A landmark's labels. Each is cleaned to one short line, because they go into prompts."""

    category: Annotated[str, Field(min_length=1, max_length=60)]
    kind: Annotated[str, Field(min_length=1, max_length=60)]
    description: Annotated[str, Field(min_length=1, max_length=240)]

    @field_validator("category", "kind", "description", mode="before")
    @classmethod
    def _one_line(cls, text: object) -> object:
        """Put the text on one line, without a leading article or a full stop, since prompts put "the" before it."""
        if not isinstance(text, str):
            return text
        line = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
        return re.sub(r"^(?:an?|the) ", "", line, flags=re.IGNORECASE).rstrip(". ")

    @field_validator("category")
    @classmethod
    def _as_a_name(cls, category: str) -> str:
        return re.sub("[ -]", "_", category.lower())

    def given_to(self, thing: Thing, by: str) -> Thing:
        """Return a copy of `thing` with these labels, credited to `by`."""
        return replace(thing, category=self.category, kind=self.kind, description=self.description, labelled_by=by)


class Judgement(BaseModel):
    """What a reviewer can say of a landmark, both in a request and in the log. Omitted fields change nothing."""

    model_config = ConfigDict(extra="forbid")

    verdict: Literal["keep", "drop", ""] | None = None
    labels: Labels | None = None
    part: str | None = None  # the name of the flight or item that `ruling` is about
    ruling: Literal["approve", "reject", ""] = ""


class Decision(Judgement):
    """One line of the log: a judgement, and the landmark that it is about."""

    format: int = FORMAT
    at: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    scene: str
    landmark: str
    place: tuple[FiniteFloat, FiniteFloat, FiniteFloat]  # so that it never applies to another object of the same id
    facing_deg: FiniteFloat | None = None
    labelled_by: str = REVIEWER
    plan: str = ""  # the `plan_hash` for which `ruling` holds


@dataclass(slots=True)
class LandmarkReview:
    """The sum of all decisions about one landmark, in which later ones override earlier ones."""

    verdict: str = ""
    facing_deg: float | None = None
    labels: Labels | None = None
    labelled_by: str = REVIEWER
    rulings: dict[str, str] = field(default_factory=dict)  # approve or reject, by the name of a flight or an item

    def applied_to(self, thing: Thing) -> Thing:
        """Return `thing` with the review's labels, if it has any."""
        return self.labels.given_to(thing, self.labelled_by) if self.labels else thing


class DecisionLog:
    """The decisions about the build in `out`, read from and appended to `review/decisions.jsonl`."""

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
        """Record a decision. It is on the disk when this returns."""
        self.journal.append(decision.model_dump(mode="json", exclude_defaults=True) | {"at": decision.at})
        self._decisions[decision.scene, decision.landmark].append(decision)

    def review_of(self, landmark: Landmark) -> LandmarkReview:
        """Sum up the decisions about this landmark, ignoring those made for another position or another plan."""
        review = LandmarkReview()
        for decision in self._decisions.get((landmark.scene, landmark.id), ()):
            is_elsewhere = math.dist(decision.place, landmark.thing.box.center) > _SAME_PLACE_M
            if is_elsewhere or (decision.part and decision.plan != plan_hash(landmark)):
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
        """The number of decisions that applied to none of the landmarks passed to `review_of` so far."""
        return sum(map(len, self._decisions.values())) - len(self._used)


def item_name(item: Item) -> str:
    """The name by which a ruling refers to an item: its task and variant, which editing a label does not change."""
    return item.id.removeprefix(f"{item.scene}_{item.landmark}_").rpartition("_")[0]


def plan_hash(landmark: Landmark) -> str:
    """A hash of the landmark's cameras and flights. It does not change with its labels or its front."""
    paths = [[float(value) for value in flight.poses[-1]] for flight in landmark.flights]
    eyes = sorted([float(value) for value in view.camera.position] for view in landmark.views.values())
    return hashlib.sha256(repr((paths, eyes)).encode()).hexdigest()[:12]
