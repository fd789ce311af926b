"""The schema of a mission, in YAML and in a log. Positions are in the world's own coordinates, in metres."""

import math
from typing import Annotated, Literal, Self, get_args

import numpy as np
from pydantic import Field, field_validator, model_validator

from dualcog_sim.geometry import Array, OrientedBox, Point, turn_about_z
from dualcog_sim.places.source import Crop, Up
from dualcog_sim.worlds.kinds.kind import COLOURS
from dualcog_sim.worlds.props import Shape
from dualcog_tasks.missions.fields import XY, Name, Spot, Strict, Text
from dualcog_tasks.missions.goals import Compass, Goal, Goals, OwnSide

FORMAT = 1
TOWNS = 10
"""The number of towns that the missions of one seed are spread over."""
Controls = Literal["full", "basic"]


def compass_deg(angle_deg: float) -> float:
    """Convert a yaw (counterclockwise from east) to a heading (clockwise from north), or the reverse."""
    return (90 - angle_deg) % 360


class World(Strict):
    """Where a mission is flown: a procedural town, seeded by its name, or a scene file with `dualcog build`'s flags."""

    town: Name | None = None
    setting: Literal["urban", "rural"] = "urban"
    scene: str | None = None
    unit_m: Annotated[float, Field(gt=0)] | None = None
    up: Up | None = None
    crop: Crop | None = None
    thin: int = Field(default=1, ge=1)
    district: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _is_one_place(self) -> Self:
        if (self.town is None) == (self.scene is None):
            raise ValueError("give either `town` or `scene`")
        return self


class Conditions(Strict):
    """Light, fog, wind (towards the east and the north) and the standard deviation of position readings."""

    night: bool = False
    visibility_m: float = Field(default=900, ge=5)
    wind_mps: tuple[Annotated[float, Field(ge=-3, le=3)], Annotated[float, Field(ge=-3, le=3)]] = (0, 0)
    noise_m: float = Field(default=0, ge=0, le=50)


class Start(Strict):
    """The drone's first pose. The heading is clockwise from north, and a negative tilt looks down."""

    at: Spot
    heading_deg: float = 0
    tilt_deg: float = Field(default=-35, ge=-90, le=20)


class Budget(Strict):
    """The steps and the simulated seconds that a flight may use. It ends when either runs out."""

    steps: int = Field(default=40, ge=1, le=2000)
    seconds: float = Field(default=240, gt=0, le=7200)


class Zone(Strict):
    """A circular no-fly zone, at every height."""

    at: XY
    radius_m: float = Field(gt=0)


class Prop(Strict):
    """An object that a mission adds to its world. It stands still, unless it has a route."""

    name: Name
    shape: Shape
    at: Spot
    colour: str = "red"
    heading_deg: float = 0
    route: Annotated[tuple[Spot, ...], Field(max_length=500)] = ()  # from `at` along these, and back again, for ever
    speed_mps: float = Field(default=3, gt=0, le=15)

    @field_validator("colour")
    @classmethod
    def _is_known(cls, colour: str) -> str:
        if colour not in COLOURS:
            raise ValueError(f"choose one of {', '.join(COLOURS)}")
        return colour

    def places_at(self, times_s: Array) -> Array:
        """Return its position at each of these times."""
        stops = np.array([self.at, *self.route])
        reached_m = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(stops, axis=0), axis=1))])
        length_m = max(reached_m[-1], 1e-9)
        gone_m = length_m - np.abs(self.speed_mps * times_s % (2 * length_m) - length_m)
        return np.column_stack([np.interp(gone_m, reached_m, axis) for axis in stops.T])

    def yaw_at(self, time_s: float) -> float:
        """Return its yaw at a time: along its route while it moves, and otherwise from `heading_deg`."""
        x, y, _ = np.diff(self.places_at(np.array([time_s, time_s + 0.2])), axis=0)[0]
        return math.degrees(math.atan2(y, x)) if x or y else compass_deg(self.heading_deg)


class GoalChange(Strict):
    """New goals, which replace the first ones `after_s` seconds into the flight."""

    after_s: float = Field(gt=0)
    goals: Goals
    instruction: Text | None = None


class Target(Strict):
    """The prop or landmark that a name stands for, with its 3D bounding box at the start."""

    description: str
    instance_id: int
    center: Point
    size: Point
    yaw_deg: float
    is_landmark: bool

    @property
    def box(self) -> OrientedBox:
        return OrientedBox(self.center, self.size, self.yaw_deg)

    def bearing_deg(self, side: OwnSide | Compass) -> float:
        """Return the yaw from the target's centre towards that side."""
        own = get_args(OwnSide)
        return self.yaw_deg - 90 * own.index(side) if side in own else compass_deg(90 * get_args(Compass).index(side))


class Mission(Strict):
    """A mission as it is written. docs/writing-missions.md describes each field."""

    format: int = FORMAT
    id: Name
    family: Name = "custom"
    world: World
    conditions: Conditions = Conditions()
    start: Start
    budget: Budget = Budget()
    controls: Controls = "full"
    ceiling_m: float = Field(default=70, gt=0)  # above the surface under the start
    range_m: float = Field(default=250, gt=0, le=2000)  # the geofence, around the start
    no_fly: tuple[Zone, ...] = ()
    props: Annotated[tuple[Prop, ...], Field(max_length=100)] = ()
    instruction: Text | None = None
    goals: Goals
    change: GoalChange | None = None


class Briefing(Mission):
    """A mission placed in its world: all positions have heights, all names targets and all goals an instruction."""

    ground_m: float
    targets: dict[str, Target]

    @property
    def origin(self) -> Array:
        """The point of the surface under the start, from which the pilot's coordinates count."""
        return np.array([*self.start.at[:2], self.ground_m])

    def assignment_at(self, time_s: float) -> tuple[str, tuple[Goal, ...]]:
        """Return the instruction and the goals that are in force at a time."""
        current = self.change if self.change and time_s >= self.change.after_s else self
        return str(current.instruction), current.goals

    def centers_at(self, name: str, times_s: Array) -> Array:
        """Return a target's centre at each of these times."""
        mover = next((prop for prop in self.props if prop.name == name and prop.route), None)
        moved = mover.places_at(times_s) - mover.at if mover else np.zeros((len(times_s), 3))
        return np.asarray(moved + self.targets[name].center)

    def distances_m(self, name: str, points: Array, times_s: Array) -> Array:
        """Return the level distance from each point, at its time, to a landmark's box or to the middle of a prop."""
        target = self.targets[name]
        offsets = np.abs((points - self.centers_at(name, times_s)) @ turn_about_z(-target.yaw_deg))
        outside = (offsets - target.is_landmark * np.array(target.size) / 2).clip(0)
        return np.asarray(np.hypot(outside[:, 0], outside[:, 1]))
