"""Turn paths into one pose for each frame, within the limits of a fast drone. A pose is x, y, z, yaw and pitch."""

import math

import numpy as np
from scipy.interpolate import CubicSpline, PPoly
from scipy.ndimage import gaussian_filter1d

from dualcog_builder.landmarks.moves import APPROACH, DEPART, MAPPING, Move
from dualcog_builder.landmarks.records import FPS
from dualcog_sim.geometry import Array, Point, wrapped_deg, yaw_pitch_deg
from dualcog_sim.seeds import Rng

MAX_SPEED_MPS = 25.0
MAX_ACCELERATION_MPS2 = 18.0
MAX_TURN_DEG_S = 120.0

# Plans keep inside the limits, since speeding up and cornering add, and so do yaw and pitch.
_ALONG_MPS2, _ACROSS_MPS2, _TURN_DEG_S = 11.5, 12.5, 114.0
STEP_M = 0.25
_CORNER_M = 1.5
_FORWARD_PITCH_DEG, _MAPPING_PITCH_DEG = -15.0, -70.0


def rounded(corners: Array) -> Array:
    """Return evenly spaced points along a polyline, with its corners smoothed and its two ends unchanged."""
    reached_m = _distances_m(corners)
    even_m = np.linspace(0, reached_m[-1], math.ceil(reached_m[-1] / STEP_M) + 1)
    points = np.column_stack([np.interp(even_m, reached_m, axis) for axis in corners.T])
    margin = int(5 * _CORNER_M / STEP_M)
    extended = np.pad(points, ((margin, margin), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(gaussian_filter1d(extended, _CORNER_M / STEP_M, axis=0)[margin:-margin])


def flown(path: Array, move: Move, target: Point, cruise_mps: float) -> Array:
    """Return the poses that fly the path from rest to rest, as fast as the limits allow."""
    reached_m = _distances_m(path)
    tangents = np.gradient(path, reached_m, axis=0)
    gaze = _gaze(path, tangents, move, target)
    bend, swing = (np.linalg.norm(np.gradient(v, reached_m, axis=0), axis=1).clip(1e-9) for v in (tangents, gaze))
    squared = np.minimum(np.minimum(_ACROSS_MPS2 / bend, (_TURN_DEG_S / swing) ** 2), cruise_mps**2)
    squared[[0, -1]] = 0
    gain = 2 * _ALONG_MPS2 * reached_m
    squared = np.minimum.accumulate(squared - gain) + gain
    speeds = np.sqrt((np.minimum.accumulate((squared + gain)[::-1])[::-1] - gain).clip(0))
    spans_s = 2 * np.diff(reached_m) / (speeds[1:] + speeds[:-1])
    times_s = np.concatenate([[0], np.cumsum(spans_s)])
    progress_m = PPoly(np.array([np.diff(speeds) / spans_s / 2, speeds[:-1], reached_m[:-1]]), times_s)
    frame_times_s = np.linspace(0, times_s[-1], math.ceil(times_s[-1] * FPS) + 1)
    return np.asarray(CubicSpline(reached_m, np.hstack([path, gaze]))(progress_m(frame_times_s)))


def replayed(path: Array, move: Move, target: Point) -> Array:
    """Return the poses of a real path that has a point for each frame. A log's headings are not trusted."""
    steps = np.gradient(path, axis=0)
    is_straight = move.kind in (APPROACH, DEPART, "sky_rise")
    tangents = (path[-1:] - path[0]).repeat(len(path), 0) if is_straight else gaussian_filter1d(steps, FPS, axis=0)
    return np.hstack([path, gaussian_filter1d(_gaze(path, tangents, move, target), FPS / 2, axis=0, mode="nearest")])


def _gaze(path: Array, tangents: Array, move: Move, target: Point) -> Array:
    """The camera's yaw and pitch at each point, without jumps."""
    yaw_deg, pitch_deg = yaw_pitch_deg(target - path if move.tracks else tangents)
    if not move.tracks:
        pitch_deg[:] = _MAPPING_PITCH_DEG if move.kind == MAPPING else _FORWARD_PITCH_DEG
    return np.column_stack([np.unwrap(yaw_deg, period=360), pitch_deg])


def hovered(pose: Array, gaze: Array, hold_s: float) -> Array:
    """Return the poses after `pose` in which the drone hovers, turns its camera to `gaze`, and holds it there."""
    change = np.array([0, 0, 0, wrapped_deg(gaze[0] - pose[3]), gaze[1] - pose[4]])
    frames = math.ceil(1.5 * np.linalg.norm(change) / _TURN_DEG_S * FPS)  # easing makes the peak 1.5 times the mean
    shares = np.concatenate([np.linspace(0, 1, frames + 1)[1:], np.ones(round(hold_s * FPS))])[:, None]
    return np.asarray(pose + change * shares**2 * (3 - 2 * shares))


def shaken(poses: Array, shake_deg: float, rng: Rng) -> Array:
    """Return the poses with a quick, random tremble of yaw and pitch whose standard deviation is `shake_deg`."""
    tremble = gaussian_filter1d(rng.standard_normal((len(poses), 2)), 1, axis=0)
    return np.hstack([poses[:, :3], poses[:, 3:] + shake_deg * tremble / tremble.std(0)])


def within_limits(poses: Array) -> bool:
    """Whether the poses keep to the limits of speed, acceleration and rate of turn."""

    def peak(changes: Array) -> float:
        return float(np.linalg.norm(changes, axis=1).max())

    turns = wrapped_deg(np.diff(poses[:, 3:], axis=0))
    return (
        peak(np.diff(poses[:, :3], axis=0)) * FPS <= MAX_SPEED_MPS
        and peak(np.diff(poses[:, :3], 2, axis=0)) * FPS**2 <= MAX_ACCELERATION_MPS2
        and peak(turns) * FPS <= MAX_TURN_DEG_S
    )


def _distances_m(points: Array) -> Array:
    """The distance along the path to each of its points."""
    return np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
