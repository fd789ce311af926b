"""Gather points into a horizontal grid, and fill a grid's gaps."""

import numpy as np
from scipy.ndimage import distance_transform_edt, zoom

from dualcog_sim.geometry import Array


class Raster:
    """The grid cell of each of some points, for statistics by cell.

    The grid begins at the origin, and the first index runs along x.
    """

    def __init__(self, points: Array, cell_m: float | Array, shape: tuple[int, int]) -> None:
        self.shape = shape
        steps = np.broadcast_to(cell_m, 2)
        x, y = ((points[:, axis] / steps[axis]).astype(np.int32).clip(0, shape[axis] - 1) for axis in (0, 1))
        self.cells = x * shape[1] + y

    @classmethod
    def over(cls, points: Array, cell_m: float, size_m: Array) -> "Raster":
        """A raster of square cells that is large enough to cover `size_m`."""
        return cls(points, cell_m, (int(size_m[0] / cell_m) + 1, int(size_m[1] / cell_m) + 1))

    def counts(self, chosen: Array | slice = slice(None)) -> Array:
        return np.bincount(self.cells[chosen], minlength=self.shape[0] * self.shape[1]).reshape(self.shape)

    def highest(self, values: Array, chosen: Array | slice = slice(None)) -> Array:
        """The greatest of the chosen points' values in each cell. An empty cell is NaN, as in `lowest` and `mean`."""
        grid = np.full(self.shape, -np.inf, np.float32)
        np.maximum.at(grid.ravel(), self.cells[chosen], values[chosen].astype(np.float32))
        return np.where(np.isfinite(grid), grid, np.nan)

    def lowest(self, values: Array, chosen: Array | slice = slice(None)) -> Array:
        return -self.highest(-values, chosen)

    def mean(self, values: Array, chosen: Array | slice = slice(None)) -> Array:
        sums = np.bincount(self.cells[chosen], values[chosen], self.shape[0] * self.shape[1]).reshape(self.shape)
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / self.counts(chosen), np.float32)

    def under(self, grid: Array) -> Array:
        """The grid's value at each point."""
        return np.asarray(grid.ravel()[self.cells])


def filled_smoothly(grid: Array) -> Array:
    """Fill a grid's NaNs smoothly, from a grid of half the resolution that is filled in the same way."""
    known = ~np.isnan(grid)
    if known.all() or not known.any():
        return np.nan_to_num(grid)
    padded = np.pad(grid, [(0, side % 2) for side in grid.shape], constant_values=np.nan)
    blocks = padded.reshape(len(padded) // 2, 2, -1, 2)
    with np.errstate(invalid="ignore"):
        coarse = np.nansum(blocks, (1, 3)) / (~np.isnan(blocks)).sum((1, 3), dtype=np.float32)
    fine = zoom(filled_smoothly(coarse), 2, order=1, mode="nearest", grid_mode=True)
    return np.where(known, grid, fine[: grid.shape[0], : grid.shape[1]])


def filled_from_nearest(grid: Array) -> Array:
    """Fill each NaN with the value of the nearest cell that has one."""
    return np.asarray(grid[tuple(distance_transform_edt(np.isnan(grid), return_distances=False, return_indices=True))])


def groups(labels: Array) -> dict[int, Array]:
    """Map each positive label to the indices at which it occurs."""
    rows = np.flatnonzero(labels > 0)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    values, starts = np.unique(labels[rows], return_index=True)
    return dict(zip(values.tolist(), np.split(rows, starts[1:]), strict=False))
