"""Find still views that show enough of a landmark."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from dualcog_builder.landmarks.records import LandmarkView
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_builder.planning.framing import is_hidden
from dualcog_builder.planning.quality import measured_flaws
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, turn_about_z
from dualcog_sim.scene import Thing

MIN_AREA = 0.002  # of the picture: 614 pixels at 640x480
MIN_SIDE = 0.03  # of the picture's width: 19 pixels
MIN_EMBLEM = 0.02  # of the picture's width: 13 pixels
MIN_SHARE = 0.75
MIN_SHARE_IN_TERRACE = 0.45  # a real house shares walls with its neighbours
_MIN_OCCLUDED_AREA = 1.5 * MIN_AREA  # among twins, less does not show which way the landmark faces
_MIN_LOOK_ALIKE_AREA = MIN_AREA / 3
_OCCLUSION_TRIES = 1.15  # for each occluded view that is wanted
_EMBLEM_POINTS = 0.7 * np.vstack([np.eye(3), -np.eye(3)])


def eye_at(target: Array, bearing_deg: float, elevation_deg: float, distance_m: float) -> Array:
    """The point at this bearing, elevation and distance from `target`."""
    elevation = math.radians(elevation_deg)
    offset = distance_m * np.array([math.cos(elevation), 0, math.sin(elevation)])
    return np.asarray(target + offset @ turn_about_z(bearing_deg))


def first_good_view(
    site: CandidateSite,
    cameras: Iterable[Camera],
    reason: str,
    *,
    occluded: bool = False,
    look_alikes: tuple[int, int] | None = None,
) -> LandmarkView:
    """Return the view of the first camera in free air that shows the whole landmark, large and mostly unhidden.

    If `occluded`, a view that hides as much as the recipe asks comes before that one. `look_alikes` is the range of
    those that must be in view. In a user's scene, the least hidden view is accepted if none is that good. Raises
    `Dropped(reason)` if there is none.
    """
    corners, (least, most) = site.thing.box.corners(), site.ranges.occlusion
    unhidden, second_best = None, []
    for camera in cameras:
        if not (camera.contains(corners) and site.world.airspace.is_clear(np.array(camera.position))):
            continue
        sight = site.world.renderer.sight(camera, site.thing)
        is_wanted = least <= 1 - sight.share <= most if occluded else sight.share >= MIN_SHARE
        is_usable = sight.share >= (MIN_SHARE_IN_TERRACE if site.is_real else MIN_SHARE)
        if not (sight.box and sight.pixels >= MIN_AREA * camera.width * camera.height):
            continue
        x1, y1, x2, y2 = sight.box
        if (
            not (is_wanted or (is_usable and not unhidden))
            or min(x2 - x1, (y2 - y1) * camera.height / camera.width) < MIN_SIDE
        ):
            continue
        box = round(x1, 4), round(y1, 4), round(x2, 4), round(y2, 4)
        if not (
            view := _among_look_alikes(
                site, LandmarkView(camera, box, sight.pixels, round(sight.share, 3)), look_alikes
            )
        ):
            continue
        if not (flaws := measured_flaws(site, camera)):
            continue
        view = replace(view, flaws=flaws)
        if is_wanted:
            return view
        if sight.share >= MIN_SHARE:
            unhidden = view
        else:
            second_best.append(view)
    if unhidden or second_best:
        return unhidden or max(second_best, key=lambda view: view.share)
    raise Dropped(reason)


def is_occlusion_due(site: CandidateSite, earlier: Sequence[LandmarkView], difficulty: str) -> bool:
    """Whether the next question should hide a part of the landmark, after these answer views of the same difficulty.

    Not every view can be occluded, so later ones make up for earlier ones, and more are tried than are wanted.
    """
    (least, most), shares = site.ranges.occlusion, [view.share for view in earlier if view.box]
    wanted = _OCCLUSION_TRIES * site.ranges.occluded_share * (len(shares) + 1)
    due = wanted + site.rng("occlusion", difficulty).uniform(0.4, 1)
    return sum(least <= 1 - share <= most for share in shares) + 1 <= due


def look_alikes_in(site: CandidateSite, camera: Camera) -> list[Thing]:
    """The objects in the landmark's colours that the camera sees."""
    least_pixels = _MIN_LOOK_ALIKE_AREA * camera.width * camera.height
    things = site.yard.look_alikes if site.yard else ()
    return [thing for thing in things if site.world.renderer.sight(camera, thing).pixels >= least_pixels]


def can_be_named(site: CandidateSite, camera: Camera, thing: Thing) -> bool:
    """Whether the camera sees all of the object's emblem, large enough to tell its shape. True if it has none."""
    if not (emblem := site.world.emblems.get(thing.instance_id)):
        return True
    points, eye = emblem.center + emblem.radius_m * _EMBLEM_POINTS, np.array(camera.position)
    is_large = 2 * emblem.radius_m * camera.lens.fx / math.dist(eye, emblem.center) >= MIN_EMBLEM * camera.width
    spared_m = 2 * emblem.radius_m + 1.5  # the emblem itself stands in the airspace
    return is_large and camera.contains(points) and not is_hidden(site.world.airspace, eye, points, spared_m).any()


def _among_look_alikes(site: CandidateSite, view: LandmarkView, wanted: tuple[int, int] | None) -> LandmarkView | None:
    """Return the view with its count of look-alikes, or None if that is wrong or the landmark is not told from them."""
    if not site.yard:
        return view
    is_scrap = view.share < MIN_SHARE and view.pixels < _MIN_OCCLUDED_AREA * view.camera.width * view.camera.height
    if is_scrap or not can_be_named(site, view.camera, site.thing):
        return None
    count = len(look_alikes_in(site, view.camera))
    return replace(view, look_alikes=count) if not wanted or wanted[0] <= count <= wanted[1] else None
