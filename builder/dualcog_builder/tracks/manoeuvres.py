"""Name the manoeuvres in a track from its positions alone. What fits no shape closely is left unnamed."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import binary_closing, gaussian_filter1d

from dualcog_builder.landmarks.moves import MAPPING
from dualcog_builder.tracks.track import LONGEST_GAP_S, Track
from dualcog_sim.geometry import Array, wrapped_deg, yaw_pitch_deg
from dualcog_tasks.data.answer import Interval

LINE, CLIMB = "line", "sky_rise"
RATE = 10
"""Samples a second."""
_HOVER_MPS = 0.4
_LEAST_S, _LEAST_LINE_M, _LEAST_CLIMB_M, _LEAST_ARC_DEG = 3, 15, 10, 170
_RADII_M = 4, 300
_CORNER_S, _LEAST_LAP_S = 6, 8
_NOUNS = {
    "circular_orbit": "circle",
    "spiral_orbit": "spiral",
    "square_orbit": "square",
    "triangular_orbit": "triangle",
}
_NOUNS |= {LINE: "straight line", CLIMB: "climb", MAPPING: "set of lanes"}


@dataclass(frozen=True, slots=True, eq=False)
class Manoeuvre:
    """A part of a track that has a clear shape. Whether a line nears or leaves a landmark depends on the landmark."""

    kind: str  # `LINE`, or one of the benchmark's manoeuvres
    interval: Interval
    path: Array  # `RATE` positions a second
    centre: Array | None = None  # x and y of what it goes around or over
    clockwise: bool = False

    def __str__(self) -> str:
        sense = ("clockwise " if self.clockwise else "counterclockwise ") * self.kind.endswith("orbit")
        return f"a {sense}{_NOUNS[self.kind]} from {self.interval[0]:.0f} to {self.interval[1]:.0f} s"


@dataclass(frozen=True, slots=True, eq=False)
class Stretch:
    """A part of a track without gaps, smoothed, with `RATE` samples a second."""

    times_s: Array
    positions_m: Array
    is_moving: Array


def stretches_of(track: Track) -> Iterator[Stretch]:
    """Yield the parts of the track between its gaps."""
    for rows in np.split(np.arange(len(track.times_s)), np.flatnonzero(np.diff(track.times_s) > LONGEST_GAP_S) + 1):
        known_s = track.times_s[rows]
        if known_s[-1] - known_s[0] < _LEAST_S:
            continue
        times_s = np.arange(math.ceil(known_s[0] * RATE), math.floor(known_s[-1] * RATE) + 1) / RATE
        raw = np.column_stack([np.interp(times_s, known_s, axis) for axis in np.nan_to_num(track.positions_m[rows]).T])
        sigma = RATE * min(3, max(0.25, 0.4 * float(np.median(np.diff(known_s))), 0.4 * track.resolution_m))
        padded = np.pad(raw, ((margin := math.ceil(4 * sigma), margin), (0, 0)), "reflect", reflect_type="odd")
        smooth = gaussian_filter1d(padded, sigma, axis=0)[margin:-margin]
        is_fast = np.linalg.norm(np.gradient(smooth, axis=0), axis=1) * RATE > _HOVER_MPS
        yield Stretch(times_s, smooth, is_fast | binary_closing(is_fast, np.ones(RATE // 2)))


def manoeuvres_of(track: Track) -> list[Manoeuvre]:
    """The track's manoeuvres, in the order of time."""
    found = []
    for stretch in stretches_of(track):
        slack_m, is_free = 0.3 + track.resolution_m / 2, stretch.is_moving.copy()
        laps = _longest(stretch, is_free, lambda path, slack_m=slack_m: _lap(path, slack_m))  # type: ignore[misc]
        lines = _longest(stretch, is_free, lambda path, slack_m=slack_m: _line(path, slack_m))  # type: ignore[misc]
        found += [*laps, *_joined(_without_chords(lines), stretch)]
    found = [one for one in found if track.has_heights or one.kind == LINE or one.kind.endswith("orbit")]
    return sorted(found, key=lambda one: one.interval)


def summary(manoeuvres: Sequence[Manoeuvre]) -> str:
    """A sentence that lists the manoeuvres, and only counts straight lines and climbs."""
    named = [str(one) for one in manoeuvres if one.kind not in (LINE, CLIMB)][:10]
    for kind in (LINE, CLIMB):
        count = sum(one.kind == kind for one in manoeuvres)
        named += [f"{count} {_NOUNS[kind]}{'s' * (count > 1)}"] * bool(count)
    return f"Its manoeuvres: {'; '.join(named) or 'none that is clear'}."


