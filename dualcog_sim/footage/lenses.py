"""A real lens, in any of COLMAP's models, and the photo that a lens and a pose make."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dualcog_sim.camera import Camera, Intrinsics
from dualcog_sim.footage.colmap import colmap
from dualcog_sim.geometry import Array, as_point, yaw_pitch_deg

QUARTER_TURN = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
"""What turning a picture clockwise does to a direction in its camera's frame."""
_VECTORS = (("p0", "p1"), ("p2", "p1"), ("sx1", "sy1"), ("s0", "s2"), ("s1", "s3"))  # terms along x and along y
_ANGLES = np.radians(np.arange(0, 89.9, 0.25))


@dataclass(frozen=True, slots=True)
class Lens:
    """Maps directions in a camera's frame (x right, y down, z forward) to pixels and back, with distortion."""

    model: str
    parameters: tuple[float, ...]
    width: int
    height: int

    @classmethod
    def of(cls, camera: Any) -> "Lens":
        """The lens of a `pycolmap.Camera`."""
        return cls(camera.model.name, tuple(map(float, camera.params)), camera.width, camera.height)

    def for_colmap(self) -> Any:
        """A new `pycolmap.Camera` with this lens."""
        return colmap().Camera(model=self.model, width=self.width, height=self.height, params=self.parameters)

    @property
    def intrinsics(self) -> Intrinsics:
        lens = _shared(self)
        return Intrinsics(lens.focal_length_x, lens.focal_length_y, lens.principal_point_x, lens.principal_point_y)

    def pixels(self, directions: Array) -> Array:
        """Where each of the (n, 3) directions lands. It is NaN behind the lens, and where distortion folds back."""
        is_near_axis = directions[:, 2] > _least_cosine(self) * np.linalg.norm(directions, axis=1)
        pixels = np.full((len(directions), 2), np.nan)
        pixels[is_near_axis] = _shared(self).img_from_cam(directions[is_near_axis].astype(float))
        return pixels

    def directions(self, pixels: Array) -> Array:
        """The unit direction of each of the (n, 2) pixels. It is NaN where the lens model has no inverse."""
        directions = np.ones((len(pixels), 3))
        directions[:, :2] = _shared(self).cam_from_img(pixels.astype(float))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        directions[~(np.abs(self.pixels(directions) - pixels).max(1) < 0.1)] = np.nan
        return directions

    def resized(self, width: int, height: int) -> "Lens":
        """The lens of the same picture at another size."""
        camera = self.for_colmap()
        camera.rescale(width, height)
        return Lens.of(camera)

    def turned(self) -> "Lens":
        """The lens of the same picture after a clockwise quarter turn."""
        terms = dict(zip(_shared(self).params_info.split(", "), self.parameters, strict=True))
        turned = terms | {"cx": self.height - terms["cy"], "cy": terms["cx"]}
        if "fx" in terms:
            turned |= {"fx": terms["fy"], "fy": terms["fx"]}
        for x, y in _VECTORS:
            if x in terms and y in terms:
                turned |= {x: -terms[y], y: terms[x]}
        return Lens(self.model, tuple(turned.values()), self.height, self.width)

    def placed(self, rotation: Array, position: Array) -> Camera:
        """The pinhole camera with this lens. The rows of `rotation` are its right, down and forward in the world."""
        yaw_deg, pitch_deg = map(float, yaw_pitch_deg(rotation[2]))
        right, down, _ = rotation_of(Camera((0, 0, 0), yaw_deg, pitch_deg))
        roll_deg = math.degrees(math.atan2(rotation[0] @ down, rotation[0] @ right))
        fov_deg = 2 * math.degrees(math.atan(self.width / 2 / (intrinsics := self.intrinsics).fx))
        return Camera(as_point(position), yaw_deg, pitch_deg, self.width, self.height, fov_deg, roll_deg, intrinsics)


def rotation_of(camera: Camera) -> Array:
    """The matrix whose rows are the camera's right, down and forward directions in the world."""
    fx, fy, cx, cy = camera.lens
    return np.asarray(np.array([[1 / fx, 0, -cx / fx], [0, 1 / fy, -cy / fy], [0, 0, 1]]) @ camera.projection())


@lru_cache(maxsize=8192)
def _shared(lens: Lens) -> Any:
    return lens.for_colmap()


@lru_cache(maxsize=8192)
def _least_cosine(lens: Lens) -> float:
    """The cosine of the widest angle from the axis up to which a wider angle lands further out, all the way round."""
    around, angles = np.meshgrid(np.radians(np.arange(0, 360, 45)), _ANGLES)
    outwards = np.dstack([np.cos(around), np.sin(around)])
    directions = np.dstack([outwards * np.sin(angles)[..., None], np.cos(angles)])
    pixels = _shared(lens).img_from_cam(directions.reshape(-1, 3)).reshape(outwards.shape)
    grows = ((np.diff(pixels, axis=0) * outwards[1:]).sum(2) > 0).all(1)
    return math.cos(_ANGLES[np.argmin(np.append(grows, False))])
