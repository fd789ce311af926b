"""Vehicles of the air, the rails and the water."""

from dualcog_sim.worlds.kinds.kind import Kind
from dualcog_sim.worlds.kinds.parts import (
    BRASS,
    MAIN_RIBS,
    around,
    beam,
    colours_but,
    disc,
    end_panel,
    post,
    side_windows,
)
from dualcog_sim.worlds.shapes import DARK, GLASS, GREY, LAMP, MAIN, STEEL, WHITE, WOOD, Model, across


def _helicopter(m: Model) -> None:
    m.ball((1.2, 0, 1.8), (2.5, 1.25, 1.2), MAIN, points=60)
    m.ball((2.55, 0, 2), (1.35, 1.05, 0.85), GLASS)
    m.rod((-0.6, 0, 2.1), (-5.4, 0, 2.4), 0.6, MAIN, end_radius=0.22)
    m.profile([(-4.7, 2.2), (-5.5, 2), (-6, 3.9), (-5.5, 3.9)], across(0.1), MAIN)
    m.box((-4.6, -4), across(1.1), (2.3, 2.42), MAIN)
    beam(m, (-6.2, 0.22, 2.6), (-5, 0.22, 3.8), 0.12, DARK)
    m.roof((-0.5, 1.7), across(0.55), (2.7, 3.3), MAIN, inset=(0.3, 0.15))
    post(m, 0.8, 0, (3.3, 3.75), 0.15, DARK)
    for side in (-1, 1):
        tips = [(0.8 + end * 3.3 + w, side * (end * 3.3 - w)) for end in (-1, 1) for w in across(0.14)]
        m.hull([(x, y, z) for x, y in tips for z in (3.65, 3.75)], DARK)
    m.box((-0.6, 3), (1.1, 1.3), (0, 0.2), DARK, mirror=True)
    for x in (0.2, 2):
        beam(m, (x, 1.2, 0.15), (x, 0.6, 1.1), 0.12, DARK, mirror=True)


def _plane(m: Model) -> None:
    m.rod((0.6, 0, 1.5), (3.3, 0, 1.5), 0.8, MAIN, end_radius=0.65)
    m.rod((0.6, 0, 1.5), (-4.2, 0, 1.5), 0.8, MAIN, end_radius=0.22)
    m.ball((1, 0, 2.15), (1.3, 0.55, 0.6), GLASS)
    for root, tip, span, z in (((0, 2.3), (0.6, 1.8), 5.2, 1.1), ((-4.1, -2.9), (-4.2, -3.6), 1.9, 1.55)):
        plan = [(x, 0, z) for x in root] + [(x, span, z + span * 0.06) for x in tip]
        m.hull([(x, y, h + skin) for x, y, h in plan for skin in across(0.1)], MAIN, mirror=True)
    m.profile([(-2.7, 1.7), (-4.2, 1.6), (-4.4, 3.3), (-3.8, 3.3)], across(0.1), MAIN)
    m.rod((3.3, 0, 1.5), (3.95, 0, 1.5), 0.36, WHITE, end_radius=0.05)
    for side in (-1, 1):
        beam(m, (3.45, -side, 0.5), (3.45, side, 2.5), 0.14, DARK)
    m.wheels((1.8,), 1.4, 0.36, width=0.25)
    post(m, 1.8, 1.1, (0.3, 1.15), 0.09, GREY, mirror=True)
    post(m, -3.4, 0, (0, 1.3), 0.1, DARK)


