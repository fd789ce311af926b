"""The exact distance from a path to a scene's surfaces. Unlike `Airspace`, it counts the air under a bridge as free."""

import math

import numpy as np

from dualcog_sim.compiled import compiled, compiled_leaf
from dualcog_sim.geometry import Array, Point
from dualcog_sim.render.chunks import CHUNK
from dualcog_sim.render.renderer import Renderer


def clearances_m(renderer: Renderer, path: Array, most_m: float) -> Array:
    """The distance from each point of a path to the nearest surface, up to `most_m`."""
    local = np.ascontiguousarray(path - renderer.scene.center)
    low, high = local.min(0)[:, None], local.max(0)[:, None]
    found = np.full(len(path), float(most_m))
    for chunks, radius_m in zip(renderer.chunks, (0.0, renderer.scene.points.size_m / 2), strict=True):
        middles, radii = chunks.spheres[:3], chunks.spheres[3]
        near = np.flatnonzero(np.linalg.norm(middles - middles.clip(low, high), axis=0) < radii + most_m)
        _lower(found, local, chunks.corners, near, radius_m)
    return found


@compiled
def _lower(found: Array, path: Array, corners: Array, chunks: Array, radius_m: float) -> None:
    """Lower each entry of `found` to that path point's distance from the primitives in these chunks.

    A point of the scene is treated as a triangle whose corners coincide.
    """
    per_axis = corners.shape[1] // 3
    step, reach = CHUNK if per_axis > CHUNK else 0, found.max() + radius_m
    for chunk in chunks:
        row = corners[chunk]
        for slot in range(CHUNK):
            a, b, c = _corner(row, slot), _corner(row, slot + step), _corner(row, slot + 2 * step)
            low_x, high_x = min(a[0], b[0], c[0]) - reach, max(a[0], b[0], c[0]) + reach
            low_y, high_y = min(a[1], b[1], c[1]) - reach, max(a[1], b[1], c[1]) + reach
            low_z, high_z = min(a[2], b[2], c[2]) - reach, max(a[2], b[2], c[2]) + reach
            for n in range(len(path)):
                x, y, z = path[n, 0], path[n, 1], path[n, 2]
                if low_z < z < high_z and low_x < x < high_x and low_y < y < high_y:
                    found[n] = min(found[n], _to_triangle((x, y, z), a, b, c) - radius_m)


@compiled_leaf
def _corner(row: Array, at: int) -> Point:
    per_axis = len(row) // 3
    return np.float64(row[at]), np.float64(row[per_axis + at]), np.float64(row[2 * per_axis + at])


@compiled_leaf
def _to_triangle(p: Point, a: Point, b: Point, c: Point) -> float:
    """The distance from `p` to the triangle `abc`."""
    normal = _cross(_minus(b, a), _minus(c, a))
    if _dot(normal, normal) > 0 and min(_side(p, a, b, normal), _side(p, b, c, normal), _side(p, c, a, normal)) >= 0:
        return abs(_dot(_minus(p, a), normal)) / math.sqrt(_dot(normal, normal))
    return min(_to_edge(p, a, b), _to_edge(p, b, c), _to_edge(p, c, a))


@compiled_leaf
def _side(p: Point, a: Point, b: Point, normal: Point) -> float:
    """A number that is positive if `p` lies over the inner side of the triangle's edge `ab`."""
    return _dot(_cross(_minus(b, a), _minus(p, a)), normal)


@compiled_leaf
def _to_edge(p: Point, a: Point, b: Point) -> float:
    """The distance from `p` to the line segment `ab`."""
    edge, offset = _minus(b, a), _minus(p, a)
    share = min(1.0, max(0.0, _dot(offset, edge) / max(_dot(edge, edge), 1e-12)))
    rest = _minus(offset, (share * edge[0], share * edge[1], share * edge[2]))
    return math.sqrt(_dot(rest, rest))


@compiled_leaf
def _minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@compiled_leaf
def _dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@compiled_leaf
def _cross(a: Point, b: Point) -> Point:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
