"""Find the nearest primitive at each pixel's centre.

A pixel holds one 64-bit key: the bits of the inverse depth above the primitive's number (from 1), or 0 for the sky.
The nearest primitive has the largest key, so the order of drawing cannot change a picture. `view` is a camera's 3x4
projection, with pixel centres at whole numbers. `keys` may be a window of the image that starts at (`left`, `top`).
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from dualcog_sim.compiled import compiled, compiled_leaf
from dualcog_sim.geometry import Array
from dualcog_sim.render.chunks import CHUNK
from dualcog_sim.render.lanes import Lanes, as_bits, converted, load, prefetch, ramp, store, viewed, where

EVERYTHING = -1
_CORNERS = 3 * CHUNK
_X, _Y, _DEPTH, _COLUMN, _ROW = (block * _CORNERS for block in range(5))
_NEAR_M = 0.05
_SLACK_PX = 0.01  # covers the rounding of the quick float32 bounds
_LANES = 8  # pixels of a row, or rows of a triangle, that are handled at once


def blank_keys(width: int, height: int) -> Array:
    """Keys that show only sky. Their memory goes on a little, because pixels are drawn `_LANES` at once."""
    return np.zeros(height * width + _LANES, np.int64)[:-_LANES].reshape(height, width)


@compiled
def chunks_in_view(spheres: Array, view: Array, left: int, top: int, width: int, height: int, far_m: float) -> Array:
    """Return a mask of the chunks whose bounding spheres touch the window's view frustum."""
    inside = np.ones(spheres.shape[1], np.bool_)
    for side in range(4):
        row, sign = side // 2, 1 - 2 * (side % 2)
        edge = (left - 1, left + width, top - 1, top + height)[side]
        x, y = sign * (view[row, 0] - edge * view[2, 0]), sign * (view[row, 1] - edge * view[2, 1])
        z, offset = sign * (view[row, 2] - edge * view[2, 2]), sign * (view[row, 3] - edge * view[2, 3])
        _keep_touching(spheres, x, y, z, offset, inside)
    _keep_touching(spheres, -view[2, 0], -view[2, 1], -view[2, 2], far_m - view[2, 3], inside)
    return inside


@compiled_leaf
def _keep_touching(spheres: Array, x: float, y: float, z: float, offset: float, inside: Array) -> None:
    """Clear `inside` for each sphere that lies wholly behind this plane."""
    length = math.sqrt(x * x + y * y + z * z)
    for n in range(len(inside)):
        inside[n] &= x * spheres[0, n] + y * spheres[1, n] + z * spheres[2, n] + offset + length * spheres[3, n] > 0


@compiled
def draw_triangles(
    corners: Array,
    instance_ids: Array,
    chunks: Array,
    only: int,
    first_number: int,
    two_sided: bool,
    view: Array,
    left: int,
    top: int,
    keys: Array,
) -> None:
    """Draw the triangles of these chunks into `keys`, which come from `blank_keys`.

    `only` is the one instance id to draw, or `EVERYTHING`.
    """
    height, width = keys.shape
    right, bottom = left + width - 1, top + height - 1
    seen, kept = np.empty(5 * _CORNERS, np.float32), np.empty(CHUNK + 1, np.int32)
    bounds, spans = np.empty(5 * CHUNK, np.float32), np.empty(3 * _LANES)
    pixels = keys.reshape(height * width)
    for turn, chunk in enumerate(chunks):
        for ahead in range(0, 3 * _CORNERS, 16):  # the next chunk's corners, 16 to a cache line
            prefetch(corners, chunks[min(turn + 1, len(chunks) - 1)] * 3 * _CORNERS + ahead)
        _project(corners[chunk], view, seen)
        _bound(seen, np.float32(left), np.float32(top), np.float32(right), np.float32(bottom), two_sided, bounds)
        count = 0
        for slot in range(CHUNK):
            kept[count] = slot
            count += bounds[4 * CHUNK + slot] > 0
        for index in range(count):
            slot = kept[index]
            number = chunk * CHUNK + slot
            if only in (EVERYTHING, np.int64(instance_ids[number])):
                _fill(seen, bounds, slot, first_number + number, two_sided, left, top, width, spans, pixels)


