"""Public facilities."""

from dualcog_sim.worlds.kinds.kind import Kind
from dualcog_sim.worlds.kinds.parts import (
    BRASS,
    CARROT,
    CONCRETE,
    MAIN_PLANKS,
    MAIN_RIBS,
    PLASTER,
    TIMBER,
    around,
    awning,
    beam,
    colours_but,
    disc,
    end_panel,
    ladder,
    limb,
    post,
    side_windows,
    steps,
)
from dualcog_sim.worlds.shapes import DARK, GLASS, GREY, LAMP, MAIN, STEEL, WHITE, WOOD, Model, across


def _bus_shelter(m: Model) -> None:
    m.box((-1.4, 2), (-3, 4), (0, 0.15), CONCRETE)
    m.box((-1.2, -1.05), across(2.6), (0.15, 2.7), MAIN)
    m.box((-1.25, -1), (0.15, 2.3), (1.4, 2.4), GLASS, mirror=True)
    m.box((-1.05, 0.7), (2.45, 2.6), (0.15, 2.7), MAIN, mirror=True)
    m.box((-0.7, 0.4), (2.4, 2.65), (0.8, 2.4), WHITE, mirror=True)
    m.profile([(-1.4, 2.65), (1.2, 2.85), (1.2, 3.05), (-0.2, 3.1), (-1.4, 2.85)], across(2.85), MAIN)
    m.box((-0.9, -0.2), across(2), (0.6, 0.75), WOOD)
    post(m, -0.55, 1.6, (0.15, 0.6), 0.15, DARK, mirror=True)
    post(m, 1.5, 3.5, (0.15, 3), 0.08, GREY)
    disc(m, (1.5, 3.5, 3.3), 0.5, MAIN, depth=0.12)
    disc(m, (1.6, 3.5, 3.3), 0.3, WHITE)


def _kiosk(m: Model) -> None:
    m.box((-1.7, 1.3), across(1.9), (0, 3), MAIN_PLANKS)
    m.roof((-2, 1.5), across(2.2), (3, 3.6), MAIN, inset=(1.2, 1.6))
    end_panel(m, 1.3, across(1.5), (1.15, 2.5), DARK)
    m.box((1.3, 1.9), across(1.7), (1, 1.15), WHITE)
    awning(m, (1.3, 2.3), 1.9, (2.35, 2.98), 7)
    end_panel(m, -1.7, (0.3, 1.3), (0, 2.2), GREY)
    side_windows(m, (0.2,), 1.9, (1.1, 2.4), 1, WHITE)
    m.rod((-0.2, 0, 3.4), (-0.2, 0, 5.1), 0.15, BRASS, end_radius=0.65)
    m.ball((-0.2, 0, 5.4), 0.72, PLASTER)


def _slide(m: Model) -> None:
    for x in (-2.9, -1.1):
        post(m, x, 0.9, (0, 4.6), 0.13, TIMBER, mirror=True)
    m.box((-3.1, -0.9), across(1.1), (2.6, 2.8), WOOD)
    m.box((-2.9, -1.1), (0.85, 0.95), (2.8, 3.6), MAIN, mirror=True)
    m.roof((-3.3, -0.7), across(1.3), (4.6, 5.8), MAIN, inset=(1.3, 1.3))
    m.profile([(-0.9, 2.8), (-0.9, 2.6), (3, 0.2), (3, 0.4)], across(0.6), STEEL)
    m.box((3, 4.2), across(0.6), (0, 0.4), STEEL)
    m.profile([(-0.9, 3.25), (-0.9, 2.5), (3, 0), (3, 0.75)], (0.6, 0.85), MAIN, mirror=True)
    m.box((3, 4.2), (0.6, 0.85), (0, 0.75), MAIN, mirror=True)
    ladder(m, (-4.4, 0, 0.1), (-3.1, 0, 2.8), 0.55, WHITE)


def _grandstand(m: Model) -> None:
    steps(m, (-4, 4.4), across(8), 4.2, 6, CONCRETE)
    for row in range(6):
        x, z = -3.9 + 1.4 * row, 4.2 - 0.7 * row
        m.box((x, x + 0.7), (0.8, 7.6), (z, z + 0.45), MAIN, mirror=True)
    m.box((-4.3, -4), across(8), (0, 5.6), CONCRETE)
    m.profile([(-4.6, 7.3), (1.6, 8.3), (1.6, 8.55), (-4.6, 7.6)], across(8.4), MAIN_RIBS)
    for y in (2.6, 7.7):
        post(m, -4.2, y, (0, 7.4), 0.24, WHITE, mirror=True)
    beam(m, (-4.1, 7.7, 5), (0, 7.7, 8), 0.2, WHITE, mirror=True)
    end_panel(m, -4.3, across(1.2), (0, 2.8), DARK)


