"""Fit a programme into the air around a landmark. The manoeuvres are never changed to suit the place."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import islice

import numpy as np

from dualcog_builder.flights import motion, sightings
from dualcog_builder.flights.moves import MAPPING, Programme
from dualcog_builder.flights.padding import paddings
from dualcog_builder.flights.paths import Shape, first_radius_m, path_of
from dualcog_builder.records import FPS, Flight, Leg
from dualcog_builder.sites import Dropped, Site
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


def plan_flight(site: Site, programme: Programme) -> Flight:
    reason = "a flight finds no clear path"
    for attempt in range(_ATTEMPTS):
        rng = site.rng("flight", programme.name, attempt)
        if not (shapes := _clear_paths(site, programme, rng, room=1 + attempt / _ATTEMPTS)):
            continue
        reason = "no flight gives a clear-cut count of sightings"
        core, legs = _timed(site, programme, shapes, rng)
        sight = cache(partial(site.world.renderer.sight, thing=site.thing))
        padded = paddings(site, programme, core, rng, slack=attempt // _ATTEMPTS_PER_CONCESSION)
        for lead, poses in islice(padded, _CHECKS_PER_ATTEMPT):
            if flight := _checked(site, programme, legs, lead, poses, sight):
                return flight
    raise Dropped(reason)


def _clear_paths(site: Site, programme: Programme, rng: Rng, room: float) -> list[Shape] | None:
    """The whole flight is lifted over its obstacles as one, so that each manoeuvre keeps its shape."""
    box = site.thing.box
    near_m = (8 + 0.55 * box.diagonal_m) * rng.uniform(1, 1.25) * room
    radius_m = first_radius_m(programme.moves, near_m, rng)
    start = np.array([radius_m, 0, 0]) @ turn_about_z(box.yaw_deg + rng.uniform(0, 360))
    shapes = []
    for move in programme.moves:
        corners, figures = path_of(move, start, near_m, rng, brief=programme.brief)
        shapes.append((motion.rounded(corners) + box.center, figures))
        start = corners[-1]
    points = np.vstack([path for path, _ in shapes])
    lowest_m = points[:, 2].min() - box.center[2]
    overhead = any(move.kind in _OVERHEAD for move in programme.moves)
    wanted_deg = rng.uniform(38, 48) if overhead else rng.uniform(14, 34) + site.is_real * room * _OVER_THE_STREET_DEG
    wanted_m = near_m * math.tan(math.radians(wanted_deg))
    lift_m = max(wanted_m - lowest_m, (site.world.airspace.floor_m(points) - points[:, 2]).max() + rng.uniform(0.5, 2))
    if lowest_m + lift_m > near_m * math.tan(math.radians(_STEEPEST_DEG)):
        return None
    return [(path + np.array([0, 0, lift_m]), figures) for path, figures in shapes]


def _timed(site: Site, programme: Programme, shapes: list[Shape], rng: Rng) -> tuple[Array, list[Leg]]:
    """Between manoeuvres the drone hovers while its camera swings round."""
    poses, legs = np.zeros((0, 5)), []
    for move, (path, figures) in zip(programme.moves, shapes, strict=True):
        flown = motion.flown(path, move, site.thing.box.center, cruise_mps=rng.uniform(15, 24.5))
        if len(poses):
            pause_s = 0 if programme.sightings is None else rng.uniform(0, 0.6)
            poses = np.vstack([poses, motion.hovered(poses[-1], flown[0, 3:], pause_s)])
        legs.append(Leg(move, figures, (len(poses) / FPS, (len(poses) + len(flown) - 1) / FPS)))
        poses = np.vstack([poses, flown])
    return poses, legs


def _checked(
    site: Site, programme: Programme, legs: list[Leg], lead: int, poses: Array, sight: Callable[[Camera], Sight]
) -> Flight | None:
    poses[:, 3] = wrapped_deg(poses[:, 3])
    poses = poses.round(3)  # what is stored is what is checked and drawn
    if not (motion.within_limits(poses) and site.world.airspace.is_clear(poses[:, :3])):
        return None
    size, shift_s = site.quality.clip_size, lead / FPS
    legs = [
        replace(leg, interval=(round(leg.interval[0] + shift_s, 1), round(leg.interval[1] + shift_s, 1)))
        for leg in legs
    ]
    flight = Flight(programme.name, programme.composite, tuple(legs), (), "", size, tuple(map(tuple, poses.tolist())))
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
