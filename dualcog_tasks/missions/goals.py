"""The goals that a mission can set: one class for each `skill` of the YAML format."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dualcog_tasks.missions.fields import XY, Name, Strict, Text, if_set

OwnSide = Literal["front", "right", "back", "left"]
Compass = Literal["north", "east", "south", "west"]


class GoTo(Strict):
    """Fly to within `within_m` of a target, or of the position `at`."""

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
    """Find one target, and photograph it from any angle."""

    skill: Literal["search"]
    target: Name


class Photograph(Strict):
    """Photograph each of the targets from above, and none of the decoys."""

    skill: Literal["photograph"]
    targets: Annotated[tuple[Name, ...], Field(min_length=1, max_length=50)]
    what: Text  # the words for them, which need not give their number away
    decoys: tuple[Name, ...] = ()


class Follow(Strict):
    """Keep a target near and in the picture for a time."""

    skill: Literal["follow"]
    target: Name
    seconds: float = Field(default=60, ge=5, le=3600)
    within_m: float = Field(default=25, ge=5)


class Count(Strict):
    """See all the targets and decoys, and report the number of targets."""

    skill: Literal["count"]
    targets: tuple[Name, ...]
    what: Text
    decoys: tuple[Name, ...] = ()


class Inspect(Strict):
    """Photograph a target from one of its own sides, or from a compass point."""

    skill: Literal["inspect"]
    target: Name
    side: OwnSide | Compass


class TwoSides(Strict):
    """Have two drones photograph a target, each from one of the `sides`, within `within_s` of each other."""

    skill: Literal["two_sides"]
    target: Name
    sides: tuple[OwnSide | Compass, OwnSide | Compass]
    within_s: float = Field(default=3, gt=0)

    @model_validator(mode="after")
    def _has_two_sides(self) -> Self:
        if self.sides[0] == self.sides[1]:
            raise ValueError("give two different `sides`")
        return self

    @property
    def halves(self) -> list[Inspect]:
        return [Inspect(skill="inspect", target=self.target, side=side) for side in self.sides]


class LandOn(Strict):
    """Land on a target. `what` replaces its description in the instruction."""

    skill: Literal["land"]
    target: Name
    what: Text | None = None
    within_m: float = Field(default=4, ge=1)


class Avoid(Strict):
    """Stay `within_m` away from a target, or from all `targets`, which `what` describes. Without any, hit nothing."""

    skill: Literal["avoid"]
    target: Name | None = None
    within_m: float = Field(default=15, gt=0)
    targets: tuple[Name, ...] = if_set((), max_length=100)
    what: Text | None = if_set(None)

    @model_validator(mode="after")
    def _has_words(self) -> Self:
        if bool(self.targets) != bool(self.what) or (self.targets and self.target):
            raise ValueError("give either `target`, or both `targets` and `what`")
        return self


Goal = Annotated[
    GoTo | Search | Photograph | Follow | Count | Inspect | TwoSides | LandOn | Avoid, Field(discriminator="skill")
]
Goals = Annotated[tuple[Goal, ...], Field(min_length=1, max_length=50)]


def names_in(goal: Goal) -> tuple[str, ...]:
    """Return the names of the props and landmarks that a goal refers to, decoys included."""
    if isinstance(goal, Photograph | Count):
        return (*goal.targets, *goal.decoys)
    if isinstance(goal, Avoid) and goal.targets:
        return goal.targets
    return (goal.target,) if goal.target else ()
