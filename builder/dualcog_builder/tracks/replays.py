"""Read `--flight-log`: the manoeuvres of a real flight, as paths that can be flown anywhere."""

import math
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from dualcog_builder.settings import FlightLog, LoggedPath
from dualcog_builder.tracks.manoeuvres import CLIMB, LINE, RATE, Manoeuvre, manoeuvres_of, summary
from dualcog_builder.tracks.reading import read_track
from dualcog_sim.geometry import Array, as_point, turn_about_z
from dualcog_tasks.errors import InputError

_MOST_OF_A_KIND = 12
_LONGEST_LAP_S, _LONGEST_LINE_S, _LONGEST_LINE_M = 110, 15, 45
_BRAKING_MPS2 = 6
_SMOOTHING_S = 0.35  # so that the jitter of GPS breaks no limit of acceleration


def read_flight_log(path: Path) -> FlightLog:
    """Return the log's clear manoeuvres, with nothing that tells where they were flown."""
    track = read_track(path)
    found, paths = manoeuvres_of(track), list[LoggedPath]()
    for one in sorted(found, key=lambda one: -np.linalg.norm(np.ptp(one.path, axis=0))):
        points = _from_rest_to_rest(_cut(one))
        if len(points) <= _LONGEST_LAP_S * RATE and sum(other.kind == one.kind for other in paths) < _MOST_OF_A_KIND:
            points -= (*(points[0, :2] if one.centre is None else one.centre), points[0, 2])
            points @= turn_about_z(-math.degrees(math.atan2(points[-1, 1], points[-1, 0])))
            paths.append(LoggedPath(one.kind, one.clockwise, tuple(map(as_point, points.round(3)))))
    if not paths:
        wanted = f"a straight line of 15 m, a climb of 10 m, or a lap of at most {_LONGEST_LAP_S} s"
        raise InputError(" ".join([f"{path}: has no clear manoeuvre to fly, such as {wanted}.", *track.notes]))
    return FlightLog(tuple(paths), (summary(found), *track.notes))


def _cut(manoeuvre: Manoeuvre) -> Array:
    """The path, or the first part of a long line, from whose far end no landmark would be seen."""
    path = manoeuvre.path
    if manoeuvre.kind not in (LINE, CLIMB):
        return path
    is_near = np.linalg.norm(path - path[0], axis=1) <= _LONGEST_LINE_M
    reached = max(_LONGEST_LINE_S * RATE, int(np.argmax(np.linalg.norm(path - path[0], axis=1) > 20)))
    return np.asarray(path[is_near][:reached])


def _from_rest_to_rest(path: Array) -> Array:
    """The path with a start and a stop added in its own direction, since the drone hovers before and after it."""

    def braking(last: Array, step: Array) -> Array:
        frames = math.ceil(np.linalg.norm(step) * RATE**2 / _BRAKING_MPS2)
        return np.asarray(last + np.cumsum(np.linspace(1, 0, frames + 2)[1:-1])[:, None] * step)

    whole = np.vstack([braking(path[0], path[0] - path[1])[::-1], path, braking(path[-1], path[-1] - path[-2])])
    return np.asarray(gaussian_filter1d(whole, _SMOOTHING_S * RATE, axis=0, mode="nearest"))
