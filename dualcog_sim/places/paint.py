"""Colours for scenes that have none. Scenery is muted, and each landmark gets a pair of colours of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from dualcog_sim.geometry import Array, area_vectors, turn_about_z
from dualcog_sim.scene import Mesh, Scene, Surface, Thing
from dualcog_sim.seeds import pick, rng_for
from dualcog_sim.worlds.kinds.kind import COLOURS
from dualcog_sim.worlds.shapes import Paint, level_uv

ColourPair = tuple[str, str]
"""The colours of the sides and of the top."""

MOST_PAINTED = 3 * len(COLOURS)
GRASS = Paint((122, 156, 92), Surface.GRASS)
WATER = Paint((62, 124, 172), Surface.WATER)
STONE = Paint((176, 172, 164), Surface.GRAIN)
BARE_GREY = 170  # of an unpainted point in full light
_WALLS = ((186, 172, 150), (168, 158, 148), (172, 150, 132), (184, 180, 170))
_ROOFS = ((104, 102, 104), (122, 110, 102), (134, 132, 130))
_ROOFING = Surface.GRAIN
_STEEPEST_ROOF = 0.3  # the upward part of its normal


def normals_of(triangles: Array) -> Array:
    normals = area_vectors(triangles)
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12))


def is_roof(triangles: Array) -> Array:
    """A mask of the triangles that are level enough to be a roof rather than a wall."""
    return np.asarray(np.abs(normals_of(triangles)[:, 2]) > _STEEPEST_ROOF)


def patterned(triangles: Array, paint: Paint, foot_m: float = 0) -> Mesh:
    """A mesh of these triangles in one paint, whose pattern starts at the height `foot_m`."""
    count = len(triangles)
    uv = level_uv(triangles - (0, 0, foot_m), normals_of(triangles), paint.surface).astype(np.float32)
    colours = np.tile(np.array(paint.colour, np.uint8), (count, 1))
    return Mesh(triangles, colours, np.full(count, paint.surface, np.uint8), uv, np.zeros(count, np.int32))


def muted(triangles: Array, name: str, *, windows: bool, roof: Array | None = None) -> Mesh:
    """A mesh of these triangles with walls and a roof in dull colours, which `name` seeds.

    `roof` is a mask of the roof's triangles. By default they are those that `is_roof` finds.
    """
    rng, roof = rng_for("muted", name), is_roof(triangles) if roof is None else roof
    walls = Paint(pick(rng, _WALLS), Surface.WINDOWS if windows else Surface.PLAIN)
    mesh = patterned(triangles, walls, triangles[..., 2].min())
    mesh.colours[roof], mesh.surfaces[roof] = pick(rng, _ROOFS), _ROOFING
    return mesh


def colour_pairs_for(things: Sequence[Thing], turn: int) -> dict[Thing, ColourPair]:
    """Give each thing a pair of colours of its own, keeping tops of one colour far apart.

    Each `turn` pairs the colours differently.
    """
    names, places = list(COLOURS), np.array([thing.box.center for thing in things])
    rows_by_top: list[list[int]] = [[] for _ in names]
    colour_pairs = {}
    for row, thing in enumerate(things):
        apart_m = np.linalg.norm(places - places[row], axis=1)
        free = [top for top, rows in enumerate(rows_by_top) if len(rows) < MOST_PAINTED // len(names)]
        top = max(free, key=lambda top: apart_m[rows_by_top[top]].min(initial=np.inf))
        sides = top + 1 + (3 * turn + top + len(rows_by_top[top])) % (len(names) - 1)
        colour_pairs[thing] = names[sides % len(names)], names[top]
        rows_by_top[top].append(row)
    return colour_pairs


def painted(scene: Scene, colour_pairs: Mapping[Thing, ColourPair], turns: Mapping[int, int]) -> Scene:
    """The scene with each thing in its pair of colours. Front walls are glazed, so that a plain block has a front.

    `turns` moves fronts: by a thing's instance id, the eighths of a turn clockwise from its own to the glazed one.
    """
    mesh = replace(scene.mesh, colours=scene.mesh.colours.copy(), surfaces=scene.mesh.surfaces.copy())
    points = replace(scene.points, colours=scene.points.colours.copy())
    for thing, pair in colour_pairs.items():
        sides, top = (np.array(COLOURS[name]) for name in pair)
        rows = np.flatnonzero(mesh.instance_ids == thing.instance_id)
        on_top = mesh.surfaces[rows] == _ROOFING
        mesh.colours[rows] = np.where(on_top[:, None], top, sides)
        in_front = ~on_top & _is_front(mesh.triangles[rows], thing, turns.get(thing.instance_id, 0))
        mesh.surfaces[rows[in_front]] = Surface.GLAZING
        rows = np.flatnonzero(points.instance_ids == thing.instance_id)
        upper = points.positions[rows, 2:] > thing.box.center[2] + thing.box.size[2] / 4
        points.colours[rows] = (np.where(upper, top, sides) * (points.colours[rows, :1] / BARE_GREY)).clip(0, 255)
    return replace(scene, mesh=mesh, points=points)


def _is_front(triangles: Array, thing: Thing, turn: int) -> Array:
    """A mask of the walls on the side `turn` eighths clockwise from the thing's front. A corner has two such sides."""
    if turn % 2:
        return np.asarray(_is_front(triangles, thing, turn - 1) | _is_front(triangles, thing, turn + 1))
    local = (triangles - thing.box.center) @ turn_about_z(45 * turn - thing.facing_deg)
    return np.asarray((np.abs(normals_of(local)[:, 0]) > 0.8) & (local[..., 0].mean(1) > 0))
