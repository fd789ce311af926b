"""Choose among many poses so that nothing but the right reasoning tells the landmark or the answer.

The cues that a shortcut would use are drawn first, without regard to the answer. The poses that match them best are
tried first.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from dualcog_builder.planning.candidates import CandidateSite
from dualcog_builder.planning.framing import camera_at, in_picture, is_hidden
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array
from dualcog_sim.scene import Thing
from dualcog_sim.seeds import Rng

_CUT, _WELL_OUTSIDE = 0.88, 1.05  # from the picture's centre, where its edge is 1
_VARIETY = 0.3  # noise on the misfit, or the best poses would be alike, and all fail for one reason


@dataclass(frozen=True, slots=True)
class Cues:
    """What a picture should look like to someone who sees only patches of the landmark's colours."""

    count: int  # of objects in those colours, the landmark included
    rightwards: float  # the mean place of their pixels, from -1 to 1
    distance: float  # their mean distance, in diagonals of the landmark
    nearness: float  # the landmark's rank among them, from 0 (nearest) to 1
    centring: float  # and its rank by distance from the picture's centre
    firmness: float = 1  # how much `rightwards` counts against the other cues
    anchors: tuple[Thing, ...] = ()  # objects in other colours, whose mean place should be `rightwards` too

    @classmethod
    def drawn(cls, site: CandidateSite, rng: Rng) -> "Cues":
        least, most = site.ranges.look_alikes if site.yard else (0, 0)
        count = 1 + int(rng.integers(least, most + 1))
        distance = distances(site, rng, 3).mean() / site.thing.box.diagonal_m
        return cls(count, rng.uniform(-0.3, 0.3), distance, rng.random(), rng.random())


def distances(site: CandidateSite, rng: Rng, count: int) -> Array:
    """Random distances from the landmark in metres, within the recipe's range."""
    assert site.ranges.distance
    least, most = site.ranges.distance
    return np.exp(rng.uniform(math.log(least), math.log(most), count)) * site.thing.box.diagonal_m


def poses_around(site: CandidateSite, bearings_deg: Array, elevations_deg: Array, distances_m: Array) -> Array:
    """The poses at these bearings, elevations and distances from the landmark, each aimed at it."""
    bearings, elevations = np.radians(bearings_deg), np.radians(elevations_deg)
    outwards = np.cos(bearings) * np.cos(elevations), np.sin(bearings) * np.cos(elevations), np.sin(elevations)
    eyes = site.thing.box.center + distances_m[:, None] * np.column_stack(outwards)
    return np.column_stack([eyes, bearings_deg + 180, -elevations_deg])


def shows_landmark(site: CandidateSite, poses: Array) -> tuple[Array, Array]:
    """Whether each pose has the landmark wholly inside its picture, and whether wholly outside."""
    across, up, _ = in_picture(poses[:, None], site.thing.box.corners(), site.quality.still_size)
    is_outside = np.any([(side > _WELL_OUTSIDE).all(1) for side in (across, -across, up, -up)], 0)
    return (np.maximum(abs(across), abs(up)) < 1).all(1), is_outside


def whole_look_alikes(site: CandidateSite, poses: Array) -> Array:
    """How many look-alikes each pose has well inside its picture."""
    centres = np.array([thing.box.center for thing in (site.yard.look_alikes if site.yard else ())]).reshape(-1, 3)
    across, up, _ = in_picture(poses[:, None], centres, site.quality.still_size)
    return np.asarray((np.maximum(abs(across), abs(up)) < _CUT).sum(1))


def best_cameras(site: CandidateSite, poses: Array, cues: Cues, most: int, occluded: bool = False) -> Iterator[Camera]:
    """Yield up to `most` cameras for the poses that are in free air, those that match the cues first.

    If `occluded`, as many come before them that seem to hide a part of the landmark.
    """
    poses = poses[poses[:, 2] >= site.world.airspace.floor_m(poses)]
    if site.yard:
        misfit = _misfit(site, poses, cues)
        poses = poses[np.argsort(misfit, kind="stable")[: np.isfinite(misfit).sum()]]
    first = poses[_may_occlude(site, poses)] if occluded and len(poses) else poses[:0]
    return (camera_at(pose, site.quality.still_size) for pose in (*first[:most], *poses[:most]))


def _may_occlude(site: CandidateSite, poses: Array) -> Array:
    """Whether something seems to stand before the landmark's lower part, but not before its top."""
    box = site.thing.box
    low, top = (np.add(box.center, (0, 0, share * box.size[2])) for share in (-0.25, 0.4))
    hidden = partial(is_hidden, site.world.airspace, poses[:, :3], spared_m=math.hypot(*box.size[:2]) / 2 + 1)
    return np.asarray(hidden(low) & ~hidden(top))


def _projected(site: CandidateSite, poses: Array, things: Sequence[Thing]) -> tuple[Array, Array, Array, Array]:
    """For each pose, where the objects lie across and up its picture, and how deep; and then their sizes."""
    across, up, depth = in_picture(poses[:, None], np.array([t.box.center for t in things]), site.quality.still_size)
    return across, up, depth, np.array([thing.box.diagonal_m for thing in things])


def _rightwards(across: Array, up: Array, depth: Array, sizes: Array) -> Array:
    """For each pose, the mean place of the pixels of those objects that it shows, from -1 to 1."""
    areas = (np.maximum(abs(across), abs(up)) < _WELL_OUTSIDE) * (sizes / depth.clip(1)) ** 2
    return np.asarray((across * areas).sum(1) / areas.sum(1).clip(1e-9))


def _misfit(site: CandidateSite, poses: Array, cues: Cues) -> Array:
    """How far each pose is from the cues. It is infinite if the pose shows too few objects."""
    assert site.yard
    across, up, depth, sizes = alike = _projected(site, poses, (site.thing, *site.yard.look_alikes))
    edge = np.maximum(abs(across), abs(up))
    seen, whole = edge < _WELL_OUTSIDE, edge < _CUT
    count = seen.sum(1)

    def mean(values: Array) -> Array:
        return np.asarray((values * seen).sum(1) / count.clip(1))

    def rank_misfit(values: Array, wanted: float) -> Array:
        rank, of = (whole & (values < values[:, :1])).sum(1), 1 + whole[:, 1:].sum(1)
        return np.asarray(2 * abs(rank - np.floor(wanted * of)) / of * seen[:, 0])

    groups = [alike, _projected(site, poses, cues.anchors)] if cues.anchors else [alike]
    misfit = cues.firmness * sum(abs(_rightwards(*group) - cues.rightwards) for group in groups)
    # One that the picture's edge cuts is soon ruled out, since the landmark is never cut.
    misfit += 0.3 * (abs(count - cues.count) + (seen & ~whole).sum(1))
    misfit += abs(np.log(mean(depth / sizes).clip(0.1) / cues.distance))
    misfit += rank_misfit(depth / sizes, cues.nearness) + rank_misfit(np.hypot(across, 0.75 * up), cues.centring)
    misfit += _VARIETY * (np.arange(len(poses)) * 0.618 % 1)
    return np.where(count >= min(cues.count, site.ranges.look_alikes[0] + 1), misfit, np.inf)
