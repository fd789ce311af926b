"""Split a large scene into districts. Shadows and free airspace are computed for one district at a time.

In a scene without colour, only the district's own landmarks are painted, so that there are enough colours to go round.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from dualcog_sim.geometry import Point, as_point
from dualcog_sim.places.paint import MOST_PAINTED, ColourPair, colour_pairs_for, painted
from dualcog_sim.scene import Scene, Thing

_SIDE_M = 600
_ROOM_TO_FLY_M = 150
_ROOM_PER_DIAGONAL = 3


@dataclass(frozen=True, slots=True)
class District:
    """A group of landmarks that lie near each other, and the square around them in which a drone may fly."""

    number: int
    things: tuple[Thing, ...]
    center: Point
    radius_m: float

    @property
    def colour_pairs(self) -> dict[Thing, ColourPair]:
        return colour_pairs_for(self.things, self.number)

    def of(self, scene: Scene, turns: Mapping[int, int] | None = None) -> Scene:
        """The scene centred on this district, with the district's landmarks painted if the scene has no colour.

        `turns` moves painted fronts, as in `painted`.
        """
        scene = painted(scene, self.colour_pairs, turns or {}) if scene.unpainted else scene
        return replace(scene, center=self.center, radius_m=self.radius_m)


def districts_of(scene: Scene) -> list[District]:
    """Group the landmarks by squares of 600 m. A square is split further if it has too many to paint."""
    centers = np.array([thing.box.center for thing in scene.things])
    squares = defaultdict(list)
    for thing, square in zip(scene.things, ((centers - centers.min(0))[:, :2] // _SIDE_M).tolist(), strict=True):
        squares[tuple(square)].append(thing)
    most = MOST_PAINTED if scene.unpainted else len(scene.things)
    tallest_first = [sorted(things, key=lambda thing: -thing.box.size[2]) for things in squares.values()]
    batches = [things[start : start + most] for things in tallest_first for start in range(0, len(things), most)]
    return [_around(number, things) for number, things in enumerate(batches)]


def _around(number: int, things: list[Thing]) -> District:
    centers = np.array([thing.box.center for thing in things])
    low, high = centers.min(0), centers.max(0)
    room_m = _ROOM_TO_FLY_M + _ROOM_PER_DIAGONAL * max(thing.box.diagonal_m for thing in things)
    return District(number, tuple(things), as_point((low + high) / 2), round((high - low)[:2].max() / 2 + room_m))
