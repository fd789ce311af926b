"""The inner loops that draw Gaussian splats: project them, sort them by depth, and blend them tile by tile.

The rules are those of the original 3D Gaussian splatting renderer, so a capture looks as it does in its viewers.
"""

import math

import numpy as np

from dualcog_sim.compiled import compiled, compiled_leaf
from dualcog_sim.geometry import Array
from dualcog_sim.render.lanes import Lanes, as_bits, load, prefetch, ramp, store, where
from dualcog_sim.scene import HARMONIC_STEP

# The columns of a projected Gaussian. Its opacity at an offset (x, y) is 2 ** (POWER + XX x x + XY x y + YY y y).
_X, _Y, _XX, _XY, _YY, _POWER, DEPTH, _RED, _GREEN, _BLUE, _SPREAD, _ID = range(12)
COLUMNS = 12
# The planes of a result. `CLEAR` is the share of the background that shows through. The last three are those of the
# Gaussian that takes it below a half; `SPREAD` is its lesser standard deviation in pixels.
RED, GREEN, BLUE, CLEAR, MEDIAN_DEPTH, INSTANCE, SPREAD = range(7)
_PLANES = 7
_NEAR_M = 0.2
_DILATION_PX2 = 0.3
_LEAST_POWER = math.log2(1 / 255)
_LANES, _TILE = 8, 32
_AREA = _TILE * _TILE
_CHECK_EVERY = 128  # Gaussians, whether the whole tile is opaque yet
_SH1, _SH2 = 0.4886025119029199, (1.0925484305920792, 0.31539156525252005, 0.5462742152960396)
_SH3 = (0.5900435899266435, 2.890611442640554, 0.4570457994644658, 0.3731763325901154, 1.445305721320277)


@compiled
def project(
    gaussians: tuple[Array, Array, Array, Array, Array],
    instance_id: int,
    view: Array,
    eye: Array,
    size: tuple[int, int],
    window: tuple[int, int, int, int],
    far_m: float,
    rows: Array,
    bounds: Array,
    count: int,
) -> int:
    """Add each Gaussian that reaches the window to `rows` and `bounds`, which hold `count`, and return the new count.

    `gaussians` are the arrays of a `Splats`, and `view` and `eye` are in their frame. With no `eye`, colour is skipped.
    `bounds` gets the first and last column and row of the window that a Gaussian reaches.
    """
    means, covariances, opacities, colours, harmonics = gaussians
    left, top, width, height = window
    basis = np.zeros(15, np.float32)
    for n in range(len(means)):
        x, y, z = means[n, 0], means[n, 1], means[n, 2]
        depth = view[2, 0] * x + view[2, 1] * y + view[2, 2] * z + view[2, 3]
        if not _NEAR_M < depth < far_m:
            continue
        inverse = 1 / depth
        u = (view[0, 0] * x + view[0, 1] * y + view[0, 2] * z + view[0, 3]) * inverse
        v = (view[1, 0] * x + view[1, 1] * y + view[1, 2] * z + view[1, 3]) * inverse
        # The slope of the projection is taken near the picture, or Gaussians far outside it would smear across it.
        across = _slope(view, 0, min(max(u, -0.15 * size[0]), 1.15 * size[0]), inverse)
        down = _slope(view, 1, min(max(v, -0.15 * size[1]), 1.15 * size[1]), inverse)
        xx, yy = _form(covariances[n], across, across), _form(covariances[n], down, down)
        xx, yy, u, v = xx + _DILATION_PX2, yy + _DILATION_PX2, u - left, v - top
        if max(-u, u - width, 0.0) ** 2 > 11.1 * xx or max(-v, v - height, 0.0) ** 2 > 11.1 * yy:
            continue
        power, xy = np.log2(opacities[n]), _form(covariances[n], across, down)
        reach = 2 * math.log(2) * (power - _LEAST_POWER)  # in standard deviations, squared
        reach_x, reach_y, determinant = math.sqrt(reach * xx), math.sqrt(reach * yy), xx * yy - xy * xy
        first_x, last_x = max(0.0, np.ceil(u - reach_x)), min(width - 1.0, np.floor(u + reach_x))
        first_y, last_y = max(0.0, np.ceil(v - reach_y)), min(height - 1.0, np.floor(v + reach_y))
        if not (reach > 0 and first_x <= last_x and first_y <= last_y and determinant > 0):
            continue
        row, scale = rows[count], 1 / (math.log(2) * determinant)
        row[_X], row[_Y], row[_POWER], row[DEPTH], row[_ID] = u, v, power, depth, instance_id
        row[_XX], row[_XY], row[_YY] = -0.5 * yy * scale, xy * scale, -0.5 * xx * scale
        row[_SPREAD] = math.sqrt(max(0.0, (xx + yy) / 2 - _DILATION_PX2 - math.sqrt((xx - yy) ** 2 / 4 + xy * xy)))
        bounds[count, 0], bounds[count, 1], bounds[count, 2], bounds[count, 3] = first_x, last_x, first_y, last_y
        count += 1
        red, green, blue = colours[n, 0], colours[n, 1], colours[n, 2]
        if len(eye) and harmonics.shape[1]:
            _fill_basis(basis, x - eye[0], y - eye[1], z - eye[2], harmonics.shape[1])
            for k in range(harmonics.shape[1]):
                red += basis[k] * np.float32(harmonics[n, k, 0])
                green += basis[k] * np.float32(harmonics[n, k, 1])
                blue += basis[k] * np.float32(harmonics[n, k, 2])
        row[_RED], row[_GREEN], row[_BLUE] = max(red, 0), max(green, 0), max(blue, 0)
    return count


