"""Triangles or points sorted into small, compact groups, so that the renderer can cull a whole group at once."""

from dataclasses import dataclass

import numpy as np

from dualcog_sim.geometry import Array

CHUNK = 64
_CELL_M = 4.0


@dataclass(frozen=True, slots=True)
class Chunks:
    """A scene's triangles or points in groups of `CHUNK`, each with a bounding sphere."""

    order: Array  # the scene's row of each primitive; the last one is repeated to fill its chunk
    corners: Array  # (chunks, 3 x corners x CHUNK) float32: every x, then every y, then every z
    spheres: Array  # (4, chunks): centre and radius
    instance_ids: Array  # (chunks x CHUNK,)

    @classmethod
    def of(cls, corners: Array, instance_ids: Array, margin_m: float = 0.0) -> "Chunks":
        """Group primitives that lie near each other. `corners` is (n, 3, 3) for triangles and (n, 1, 3) for points."""
        order = np.argsort(_along_z_curve(corners.mean(1)), kind="stable")
        order = np.concatenate([order, order[-1:].repeat(-len(order) % CHUNK)])
        count, per_chunk = len(order) // CHUNK, corners.shape[1] * CHUNK
        grouped = corners[order].astype(np.float32).reshape(count, CHUNK, corners.shape[1], 3).transpose(0, 3, 2, 1)
        grouped = np.ascontiguousarray(grouped)
        low, high = grouped.min((2, 3)), grouped.max((2, 3))
        spheres = np.column_stack([(low + high) / 2, np.linalg.norm(high - low, axis=1) / 2 + margin_m + 0.01])
        ids = instance_ids[order].astype(np.int32)
        return cls(order, grouped.reshape(count, 3 * per_chunk), np.ascontiguousarray(spheres.T, np.float64), ids)

    def holding(self, instance_id: int) -> Array:
        """The indices of the chunks that hold a part of this instance."""
        return np.flatnonzero((self.instance_ids.reshape(-1, CHUNK) == instance_id).any(1))


def _along_z_curve(points: Array) -> Array:
    """Each point's Morton code in the x-y plane. Sorting by it keeps neighbours together."""
    cells = (np.floor(points[:, :2] / _CELL_M).astype(np.int64) + (1 << 15)).clip(0, (1 << 16) - 1)
    for shift, mask in ((8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
        cells = (cells | cells << shift) & mask
    return np.asarray(cells[:, 0] | cells[:, 1] << 1)
