"""Clipped hedges and a treehouse."""

from dualcog_sim.scene import Surface
from dualcog_sim.worlds.kinds.kind import Kind
from dualcog_sim.worlds.kinds.parts import (
    MAIN_PLANKS,
    PLASTER,
    TIMBER,
    arch,
    beam,
    colours_but,
    four_legs,
    ladder,
    limb,
    side_windows,
)
from dualcog_sim.worlds.shapes import DARK, LAMP, LEAF, MAIN, WHITE, WOOD, Model, Paint, across

_HEDGE = Paint((58, 124, 54), Surface.LEAVES)


def _planter(m: Model, half_length: float, half_width: float) -> None:
    m.box(across(half_length), across(half_width), (0, 1.2), MAIN)
    m.box(across(half_length - 0.5), across(half_width - 0.5), (1.2, 1.25), PLASTER.on(Surface.GRAIN))


def _elephant(m: Model) -> None:
    _planter(m, 3.4, 2.2)
    four_legs(m, (-1.7, 0.5), 0.8, (1.2, 3.6), (0.52, 0.6), _HEDGE)
    m.ball((-0.6, 0, 4), (2.2, 1.45, 1.4), _HEDGE, points=60)
    m.ball((1.8, 0, 4.7), (1.1, 0.95, 1.1), _HEDGE)
    m.ball((1.35, 1.55, 4.7), (0.28, 0.95, 1.2), LEAF, points=30, mirror=True)
    limb(m, [(2.4, 0, 4.7), (3.2, 0, 3.8), (3.45, 0, 2.7), (4.1, 0, 2.3)], (0.58, 0.22), _HEDGE)
    limb(m, [(2.4, 0.5, 4.1), (3.6, 0.8, 3.7)], (0.18, 0.05), WHITE, mirror=True)
    m.ball((2.55, 0.55, 5.1), 0.16, WHITE, points=10, mirror=True)
    limb(m, [(-2.6, 0, 4.4), (-3.2, 0, 2.8)], (0.2, 0.12), _HEDGE)


def _rabbit(m: Model) -> None:
    _planter(m, 2.7, 2)
    m.ball((-0.3, 0, 2.7), (1.7, 1.25, 1.55), _HEDGE, points=50)
    m.ball((-0.6, 0.9, 2), (1.1, 0.6, 0.85), _HEDGE, points=24, mirror=True)
    m.ball((1.2, 0.6, 1.5), (0.85, 0.35, 0.35), _HEDGE, points=16, mirror=True)
    m.ball((1.1, 0, 4.4), (1.15, 0.85, 0.85), _HEDGE)
    m.ball((0.6, 0.5, 6.1), (0.3, 0.38, 1.35), _HEDGE, points=24, mirror=True)
    m.ball((1.75, 0.55, 4.7), 0.18, WHITE, points=10, mirror=True)
    m.ball((2.22, 0, 4.35), 0.2, WHITE, points=10)
    m.ball((-2.1, 0, 2.1), 0.55, WHITE.on(Surface.LEAVES), points=24)


def _giraffe(m: Model) -> None:
    _planter(m, 2.8, 1.8)
    four_legs(m, (-1.6, 0.7), 0.5, (1.2, 4.4), (0.24, 0.4), _HEDGE)
    m.ball((-0.4, 0, 4.6), (1.8, 0.9, 0.95), _HEDGE)
    limb(m, [(0.6, 0, 4.7), (1.9, 0, 8.4)], (0.7, 0.36), _HEDGE)
    limb(m, [(1.5, 0, 8.55), (3.1, 0, 8.2)], (0.55, 0.28), _HEDGE)
    beam(m, (1.8, 0.2, 8.8), (1.7, 0.25, 9.5), 0.12, _HEDGE, mirror=True)
    limb(m, [(1.7, 0.3, 8.7), (1.6, 1, 9)], (0.22, 0.08), _HEDGE, mirror=True)
    m.ball((2.2, 0.4, 8.6), 0.14, WHITE, points=10, mirror=True)
    limb(m, [(-2, 0, 4.9), (-2.6, 0, 3.3)], (0.12, 0.2), _HEDGE)


def _treehouse(m: Model) -> None:
    m.rod((-1, 0, 0), (-1, 0, 4), 0.9, TIMBER, end_radius=0.65)
    limb(m, [(-1, 0, 2.4), (-2.8, 0, 4.4), (-2.8, 0, 10.5)], (0.6, 0.35), TIMBER)
    m.ball((-2.4, 0, 11.8), (2.5, 2.7, 1.8), LEAF)
    m.ball((-2.4, 2, 11), 1.5, LEAF, points=24, mirror=True)
    m.box((-2.2, 3), across(2.3), (4, 4.3), WOOD)
    beam(m, (-1, 0, 2), (2.2, 1.6, 4), 0.2, TIMBER, mirror=True)
    m.section([(-1.9, 4.3), (1.9, 4.3), (1.9, 6.6), (0, 8), (-1.9, 6.6)], (-1.9, 1.8), MAIN_PLANKS)
    m.section([(0, 8), (2.3, 6.3), (2.3, 6.55), (0, 8.25)], (-2.1, 2.1), MAIN, mirror=True)
    arch(m, 1.8, 0.6, (4.3, 6.5), DARK)
    side_windows(m, (0,), 1.9, (5.1, 6), 1.1, LAMP)
    ladder(m, (4.5, 0, 0.1), (3, 0, 4.3), 0.6, PLASTER, rungs=6)


KINDS = (
    Kind(
        "elephant topiary",
        "vegetation",
        "hedge clipped into an elephant, on a planter painted {}",
        _elephant,
        colours_but("green"),
    ),
    Kind(
        "rabbit topiary",
        "vegetation",
        "hedge clipped into a rabbit, on a planter painted {}",
        _rabbit,
        colours_but("green"),
    ),
    Kind(
        "giraffe topiary",
        "vegetation",
        "hedge clipped into a giraffe, on a planter painted {}",
        _giraffe,
        colours_but("green"),
    ),
    Kind("treehouse", "vegetation", "tree with a {} treehouse and a ladder", _treehouse, colours_but("green")),
)
