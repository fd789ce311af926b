"""Fit a flight into the free air around a landmark. Its manoeuvres are never changed to suit the place."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import islice

import numpy as np

from dualcog_builder.landmarks.moves import MAPPING, FlightSpec
from dualcog_builder.landmarks.records import FPS, FlightPlan, Leg
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_builder.planning.flights import motion, sightings
from dualcog_builder.planning.flights.padding import paddings
from dualcog_builder.planning.flights.paths import Shape, first_radius_m, path_of
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, turn_about_z, wrapped_deg
from dualcog_sim.render.renderer import Sight
from dualcog_sim.seeds import Rng

_ATTEMPTS = 60
_CHECKS_PER_ATTEMPT = 5
_ATTEMPTS_PER_CONCESSION = 5  # after so many, the count may be one further from the wanted one
_STEEPEST_DEG = 55
_OVER_THE_STREET_DEG = 10  # a real landmark has close neighbours, so its flights are steeper
_FOLLOWED_SHARE = 0.75
_OVERHEAD = (MAPPING, "figure8_orbit")


def plan_flight(site: CandidateSite, spec: FlightSpec) -> FlightPlan:
    """Return a flight with these manoeuvres, a clear path and an unambiguous count of sightings.

    Each attempt is random, and a little wider than the last. Raises `Dropped` if none succeeds.
    """
    reason = "a flight finds no clear path"
    for attempt in range(_ATTEMPTS):
        rng = site.rng("flight", spec.name, attempt)
        if not (shapes := _clear_paths(site, spec, rng, room=1 + attempt / _ATTEMPTS)):
            continue
        reason = "no flight gives a clear-cut count of sightings"
        core, legs = _timed(site, spec, shapes, rng)
        sight = cache(partial(site.world.renderer.sight, thing=site.thing))
        padded = paddings(site, spec, core, rng, slack=attempt // _ATTEMPTS_PER_CONCESSION)
        for lead, poses in islice(padded, _CHECKS_PER_ATTEMPT):
            if flight := _checked(site, spec, legs, lead, poses, sight):
                return flight
    raise Dropped(reason)


def _clear_paths(site: CandidateSite, spec: FlightSpec, rng: Rng, room: float) -> list[Shape] | None:
    """Return each manoeuvre's path, lifted above the obstacles, or None if the view down would be too steep.

    The whole flight is lifted as one, so that each manoeuvre keeps its shape. `room` scales its distance.
    """
    box = site.thing.box
    near_m = (8 + 0.55 * box.diagonal_m) * rng.uniform(1, 1.25) * room
    radius_m = first_radius_m(spec.moves, near_m, rng)
    start = np.array([radius_m, 0, 0]) @ turn_about_z(box.yaw_deg + rng.uniform(0, 360))
    shapes = []
    for move in spec.moves:
        corners, figures = path_of(move, start, near_m, rng, brief=spec.brief)
        shapes.append((motion.rounded(corners) + box.center, figures))
        start = corners[-1]
    points = np.vstack([path for path, _ in shapes])
    lowest_m = points[:, 2].min() - box.center[2]
    overhead = any(move.kind in _OVERHEAD for move in spec.moves)
    wanted_deg = rng.uniform(38, 48) if overhead else rng.uniform(14, 34) + site.is_real * room * _OVER_THE_STREET_DEG
    wanted_m = near_m * math.tan(math.radians(wanted_deg))
    lift_m = max(wanted_m - lowest_m, (site.world.airspace.floor_m(points) - points[:, 2]).max() + rng.uniform(0.5, 2))
    if lowest_m + lift_m > near_m * math.tan(math.radians(_STEEPEST_DEG)):
        return None
    return [(path + np.array([0, 0, lift_m]), figures) for path, figures in shapes]


def _timed(site: CandidateSite, spec: FlightSpec, shapes: list[Shape], rng: Rng) -> tuple[Array, list[Leg]]:
    """Return the poses that fly the paths, and each manoeuvre's interval. Between them, the drone hovers to turn."""
    poses, legs = np.zeros((0, 5)), []
    for move, (path, figures) in zip(spec.moves, shapes, strict=True):
        flown = motion.flown(path, move, site.thing.box.center, cruise_mps=rng.uniform(15, 24.5))
        if len(poses):
            pause_s = 0 if spec.sightings is None else rng.uniform(0, 0.6)
            poses = np.vstack([poses, motion.hovered(poses[-1], flown[0, 3:], pause_s)])
        legs.append(Leg(move, figures, (len(poses) / FPS, (len(poses) + len(flown) - 1) / FPS)))
        poses = np.vstack([poses, flown])
    return poses, legs


def _checked(
    site: CandidateSite, spec: FlightSpec, legs: list[Leg], lead: int, poses: Array, sight: Callable[[Camera], Sight]
) -> FlightPlan | None:
    """Return the flight with its sightings, or None if it breaks a limit, meets an obstacle or is ambiguous.

    `lead` is the number of frames of hovering before the first manoeuvre.
    """
    poses[:, 3] = wrapped_deg(poses[:, 3])
    poses = poses.round(3)  # what is stored is what is checked and drawn
    if not (motion.within_limits(poses) and site.world.airspace.is_clear(poses[:, :3])):
        return None
    size, shift_s = site.quality.clip_size, lead / FPS
    legs = [
        replace(leg, interval=(round(leg.interval[0] + shift_s, 1), round(leg.interval[1] + shift_s, 1)))
        for leg in legs
    ]
    flight = FlightPlan(spec.name, spec.composite, tuple(legs), (), "", size, tuple(map(tuple, poses.tolist())))
    sights = list(map(sight, flight.cameras()))
    if not sightings.is_clear_cut(sights, size):
        return None
    seen = sightings.is_seen(sights, size)
    followed = (seen[round(leg.interval[0] * FPS) : round(leg.interval[1] * FPS)] for leg in legs if leg.move.tracks)
    if site.is_real and any(frames.mean() < _FOLLOWED_SHARE for frames in followed):
        return None  # nobody could tell that the camera follows it
    runs = sightings.runs_of(seen)
    intervals = tuple((first / FPS, last / FPS) for first, last in runs)
    return replace(flight, sightings=intervals, difficulty=sightings.difficulty(sights, runs))
