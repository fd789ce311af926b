"""Road vehicles."""

from dualcog_sim.worlds.kinds.kind import Kind
from dualcog_sim.worlds.shapes import DARK, GLASS, LAMP, MAIN, TAIL_LAMP, Model, across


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


KINDS = (Kind("pickup truck", "vehicle", "{} pickup truck with an open bed", _pickup),)
