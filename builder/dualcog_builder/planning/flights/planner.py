"""Fit a flight into the free air around a landmark. Its manoeuvres are never changed to suit the place."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice

import numpy as np

from dualcog_builder.landmarks.moves import MAPPING, FlightSpec
from dualcog_builder.landmarks.records import FPS, FlightPlan, Leg
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_builder.planning.flights import logged, motion
from dualcog_builder.planning.flights.labels import labelled
from dualcog_builder.planning.flights.padding import paddings, paddings_to
from dualcog_builder.planning.flights.paths import Shape, first_radius_m, path_of
from dualcog_builder.planning.framing import is_hidden
from dualcog_builder.planning.quality import are_frames_poor, sharp_from_m
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, turn_about_z, wrapped_deg
from dualcog_sim.render.renderer import Sight
from dualcog_sim.seeds import Rng

_ATTEMPTS = 60
_OCCLUDED_ATTEMPTS, _HARD_ATTEMPTS = 30, 20
_CHECKS_PER_ATTEMPT = 5
_ATTEMPTS_PER_CONCESSION = 5  # after so many, the count may be one further from the wanted one
_STEEPEST_DEG = 55
_LOW_DEG = 8
_OCCLUDED_M = 7  # of a path; flying them takes about half a second
_ROOM_TO_FIT = (0.7, 1)  # a flight that must fit into a clip's length is tighter
_LEAST_HOVER_S = 3
_OVER_THE_STREET_DEG = 10  # a real landmark has close neighbours, so its flights are steeper
_OVERHEAD = (MAPPING, "figure8_orbit")


def plan_flight(site: CandidateSite, spec: FlightSpec) -> FlightPlan:
    """Return a flight with these manoeuvres, a clear path and an unambiguous count of sightings.

    Each attempt is random, and a little wider than the last. A flight that is to be occluded or hard first gets
    attempts that insist on it. Raises `Dropped` if none succeeds.
    """
    reason, frames = "a flight finds no clear path", _drawn_frames(site, spec)
    insisting = range(-_OCCLUDED_ATTEMPTS if spec.occluded else -_HARD_ATTEMPTS if spec.hard else 0, 0)
    for attempt in (*insisting, *range(_ATTEMPTS)):
        rng, later = site.rng("flight", spec.name, attempt), max(attempt, 0)
        wanted = spec if attempt < 0 else replace(spec, occluded=False, hard=False)
        room = rng.uniform(*_ROOM_TO_FIT) if frames and not site.is_real else 1 + later / _ATTEMPTS
        room *= rng.uniform(1, 1.8) if wanted.occluded else 1
        if not (shapes := _clear_paths(site, wanted, rng, room)):
            continue
        if wanted.occluded and not _may_be_occluded(site, wanted, shapes):
            continue
        core, legs = _timed(site, spec, shapes, rng)
        if frames and len(core) + _LEAST_HOVER_S * FPS > frames and not site.is_real:
            reason = "a flight does not fit into the clip's length"
            continue
        reason = "no flight gives a clear-cut count of sightings"
        sight = cache(partial(site.world.renderer.sight, thing=site.thing))
        padded = _padded(site, wanted, core, frames, rng, slack=later // _ATTEMPTS_PER_CONCESSION)
        for lead, poses in islice(padded, _CHECKS_PER_ATTEMPT if not frames else 2):
            if flight := _checked(site, wanted, legs, lead, poses, sight):
                return flight
    raise Dropped(reason)


def _drawn_frames(site: CandidateSite, spec: FlightSpec) -> int:
    """The clip's number of frames, or 0 if the recipe leaves it to the flight."""
    if spec.seconds:
        return round(spec.seconds * FPS)
    seconds = site.ranges.composite_s if spec.composite else site.ranges.atomic_s
    return round(site.rng("length", spec.name).uniform(*seconds) * FPS) if seconds else 0


def _padded(
    site: CandidateSite, spec: FlightSpec, core: Array, frames: int, rng: Rng, slack: int
) -> Iterator[tuple[int, Array]]:
    """Yield the flight with hovering around it. One around a large object in a user's scene may overrun `frames`."""
    if not frames or spec.sightings is None:
        return paddings(site, spec, core, rng, slack)
    slack += spec.hard
    counts = range(max(0, spec.sightings - slack), spec.sightings + slack + 1)
    return paddings_to(site, core, max(frames, len(core) + _LEAST_HOVER_S * FPS), counts, rng)


