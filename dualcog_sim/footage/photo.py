"""A photo with its pose, and the outline of an object in one."""

import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dualcog_sim.camera import Camera
from dualcog_sim.footage.lenses import QUARTER_TURN, Lens, rotation_of
from dualcog_sim.geometry import Array


@dataclass(frozen=True, slots=True)
class PosedPhoto:
    """A photo's file and the camera that took it. Pixels are those that the file stores, whatever its EXIF turn."""

    name: str  # its path inside `images/`, with forward slashes
    digest: str  # of its bytes
    camera: Camera  # the pose, with roll, and the lens without its distortion
    lens_model: str  # as COLMAP names it
    lens_parameters: tuple[float, ...]  # in COLMAP's order, at the file's own size
    path: Path = field(compare=False)
    observed: Array = field(default_factory=lambda: np.zeros(0, np.int32), compare=False)  # rows of the sparse points

    @property
    def lens(self) -> Lens:
        return Lens(self.lens_model, self.lens_parameters, self.camera.width, self.camera.height)

    @property
    def rotation(self) -> Array:
        """The matrix whose rows are the stored picture's right, down and forward directions in the world."""
        return rotation_of(self.camera)

    def with_lens(self, lens: Lens, rotation: Array | None = None) -> "PosedPhoto":
        """The photo with another lens, and with another rotation if one is given."""
        camera = lens.placed(self.rotation if rotation is None else rotation, np.array(self.camera.position))
        return replace(self, camera=camera, lens_model=lens.model, lens_parameters=lens.parameters)

    def moved(self, scale: float, turn: Array, shift: Array) -> "PosedPhoto":
        """The photo in another frame, in which a row vector is multiplied by `scale` and `turn`, and then shifted."""
        position = scale * np.array(self.camera.position) @ turn + shift
        return replace(self, camera=self.lens.placed(self.rotation @ turn, position))

    def turned(self, quarters: int) -> "PosedPhoto":
        """The photo whose pixels are this one's after so many clockwise quarter turns."""
        lens, rotation = self.lens, self.rotation
        for _ in range(quarters % 4):
            lens, rotation = lens.turned(), QUARTER_TURN @ rotation
        return self.with_lens(lens, rotation)


@dataclass(frozen=True, slots=True)
class Outline:
    """What one photo shows of an object. It is made of rays, so that it holds for any camera at the photo's place."""

    photo: PosedPhoto
    rays: Array  # (n, 3) directions in the world, in order around the convex hull of the visible part
    share: float  # of the object that nothing hides

    def pixels_in(self, camera: Camera) -> Array:
        """The outline in the picture of a pinhole camera at the photo's place. It is far outside if behind it."""
        return camera.project(self.rays + camera.position)[0]

    def close_up(self, side_px: int, context: float) -> Camera:
        """A square camera that is aimed at the outline, and sees `context` times its width."""
        eye = np.array(self.photo.camera.position)
        camera = Camera.aimed(eye, eye + self.rays.mean(0), (side_px, side_px))
        reach = np.abs(self.pixels_in(camera) - side_px / 2).max() / camera.lens.fx
        return replace(camera, fov_deg=2 * math.degrees(math.atan(context * reach)))
