"""Fly the manoeuvres of a real flight log around a landmark, at their own size and speed."""

import math
from collections import defaultdict

import numpy as np

from dualcog_builder.landmarks.moves import APPROACH, DEPART, FlightSpec, Move
from dualcog_builder.landmarks.records import FPS
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_builder.settings import LoggedPath
from dualcog_builder.tracks.manoeuvres import CLIMB, LINE
from dualcog_sim.geometry import Array, turn_about_z
from dualcog_sim.seeds import pick

_HOVER_S = (5, 9)
_RADII = (0.7, 25)  # of a lap, in diagonals of the landmark
_MISS = 0.45  # a line passes beside the landmark, so that the two camera modes look different


def flight_specs(site: CandidateSite) -> tuple[FlightSpec, ...]:
    """Two flights of one logged manoeuvre each. Their options are the kinds that fit this landmark, all as likely."""
    log, fitting = site.candidate.settings.flight_log, defaultdict[str, list[LoggedPath]](list)
    assert log
    for path in log.paths:
        radius_m = np.linalg.norm(np.array(path.points)[:, :2], axis=1).mean()
        if path.kind in (LINE, CLIMB) or _RADII[0] < radius_m / site.thing.box.diagonal_m < _RADII[1]:
            for kind in (APPROACH, DEPART) if path.kind == LINE else (path.kind,):
                fitting[kind].append(path)
    if not fitting:
        raise Dropped("no manoeuvre of the flight log fits around it")
    longest_s, specs = max(len(path.points) for paths in fitting.values() for path in paths) / FPS, []
    for name in ("logged1", "logged2"):
        rng = site.rng("logged", name)
        moves = {kind: Move(kind, bool(rng.integers(2)), bool(rng.integers(2))) for kind in sorted(fitting)}
        flown = moves[site.stratified(list(moves), "manoeuvre", name)]
        offered = tuple(one for move in moves.values() for one in (move, move.opposite()) if one != flown)
        path, count = pick(rng, fitting[flown.kind]), site.stratified((1, 1, 2, 2, 3), "sightings", name)
        points = tuple((x, y if path.clockwise == flown.clockwise else -y, z) for x, y, z in path.points)
        # All clips have about one length, which thus tells nothing of what was flown.
        seconds = longest_s + rng.uniform(*_HOVER_S)
        specs.append(FlightSpec(name, (flown,), sightings=count, logged=points, offered=offered, seconds=seconds))
    return tuple(specs)


def placed(spec: FlightSpec, near_m: float, bearing_deg: float) -> tuple[Array, float]:
    """Return the logged path around a landmark at the origin, and how near it usually comes.

    A lap keeps its centre. A line or a climb is moved so that it comes within `near_m`, and no nearer.
    """
    points, kind = np.array(spec.logged), spec.moves[0].kind
    if kind not in (APPROACH, DEPART, CLIMB):
        return points @ turn_about_z(bearing_deg), float(np.linalg.norm(points[:, :2], axis=1).mean())
    x, y, _ = points[-1] - points[0]
    points = (points - points[-1 if kind == APPROACH else 0]) @ turn_about_z(-math.degrees(math.atan2(y, x)))
    start = near_m * np.array([math.sqrt(1 - _MISS**2) * (-1 if kind == APPROACH else 1), _MISS, 0])
    return (points + start) @ turn_about_z(bearing_deg), near_m