@compiled_leaf
def _slope(view: Array, axis: int, place: float, inverse: float) -> tuple[float, float, float]:
    """How a pixel coordinate changes with x, y and z."""
    return (
        (view[axis, 0] - place * view[2, 0]) * inverse,
        (view[axis, 1] - place * view[2, 1]) * inverse,
        (view[axis, 2] - place * view[2, 2]) * inverse,
    )


@compiled_leaf
def _form(c: Array, a: tuple[float, float, float], b: tuple[float, float, float]) -> float:
    """`a` times the covariance `c` times `b`."""
    total: float = a[0] * (c[0] * b[0] + c[1] * b[1] + c[2] * b[2]) + a[1] * (c[1] * b[0] + c[3] * b[1] + c[4] * b[2])
    return total + a[2] * (c[2] * b[0] + c[4] * b[1] + c[5] * b[2])  # type: ignore[no-any-return]


@compiled_leaf
def _fill_basis(basis: Array, x: float, y: float, z: float, count: int) -> None:
    """Write the real spherical harmonics of degree 1 and up for a direction, times the step of the coefficients."""
    inverse, step = 1 / math.sqrt(x * x + y * y + z * z), HARMONIC_STEP
    x, y, z = x * inverse, y * inverse, z * inverse
    xx, yy, zz = x * x, y * y, z * z
    basis[0], basis[1], basis[2] = -step * _SH1 * y, step * _SH1 * z, -step * _SH1 * x
    if count > 3:
        basis[3], basis[4], basis[6] = step * _SH2[0] * x * y, -step * _SH2[0] * y * z, -step * _SH2[0] * x * z
        basis[5], basis[7] = step * _SH2[1] * (2 * zz - xx - yy), step * _SH2[2] * (xx - yy)
    if count > 8:
        basis[8], basis[14] = -step * _SH3[0] * y * (3 * xx - yy), -step * _SH3[0] * x * (xx - 3 * yy)
        basis[9], basis[13] = step * _SH3[1] * x * y * z, step * _SH3[4] * z * (xx - yy)
        basis[10], basis[12] = -step * _SH3[2] * y * (4 * zz - xx - yy), -step * _SH3[2] * x * (4 * zz - xx - yy)
        basis[11] = step * _SH3[3] * z * (2 * zz - 3 * xx - 3 * yy)


def nearest_first(rows: Array) -> Array:
    """The order of the rows by depth. A positive float sorts as its bits do, and plain sorting is far the quickest."""
    keys = rows[:, DEPTH].view(np.uint32).astype(np.uint64)
    keys <<= 32
    keys |= np.arange(len(rows), dtype=np.uint32)
    keys.sort()
    return keys.astype(np.uint32)


