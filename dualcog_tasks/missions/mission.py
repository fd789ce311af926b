"""The schema of a mission, in YAML and in a log. Positions are in the world's own coordinates, in metres."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import Field, field_validator, model_validator

from dualcog_sim.geometry import Array, OrientedBox, Point, turn_about_z
from dualcog_sim.places.source import Crop, Up
from dualcog_sim.worlds.kinds.kind import COLOURS
from dualcog_sim.worlds.props import Shape
from dualcog_tasks.missions.events import DroneFailure, Event, Wind
from dualcog_tasks.missions.fields import XY, Name, Spot, Strict, Text, if_set
from dualcog_tasks.missions.goals import Avoid, Compass, Goal, Goals, OwnSide

FORMAT = 2
"""The newest format of missions and their records. One that needs nothing of it is stored as format 1."""
MOST_DRONES = 8
TOWNS = 10
"""The number of towns that the missions of one seed are spread over."""
Controls = Literal["full", "basic"]
Control = Literal["central", "peers"]
Dynamics = Literal["none", "inertia"]
Latency = Annotated[float, Field(ge=0, le=600)] | Literal["measured"]
BATTERY_WH = 23.0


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
    is_scan: bool = if_set(False)  # of a simulator's level, so that nothing may be added to it

    @model_validator(mode="after")
    def _is_one_place(self) -> Self:
        if (self.town is None) == (self.scene is None):
            raise ValueError("give either `town` or `scene`")
        return self


class Conditions(Strict):
    """Light, fog, wind (towards the east and the north) and the standard deviation of position readings."""

    night: bool = False
    visibility_m: float = Field(default=900, ge=5)
    wind_mps: Wind = (0, 0)
    noise_m: float = Field(default=0, ge=0, le=50)


class Start(Strict):
    """The drone's first pose. The heading is clockwise from north, and a negative tilt looks down."""

    at: Spot
    heading_deg: float = 0
    tilt_deg: float = Field(default=-35, ge=-90, le=20)


class Team(Strict):
    """The drones besides the first, and how all are commanded. `radio_m` and `loss` are of peers' messages."""

    starts: Annotated[tuple[Start, ...], Field(max_length=MOST_DRONES - 1)] = ()
    control: Control = "central"
    radio_m: float = Field(default=150, ge=0)
    loss: float = Field(default=0.1, ge=0, le=1)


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
        stops, reached_m = _way(self.at, self.route)
        length_m = max(reached_m[-1], 1e-9)
        gone_m = length_m - np.abs(self.speed_mps * times_s % (2 * length_m) - length_m)
        return np.column_stack([np.interp(gone_m, reached_m, axis) for axis in stops.T])

    def yaw_at(self, time_s: float) -> float:
        """Return its yaw at a time: along its route while it moves, and otherwise from `heading_deg`."""
        x, y, _ = np.diff(self.places_at(np.array([time_s, time_s + 0.2])), axis=0)[0]
        return math.degrees(math.atan2(y, x)) if x or y else compass_deg(self.heading_deg)


@lru_cache(maxsize=1024)
def _way(at: Spot, route: tuple[Spot, ...]) -> tuple[Array, Array]:
    """Return a prop's stops, and the distance along them to each."""
    stops = np.array([at, *route])
    return stops, np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(stops, axis=0), axis=1))])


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

    format: int = 1
    id: Name
    family: Name = "custom"
    world: World
    conditions: Conditions = Conditions()
    start: Start
    budget: Budget = Budget()
    controls: Controls = "full"
    ceiling_m: float = Field(default=70, gt=0)  # above the surface under the start
    range_m: float = Field(default=250, gt=0, le=2000)  # the geofence, around each drone's start
    no_fly: tuple[Zone, ...] = ()
    props: Annotated[tuple[Prop, ...], Field(max_length=100)] = ()
    instruction: Text | None = None
    goals: Goals
    change: GoalChange | None = None
    events: tuple[Event, ...] = if_set((), max_length=50)
    team: Team | None = if_set(None)
    latency: Latency = if_set(0)  # simulated seconds for each decision
    dynamics: Dynamics = if_set("none")
    battery_wh: float = if_set(BATTERY_WH, gt=0, le=10_000)
    computer_w: float = if_set(0, ge=0, le=10_000)

    @property
    def starts(self) -> tuple[Start, ...]:
        return self.start, *(self.team.starts if self.team else ())

    @property
    def has_inertia(self) -> bool:
        return self.dynamics == "inertia"

    @property
    def fixed_latency_s(self) -> float:
        return 0.0 if self.latency == "measured" else self.latency

    @property
    def least_format(self) -> int:
        """The oldest format that can hold it, so that older releases read what they can fly and refuse the rest."""
        goals = (*self.goals, *(self.change.goals if self.change else ()))
        has_new_goal = any(isinstance(goal, Avoid) and goal.targets for goal in goals)
        has_power = self.has_inertia or self.computer_w or self.battery_wh != BATTERY_WH
        is_new = self.events or self.team or self.latency or has_power or has_new_goal or self.world.is_scan
        return FORMAT if is_new else 1

    def fails_at_s(self, drone: int) -> float:
        """The time at which a drone, counted from 0, fails. It is infinite if it never does."""
        failures = (event for event in self.events if isinstance(event, DroneFailure) and event.drone == drone + 1)
        return min((event.after_s for event in failures), default=math.inf)

    def adjusted(self, settings: Mapping[str, Any]) -> Self:
        """A copy with the settings of a run, which are fields of the mission or of its team."""
        own = {name: value for name, value in settings.items() if name not in Team.model_fields}
        team = self.team and self.team.model_copy(update={name: settings[name] for name in settings.keys() - own})
        changed = self.model_copy(update=own | {"team": team})
        return changed.model_copy(update={"format": changed.least_format})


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