def _locomotive(m: Model) -> None:
    m.box((-6, 6), across(1.6), (0, 0.2), WOOD)
    m.box((-6, 6), (0.85, 1.05), (0.2, 0.38), STEEL, mirror=True)
    for x, radius in ((-2.9, 0.85), (-1.1, 0.85), (0.7, 0.85), (3, 0.5)):
        m.rod((x, 0.8, 0.35 + radius), (x, 1.15, 0.35 + radius), radius, DARK, sides=10, mirror=True)
    m.box((-3, 2), (1.15, 1.25), (0.95, 1.15), STEEL, mirror=True)
    m.box((-4.6, 4), across(0.75), (0.9, 1.9), GREY)
    m.box((-4.7, 4), across(1.3), (1.9, 2.1), MAIN)
    m.rod((-2, 0, 2.9), (2.7, 0, 2.9), 1, MAIN, sides=12)
    disc(m, (3.2, 0, 2.9), 1.04, DARK, depth=0.5)
    disc(m, (3.7, 0, 3), 0.32, LAMP)
    m.rod((3, 0, 3.7), (3, 0, 5.3), 0.3, DARK, end_radius=0.58)
    m.rod((0.4, 0, 3.7), (0.4, 0, 4.5), 0.48, BRASS, end_radius=0.32)
    m.box((-4.5, -2), across(1.25), (2.1, 4.5), MAIN)
    m.roof((-4.9, -1.8), across(1.4), (4.5, 4.8), DARK, inset=(0, 0.7))
    side_windows(m, (-3.2,), 1.25, (3.2, 4.1), 1.4)
    end_panel(m, -4.5, across(0.7), (2.2, 4.1), DARK)
    m.hull([(4, -1.2, 0.45), (4, 1.2, 0.45), (5.4, 0, 0.45), (4, -1, 1.8), (4, 1, 1.8)], MAIN_RIBS)


def _boat_hull(m: Model, half_length: float, half_beam: float, freeboard: float) -> None:
    plan = [(x * half_length, y * half_beam) for x, y in ((-1, 0.75), (-0.3, 1), (0.3, 0.95), (0.72, 0.55), (1, 0))]
    plan += [(x, -y) for x, y in plan]
    m.hull([(x * size, y * size, z) for x, y in plan for size, z in ((0.82, 0), (1, freeboard))], MAIN)
    m.hull([(x * 0.88, y * 0.8, z) for x, y in plan for z in around(freeboard, 0.05)], WOOD)


def _sailing_boat(m: Model) -> None:
    _boat_hull(m, 4.5, 1.55, 1.1)
    m.roof((-1.6, 1.6), across(0.9), (1.1, 1.75), WHITE, inset=(0.3, 0.15))
    side_windows(m, (-0.6, 0.5), 0.83, (1.3, 1.55), 0.7)
    post(m, 0.9, 0, (1.7, 10), 0.11, STEEL)
    beam(m, (0.9, 0, 2.3), (-3.8, -1.3, 2.3), 0.12, STEEL)
    m.hull([(0.8, 0, 2.45), (-3.7, -1.3, 2.45), (0.8, 0, 9.8), (-0.9, -1.2, 4.5)], MAIN)
    m.hull([(4.3, 0, 1.4), (1.2, -1.2, 1.9), (1.05, 0, 8.6), (2.4, -0.9, 3.6)], WHITE)
    m.box((-4.8, -4.3), across(0.25), (0.1, 1.5), DARK)


def _tugboat(m: Model) -> None:
    _boat_hull(m, 4.8, 2, 1.3)
    m.box((-1.5, 2.3), across(1.15), (1.3, 2.6), WHITE)
    side_windows(m, (-0.7, 0.4, 1.5), 1.15, (1.85, 2.25), 0.4)
    m.box((0.4, 2.1), across(1), (2.6, 3.9), WHITE)
    m.box((0.8, 2.15), across(1.05), (3.05, 3.7), GLASS)
    m.box((0.2, 2.4), across(1.2), (3.9, 4.1), MAIN)
    post(m, 1.1, 0, (4.1, 5.4), 0.09, WHITE)
    m.rod((-0.7, 0, 2.6), (-0.7, 0, 4.3), 0.6, MAIN)
    m.rod((-0.7, 0, 4.3), (-0.7, 0, 4.8), 0.6, DARK)
    m.rod((-3, -0.6, 1.7), (-3, 0.6, 1.7), 0.4, DARK)
    for x, y in ((-3, 1.6), (-1.2, 1.8), (0.8, 1.75)):
        m.rod((x, y, 0.85), (x, y + 0.35, 0.85), 0.42, DARK, mirror=True)


KINDS = (
    Kind("helicopter", "vehicle", "{} helicopter on skids", _helicopter),
    Kind("propeller plane", "vehicle", "{} propeller plane", _plane),
    Kind("steam locomotive", "vehicle", "{} steam locomotive on a piece of track", _locomotive),
    Kind(
        "sailing boat",
        "vehicle",
        "sailing boat with a {} hull and mainsail",
        _sailing_boat,
        colours_but("blue"),
        zone="water",
    ),
    Kind("tugboat", "vehicle", "tugboat with a {} hull and funnel", _tugboat, colours_but("blue"), zone="water"),
)
