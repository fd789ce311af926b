"""Monuments and other ornaments of a town."""

from dualcog_sim.scene import Surface
from dualcog_sim.worlds.kinds.kind import Kind
from dualcog_sim.worlds.kinds.parts import (
    BRASS,
    CONCRETE,
    MAIN_TILES,
    PLASTER,
    TIMBER,
    WATER,
    arch,
    around,
    beam,
    clock,
    disc,
    end_panel,
    lettering,
    limb,
    post,
    side_windows,
    steps,
)
from dualcog_sim.worlds.shapes import DARK, GREY, LAMP, MAIN, STEEL, STONE, Model, Paint, across


def _equestrian_statue(m: Model) -> None:
    m.box((-3, 3), across(1.7), (0, 0.5), STONE)
    m.box((-2.5, 2.5), across(1.2), (0.5, 2), STONE)
    end_panel(m, 2.5, across(0.75), (0.85, 1.65), DARK)
    m.ball((0, 0, 4.5), (2, 0.8, 0.85), MAIN)
    limb(m, [(-1.3, 0.4, 4.4), (-1.7, 0.45, 3.1), (-1.55, 0.45, 2)], (0.42, 0.16), MAIN, mirror=True)
    limb(m, [(1.25, -0.4, 4.3), (1.3, -0.4, 2)], (0.34, 0.17), MAIN)
    limb(m, [(1.2, 0.4, 4.3), (2.3, 0.4, 3.8), (2.2, 0.4, 2.9)], (0.34, 0.16), MAIN)
    limb(m, [(1.3, 0, 4.6), (2.15, 0, 6.2)], (0.68, 0.36), MAIN)
    limb(m, [(1.95, 0, 6.25), (3.1, 0, 5.55)], (0.42, 0.22), MAIN)
    beam(m, (2.05, 0.2, 6.4), (2, 0.22, 6.85), 0.1, MAIN, mirror=True)
    limb(m, [(-1.8, 0, 4.9), (-2.5, 0, 4.6), (-2.7, 0, 3.2)], (0.3, 0.14), MAIN)
    m.rod((0, 0, 5.1), (0, 0, 6.7), 0.42, MAIN, end_radius=0.55)
    m.ball((0.05, 0, 7.1), 0.4, MAIN, points=24)
    limb(m, [(0, 0.35, 5.4), (0.6, 0.85, 4.8), (0.4, 0.9, 3.7)], (0.3, 0.18), MAIN, mirror=True)
    limb(m, [(0, -0.5, 6.5), (1.1, -0.7, 7)], (0.2, 0.15), MAIN)
    beam(m, (1.1, -0.7, 7), (2.1, -0.7, 8.2), 0.1, STEEL)
    limb(m, [(0, 0.5, 6.5), (0.9, 0.4, 5.6)], (0.2, 0.15), MAIN)


def _billboard(m: Model) -> None:
    m.box((0.6, 1.3), across(5), (2.6, 8), MAIN)
    end_panel(m, 1.3, across(4.4), (3.2, 7.4), Paint((190, 220, 238)))
    for y, top in ((-2.3, 6.8), (0.3, 5.8)):
        m.section([(y - 2, 3.25), (y + 2, 3.25), (y, top)], (1.3, 1.4), GREY)
    disc(m, (1.35, 3, 6.2), 0.85, LAMP)
    lettering(m, 1.4, (1.6, 4.2), (4.4, 4.9), DARK)
    for y in (-3.6, 0, 3.6):
        post(m, 0.4, y, (0, 7.6), 0.22, GREY)
        beam(m, (0.4, y, 6.8), (-2.6, y, 0.3), 0.22, GREY)
        m.box((-3, 0.9), around(y, 0.4), (0, 0.35), CONCRETE)


def _clock_tower(m: Model) -> None:
    m.box((-2.6, 2.6), across(2.6), (0, 4.2), STONE)
    m.box((-2, 2), across(2), (4.2, 10.5), MAIN.on(Surface.BRICK))
    m.box((-2.4, 2.4), across(2.4), (10.5, 15), STONE)
    m.roof((-2.8, 2.8), across(2.8), (15, 18.4), MAIN_TILES, inset=(2.8, 2.8))
    clock(m, 2.4, 12.75, 1.75)
    arch(m, 2.6, 1, (0.6, 3.6), TIMBER)
    steps(m, (2.6, 4.4), across(1.6), 0.6, 3, STONE)
    side_windows(m, (-0.8, 0.8), 2.4, (11.7, 14), 0.7, DARK)
    m.profile([(-4.8, 0), (-2, 0), (-2, 8.5), (-4.8, 3)], across(0.8), STONE)


