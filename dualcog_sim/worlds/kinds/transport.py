"""What roads, railways and airfields need."""

from dualcog_sim.scene import Surface
from dualcog_sim.worlds.kinds.kind import Kind
from dualcog_sim.worlds.kinds.parts import (
    CONCRETE,
    MAIN_PLANKS,
    MAIN_RIBS,
    PLASTER,
    TIMBER,
    around,
    beam,
    colours_but,
    end_panel,
    lettering,
    post,
    steps,
)
from dualcog_sim.worlds.shapes import DARK, GLASS, GREY, LAMP, MAIN, STEEL, WHITE, WOOD, Model, Paint, across


def _petrol_station(m: Model) -> None:
    m.box((-8, 8), across(7), (0, 0.12), CONCRETE)
    m.box((-7.6, -2.6), across(5.5), (0.12, 3.6), PLASTER)
    m.box((-7.8, -2.4), across(5.7), (3.6, 4.2), MAIN)
    end_panel(m, -2.6, across(4.6), (0.6, 3))
    end_panel(m, -7.6, (2, 3.3), (0.12, 2.5), GREY)
    m.box((-1, 5.4), across(5.4), (5.2, 6), MAIN)
    lettering(m, 5.4, across(3), (5.4, 5.8), WHITE)
    post(m, 2.2, 4.2, (0.12, 5.2), 0.25, WHITE, mirror=True)
    for y in (-2.8, 0, 2.8):
        m.box((3.8, 4.7), around(y, 0.6), (0.12, 2.3), MAIN)
        end_panel(m, 4.7, around(y, 0.45), (1.3, 2.1), WHITE)
        post(m, 4.3, y + 0.75, (0.6, 1.9), 0.1, DARK)
    m.box((7, 7.5), (5, 6.9), (0.12, 7.5), MAIN)
    for z in (3.6, 4.8, 6):
        end_panel(m, 7.5, (5.25, 6.65), (z, z + 0.85), LAMP)


def _toll_booth(m: Model) -> None:
    m.box((-4, 4), across(5.6), (0, 0.1), Paint((84, 86, 92), Surface.GRAIN))
    m.box((-2.8, 3.4), across(1.25), (0.1, 0.35), CONCRETE)
    m.box((-1.8, 1.2), across(1), (0.35, 3), MAIN)
    m.box((-0.6, 1.25), across(1.05), (1.4, 2.6), GLASS)
    end_panel(m, -1.8, across(0.45), (0.35, 2.4), GREY)
    m.box((-3, 1.4), across(5.5), (4.6, 5.2), MAIN)
    post(m, -1, 5.1, (0.1, 4.6), 0.25, WHITE, mirror=True)
    m.box((1.1, 1.35), across(2.8), (5.2, 6.6), MAIN)
    lettering(m, 1.35, across(2.3), (5.55, 6.25), WHITE)
    end_panel(m, 1.4, (2.9, 3.9), (4.3, 5.1), LAMP, mirror=True)
    post(m, 2.8, 0.8, (0.35, 1.6), 0.3, GREY, mirror=True)
    for band in range(5):
        y = 1.1 + 0.8 * band
        m.box((2.68, 2.92), (y, y + 0.8), (1.2, 1.5), WHITE if band % 2 else MAIN, mirror=True)


def _control_tower(m: Model) -> None:
    m.box((-1, 6), across(5), (0, 3.8), PLASTER.on(Surface.WINDOWS))
    m.box((-1.2, 6.2), across(5.2), (3.8, 4.3), MAIN)
    m.box((6, 8), across(1.8), (2.9, 3.3), MAIN)
    end_panel(m, 6, across(1.3), (0, 2.9), DARK)
    post(m, 7.7, 1.5, (0, 2.9), 0.14, WHITE, mirror=True)
    m.rod((-3, 0, 0), (-3, 0, 12), 2.2, MAIN, end_radius=1.7)
    m.rod((-3, 0, 12), (-3, 0, 13.5), 1.7, WHITE, end_radius=3)
    m.rod((-3, 0, 13.5), (-3, 0, 15.8), 2.8, GLASS, end_radius=3.5)
    m.rod((-3, 0, 15.8), (-3, 0, 16.7), 3.8, MAIN, end_radius=2.4)
    post(m, -3, 0, (16.7, 18), 0.15, GREY)
    m.box((-3.2, -2.8), across(1.4), (18, 18.6), WHITE)


def _railway_platform(m: Model) -> None:
    m.box((-3.5, 1.2), across(7.5), (0, 1), CONCRETE)
    m.box((0.7, 1.1), across(7.4), (1, 1.04), WHITE)
    for sleeper in range(-5, 6):
        m.box((1.6, 4.4), around(sleeper * 1.4, 0.3), (0, 0.15), TIMBER)
    for x in (2.2, 3.8):
        m.box(around(x, 0.11), across(7.5), (0.15, 0.35), STEEL)
    m.box((-3.3, -3.05), across(4.6), (1, 4.2), MAIN_PLANKS)
    m.box((-3.05, -1.6), (4.35, 4.6), (1, 4.2), MAIN_PLANKS, mirror=True)
    m.profile([(-3.7, 4.1), (0.4, 4.5), (0.4, 4.8), (-1.6, 5.2), (-3.7, 4.4)], across(5), MAIN_RIBS)
    post(m, -0.2, 4.4, (1, 4.5), 0.14, WHITE, mirror=True)
    m.box((-3, -2.2), (1, 3.8), (1, 1.6), WOOD, mirror=True)
    end_panel(m, -3.05, across(1.6), (2.6, 3.3), WHITE)
    steps(m, (-3.5, -5), (5, 7), 0.75, 3, CONCRETE)


def _sign_gantry(m: Model) -> None:
    m.box((-2, 1.6), (5.2, 6.6), (0, 0.7), CONCRETE, mirror=True)
    post(m, 0.4, 5.9, (0.7, 7.6), 0.4, MAIN, mirror=True)
    beam(m, (-1.6, 5.9, 0.6), (0.2, 5.9, 5.6), 0.3, MAIN, mirror=True)
    m.box((-0.8, 0.8), across(6.3), (5.7, 6.3), MAIN)
    for y in (-2.7, 2.7):
        m.box((0.8, 1), around(y, 2.4), (4.8, 8.6), MAIN)
        lettering(m, 1, around(y, 1.9), (7.4, 8.1), WHITE)
        end_panel(m, 1, around(y, 0.22), (6, 7), WHITE)
        m.section([(y - 0.8, 6), (y + 0.8, 6), (y, 5.1)], (0.95, 1.05), WHITE)
    for y in (1.3, 4.1):
        beam(m, (-0.6, y, 6.3), (0.75, y, 8.3), 0.16, GREY, mirror=True)


KINDS = (
    Kind("petrol station", "transport_infrastructure", "petrol station with a {} canopy", _petrol_station),
    Kind(
        "toll booth",
        "transport_infrastructure",
        "{} toll booth with two striped barriers",
        _toll_booth,
        colours_but("white"),
    ),
    Kind("control tower", "transport_infrastructure", "{} airport control tower with a low annex", _control_tower),
    Kind(
        "railway platform",
        "transport_infrastructure",
        "railway platform with a {} shelter beside a track",
        _railway_platform,
    ),
    Kind(
        "sign gantry",
        "transport_infrastructure",
        "{} gantry carrying two road signs",
        _sign_gantry,
        colours_but("white", "yellow", "pink"),
    ),
)