def _stage(m: Model) -> None:
    m.box((-3.5, 4), across(6), (0, 1.2), WOOD)
    steps(m, (4, 5.2), across(1.5), 0.8, 2, GREY)
    m.box((-3.4, -3.1), across(5), (1.2, 6), MAIN_RIBS)
    m.box((-3.1, -0.5), (4.7, 5), (1.2, 6), MAIN_RIBS, mirror=True)
    end_panel(m, -3.1, across(3.6), (1.8, 5.4), DARK)
    vault = [(-5.6, 6), (-3, 7), (0, 7.3), (3, 7), (5.6, 6)]
    m.hull([(x, y, z + rise) for x, rise in ((-3.7, 0), (2.6, 0.9)) for y, z in vault], MAIN)
    post(m, 2.2, 5.2, (1.2, 6.9), 0.2, STEEL, mirror=True)
    m.box((2.7, 3.8), (4.2, 5.6), (1.2, 3.9), DARK, mirror=True)
    for z in (2, 3.1):
        disc(m, (3.8, 4.9, z), 0.42, GREY, mirror=True)
    for y in (1.1, 3.3):
        post(m, 2.4, y, (6.3, 6.85), 0.28, LAMP, mirror=True)
    disc(m, (0.8, 0, 1.9), 0.7, WHITE, depth=0.35)
    end_panel(m, -3.4, (2, 3.3), (1.2, 3.5), GREY)


def _lifeguard_tower(m: Model) -> None:
    for x in (-2.7, 0.5):
        post(m, x, 1.4, (0, 2.4), 0.15, WHITE, mirror=True)
    beam(m, (-2.7, 1.4, 0.3), (0.5, 1.4, 2.2), 0.12, WHITE, mirror=True)
    m.box((-3.1, 1.1), across(1.8), (2.4, 2.6), WOOD)
    m.box((-2.8, -0.2), across(1.4), (2.6, 5), MAIN_PLANKS)
    m.profile([(-3.1, 4.95), (0.5, 5), (0.5, 5.45), (-3.1, 5.15)], across(1.7), MAIN)
    end_panel(m, -0.2, across(1.15), (3.5, 4.7))
    side_windows(m, (-0.9,), 1.4, (3.7, 4.7), 1)
    m.profile([(1.1, 2.6), (1.1, 2.4), (4.2, 0), (4.5, 0)], across(0.7), WOOD)
    beam(m, (1, 0.7, 3.4), (4.3, 0.7, 0.9), 0.11, WHITE, mirror=True)
    post(m, 4.25, 0.7, (0, 0.95), 0.09, WHITE, mirror=True)
    post(m, 1, 0.7, (2.6, 3.45), 0.09, WHITE, mirror=True)
    disc(m, (-2.8, 0, 3.9), 0.7, WHITE)
    disc(m, (-2.8, 0, 3.9), 0.38, DARK, depth=0.12)
    post(m, -2.6, 1.2, (5, 6.8), 0.07, WHITE)
    m.box((-3.7, -2.67), around(1.2, 0.03), (6.1, 6.8), MAIN)


def _basketball_court(m: Model) -> None:
    m.box((-5, 5), across(4.5), (0, 0.12), MAIN)
    m.box((-5, 5), (4.5, 4.75), (0, 0.12), WHITE, mirror=True)
    m.rod((0.8, 0, 0.1), (0.8, 0, 0.16), 1.7, WHITE, sides=12)
    m.box((-4.8, 0.8), across(1.7), (0.1, 0.2), GREY)
    m.profile([(-5, 0.12), (-3.6, 0.12), (-4, 1.6), (-5, 1.6)], across(0.7), MAIN)
    limb(m, [(-4.5, 0, 1.5), (-4.3, 0, 4.4), (-3, 0, 5.2)], (0.3, 0.22), DARK)
    m.box((-3.1, -2.95), across(1.8), (4.1, 6.4), MAIN)
    end_panel(m, -2.95, across(1.6), (4.3, 6.2), WHITE)
    end_panel(m, -2.9, across(0.6), (4.6, 5.5), DARK)
    m.rod((-2.25, 0, 4.5), (-2.25, 0, 4.65), 0.65, CARROT)
    m.rod((-2.25, 0, 4.5), (-2.25, 0, 3.6), 0.55, WHITE, end_radius=0.3)
    m.ball((2, 2.6, 0.5), 0.4, CARROT, points=20)


KINDS = (
    Kind("bus shelter", "public_facility", "{} bus shelter with a bench and a round sign", _bus_shelter),
    Kind("ice-cream kiosk", "public_facility", "{} kiosk with a giant ice-cream cone on its roof", _kiosk),
    Kind("playground slide", "public_facility", "{} playground slide with a roofed tower", _slide),
    Kind("grandstand", "public_facility", "grandstand with {} seats and roof", _grandstand),
    Kind("open-air stage", "public_facility", "open-air stage with loudspeakers and a {} roof", _stage),
    Kind("lifeguard tower", "public_facility", "{} lifeguard hut on stilts with a ramp", _lifeguard_tower),
    Kind(
        "basketball court",
        "public_facility",
        "{} basketball court with a single hoop",
        _basketball_court,
        colours_but("green", "white"),
    ),
)