def _wall_fountain(m: Model) -> None:
    m.box((-2, -1.2), across(3.2), (0, 3.6), MAIN_TILES)
    disc(m, (-1.6, 0, 3.4), 2, MAIN_TILES, depth=0.4)
    post(m, -1.6, 3.4, (0, 4), 0.5, STONE, mirror=True)
    m.ball((-1.6, 3.4, 4.4), 0.45, STONE, points=20, mirror=True)
    rim = [(-1.2, 3), (0.4, 2.8), (1.7, 1.9), (2.4, 0.7)]
    m.hull([(x, side * y, z) for x, y in rim for side in (-1, 1) for z in (0, 0.9)], MAIN)
    m.hull([(x * 0.85 - 0.1, side * y * 0.87, z) for x, y in rim for side in (-1, 1) for z in (0.8, 0.95)], WATER)
    arch(m, -1.2, 1.2, (0.9, 4.6), STONE)
    m.ball((-1.1, 0, 3.5), 0.55, BRASS, points=24)
    limb(m, [(-0.7, 0, 3.4), (0.1, 0, 3.1), (0.7, 0, 2.2), (0.95, 0, 0.9)], (0.16, 0.32), Paint((206, 234, 248)))
    m.profile([(-3, 0), (-2, 0), (-2, 2.8)], (1.3, 1.9), STONE, mirror=True)


def _cannon(m: Model) -> None:
    m.box((-3.6, 2.6), across(2), (0, 0.6), STONE)
    end_panel(m, 2.6, across(0.8), (0.12, 0.5), BRASS)
    m.profile([(-3.3, 0.6), (-2.5, 0.6), (0.9, 1.7), (0.9, 2.5), (0, 2.5), (-3.3, 1)], across(0.5), MAIN)
    m.rod((0.4, 0.95, 1.95), (0.4, 1.25, 1.95), 1.4, MAIN, sides=12, mirror=True)
    m.rod((0.4, -1.5, 1.95), (0.4, 1.5, 1.95), 0.28, DARK)
    for dx, dz in ((1.2, 0), (0.6, 1.04), (-0.6, 1.04)):
        beam(m, (0.4 - dx, 1.27, 1.95 - dz), (0.4 + dx, 1.27, 1.95 + dz), 0.1, TIMBER, mirror=True)
    m.rod((-1, 0, 2.5), (3.6, 0, 3.9), 0.62, DARK, end_radius=0.38, sides=10)
    m.rod((3.3, 0, 3.81), (3.53, 0, 3.88), 0.52, BRASS, sides=10)
    m.ball((-1, 0, 2.5), 0.6, DARK, points=24)
    for center in ((-2.6, 1.4, 0.9), (-1.95, 1.4, 0.9), (-2.27, 1.4, 1.42)):
        m.ball(center, 0.34, DARK, points=16)


def _giant_chair(m: Model) -> None:
    m.box((-2.6, 2.6), across(2.6), (0, 0.3), STONE)
    post(m, 1.7, 1.7, (0.3, 3.6), 0.3, MAIN, mirror=True)
    post(m, -1.7, 1.7, (0.3, 8.4), 0.3, MAIN, mirror=True)
    m.box((-2, 2.2), across(2.1), (3.6, 4.1), MAIN)
    m.box((-1.7, 1.7), (1.55, 1.85), (1.4, 1.75), MAIN, mirror=True)
    m.box((-1.9, -1.5), across(1.7), (7.2, 8.2), MAIN)
    for y in (-0.85, 0, 0.85):
        post(m, -1.7, y, (4.1, 7.2), 0.2, MAIN)
    m.roof((-1.3, 1.9), across(1.7), (4.1, 4.45), PLASTER, inset=(0.25, 0.25))


KINDS = (
    Kind("equestrian statue", "urban_landscape", "{} statue of a rider on a horse", _equestrian_statue),
    Kind("billboard", "urban_landscape", "{} billboard propped up by struts", _billboard),
    Kind("clock tower", "urban_landscape", "{} clock tower with a pointed roof", _clock_tower),
    Kind("wall fountain", "urban_landscape", "{} wall fountain with a half-round basin", _wall_fountain),
    Kind("cannon monument", "urban_landscape", "old cannon on a {} wheeled carriage", _cannon),
    Kind("giant chair", "urban_landscape", "sculpture of a giant {} chair", _giant_chair),
)
