"""A photo with its pose, a set of them, and the outline of an object in one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dualcog_sim.camera import Camera
from dualcog_sim.footage.lenses import QUARTER_TURN, Lens, rotation_of
from dualcog_sim.geometry import Array
from dualcog_sim.scene import Points


@dataclass(frozen=True, slots=True)
class Photo:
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

    def with_lens(self, lens: Lens, rotation: Array | None = None) -> "Photo":
        """The photo with another lens, and with another rotation if one is given."""
        camera = lens.placed(self.rotation if rotation is None else rotation, np.array(self.camera.position))
        return replace(self, camera=camera, lens_model=lens.model, lens_parameters=lens.parameters)

    def turned(self, quarters: int) -> "Photo":
        """The photo whose pixels are this one's after so many clockwise quarter turns."""
        lens, rotation = self.lens, self.rotation
        for _ in range(quarters % 4):
            lens, rotation = lens.turned(), QUARTER_TURN @ rotation
        return self.with_lens(lens, rotation)


@dataclass(frozen=True, slots=True)
class Footage:
    """The posed photos of one place. The frame is in metres with z up."""

    name: str
    photos: tuple[Photo, ...]
    points: Points  # those that were triangulated with the poses; there may be none
    notes: tuple[str, ...] = ()  # for the card: what was assumed or left out. None gives a position on the map.


@dataclass(frozen=True, slots=True)
class Outline:
    """What one photo shows of an object. It is made of rays, so that it holds for any camera at the photo's place."""

    rays: Array  # (n, 3) directions in the world, in order around the convex hull of the visible part
    share: float  # of the object that nothing hides


Outlines = Mapping[str, Outline]
"""By the name of the photo. A photo that cuts the object, or in which its outline is in doubt, has none."""