_Shape = tuple[str, Array | None, bool]
"""A kind, a centre and a sense. The kind is "" for a path that fits so far, but is too short to be named."""


def _longest(stretch: Stretch, is_free: Array, shape_of: Callable[[Array], _Shape | None]) -> list[Manoeuvre]:
    """Find the longest runs of free samples that have a shape, and mark them as taken."""
    edges, runs, found = np.flatnonzero(np.diff(is_free, prepend=False, append=False)), [], []
    for begin, end in edges.reshape(-1, 2).tolist():
        reached = 0
        for first in range(begin, end - _LEAST_S * RATE, RATE // 2):
            last, step = max(reached, first + _LEAST_S * RATE), 8 * RATE
            if not shape_of(stretch.positions_m[first:last]):
                continue
            while step:
                if last + step <= end and shape_of(stretch.positions_m[first : last + step]):
                    last += step
                else:
                    step //= 2
            if last > reached:
                runs.append((first, reached := last))
    for first, last in sorted(runs, key=lambda run: run[0] - run[1]):
        if len(free := np.flatnonzero(is_free[first:last]) + first) < _LEAST_S * RATE or np.ptp(free) >= len(free):
            continue
        if (shape := shape_of(path := stretch.positions_m[free])) and shape[0]:
            is_free[free] = False
            start_s, end_s = stretch.times_s[free[[0, -1]]].round(1).tolist()
            found.append(Manoeuvre(shape[0], (start_s, end_s), path, shape[1], shape[2]))
    return sorted(found, key=lambda one: one.interval)


def _line(path: Array, slack_m: float) -> _Shape | None:
    """A straight line: a climb if it is steep, and unnamed if it is neither steep nor gentle."""
    length_m = float(np.linalg.norm(step := path[-1] - path[0]))
    along = (path - path[0]) @ step / max(length_m, 1e-9)
    aside_m = np.linalg.norm(path - path[0] - along[:, None] * step / max(length_m, 1e-9), axis=1)
    if aside_m.max() > slack_m + 0.03 * length_m or (np.maximum.accumulate(along) - along).max() > slack_m:
        return None
    slope_deg = float(yaw_pitch_deg(step)[1])
    is_line, is_climb = abs(slope_deg) < 30 and length_m >= _LEAST_LINE_M, slope_deg > 60 and length_m >= _LEAST_CLIMB_M
    return LINE if is_line and length_m > 8 * slack_m else CLIMB if is_climb else "", None, False


def _lap(path: Array, slack_m: float) -> _Shape | None:
    """A level circle, or a spiral that climbs and widens steadily."""
    points = path[:: 1 + len(path) // 100] - path.mean(0)
    travelled = np.cumsum(np.linalg.norm(np.diff(points[:, :2], axis=0, prepend=points[:1, :2]), axis=1))
    progress, rise_m = travelled / max(travelled[-1], 1e-9), points[-1, 2] - points[0, 2]
    is_level = np.ptp(points[:, 2]) < 1 + slack_m + 0.015 * travelled[-1]
    terms = np.column_stack([2 * points[:, :2], *(progress**power for power in range(1 if is_level else 3))])
    centre = np.linalg.lstsq(terms, (points[:, :2] ** 2).sum(1))[0][:2]
    offsets = (points[:, :2] - centre) @ (1, 1j)
    radii_m, angles = np.abs(offsets), np.unwrap(np.angle(offsets))
    angles, radius_m = (angles - angles[0]) * np.sign(turn := angles[-1] - angles[0]), float(radii_m.mean())
    if angles[-1] < math.radians(_LEAST_ARC_DEG) * 0.5:  # too short to fix a circle, so anything that bends may grow
        return ("", None, False) if np.ptp(radii_m) < 0.3 * radius_m + slack_m and radius_m < 2 * _RADII_M[1] else None
    trends = np.full((2, len(points)), [[radius_m], [0]])
    if not is_level:
        trends = np.array([np.polyval(np.polyfit(angles, values, 1), angles) for values in (radii_m, points[:, 2])])
    misses_m = np.abs(radii_m - trends[0]).max(), 0 if is_level else np.abs(points[:, 2] - trends[1]).max() / 2
    if max(misses_m) > slack_m + 0.04 * radius_m or (np.maximum.accumulate(angles) - angles).max() > 0.1:
        return None
    is_spiral = rise_m > 0.3 * radius_m and trends[0, -1] > 1.12 * trends[0, 0]
    is_clear = angles[-1] >= math.radians(_LEAST_ARC_DEG) and max(_RADII_M[0], 12 * slack_m) <= radius_m <= _RADII_M[1]
    is_clear &= len(path) >= _LEAST_LAP_S * RATE  # a quicker one is a U-turn
    kind = "circular_orbit" if is_level else "spiral_orbit" if is_spiral else ""
    return kind * bool(is_clear), centre + path.mean(0)[:2], bool(turn < 0)


def _without_chords(lines: Sequence[Manoeuvre]) -> list[Manoeuvre]:
    """Leave out each line that bends gently into another of like length, for they are parts of one curve."""
    chords = set()
    for pair in (pair for pair in pairwise(lines) if pair[1].interval[0] - pair[0].interval[1] < 1):
        steps = np.array([line.path[-1] - line.path[0] for line in pair])
        lengths_m = np.linalg.norm(steps, axis=1)
        if steps[0] @ steps[1] > math.cos(math.radians(50)) * lengths_m.prod():
            chords |= {line for line, length_m in zip(pair, lengths_m, strict=True) if length_m < 2 * lengths_m.min()}
    return [line for line in lines if line not in chords]


def _joined(lines: Sequence[Manoeuvre], stretch: Stretch) -> Iterator[Manoeuvre]:
    """Yield the lines, with three or more that make a square, a triangle or lanes joined into one manoeuvre."""
    first = 0
    while first < len(lines):
        groups = (lines[first:last] for last in range(min(len(lines), first + 40), first + 2, -1))
        group, (kind, centre, clockwise) = next(
            ((g, s) for g in groups if (s := _pattern(g))), (lines[first:][:1], ("",) * 3)
        )
        start_s, end_s = group[0].interval[0], group[-1].interval[1]
        path = stretch.positions_m[(stretch.times_s > start_s - 0.01) & (stretch.times_s < end_s + 0.01)]
        yield Manoeuvre(kind, (start_s, end_s), path, centre, clockwise) if kind else lines[first]  # type: ignore[arg-type]
        first += len(group)


def _pattern(lines: Sequence[Manoeuvre]) -> _Shape | None:
    """The pattern that these lines make, if they follow each other closely and at one height."""
    ends = np.array([line.path[[0, -1]] for line in lines])
    steps = ends[:, 1] - ends[:, 0]
    lengths_m, is_line = np.linalg.norm(steps, axis=1), all(line.kind == LINE for line in lines)
    is_long, pauses_s = lengths_m > 0.75 * lengths_m.max(), [b.interval[0] - a.interval[1] for a, b in pairwise(lines)]
    if not (is_line and is_long[[0, -1]].all() and is_long.sum() >= 3 and max(pauses_s) < 2 * _CORNER_S):
        return None
    if np.ptp(ends[..., 2]) > 2 + 0.1 * lengths_m.max():
        return None
    bearings_deg, middles = yaw_pitch_deg(steps[is_long])[0], ends[is_long].mean(1)[:, :2]
    turns_deg = wrapped_deg(np.diff(bearings_deg))
    for kind, corners in (("square_orbit", 4), ("triangular_orbit", 3)):
        is_closed = np.linalg.norm(ends[1:, 0] - ends[:-1, 1], axis=1).max() < 0.25 * lengths_m.max()
        if is_long.all() and is_closed and (np.abs(turns_deg * np.sign(turns_deg[0]) - 360 / corners) < 12).all():
            return kind, middles[[0, 2] if corners == 4 else [0, 1, 2]].mean(0), bool(turns_deg[0] < 0)
    aside_m = np.diff(middles @ (-steps[0, 1], steps[0, 0])) / lengths_m[0]
    is_even = (aside_m * np.sign(aside_m[0]) > 0.05 * lengths_m.max()).all() and np.abs(
        aside_m
    ).max() < 0.7 * lengths_m.max()
    return (MAPPING, middles.mean(0), False) if is_even and (np.abs(turns_deg) > 168).all() else None
