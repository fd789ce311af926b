"""Buildings."""

import numpy as np

from dualcog_sim.geometry import as_point
from dualcog_sim.scene import Surface
from dualcog_sim.worlds.kinds.kind import Kind
from dualcog_sim.worlds.kinds.parts import (
    BRASS,
    BRICK,
    CONCRETE,
    MAIN_PLANKS,
    MAIN_RIBS,
    MAIN_TILES,
    PLASTER,
    TIMBER,
    arch,
    around,
    awning,
    beam,
    colours_but,
    disc,
    end_panel,
    gabled,
    lettering,
    post,
    side_windows,
    steps,
)
from dualcog_sim.worlds.shapes import DARK, GLASS, GREY, LAMP, MAIN, STEEL, STONE, WHITE, WOOD, Model, across


def _porch_house(m: Model) -> None:
    gabled(m, (-6, 3), 4.2, 5.6, 8.6, PLASTER, MAIN_TILES)
    m.box((3, 6), across(4.2), (0, 0.6), WOOD)
    steps(m, (6, 7), across(1), 0.4, 2, WOOD)
    m.profile([(3, 3.3), (6.3, 2.9), (6.3, 3.1), (3, 4)], across(4.5), MAIN_TILES)
    for y in (1.3, 3.9):
        post(m, 5.7, y, (0.6, 3), 0.16, WHITE, mirror=True)
    m.box((5.62, 5.78), (1.3, 3.9), (1.3, 1.5), WHITE, mirror=True)
    end_panel(m, 3, across(0.65), (0.6, 2.8), TIMBER)
    for z in ((1.3, 2.6), (4.2, 5.5)):
        end_panel(m, 3, (1.6, 3.1), z, mirror=True)
    disc(m, (3, 0, 6.8), 0.6, GLASS)
    side_windows(m, (-4, -1.5, 1), 4.2, (1.3, 2.8), 1.3)
    m.box((-6.9, -5.6), across(0.8), (0, 9.8), BRICK)


def _church(m: Model) -> None:
    gabled(m, (-7, 5), 4.4, 6, 10.5, STONE, MAIN_TILES)
    m.rod((-7, 0, 0), (-7, 0, 4.8), 3.2, STONE)
    m.rod((-7, 0, 4.8), (-7, 0, 7.4), 3.6, MAIN_TILES, end_radius=0)
    m.box((4.6, 8.8), across(2.1), (0, 14), STONE)
    m.roof((4.3, 9.1), across(2.4), (14, 20.5), MAIN_TILES, inset=(2.3, 2.3))
    post(m, 6.7, 0, (20.3, 22.6), 0.14, BRASS)
    m.box(around(6.7, 0.14), across(0.75), (21.6, 21.9), BRASS)
    arch(m, 8.8, 1.2, (0, 4.2), TIMBER)
    disc(m, (8.8, 0, 7), 1.2, GLASS)
    arch(m, 8.8, 0.8, (10.4, 13.2), DARK)
    side_windows(m, (6.7,), 2.1, (10.6, 13), 1.2, DARK)
    for x in (-5, -2.3, 0.4, 3.1):
        m.profile([(x - 0.6, 1.6), (x + 0.6, 1.6), (x + 0.6, 4), (x, 4.9), (x - 0.6, 4)], across(4.45), GLASS)


def _barn(m: Model) -> None:
    m.section([(-5, 0), (5, 0), (5, 4.5), (3.2, 7.6), (0, 9), (-3.2, 7.6), (-5, 4.5)], (-6, 7), MAIN_PLANKS)
    for slope in ([(5.2, 4.1), (5.5, 4.2), (3.4, 7.9), (3.2, 7.6)], [(3.2, 7.6), (3.4, 7.9), (0, 9.3), (0, 9)]):
        m.section(slope, (-6.3, 7.4), MAIN_RIBS, mirror=True)
    end_panel(m, 7, across(2.9), (0, 4.5), WHITE)
    end_panel(m, 7.05, (0.15, 2.6), (0.2, 4.2), TIMBER, mirror=True)
    for low, high in ((0.25, 2.5), (2.5, 0.25)):
        beam(m, (7.15, low, 0.3), (7.15, high, 4.1), 0.17, WHITE, mirror=True)
    end_panel(m, 7, across(0.9), (5.6, 7.4), DARK)
    side_windows(m, (-3.5, 0.5, 4.5), 5, (2, 3.2), 1.3, WHITE)
    m.rod((-8.2, 2, 0), (-8.2, 2, 10), 2.2, STEEL.on(Surface.RIBS), sides=12)
    m.rod((-8.2, 2, 10), (-8.2, 2, 11.6), 2.35, MAIN, end_radius=0.3, sides=12)


