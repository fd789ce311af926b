"""Colour the pixels that the rasteriser has assigned: pattern, shadow and haze.

Each row takes several short passes, so that arithmetic is vectorised and look-ups in memory overlap with other work.
A *run* is a stretch of a row that shows one primitive. Its pixels are handled `_LANES` at once, and what spills over
its end is overwritten by the next run.
"""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from dualcog_sim.compiled import compiled, compiled_leaf
from dualcog_sim.geometry import Array
from dualcog_sim.render.lanes import as_bits, converted, lane, load, prefetch, ramp, store, where
from dualcog_sim.render.lighting import SHADOW_SIDE
from dualcog_sim.render.textures import SIDE_BITS

_FAR_M = 1e5
_LANES = 16
_WORD = 64  # pixels whose flags fit one integer
_LEVELS_UP_TO = 0x55555555  # 1 + 4 + 16 + ...: shifted, the texels in all of a picture's levels up to some size


@compiled
def shade(
    keys: Array,
    rays: Array,
    sun_rays: Array,
    of_triangles: Array,
    of_points: Array,
    atlas: Array,
    shadow_map: Array,
    shadow_range: Array,
    sky: Array,
    visibility_m: float,
    soft: bool,
) -> Array:
    """Return the colour of each pixel of `keys`, as RGBA packed in uint32.

    `of_triangles` and `of_points` are the materials that `lighting` computes.
    `rays` is 3x4 and takes (column x depth, row x depth, depth, 1) to a position; `sun_rays` takes it to the sun's
    view. `shadow_range` is the depth of the map's 0 and its steps per metre. `sky` holds the horizon's colour, then the
    zenith's. `soft` staggers the shadow look-ups of neighbouring pixels, for a picture that will be shrunk.
    """
    height, width = keys.shape
    pixels = np.empty((height, width), np.uint32)
    room = width + _WORD + _LANES  # lanes reach beyond a row's end
    numbers, numbers_above = np.zeros(room, np.uint32), np.zeros(room, np.uint32)
    depths, depths_above, behind = np.zeros(room, np.float32), np.zeros(room, np.float32), np.zeros(room, np.float32)
    cells, tints, texels = np.empty(width, np.uint32), np.empty(room, np.uint32), np.empty(room, np.uint32)
    ends, runs, row_texels = np.empty(width, np.uint32), np.empty((width, 16), np.uint32), texels[:width]
    focal_px = 1 / math.sqrt(rays[0, 0] ** 2 + rays[1, 0] ** 2 + rays[2, 0] ** 2)
    count, haze = 0, sky[0]
    for y in range(height + 1):  # a row is finished while the next is begun, so that its texels have time to arrive
        count_above, count = count, _find_runs(keys, y, of_triangles, numbers, ends) if y < height else 0
        if count:
            _locate(keys[y], y, sun_rays, 0.5 if soft else 0.0, depths, cells, behind)
            _announce(shadow_map, cells)
            _prepare_runs(numbers, ends[:count], y, rays, focal_px, of_triangles, of_points, depths, runs)
        if count_above:
            _fetch(atlas, row_texels)
            _blend(depths_above, tints, texels, np.float32(visibility_m), haze, pixels[y - 1])
        if y:
            _paint_sky(numbers_above, y - 1, rays, sky, pixels[y - 1])
        if count:
            _shadow_depths(cells, shadow_map, shadow_range, behind)
            _look_up(ends[:count], runs, depths, behind, tints, texels)
            _announce(atlas, row_texels)
        numbers, numbers_above, depths, depths_above = numbers_above, numbers, depths_above, depths
    return pixels


@compiled_leaf
def _find_runs(keys: Array, y: int, of_triangles: Array, numbers: Array, ends: Array) -> int:
    """Fill in each pixel's primitive and where each run of one primitive ends, for one row.

    Return the number of runs, or 0 if the row shows only sky.
    """
    row, width, count = keys[y], keys.shape[1], 0
    for x in range(width):
        numbers[x] = row[x]
    numbers[width:] = 0xFFFFFFFF
    for x in range(0, width, _WORD):
        for ahead in range(0, _WORD, 8):  # the next row's keys, 8 to a cache line
            prefetch(keys, (y + 1) * width + x + ahead)
        changes = as_bits(load(numbers, x, _WORD) != load(numbers, x + 1, _WORD))
        while changes:
            last = np.uint64(x + trailing_zeros(changes))
            ends[np.uint64(count)] = last + np.uint64(1)
            prefetch(of_triangles, 16 * (np.int64(numbers[last]) - 1))
            count, changes = count + 1, changes & changes - 1
    return count if count > 1 or numbers[0] else 0


