"""The goals that a mission can set: one class for each `skill` of the YAML format."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dualcog_tasks.missions.fields import XY, Name, Strict, Text

OwnSide = Literal["front", "right", "back", "left"]
Compass = Literal["north", "east", "south", "west"]


class GoTo(Strict):
    skill: Literal["go_to"]
    target: Name | None = None
    at: XY | None = None
    within_m: float = Field(default=10, ge=2)

    @model_validator(mode="after")
    def _has_one_end(self) -> Self:
        if (self.target is None) == (self.at is None):
            raise ValueError("give either `target` or `at`")
        return self


class Search(Strict):
    skill: Literal["search"]
    target: Name


class Photograph(Strict):
    skill: Literal["photograph"]
    targets: Annotated[tuple[Name, ...], Field(min_length=1, max_length=50)]
    what: Text  # the words for them, which need not give their number away
    decoys: tuple[Name, ...] = ()


class Follow(Strict):
    skill: Literal["follow"]
    target: Name
    seconds: float = Field(default=60, ge=5, le=3600)
    within_m: float = Field(default=25, ge=5)


class Count(Strict):
    skill: Literal["count"]
    targets: tuple[Name, ...]
    what: Text
    decoys: tuple[Name, ...] = ()


class Inspect(Strict):
    skill: Literal["inspect"]
    target: Name
    side: OwnSide | Compass


class LandOn(Strict):
    skill: Literal["land"]
    target: Name
    what: Text | None = None
    within_m: float = Field(default=4, ge=1)


class Avoid(Strict):
    """Without a target, it asks for a flight without a collision."""

    skill: Literal["avoid"]
    target: Name | None = None
    within_m: float = Field(default=15, gt=0)


Goal = Annotated[GoTo | Search | Photograph | Follow | Count | Inspect | LandOn | Avoid, Field(discriminator="skill")]
Goals = Annotated[tuple[Goal, ...], Field(min_length=1, max_length=50)]


def names_in(goal: Goal) -> tuple[str, ...]:
    if isinstance(goal, Photograph | Count):
        return (*goal.targets, *goal.decoys)
    return (goal.target,) if goal.target else ()