def _may_be_occluded(site: CandidateSite, spec: FlightSpec, shapes: list[Shape]) -> bool:
    """Whether something seems to hide the landmark from where the drone hovers, or for a while as it is followed."""
    box = site.thing.box
    spared_m = math.hypot(*box.size[:2]) / 2 + 1
    hides = partial(is_hidden, site.world.airspace, points=np.array(box.center), spared_m=spared_m)
    followed = (path for move, (path, _) in zip(spec.moves, shapes, strict=True) if move.tracks)
    metres = (path[:: round(1 / motion.STEP_M)] for path in followed)
    ends = np.array([shapes[0][0][0], shapes[-1][0][-1]])
    return bool(hides(ends).any() or any(hides(eyes).sum() >= _OCCLUDED_M for eyes in metres))


def _clear_paths(site: CandidateSite, spec: FlightSpec, rng: Rng, room: float) -> list[Shape] | None:
    """Return each manoeuvre's path, lifted above the obstacles, or None if the view down would be too steep.

    The whole flight is lifted as one, so that each manoeuvre keeps its shape. `room` scales its distance.
    """
    box = site.thing.box
    near_m = max(8 + 0.55 * box.diagonal_m, 0.9 * sharp_from_m(site)) * rng.uniform(1, 1.25) * room
    radius_m = first_radius_m(spec.moves, near_m, rng)
    start = np.array([radius_m, 0, 0]) @ turn_about_z(box.yaw_deg + rng.uniform(0, 360))
    shapes: list[Shape] = []
    if spec.logged:
        path, near_m = logged.placed(spec, near_m, rng.uniform(0, 360))
        shapes.append((path + box.center, {}))
    for move in spec.moves[len(shapes) :]:
        corners, figures = path_of(move, start, near_m, rng, brief=spec.brief)
        shapes.append((motion.rounded(corners) + box.center, figures))
        start = corners[-1]
    points = np.vstack([path for path, _ in shapes])
    lowest_m = points[:, 2].min() - box.center[2]
    overhead = any(move.kind in _OVERHEAD for move in spec.moves)
    wanted_deg = rng.uniform(38, 48) if overhead else rng.uniform(14, 34) + site.is_real * room * _OVER_THE_STREET_DEG
    wanted_m = near_m * math.tan(math.radians(_LOW_DEG if spec.occluded and not overhead else wanted_deg))
    lift_m = max(wanted_m - lowest_m, (site.world.airspace.floor_m(points) - points[:, 2]).max() + rng.uniform(0.5, 2))
    if lowest_m + lift_m > near_m * math.tan(math.radians(_STEEPEST_DEG)):
        return None
    return [(path + np.array([0, 0, lift_m]), figures) for path, figures in shapes]


def _timed(site: CandidateSite, spec: FlightSpec, shapes: list[Shape], rng: Rng) -> tuple[Array, list[Leg]]:
    """Return the poses that fly the paths, and each manoeuvre's interval. Between them, the drone hovers to turn."""
    poses, legs = np.zeros((0, 5)), []
    for move, (path, figures) in zip(spec.moves, shapes, strict=True):
        target, cruise_mps = site.thing.box.center, rng.uniform(15, 24.5)
        flown = motion.replayed(path, move, target) if spec.logged else motion.flown(path, move, target, cruise_mps)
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
    if site.ranges.shake_deg:
        poses = motion.shaken(poses, site.ranges.shake_deg, site.rng("shake", spec.name)).round(3)
    size, shift_s = site.quality.clip_size, lead / FPS
    legs = [
        replace(leg, interval=(round(leg.interval[0] + shift_s, 1), round(leg.interval[1] + shift_s, 1)))
        for leg in legs
    ]
    labels = spec.name, spec.composite, tuple(legs), (), ""
    flight = FlightPlan(*labels, size, tuple(map(tuple, poses.tolist())), offered=spec.offered)
    return None if are_frames_poor(site, flight) else labelled(site, spec, flight, sight)
