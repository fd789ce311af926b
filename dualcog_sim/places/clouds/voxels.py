"""Spacing, thinning, clusters and shading of points."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from dualcog_sim.geometry import Array

_SAMPLE = 30_000
_PATCH_M = 8
_NEIGHBOURS = 8
_LIGHT = np.array((0.55, 0.3, 0.78))


def spacing_m(points: Array) -> float:
    """The usual distance between neighbours on a surface, measured in scattered patches."""
    if len(points) <= _NEIGHBOURS:
        return 0.5
    patches = (points[:, 0] / _PATCH_M).astype(np.int32) * 7919 + (points[:, 1] / _PATCH_M).astype(np.int32)
    sample = points[patches % max(1, len(points) // _SAMPLE) == patches[0] % max(1, len(points) // _SAMPLE)]
    sample = sample if len(sample) > _NEIGHBOURS else points
    reach_m = np.median(KDTree(sample).query(sample[:: len(sample) // 3000 + 1], _NEIGHBOURS + 1)[0][:, -1])
    return float(reach_m * np.sqrt(np.pi / _NEIGHBOURS))


def one_per_voxel(points: Array, voxel_m: float) -> Array:
    """The index of one point in each occupied voxel."""
    return np.asarray(np.unique(_keys(points, voxel_m)[0], return_index=True)[1])


def clusters(points: Array, voxel_m: float) -> Array:
    """A label from 1 for each point, shared by points whose voxels touch."""
    keys, (per_x, per_y) = _keys(points, voxel_m)
    voxels, voxel_of = np.unique(keys, return_inverse=True)
    links = []
    for step in {abs(x * per_x + y * per_y + z) for x in (0, 1) for y in (-1, 0, 1) for z in (-1, 0, 1)} - {0}:
        found = np.searchsorted(voxels, voxels + step).clip(0, len(voxels) - 1)
        linked = np.flatnonzero(voxels[found] == voxels + step)
        links.append(np.array([linked, found[linked]], np.int32))
    pairs = np.hstack(links)
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (len(voxels),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1][voxel_of] + 1)


def brightness(points: Array) -> Array:
    """A shade from 0.6 to 1 for each point, from its estimated normal. Points of one colour would show no shape."""
    if len(points) <= _NEIGHBOURS:
        return np.ones(len(points))
    near = points[KDTree(points).query(points, _NEIGHBOURS)[1]]
    near -= near.mean(1, keepdims=True)
    normals = np.linalg.eigh(near.transpose(0, 2, 1) @ near)[1][..., 0]
    return np.asarray(0.6 + 0.4 * np.abs(normals @ _LIGHT))


def _keys(points: Array, voxel_m: float) -> tuple[Array, tuple[int, int]]:
    """Each point's voxel as one number, and how that number grows along x and y."""
    x, y, z = ((points[:, axis] / voxel_m).astype(np.int64) for axis in range(3))
    per_y = int(z.max(initial=0)) + 2
    per_x = per_y * (int(y.max(initial=0)) + 2)
    return x * per_x + y * per_y + z, (per_x, per_y)
