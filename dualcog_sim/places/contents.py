"""What every reader returns: a file's geometry in metres, z up, near the origin, split into objects and scenery."""

from dataclasses import dataclass, field

from dualcog_sim.geometry import Array, Point
from dualcog_sim.scene import Mesh, Points

SIZES_M = 2.5, 150
"""The least and the greatest diagonal of a landmark."""


@dataclass(frozen=True, slots=True)
class Piece:
    """One object found in a file, as triangles or as points. It may become a landmark."""

    source_id: str
    kind: str
    category: str
    shape: Mesh | Points
    facing_deg: float | None = None  # if the file hints at it

    @property
    def corners(self) -> Array:
        return self.shape.triangles.reshape(-1, 3) if isinstance(self.shape, Mesh) else self.shape.positions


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

    @property
    def from_points(self) -> bool:
        return bool(self.cloud_size_m)
