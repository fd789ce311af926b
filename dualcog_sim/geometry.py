"""Bearings and oriented boxes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, QhullError

Array = NDArray[Any]
Point = tuple[float, float, float]
Angle = TypeVar("Angle", float, Array)


def as_point(values: Array) -> Point:
    return float(values[0]), float(values[1]), float(values[2])


def turn_about_z(angle_deg: float) -> Array:
    """The matrix by which row vectors are multiplied to turn them counterclockwise."""
    cos, sin = math.cos(math.radians(angle_deg)), math.sin(math.radians(angle_deg))
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def wrapped_deg(angle_deg: Angle) -> Angle:
    """The same angle, from -180 up to 180."""
    wrapped: Angle = (angle_deg + 180) % 360 - 180
    return wrapped


def yaw_pitch_deg(directions: Array) -> tuple[Array, Array]:
    """The bearing and the elevation of each direction vector."""
    x, y, z = np.moveaxis(directions, -1, 0)
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def area_vectors(triangles: Array) -> Array:
    """Each triangle's normal vector, with the triangle's area as its length."""
    return np.asarray(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2)


def bounds_of(shapes: Sequence[Array]) -> Array:
    """The lowest and the highest corner, as a 2x3 array, of the axis-aligned box around all these arrays of points."""
    corners = [shape.reshape(-1, 3) for shape in shapes]
    return np.array([np.min([part.min(0) for part in corners], 0), np.max([part.max(0) for part in corners], 0)])


def tightest_yaw_deg(points: Array) -> float:
    """The bearing of the long side of the smallest rectangle around these points, from 0 up to 180."""
    flat = points[:, :2] - points[0, :2]
    try:
        outline = flat[ConvexHull(flat).vertices]
    except QhullError:  # they lie on a line
        outline = flat[[0, np.abs(flat).sum(1).argmax()]]
    edges = np.roll(outline, -1, 0) - outline
    angles = np.arctan2(edges[:, 1], edges[:, 0])
    along = np.ptp(outline @ (np.cos(angles), np.sin(angles)), axis=0)
    across = np.ptp(outline @ (-np.sin(angles), np.cos(angles)), axis=0)
    best = (along * across).argmin()
    return float(math.degrees(angles[best]) + 90 * (across[best] > along[best])) % 180


@dataclass(frozen=True, slots=True)
class OrientedBox:
    """An upright box whose length lies along `yaw_deg`."""

    center: Point
    size: Point  # length, width, height
    yaw_deg: float

    @classmethod
    def around(cls, points: Array, yaw_deg: float) -> "OrientedBox":
        """The smallest upright box at this yaw that holds all the points."""
        local = points.reshape(-1, 3) @ turn_about_z(-yaw_deg)
        low, high = local.min(0), local.max(0)
        return cls(as_point((low + high) / 2 @ turn_about_z(yaw_deg)), as_point(high - low), yaw_deg)

    @property
    def diagonal_m(self) -> float:
        return math.hypot(*self.size)

    def grown(self, margin_m: float) -> "OrientedBox":
        """The box with each side moved outwards by this much."""
        return OrientedBox(self.center, as_point(np.add(self.size, 2 * margin_m)), self.yaw_deg)

    def local(self, points: Array) -> Array:
        """Where the points lie from the box's centre, along its length, its width and its height."""
        return np.asarray((points - self.center) @ turn_about_z(-self.yaw_deg))

    def holds(self, points: Array) -> Array:
        """A mask of the points that lie in the box."""
        return np.asarray((2 * np.abs(self.local(points)) <= self.size).all(-1))

    def may_touch(self, bounds: Array) -> bool:
        """Whether the sphere around the box reaches an axis-aligned box, given as `bounds_of` gives it."""
        return math.dist(np.clip(self.center, *bounds), self.center) <= self.diagonal_m / 2

    def corners(self) -> Array:
        offsets = np.array(list(product((-0.5, 0.5), repeat=3))) * self.size
        return np.asarray(offsets @ turn_about_z(self.yaw_deg) + self.center)
