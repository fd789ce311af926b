"""What every reader returns: a file's geometry in metres, z up, near the origin, split into objects and scenery."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dualcog_sim.geometry import Array, Point, bounds_of
from dualcog_sim.places.source import NamedLandmark
from dualcog_sim.scene import Gaps, Mesh, Points, Shape, Splats

SIZES_M = 2.5, 150
"""The least and the greatest diagonal of a landmark."""


@dataclass(frozen=True)
class Piece:
    """One object found in a file, as triangles, points or Gaussians. It may become a landmark."""

    source_id: str
    kind: str
    category: str
    shapes: tuple[Shape, ...]  # several only if a user's box holds several
    facing_deg: float | None = None  # if the file hints at it
    named: NamedLandmark | None = None  # its entry in landmarks.yaml

    @property
    def corners(self) -> Array:
        return np.concatenate([shape.corners for shape in self.shapes])

    @cached_property
    def bounds(self) -> Array:
        return bounds_of([self.corners])


@dataclass(frozen=True, slots=True)
class Contents:
    """The objects and the scenery of a file, with notes on what was assumed in reading it."""

    origin: Point  # on the map
    pieces: list[Piece]
    scenery: Mesh
    has_colour: bool
    notes: list[str]
    points: Points = field(default_factory=Points)  # of the scenery
    pictures: tuple[Array, ...] = ()
    cloud_size_m: tuple[int, ...] = ()  # along x and y, if it comes from a point cloud
    if_empty: str = ""  # what to try if no piece can be a landmark
    real_triangles: int = 0  # so many at the start of `scenery` are the file's own, and may lie in a user's box
    splats: tuple[Splats, ...] = ()  # of the ground
    gaps: Gaps | None = None

    @property
    def from_points(self) -> bool:
        return bool(self.cloud_size_m)
