"""A point cloud that keeps the first point in each voxel, and its PCD file."""

from typing import BinaryIO

import numpy as np

from dualcog_builder.scan.grid import Grid
from dualcog_sim.geometry import Array
from dualcog_sim.places.source import MAX_POINTS, SCAN_FORMAT
from dualcog_tasks.errors import InputError

MOST_POINTS = MAX_POINTS  # a build reads no more
_RECORD = np.dtype([("xyz", "<f4", 3), ("rgb", "<u4"), ("class_id", "<u4")])
_HEADER = """\
# dualcog scan format {version} voxel_m {voxel_m:g}
VERSION 0.7
FIELDS x y z rgb class_id
SIZE 4 4 4 4 4
TYPE F F F U U
COUNT 1 1 1 1 1
WIDTH {count}
HEIGHT 1
VIEWPOINT 0 0 0 1 0 0 0
POINTS {count}
DATA binary
"""


class ScanCloud:
    """The points of a scan, one for each filled voxel, so that memory does not grow with the number of views."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._chunks: list[Array] = []  # records whose `class_id` is still the back end's label
        # Sorted voxel numbers. New ones join a short list, so that few views have to copy the long one.
        self._settled, self._recent = np.zeros(0, np.int64), np.zeros(0, np.int64)

    def __len__(self) -> int:
        return len(self._settled) + len(self._recent)

    def add(self, points: Array, colours: Array, labels: Array) -> None:
        """Add the points that are inside the grid and fall in empty voxels."""
        voxels, rows = np.unique(self._grid.voxels_of(points), return_index=True)
        new = (voxels >= 0) & ~_among(voxels, self._settled) & ~_among(voxels, self._recent)
        rows = rows[new]
        if len(self) + len(rows) > MOST_POINTS:
            raise InputError(f"the scan has over {MOST_POINTS:,} points; raise --voxel, or narrow --bounds")
        records = np.empty(len(rows), _RECORD)
        red, green, blue = colours[rows, :3].astype(np.uint32).T
        records["xyz"], records["rgb"], records["class_id"] = points[rows], red << 16 | green << 8 | blue, labels[rows]
        self._chunks.append(records)
        self._recent = _merged(self._recent, voxels[new])
        if len(self._recent) > len(self._settled) // 16:
            self._settled, self._recent = _merged(self._settled, self._recent), np.zeros(0, np.int64)

    def write_pcd(self, file: BinaryIO) -> int:
        """Write a binary PCD file, and return the number of classes.

        Classes are numbered from 1 in the order of the back end's labels, and the label 0 stays 0.
        """
        labels = np.unique(np.concatenate([[0], *(np.unique(chunk["class_id"]) for chunk in self._chunks)]))
        file.write(_HEADER.format(version=SCAN_FORMAT, voxel_m=self._grid.voxel_m, count=len(self)).encode())
        for chunk in self._chunks:
            numbered = chunk.copy()
            numbered["class_id"] = np.searchsorted(labels, chunk["class_id"])
            file.write(numbered.tobytes())
        return len(labels) - 1


def _among(values: Array, ordered: Array) -> Array:
    """Whether each value is in the sorted array. `np.isin` would sort that long array again for every view."""
    return np.asarray(np.searchsorted(ordered, values, "right") > np.searchsorted(ordered, values))


def _merged(ordered: Array, more: Array) -> Array:
    """Merge two sorted arrays into one."""
    return np.insert(ordered, np.searchsorted(ordered, more), more)
