"""The data that make up a scene: triangles, points, splats, objects and sky. Nothing here depends on a renderer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Literal

import numpy as np

from dualcog_sim.geometry import Array, OrientedBox, Point, as_point, turn_about_z

CATEGORIES = (
    "building",
    "vehicle",
    "public_facility",
    "urban_landscape",
    "transport_infrastructure",
    "industrial_infrastructure",
    "vegetation",
    "other",
)
AUTHOR, GEOMETRY, REVIEWER = "author", "geometry", "reviewer"
"""Who can have labelled a thing, besides a model."""
MODEL = "model:"  # and its name


class Surface(IntEnum):
    """The repeating pattern that a triangle's colour is multiplied by."""

    PLAIN = 0
    GLOW = 1  # plain, and as bright by night as by day
    GRAIN = 2
    GRASS = 3
    LEAVES = 4
    CROPS = 5
    WATER = 6
    ROAD = 7
    PAVING = 8
    BRICK = 9
    PLANKS = 10
    TILES = 11
    RIBS = 12
    PANELS = 13
    WINDOWS = 14
    GLAZING = 15
    FIELDS = 16

    @property
    def repeat_m(self) -> int:
        """The length after which the pattern repeats."""
        return _REPEAT_M.get(self, 6)


_REPEAT_M = {Surface.GRASS: 24, Surface.WATER: 24, Surface.CROPS: 16, Surface.WINDOWS: 12, Surface.GLAZING: 12}
WINDOWS_PER_REPEAT = 4
FIRST_PICTURE = len(Surface)
"""A triangle's surface from this number on is one of its scene's pictures."""


@dataclass(frozen=True, slots=True)
class Mesh:
    """A triangle mesh, as arrays with one row per triangle. Corners run counterclockwise seen from outside."""

    triangles: Array  # (n, 3, 3)
    colours: Array  # (n, 3) uint8
    surfaces: Array  # (n,) of Surface, or of pictures
    uv: Array  # (n, 3, 2), in repeats of the pattern or picture, from its first row and column
    instance_ids: Array  # (n,); 0 belongs to no thing

    @classmethod
    def joined(cls, meshes: Sequence["Mesh"]) -> "Mesh":
        return cls(*(np.concatenate([getattr(mesh, column.name) for mesh in meshes]) for column in fields(cls)))

    @property
    def corners(self) -> Array:
        return self.triangles.reshape(-1, 3)

    def placed(self, position: Point, yaw_deg: float = 0.0, scale: float = 1.0) -> "Mesh":
        """A copy that is scaled, turned about the z axis, and then moved by `position`."""
        corners = self.corners @ (scale * turn_about_z(yaw_deg)) + position
        return replace(self, triangles=corners.reshape(-1, 3, 3))

    def rows(self, chosen: Array) -> "Mesh":
        """The triangles chosen by a mask or by their indices."""
        return Mesh(*(getattr(self, column.name)[chosen] for column in fields(self)))

    def named(self, instance_id: int) -> "Mesh":
        """A copy whose triangles all have this instance id."""
        return replace(self, instance_ids=np.full(len(self.triangles), instance_id, np.int32))


@dataclass(frozen=True, slots=True)
class Points:
    """A point cloud, as arrays with one row per point. Each is drawn as a square that faces the camera."""

    positions: Array = field(default_factory=lambda: np.zeros((0, 3)))
    colours: Array = field(default_factory=lambda: np.zeros((0, 3), np.uint8))
    instance_ids: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    size_m: float = 0.5

    @classmethod
    def joined(cls, parts: Sequence["Points"]) -> "Points":
        """All these clouds as one, with the point size of the first."""
        columns = ([getattr(part, name) for part in parts] for name in ("positions", "colours", "instance_ids"))
        positions, colours, instance_ids = map(np.concatenate, columns)
        return cls(positions, colours, instance_ids, parts[0].size_m)

    @property
    def corners(self) -> Array:
        return self.positions

    def rows(self, chosen: Array | slice) -> "Points":
        """The points chosen by a mask or by their indices."""
        return Points(self.positions[chosen], self.colours[chosen], self.instance_ids[chosen], self.size_m)

    def named(self, instance_id: int) -> "Points":
        """A copy whose points all have this instance id."""
        return replace(self, instance_ids=np.full(len(self.positions), instance_id, np.int32))


HARMONIC_STEP = 1 / 64


@dataclass(frozen=True, slots=True)
class Splats:
    """3D Gaussians, as arrays with one row for each.

    They stay in their file's frame, so that copies share the arrays and the harmonics need no turning.
    """

    means: Array
    covariances: Array  # xx, xy, xz, yy, yz and zz
    opacities: Array
    colours: Array  # from 0 to 1, as seen from all directions on average
    harmonics: Array  # (n, 0 to 15, 3) int8 in `HARMONIC_STEP`s: how the colour changes with the direction
    turn: Array  # a row vector times this, plus `shift`, is in the world; it scales too
    shift: Array
    instance_id: int = 0

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array, Array]:
        return self.means, self.covariances, self.opacities, self.colours, self.harmonics

    @property
    def corners(self) -> Array:
        """Each Gaussian's centre in the world."""
        return np.asarray(self.means @ self.turn + self.shift)

    @property
    def scale(self) -> float:
        return float(np.linalg.norm(self.turn[0]))

    @property
    def variances(self) -> Array:
        """The sum of each Gaussian's variances along its three axes, in the file's units."""
        return np.asarray(self.covariances[:, 0] + self.covariances[:, 3] + self.covariances[:, 5])

    def placed(self, position: Point, yaw_deg: float = 0.0, scale: float = 1.0) -> "Splats":
        """A copy that is scaled, turned about the z axis, and then moved by `position`."""
        turn = scale * turn_about_z(yaw_deg)
        return replace(self, turn=self.turn @ turn, shift=self.shift @ turn + position)

    def rows(self, chosen: Array | slice) -> "Splats":
        """The Gaussians chosen by a mask or by their indices."""
        means, covariances, opacities, colours, harmonics = (column[chosen] for column in self.arrays)
        return Splats(means, covariances, opacities, colours, harmonics, self.turn, self.shift, self.instance_id)

    def named(self, instance_id: int) -> "Splats":
        return replace(self, instance_id=instance_id)


