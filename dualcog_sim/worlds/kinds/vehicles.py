"""Vehicles of the road and the building site."""

from dualcog_sim.scene import Surface
from dualcog_sim.worlds.kinds.kind import Kind
from dualcog_sim.worlds.kinds.parts import (
    BEACON,
    PLASTER,
    around,
    beam,
    colours_but,
    disc,
    end_panel,
    ladder,
    lorry_cab,
    post,
    road_lamps,
    side_windows,
)
from dualcog_sim.worlds.shapes import DARK, GLASS, GREY, LAMP, MAIN, STEEL, TAIL_LAMP, WHITE, Model, Paint, across


def _pickup(m: Model) -> None:
    m.wheels((-1.7, 1.8), 1.08, 0.48)
    m.profile([(-0.5, 0.45), (2.9, 0.45), (2.9, 1.15), (1.6, 1.3), (-0.5, 1.3)], across(1), MAIN)
    m.profile([(-0.45, 1.3), (1.55, 1.3), (0.95, 2), (-0.4, 2)], across(0.92), GLASS)
    m.box((-0.45, 1), across(0.94), (2, 2.08), MAIN)
    m.box((-2.8, -0.5), across(0.88), (0.45, 0.8), DARK)
    m.box((-2.8, -0.5), (0.88, 1), (0.45, 1.35), MAIN, mirror=True)
    m.box((-2.9, -2.8), across(1), (0.45, 1.35), MAIN)
    m.box((2.9, 2.95), across(0.5), (0.65, 1.05), DARK)
    m.box((2.9, 2.96), (0.58, 0.95), (0.8, 1.08), LAMP, mirror=True)
    m.box((-2.95, -2.9), (0.72, 0.98), (0.85, 1.25), TAIL_LAMP, mirror=True)


def _bus(m: Model) -> None:
    m.wheels((-3, 3), 1.34, 0.58)
    m.box((-5, 5), across(1.25), (0.4, 4.3), MAIN)
    side_windows(m, (-3.3, -1.6, 0.1, 1.8, 4), 1.25, (1.4, 2.3), 1.45)
    side_windows(m, (-3.3, -1.6, 0.1, 1.8, 3.8), 1.25, (3.1, 3.9), 1.45)
    m.box((3.7, 4.8), (-1.34, -1.2), (0.5, 2.35), DARK)
    end_panel(m, 5, across(1.15), (1.2, 2.45))
    end_panel(m, 5, across(1.15), (3.1, 4))
    end_panel(m, 5, across(0.9), (2.6, 2.95), LAMP)
    m.box((4.6, 4.8), (1.25, 1.65), (1.9, 2.4), DARK, mirror=True)
    end_panel(m, -5, across(0.65), (0.8, 1.9), GREY.on(Surface.RIBS))
    end_panel(m, -5, across(0.6), (3.3, 3.8))
    m.box((-4.4, -2.6), across(0.8), (4.3, 4.55), STEEL)
    road_lamps(m, (-5, 5), 1.25, 0.8)


def _fire_engine(m: Model) -> None:
    m.wheels((-2.5, 2.8), 1.3, 0.58)
    lorry_cab(m, (1.8, 4.2), MAIN)
    m.box((-4.2, 1.7), across(1.2), (0.55, 2.8), MAIN)
    side_windows(m, (-3, -1.2, 0.6), 1.2, (1.4, 2.5), 1.3, STEEL.on(Surface.RIBS))
    m.box((3.3, 3.7), (0.4, 1.1), (2.9, 3.15), BEACON, mirror=True)
    post(m, -3.2, 0, (2.8, 3.25), 0.65, GREY)
    ladder(m, (-3.9, 0, 3.2), (3.4, 0, 4.3), 0.5, WHITE, rungs=8)
    disc(m, (-4.35, 0, 1.7), 0.65, PLASTER, depth=0.2)
    road_lamps(m, (-4.2, 4.2), 1.2, 1)


def _ambulance(m: Model) -> None:
    m.wheels((-1.8, 2.1), 1.2, 0.48)
    m.profile([(0.7, 0.45), (3.2, 0.45), (3.2, 1.2), (2.3, 1.45), (0.7, 1.45)], across(1.05), MAIN)
    m.profile([(0.7, 1.45), (2.25, 1.45), (1.7, 2.2), (0.7, 2.2)], across(0.98), GLASS)
    m.box((0.7, 1.75), across(1), (2.2, 2.3), MAIN)
    m.box((-3.1, 0.7), across(1.15), (0.45, 2.9), MAIN)
    m.box((0.2, 0.65), across(0.95), (2.9, 3.12), BEACON)
    cross = Paint((205, 30, 30))
    for long, short in ((0.65, 0.2), (0.2, 0.65)):
        m.box(around(-1.2, long), across(1.2), around(1.9, short), cross)
        m.box(around(-1.4, long), across(short), (2.9, 2.95), cross)
    end_panel(m, -3.1, (0.1, 0.9), (1.7, 2.4), mirror=True)
    end_panel(m, -3.1, across(0.04), (0.6, 2.7), DARK)
    end_panel(m, 3.2, across(0.5), (0.65, 1.1), DARK)
    road_lamps(m, (-3.1, 3.2), 1.05, 0.95)


