"""Emblems: the shapes on a mast by which look-alikes are told apart.

All of a yard's emblems have one colour and cover about as many pixels, so only their shape tells them apart. Each is
recognisable from the side and from above.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from dualcog_sim.geometry import Point, as_point
from dualcog_sim.scene import Mesh
from dualcog_sim.worlds.shapes import DARK, MAIN, Colour, Model, across, repainted

_MAST = 1.25  # from the top of the object to the emblem's centre, in radii of the emblem


def _ball(m: Model) -> None:
    m.ball((0, 0, 0), 0.78, MAIN, points=40)


def _cube(m: Model) -> None:
    m.box(across(0.56), across(0.56), across(0.56), MAIN)


def _pyramid(m: Model) -> None:
    m.rod((0, 0, -0.7), (0, 0, 1.05), 1.1, MAIN, end_radius=0, sides=3)


def _ring(m: Model) -> None:
    for ends in pairwise(np.linspace(0, 2 * np.pi, 13)):
        m.hull([(r * np.cos(a), r * np.sin(a), z) for a in ends for r in (0.68, 1.05) for z in across(0.24)], MAIN)
    m.box(across(0.7), across(0.04), across(0.04), DARK)


def _cross(m: Model) -> None:
    for arm in np.eye(3):
        m.rod(as_point(-1.1 * arm), as_point(1.1 * arm), 0.28, MAIN, sides=4)


_DRAWINGS: dict[str, Callable[[Model], None]] = {
    "ball": _ball,
    "cube": _cube,
    "pyramid": _pyramid,
    "ring": _ring,
    "cross": _cross,
}
EMBLEMS = tuple(_DRAWINGS)


@cache
def _emblem_mesh(shape: str) -> Mesh:
    """An emblem of radius 1 around the origin, with its mast."""
    _DRAWINGS[shape](model := Model())
    model.rod((0, 0, -_MAST - 0.3), (0, 0, 0), 0.07, DARK, sides=4)
    return model.mesh()


def topped(mesh: Mesh, shape: str, colour: Colour, radius_m: float) -> tuple[Mesh, Point]:
    """Return the mesh with an emblem above its highest part, where it hides from no side, and the emblem's centre."""
    corners = mesh.triangles.reshape(-1, 3)
    summit = mesh.triangles[(mesh.triangles[..., 2] > corners[:, 2].max() - 0.01).all(1)].reshape(-1, 3)
    foot = summit[:6].mean(0) if len(summit) else corners[corners[:, 2].argmax()]
    center = as_point(np.add(foot, (0, 0, _MAST * radius_m)))
    return Mesh.joined([mesh, repainted(_emblem_mesh(shape), colour).placed(center, scale=radius_m)]), center
