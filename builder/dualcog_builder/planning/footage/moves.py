"""Say what a real manoeuvre is to one landmark, in the benchmark's words, if that is beyond doubt."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from dualcog_builder.landmarks.moves import APPROACH, DEPART, HANDED, MAPPING, Move
from dualcog_builder.planning.framing import from_camera
from dualcog_builder.tracks.manoeuvres import CLIMB, LINE, Manoeuvre
from dualcog_sim.geometry import Array, OrientedBox, wrapped_deg, yaw_pitch_deg

_OFF_CENTRE = 0.3  # of a lap's radius, by which the landmark may lie off its centre
_NEARER = 1.5  # times as near at one end of a line as at the other
_MISS_DEG = 30  # by which a line may miss the landmark, seen from its far end
_FOLLOWED_DEG, _ALONG_DEG, _MOSTLY = 15, 20, 0.9
_DOWNWARD_DEG = -50


def move_about(manoeuvre: Manoeuvre, poses: Array, box: OrientedBox) -> Move | None:
    """The manoeuvre with its camera mode, or None if it is not about this landmark, or the camera is in no one mode."""
    if not np.isfinite(poses).all() or not (kind := _kind_about(manoeuvre, poses[:, :3] - box.center)):
        return None
    aside, up, depth = from_camera(poses, np.array(box.center))
    follows = np.mean(np.degrees(np.arctan2(np.hypot(aside, up), depth)) < _FOLLOWED_DEG) >= _MOSTLY
    off_path_deg = wrapped_deg(yaw_pitch_deg(np.gradient(poses[:, :3], axis=0))[0] - poses[:, 3])
    looks_along = kind != CLIMB and np.mean(abs(off_path_deg) < _ALONG_DEG) >= (0.7 if kind == MAPPING else _MOSTLY)
    looks_along &= (np.median(poses[:, 4]) < _DOWNWARD_DEG) == (kind == MAPPING)
    return Move(kind, bool(follows), manoeuvre.clockwise) if follows or looks_along else None


def offered_beside(flown: Move, every: Iterable[Move]) -> tuple[Move, ...]:
    """The wrong options: the mirror image of the move, and one pair for each other kind that the video holds.

    A kind that was never flown would be wrong every time. The other camera mode is not offered, as both may be true.
    """
    families = {_family(move): move for move in (*every, flown)}
    moves = (one for move in families.values() for one in dict.fromkeys((move, _mirror(move))))
    return tuple(move for move in moves if move != flown)


def _kind_about(manoeuvre: Manoeuvre, path: Array) -> str:
    """The benchmark's name for a manoeuvre whose `path` is measured from the landmark, or ""."""
    distances_m = np.linalg.norm(path[:, :2], axis=1)
    if manoeuvre.kind == CLIMB:
        return CLIMB * bool(path[-1, 2] > max(distances_m[-1], 0) and path[-1, 2] > 1.5 * path[0, 2])
    if manoeuvre.kind == LINE:
        near, far = path[[0, -1], :2][np.argsort(distances_m[[0, -1]])]
        miss_deg = abs(np.angle(((far - near) @ (1, 1j)) / (far @ (1, 1j)), deg=True))
        is_aimed = miss_deg < _MISS_DEG and distances_m.min() > 0.9 * np.linalg.norm(near) - 1
        is_clear = is_aimed and np.linalg.norm(far) > _NEARER * np.linalg.norm(near)
        return "" if not is_clear else APPROACH if distances_m[0] > distances_m[-1] else DEPART
    assert manoeuvre.centre is not None
    radius_m = np.linalg.norm(manoeuvre.path[:, :2] - manoeuvre.centre, axis=1).mean()
    centre = manoeuvre.centre - (manoeuvre.path[:, :2].mean(0) - path[:, :2].mean(0))
    return manoeuvre.kind * bool(np.linalg.norm(centre) < _OFF_CENTRE * radius_m)


def _family(move: Move) -> str:
    return APPROACH if move.kind == DEPART else move.kind


def _mirror(move: Move) -> Move:
    """The other sense of rotation, or a line flown the other way. Other moves are their own mirror image."""
    if move.kind in HANDED:
        return replace(move, clockwise=not move.clockwise)
    return replace(move, kind={APPROACH: DEPART, DEPART: APPROACH}.get(move.kind, move.kind))
