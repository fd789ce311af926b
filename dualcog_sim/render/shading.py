"""Colour the pixels that the rasteriser has assigned: pattern, shadow and haze.

Each row takes three passes. The first and last are plain arithmetic, which the compiler vectorises; the look-ups
between them are what it cannot.
"""

import math

import numpy as np

from dualcog_sim.compiled import compiled, compiled_leaf
from dualcog_sim.geometry import Array
from dualcog_sim.render.lighting import SHADOW_SIDE
from dualcog_sim.render.textures import SIDE_BITS

_FAR_M = 1e5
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
    depths, sun_depths = np.empty(width, np.float32), np.empty(width, np.float32)
    cells, tints, texels = np.empty(width, np.uint32), np.empty(width, np.uint32), np.empty(width, np.uint32)
    ends = np.empty(width + 1, np.uint32)
    focal_px = 1 / math.sqrt(rays[0, 0] ** 2 + rays[1, 0] ** 2 + rays[2, 0] ** 2)
    for y in range(height):
        _locate(keys[y], y, sun_rays, 0.5 if soft else 0.0, depths, cells, sun_depths)
        _shadow_depths(cells, shadow_map, shadow_range, sun_depths)
        runs = ends[: _find_runs(keys[y], ends)]
        _look_up(keys[y], runs, y, rays, focal_px, of_triangles, of_points, depths, sun_depths, tints, texels)
        _fetch(atlas, texels)
        _blend(depths, tints, texels, np.float32(visibility_m), sky[0], pixels[y])
        _paint_sky(keys[y], y, rays, sky, pixels[y])
    return pixels


@compiled_leaf
def _locate(keys: Array, y: int, sun: Array, stagger: float, depths: Array, cells: Array, sun_depths: Array) -> None:
    """Fill in each pixel's depth, its cell in the shadow map, and its distance from the sun, for one row."""
    f = np.float32
    step_u, start_u, eye_u = f(sun[0, 0]), f(sun[0, 1] * y + sun[0, 2]), f(sun[0, 3])
    step_v, start_v, eye_v = f(sun[1, 0]), f(sun[1, 1] * y + sun[1, 2]), f(sun[1, 3])
    step_w, start_w, eye_w = f(sun[2, 0]), f(sun[2, 1] * y + sun[2, 2]), f(sun[2, 3])
    shift_u, shift_v, last = f(0.5 - stagger / 2), f(0.5 + stagger * (y % 2 - 0.5)), f(SHADOW_SIDE - 1)
    for x in range(len(keys)):
        depth, column = min(f(1) / np.int32(keys[x] >> 32).view(np.float32), f(_FAR_M)), f(np.int32(x))
        from_sun = eye_w + depth * (start_w + step_w * column)
        inverse = f(1) / max(from_sun, f(1))
        u = (eye_u + depth * (start_u + step_u * column)) * inverse + shift_u + f(stagger) * f(np.int32(x & 1))
        v = (eye_v + depth * (start_v + step_v * column)) * inverse + shift_v
        cells[x] = np.int32(min(max(v, f(0)), last)) * np.int32(SHADOW_SIDE) + np.int32(min(max(u, f(0)), last))
        depths[x], sun_depths[x] = depth, from_sun if (min(u, v) > 0) & (max(u, v) < last) else f(0)


@compiled_leaf
def _shadow_depths(cells: Array, shadow_map: Array, shadow_range: Array, sun_depths: Array) -> None:
    """Turn each pixel's distance from the sun into how far it lies behind what the sun sees."""
    nearest, step = np.float32(shadow_range[0]), np.float32(1 / shadow_range[1])
    _fetch(shadow_map, cells)
    for x in range(len(cells)):
        sun_depths[x] -= nearest + step * np.float32(np.int32(cells[x]))


@compiled_leaf
def _fetch(table: Array, indices: Array) -> None:
    """Replace each index by its entry in the table."""
    for x in range(len(indices)):
        indices[x] = table[indices[x]]


@compiled_leaf
def _find_runs(keys: Array, ends: Array) -> int:
    """Note where each run of one primitive ends, and count the runs."""
    count, last = np.uint64(0), np.uint32(keys[0])
    for x in range(len(keys)):
        ends[count] = x
        count += np.uint64(np.uint32(keys[x]) != last)
        last = np.uint32(keys[x])
    ends[count] = len(keys)
    return int(np.int64(count)) + 1


