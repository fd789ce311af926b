"""Things that a mission puts into a world. Each stands on z = 0, faces +x, and takes any colour."""

from collections.abc import Callable
from functools import cache
from typing import Literal

from dualcog_sim.scene import Mesh
from dualcog_sim.worlds.kinds.kind import COLOURS
from dualcog_sim.worlds.shapes import DARK, GLASS, GREY, MAIN, WHITE, Model, Paint, across, repainted

Shape = Literal["marker", "pad", "crates", "cabin", "truck", "balloon"]
_TIMBER = Paint((150, 104, 62))


def _marker(m: Model) -> None:
    m.rod((0, 0, -0.5), (0, 0, 0.5), 1.8, MAIN, sides=12)
    m.rod((0, 0, 0.5), (0, 0, 2.2), 0.7, MAIN, end_radius=0.1)


def _pad(m: Model) -> None:
    m.rod((0, 0, -1), (0, 0, 0.3), 5, MAIN, sides=16)
    m.box(across(2.2), (1.1, 1.8), (0.3, 0.34), WHITE, mirror=True)
    m.box(across(0.35), across(1.1), (0.3, 0.34), WHITE)


def _crates(m: Model) -> None:
    for x, y, height in ((-1.2, -1, 2.6), (1.1, -0.6, 1.8), (0, 1.3, 2.1)):
        m.box((x - 1, x + 1), (y - 1, y + 1), (0, height), _TIMBER)


def _cabin(m: Model) -> None:
    """Draw a cabin. Its white porch shows which way it faces, even from above."""
    m.box((-3.5, 1.5), across(2.5), (-1, 2.8), MAIN)
    m.roof((-3.7, 1.5), across(2.8), (2.8, 4.2), MAIN, inset=(0, 2.8))
    m.box((1.5, 3.7), across(2), (2.3, 2.5), WHITE)
    m.box((3.3, 3.6), (1.6, 1.9), (-1, 2.3), WHITE, mirror=True)
    m.box((1.5, 1.6), across(0.6), (0, 2.1), DARK)


def _truck(m: Model) -> None:
    m.box((-3.2, 1.2), across(1.15), (0.6, 3.2), MAIN)
    m.box((1.3, 3.2), across(1.1), (0.6, 1.7), WHITE)
    m.profile([(1.3, 1.7), (3.1, 1.7), (2.7, 2.6), (1.3, 2.6)], across(1.05), GLASS)
    for x in (-2, 2.2):
        m.rod((x, -1.2, 0.5), (x, 1.2, 0.5), 0.5, DARK, sides=6)


def _balloon(m: Model) -> None:
    m.ball((0, 0, 5), 5, MAIN, points=48)
    m.box(across(0.6), across(0.6), (0, 0.6), GREY)


@cache
def drone_mesh(colour: str) -> Mesh:
    """The mesh of a quadcopter that is a metre across, around its middle."""
    m = Model()
    m.box(across(0.24), across(0.18), across(0.14), MAIN)
    for x in (-0.3, 0.3):
        m.box((x - 0.2, x + 0.2), (0.1, 0.5), (0.08, 0.16), MAIN if x > 0 else DARK, mirror=True)
    return repainted(m.mesh(), COLOURS[colour])


_DRAWINGS: dict[Shape, Callable[[Model], None]] = {
    **{"marker": _marker, "pad": _pad, "crates": _crates},
    **{"cabin": _cabin, "truck": _truck, "balloon": _balloon},
}


@cache
def prop_mesh(shape: Shape, colour: str) -> Mesh:
    """The mesh of a prop in one of the named `COLOURS`."""
    _DRAWINGS[shape](model := Model())
    return repainted(model.mesh(), COLOURS[colour])