def _shop(m: Model) -> None:
    m.box((-5, 3), across(5), (0, 4.6), MAIN.on(Surface.BRICK))
    m.box((-4.6, 2.6), across(4.6), (4.6, 4.66), CONCRETE)
    m.box((2.6, 3.1), across(4), (4.6, 6.4), MAIN)
    end_panel(m, 3.1, across(3.6), (4.9, 6.1), WHITE)
    lettering(m, 3.15, across(3.1), (5.2, 5.8), DARK)
    awning(m, (3, 5.4), 5, (2.8, 4.3), 9)
    end_panel(m, 3, (1.1, 4.5), (0.7, 2.9), mirror=True)
    end_panel(m, 3, across(0.7), (0, 2.7), LAMP)
    m.box((3.6, 4.8), (1.8, 4.2), (0, 0.8), WOOD, mirror=True)
    side_windows(m, (1,), 5, (1, 3), 2.4)
    end_panel(m, -5, (1.5, 2.8), (0, 2.4), GREY)
    m.box((-6.2, -5.1), (-3.8, -1.4), (0, 1.3), DARK)
    m.box((-3.6, -2), (-3, -1), (4.66, 5.5), STEEL)


def _fire_station(m: Model) -> None:
    m.box((-5, 5), across(7.5), (0, 6.6), BRICK)
    m.roof((-5.4, 5.4), across(7.9), (6.6, 8.6), MAIN_RIBS, inset=(4, 3))
    for y in (-4.8, 0, 4.8):
        end_panel(m, 5, around(y, 2.1), (0, 4.6), WHITE)
        end_panel(m, 5.05, around(y, 1.85), (0, 4.35), MAIN_RIBS)
        end_panel(m, 5.1, around(y, 1.5), (2.6, 3.4))
        end_panel(m, -5, around(y, 0.8), (3.6, 5))
    lettering(m, 5, across(4.5), (5.2, 6), WHITE)
    m.box((5, 8), across(7.5), (0, 0.12), CONCRETE)
    m.box((-6.5, -3), (4.4, 7.9), (0, 14), BRICK)
    m.roof((-6.9, -2.6), (4, 8.3), (14, 16), MAIN_RIBS, inset=(2.1, 2.1))
    for z in (9.4, 12):
        end_panel(m, -3, (5.4, 6.9), (z, z + 1.4), DARK)
    side_windows(m, (-0.8, 2.6), 7.5, (2, 4.4), 1.6)


def _town_hall(m: Model) -> None:
    m.box((-6, 3), across(9), (0, 8), PLASTER.on(Surface.WINDOWS))
    m.roof((-6.4, 3.4), across(9.4), (8, 10.6), MAIN_TILES, inset=(4.6, 3.5))
    m.box((3, 7), across(5), (0, 1.2), STONE)
    steps(m, (7, 9), across(4), 0.9, 3, STONE)
    for y in (1.5, 4.2):
        m.rod((6.2, y, 1.2), (6.2, y, 7.2), 0.5, WHITE, mirror=True)
    m.box((3, 7), across(5), (7.2, 7.95), WHITE)
    m.section([(-5, 7.95), (5, 7.95), (0, 10.1)], (0, 7), WHITE)
    m.section([(5.3, 7.85), (5.3, 8.15), (0, 10.4), (0, 10.1)], (-1, 7.2), MAIN_TILES, mirror=True)
    arch(m, 3, 1.2, (1.2, 5.4), TIMBER)
    m.rod((-1.5, 0, 10), (-1.5, 0, 12.6), 1.4, WHITE)
    m.ball((-1.5, 0, 12.8), 1.6, MAIN)


def _windmill(m: Model) -> None:
    m.rod((0, 0, 0), (0, 0, 11), 3.9, MAIN_PLANKS, end_radius=2.4)
    m.rod((0, 0, 11), (0, 0, 13.8), 2.8, MAIN_TILES, end_radius=0.7)
    m.rod((0, 0, 11.8), (4.3, 0, 11.8), 0.5, DARK)
    for angle in np.radians((45, 135, 225, 315)):
        out, aside = np.array([0, np.cos(angle), np.sin(angle)]), np.array([0, -np.sin(angle), np.cos(angle)])
        beam(m, (4, 0, 11.8), as_point((4, 0, 11.8) + 8 * out), 0.22, TIMBER)
        sail = [(x, 0, 11.8) + r * out + w * aside for x in (3.8, 3.9) for r in (1.6, 7.9) for w in (0, 2)]
        m.hull(sail, WHITE.on(Surface.PLANKS))
    m.box((2.5, 4), across(1.1), (0, 3), WHITE)
    arch(m, 4, 0.75, (0, 2.6), TIMBER)
    side_windows(m, (0,), 2.9, (5.6, 7), 0.9)
    beam(m, (-2.2, 0, 11.6), (-6.2, 0, 0.4), 0.25, TIMBER)


