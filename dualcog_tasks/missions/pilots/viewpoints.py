"""Places from which a side of a target can be inspected."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from dualcog_sim.camera import Camera, focal_length_px
from dualcog_sim.geometry import Array, turn_about_z
from dualcog_tasks.missions import rules
from dualcog_tasks.missions.goals import Inspect
from dualcog_tasks.missions.pilots.routes import Router
from dualcog_tasks.missions.record import FRAME_SIZE
from dualcog_tasks.missions.scene import MissionScene

_LEAST_RANGE_M = 14


def viewpoints(scene: MissionScene, goal: Inspect, router: Router) -> Iterator[Array]:
    """Yield the positions from which a photograph would meet an `inspect` goal.

    Each has a margin on every threshold, because the wind will not let the drone stay on it.
    """
    mission, target = scene.mission, scene.mission.targets[goal.target]
    for elevation_deg, span, aside_deg in product((42, 30, 50), (0.3, 0.45), (0, 12, -12)):
        range_m = max(_LEAST_RANGE_M, target.box.diagonal_m * focal_length_px(1) / span)
        outwards = np.array([math.cos(math.radians(elevation_deg)), 0, math.sin(math.radians(elevation_deg))])
        eye = target.center + range_m * outwards @ turn_about_z(target.bearing_deg(goal.side) + aside_deg)
        is_free = router.safe_height_m(eye[:2], eye[:2]) < eye[2] < mission.ground_m + mission.ceiling_m - 1
        if is_free and not router.is_barred(eye[None, :2])[0]:
            sight = scene.sight(Camera.aimed(eye, target.center, FRAME_SIZE), goal.target, 0)
            if sight.pixels > 1.5 * rules.INSPECTED_AREA * math.prod(FRAME_SIZE) and sight.share > 0.85:
                yield eye
