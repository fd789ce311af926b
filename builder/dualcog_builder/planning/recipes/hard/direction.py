"""The question of `landmark_direction`: the landmark may lie in any direction, and so is mostly out of view.

Then it must be placed from *anchors*: objects that the reference and the query both show.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product

import numpy as np

from dualcog_builder.landmarks.records import ImageQuestion, LandmarkView
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_builder.planning.framing import camera_at, in_picture
from dualcog_builder.planning.options import drawn_options
from dualcog_builder.planning.recipes.hard.cameras import Cues, best_cameras, distances, poses_around, shows_landmark
from dualcog_builder.planning.recipes.hard.sides import reference_poses
from dualcog_builder.planning.views import MIN_AREA, can_be_named, first_good_view, look_alikes_in
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, wrapped_deg
from dualcog_sim.scene import Thing
from dualcog_sim.seeds import Rng, pick
from dualcog_tasks.data.directions import DIRECTIONS

OFF_CENTRE_DEG = {"4way": 22, "8way": 8}  # from the middle of the right direction, whose edge is at 45 or 22.5
_FIRMNESS = 3  # or the landmark would tend to lie on the side where its look-alikes are
_COUNTERWEIGHT = 0.1  # the yard's walls and trees lie on that side too
_POSES, _TRIES = 2500, 12
_IN_VIEW = (3, 4, 2, 4, 3, 5, 2, 6)  # objects in its colours: what a camera that faces away from it mostly has
_REFERENCE_POSES, _REFERENCE_TRIES = 300, 10
_ANCHOR_REACH = 5  # from the landmark, in its diagonals
_ANCHOR_AREA = 0.7 * MIN_AREA
_ANCHOR_SHARE = 0.6  # of an anchor that nothing hides
_ANCHOR_SPREAD = 0.3  # the least distance between two anchors, as a share of theirs from the landmark


def landmark_direction(
    site: CandidateSite, views: dict[str, LandmarkView], difficulty: str, occluded: bool
) -> ImageQuestion:
    """Ask where the landmark lies from a new view, with a reference that shares two anchors with it."""
    task, rng = "landmark_direction", site.rng("landmark_direction", difficulty)
    options, gold = drawn_options(site, DIRECTIONS[:: 2 if difficulty == "4way" else 1], task, difficulty)
    name, cues = site.view_name(f"{task} {difficulty}"), Cues.drawn(site, rng)
    alike = (site.thing, *(site.yard.look_alikes if site.yard else ()))
    anchors = tuple(thing for thing in _near(site) if thing not in alike)
    rightwards = cues.rightwards - _COUNTERWEIGHT * math.sin(math.radians(45 * DIRECTIONS.index(gold)))
    cues = replace(cues, count=pick(rng, _IN_VIEW[:-1]), rightwards=rightwards, firmness=_FIRMNESS, anchors=anchors)
    for query in _views(site, rng, 45 * DIRECTIONS.index(gold), OFF_CENTRE_DEG[difficulty], cues, occluded):
        if found := _reference(site, rng, query):
            side, reference, shared = found
            views |= {name: query, (reference_name := f"{name} reference"): reference}
            turn_deg = round(abs(wrapped_deg(query.camera.yaw_deg - reference.camera.yaw_deg)))
            measures = ("anchors", len(set(shared) - {site.thing})), ("turn_deg", turn_deg)
            return ImageQuestion(task, difficulty, side, (name,), options, gold, 0, True, measures, reference_name)
    raise Dropped("no two views share enough to place it from")


def _views(
    site: CandidateSite, rng: Rng, clockwise_deg: float, slack_deg: float, cues: Cues, occluded: bool
) -> Iterator[LandmarkView]:
    """Yield views that have the landmark at this angle from their heading, wholly in view or wholly out of it.

    Height and pitch are drawn before the place, so that they are the same for every answer. If no view has the
    cues' count of objects, other counts are tried.
    """
    most = site.ranges.look_alikes[1] + 1 if site.yard else 1
    for count in (cues.count,) * 3 + _IN_VIEW * 3:
        cues = replace(cues, count=min(count, most))
        distances_m = distances(site, rng, _POSES)
        height_m, pitch_deg = rng.uniform(0.5, 0.85) * distances_m.min(), rng.uniform(-44, -24)
        elevations_deg = np.degrees(np.arcsin(height_m / distances_m))
        poses = poses_around(site, rng.uniform(0, 360, _POSES), elevations_deg, distances_m)
        poses[:, 3] += clockwise_deg + rng.uniform(-slack_deg, slack_deg, _POSES)
        poses[:, 4] = pitch_deg
        poses = poses[_may_show_anchors(site, poses)]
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


def _near(site: CandidateSite) -> list[Thing]:
    """The objects that are near enough to the landmark to be anchors, itself included."""
    box = site.thing.box
    return [t for t in site.world.scene.things if math.dist(t.box.center, box.center) < _ANCHOR_REACH * box.diagonal_m]


def _may_show_anchors(site: CandidateSite, poses: Array) -> Array:
    """Whether each pose has two near objects well inside its picture and large, or needs none."""
    boxes = [thing.box for thing in _near(site)]
    across, up, depth = in_picture(poses[:, None], np.array([box.center for box in boxes]), site.quality.still_size)
    is_plain = (abs(across) < 0.9) & (abs(up + 0.1) < 0.75) & (depth < [5 * box.diagonal_m for box in boxes])
    return np.asarray((is_plain.sum(1) >= 2) | (shows_landmark(site, poses)[0] & (not site.yard)))


def _none_could_be_it(site: CandidateSite, camera: Camera, seen: list[Thing]) -> bool:
    """Whether each twin that is seen shows its emblem, so that nobody need take it for the landmark."""
    return all(can_be_named(site, camera, thing) for thing in seen if thing.kind == site.thing.kind)


def _reference(site: CandidateSite, rng: Rng, query: LandmarkView) -> tuple[str, LandmarkView, list[Thing]] | None:
    """Find a view of one of the landmark's sides that shares enough with the query: the side, view and anchors."""
    size = site.quality.still_size
    anchors = [thing for thing in _near(site) if _is_anchor(site, query.camera, thing)]
    if not _settle_it(site, anchors):
        return None
    sides, poses = reference_poses(site, rng, _REFERENCE_POSES)
    across, up, _ = in_picture(poses[:, None], np.array([thing.box.center for thing in anchors]), size)
    framed = (np.maximum(abs(across), abs(up)) < 0.8).sum(1).clip(max=3) * shows_landmark(site, poses)[0]
    for row in np.argsort(-framed, kind="stable")[:_REFERENCE_TRIES]:
        camera = camera_at(poses[row], size)
        if _settle_it(site, shared := [thing for thing in anchors if _is_anchor(site, camera, thing)]):
            with suppress(Dropped):
                return sides[row], first_good_view(site, [camera], ""), shared
    return None


def _is_anchor(site: CandidateSite, camera: Camera, thing: Thing) -> bool:
    """Whether the camera shows the object well enough for it to be known again in another picture."""
    if not camera.contains(np.array([thing.box.center])):
        return False
    sight = site.world.renderer.sight(camera, thing)
    is_plain = sight.pixels >= _ANCHOR_AREA * camera.width * camera.height and sight.share >= _ANCHOR_SHARE
    return is_plain and can_be_named(site, camera, thing)


def _settle_it(site: CandidateSite, anchors: Sequence[Thing]) -> bool:
    """Whether two of the anchors are far enough apart to place the landmark from, and one of them has no double.

    Without look-alikes, the landmark itself is enough.
    """
    if site.thing in anchors and not site.yard:
        return True
    uses = Counter(thing.description for thing in (site.yard.twins if site.yard else ()))
    pairs = product((one.box.center for one in anchors if uses[one.description] < 2), (t.box.center for t in anchors))
    return any(math.dist(a, b) > _ANCHOR_SPREAD * math.dist(np.add(a, b) / 2, site.thing.box.center) for a, b in pairs)
