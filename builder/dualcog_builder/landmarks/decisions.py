"""A review's decisions, as the lines of its log hold them, and the hashes that tie one to what was shown."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, field_validator

from dualcog_builder.landmarks.records import Landmark
from dualcog_sim.scene import REVIEWER, Thing
from dualcog_tasks.data.item import Item

FORMAT = 2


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

    @classmethod
    def of(cls, thing: Thing) -> "Labels":
        """The object's labels as they are, without the cleaning and the limits that new labels get."""
        return cls.model_construct(category=thing.category, kind=thing.kind, description=thing.description)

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
    undo: bool = False  # takes back the last verdict, front or labels that still stand


class EarlierLabels(BaseModel):
    """The labels that an edit replaced, and who gave them. The fields are a `Thing`'s."""

    category: str
    kind: str
    description: str
    labelled_by: str


class EarlierFront(BaseModel):
    """The front that a reviewer's front replaced."""

    facing_deg: FiniteFloat
    front_guessed: bool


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
    pictures: str = ""  # the `ring_hash` that was kept, or the `media_sha256` that was approved; format 1 has none
    shown_description: str = ""  # of a landmark that was kept
    shown_facing_deg: FiniteFloat | None = None  # of a rejected image item, since another front gives it other views
    # A build stores a landmark with its decisions applied, so the page needs these two to show what an undo leaves.
    earlier_labels: EarlierLabels | None = None
    earlier_front: EarlierFront | None = None


def item_name(item: Item) -> str:
    """The name by which a ruling refers to an item: its task and variant, which editing a label does not change."""
    return item.id.removeprefix(f"{item.scene}_{item.landmark}_").rpartition("_")[0]


def ring_hash(ring: Iterable[bytes]) -> str:
    """A hash of a landmark's eight pictures. It does not change with the side that is called the front."""
    return hashlib.sha256(b"".join(sorted(ring))).hexdigest()[:16]


def plan_hash(landmark: Landmark) -> str:
    """A hash of the landmark's cameras and flights. It does not change with its labels or its front."""
    paths = [[float(value) for value in flight.poses[-1]] for flight in landmark.flights]
    eyes = sorted([float(value) for value in view.camera.position] for view in landmark.views.values())
    return hashlib.sha256(repr((paths, eyes)).encode()).hexdigest()[:12]
