"""Label a flight with its sightings and its difficulty, and refuse one whose labels would be in doubt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dualcog_builder.landmarks.moves import FlightSpec
from dualcog_builder.landmarks.records import FPS, FlightPlan
from dualcog_builder.planning.candidates import CandidateSite
from dualcog_builder.planning.flights import sightings
from dualcog_builder.planning.views import can_be_named, look_alikes_in
from dualcog_sim.camera import Camera
from dualcog_sim.render.renderer import Sight
from dualcog_tasks.data.frames import sampled_indices
from dualcog_tasks.data.item import DEFAULT_FRAMES

_LEAST_OCCLUDED_S = 0.5
_FOLLOWED_SHARE = 0.75
_CLOSE_UP_AREA = 0.005  # of the frame; so near, the landmark is known by what stands around it


def labelled(
    site: CandidateSite, spec: FlightSpec, flight: FlightPlan, sight: Callable[[Camera], Sight]
) -> FlightPlan | None:
    """Return the flight with its labels, or None if they are ambiguous or not what `spec` insists on."""
    cameras = flight.cameras()
    sampled = np.array(sampled_indices(len(cameras), DEFAULT_FRAMES))
    if site.yard:  # most flights fail there, which the frames that a model gets show at a tenth of the cost
        nearest = sampled[abs(np.arange(len(cameras))[:, None] - sampled).argmin(1)]
        sights = {frame: sight(cameras[frame]) for frame in sampled.tolist()}
        rough = _with_labels(site, spec, flight, [sights[frame] for frame in nearest.tolist()])
        if not (rough and _is_told_from_look_alikes(site, rough, {n: cameras[n] for n in sampled.tolist()}, sight)):
            return None
    if not (exact := _with_labels(site, spec, flight, list(map(sight, cameras)))):
        return None
    look_alikes = {thing for frame in sampled[::3] for thing in look_alikes_in(site, cameras[frame])}
    return replace(exact, measures=(*exact.measures, ("look_alikes", len(look_alikes))))


def _is_told_from_look_alikes(
    site: CandidateSite, flight: FlightPlan, sampled: Mapping[int, Camera], sight: Callable[[Camera], Sight]
) -> bool:
    """Whether the sampled frames show the landmark's emblem, and in each sighting that or the landmark close up."""
    named = {frame for frame, camera in sampled.items() if can_be_named(site, camera, site.thing)}
    least_pixels = _CLOSE_UP_AREA * flight.size[0] * flight.size[1]
    known = named | {frame for frame, camera in sampled.items() if sight(camera).pixels >= least_pixels}
    is_each_known = all(any(start <= frame / FPS <= end for frame in known) for start, end in flight.sightings)
    return is_each_known and bool(named or not flight.sightings)


def _with_labels(
    site: CandidateSite, spec: FlightSpec, flight: FlightPlan, sights: Sequence[Sight]
) -> FlightPlan | None:
    if not sightings.is_clear_cut(sights, flight.size):
        return None
    seen = sightings.is_seen(sights, flight.size)
    tracked = (leg.interval for leg in flight.legs if leg.move.tracks)
    followed = (seen[round(start_s * FPS) : round(end_s * FPS)] for start_s, end_s in tracked)
    if (site.is_real or site.yard or spec.logged) and any(frames.mean() < _FOLLOWED_SHARE for frames in followed):
        return None  # nobody could tell that the camera follows it
    runs = sightings.runs_of(seen)
    difficulty = sightings.difficulty(sights, runs)
    occluded_s = sightings.occluded_s(sights, sightings.centred(np.array(flight.poses), site.thing.box, flight.size))
    if (spec.hard and difficulty != "hard") or (spec.occluded and occluded_s < _LEAST_OCCLUDED_S):
        return None
    intervals = tuple((first / FPS, last / FPS) for first, last in runs)
    return replace(flight, sightings=intervals, difficulty=difficulty, measures=(("occluded_s", occluded_s),))
