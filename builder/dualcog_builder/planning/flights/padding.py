"""Add hovering before and after a flight, to hide when its manoeuvres begin and to steer its count of sightings."""

import math
from collections.abc import Iterator

import numpy as np

from dualcog_builder.landmarks.moves import FlightSpec
from dualcog_builder.landmarks.records import FPS
from dualcog_builder.planning.candidates import CandidateSite
from dualcog_builder.planning.flights.motion import hovered
from dualcog_builder.planning.flights.sightings import in_frame, runs_of
from dualcog_sim.geometry import Array, wrapped_deg, yaw_pitch_deg
from dualcog_sim.seeds import Rng, pick

_TRIES = 16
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