@compiled_leaf
def _locate(keys: Array, y: int, sun: Array, stagger: float, depths: Array, cells: Array, sun_depths: Array) -> None:
    """Fill in each pixel's depth, its cell in the shadow map, and its distance from the sun, for one row."""
    f = np.float32
    step_u, start_u, eye_u = f(sun[0, 0]), f(sun[0, 1] * y + sun[0, 2]), f(sun[0, 3])
    step_v, start_v, eye_v = f(sun[1, 0]), f(sun[1, 1] * y + sun[1, 2]), f(sun[1, 3])
    step_w, start_w, eye_w = f(sun[2, 0]), f(sun[2, 1] * y + sun[2, 2]), f(sun[2, 3])
    shift_u, shift_v, last = f(0.5 - stagger / 2), f(0.5 + stagger * (y % 2 - 0.5)), f(SHADOW_SIDE - 1)
    for x in range(len(keys)):
        depths[x] = _smaller(f(1) / np.int32(keys[x] >> 32).view(np.float32), f(_FAR_M))
    for x in range(len(keys)):
        depth, column = depths[x], f(np.int32(x))
        from_sun = eye_w + depth * (start_w + step_w * column)
        inverse = f(1) / _larger(from_sun, f(1))
        u = (eye_u + depth * (start_u + step_u * column)) * inverse + shift_u + f(stagger) * f(np.int32(x & 1))
        v = (eye_v + depth * (start_v + step_v * column)) * inverse + shift_v
        across, down = np.int32(_smaller(_larger(u, f(0)), last)), np.int32(_smaller(_larger(v, f(0)), last))
        # The map is in tiles of 4 rows and 8 columns.
        cells[x] = (down & ~3) * SHADOW_SIDE | (across & ~7) << 2 | (down & 3) << 3 | across & 7
        sun_depths[x] = from_sun if (_smaller(u, v) > f(0)) & (_larger(u, v) < last) else f(0)


@compiled_leaf
def _larger(a: np.float32, b: np.float32) -> np.float32:
    """As `max`, but in one instruction, because it takes no care of NaN."""
    return a if a > b else b


@compiled_leaf
def _smaller(a: np.float32, b: np.float32) -> np.float32:
    return a if a < b else b


@compiled_leaf
def _shadow_depths(cells: Array, shadow_map: Array, shadow_range: Array, sun_depths: Array) -> None:
    """Turn each pixel's distance from the sun into how far it lies behind what the sun sees."""
    nearest, step = np.float32(shadow_range[0]), np.float32(1 / shadow_range[1])
    _fetch(shadow_map, cells)
    for x in range(len(cells)):
        sun_depths[x] -= nearest + step * np.float32(np.int32(cells[x]))