@compiled
def blend(rows: Array, bounds: Array, order: Array, behind_m: Array, least_clear: float) -> Array:
    """Blend the Gaussians from front to back, and return the planes of the result.

    `behind_m` is the depth of an opaque background. A pixel is finished once less than `least_clear` shows through.
    """
    height, width = behind_m.shape
    planes, columns = np.empty((_PLANES, height, width), np.float32), (width + _TILE - 1) // _TILE
    tile = np.empty((_PLANES + 1) * _AREA, np.float32)
    own = tile.reshape(_PLANES + 1, _TILE, _TILE)
    band_starts, in_bands = _binned(bounds, order, 2, (height + _TILE - 1) // _TILE)
    for band in range(len(band_starts) - 1):  # a band at a time, so that the lists stay small
        starts, in_tiles = _binned(bounds, in_bands[band_starts[band] : band_starts[band + 1]], 0, columns)
        for column in range(columns):
            left, top = column * _TILE, band * _TILE
            wide, high = min(_TILE, width - left), min(_TILE, height - top)
            own[:] = 0
            own[CLEAR, :high, :wide], own[MEDIAN_DEPTH] = 1, np.inf
            own[_PLANES, :high, :wide] = behind_m[top : top + high, left : left + wide]
            chosen = in_tiles[starts[column] : starts[column + 1]]
            _blend_tile(rows, bounds, chosen, left, top, np.float32(least_clear), tile)
            for plane in range(_PLANES):
                for y in range(high):
                    for x in range(wide):
                        planes[plane, top + y, left + x] = own[plane, y, x]
    return planes


@compiled
def _binned(bounds: Array, order: Array, side: int, bins: int) -> tuple[Array, Array]:
    """List the Gaussians of each row or column of tiles, in order. Returns where each list starts, and the lists."""
    starts, spans = np.zeros(bins + 1, np.int64), np.empty((len(order), 2), np.int16)
    for place, n in enumerate(order):
        spans[place, 0], spans[place, 1] = bounds[n, side] // _TILE, bounds[n, side + 1] // _TILE
        for number in range(spans[place, 0], spans[place, 1] + 1):
            starts[number + 1] += 1
    starts = np.cumsum(starts)
    lists, ends = np.empty(starts[-1], np.uint32), starts.copy()
    for place, n in enumerate(order):
        for number in range(spans[place, 0], spans[place, 1] + 1):
            lists[ends[number]] = n
            ends[number] += 1
    return starts, lists


@compiled_leaf
def _blend_tile(rows: Array, bounds: Array, chosen: Array, left: int, top: int, least: np.float32, tile: Array) -> None:
    steps = ramp(_LANES, np.float32)
    for place, n in enumerate(chosen):
        if place % _CHECK_EVERY == _CHECK_EVERY - 1 and _is_opaque(tile, least):
            return
        soon = np.int64(chosen[min(place + 6, len(chosen) - 1)])
        prefetch(rows, soon * COLUMNS)
        prefetch(rows, soon * COLUMNS + COLUMNS - 1)
        prefetch(bounds, soon * 4)
        row = rows[n]
        xx, xy, yy, peak, depth = row[_XX], row[_XY], row[_YY], row[_POWER], row[DEPTH]
        first_x, last_x = max(0, bounds[n, 0] - left), min(_TILE - 1, bounds[n, 1] - left)
        first_y, last_y = max(0, bounds[n, 2] - top), min(_TILE - 1, bounds[n, 3] - top)
        for x in range(first_x - first_x % _LANES, last_x + 1, _LANES):
            across = steps + (np.float32(left + x) - row[_X])
            level, slope = across * across * xx + peak, across * xy
            for y in range(first_y, last_y + 1):
                at, down = y * _TILE + x, np.float32(top + y) - row[_Y]
                clear, power = load(tile, CLEAR * _AREA + at, _LANES), level + (slope + yy * down) * down
                counts = (clear > least) & (power > _LEAST_POWER) & (load(tile, _PLANES * _AREA + at, _LANES) > depth)
                if not as_bits(counts):
                    continue
                alpha = _two_to_the(where(counts, power, 0.0))
                weight = where(counts, where(alpha < 0.99, alpha, 0.99) * clear, 0.0)
                after = clear + weight * -1.0
                store(tile, CLEAR * _AREA + at, after)
                for channel in range(3):
                    so_far = load(tile, channel * _AREA + at, _LANES)
                    store(tile, channel * _AREA + at, so_far + weight * row[_RED + channel])
                is_median = (clear > 0.5) & (after <= 0.5)
                if as_bits(is_median):
                    _set(tile, MEDIAN_DEPTH * _AREA + at, is_median, depth)
                    _set(tile, INSTANCE * _AREA + at, is_median, row[_ID])
                    _set(tile, SPREAD * _AREA + at, is_median, row[_SPREAD])


@compiled_leaf
def _two_to_the(power: Lanes) -> Lanes:
    """2 to a power from -8 to 0, to within 0.03%. A polynomial gives the same result on every processor."""
    return _squared(_squared(_squared(_series(power * (math.log(2) / 8)))))


@compiled_leaf
def _series(x: Lanes) -> Lanes:
    return ((((x * 0.00652 + 0.04079) * x + 0.16650) * x + 0.49999) * x + 1.0) * x + 1.0


@compiled_leaf
def _squared(x: Lanes) -> Lanes:
    return x * x


@compiled_leaf
def _set(tile: Array, at: int, mask: Lanes, value: np.float32) -> None:
    store(tile, at, where(mask, value, load(tile, at, _LANES)))


@compiled_leaf
def _is_opaque(tile: Array, least: np.float32) -> bool:
    for at in range(CLEAR * _AREA, (CLEAR + 1) * _AREA, _LANES):  # noqa: SIM110 - Numba compiles no generator
        if as_bits(load(tile, at, _LANES) > least):
            return False
    return True


@compiled_leaf
def composite(planes: Array, tint: Array, haze: Array, visibility_m: float, rgba: Array) -> None:
    """Put a result of `blend`, tinted and in haze, over the colours of its background."""
    half, depth_m = visibility_m * visibility_m, 0.0
    for y in range(rgba.shape[0]):
        for x in range(rgba.shape[1]):
            clear = planes[CLEAR, y, x]
            if clear == 1:
                continue
            depth_m = planes[MEDIAN_DEPTH, y, x] if clear <= 0.5 else depth_m  # a soft edge has its neighbour's
            kept = half / (half + depth_m * depth_m)
            for channel in range(3):
                own = 255 * tint[channel] * planes[channel, y, x] * kept + haze[channel] * (1 - kept) * (1 - clear)
                rgba[y, x, channel] = min(255.0, own + clear * rgba[y, x, channel] + 0.5)
