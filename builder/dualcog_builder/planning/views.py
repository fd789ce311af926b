"""Find still views that show enough of a landmark."""

import math
from collections.abc import Iterable

import numpy as np

from dualcog_builder.landmarks.records import LandmarkView
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, turn_about_z

MIN_AREA = 0.002  # of the picture: 614 pixels at 640x480
MIN_SIDE = 0.03  # of the picture's width: 19 pixels
MIN_SHARE = 0.75
MIN_SHARE_IN_TERRACE = 0.45  # a real house shares walls with its neighbours


def eye_at(target: Array, bearing_deg: float, elevation_deg: float, distance_m: float) -> Array:
    """The point at this bearing, elevation and distance from `target`."""
    elevation = math.radians(elevation_deg)
    offset = distance_m * np.array([math.cos(elevation), 0, math.sin(elevation)])
    return np.asarray(target + offset @ turn_about_z(bearing_deg))


def first_good_view(site: CandidateSite, cameras: Iterable[Camera], reason: str) -> LandmarkView:
    """Return the view of the first camera in free air that shows the whole landmark, large and mostly unhidden.

    In a user's scene, the least hidden view is accepted if none is that good. Raises `Dropped(reason)` if there is
    none.
    """
    corners, second_best = site.thing.box.corners(), []
    for camera in cameras:
        if not (camera.contains(corners) and site.world.airspace.is_clear(np.array(camera.position))):
            continue
        sight = site.world.renderer.sight(camera, site.thing)
        if sight.box and sight.pixels >= MIN_AREA * camera.width * camera.height:
            x1, y1, x2, y2 = sight.box
            if min(x2 - x1, (y2 - y1) * camera.height / camera.width) >= MIN_SIDE:
                box = round(x1, 4), round(y1, 4), round(x2, 4), round(y2, 4)
                view = LandmarkView(camera, box, sight.pixels, round(sight.share, 3))
                if sight.share >= MIN_SHARE:
                    return view
                if site.is_real and sight.share >= MIN_SHARE_IN_TERRACE:
                    second_best.append(view)
    if second_best:
        return max(second_best, key=lambda view: view.share)
    raise Dropped(reason)
