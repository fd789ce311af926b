"""Find still views that show enough of a landmark."""

import math
from collections.abc import Iterable

import numpy as np

from dualcog_builder.records import View
from dualcog_builder.sites import Dropped, Site
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, turn_about_z
from dualcog_sim.scene import Thing
from dualcog_tasks.data.directions import DIRECTIONS

MIN_AREA = 0.002  # of the picture: 614 pixels at 640x480
MIN_SIDE = 0.03  # of the picture's width: 19 pixels
MIN_SHARE = 0.75
MIN_SHARE_IN_TERRACE = 0.45  # a real house shares walls with its neighbours


def side_bearing_deg(thing: Thing, side: str) -> float:
    """Sides are the landmark's own: one who sees its right side sees its front pointing to the right."""
    return thing.facing_deg - 45 * DIRECTIONS.index(side)


def eye_at(target: Array, bearing_deg: float, elevation_deg: float, distance_m: float) -> Array:
    elevation = math.radians(elevation_deg)
    return np.asarray(
        target + distance_m * np.array([math.cos(elevation), 0, math.sin(elevation)]) @ turn_about_z(bearing_deg)
    )


def first_good_view(site: Site, cameras: Iterable[Camera], reason: str) -> View:
    """The first camera that is in free air and has the whole landmark in its frame, large and mostly unhidden."""
    corners, second_best = site.thing.box.corners(), []
    for camera in cameras:
        if not (camera.contains(corners) and site.world.airspace.is_clear(np.array(camera.position))):
            continue
        sight = site.world.renderer.sight(camera, site.thing)
        if sight.box and sight.pixels >= MIN_AREA * camera.width * camera.height:
            x1, y1, x2, y2 = sight.box
            if min(x2 - x1, (y2 - y1) * camera.height / camera.width) >= MIN_SIDE:
                box = round(x1, 4), round(y1, 4), round(x2, 4), round(y2, 4)
                view = View(camera, box, sight.pixels, round(sight.share, 3))
                if sight.share >= MIN_SHARE:
                    return view
                if site.is_real and sight.share >= MIN_SHARE_IN_TERRACE:
                    second_best.append(view)
    if second_best:
        return max(second_best, key=lambda view: view.share)
    raise Dropped(reason)
