"""Add hovering before and after a flight, to hide when its manoeuvres begin and to steer its count of sightings."""

import math
from collections.abc import Iterator

import numpy as np

from dualcog_builder.landmarks.moves import FlightSpec
from dualcog_builder.landmarks.records import FPS
from dualcog_builder.planning.candidates import CandidateSite
from dualcog_builder.planning.flights.motion import hovered
from dualcog_builder.planning.flights.sightings import in_frame, runs_of, survives_sampling
from dualcog_sim.geometry import Array, wrapped_deg, yaw_pitch_deg
from dualcog_sim.seeds import Rng, pick

_TRIES = 16
_WIDEST_GLANCE_DEG = 130
_LEAST_GLANCE_S = 1.2
# With less, a clip's length would hint at its count.
_LEAST_ATOMIC_S, _LEAST_COMPOSITE_S = 5, 2.5


def paddings(site: CandidateSite, spec: FlightSpec, core: Array, rng: Rng, slack: int) -> Iterator[tuple[int, Array]]:
    """Yield padded versions of the poses in `core`, each after the number of frames that were put before them.

    Only those are yielded whose estimated count of sightings is within `slack` of the count that `spec` wants.
    """
    if spec.sightings is None:
        yield 0, core
        return
    least_s = _LEAST_COMPOSITE_S if spec.composite else _LEAST_ATOMIC_S
    for _ in range(_TRIES):
        lead, tail = (_looking_about(site, spec, pose, rng) for pose in core[[0, -1]])
        poses = np.vstack([lead[::-1], core, tail])
        count = len(runs_of(in_frame(poses, site.thing.box, site.quality.clip_size)))
        if len(lead) + len(tail) >= least_s * FPS and abs(count - spec.sightings) <= slack:
            yield len(lead), poses


def paddings_to(site: CandidateSite, core: Array, frames: int, counts: range, rng: Rng) -> Iterator[tuple[int, Array]]:
    """Like `paddings`, but each has just so many frames, so that a clip's length tells nothing of what was flown.

    `counts` are the counts of sightings that will do.
    """
    box, size = site.thing.box, site.quality.clip_size
    spare, own = frames - len(core), len(runs_of(in_frame(core, box, size)))
    for _ in range(_TRIES):
        lead = round(spare * rng.uniform(0.05, 0.95))
        glances = (
            max(0, 2 * (pick(rng, counts) - own) + int(rng.integers(-1, 2))) if counts[-1] else pick(rng, range(3))
        )
        if glances * _LEAST_GLANCE_S * FPS > spare:
            continue
        before = round(glances * lead / spare)
        ends = (core[0], lead, before), (core[-1], spare - lead, glances - before)
        first, last = (_glancing(site, *end, never_at_it=not counts[-1], rng=rng) for end in ends)
        if len(poses := np.vstack([first[::-1], core, last])) == frames:
            seen = in_frame(poses, box, size)
            if len(runs_of(seen)) in counts and survives_sampling(seen):
                yield lead, poses


def _glancing(site: CandidateSite, pose: Array, frames: int, glances: int, *, never_at_it: bool, rng: Rng) -> Array:
    """Return the poses of a hover of so many frames, or of more if its glances need them.

    The glances go by turns at the landmark and away from it, at a look-alike if there is one that way. The time that
    is left is spread between them.
    """
    box, turns = site.thing.box, [pose[None]]
    yaw_deg, pitch_deg = map(float, yaw_pitch_deg(box.center - pose[:3]))
    away_deg = 45 + math.degrees(math.atan(0.75 * box.diagonal_m / math.dist(pose[:2], box.center[:2])))
    decoys = _decoys(site, pose, yaw_deg, away_deg) if glances else []
    is_at_it = bool(in_frame(pose[None], box, site.quality.clip_size)[0])
    for _ in range(glances):
        side = math.copysign(1, wrapped_deg(turns[-1][-1, 3] - yaw_deg))
        if never_at_it:
            aside = yaw_deg + side * rng.uniform(95, 175), rng.uniform(-30, -8)
            gaze = pick(rng, [aside, *(decoy for decoy in decoys if side * (decoy[0] - yaw_deg) > 0)])
        elif is_at_it:
            aside = yaw_deg + side * (away_deg + rng.uniform(0, 15)), min(-8, pitch_deg + rng.uniform(5, 20))
            gaze = pick(rng, decoys or [aside])
        else:
            gaze = yaw_deg + side * rng.uniform(-10, 20), pitch_deg + rng.uniform(0, 12)
        turns.append(hovered(turns[-1][-1], np.array(gaze), 0))
        is_at_it = not is_at_it
    shares = np.concatenate([[rng.uniform(0.2, 1)], rng.uniform(0.6, 1.6, glances)])
    holds = np.diff(np.rint(np.cumsum([0, *shares]) / shares.sum() * max(0, frames + 1 - sum(map(len, turns)))))
    held = [np.vstack([turn, turn[-1:].repeat(int(hold), 0)]) for turn, hold in zip(turns, holds, strict=True)]
    return np.vstack(held)[1:]


def _decoys(site: CandidateSite, pose: Array, landmark_deg: float, away_deg: float) -> list[tuple[float, float]]:
    """The yaw and pitch that show each of the two nearest twins, and not the landmark, whose bearing is given."""
    offsets = np.array([twin.box.center - pose[:3] for twin in (site.yard.twins if site.yard else ())]).reshape(-1, 3)
    yaws_deg, pitches_deg = yaw_pitch_deg(offsets[np.argsort(np.linalg.norm(offsets, axis=1))])
    turns_deg = wrapped_deg(yaws_deg - landmark_deg)
    fits = (abs(turns_deg) > away_deg - 20) & (abs(turns_deg) < _WIDEST_GLANCE_DEG) & (pitches_deg > -55)
    gazes = landmark_deg + np.copysign(np.maximum(abs(turns_deg) - 10, away_deg), turns_deg), pitches_deg + 5
    return [(yaw_deg, pitch_deg) for yaw_deg, pitch_deg in np.transpose(gazes)[fits][:2].tolist()]


def _looking_about(site: CandidateSite, spec: FlightSpec, pose: Array, rng: Rng) -> Array:
    """Return the poses of a hover with a few glances, by turns at the landmark and away from it."""
    glances = pick(rng, (0, 0, 1, 1, 2) if spec.composite else (0, 0, 1, 1, 2, 2))
    poses = hovered(pose, pose[3:], rng.uniform(0.5, 1.2 if glances or spec.composite else 3.5))
    yaw_deg, pitch_deg = map(float, yaw_pitch_deg(site.thing.box.center - pose[:3]))
    for _ in range(glances):
        if spec.sightings == 0:
            aside_deg = math.copysign(rng.uniform(85, 175), wrapped_deg(poses[-1, 3] - yaw_deg))
            gaze = yaw_deg + aside_deg, rng.uniform(-30, -8)
        elif in_frame(poses[-1:], site.thing.box, site.quality.clip_size)[0]:
            gaze = yaw_deg + pick(rng, (-1, 1)) * rng.uniform(75, 100), rng.uniform(-25, -8)
        else:
            gaze = yaw_deg + rng.uniform(-18, 18), pitch_deg + rng.uniform(-5, 12)
        poses = np.vstack([poses, hovered(poses[-1], np.array(gaze), rng.uniform(0.3, 1.3))])
    rest_s = rng.uniform(0, 3) * pick(rng, (0, 1)) * (glances < 2)
    return np.vstack([poses, hovered(poses[-1], poses[-1, 3:], rest_s)])
