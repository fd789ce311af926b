"""Close a roof into a solid. Aerial LiDAR has almost no walls, so one would see, and fly, through its buildings."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy import ndimage

from dualcog_sim.geometry import Array, area_vectors, tightest_yaw_deg, turn_about_z
from dualcog_sim.places.rasters import Raster, filled_from_nearest

_COURTYARD_M2 = 16  # a smaller hole is a skylight, or a dark patch that gave no echo
_FOOTING_M = 0.3
_DECK_M = 0.8


def extruded(points: Array, cell_m: float, ground_at: Callable[[Array], Array] | None) -> Array:
    """The triangles of a roof and of walls down to the ground or, without that, of a bridge's deck.

    The grid lies along the building, so that most walls come out straight.
    """
    turn = turn_about_z(tightest_yaw_deg(points))
    local = points @ turn.T
    low, high = np.percentile(local[:, :2], (0.2, 99.8), axis=0)
    columns, rows = np.rint((high - low) / cell_m).astype(int).clip(1).tolist()
    steps_m = (high - low).clip(0.1) / (columns, rows)
    tops = Raster(local[:, :2] - low, steps_m, (columns, rows)).highest(local[:, 2])
    covered = np.pad(_footprint(~np.isnan(tops), cell_m), 1)
    tops = ndimage.median_filter(ndimage.grey_closing(filled_from_nearest(tops), 2), 3, mode="nearest")
    corners = _corner_heights(np.pad(tops, 1), covered, step_m=0.2 + 1.6 * cell_m)
    grid = np.mgrid[-1 : columns + 2, -1 : rows + 2].transpose(1, 2, 0) * steps_m + low
    grid = _with_eased_outline(grid, covered) @ turn[:2, :2]
    if ground_at:
        feet = ground_at(grid.reshape(-1, 2)).reshape(grid.shape[:2]) - _FOOTING_M
    else:
        feet = np.pad(tops, ((1, 2), (1, 2)), "edge") - _DECK_M
    quads = np.empty((2, 2, *covered.shape, 3))
    for x, y in product((0, 1), repeat=2):
        at = slice(x, x + len(covered)), slice(y, y + covered.shape[1])
        quads[x, y] = np.dstack([grid[at], np.where(covered, np.maximum(corners[x, y], feet[at]), feet[at])])
    roof = _halved(*(quads[corner][covered] for corner in ((0, 0), (1, 0), (1, 1), (0, 1))))
    # Each wall runs from a cell's edge to its neighbour's, and so faces whichever is the lower.
    across_x = _halved(quads[0, 0, 1:], quads[0, 1, 1:], quads[1, 1, :-1], quads[1, 0, :-1])
    across_y = _halved(quads[1, 0, :, 1:], quads[0, 0, :, 1:], quads[0, 1, :, :-1], quads[1, 1, :, :-1])
    walls = np.concatenate([across_x, across_y])
    walls = walls[np.abs(area_vectors(walls)).sum(1) > 1e-6]
    underside = [] if ground_at else [roof[:, ::-1] - (0, 0, _DECK_M)]
    return np.concatenate([roof, walls, *underside])


def _footprint(has_points: Array, cell_m: float) -> Array:
    """A mask of the cells that a building covers: those with points, with small holes filled and edges smoothed."""
    closed = ndimage.binary_closing(np.pad(has_points, 2, "edge"), np.ones((3, 3)))[2:-2, 2:-2]
    holes, _ = ndimage.label(ndimage.binary_fill_holes(closed) & ~closed)
    closed |= (holes > 0) & (np.bincount(holes.ravel())[holes] * cell_m**2 < _COURTYARD_M2)
    evened = ndimage.uniform_filter(closed.astype(np.float32), 3, mode="nearest") > 0.4
    return np.asarray(evened if evened.any() else has_points)


def _corner_heights(tops: Array, covered: Array, step_m: float) -> Array:
    """The height of each corner of each cell: the mean of the cells that meet there within `step_m` of it."""
    around = np.pad(np.where(covered, tops, np.nan), 1, constant_values=np.nan)
    columns, rows = tops.shape
    corners = np.empty((2, 2, columns, rows))
    for x, y in product((0, 1), repeat=2):
        meeting = np.array([around[i : i + columns, j : j + rows] for i in (x, x + 1) for j in (y, y + 1)])
        level = np.abs(meeting - tops) < step_m
        corners[x, y] = np.where(level, meeting, 0).sum(0) / level.sum(0).clip(1)
    return corners


def _with_eased_outline(grid: Array, covered: Array) -> Array:
    """Smooth the outline by moving each point towards its neighbours, so that a slanting wall is straight."""
    number = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    across_x, across_y = covered[1:] != covered[:-1], covered[:, 1:] != covered[:, :-1]
    starts = np.concatenate([number[1:-1, :-1][across_x], number[:-1, 1:-1][across_y]])
    ends = np.concatenate([number[1:-1, 1:][across_x], number[1:, 1:-1][across_y]])
    ours, theirs, points = np.concatenate([starts, ends]), np.concatenate([ends, starts]), grid.reshape(-1, 2).copy()
    for _ in range(3):
        np.add.at(points, ours, (points[theirs] - points[ours]) / 4)
    return points.reshape(grid.shape)


def _halved(*corners: Array) -> Array:
    """Two triangles for each quadrilateral."""
    return np.stack([corners[n].reshape(-1, 3) for n in (0, 1, 2, 0, 2, 3)], 1).reshape(-1, 3, 3)
