"""The plain things between the landmarks. Their colours are muted, so that no description fits them."""

from functools import cache

from dualcog_sim.scene import Mesh, Surface
from dualcog_sim.worlds.land import ROAD_M
from dualcog_sim.worlds.shapes import DARK, GLASS, GREY, LAMP, MAIN, STONE, Model, Paint, Span, across

WALLS = ((206, 196, 178), (184, 160, 140), (168, 172, 178), (190, 186, 166), (160, 132, 118), (150, 160, 164))
ROOFS = ((140, 92, 74), (96, 98, 106), (120, 104, 92))
CAR_PAINTS = ((60, 62, 68), (150, 154, 160), (186, 180, 166), (92, 74, 70), (78, 90, 104))
CROWNS = ((70, 128, 58), (92, 142, 60), (58, 112, 62), (112, 146, 66))
WALL_PIECE_M = 2.0
_BARK = Paint((104, 78, 56))
_FOOTING_M = -3.0  # reaches the ground on a slope


@cache
def flats(length_m: int, width_m: int, floors: int) -> Mesh:
    """A block of flats."""
    m, top = Model(), 3.0 * floors
    x, y = across(length_m / 2), across(width_m / 2)
    m.box(x, y, (_FOOTING_M, 0), STONE)
    m.box(x, y, (0, top), MAIN.on(Surface.GLAZING if floors > 7 else Surface.WINDOWS))
    m.box(
        across(length_m / 2 + 0.3), across(width_m / 2 + 0.3), (top, top + 0.5), Paint((128, 128, 130), Surface.GRAIN)
    )
    m.box((1, 4.5), (-3, 0.5), (top + 0.5, top + 2.6), MAIN.on(Surface.GRAIN))
    m.box((-4, -2), (1.5, 3), (top + 0.5, top + 1.5), GREY)
    return m.mesh()


@cache
def cottage(length_m: int, floors: int, roof: int) -> Mesh:
    """A small house. `roof` is an index into `ROOFS`."""
    m, top = Model(), 3.0 * floors
    m.box(across(length_m / 2), across(3.6), (_FOOTING_M, 0), STONE)
    m.box(across(length_m / 2), across(3.6), (0, top), MAIN.on(Surface.WINDOWS))
    tiles = Paint(ROOFS[roof], Surface.TILES)
    m.roof(across(length_m / 2 + 0.5), across(4.1), (top, top + 2.6), tiles, inset=(2.5, 4.1))
    m.box((1, 1.8), (0.8, 1.6), (top, top + 3.1), GREY)
    return m.mesh()


@cache
def tree(conifer: bool) -> Mesh:
    m, leaves = Model(), MAIN.on(Surface.LEAVES)
    m.rod((0, 0, -1), (0, 0, 3), 0.28, _BARK, sides=4)
    if conifer:
        m.rod((0, 0, 1.6), (0, 0, 6), 2.3, leaves, end_radius=0, sides=7)
        m.rod((0, 0, 4.2), (0, 0, 8.5), 1.6, leaves, end_radius=0, sides=7)
    else:
        m.ball((0, 0, 4.7), (2.6, 2.6, 2.4), leaves, points=20)
        m.ball((1.4, 0.6, 3.8), 1.7, leaves, points=10)
    return m.mesh()


@cache
def wall_piece() -> Mesh:
    """A short piece of a brick wall that runs along x. Its top is at z = 0, and it reaches far into the ground."""
    m, along = Model(), across(WALL_PIECE_M / 2 + 0.1)
    m.box(along, across(0.5), (-9, -0.3), Paint((150, 122, 104), Surface.BRICK))
    m.box(along, across(0.7), (-0.3, 0), Paint((96, 92, 90)))
    return m.mesh()


@cache
def car() -> Mesh:
    m = Model()
    m.profile([(-2.1, 0.3), (2.1, 0.3), (2.1, 0.8), (1, 0.95), (-2.1, 0.95)], across(0.88), MAIN)
    m.profile([(-1.7, 0.95), (1, 0.95), (0.4, 1.42), (-1.2, 1.42)], across(0.8), GLASS)
    m.box((-1.2, 0.4), across(0.8), (1.42, 1.47), MAIN)
    for x in (-1.3, 1.3):
        m.rod((x, -0.92, 0.33), (x, 0.92, 0.33), 0.36, DARK, sides=6)
    return m.mesh()


@cache
def street_lamp() -> Mesh:
    m = Model()
    m.rod((0, 0, -0.5), (0, 0, 6), 0.1, GREY, sides=3)
    m.box((-0.1, 1.1), across(0.2), (6, 6.2), LAMP)
    return m.mesh()


def bridge(y: Span) -> Mesh:
    """A road bridge that runs along y, with its deck just above z = 0."""
    m, half = Model(), ROAD_M / 2
    m.box(across(half), y, (-0.5, 0.06), Paint((92, 94, 100), Surface.GRAIN))
    for x in ((-half - 0.5, -half), (half, half + 0.5)):
        m.box(x, y, (-0.6, 1.0), STONE)
    for pier in range(int(y[0]) + 6, int(y[1]), 12):
        m.box(across(half + 0.8), (pier - 0.8, pier + 0.8), (_FOOTING_M, -0.5), STONE)
    return m.mesh()
