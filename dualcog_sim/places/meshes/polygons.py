"""Cut polygons into triangles. They may be concave, have holes, or be slightly bent."""

from collections.abc import Sequence

import mapbox_earcut
import numpy as np

from dualcog_sim.geometry import Array, area_vectors


def triangulate(points: Array, sizes: Array) -> tuple[Array, Array]:
    """Cut many polygons, whose corners follow each other in `points`, and have three or more each.

    Return three rows of `points` for each triangle, and the number of the polygon that it is from.
    """
    starts, counts = np.cumsum(sizes) - sizes, sizes - 2
    firsts, polygons = np.cumsum(counts) - counts, np.repeat(np.arange(len(sizes)), counts)
    seconds = starts[polygons] + np.arange(len(polygons)) - firsts[polygons] + 1
    fans = np.column_stack([starts[polygons], seconds, seconds + 1])
    if (sizes == 3).all():
        return fans, polygons
    # A fan covers its polygon exactly unless one of its triangles faces backwards.
    areas = area_vectors(points[fans])
    normals = np.add.reduceat(areas, firsts)
    concave = np.unique(polygons[(areas * normals[polygons]).sum(1) < 0])
    kept = ~np.isin(polygons, concave)
    triangles, owners = [fans[kept]], [polygons[kept]]
    for number in concave.tolist():
        cut = starts[number] + ear_clipped(points[starts[number] :][: sizes[number]], [sizes[number]])
        triangles.append(cut if area_vectors(points[cut]).sum(0) @ normals[number] > 0 else cut[:, ::-1])
        owners.append(np.full(len(cut), number))
    return np.concatenate(triangles), np.concatenate(owners)


def ear_clipped(points: Array, ring_sizes: Sequence[int]) -> Array:
    """Cut one polygon, given as its outline and then its holes. Return three rows of `points` for each triangle."""
    points = points - points[0]
    outer = points[: ring_sizes[0]]
    normal = np.cross(outer[:-1], outer[1:]).sum(0)
    flat = np.delete(points, np.abs(normal).argmax(), 1)
    corners = mapbox_earcut.triangulate_float64(flat, np.cumsum(ring_sizes, dtype=np.uint32))
    return np.asarray(corners, np.int64).reshape(-1, 3)