@compiled_leaf
def _look_up(
    keys: Array,
    ends: Array,
    y: int,
    rays: Array,
    focal_px: float,
    of_triangles: Array,
    of_points: Array,
    depths: Array,
    behind: Array,
    tints: Array,
    texels: Array,
) -> None:
    """Fill in each pixel's lit or shaded colour, and its texel's index in the atlas, for one row."""
    f, i32, u64, floats = np.float32, np.int32, np.uint64, of_triangles.view(np.float32)
    eye_x, eye_y, eye_z = f(rays[0, 3]), f(rays[1, 3]), f(rays[2, 3])
    ray_x, ray_y, ray_z = f(rays[0, 1] * y + rays[0, 2]), f(rays[1, 1] * y + rays[1, 2]), f(rays[2, 1] * y + rays[2, 2])
    step_x, step_y, step_z, per_px = f(rays[0, 0]), f(rays[1, 0]), f(rays[2, 0]), f(1 / focal_px**2)
    end = u64(0)
    for run in range(len(ends)):
        start, end = end, u64(ends[run])
        n = u64(np.uint32(keys[start] - 1))
        if n >= u64(len(of_triangles)):
            point, is_sky = u64(n - u64(len(of_triangles))), keys[start] == 0
            for x in range(start, end):
                texels[x] = 0
                if not is_sky:
                    lit = behind[x] < np.uint32(of_points[point, 0]).view(np.float32)
                    tints[x] = of_points[point, 1 if lit else 2]
            continue
        bias, sunny, shady, pattern = floats[n, 12], of_triangles[n, 13], of_triangles[n, 14], of_triangles[n, 15]
        ux, uy, uz, vx, vy, vz = floats[n, 0], floats[n, 1], floats[n, 2], floats[n, 4], floats[n, 5], floats[n, 6]
        # The squared size of a pixel in texels, stretched where the surface is seen at a slant.
        depth = depths[start + end >> u64(1)]
        to_plane = abs(floats[n, 8] * eye_x + floats[n, 9] * eye_y + floats[n, 10] * eye_z + floats[n, 11])
        density, bits = ux * ux + uy * uy + uz * uz, SIDE_BITS
        if sunny >> 24:
            density, bits = max(density, vx * vx + vy * vy + vz * vz), int(np.int64(sunny >> 24))
        footprint = density * depth * depth * per_px * max(f(1), depth / to_plane)
        level = min(max((int(np.float32(footprint).view(np.int32)) >> 23) - 126 >> 1, 0), bits)
        first = i32(pattern + (_LEVELS_UP_TO >> 30 - 2 * bits) - (_LEVELS_UP_TO >> 30 - 2 * (bits - level)))
        side = i32(1 << bits - level)
        shrink, mask = np.int32(127 - level << 23).view(np.float32), i32(side - 1)
        u0 = (ux * eye_x + uy * eye_y + uz * eye_z + floats[n, 3] + f(1 << 20)) * shrink
        v0 = (vx * eye_x + vy * eye_y + vz * eye_z + floats[n, 7] + f(1 << 20)) * shrink
        u1, u2 = (ux * ray_x + uy * ray_y + uz * ray_z) * shrink, (ux * step_x + uy * step_y + uz * step_z) * shrink
        v1, v2 = (vx * ray_x + vy * ray_y + vz * ray_z) * shrink, (vx * step_x + vy * step_y + vz * step_z) * shrink
        for x in range(start, end):
            column = f(i32(x))
            u, v = i32(u0 + depths[x] * (u1 + u2 * column)), i32(v0 + depths[x] * (v1 + v2 * column))
            tints[x], texels[x] = sunny if behind[x] < bias else shady, first + (v & mask) * side + (u & mask)


@compiled_leaf
def _channel(tint: int, texel: int, shift: int, factor: np.float32, clear: np.float32, haze: np.float32) -> np.int32:
    """One channel of a pixel, shifted into place: the lit colour combined with the texel, and faded into haze."""
    own, looked_up = np.float32(np.int32(tint >> shift & 255)), np.float32(np.int32(texel >> shift & 255))
    colour = own * looked_up * np.float32(2 / 255) if tint >> 24 else own * factor + looked_up
    return np.int32(np.int32(haze + (min(colour, np.float32(255)) - haze) * clear) << shift)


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
def _paint_sky(keys: Array, y: int, rays: Array, sky: Array, pixels: Array) -> None:
    """Colour the pixels of one row that show no primitive."""
    rise, rise_per_px = rays[2, 1] * y + rays[2, 2], rays[2, 0]
    if abs(rise_per_px) > 1e-12:  # only with roll does the sky's colour change along a row
        for x in range(len(pixels)):
            pixels[x] = pixels[x] if keys[x] else _sky_colour(rise + rise_per_px * x, sky)
        return
    colour = _sky_colour(rise, sky)
    for x in range(len(pixels)):
        pixels[x] = pixels[x] if keys[x] else colour


@compiled_leaf
def _sky_colour(rise: float, sky: Array) -> int:
    """The sky's packed colour along a ray that rises by `rise` per metre of depth."""
    upward, colour = min(1.0, max(0.0, 2.2 * rise)), 0xFF000000
    for channel in range(3):
        colour |= int(sky[0, channel] + (sky[1, channel] - sky[0, channel]) * upward) << 8 * channel
    return colour
