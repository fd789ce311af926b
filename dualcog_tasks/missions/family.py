"""What a family's module is written with: `Family`, and `Site` for placing a start, props and waypoints."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from dualcog_sim.geometry import Array, turn_about_z, yaw_pitch_deg
from dualcog_sim.scene import Thing
from dualcog_sim.seeds import Rng, pick
from dualcog_sim.worlds.land import RIVER_HALF_WIDTH_M, ROAD_M, Land
from dualcog_tasks.missions.fields import XY
from dualcog_tasks.missions.goals import Goal
from dualcog_tasks.missions.judge import GoalResult
from dualcog_tasks.missions.mission import MOST_DRONES, Prop, Start, compass_deg
from dualcog_tasks.missions.record import Record

if TYPE_CHECKING:  # it needs the sim extra
    from dualcog_tasks.missions.arena import Arena

_TRIES, _RIVER_TRIES = 200, 300
_APART_M = 16  # over twice `rules.REACH_M`, so that no photograph can find two props
_RING = np.array([(math.cos(angle), math.sin(angle)) for angle in np.arange(12) * math.pi / 6])
_DISC = np.vstack([_RING, 0.66 * _RING, 0.33 * _RING, (0, 0)])
_TALLEST_LANDMARK_M, _START_RING_M = 35, 11
COMPASS_POINTS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")


@dataclass(frozen=True, slots=True)
class MissionLayout:
    """The part of a mission that its family draws at random, before conditions are applied."""

    start: Start
    goals: tuple[Goal, ...]
    hint: str = ""  # follows the sentences that state the goals
    props: tuple[Prop, ...] = ()
    other_starts: tuple[Start, ...] = ()  # of a team's family: enough for the largest team


@dataclass(frozen=True, slots=True)
class Family:
    """All that is particular to one family of missions."""

    draw: Callable[["Site"], MissionLayout]
    """Draws one layout with `site.rng`. If it raises `NoRoom`, it is called again with another random stream."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Fields of `Mission` that all its missions share, such as `budget` or `controls`."""
    needs_town: bool = False
    """Whether it uses a town's river or roads, which a user's scene does not have."""
    excluded_conditions: tuple[str, ...] = ()
    """The conditions that its missions never get."""
    default_condition: str | None = None
    """The condition of its missions when the user lists none. With None, they cycle through all that they can have."""
    metrics: Mapping[str, Callable[[Record, Sequence[GoalResult]], float | None]] = field(default_factory=dict)
    """Its own metrics, each from 0 to 1. One called `score` takes the place of `progress` in `total`."""
    is_urban: bool = False
    """Whether it is flown in the urban towns only."""
    least_drones: int = 0
    """For a family of teams, the fewest drones that can do the job."""


class NoRoom(Exception):
    """This random draw does not fit the world, so another must be tried."""


class Site:
    """A world and a random stream, with the means to find free places in it. Each raises `NoRoom` if it finds none."""

    def __init__(self, arena: "Arena", rng: Rng) -> None:
        self.arena, self.rng = arena, rng

    @property
    def land(self) -> Land:
        """The town's terrain, river and roads. Raises `NoRoom` in a user's scene."""
        if self.arena.land is None:
            raise NoRoom
        return self.arena.land

    def near(self, middle: Array, least_m: float, most_m: float, fits: Callable[[Array], bool] | None = None) -> Array:
        """Draw a level position in the world, between `least_m` and `most_m` from `middle`, that `fits`."""
        for _ in range(_TRIES):
            spot = (middle[:2] + self.rng.uniform(least_m, most_m) * unit_vector(self.rng.uniform(0, 360))).round()
            if self._is_inside(spot) and (fits is None or fits(spot)):
                return np.asarray(spot)
        raise NoRoom

    def middle(self) -> Array:
        """Return the level position of a random landmark, as a place to lay a mission out around."""
        return np.array(pick(self.rng, self.arena.landmarks).box.center[:2])

    def landmarks(self, *, with_front: bool = False) -> list[Thing]:
        """Return the landmarks that have a unique description and are low enough to fly over.

        `with_front` leaves out those that look the same from several sides.
        """
        things = self.arena.landmarks
        descriptions = [thing.description for thing in things]
        unique = [t for t in things if descriptions.count(t.description) == 1 and t.box.size[2] < _TALLEST_LANDMARK_M]
        if not (fitting := [thing for thing in unique if thing.symmetry == 1 or not with_front]):
            raise NoRoom
        return fitting

    def is_open(self, spot: Array, radius_m: float) -> bool:
        """Whether the ground within `radius_m` of a spot is level, dry and off the roads, with nothing on it."""
        tops, land = self.arena.airspace.top_m(spot + radius_m * _DISC), self.arena.land
        if not np.isfinite(tops).all() or np.ptp(tops) > 0.8:
            return False
        if land is None:
            return True
        is_dry = abs(spot[1] - land.river_y(spot[0])) > RIVER_HALF_WIDTH_M + 3 + radius_m
        is_off_road = all(
            abs(spot[axis] - road) > ROAD_M / 2 + radius_m for axis in (0, 1) for road in land.roads(axis)
        )
        return bool(is_dry and is_off_road and tops.max() < land.height_m(*spot) + 0.8)

    def top_m(self, spot: Array, radius_m: float = 0) -> float:
        """Return the height of the highest surface within `radius_m` of a spot."""
        return round(float(self.arena.airspace.top_m(spot + radius_m * _DISC).max()), 2)

    def start(self, spot: Array, facing: Array | None = None, height_m: float = 28, tilt_deg: float = -35) -> Start:
        """Return a start `height_m` above a spot. It faces the position `facing`, or else a random way.

        The spot must be on low ground, with free air around the drone.
        """
        z = self.top_m(spot) + height_m
        if self.top_m(spot, 12) > z - 8 or self.top_m(spot) > self.arena.airspace.top_m(spot + 15 * _DISC).min() + 4:
            raise NoRoom
        yaw_deg = self.rng.uniform(0, 360) if facing is None else bearing_deg(spot, facing)
        return Start(at=(*xy(spot), round(z, 1)), heading_deg=round(compass_deg(yaw_deg)), tilt_deg=tilt_deg)

    def starts_around(self, first: Start) -> tuple[Start, ...]:
        """Return starts for the rest of the largest team, in a ring around the first and facing outwards."""
        bearings = [360 * 3 * number / (MOST_DRONES - 1) % 360 for number in range(MOST_DRONES - 1)]
        spots = [first.at[:2] + _START_RING_M * unit_vector(bearing) for bearing in bearings]
        if max(self.top_m(spot, 4) for spot in spots) > first.at[2] - 4:
            raise NoRoom
        return tuple(
            Start(at=(*xy(spot), first.at[2]), heading_deg=round(compass_deg(bearing)), tilt_deg=first.tilt_deg)
            for spot, bearing in zip(spots, bearings, strict=True)
        )

    def open_spots(self, middle: Array, count: int, least_m: float, most_m: float, room_m: float = 4) -> list[Array]:
        """Draw places on open ground around `middle`, so far apart that no photograph can find two."""
        spots: list[Array] = []

        def fits(spot: Array) -> bool:
            return all(math.dist(spot, other) > _APART_M + room_m for other in spots) and self.is_open(spot, room_m)

        for _ in range(count):
            spots.append(self.near(middle, least_m, most_m, fits))
        return spots

    def marker(self, name: str, spot: Array, colour: str) -> Prop:
        return Prop(name=name, shape="marker", colour=colour, at=(*xy(spot), self.top_m(spot, 2)))

    def _is_inside(self, spot: Array) -> bool:
        scene, land = self.arena.scene, self.arena.land
        return bool(np.abs(spot - scene.center[:2]).max() < (land.extent_m if land else scene.radius_m - 60))


