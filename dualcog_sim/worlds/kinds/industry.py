"""Industrial plant."""

from itertools import pairwise

import numpy as np

from dualcog_sim.geometry import as_point
from dualcog_sim.scene import Surface
from dualcog_sim.worlds.kinds.kind import Kind
from dualcog_sim.worlds.kinds.parts import (
    BRICK,
    CONCRETE,
    MAIN_RIBS,
    around,
    beam,
    colours_but,
    end_panel,
    gabled,
    lettering,
    post,
    side_windows,
)
from dualcog_sim.worlds.shapes import DARK, GLASS, GREY, MAIN, STEEL, WHITE, WOOD, Model, Paint, across


def _tower_crane(m: Model) -> None:
    m.box((-6, -1), across(2.5), (0, 1), CONCRETE)
    for x in (-4.4, -2.6):
        post(m, x, 0.9, (1, 13), 0.22, MAIN, mirror=True)
    for z, lean in ((1, 0.9), (4, -0.9), (7, 0.9), (10, -0.9)):
        beam(m, (-3.5 - lean, 0.9, z), (-3.5 + lean, 0.9, z + 3), 0.2, MAIN, mirror=True)
        for x in (-4.4, -2.6):
            beam(m, (x, -lean, z), (x, lean, z + 3), 0.2, MAIN)
    m.box((-9.5, -2), across(1.1), (13, 13.8), MAIN)
    m.section([(-0.9, 13), (0.9, 13), (0, 14.4)], (-2, 10), MAIN_RIBS)
    m.roof((-4.4, -2.6), across(0.9), (13.8, 17.5), MAIN, inset=(0.7, 0.7))
    for x in (-8.6, 6):
        beam(m, (-3.5, 0, 17.3), (x, 0, 13.9), 0.14, DARK)
    m.box((-9.3, -7), across(1.25), (11.4, 14.3), CONCRETE)
    m.box((-2.4, -0.6), across(0.95), (11, 13), WHITE)
    m.box((-1.7, -0.55), across(1), (11.6, 12.7), GLASS)
    post(m, 7.5, 0, (8, 13), 0.12, DARK)
    m.box((6.5, 8.5), across(0.9), (6.8, 8), WOOD)


def _factory(m: Model) -> None:
    m.box((-7.5, 7.5), across(6), (0, 5.5), BRICK)
    for x in (-7.5, -2.5, 2.5):
        m.profile([(x, 5.5), (x + 5, 5.5), (x + 5, 8.4)], across(6.2), MAIN_RIBS)
        end_panel(m, x + 5, across(5.5), (6.1, 7.9))
    side_windows(m, (-5, 0, 5), 6, (2, 4.4), 3)
    end_panel(m, 7.5, across(2.2), (0, 4.2), MAIN_RIBS)
    end_panel(m, 7.5, (3.2, 5.2), (1.6, 3.6), mirror=True)
    lettering(m, 7.5, across(3), (4.5, 5.2), WHITE)
    m.rod((-9, 3, 0), (-9, 3, 15), 1.5, BRICK, end_radius=0.95)
    m.rod((-9, 3, 15), (-9, 3, 16.5), 1.1, MAIN)
    m.rod((-9, 3, 16.4), (-9, 3, 16.6), 0.8, DARK)
    m.rod((-9, -3, 0), (-9, -3, 4), 1.4, STEEL)


def _pump_jack(m: Model) -> None:
    m.box((-5, 5), across(1.7), (0, 0.4), CONCRETE)
    for x in (-1.1, 1.7):
        beam(m, (x, 1.2, 0.4), (0.3, 0.25, 5.2), 0.25, MAIN, mirror=True)
    m.box((-0.4, 1), across(0.8), (2.5, 2.8), MAIN)
    m.profile([(-3.8, 4.6), (3.4, 5.6), (3.4, 6.4), (-3.8, 5.4)], across(0.4), MAIN)
    m.profile([(3, 6), (3.4, 7.6), (4.2, 7), (4.6, 5.8), (4.4, 4.4), (3.9, 4.1)], across(0.55), MAIN)
    post(m, 4.4, 0, (1.4, 4.8), 0.1, STEEL)
    m.rod((4.4, 0, 0.4), (4.4, 0, 1.5), 0.35, DARK)
    m.box((-3.9, -2.2), across(0.7), (0.4, 2.3), MAIN)
    m.profile(
        [(-2.6, 2.3), (-3.8, 3), (-4.6, 2.2), (-4.6, 1.2), (-3.7, 0.7), (-2.6, 1.7)], (0.75, 1.1), DARK, mirror=True
    )
    beam(m, (-3.6, 1.2, 1.9), (-3.5, 0.4, 4.9), 0.16, STEEL, mirror=True)