def _hangar(m: Model) -> None:
    vault = np.array([(np.cos(a), np.sin(a)) for a in np.linspace(0, np.pi, 11)])
    m.section([(9 * y, 8 * z) for y, z in vault], (-8, 7), MAIN_RIBS)
    for x in (-8, 7):
        m.section([(8.6 * y, 7.6 * z) for y, z in vault], around(x, 0.05), STEEL)
    end_panel(m, 7.05, across(4.6), (0, 5.2), DARK)
    end_panel(m, 7.2, (4.4, 6.6), (0, 5.2), WHITE.on(Surface.RIBS), mirror=True)
    m.box((7, 10), across(6.6), (0, 0.1), CONCRETE)
    m.rod((7, 0, 1.7), (9, 0, 1.7), 0.8, WHITE, end_radius=0.45)
    m.box((7.1, 8.2), across(4), (2.4, 2.6), WHITE)
    beam(m, (9.05, -0.8, 0.9), (9.05, 0.8, 2.5), 0.13, GREY)
    post(m, 8.2, 0.5, (0.1, 1.3), 0.14, GREY, mirror=True)
    m.box((-10.5, -8), (-4, 2), (0, 3), PLASTER.on(Surface.WINDOWS))


def _office_tower(m: Model) -> None:
    m.box((-5, 4), across(5), (0, 21), STEEL.on(Surface.GLAZING))
    m.box((-5.3, 4.3), across(5.3), (21, 22.5), MAIN)
    for x in (-4.6, 3.6):
        post(m, x, 4.6, (0, 21), 0.7, MAIN, mirror=True)
    m.box((-7, -5), across(2), (0, 24), CONCRETE)
    m.box((4, 8.5), across(3.8), (4, 4.7), MAIN)
    post(m, 8, 3.3, (0, 4), 0.22, WHITE, mirror=True)
    end_panel(m, 4, across(1.8), (0, 3.2), LAMP)
    m.box((3.6, 4), across(4.4), (22.5, 25.3), DARK)
    lettering(m, 4, across(3.7), (23.2, 24.6), LAMP)


def _log_cabin(m: Model) -> None:
    gabled(m, (-3.5, 3), 2.8, 3, 5.2, WOOD, MAIN_RIBS)
    for z in (0.35, 1.05, 1.75, 2.45):
        m.rod((-4, 2.7, z), (3.5, 2.7, z), 0.33, TIMBER, sides=6, mirror=True)
        m.rod((-3.4, -3.5, z + 0.1), (-3.4, 3.5, z + 0.1), 0.33, TIMBER, sides=6)
        m.rod((2.9, 0.8, z + 0.1), (2.9, 3.5, z + 0.1), 0.33, TIMBER, sides=6, mirror=True)
    end_panel(m, 3, across(0.7), (0.25, 2.6), MAIN_PLANKS)
    end_panel(m, 3.25, (1.3, 2.2), (1.2, 2.2), LAMP, mirror=True)
    side_windows(m, (0,), 3.05, (1.1, 2.1), 1.3)
    m.box((3, 5), across(2.5), (0, 0.25), WOOD)
    m.roof((-4.8, -3.2), across(1), (0, 6.4), STONE, inset=(0.3, 0.5))


KINDS = (
    Kind(
        "porch house",
        "building",
        "two-storey house with a wide porch and a {} roof",
        _porch_house,
        colours_but("red", "orange", "white"),
    ),
    Kind("church", "building", "church with a steeple and a {} roof", _church),
    Kind("barn", "building", "{} barn with a silo", _barn, zone="rural"),
    Kind("shop", "building", "{} shop with a striped awning", _shop, colours_but("white")),
    Kind("fire station", "building", "fire station with a tower, three garage doors and a {} roof", _fire_station),
    Kind("town hall", "building", "town hall with a columned portico and a {} roof", _town_hall, colours_but("white")),
    Kind("windmill", "building", "{} windmill with four sails", _windmill),
    Kind("hangar", "building", "aircraft hangar with an arched {} roof", _hangar),
    Kind(
        "office tower", "building", "glass office tower with a {} frame and a rooftop sign", _office_tower, zone="urban"
    ),
    Kind("log cabin", "building", "log cabin with a stone chimney and a {} roof", _log_cabin),
)