def _tractor(m: Model) -> None:
    m.wheels((-1.2,), 1.4, 1.05, width=0.6)
    m.wheels((1.7,), 1.15, 0.6, width=0.4)
    m.box((-1.8, 2.3), across(0.45), (0.5, 1), DARK)
    m.profile([(-0.1, 1), (2.5, 1), (2.5, 1.75), (-0.1, 1.95)], across(0.55), MAIN)
    m.box((-1.9, -0.1), across(0.78), (1, 1.9), MAIN)
    m.roof((-1.85, -0.15), across(0.75), (1.9, 3), GLASS, inset=(0.12, 0.05))
    m.box((-1.95, -0.05), across(0.85), (3, 3.18), MAIN)
    m.box((-2.1, -0.4), (0.76, 1.42), (2.1, 2.22), MAIN, mirror=True)
    post(m, 0.7, -0.4, (1.8, 3.1), 0.09, DARK)
    end_panel(m, 2.5, across(0.4), (1.05, 1.4), DARK)
    end_panel(m, 2.5, (0.15, 0.5), (1.45, 1.7), LAMP, mirror=True)
    end_panel(m, -1.9, (0.4, 0.7), (1.5, 1.8), TAIL_LAMP, mirror=True)


def _tanker(m: Model) -> None:
    m.wheels((-3.8, -2.5, 3.6), 1.3, 0.56)
    lorry_cab(m, (2.6, 4.8), MAIN)
    m.box((-5, 2.6), across(0.95), (0.6, 1.2), DARK)
    m.rod((-4.8, 0, 2.3), (2.2, 0, 2.3), 1.25, MAIN, sides=12)
    for x in (-3.2, 0.6):
        disc(m, (x, 0, 2.3), 1.3, STEEL, depth=0.2)
        post(m, x, 0, (3.5, 3.8), 0.35, GREY)
    ladder(m, (-4.95, 0, 1.2), (-4.95, 0, 3.6), 0.35, STEEL, rungs=3)
    road_lamps(m, (-5, 4.8), 1.15, 0.95)


def _excavator(m: Model) -> None:
    m.profile([(-4, 0), (-0.4, 0), (0.1, 0.5), (-0.3, 1), (-4.1, 1), (-4.5, 0.5)], (0.85, 1.6), DARK, mirror=True)
    post(m, -2.2, 0, (0.4, 1.15), 0.9, GREY)
    m.box((-4.7, -0.7), across(1.45), (1.15, 2.2), MAIN)
    m.profile([(-2.3, 2.2), (-0.72, 2.2), (-1, 3.3), (-2.3, 3.3)], (0.2, 1.4), GLASS)
    m.box((-2.4, -0.9), (0.15, 1.45), (3.3, 3.45), MAIN)
    m.box((-4.4, -3), across(1), (2.2, 2.45), DARK)
    m.profile([(-1.6, 2), (-0.8, 1.7), (1, 4.3), (0.5, 5)], (-0.7, 0), MAIN)
    m.profile([(0.5, 5), (0.6, 4.1), (3, 4.7), (3, 5.2)], (-0.7, 0), MAIN)
    m.profile([(2.5, 5.5), (3.2, 5.4), (4.4, 1.6), (4, 1.5)], (-0.6, -0.1), MAIN)
    beam(m, (-0.7, -0.35, 1.4), (1.3, -0.35, 4.3), 0.14, STEEL)
    m.profile([(4, 1.8), (4.7, 1.3), (4.6, 0.4), (3.9, 0), (2.8, 0.3)], (-1.05, 0.35), DARK)


KINDS = (
    Kind("pickup truck", "vehicle", "{} pickup truck with an open bed", _pickup),
    Kind("bus", "vehicle", "{} double-decker bus", _bus),
    Kind("fire engine", "vehicle", "{} fire engine with a ladder", _fire_engine, ("red", "orange", "yellow", "green")),
    Kind("ambulance", "vehicle", "{} ambulance marked with a cross", _ambulance, ("white", "yellow")),
    Kind("tractor", "vehicle", "{} farm tractor", _tractor),
    Kind("tanker truck", "vehicle", "{} tanker truck", _tanker),
    Kind("excavator", "vehicle", "{} excavator on tracks", _excavator, colours_but("pink")),
)
