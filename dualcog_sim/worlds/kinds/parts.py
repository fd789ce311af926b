"""Paints and parts that several kinds share."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dualcog_sim.geometry import Point
from dualcog_sim.scene import Surface
from dualcog_sim.worlds.kinds.kind import COLOURS
from dualcog_sim.worlds.shapes import DARK, GLASS, LAMP, MAIN, TAIL_LAMP, WHITE, Model, Paint, Span, across

BRICK = Paint((164, 110, 88), Surface.BRICK)
CONCRETE = Paint((170, 170, 166), Surface.GRAIN)
PLASTER = Paint((228, 220, 200))
TIMBER = Paint((98, 68, 44))
BRASS = Paint((200, 164, 84))
WATER = Paint((96, 168, 208), Surface.WATER)
BEACON = Paint((70, 130, 255), Surface.GLOW)
CARROT = Paint((236, 110, 30))
MAIN_TILES = MAIN.on(Surface.TILES)
MAIN_RIBS = MAIN.on(Surface.RIBS)
MAIN_PLANKS = MAIN.on(Surface.PLANKS)


def colours_but(*unfit: str) -> tuple[str, ...]:
    """All the colour names except these."""
    return tuple(name for name in COLOURS if name not in unfit)


def around(middle: float, half_width: float) -> Span:
    return middle - half_width, middle + half_width


def post(m: Model, x: float, y: float, z: Span, radius: float, paint: Paint, *, mirror: bool = False) -> None:
    """Add an upright square post."""
    m.box(around(x, radius), around(y, radius), z, paint, mirror=mirror)


def beam(m: Model, start: Point, end: Point, radius: float, paint: Paint, *, mirror: bool = False) -> None:
    """Add a square beam between two points."""
    m.rod(start, end, radius, paint, sides=4, mirror=mirror)


def end_panel(m: Model, x: float, y: Span, z: Span, paint: Paint = GLASS, *, mirror: bool = False) -> None:
    """Add a door, window or sign that stands out of the front or back wall at `x`."""
    m.box(around(x, 0.05), y, z, paint, mirror=mirror)


def side_windows(m: Model, xs: Sequence[float], half_width: float, z: Span, width: float, paint: Paint = GLASS) -> None:
    """Add a window to both side walls at each x, as one block that shows through both."""
    for x in xs:
        m.box(around(x, width / 2), across(half_width + 0.05), z, paint)


def disc(m: Model, center: Point, radius: float, paint: Paint, *, depth: float = 0.08, mirror: bool = False) -> None:
    """Add a disc that faces along x."""
    x, y, z = center
    m.rod((x - depth, y, z), (x + depth, y, z), radius, paint, sides=12, mirror=mirror)


def arch(m: Model, x: float, half_width: float, z: Span, paint: Paint) -> None:
    """Add a round-headed opening in the middle of the wall at `x`."""
    head = [(half_width * np.cos(a), z[1] - half_width * (1 - np.sin(a))) for a in np.linspace(0, np.pi, 6)]
    m.section([(-half_width, z[0]), (half_width, z[0]), *head], around(x, 0.05), paint)


def clock(m: Model, x: float, z: float, radius: float) -> None:
    disc(m, (x, 0, z), radius * 1.15, DARK, depth=0.05)
    disc(m, (x, 0, z), radius, WHITE.on(Surface.GLOW), depth=0.1)
    m.box((x, x + 0.15), across(radius * 0.08), (z, z + radius * 0.85), DARK)
    m.box((x, x + 0.15), (0, radius * 0.6), around(z, radius * 0.08), DARK)


def lettering(m: Model, x: float, y: Span, z: Span, paint: Paint) -> None:
    """Add blocks that look like a line of words from afar."""
    for word in ((0, 0.22), (0.3, 0.68), (0.76, 1)):
        start, end = np.interp(word, (0, 1), y)
        end_panel(m, x, (start, end), z, paint)


def gabled(m: Model, x: Span, half_width: float, eaves: float, ridge: float, walls: Paint, roof: Paint) -> None:
    """Add walls under an overhanging roof whose ridge runs along x."""
    m.section([(-half_width, 0), (half_width, 0), (half_width, eaves), (0, ridge), (-half_width, eaves)], x, walls)
    edge = half_width + 0.5
    low = ridge - (ridge - eaves) * edge / half_width
    slope = [(0, ridge), (edge, low), (edge, low + 0.3), (0, ridge + 0.3)]
    m.section(slope, (x[0] - 0.4, x[1] + 0.4), roof, mirror=True)


def awning(m: Model, x: Span, half_width: float, z: Span, stripes: int) -> None:
    """Add a striped awning that slopes down towards +x."""
    outline = [(x[0], z[1]), (x[1], z[0] + 0.35), (x[1], z[0]), (x[0], z[1] - 0.35)]
    for stripe, y in enumerate(pairwise(np.linspace(-half_width, half_width, stripes + 1))):
        m.profile(outline, y, WHITE if stripe % 2 else MAIN)


def steps(m: Model, x: Span, y: Span, height: float, count: int, paint: Paint) -> None:
    """Add steps that go down from x[0] to x[1]."""
    for step, tread in enumerate(pairwise(np.linspace(*x, count + 1))):
        m.box(tread, y, (0, height * (1 - step / count)), paint)


def ladder(m: Model, foot: Point, top: Point, half_width: float, paint: Paint, rungs: int = 5) -> None:
    """Add a ladder whose rungs lie along y."""
    for side in across(half_width):
        beam(m, (foot[0], foot[1] + side, foot[2]), (top[0], top[1] + side, top[2]), 0.12, paint)
    for x, y, z in np.linspace(foot, top, rungs + 2)[1:-1]:
        beam(m, (x, y - half_width, z), (x, y + half_width, z), 0.08, paint)


def limb(m: Model, joints: Sequence[Point], radii: Span, paint: Paint, *, mirror: bool = False) -> None:
    """Add a bent, tapering leg, neck or tail."""
    for (start, end), (thick, thin) in zip(pairwise(joints), pairwise(np.linspace(*radii, len(joints))), strict=True):
        m.rod(start, end, thick, paint, end_radius=thin, sides=6, mirror=mirror)


def four_legs(m: Model, xs: Span, half_track: float, z: Span, radii: Span, paint: Paint) -> None:
    for x in xs:
        limb(m, [(x, half_track, z[0]), (x, half_track, z[1])], radii, paint, mirror=True)


def road_lamps(m: Model, x: Span, half_width: float, z: float) -> None:
    """Add tail lamps at x[0] and headlamps at x[1]."""
    y = (half_width - 0.45, half_width - 0.08)
    end_panel(m, x[1], y, around(z, 0.15), LAMP, mirror=True)
    end_panel(m, x[0], y, around(z, 0.15), TAIL_LAMP, mirror=True)


def lorry_cab(m: Model, x: Span, paint: Paint) -> None:
    tail, nose = x
    m.box(x, across(1.2), (0.55, 1.8), paint)
    m.profile([(tail, 1.8), (nose, 1.8), (nose - 0.3, 2.7), (tail, 2.7)], across(1.14), GLASS)
    m.box((tail - 0.04, tail + 0.6), across(1.2), (1.8, 2.7), paint)
    m.box((tail - 0.04, nose - 0.25), across(1.2), (2.7, 2.9), paint)
    end_panel(m, nose, across(0.65), (0.8, 1.55), DARK)
