"""Build a model from convex solids. A model stands on z = 0, faces +x, and has its own left at +y."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.spatial import ConvexHull

from dualcog_sim.geometry import Array, Point
from dualcog_sim.scene import WINDOWS_PER_REPEAT, Mesh, Surface

Colour = tuple[int, int, int]
Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Paint:
    """A colour, and the pattern that it is drawn with."""

    colour: Colour
    surface: Surface = Surface.PLAIN

    def on(self, surface: Surface) -> "Paint":
        """The same colour with another pattern."""
        return replace(self, surface=surface)


MAIN = Paint((255, 0, 255))
"""Stands for the colour that each copy of a model is given; see `repainted`."""
WHITE = Paint((236, 236, 232))
GREY = Paint((140, 143, 148))
DARK = Paint((44, 46, 52))
GLASS = Paint((52, 78, 108))
STEEL = Paint((182, 188, 196))
STONE = Paint((196, 188, 172), Surface.GRAIN)
WOOD = Paint((140, 98, 60), Surface.PLANKS)
LEAF = Paint((74, 140, 62), Surface.LEAVES)
LAMP = Paint((255, 238, 180), Surface.GLOW)
TAIL_LAMP = Paint((225, 40, 36), Surface.GLOW)


def repainted(mesh: Mesh, colour: Colour) -> Mesh:
    """The mesh with every triangle of the placeholder paint `MAIN` in this colour."""
    is_main = (mesh.colours == MAIN.colour).all(1, keepdims=True)
    return replace(mesh, colours=np.where(is_main, np.array(colour, np.uint8), mesh.colours))


def across(half_width: float) -> Span:
    """The span that reaches `half_width` to each side of 0."""
    return -half_width, half_width


class Model:
    """Builds a mesh. Each drawing method adds convex solids, and with `mirror` also their reflections in y = 0."""

    def __init__(self) -> None:
        self._solids: list[Mesh] = []

    def mesh(self) -> Mesh:
        return Mesh.joined(self._solids)

    def hull(self, points: Iterable[Point] | Array, paint: Paint, *, mirror: bool = False) -> None:
        """Add the convex hull of these points."""
        corners = np.array(list(points), np.float64)
        hull = ConvexHull(corners)
        triangles, normals = corners[hull.simplices], hull.equations[:, :3]
        inward = np.linalg.det(triangles - corners.mean(0)) < 0
        triangles[inward] = triangles[inward, ::-1]
        surfaces, uv = _mapped(triangles, normals, paint.surface)
        colours = np.tile(np.array(paint.colour, np.uint8), (len(triangles), 1))
        self._solids.append(Mesh(triangles, colours, surfaces, uv, np.zeros(len(triangles), np.int32)))
        if mirror:
            self.hull(corners * (1, -1, 1), paint)

    def box(self, x: Span, y: Span, z: Span, paint: Paint, *, mirror: bool = False) -> None:
        self.hull(product(x, y, z), paint, mirror=mirror)

    def profile(self, outline_xz: Sequence[Span], y: Span, paint: Paint, *, mirror: bool = False) -> None:
        """Add a convex outline in the x-z plane, extruded along y."""
        self.hull([(x, side, z) for x, z in outline_xz for side in y], paint, mirror=mirror)

    def section(self, outline_yz: Sequence[Span], x: Span, paint: Paint, *, mirror: bool = False) -> None:
        """Add a convex outline in the y-z plane, extruded along x."""
        self.hull([(end, y, z) for y, z in outline_yz for end in x], paint, mirror=mirror)

    def roof(self, x: Span, y: Span, z: Span, paint: Paint, *, inset: Span) -> None:
        """Add a roof whose top is `inset` from the eaves in x and y: half the width for a ridge, and 0 for a gable."""
        top = product((x[0] + inset[0], x[1] - inset[0]), (y[0] + inset[1], y[1] - inset[1]), z[1:])
        self.hull([*product(x, y, z[:1]), *top], paint)

    def rod(
        self,
        start: Point,
        end: Point,
        radius: float,
        paint: Paint,
        *,
        end_radius: float | None = None,
        sides: int = 8,
        mirror: bool = False,
    ) -> None:
        """Add a cylinder, or with `end_radius` a cone."""
        axis = np.subtract(end, start, dtype=np.float64)
        first = np.cross(axis, (0, 1, 0) if abs(axis[1]) < 0.9 * np.linalg.norm(axis) else (1, 0, 0))
        second = np.cross(axis, first)
        angles = (np.arange(sides)[:, None] + 0.5) * 2 * np.pi / sides
        ring = np.cos(angles) * first / np.linalg.norm(first) + np.sin(angles) * second / np.linalg.norm(second)
        far_ring = ring * (radius if end_radius is None else end_radius)
        self.hull(np.vstack([start + ring * radius, end + far_ring]), paint, mirror=mirror)

    def ball(
        self, center: Point, radii: Point | float, paint: Paint, *, points: int = 40, mirror: bool = False
    ) -> None:
        """Add a sphere, or with three radii an ellipsoid."""
        heights, angles = np.linspace(-0.98, 0.98, points), np.arange(points) * np.pi * (3 - 5**0.5)
        widths = np.sqrt(1 - heights**2)
        sphere = np.column_stack([widths * np.cos(angles), widths * np.sin(angles), heights])
        self.hull(sphere * radii + center, paint, mirror=mirror)

    def wheels(self, xs: Sequence[float], half_track: float, radius: float, width: float = 0.3) -> None:
        """Add a pair of wheels at each x, with their outer faces `half_track` from the middle."""
        for x in xs:
            inner, outer = (x, half_track - width, radius), (x, half_track, radius)
            self.rod(inner, outer, radius, DARK, sides=10, mirror=True)
            self.rod(outer, (x, half_track + 0.03, radius), radius / 2, STEEL, sides=6, mirror=True)


def level_uv(triangles: Array, normals: Array, surface: Surface) -> Array:
    """Texture coordinates that lay a pattern on each face with its rows horizontal, at its natural size."""
    level = np.column_stack([-normals[:, 1], normals[:, 0], np.zeros(len(normals))])
    level[(np.abs(normals[:, 2]) > 0.999) | ~normals[:, :2].any(1)] = (1, 0, 0)
    level /= np.linalg.norm(level, axis=1, keepdims=True)
    axes = np.stack([level, np.cross(normals, level)], -1)
    return np.asarray(triangles @ axes / surface.repeat_m)


def _mapped(triangles: Array, normals: Array, surface: Surface) -> tuple[Array, Array]:
    """Return each triangle's surface and texture coordinates.

    A wall gets a whole number of windows, and a roof none.
    """
    uv = level_uv(triangles, normals, surface)
    surfaces = np.full(len(triangles), surface, np.uint8)
    if surface in (Surface.WINDOWS, Surface.GLAZING):
        uv -= uv.min(1, keepdims=True)
        extent = uv.max(1, keepdims=True).clip(1e-9)
        uv *= np.rint(extent * WINDOWS_PER_REPEAT).clip(1) / WINDOWS_PER_REPEAT / extent
        surfaces[np.abs(normals[:, 2]) > 0.3] = Surface.GRAIN
    return surfaces, uv
