"""The path of each manoeuvre. Each begins where the last one ended, so a flight has no jumps."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from dualcog_builder.landmarks.moves import APPROACH, DEPART, MAPPING, Move
from dualcog_sim.geometry import Array, turn_about_z
from dualcog_sim.seeds import Rng, pick

Shape = tuple[Array, dict[str, int]]
"""A path and its measurements. It starts at (radius, 0, 0) and runs counterclockwise around the z axis."""

_COMET_RATIO = 3.2  # its first distance from the landmark over its least


def first_radius_m(moves: tuple[Move, ...], near_m: float, rng: Rng) -> float:
    """The distance at which a flight starts, so that it comes no nearer than `near_m` unless it crosses overhead."""
    kinds = [move.kind for move in moves]
    if APPROACH in kinds and DEPART not in kinds[: kinds.index(APPROACH)]:
        return near_m + _leg_m(near_m, rng)
    return near_m * {"comet": _COMET_RATIO, "triangular_orbit": 1.2, "square_orbit": 1.1}.get(kinds[0], 1)


def path_of(move: Move, start: Array, near_m: float, rng: Rng, *, brief: bool) -> Shape:
    """Return the manoeuvre's path from `start`, and its measurements. The landmark is at the origin."""
    radius_m, bearing_deg = math.hypot(*start[:2]), math.degrees(math.atan2(start[1], start[0]))
    if move.kind == APPROACH:
        points, figures = _approach(radius_m, near_m, rng)
    elif move.kind == "sky_rise":
        points, figures = _rise(radius_m, move.tracks, rng)
    elif move.kind == DEPART:
        points, figures = _depart(radius_m, rng)
    else:
        shape, extents = _LAPS[move.kind]
        points, figures = shape(radius_m, pick(rng, extents[:2] if brief else extents))
    mirrored = points * (1, -1 if move.clockwise else 1, 1)
    return mirrored @ turn_about_z(bearing_deg) + (0, 0, start[2]), figures


def _leg_m(near_m: float, rng: Rng) -> float:
    """A random length for a straight approach or departure."""
    return max(near_m, 20) * rng.uniform(1, 1.6)


def _approach(radius_m: float, near_m: float, rng: Rng) -> Shape:
    """A descending line towards the landmark, aimed a little aside so that the two camera modes look different."""
    end_m = min(near_m, radius_m / 1.8)
    miss_m = 0.45 * end_m
    heading = math.asin(miss_m / radius_m)
    length_m = math.sqrt(radius_m**2 - miss_m**2) - math.sqrt(end_m**2 - miss_m**2)
    step = length_m * np.array([-math.cos(heading), math.sin(heading), -rng.uniform(0.1, 0.3)])
    return _line(radius_m, step)


def _depart(radius_m: float, rng: Rng) -> Shape:
    return _line(radius_m, _leg_m(radius_m, rng) * np.array([1, rng.uniform(0, 0.15), rng.uniform(0.15, 0.35)]))


def _rise(radius_m: float, inward: bool, rng: Rng) -> Shape:
    drift_m = radius_m * (-0.55 if inward else 0.2)
    return _line(radius_m, np.array([drift_m, 0, max(30, 1.6 * radius_m) * rng.uniform(1, 1.5)]))


def _line(radius_m: float, step: Array) -> Shape:
    figures = {"distance_m": round(float(np.linalg.norm(step))), "rise_m": round(step[2])}
    return np.array([(0, 0, 0), step]) + np.array([radius_m, 0, 0]), figures


def _polar(radii_m: Array | float, arc_deg: int, rise_m: float = 0) -> Shape:
    """An arc around the landmark, with a constant or a varying radius."""
    angles = np.radians(np.linspace(0, arc_deg, 361))
    points = np.column_stack([radii_m * np.cos(angles), radii_m * np.sin(angles), np.linspace(0, rise_m, 361)])
    return points, {"arc_deg": arc_deg}


def _spiral(radius_m: float, arc_deg: int) -> Shape:
    return _polar(np.linspace(1, 1.3, 361) * radius_m, arc_deg, 0.8 * radius_m)


def _comet(radius_m: float, arc_deg: int) -> Shape:
    """The near end of an ellipse that has the landmark at a focus."""
    cosines = np.cos(np.radians(np.linspace(-arc_deg / 2, arc_deg / 2, 361)))
    eccentricity = (_COMET_RATIO - 1) / (1 - _COMET_RATIO * cosines[0])
    return _polar(radius_m * (1 + eccentricity * cosines[0]) / (1 + eccentricity * cosines), arc_deg)


def _polygon(corners: int, radius_m: float, sides: int) -> Shape:
    angles = 2 * np.pi / corners * np.arange(sides + 1)
    return radius_m * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]), {"sides": sides}


def _figure_eight(radius_m: float, loops: int) -> Shape:
    """A figure eight that crosses beside the landmark. Straight above it, a following camera would have to spin."""
    angles = np.linspace(0, 2 * np.pi * loops, 361)
    points = np.column_stack([1.2 * np.cos(angles) - 0.2, 0.6 * np.sin(2 * angles), 0 * angles])
    return radius_m * points, {"loops": loops}


def _lanes(radius_m: float, lanes: int) -> Shape:
    """Parallel lanes over the landmark, flown back and forth."""
    half_m = radius_m / math.sqrt(2)
    ends = [(side * (-1) ** lane, -1 + 0.72 * lane, 0) for lane in range(lanes) for side in (1, -1)]
    figures = {"lanes": lanes, "length_m": round(2 * half_m), "width_m": round(0.72 * half_m * (lanes - 1))}
    return half_m * np.array(ends) @ turn_about_z(45), figures


# Each lap's shape and its arcs, sides, loops or lanes. Fewer than three sides would not show which polygon it is.
_LAPS: dict[str, tuple[Callable[[float, int], Shape], tuple[int, ...]]] = {
    "circular_orbit": (_polar, (180, 225, 270, 360)),
    "spiral_orbit": (_spiral, (180, 225, 270, 360)),
    "square_orbit": (partial(_polygon, 4), (3, 3, 4, 4)),
    "triangular_orbit": (partial(_polygon, 3), (3,)),
    "figure8_orbit": (_figure_eight, (1,)),
    "comet": (_comet, (240, 255, 270)),
    MAPPING: (_lanes, (3, 3, 4)),
}