@compiled_leaf
def _project(corners: Array, view: Array, seen: Array) -> None:
    """Fill `seen` with the homogeneous coordinates and the pixel coordinates of one chunk's corners."""
    f = np.float32
    xx, xy, xz, x0 = f(view[0, 0]), f(view[0, 1]), f(view[0, 2]), f(view[0, 3])
    yx, yy, yz, y0 = f(view[1, 0]), f(view[1, 1]), f(view[1, 2]), f(view[1, 3])
    zx, zy, zz, z0 = f(view[2, 0]), f(view[2, 1]), f(view[2, 2]), f(view[2, 3])
    for i in range(_CORNERS):
        x, y, z = corners[i], corners[_CORNERS + i], corners[2 * _CORNERS + i]
        across, down, depth = (
            xx * x + xy * y + xz * z + x0,
            yx * x + yy * y + yz * z + y0,
            zx * x + zy * y + zz * z + z0,
        )
        inverse = np.float32(1) / depth
        seen[_X + i], seen[_Y + i], seen[_DEPTH + i] = across, down, depth
        seen[_COLUMN + i], seen[_ROW + i] = across * inverse, down * inverse


@compiled_leaf
def _bound(
    seen: Array,
    left: np.float32,
    top: np.float32,
    right: np.float32,
    bottom: np.float32,
    two_sided: bool,
    bounds: Array,
) -> None:
    """Fill `bounds` with each triangle's first and last column and row, and whether it can cover a pixel.

    The loop has no branches, so the compiler vectorises it.
    """
    slack, near = np.float32(_SLACK_PX), np.float32(_NEAR_M)
    for i in range(CHUNK):
        j, k = i + CHUNK, i + 2 * CHUNK
        x0, x1, x2 = seen[_COLUMN + i], seen[_COLUMN + j], seen[_COLUMN + k]
        y0, y1, y2 = seen[_ROW + i], seen[_ROW + j], seen[_ROW + k]
        z0, z1, z2 = seen[_DEPTH + i], seen[_DEPTH + j], seen[_DEPTH + k]
        ahead = min(z0, z1, z2) > near
        first_x = max(left, np.ceil(min(x0, x1, x2) - slack)) if ahead else left
        last_x = min(right, np.floor(max(x0, x1, x2) + slack)) if ahead else right
        first_y = max(top, np.ceil(min(y0, y1, y2) - slack)) if ahead else top
        last_y = min(bottom, np.floor(max(y0, y1, y2) + slack)) if ahead else bottom
        facing = two_sided | (not ahead) | ((x1 - x0) * (y2 - y0) - (x2 - x0) * (y1 - y0) < slack)
        bounds[i], bounds[j], bounds[k], bounds[3 * CHUNK + i] = first_x, last_x, first_y, last_y
        bounds[4 * CHUNK + i] = facing & (first_x <= last_x) & (first_y <= last_y) & (max(z0, z1, z2) > near)


@compiled_leaf
def _edge(a: float, b: float, c: float) -> tuple[float, float, float]:
    """Solve a x + b y + c >= 0 for x: the slope in y, and the offset as a lower and as an upper bound."""
    inverse = -1 / (a if a != 0 else 1e-30)
    return b * inverse, c * inverse if a >= 0 else -np.inf, np.inf if a >= 0 else c * inverse


@compiled_leaf
def _beyond(a0: float, a1: float, a2: float, z0: float, z1: float, z2: float, first: float, last: float) -> bool:
    """Whether a triangle lies wholly before pixel `first` or wholly after pixel `last`, along one axis."""
    before = max(a0 - first * z0, a1 - first * z1, a2 - first * z2) < 0
    return before or min(a0 - last * z0, a1 - last * z1, a2 - last * z2) > 0


