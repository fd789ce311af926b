"""The question of `landmark_direction`: the landmark may lie in any direction, and so is mostly out of view.

Then it must be placed from *anchors*: objects that the reference and the query both show.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import combinations

import numpy as np

from dualcog_builder.landmarks.records import ImageQuestion, LandmarkView
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_builder.planning.options import drawn_options
from dualcog_builder.planning.recipes.hard.cameras import Cues, best_cameras, distances, poses_around, shows_landmark
from dualcog_builder.planning.views import MIN_AREA, can_be_named, first_good_view, look_alikes_in
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import wrapped_deg
from dualcog_sim.scene import Thing
from dualcog_sim.seeds import Rng, pick, shuffled
from dualcog_tasks.data.directions import DIRECTIONS

OFF_CENTRE_DEG = {"4way": 22, "8way": 8}  # from the middle of the right direction, whose edge is at 45 or 22.5
_HEIGHTS, _POSES, _TRIES = 12, 1500, 15
_CONCESSIONS = (3, 6)  # the attempts from which one object fewer must be in view
_IN_VIEW = (1, 2, 2, 2, 2, 3)  # objects in its colours; a camera that faces away from it seldom has more before it
_ANCHOR_AREA = MIN_AREA / 2
_ANCHOR_SPREAD = 0.4  # the least distance between two anchors, as a share of theirs from the landmark


def landmark_direction(
    site: CandidateSite, views: dict[str, LandmarkView], difficulty: str, occluded: bool
) -> ImageQuestion:
    """Ask where the landmark lies from a new view, with a reference that shares two anchors with it."""
    task, rng = "landmark_direction", site.rng("landmark_direction", difficulty)
    options, gold = drawn_options(site, DIRECTIONS[:: 2 if difficulty == "4way" else 1], task, difficulty)
    name, cues = site.view_name(f"{task} {difficulty}"), Cues.drawn(site, rng)
    cues = replace(cues, count=min(cues.count, pick(rng, _IN_VIEW)))
    named_in, sides = cache(partial(_nameable, site)), shuffled(rng, DIRECTIONS)
    for view in _views(site, rng, 45 * DIRECTIONS.index(gold), OFF_CENTRE_DEG[difficulty], cues, occluded):
        here = named_in(view.camera)
        for side in sides:
            anchors = here & named_in(views[side].camera)
            if _place_it(site, anchors) or (view.box and not site.yard):
                views[name] = view
                measures = ("anchors", len(anchors - {site.thing})), ("turn_deg", _turn_deg(view, views[side]))
                return ImageQuestion(task, difficulty, side, (name,), options, gold, 0, True, measures)
    raise Dropped("no two views share enough to place it from")


def _views(
    site: CandidateSite, rng: Rng, clockwise_deg: float, slack_deg: float, cues: Cues, occluded: bool
) -> Iterator[LandmarkView]:
    """Yield views that have the landmark at this angle from their heading, wholly in view or wholly out of it.

    Height and pitch are drawn before the place, so that they are the same for every answer.
    """
    for attempt in range(_HEIGHTS):
        if attempt in _CONCESSIONS:
            cues = replace(cues, count=max(1, cues.count - 1))
        distances_m = distances(site, rng, _POSES)
        height_m, pitch_deg = rng.uniform(0.45, 0.8) * distances_m.min(), rng.uniform(-42, -22)
        elevations_deg = np.degrees(np.arcsin(height_m / distances_m))
        poses = poses_around(site, rng.uniform(0, 360, _POSES), elevations_deg, distances_m)
        poses[:, 3] += clockwise_deg + rng.uniform(-slack_deg, slack_deg, _POSES)
        poses[:, 4] = pitch_deg
        is_inside, is_outside = shows_landmark(site, poses)
        if clockwise_deg:
            for camera in best_cameras(site, poses[is_outside], cues, _TRIES):
                seen = look_alikes_in(site, camera)
                if abs(len(seen) - cues.count) < 1 + (not site.yard) and _none_could_be_it(site, camera, seen):
                    yield LandmarkView(camera, None, 0, 0, look_alikes=len(seen))
        else:
            cameras, others = best_cameras(site, poses[is_inside], cues, 3 * _TRIES, occluded), (cues.count - 1,) * 2
            with suppress(Dropped):
                yield first_good_view(site, cameras, "", occluded=occluded, look_alikes=others)


def _none_could_be_it(site: CandidateSite, camera: Camera, seen: list[Thing]) -> bool:
    """Whether each twin that is seen shows its emblem, so that nobody need take it for the landmark."""
    return all(can_be_named(site, camera, thing) for thing in seen if thing.kind == site.thing.kind)


def _nameable(site: CandidateSite, camera: Camera) -> frozenset[Thing]:
    """The objects that the camera shows well enough to be known again in another picture."""
    pixels = np.bincount(site.world.renderer.instance_ids(camera).ravel())
    large = set(np.flatnonzero(pixels >= _ANCHOR_AREA * camera.width * camera.height).tolist())
    things = (thing for thing in site.world.scene.things if thing.instance_id in large)
    return frozenset(thing for thing in things if can_be_named(site, camera, thing))


def _place_it(site: CandidateSite, anchors: frozenset[Thing]) -> bool:
    """Whether two of the anchors are far enough apart to place the landmark from."""
    centre = site.thing.box.center
    return any(
        math.dist(a, b) >= _ANCHOR_SPREAD * math.dist(np.add(a, b) / 2, centre)
        for a, b in combinations((anchor.box.center for anchor in anchors), 2)
    )


def _turn_deg(query: LandmarkView, reference: LandmarkView) -> int:
    return round(abs(wrapped_deg(query.camera.yaw_deg - reference.camera.yaw_deg)))
