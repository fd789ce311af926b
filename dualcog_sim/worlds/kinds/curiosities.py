"""Landmarks that fit no other category."""

from dualcog_sim.worlds.kinds.kind import Kind
from dualcog_sim.worlds.kinds.parts import CARROT, PLASTER, TIMBER, beam, colours_but, limb, post
from dualcog_sim.worlds.shapes import DARK, MAIN, WHITE, Model, across


def _tent(m: Model) -> None:
    m.section([(-2.3, 0), (2.3, 0), (2.1, 0.7), (0, 3), (-2.1, 0.7)], (-1.8, 2.2), MAIN)
    m.hull([(-1.8, -2.3, 0), (-1.8, 2.3, 0), (-1.8, 0, 3), (-3.4, -1, 0), (-3.4, 1, 0)], MAIN)
    m.section([(-1.1, 0), (1.1, 0), (0, 2.5)], (2.15, 2.25), DARK)
    m.hull([(2.2, 0, 2.55), (2.2, 1.1, 0), (2.2, 1.6, 0.3), (2.8, 1.6, 0.3)], PLASTER, mirror=True)
    m.box((2.2, 3.6), across(1), (0, 0.06), TIMBER)
    for x in (-1.7, 2.1):
        post(m, x, 0, (2.8, 3.4), 0.06, DARK)
        beam(m, (x, 1.3, 1.6), (x, 3.1, 0.06), 0.06, WHITE, mirror=True)


def _dinosaur(m: Model) -> None:
    m.ball((0, 0, 3.9), (2.3, 1.25, 1.4), MAIN, points=50)
    limb(m, [(-1.3, 0, 3.9), (-3.8, 0, 3.2), (-6.2, 0, 3.4)], (1.05, 0.1), MAIN)
    limb(m, [(1.2, 0, 4.1), (2.7, 0, 6.2)], (1.05, 0.7), MAIN)
    skull = ((2, 0.7, (5.8, 7)), (3.3, 0.75, (6, 7.3)), (5, 0.5, (6.1, 6.8)))
    m.hull([(x, y, z) for x, half_width, zs in skull for y in across(half_width) for z in zs], MAIN)
    m.profile([(2.5, 6), (2.6, 5.3), (4.6, 4.9), (4.7, 5.2)], across(0.52), MAIN)
    m.profile([(3, 6.1), (3, 5.9), (4.85, 5.85), (4.85, 6.2)], across(0.45), WHITE)
    m.ball((3.3, 0.7, 6.85), 0.2, DARK, points=10, mirror=True)
    limb(m, [(-0.4, 1, 3.8), (0.4, 1.2, 2), (-0.3, 1.2, 0.3)], (0.95, 0.35), MAIN, mirror=True)
    m.profile([(-0.8, 0), (1.2, 0), (1.1, 0.25), (-0.7, 0.65)], (0.75, 1.65), MAIN, mirror=True)
    limb(m, [(1.7, 0.8, 4.3), (2.5, 1, 3.8), (3, 0.9, 4.1)], (0.28, 0.14), MAIN, mirror=True)
    for x, z in ((0.6, 5.1), (-0.5, 5.1), (-1.6, 4.7), (-2.7, 4.15), (-3.8, 3.65)):
        m.profile([(x - 0.45, z - 0.15), (x + 0.45, z), (x - 0.1, z + 0.75)], across(0.12), PLASTER)


def _rubber_duck(m: Model) -> None:
    m.ball((-0.2, 0, 1.6), (2.8, 2.1, 1.63), MAIN, points=80)
    m.rod((-1.8, 0, 1.9), (-3.4, 0, 3.5), 1.2, MAIN, end_radius=0.15)
    m.ball((-0.4, 1.85, 1.9), (1.5, 0.5, 0.8), MAIN, points=30, mirror=True)
    m.ball((1.2, 0, 4), 1.4, MAIN, points=70)
    m.ball((2.65, 0, 3.7), (0.9, 0.75, 0.3), CARROT, points=30)
    m.ball((2.2, 0.72, 4.5), 0.24, DARK, points=14, mirror=True)


def _snowman(m: Model) -> None:
    m.ball((0, 0, 1.4), (1.7, 1.7, 1.42), WHITE, points=60)
    m.ball((0, 0, 3.3), 1.25, WHITE, points=50)
    m.ball((0, 0, 5.05), 0.95, WHITE, points=50)
    m.rod((0, 0, 5.65), (0, 0, 5.8), 1.2, MAIN, sides=12)
    m.rod((0, 0, 5.8), (0, 0, 7.1), 0.75, MAIN, end_radius=0.85, sides=12)
    m.rod((0, 0, 4), (0, 0, 4.5), 1.15, MAIN, end_radius=1, sides=12)
    m.profile([(0.8, 4.3), (1, 4.3), (1.4, 2.7), (1.2, 2.7)], (0.35, 0.9), MAIN)
    m.rod((0.8, 0, 5), (2.1, 0, 4.95), 0.24, CARROT, end_radius=0.02, sides=6)
    m.ball((0.8, 0.36, 5.3), 0.16, DARK, points=10, mirror=True)
    for x, z in ((1.22, 3.4), (1.3, 2.3), (1.66, 1.6)):
        m.ball((x, 0, z), 0.2, DARK, points=10)
    beam(m, (0, 1, 3.5), (0.5, 2.7, 4.4), 0.13, TIMBER, mirror=True)
    beam(m, (0.35, 2.2, 4.1), (0.6, 2.2, 4.8), 0.1, TIMBER, mirror=True)


def _bouncy_castle(m: Model) -> None:
    m.box((-3, 3), across(3), (0, 0.8), PLASTER)
    m.profile([(3, 0), (4.8, 0), (4.8, 0.25), (3, 0.8)], across(1.6), MAIN)
    for z in (1.2, 2, 2.8):
        m.rod((-2.8, 2.8, z), (2.8, 2.8, z), 0.48, MAIN, sides=6, mirror=True)
        m.rod((-2.8, -2.8, z), (-2.8, 2.8, z), 0.48, MAIN, sides=6)
    for x in (-2.8, 2.8):
        m.rod((x, 2.8, 0), (x, 2.8, 4.2), 0.75, MAIN, mirror=True)
        m.rod((x, 2.8, 4.2), (x, 2.8, 5.7), 0.95, WHITE, end_radius=0, mirror=True)
    limb(m, [(2.8, 2.6, 3.2), (2.8, 1.3, 4.3), (2.8, 0, 4.6)], (0.42, 0.42), MAIN, mirror=True)
    for y in (-1.3, 0, 1.3):
        post(m, -2.8, y, (3.1, 3.8), 0.35, MAIN)
    m.box((-4, -3), across(0.4), (0, 0.7), DARK)


KINDS = (
    Kind("tent", "other", "{} camping tent with an open flap", _tent),
    Kind("dinosaur", "other", "{} sculpture of a dinosaur", _dinosaur),
    Kind("rubber duck", "other", "giant {} rubber duck", _rubber_duck, colours_but("orange", "red")),
    Kind("snowman", "other", "giant snowman with a {} hat and scarf", _snowman, colours_but("white")),
    Kind("bouncy castle", "other", "{} bouncy castle with four turrets", _bouncy_castle, colours_but("white")),
)