Shape = Mesh | Points | Splats


@dataclass(frozen=True, slots=True)
class Thing:
    """An object that can be a landmark, with its labels. The yaw of its bounding box is the way that it faces."""

    instance_id: int
    category: str
    kind: str
    description: str
    box: OrientedBox
    symmetry: int = 1  # how many times it looks the same in a full turn
    source_id: str = ""  # its name in a user's file
    labelled_by: str = AUTHOR  # or GEOMETRY, REVIEWER, or MODEL and a name
    front_guessed: bool = False

    @property
    def facing_deg(self) -> float:
        return self.box.yaw_deg

    def eighths_to(self, bearing_deg: float) -> int:
        """How many eighths of a turn clockwise from its front this bearing lies, to the nearest."""
        return round((self.facing_deg - bearing_deg) / 45) % 8


TimeOfDay = Literal["day", "dusk", "night"]
_DUSK_ELEVATION_DEG = 18.0


@dataclass(frozen=True, slots=True)
class Sky:
    """A scene's lighting and weather."""

    night: bool = False
    sun_bearing_deg: float = 210.0  # by night, the moon's
    sun_elevation_deg: float = 50.0
    visibility_m: float = 900.0  # where haze has taken half of the contrast

    @property
    def time_of_day(self) -> TimeOfDay:
        return "night" if self.night else "dusk" if self.sun_elevation_deg <= _DUSK_ELEVATION_DEG else "day"

    def at(self, time: TimeOfDay) -> "Sky":
        """The sky at this time of day. Each time has its own bearing of the sun or moon, so shadows differ too."""
        if time == self.time_of_day:
            return self
        turn_deg, elevation_deg = {"day": (70, 50), "dusk": (130, _DUSK_ELEVATION_DEG), "night": (250, 45)}[time]
        return Sky(time == "night", (self.sun_bearing_deg + turn_deg) % 360, elevation_deg, self.visibility_m)


@dataclass(frozen=True, slots=True)
class Gaps:
    """Where a point cloud or a splat has no ground of its own, as a grid whose first index runs along x."""

    corner: Array  # x and y
    cell_m: float
    cells: Array

    def hold(self, points: Array) -> Array:
        """A mask of the points that lie in a gap. Nothing outside the grid does."""
        places = np.floor((points[:, :2] - self.corner) / self.cell_m).astype(int)
        inside = places.clip(0, np.subtract(self.cells.shape, 1))
        return np.asarray((inside == places).all(1) & self.cells[tuple(inside.T)])


@dataclass(frozen=True, slots=True)
class Scene:
    """Everything that is needed to draw a world and to label the objects in it."""

    name: str
    mesh: Mesh
    things: tuple[Thing, ...] = ()
    points: Points = field(default_factory=Points)
    sky: Sky = Sky()
    center: Point = (0.0, 0.0, 0.0)
    radius_m: float = 300.0  # shadows are cast, and drones may fly, this far from the centre along each axis
    two_sided: bool = False  # true if the mesh has open shells, whose backs can be seen
    pictures: tuple[Array, ...] = ()  # (rows, columns, 3) uint8, by which a triangle's colour is multiplied
    unpainted: bool = False  # it came without colour, and its things are to be painted
    known_area: tuple[float, float, float, float] | None = None  # west, south, east, north; beyond it, no flying
    notes: tuple[str, ...] = ()  # what was assumed or invented in reading it
    splats: tuple[Splats, ...] = ()
    gaps: Gaps | None = field(default=None, compare=False)  # only if it is a capture, whose views may be poor

    def moved(self, offset: Point, yaw_deg: float = 0.0) -> "Scene":
        """The same world, turned about the z axis and then shifted."""

        def move(points: Array | Point) -> Array:
            return np.asarray(np.asarray(points) @ turn_about_z(yaw_deg) + offset)

        boxes = [OrientedBox(as_point(move(t.box.center)), t.box.size, t.facing_deg + yaw_deg) for t in self.things]
        return replace(
            self,
            mesh=self.mesh.placed(offset, yaw_deg),
            things=tuple(replace(thing, box=box) for thing, box in zip(self.things, boxes, strict=True)),
            points=replace(self.points, positions=move(self.points.positions)),
            splats=tuple(part.placed(offset, yaw_deg) for part in self.splats),
            gaps=self.gaps and replace(self.gaps, corner=self.gaps.corner + offset[:2]),  # a capture is never turned
            sky=replace(self.sky, sun_bearing_deg=self.sky.sun_bearing_deg + yaw_deg),
            center=as_point(move(self.center)),
        )