class RiverStretch:
    """A random stretch of a town's river, which hands out places along it that are well apart."""

    def __init__(self, site: Site, length_m: int) -> None:
        self.site, self.land, self.length_m = site, site.land, length_m
        self.sense = pick(site.rng, (1, -1))
        self.first_x = self.sense * site.rng.uniform(20 - self.land.extent_m, self.land.extent_m - length_m - 20)
        self.words = f"within the {length_m} m of it to the {'east' if self.sense > 0 else 'west'} of the start"
        self._taken: list[Array] = []

    def at(self, along_m: float, aside_m: float = 0) -> Array:
        """Return the position `along_m` from the stretch's start, and `aside_m` north of the river's middle."""
        x = self.first_x + self.sense * along_m
        return np.array([x, float(self.land.river_y(x)) + aside_m])

    def on_water(self) -> Array:
        """Take a place on open water, clear of bridges and boats."""
        uniform, top_m = self.site.rng.uniform, self.site.top_m
        return self._take(lambda: self.at(uniform(25, self.length_m), uniform(-7, 7)), lambda spot: top_m(spot, 7) < 0)

    def on_bank(self, radius_m: float, least_m: float, most_m: float) -> Array:
        """Take a place with `radius_m` of open ground, between `least_m` and `most_m` from the river's middle."""

        def draw() -> Array:
            aside_m = pick(self.site.rng, (1, -1)) * self.site.rng.uniform(least_m, most_m)
            return self.at(self.site.rng.uniform(25, self.length_m), aside_m)

        return self._take(draw, lambda spot: self.site.is_open(spot, radius_m))

    def _take(self, draw: Callable[[], Array], fits: Callable[[Array], bool]) -> Array:
        """Draw places until one fits and is apart from those already taken."""
        for _ in range(_RIVER_TRIES):
            if fits(spot := draw()) and all(math.dist(spot, other) > _APART_M for other in self._taken):
                self._taken.append(spot)
                return spot
        raise NoRoom


def unit_vector(bearing: float) -> Array:
    """Return the level unit vector of a bearing, in degrees counterclockwise from east."""
    return np.asarray(turn_about_z(bearing)[0, :2])


def bearing_deg(start: Array, end: Array) -> float:
    """Return the direction from `start` to `end`, counterclockwise from east."""
    return float(yaw_pitch_deg(np.append(end[:2] - start[:2], 0))[0])


def xy(spot: Array | Sequence[float]) -> XY:
    """Return a position's x and y, to the nearest 0.1 m."""
    return round(float(spot[0]), 1), round(float(spot[1]), 1)


def way_words(start: Array, end: Array) -> str:
    """Describe where `end` lies from `start`, as in "about 60 m to the north-east"."""
    direction = COMPASS_POINTS[round(bearing_deg(start, end) / 45) % 8]
    return f"about {round(math.dist(start[:2], end[:2]), -1):.0f} m to the {direction}"
