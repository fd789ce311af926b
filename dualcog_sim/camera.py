"""A pinhole camera. Every projection between the world and a picture goes through it."""

import math
from dataclasses import dataclass, replace
from operator import not_
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from dualcog_sim.geometry import Array, Point, as_point, yaw_pitch_deg

FOV_DEG = 72.0
"""The benchmark's horizontal field of view."""


def focal_length_px(width: int, fov_deg: float = FOV_DEG) -> float:
    """The focal length, in pixels, of a picture of this width and horizontal field of view."""
    return width / 2 / math.tan(math.radians(fov_deg / 2))


class Intrinsics(NamedTuple):
    """A camera's focal lengths and principal point, in pixels. Lens distortion is not modelled."""

    fx: float
    fy: float
    cx: float
    cy: float


@dataclass(frozen=True, slots=True)
class Camera:
    """A pinhole camera's pose, picture size and lens. It is turned by yaw, then pitch, then roll.

    Pixel coordinates start at the image's top left corner, so the first pixel's centre is (0.5, 0.5).
    """

    position: Point
    yaw_deg: float
    pitch_deg: float  # negative looks down
    width: int = 640
    height: int = 480
    fov_deg: float = FOV_DEG  # horizontal; unused if `intrinsics` are given
    roll_deg: Annotated[float, Field(exclude_if=not_)] = 0.0  # positive lowers the camera's right side
    intrinsics: Annotated[Intrinsics | None, Field(exclude_if=not_)] = None

    @classmethod
    def aimed(cls, eye: Array, target: Array | Point, size: tuple[int, int] = (640, 480)) -> "Camera":
        """A camera at `eye` that looks straight at `target`."""
        yaw_deg, pitch_deg = yaw_pitch_deg(np.asarray(target) - eye)
        return cls(as_point(eye), float(yaw_deg), float(pitch_deg), *size)

    @property
    def lens(self) -> Intrinsics:
        """The camera's own intrinsics, or else those of its field of view, with square pixels and a centred axis."""
        focal_px = focal_length_px(self.width, self.fov_deg)
        return self.intrinsics or Intrinsics(focal_px, focal_px, self.width / 2, self.height / 2)

    def enlarged(self, factor: int) -> "Camera":
        """The same view with `factor` times as many pixels along each side."""
        scaled = self.intrinsics and Intrinsics(*(value * factor for value in self.intrinsics))
        return replace(self, width=self.width * factor, height=self.height * factor, intrinsics=scaled)

    def projection(self) -> Array:
        """The matrix that takes an offset from the camera to (column x depth, row x depth, depth)."""
        yaw, pitch, roll = math.radians(self.yaw_deg), math.radians(self.pitch_deg), math.radians(self.roll_deg)
        right = (math.sin(yaw), -math.cos(yaw), 0.0)
        down = (math.sin(pitch) * math.cos(yaw), math.sin(pitch) * math.sin(yaw), -math.cos(pitch))
        forward = (math.cos(pitch) * math.cos(yaw), math.cos(pitch) * math.sin(yaw), math.sin(pitch))
        (fx, fy, cx, cy), cos, sin = self.lens, math.cos(roll), math.sin(roll)
        rolled_lens = np.array([[fx * cos, fx * sin, cx], [-fy * sin, fy * cos, cy], [0, 0, 1]])
        return np.asarray(rolled_lens @ np.array([right, down, forward]))

    def project(self, points: Array) -> tuple[Array, Array]:
        """Return the pixel coordinates and depths of world points.

        A pixel is meaningless unless its depth is positive.
        """
        projected = (points - self.position) @ self.projection().T
        depths = projected[..., 2]
        return projected[..., :2] / np.maximum(depths, 1e-9)[..., None], depths

    def unproject(self, depths: Array) -> Array:
        """Return the world point at the centre of each pixel of a depth image."""
        rows, columns = np.mgrid[: self.height, : self.width] + 0.5
        scaled = np.dstack([columns * depths, rows * depths, depths])
        return np.asarray(scaled @ np.linalg.inv(self.projection()).T + self.position)

    def contains(self, points: Array) -> bool:
        """Whether all the points lie in front of the camera and inside its picture. Occlusion is not tested."""
        pixels, depths = self.project(points)
        return bool((depths > 0).all() and (pixels >= 0).all() and (pixels <= (self.width, self.height)).all())
