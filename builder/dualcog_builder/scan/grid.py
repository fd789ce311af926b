"""The box that a scan covers: its poses and its voxels."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_tasks.errors import InputError

_MOST_POSES = 20_000  # over ten times the official scan of the largest level
_FARTHEST_M = 20_000  # float32 keeps 2 mm there
_FINEST_M = 0.02  # with the above, a voxel's number fits 63 bits


@dataclass(frozen=True, slots=True)
class Grid:
    """The box to scan, the greatest distance between its poses, and the size of its voxels."""

    low: Array
    high: Array
    spacing_m: float
    voxel_m: float

    @classmethod
    def parse(cls, bounds: str, *, spacing_m: float, voxel_m: float) -> "Grid":
        """Make a grid from the text of `--bounds`. Raises `InputError` if it is malformed or too large."""
        try:
            low, high = np.array([float(part) for part in bounds.split(",")]).reshape(3, 2).T
        except ValueError:
            raise InputError(f"--bounds {bounds}: give six numbers, as X0,X1,Y0,Y1,Z0,Z1") from None
        if not ((low >= -_FARTHEST_M) & (low < high) & (high <= _FARTHEST_M)).all():
            raise InputError(f"--bounds {bounds}: each pair must rise, and lie within {_FARTHEST_M:,} m of the origin")
        if not _FINEST_M <= voxel_m < spacing_m <= _FARTHEST_M:
            raise InputError(f"--voxel must be at least {_FINEST_M}, and --spacing between that and {_FARTHEST_M:,}")
        grid = cls(low, high, spacing_m, voxel_m)
        if (poses := math.prod(grid._counts())) > _MOST_POSES:
            raise InputError(
                f"--bounds {bounds}: {poses:,} poses are more than {_MOST_POSES:,}; "
                "check that the bounds are in metres, or raise --spacing"
            )
        return grid

    def columns(self) -> list[tuple[float, float]]:
        """The x and y of each column of poses: the centres of equal cells that are at most `spacing_m` across."""
        xs, ys = (np.linspace(self.low[n], self.high[n], 2 * self._counts()[n] + 1)[1::2].tolist() for n in (0, 1))
        return list(product(xs, ys))

    def heights(self) -> list[float]:
        """The heights of a column's poses, from the top of the box downwards."""
        return list(np.linspace(self.high[2], self.low[2], self._counts()[2], endpoint=False).tolist())

    def voxels_of(self, points: Array) -> Array:
        """The number of each point's voxel, or -1 for a point outside the box."""
        # Voxels are centred on round coordinates, so that level ground at one does not fill two layers.
        first, last = np.rint(self.low / self.voxel_m), np.rint(self.high / self.voxel_m)
        cells, shape = (np.rint(points / self.voxel_m) - first).astype(np.int64), (last - first + 1).astype(np.int64)
        numbers = (cells[:, 0] * shape[1] + cells[:, 1]) * shape[2] + cells[:, 2]
        return np.where(((cells >= 0) & (cells < shape)).all(axis=1), numbers, -1)

    def _counts(self) -> list[int]:
        """The number of poses along each axis."""
        return [math.ceil(extent / self.spacing_m) for extent in self.high - self.low]