@compiled_leaf
def _fill(
    seen: Array,
    bounds: Array,
    i: int,
    number: int,
    two_sided: bool,
    left: int,
    top: int,
    width: int,
    spans: Array,
    pixels: Array,
) -> None:
    """Draw one triangle.

    Its edges are planes through the eye, so it needs no clipping if it reaches behind the camera.
    """
    j, k = i + CHUNK, i + 2 * CHUNK
    x0, y0, z0 = np.float64(seen[_X + i]), np.float64(seen[_Y + i]), np.float64(seen[_DEPTH + i])
    x1, y1, z1 = np.float64(seen[_X + j]), np.float64(seen[_Y + j]), np.float64(seen[_DEPTH + j])
    x2, y2, z2 = np.float64(seen[_X + k]), np.float64(seen[_Y + k]), np.float64(seen[_DEPTH + k])
    a0, b0, c0 = y1 * z2 - z1 * y2, z1 * x2 - x1 * z2, x1 * y2 - y1 * x2
    a1, b1, c1 = y2 * z0 - z2 * y0, z2 * x0 - x2 * z0, x2 * y0 - y2 * x0
    a2, b2, c2 = y0 * z1 - z0 * y1, z0 * x1 - x0 * z1, x0 * y1 - y0 * x1
    first_x, last_x, first_y, last_y = bounds[i], bounds[j], bounds[k], bounds[3 * CHUNK + i]
    if min(z0, z1, z2) <= _NEAR_M and (
        _beyond(x0, x1, x2, z0, z1, z2, first_x, last_x) or _beyond(y0, y1, y2, z0, z1, z2, first_y, last_y)
    ):
        return
    volume = x0 * a0 + y0 * b0 + z0 * c0
    if volume == 0 or (volume > 0 and not two_sided):
        return
    sign, scale = 1.0 if volume > 0 else -1.0, 1 / volume
    slope0, low0, high0 = _edge(sign * a0, sign * b0, sign * c0)
    slope1, low1, high1 = _edge(sign * a1, sign * b1, sign * c1)
    slope2, low2, high2 = _edge(sign * a2, sign * b2, sign * c2)
    per_x, per_y, constant = (a0 + a1 + a2) * scale, (b0 + b1 + b2) * scale, (c0 + c1 + c2) * scale
    steps = ramp(_LANES, np.float64)
    for y in range(int(first_y), int(last_y) + 1, _LANES):
        rows = steps + y
        along0, along1, along2 = rows * slope0, rows * slope1, rows * slope2
        lows = _larger(_larger(_larger(along0 + low0, first_x), along1 + low1), along2 + low2)
        highs = _smaller(_smaller(_smaller(along0 + high0, last_x), along1 + high1), along2 + high2)
        store(spans, 0, lows)
        store(spans, _LANES, highs)
        store(spans, 2 * _LANES, rows * per_y + constant)
        waiting = as_bits((lows <= highs) & (rows <= last_y))
        while waiting:
            row = np.uint64(trailing_zeros(waiting))  # unsigned, so that no test for a negative index is compiled in
            waiting &= waiting - 1
            low, high, inverse_depth = np.ceil(spans[row]), spans[_LANES + row], spans[2 * _LANES + row]
            at, columns = (y + np.int64(row) - top) * width - left + int(low), steps + low
            while True:
                prefetch(pixels, at + 4 * width)
                bits = viewed(converted(columns * per_x + inverse_depth, np.float32), np.int32)
                key, old = converted(bits, np.int64) << 32 | number + 1, load(pixels, at, _LANES)
                store(pixels, at, where(columns <= high, _larger(key, old), old))
                at, low, columns = at + _LANES, low + _LANES, columns + _LANES
                if low > high:
                    break


@compiled_leaf
def _larger(a: Lanes, b: Lanes) -> Lanes:
    return where(a > b, a, b)


@compiled_leaf
def _smaller(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, b)


@compiled_leaf
def draw_points(
    corners: Array,
    instance_ids: Array,
    chunks: Array,
    only: int,
    first_number: int,
    size_px_m: tuple[float, float],
    view: Array,
    left: int,
    top: int,
    keys: Array,
) -> None:
    """Draw the points of these chunks into `keys`. A point always covers the pixel that it lies in.

    `size_px_m` is a point's width and height in pixels at a depth of 1 m.
    """
    height, width = keys.shape
    for chunk in chunks:
        for slot in range(CHUNK):
            x, y, z = corners[chunk, slot], corners[chunk, CHUNK + slot], corners[chunk, 2 * CHUNK + slot]
            depth = view[2, 0] * x + view[2, 1] * y + view[2, 2] * z + view[2, 3]
            if depth < _NEAR_M or only not in (EVERYTHING, np.int64(instance_ids[chunk * CHUNK + slot])):
                continue
            inverse = 1 / depth
            column = (view[0, 0] * x + view[0, 1] * y + view[0, 2] * z + view[0, 3]) * inverse - left
            row = (view[1, 0] * x + view[1, 1] * y + view[1, 2] * z + view[1, 3]) * inverse - top
            reach_x, reach_y = max(0.5, size_px_m[0] * inverse / 2), max(0.5, size_px_m[1] * inverse / 2)
            key = np.int64(np.float32(inverse).view(np.int32)) << 32 | (first_number + chunk * CHUNK + slot + 1)
            for at_y in range(max(0, math.ceil(row - reach_y)), min(height, math.ceil(row + reach_y))):
                for at_x in range(max(0, math.ceil(column - reach_x)), min(width, math.ceil(column + reach_x))):
                    keys[at_y, at_x] = max(keys[at_y, at_x], key)


@compiled
def instances_of(keys: Array, instance_ids: Array) -> Array:
    """Turn keys into an image of instance ids."""
    found = np.empty(keys.shape, np.int32)
    for y in range(keys.shape[0]):
        for x in range(keys.shape[1]):
            found[y, x] = instance_ids[np.uint32(keys[y, x])]
    return found


@compiled
def depths_of(keys: Array) -> Array:
    """Turn keys into a depth image, with infinity for the sky."""
    depths = np.empty(keys.shape, np.float32)
    for y in range(keys.shape[0]):
        for x in range(keys.shape[1]):
            depths[y, x] = np.float32(1) / np.int32(keys[y, x] >> 32).view(np.float32)
    return depths
