"""Find the roofs in a cloud, and split them into buildings."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from dualcog_sim.geometry import Array, OrientedBox, tightest_yaw_deg, turn_about_z
from dualcog_sim.places.rasters import Raster, filled_from_nearest

_LEAST_HEIGHT_M = 2.0
_LEAST_CELLS = 36  # a smaller smooth patch may be part of anything
_LONGEST_M, _LONGEST_BENT_M = 45, 22
_BLOCK = np.ones((3, 3), bool)


def on_roofs(raster: Raster, cell_m: float, z: Array, above_ground_m: Array) -> Array:
    """A mask of the points on roofs: raised, smooth surfaces that, unlike trees, let no laser pulse through."""
    top, bottom = raster.highest(z), raster.lowest(z)
    raised = raster.highest(above_ground_m) > _LEAST_HEIGHT_M
    whole = filled_from_nearest(top)
    is_smooth = np.abs(whole - ndimage.median_filter(whole, 3)) < 0.15 + 0.25 * cell_m
    roofish = raised & is_smooth & (top - bottom < 0.3 + 1.5 * cell_m)
    gaps = np.isnan(top) & ndimage.binary_closing(roofish, _BLOCK)
    cores, _ = ndimage.label(ndimage.binary_opening(roofish | gaps, _BLOCK))
    is_core = (cores > 0) & (np.bincount(cores.ravel())[cores] >= _LEAST_CELLS)
    if not is_core.any():
        return np.zeros(len(z), bool)
    # Edges and ridges are rough, so a roof takes in what is near it and not above it.
    near = ndimage.binary_fill_holes(ndimage.binary_dilation(is_core, _BLOCK, 2))
    ceiling = np.where(near, filled_from_nearest(np.where(is_core, whole, np.nan)) + 1.5, -np.inf)
    return np.asarray((z < raster.under(ceiling)) & (above_ground_m > _LEAST_HEIGHT_M / 2))


def blocks(raster: Raster, chosen: Array) -> Array:
    """Label the chosen points so that all under one roof share a label. A link as thin as a fence joins nothing."""
    covered = raster.counts(chosen) > 0
    closed = ndimage.binary_closing(np.pad(covered, 2), np.ones((2, 2)))[2:-2, 2:-2] | covered
    labels, _ = ndimage.label(ndimage.binary_opening(closed, _BLOCK))
    return np.where(chosen, raster.under(np.where(labels, labels, ndimage.grey_dilation(labels, 3))), 0)


def wings(points: Array, cell_m: float) -> Iterator[Array]:
    """Split a long or bent block into compact parts, where its roof steps or narrows, and yield each part's rows."""
    todo = [np.arange(len(points))]
    while todo:
        rows = todo.pop()
        box = OrientedBox.around(points[rows], tightest_yaw_deg(points[rows]))
        length_m, width_m, _ = box.size
        local = (points[rows] - box.center) @ turn_about_z(-box.yaw_deg) + (length_m / 2, width_m / 2, 0)
        step_m = max(1.0, cell_m)
        tops = Raster.over(local, step_m, np.array(box.size)).highest(local[:, 2])
        is_bent = np.isnan(tops).mean() > 0.35
        is_hall = not is_bent and width_m > 0.5 * length_m and np.nanstd(tops) < 1
        if length_m <= (_LONGEST_BENT_M if is_bent else _LONGEST_M) or is_hall or len(tops) < 8:
            yield rows
        else:
            before = local[:, 0] < step_m * _best_cut(tops)
            todo += [rows[before], rows[~before]]


def _best_cut(tops: Array) -> int:
    """The grid line, within the middle half of the block, that cuts through the least level roof."""
    severed = np.nansum(np.exp(-np.abs(np.diff(tops, axis=0))), axis=1)
    lines = np.arange(1, len(tops))
    off_middle = np.abs(lines / len(tops) - 0.5)
    return int(lines[np.argmin(np.where(off_middle <= 0.25, (severed + 1) * (1 + off_middle), np.inf))])
