"""A town's layout: a grid of roads and blocks, a river through one row of blocks, and hills."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_sim.seeds import Rng, pick
from dualcog_sim.worlds.shapes import Span

BLOCKS = 7
ROAD_M = 9.0
RIVER_HALF_WIDTH_M = 13.0
WATER_LEVEL_M = -1.2
_USES = {
    "urban": {"flats": 0.42, "houses": 0.12, "square": 0.22, "park": 0.24},
    "rural": {"field": 0.36, "meadow": 0.34, "wood": 0.14, "houses": 0.16},
}
_WAVES = 4


@dataclass(frozen=True, slots=True)
class Block:
    """A rectangle of land between roads, and what it is used for."""

    x: Span
    y: Span
    use: str


class Land:
    """The seeded layout and terrain of one town. `setting` is "urban" or "rural"."""

    def __init__(self, rng: Rng, setting: str) -> None:
        self.urban = setting == "urban"
        self.columns, self.rows = _spans(rng), _spans(rng)
        self.river_row = pick(rng, (2, 3, 4))
        # The road before each block, and one after the last. In the country some are only strips of grass.
        self.paved = [
            [self.urban or (road + skip) % 3 == 0 for road in range(BLOCKS + 1)] for skip in rng.integers(3, size=2)
        ]
        self.blocks = {
            (column, row): Block(self.columns[column], self.rows[row], self._use(rng, setting, column, row))
            for column, row in product(range(BLOCKS), repeat=2)
        }
        bearings = rng.uniform(0, 2 * np.pi, _WAVES)
        self._waves = 2 * np.pi / rng.uniform(230, 460, _WAVES) * np.array([np.cos(bearings), np.sin(bearings)])
        self._phases = rng.uniform(0, 2 * np.pi, _WAVES)
        self._meander = rng.uniform(0, 2 * np.pi), 2 * np.pi / rng.uniform(170, 280)

    @property
    def extent_m(self) -> float:
        """The distance from the centre to the outer edge of the outermost road."""
        return max(self.columns[-1][1], self.rows[-1][1]) + ROAD_M

    def roads(self, axis: int) -> list[float]:
        """Where the middle of each paved road lies on this axis."""
        spans = self.rows if axis else self.columns
        middles = [*(start - ROAD_M / 2 for start, _ in spans), spans[-1][1] + ROAD_M / 2]
        return [middle for middle, paved in zip(middles, self.paved[axis], strict=True) if paved]

    def river_y(self, x: Array | float) -> Array:
        """The y of the middle of the river at each x."""
        south, north = self.rows[self.river_row]
        swing = (north - south) / 2 - RIVER_HALF_WIDTH_M - 8
        return np.asarray((south + north) / 2 + swing * np.sin(self._meander[0] + self._meander[1] * np.asarray(x)))

    def height_m(self, x: Array | float, y: Array | float) -> Array:
        """The ground's height: gentle waves in town, hills beyond it, and the river's bed."""
        x, y = np.broadcast_arrays(x, y)
        phases = np.stack([x, y], -1) @ self._waves + self._phases
        swell = (1.0 if self.urban else 2.2) * (np.sin(phases).sum(-1) + 2.5).clip(0)
        beyond = _ramp((np.maximum(abs(x), abs(y)) - self.extent_m - 30) / 450)
        hills = beyond * (55 + 16 * np.sin(phases / 1.7 + self._phases).sum(-1))
        south, north = self.rows[self.river_row]
        from_valley = np.maximum(south - y, y - north) - ROAD_M
        bed = 2 * WATER_LEVEL_M * _ramp((RIVER_HALF_WIDTH_M + 4 - abs(y - self.river_y(x))) / 8)
        return np.asarray(swell * _ramp(from_valley / 130) + hills * _ramp(from_valley / 260) + bed)

    def _use(self, rng: Rng, setting: str, column: int, row: int) -> str:
        if row == self.river_row:
            return "river"
        if self.urban and {column, row} & {0, BLOCKS - 1}:
            return pick(rng, ("houses", "houses", "field", "park", "flats"))
        return str(rng.choice(list(_USES[setting]), p=list(_USES[setting].values())))


def _spans(rng: Rng) -> list[Span]:
    """The start and end of each block along one axis, centred on the origin."""
    widths = rng.uniform(60, 78, BLOCKS)
    ends = np.cumsum(widths + ROAD_M)
    ends -= (ends[-1] + ROAD_M) / 2
    return list(zip((ends - widths).tolist(), ends.tolist(), strict=True))


def _ramp(share: Array) -> Array:
    """Rise smoothly from 0 to 1 (smoothstep)."""
    share = share.clip(0, 1)
    return np.asarray(share * share * (3 - 2 * share))
