"""Find room in a world for a start, props and waypoints."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from dualcog_sim.geometry import Array, turn_about_z, yaw_pitch_deg
from dualcog_sim.scene import Thing
from dualcog_sim.seeds import Rng, pick
from dualcog_sim.worlds.land import RIVER_HALF_WIDTH_M, ROAD_M
from dualcog_tasks.missions.arena import Arena
from dualcog_tasks.missions.mission import XY, Start, compass_deg
from dualcog_tasks.missions.wording import direction_words

_TRIES = 200
_RING = np.array([(math.cos(angle), math.sin(angle)) for angle in np.arange(12) * math.pi / 6])
_DISC = np.vstack([_RING, 0.66 * _RING, 0.33 * _RING, (0, 0)])
_TALLEST_LANDMARK_M = 35


class NoRoom(Exception):
    """This draw does not fit the world."""


class Site:
    def __init__(self, arena: Arena, rng: Rng) -> None:
        self.arena, self.rng = arena, rng

    def near(self, middle: Array, least_m: float, most_m: float, fits: Callable[[Array], bool] | None = None) -> Array:
        for _ in range(_TRIES):
            spot = (middle[:2] + self.rng.uniform(least_m, most_m) * heading(self.rng.uniform(0, 360))).round()
            if self._is_inside(spot) and (fits is None or fits(spot)):
                return np.asarray(spot)
        raise NoRoom

    def middle(self) -> Array:
        """Somewhere among the landmarks."""
        return np.array(pick(self.rng, self.arena.landmarks).box.center[:2])

    def landmarks(self, *, with_front: bool = False) -> list[Thing]:
        """Those that their description singles out, and that a drone can fly over."""
        things = self.arena.landmarks
        descriptions = [thing.description for thing in things]
        unique = [t for t in things if descriptions.count(t.description) == 1 and t.box.size[2] < _TALLEST_LANDMARK_M]
        if not (fitting := [thing for thing in unique if thing.symmetry == 1 or not with_front]):
            raise NoRoom
        return fitting

    def is_open(self, spot: Array, radius_m: float) -> bool:
        """Level, dry and off the roads, with nothing on it."""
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
        return round(float(self.arena.airspace.top_m(spot + radius_m * _DISC).max()), 2)

    def start(self, spot: Array, facing: Array | None = None, height_m: float = 28, tilt_deg: float = -35) -> Start:
        """Over low ground, with air around it. It faces anywhere, unless told."""
        z = self.top_m(spot) + height_m
        if self.top_m(spot, 12) > z - 8 or self.top_m(spot) > self.arena.airspace.top_m(spot + 15 * _DISC).min() + 4:
            raise NoRoom
        yaw_deg = self.rng.uniform(0, 360) if facing is None else bearing_deg(spot, facing)
        return Start(at=(*xy(spot), round(z, 1)), heading_deg=round(compass_deg(yaw_deg)), tilt_deg=tilt_deg)

    def _is_inside(self, spot: Array) -> bool:
        scene, land = self.arena.scene, self.arena.land
        return bool(np.abs(spot - scene.center[:2]).max() < (land.extent_m if land else scene.radius_m - 60))


def heading(bearing: float) -> Array:
    return np.asarray(turn_about_z(bearing)[0, :2])


def bearing_deg(start: Array, end: Array) -> float:
    return float(yaw_pitch_deg(np.append(end[:2] - start[:2], 0))[0])


def xy(spot: Array | Sequence[float]) -> XY:
    return round(float(spot[0]), 1), round(float(spot[1]), 1)


def way_words(start: Array, end: Array) -> str:
    return f"about {round(math.dist(start[:2], end[:2]), -1):.0f} m to the {direction_words(bearing_deg(start, end))}"
