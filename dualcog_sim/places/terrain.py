"""Ground for a real scene, which goes on to the horizon where the data end."""

import numpy as np
from scipy.interpolate import RegularGridInterpolator
from scipy.ndimage import minimum_filter

from dualcog_sim.geometry import Array
from dualcog_sim.places.paint import GRASS
from dualcog_sim.places.rasters import filled_smoothly
from dualcog_sim.scene import Mesh, Surface
from dualcog_sim.seeds import pick, rng_for
from dualcog_sim.worlds import scenery
from dualcog_sim.worlds.shapes import Colour, repainted

_OUTSKIRTS_M = np.cumsum([4, 8, 16, 24, 32, 48, 64, 96, 128, 200, 400, 1000, 3000])
_LEVELLING_M = 150
_UNDERLAY_CELLS = 160
_FIELDS_REPEAT_M = 320
_COPSES, _COPSES_OUT_M = 270, 450


def terrain(
    xs: Array, ys: Array, heights: Array, colour: Colour = GRASS.colour, *, wooded: bool = True
) -> tuple[Mesh, Array]:
    """Return a height field's mesh, extended to the horizon, and a mask of the triangles that lie inside the data."""
    rings = len(_OUTSKIRTS_M)
    lines = [np.concatenate([axis[0] - _OUTSKIRTS_M[::-1], axis, axis[-1] + _OUTSKIRTS_M]) for axis in (xs, ys)]
    x, y = np.meshgrid(*lines, indexing="ij")
    outside_m = np.hypot(x - x.clip(xs[0], xs[-1]), y - y.clip(ys[0], ys[-1]))
    level = np.median(np.concatenate([heights[0], heights[-1], heights[:, 0], heights[:, -1]]))
    z = level + (np.pad(heights, rings, "edge") - level) * np.exp(-outside_m / _LEVELLING_M)
    grid = np.dstack([x, y, z])
    quads = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], 2)
    inside = np.pad(np.ones((len(xs) - 1, len(ys) - 1), bool), rings)
    triangles = quads[:, :, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3)
    count, uv = len(triangles), (triangles[..., :2] / _FIELDS_REPEAT_M).astype(np.float32)
    colours = np.tile(np.array(colour, np.uint8), (count, 1))
    land = Mesh(triangles, colours, np.full(count, Surface.FIELDS), uv, np.zeros(count, np.int32))
    mesh = Mesh.joined([land, *(_trees(xs, ys, RegularGridInterpolator(lines, z)) if wooded else ())])
    return mesh, np.pad(inside.repeat(2), (0, len(mesh.triangles) - count))


def _trees(xs: Array, ys: Array, height_at: RegularGridInterpolator) -> list[Mesh]:
    """Clumps of trees outside the data. Without them, nothing would show how a camera that looks outwards moves."""
    rng, low, high = rng_for("copses"), np.array([xs[0], ys[0]]), np.array([xs[-1], ys[-1]])
    middles = rng.uniform(low - _COPSES_OUT_M, high + _COPSES_OUT_M, (_COPSES, 1, 2))
    spots = (middles + rng.normal(0, 9, (len(middles), 4, 2))).reshape(-1, 2)
    spots = spots[((spots < low - 12) | (spots > high + 12)).any(1)]
    kinds = [repainted(scenery.tree(conifer), crown) for conifer in (False, True) for crown in scenery.CROWNS]
    places = np.column_stack([spots, height_at(spots)]).tolist()
    return [pick(rng, kinds).placed((x, y, z), rng.uniform(0, 360), rng.uniform(0.7, 1.4)) for x, y, z in places]


def underlay(lows: Array, highs: Array) -> Mesh:
    """A ground mesh just under all these boxes. It fills a mesh's holes, and carries buildings that have no land."""
    corner, size_m = lows.min(0)[:2], highs.max(0)[:2] - lows.min(0)[:2]
    cell_m = max(2.0, size_m.max() / _UNDERLAY_CELLS)
    floor = np.full((size_m // cell_m).astype(int) + 2, np.inf)
    first, last = (((ends[:, :2] - corner) // cell_m).astype(int) for ends in (lows, highs))
    small = (last - first <= 1).all(1)
    for x in (first, last):
        for y in (first, last):
            np.minimum.at(floor, (x[small, 0], y[small, 1]), lows[small, 2])
    for (x1, y1), (x2, y2), z in zip(first[~small], last[~small], lows[~small, 2], strict=True):
        np.minimum(floor[x1 : x2 + 1, y1 : y2 + 1], z, out=floor[x1 : x2 + 1, y1 : y2 + 1])
    floor = minimum_filter(floor, 2, mode="nearest")  # a grid point lies under all four cells that meet there
    xs, ys = (corner[axis] + cell_m * np.arange(floor.shape[axis]) for axis in (0, 1))
    return terrain(xs, ys, filled_smoothly(np.where(np.isfinite(floor), floor, np.nan)) - 0.05)[0]