@compiled_leaf
def _announce(table: Array, indices: Array) -> None:
    """Start to bring the table's entries into the cache. Neighbours mostly share a line of it, so half will do."""
    for x in range(len(indices) // 2):
        prefetch(table, indices[2 * x])


@compiled_leaf
def _fetch(table: Array, indices: Array) -> None:
    """Replace each index by its entry in the table."""
    for x in range(len(indices)):
        indices[x] = table[indices[x]]


@compiled_leaf
def _prepare_runs(
    numbers: Array,
    ends: Array,
    y: int,
    rays: Array,
    focal_px: float,
    of_triangles: Array,
    of_points: Array,
    depths: Array,
    runs: Array,
) -> None:
    """Fill in what the pixels of each run share, for one row of the picture. Each run gets 16 uint32.

    As float32, columns 0-1 are the texel coordinates of the eye, 2-3 their change with depth, and 4-5 the change of
    that with the column. 8 is the power of two that is the mipmap's side, 9 is that side less one, and 10 is the
    mipmap's start within its pattern. 12-15 are those of the material.
    """
    f, u64, floats, mapping = np.float32, np.uint64, of_triangles.view(np.float32), runs.view(np.float32)
    eye_x, eye_y, eye_z = f(rays[0, 3]), f(rays[1, 3]), f(rays[2, 3])
    ray_x, ray_y, ray_z = f(rays[0, 1] * y + rays[0, 2]), f(rays[1, 1] * y + rays[1, 2]), f(rays[2, 1] * y + rays[2, 2])
    step_x, step_y, step_z, per_px = f(rays[0, 0]), f(rays[1, 0]), f(rays[2, 0]), f(1 / focal_px**2)
    end = u64(0)
    for run in range(len(ends)):
        start, end, at = end, u64(ends[run]), 16 * run
        n = np.int64(np.uint32(numbers[start] - 1))
        if n >= len(of_triangles):
            runs[run] = 0
            if numbers[start]:
                store(runs, at + 12, load(of_points, 4 * (n - len(of_triangles)), 4))
            continue
        # Three lanes: the two texel coordinates, and the distance from the plane. The fourth is unused.
        per_x, per_y, per_z = load(floats, 16 * n, 4), load(floats, 16 * n + 3, 4), load(floats, 16 * n + 6, 4)
        at_eye = per_x * eye_x + per_y * eye_y + per_z * eye_z + load(floats, 16 * n + 9, 4)
        densities = per_x * per_x + per_y * per_y + per_z * per_z
        # The squared size of a pixel in texels, stretched where the surface is seen at a slant.
        depth, density, bits = depths[start + end >> u64(1)], lane(densities, 0), SIDE_BITS
        picture_bits = int(np.int64(of_triangles[u64(n), 13] >> 24))
        if picture_bits:
            density, bits = max(density, lane(densities, 1)), picture_bits
        footprint = density * depth * depth * per_px * _larger(depth / abs(lane(at_eye, 2)), f(1))
        level = min(max((int(np.float32(footprint).view(np.int32)) >> 23) - 126 >> 1, 0), bits)
        shrink = np.int32(127 - level << 23).view(np.float32)
        store(mapping, at, (at_eye + f(1 << 20)) * shrink)
        store(mapping, at + 2, (per_x * ray_x + per_y * ray_y + per_z * ray_z) * shrink)
        store(mapping, at + 4, (per_x * step_x + per_y * step_y + per_z * step_z) * shrink)
        store(runs, at + 12, load(of_triangles, 16 * n + 12, 4))
        runs[run, 8], runs[run, 9] = bits - level, (1 << bits - level) - 1
        runs[run, 10] = (_LEVELS_UP_TO >> 30 - 2 * bits) - (_LEVELS_UP_TO >> 30 - 2 * (bits - level))


@compiled_leaf
def _look_up(ends: Array, runs: Array, depths: Array, behind: Array, tints: Array, texels: Array) -> None:
    """Fill in each pixel's lit or shaded colour, and its texel's index in the atlas, for one row."""
    floats, steps, end = runs.view(np.float32), ramp(_LANES, np.float32), 0
    for run in range(len(ends)):
        x, end = end, int(np.int64(ends[run]))
        u0, u1, u2 = floats[run, 0], floats[run, 2], floats[run, 4]
        v0, v1, v2 = floats[run, 1], floats[run, 3], floats[run, 5]
        bits, mask, first = runs[run, 8], runs[run, 9], runs[run, 10] + runs[run, 15]
        bias, sunny, shady = floats[run, 12], runs[run, 13], runs[run, 14]
        while True:
            columns, depth = steps + x, load(depths, x, _LANES)
            u = converted(depth * (columns * u2 + u1) + u0, np.int32) & mask
            v = converted(depth * (columns * v2 + v1) + v0, np.int32) & mask
            store(tints, x, where(load(behind, x, _LANES) < bias, sunny, shady))
            store(texels, x, (v << bits | u) + first)
            x += _LANES
            if x >= end:
                break


@compiled_leaf
def _channel(tint: int, texel: int, shift: int, factor: np.float32, clear: np.float32, haze: np.float32) -> np.int32:
    """One channel of a pixel, shifted into place: the lit colour combined with the texel, and faded into haze."""
    own, looked_up = np.float32(np.int32(tint >> shift & 255)), np.float32(np.int32(texel >> shift & 255))
    colour = own * looked_up * np.float32(2 / 255) if tint >> 24 else own * factor + looked_up
    return np.int32(np.int32(haze + (_smaller(colour, np.float32(255)) - haze) * clear) << shift)


@compiled_leaf
def _blend(depths: Array, tints: Array, texels: Array, visibility_m: np.float32, haze: Array, pixels: Array) -> None:
    """Combine colour, texture and haze into one row of pixels."""
    red, green, blue, half = np.float32(haze[0]), np.float32(haze[1]), np.float32(haze[2]), visibility_m * visibility_m
    for x in range(len(pixels)):
        tint, texel, clear = tints[x], texels[x], half / (half + depths[x] * depths[x])
        factor = np.float32(np.int32(texel >> 24)) * np.float32(1 / 255)
        pixels[x] = (
            _channel(tint, texel, 0, factor, clear, red)
            | _channel(tint, texel, 8, factor, clear, green)
            | _channel(tint, texel, 16, factor, clear, blue)
            | 0xFF000000
        )


@compiled_leaf
def _paint_sky(numbers: Array, y: int, rays: Array, sky: Array, pixels: Array) -> None:
    """Colour the pixels of one row that show no primitive."""
    rise, rise_per_px = rays[2, 1] * y + rays[2, 2], rays[2, 0]
    if abs(rise_per_px) > 1e-12:  # only with roll does the sky's colour change along a row
        for x in range(len(pixels)):
            pixels[x] = pixels[x] if numbers[x] else _sky_colour(rise + rise_per_px * x, sky)
        return
    colour = _sky_colour(rise, sky)
    for x in range(len(pixels)):
        pixels[x] = pixels[x] if numbers[x] else colour


@compiled_leaf
def _sky_colour(rise: float, sky: Array) -> int:
    """The sky's packed colour along a ray that rises by `rise` per metre of depth."""
    upward, colour = min(1.0, max(0.0, 2.2 * rise)), 0xFF000000
    for channel in range(3):
        colour |= int(sky[0, channel] + (sky[1, channel] - sky[0, channel]) * upward) << 8 * channel
    return colour
