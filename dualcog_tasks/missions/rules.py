"""The thresholds of success, and the tests of a single photograph."""

import numpy as np

from dualcog_sim.geometry import Array, wrapped_deg, yaw_pitch_deg
from dualcog_tasks.missions.goals import Inspect
from dualcog_tasks.missions.mission import Briefing
from dualcog_tasks.missions.record import Photo, Pose, Shown

RADIUS_M, NEAR_MISS_M = 0.5, 2.0  # of a drone, and of the room that it must keep
LEVEL_MPS2, BRAKING_M = 3.0, 5  # with inertia: the most acceleration, and about the way to stop from full speed
SEPARATION_M = 5.0  # between two drones
TO_LEAVE_S = 10  # a no-fly zone that is announced in flight
REACH_M = 5.0  # how near a target the middle of a photograph must be
SEEN_AREA = 0.003  # share of the frame that is enough to tell what a thing is, and which way it faces
FOUND_AREA = 0.001
FROM_ABOVE_DEG = -75
LEAST_PRECISION = 0.5
FOLLOWED_SHARE = 0.8
SIDE_DEG, STEEPEST_DEG, INSPECTED_AREA, INSPECTED_SHARE, TRIES = 30, 60, 0.01, 0.6, 2
ON_TOP_M = 1.5  # how far over its target's top a landed drone may be
TWO_SIDES_TRIES = 6
_AMPLE_AREA = 0.02


def miss_m(mission: Briefing, name: str, photo: Photo, time_s: float) -> float:
    """Return the level distance from the point in a photograph's middle to a target, or infinity if that is sky."""
    return float(mission.distances_m(name, np.array([photo.aim]), np.array([time_s]))[0]) if photo.aim else np.inf


def is_find(mission: Briefing, name: str, photo: Photo, time_s: float, *, from_above: bool) -> bool:
    """Whether a photograph is aimed at a target and shows it large enough, looking steeply down if `from_above`."""
    is_shown = name in photo.shown and photo.shown[name].area >= FOUND_AREA
    is_steep = photo.pitch_deg <= FROM_ABOVE_DEG or not from_above
    return is_shown and is_steep and miss_m(mission, name, photo, time_s) <= REACH_M


def is_inspection(mission: Briefing, goal: Inspect, photo: Photo, pose: Pose | Array, time_s: float) -> bool:
    """Whether a photograph shows the goal's target whole, large and mostly unhidden, from the side asked for."""
    center = mission.centers_at(goal.target, np.array([time_s]))[0]
    bearing_deg, elevation_deg = map(float, yaw_pitch_deg(np.array(pose[:3]) - center))
    off_side_deg = abs(wrapped_deg(bearing_deg - mission.targets[goal.target].bearing_deg(goal.side)))
    shown = photo.shown.get(goal.target)
    is_clear = shown is not None and shown.whole and shown.area >= INSPECTED_AREA and shown.share >= INSPECTED_SHARE
    return is_clear and off_side_deg <= SIDE_DEG and elevation_deg <= STEEPEST_DEG


def quality(shown: Shown) -> tuple[float, float]:
    """Return a photographed target's size and centring, each from 0 to 1."""
    return min(1.0, float(np.sqrt(shown.area / _AMPLE_AREA))), 1 - shown.off_centre
