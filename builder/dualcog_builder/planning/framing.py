"""Estimate, for many poses at once, what each would show. This is far quicker than rendering, and less exact.

A pose is x, y, z, yaw and pitch.
"""

import numpy as np

from dualcog_sim.camera import Camera, focal_length_px
from dualcog_sim.clearance import Airspace
from dualcog_sim.geometry import Array, as_point
from dualcog_tasks.data.item import Size

_STEP_M = 0.7  # under the side of a cell of the airspace


def from_camera(poses: Array, points: Array) -> tuple[Array, Array, Array]:
    """How far to the right, how far up and how deep each point lies from each pose. The two arrays broadcast."""
    (x, y, z), yaw, pitch = np.moveaxis(points - poses[..., :3], -1, 0), *np.moveaxis(np.radians(poses[..., 3:]), -1, 0)
    ahead = x * np.cos(yaw) + y * np.sin(yaw)
    aside = x * np.sin(yaw) - y * np.cos(yaw)
    return aside, z * np.cos(pitch) - ahead * np.sin(pitch), ahead * np.cos(pitch) + z * np.sin(pitch)


def in_picture(poses: Array, points: Array, size: Size) -> tuple[Array, Array, Array]:
    """Each point's place in each pose's picture, from -1 to 1 rightwards and upwards, and its depth.

    A point behind the camera gets a place far outside the picture.
    """
    aside, up, depth = from_camera(poses, points)
    scale = 2 * focal_length_px(size[0]) / np.maximum(depth, 1e-6)
    return aside * scale / size[0], up * scale / size[1], depth


def camera_at(pose: Array, size: Size) -> Camera:
    rounded = pose.round(3)
    return Camera(as_point(rounded), float(rounded[3]), float(rounded[4]), *size)


def is_hidden(airspace: Airspace, eyes: Array, points: Array, spared_m: float) -> Array:
    """Whether anything may stand between each eye and its point, except within `spared_m` of the point horizontally.

    The airspace counts the room under a tree as solid, so this errs towards hidden.
    """
    rays = eyes - points
    lengths_m = np.linalg.norm(rays[..., :2], axis=-1, keepdims=True).clip(1e-6)
    shares = (np.arange(spared_m, max(spared_m, lengths_m.max()) + _STEP_M, _STEP_M) / lengths_m).clip(max=1)
    samples = points[..., None, :] + shares[..., None] * rays[..., None, :]
    return np.asarray((airspace.top_m(samples) > samples[..., 2]).any(-1))