def _wind_turbine(m: Model) -> None:
    m.box((-2.2, 2.2), across(2.2), (0, 0.5), CONCRETE)
    m.rod((0, 0, 0.5), (0, 0, 12), 1.1, MAIN, end_radius=0.6)
    end_panel(m, 1.05, across(0.4), (0.5, 2.4), DARK)
    m.box((-2.6, 1.6), across(0.9), (12, 13.8), MAIN)
    m.profile([(-2.4, 13.2), (-4.8, 14.8), (-5, 11.6), (-2.4, 12.6)], across(0.12), MAIN)
    m.rod((1.6, 0, 12.9), (3.4, 0, 12.9), 0.95, WHITE, end_radius=0.2)
    for angle in np.radians((90, 210, 330)):
        out, aside = np.array([0, np.cos(angle), np.sin(angle)]), np.array([0, -np.sin(angle), np.cos(angle)])
        outline = ((0.3, -0.3), (0.3, 0.3), (1.8, 1.1), (6.8, 0.15), (6.8, -0.25))
        m.hull([(x, 0, 12.9) + r * out + w * aside for x in (2, 2.35) for r, w in outline], WHITE)


def _solar_array(m: Model) -> None:
    cells = Paint((36, 52, 104), Surface.PANELS)
    for x in (-4.2, 0.6):
        m.profile([(x, 3.4), (x + 3.6, 1), (x + 3.6, 0.7), (x, 3.1)], across(5), MAIN)
        for y in (-3.2, 0, 3.2):
            outline = [(x + 0.45, 3.16), (x + 3.15, 1.36), (x + 3.15, 1.2), (x + 0.45, 3)]
            m.profile(outline, around(y, 1.35), cells)
        m.profile([(x + 0.3, 0), (x + 3.4, 0), (x + 3.4, 0.9), (x + 0.3, 3)], (4.5, 4.8), MAIN, mirror=True)
        post(m, x + 0.5, 1.6, (0, 2.9), 0.14, GREY, mirror=True)
    m.box((-5.2, -4.2), across(0.9), (0, 1.8), STEEL)


def _warehouse(m: Model) -> None:
    gabled(m, (-8, 4.5), 7, 6.2, 8, MAIN_RIBS, MAIN_RIBS)
    m.box((4.5, 7.5), across(7), (0, 1.2), CONCRETE)
    m.box((4.5, 5.6), across(6.8), (5, 5.25), STEEL)
    for y in (-4.4, 0, 4.4):
        end_panel(m, 4.5, around(y, 1.6), (1.2, 4.6), DARK if y == 0 else STEEL.on(Surface.RIBS))
        end_panel(m, 7.5, around(y, 1.3), (0.6, 1.05), DARK)
    post(m, 6.4, 2.2, (1.2, 2.6), 0.7, WOOD)
    post(m, 6.4, -5.6, (1.2, 2.4), 0.6, WOOD)
    side_windows(m, (-5.5, -1.8, 1.9), 7, (4, 5), 2.4)
    end_panel(m, -8, (3, 4.3), (0, 2.4), GREY)
    for x in (-5, -1.5, 2):
        post(m, x, 0, (8, 9), 0.5, STEEL)


def _satellite_dish(m: Model) -> None:
    m.box((-3.2, 1.2), across(2.2), (0, 1.8), CONCRETE)
    end_panel(m, -3.2, across(0.5), (0, 1.6), DARK)
    m.rod((-1, 0, 1.8), (-1, 0, 5.4), 1.2, GREY, end_radius=0.7)
    vertex, axis, up = np.array([-0.3, 0, 5.8]), np.array([0.87, 0, 0.5]), np.array([-0.5, 0, 0.87])
    spokes = [np.cos(a) * up + (0, np.sin(a), 0) for a in np.linspace(0, 2 * np.pi, 13)]
    for pair in pairwise(spokes):
        for band in pairwise((0, 2.2, 4.2)):
            petal = [vertex + r * spoke + 0.09 * r**2 * axis for spoke in pair for r in band]
            m.hull([*petal, *(corner - 0.15 * axis for corner in petal)], MAIN)
    focus = vertex + 3.8 * axis
    for spoke in spokes[:12:4]:
        beam(m, as_point(vertex + 3.9 * spoke + 1.35 * axis), as_point(focus), 0.13, STEEL)
    m.rod(as_point(focus - 0.5 * axis), as_point(focus + 0.3 * axis), 0.45, DARK)
    m.rod(as_point(vertex - 2.2 * axis), as_point(vertex + 0.1 * axis), 0.85, GREY)


KINDS = (
    Kind("tower crane", "industrial_infrastructure", "{} tower crane lifting a crate", _tower_crane),
    Kind("factory", "industrial_infrastructure", "factory with a tall chimney and a {} sawtooth roof", _factory),
    Kind("pump jack", "industrial_infrastructure", "{} oil pump jack", _pump_jack),
    Kind("wind turbine", "industrial_infrastructure", "wind turbine with a {} tower and tail fin", _wind_turbine),
    Kind(
        "solar array",
        "industrial_infrastructure",
        "two rows of solar panels in {} frames",
        _solar_array,
        colours_but("blue", "purple"),
    ),
    Kind("warehouse", "industrial_infrastructure", "{} warehouse with a loading dock", _warehouse),
    Kind("satellite dish", "industrial_infrastructure", "large {} satellite dish", _satellite_dish),
)
