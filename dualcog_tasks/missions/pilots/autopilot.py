"""Flying to a place by the instruments alone, for the pilots that get no ground truth."""

import math
import re
from collections.abc import Iterator

import numpy as np

from dualcog_sim.geometry import Array, wrapped_deg
from dualcog_tasks.missions.actions import LIMITS, Action
from dualcog_tasks.missions.family import COMPASS_POINTS, unit_vector
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.mission import compass_deg
from dualcog_tasks.missions.wording import safety_rules

Actions = Iterator[Action]
NUMBER = r"(-?[\d.]*\d)"
POINT = f"x={NUMBER}, y={NUMBER}"
_LONGEST_M, _ZONE_MARGIN_M = LIMITS["forward"][1], 6


class Autopilot:
    """A drone as a model knows it: by the text of its prompt and its instruments."""

    def __init__(self, flight: Flight) -> None:
        self.instruments, self.rules = flight.instruments, safety_rules(flight.mission)
        self.has_basic_controls = flight.mission.controls == "basic"
        self.ceiling_m = numbers(f"below z={NUMBER}", self.rules)[0][0]

    @property
    def here(self) -> Array:
        return np.array(self.instruments().position[:2])

    def hinted_places(self) -> list[Array]:
        """Return where each phrase such as "about 60 m to the north-east" leads, from the place before."""
        ways = re.findall(
            rf"about {NUMBER} m to the ({'|'.join(sorted(COMPASS_POINTS, key=len)[::-1])})",
            self.instruments().instruction,
        )
        return list(np.cumsum([float(metres) * towards(name) for metres, name in ways], axis=0)) if ways else []

    def go(self, end: Array, within_m: float) -> Actions:
        """Fly to within `within_m` of a place, around the no-fly zones that have been announced."""
        while math.dist(here := self.here, end) > within_m:
            aim = self._around_zones(here, end)
            yield from self.face(aim, math.degrees(math.atan2(within_m / 2, min(_LONGEST_M, math.dist(here, aim)))))
            yield Action("forward", round(min(_LONGEST_M, math.dist(self.here, aim)), 1))

    def face(self, place: Array, within_deg: float = 5) -> Actions:
        return turn_towards(place - self.here, compass_deg(self.instruments().heading_deg), within_deg)

    def climb(self, height_m: float) -> Actions:
        rise_m = height_m - self.instruments().position[2]
        for _ in range(parts := math.ceil(abs(rise_m) / _LONGEST_M) * (abs(rise_m) > 1)):
            yield Action("up" if rise_m > 0 else "down", round(abs(rise_m) / parts, 1))

    def _around_zones(self, here: Array, end: Array) -> Array:
        """Return `end`, or a point beside the first zone that lies across the way to it."""
        way, told = (end - here) / math.dist(here, end), " ".join([self.rules, *self.instruments().notices])
        left = np.array([-way[1], way[0]])
        for radius_m, *middle in numbers(f"fly within {NUMBER} m of {POINT}", told):
            ahead_m, aside_m = (middle - here) @ way, (middle - here) @ left
            if 0 < ahead_m < math.dist(here, end) and abs(aside_m) < radius_m + _ZONE_MARGIN_M / 3:
                return np.asarray(middle - math.copysign(radius_m + _ZONE_MARGIN_M, aside_m) * left)
        return end


def numbers(pattern: str, text: str) -> list[list[float]]:
    """Return the groups of each match of a pattern, as numbers."""
    return [list(map(float, match.groups())) for match in re.finditer(pattern, text)]


def towards(compass_point: str) -> Array:
    return unit_vector(45 * COMPASS_POINTS.index(compass_point))


def turn_towards(offset: Array, yaw_deg: float, within_deg: float) -> Actions:
    """Yield the turn that faces a level offset, unless the yaw is within `within_deg` of it already."""
    turn_deg = wrapped_deg(math.degrees(math.atan2(offset[1], offset[0])) - yaw_deg)
    if abs(turn_deg) > within_deg:
        yield Action("turn_left" if turn_deg > 0 else "turn_right", round(abs(turn_deg), 1))
