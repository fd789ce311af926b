"""A rounded 3D box, and its fit to the outlines of an object in several photos.

An outline is not compared pixel by pixel. Each straight line that touches it is a plane through the camera, and that
plane must touch the object too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import least_squares

from dualcog_sim.geometry import Array, OrientedBox, as_point, turn_about_z

_STEPS = (-1, -0.4, -0.1, 0, 0.1, 0.4, 1)
_DIRECTIONS = np.array([step for step in product(_STEPS, repeat=3) if max(map(abs, step)) == 1])
_NOISE = 0.04  # of an object's radius: how far a good outline lies from the blob's


@dataclass(frozen=True, slots=True)
class Tangents:
    """Planes through one camera that touch an object."""

    eye: Array
    normals: Array  # (n, 3) of unit length, pointing away from the object


@dataclass(frozen=True, slots=True)
class Blob:
    """The shape that fills a box: the box itself if both roundings are 0, and an ellipsoid if both are 1."""

    box: OrientedBox
    rounding: tuple[float, float] = (0.4, 0.4)  # seen from above, and from the side

    def reach(self, directions: Array) -> Array:
        """How far the shape extends from its centre along each unit vector."""
        x, y, z = np.abs(directions @ turn_about_z(-self.box.yaw_deg) * self.box.size / 2).T
        flat, upright = 1 + self.rounding[0], 1 + self.rounding[1]
        return np.asarray(((x**flat + y**flat) ** (upright / flat) + z**upright) ** (1 / upright))

    def surface(self) -> Array:
        """About 200 points on the shape, whose convex hull is the shape."""
        x, y, z = np.abs(_DIRECTIONS).T + 1e-9
        flat, upright = 1 + self.rounding[0], 1 + self.rounding[1]
        across = (x**flat + y**flat) ** (1 / flat)
        whole = (across**upright + z**upright) ** (1 / upright)
        level = (np.array([x, y]) / across) ** (flat - 1) * (across / whole) ** (upright - 1)
        unit = np.sign(_DIRECTIONS) * np.vstack([level, (z / whole) ** (upright - 1)]).T
        return np.asarray(unit * self.box.size / 2 @ turn_about_z(self.box.yaw_deg) + self.box.center)

    def fitted(self, views: Sequence[Tangents], *, turns: bool = False, rounds: bool = True) -> "Blob":
        """The blob that best touches the planes, ignoring outliers. What they leave open stays as in this blob.

        The yaw is fitted only if it `turns`, and the rounding only if it `rounds`.
        """
        normals = np.vstack([view.normals for view in views])
        offsets_m = np.concatenate([view.normals @ (view.eye - self.box.center) for view in views])
        radius_m = self.box.diagonal_m / 2

        def changed(change: Array) -> Blob:
            centre, size = change[:3] * radius_m + self.box.center, np.exp(change[3:6]) * self.box.size
            box = OrientedBox(as_point(centre), as_point(size), self.box.yaw_deg + turns * 90 * float(change[6]))
            flat, upright = np.add(self.rounding, rounds * change[7:]).tolist()
            return Blob(box, (flat, upright))

        def misfits(change: Array) -> Array:
            blob = changed(change)
            gaps_m = blob.reach(normals) + normals @ change[:3] * radius_m - offsets_m
            return np.concatenate([gaps_m / (_NOISE * radius_m), change * (2, 2, 2, 2, 2, 2, 0.5, 1, 1)])

        low, high = [-5] * 3 + [-2] * 4, [5] * 3 + [2] * 4
        bounds = low + [-part for part in self.rounding], high + [1 - part for part in self.rounding]
        return changed(least_squares(misfits, np.zeros(9), bounds=bounds, loss="soft_l1", max_nfev=40).x)


def extent_of(pixels: Array) -> Array:
    """Left, top, right and bottom of the box around these pixels."""
    return np.concatenate([pixels.min(0), pixels.max(0)])


def overlap(first: Array, second: Array) -> float:
    """The intersection over union of two boxes in a picture."""
    shared = (np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])).clip(0).prod()
    return float(shared / max((first[2:] - first[:2]).prod() + (second[2:] - second[:2]).prod() - shared, 1e-12))
