"""Project between the world and a photo, and cut level pinhole views out of it."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from dualcog_sim.camera import Camera
from dualcog_sim.footage.photo import PosedPhoto
from dualcog_sim.geometry import Array
from dualcog_sim.places.source import reporting_damage

_STEPS = np.linspace(0, 1, 24, endpoint=False)
_SIDES = [(_STEPS, 0 * _STEPS), (1 + 0 * _STEPS, _STEPS), (1 - _STEPS, 1 + 0 * _STEPS), (0 * _STEPS, 1 - _STEPS)]
_BORDER = np.concatenate(_SIDES, axis=1).T
_GRID = np.mgrid[0:1:5j, 0:1:5j].reshape(2, -1).T
_ROUNDING_PX = 1e-3
_CELL_PX = 8  # a warp is computed exactly once in each such square, and interpolated between


def project(photo: PosedPhoto, points: Array) -> tuple[Array, Array]:
    """Return the stored pixels on which world points land, and whether each point is inside the photo.

    A pixel is NaN if its point is behind the camera, or so far off the axis that distortion would fold it back in.
    Occlusion is not tested.
    """
    offsets = np.asarray(points, float) - photo.camera.position
    pixels = photo.lens.pixels(offsets.reshape(-1, 3) @ photo.rotation.T).reshape(*offsets.shape[:-1], 2)
    return pixels, _is_inside(photo, pixels)


def rays(photo: PosedPhoto, pixels: Array) -> Array:
    """Return the unit direction in the world of each stored pixel. It is NaN where the lens model has no inverse."""
    pixels = np.asarray(pixels, float)
    return np.asarray(photo.lens.directions(pixels.reshape(-1, 2)) @ photo.rotation).reshape(*pixels.shape[:-1], 3)


def covers(photo: PosedPhoto, camera: Camera) -> bool:
    """Whether the photo holds all that a pinhole camera at its position would see."""
    return bool(_is_inside(photo, _sources(photo, camera, _BORDER * (camera.width, camera.height))).all())


def may_cover(photo: PosedPhoto, camera: Camera, gazes_deg: Array) -> Array:
    """A quick `covers` for a level camera at many yaws and pitches, which tests only its corners."""
    yaw, pitch = np.radians(gazes_deg).T
    right = np.column_stack([np.sin(yaw), -np.cos(yaw), 0 * yaw])
    forward = np.column_stack([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)])
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (camera.width, camera.height) / 2 / camera.lens.fx
    directions = forward[:, None] + corners @ np.stack([right, np.cross(forward, right)], 1)
    return np.asarray(project(photo, directions + photo.camera.position)[1].all(1))


def level_pose(photo: PosedPhoto) -> Array:
    """The x, y, z, yaw and pitch of the camera without roll that looks where the photo does."""
    _, down, forward = photo.rotation
    steepness = np.clip((-forward[2] - 0.82) / 0.16, 0, 1)  # straight down, the heading is the picture's top
    heading = forward[:2] - steepness * down[:2]
    ahead = forward[:2] @ heading / max(np.linalg.norm(heading), 1e-9)
    angles = math.atan2(heading[1], heading[0]), math.atan2(forward[2], ahead)
    return np.array([*photo.camera.position, *np.degrees(angles)])


def sampling(photo: PosedPhoto, camera: Camera) -> tuple[float, float]:
    """The fewest and the most stored pixels along one pixel of a view. Below 1, the view is an enlargement."""
    grid = _GRID * (camera.width, camera.height)
    here, right, below = (_sources(photo, camera, grid + step) for step in ((0, 0), (1, 0), (0, 1)))
    lengths = np.linalg.norm([right - here, below - here], axis=2)
    lengths = lengths[np.isfinite(lengths)]
    return (float(lengths.min()), float(lengths.max())) if len(lengths) else (1.0, 1.0)


def level_view(photo: PosedPhoto, camera: Camera) -> Image.Image:
    """The anti-aliased RGB picture that a pinhole camera at the photo's position would take. See `covers` first."""
    wanted_px = max(photo.camera.width, photo.camera.height) * _reduction(photo, camera)
    return Image.fromarray(warped(photo, stored_pixels(photo.path, math.ceil(wanted_px)), camera))


def warped(photo: PosedPhoto, pixels: Array, camera: Camera) -> Array:
    """`level_view` of an array, such as a video's frame, that holds the whole photo at any size."""
    import cv2

    stored = np.array([photo.camera.width, photo.camera.height])
    if (size := np.ceil(stored * _reduction(photo, camera)).astype(int))[0] * 1.5 < pixels.shape[1]:
        pixels = cv2.resize(pixels, tuple(map(int, size)), interpolation=cv2.INTER_AREA)
    scale = np.array(pixels.shape[1::-1]) / stored
    samples = int(np.clip(math.ceil(sampling(photo, camera)[1] * scale[0] / 1.25), 1, 4))
    large = camera.enlarged(samples)
    # One more cell all round, because resizing repeats the outermost values.
    rows, columns = (_cell_centres(length) for length in (large.height, large.width))
    centres = np.dstack(np.meshgrid(columns, rows))
    sources = _sources(photo, large, centres.reshape(-1, 2)).reshape(centres.shape) * scale - 0.5
    coarse = np.nan_to_num(sources, nan=-1).astype(np.float32)
    fine = cv2.resize(coarse, None, fx=_CELL_PX, fy=_CELL_PX, interpolation=cv2.INTER_LINEAR)
    fine = fine[_CELL_PX : _CELL_PX + large.height, _CELL_PX : _CELL_PX + large.width]
    view = cv2.remap(pixels, fine, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(view, (camera.width, camera.height), interpolation=cv2.INTER_AREA))


def stored_pixels(path: Path, at_least_px: int | None = None) -> Array:
    """A photo's RGB pixels, without its EXIF turn. A JPEG may come smaller, with a long side of `at_least_px`."""
    with reporting_damage(path, "photo"), Image.open(path) as image:
        size = np.array(image.size)
        # A size that the decoder would round up would shift the picture by a part of a pixel.
        steps = (step for step in (8, 4, 2) if size.max() >= step * (at_least_px or math.inf))
        if step := next((step for step in steps if not (size % step).any()), 0):
            image.draft("RGB", (image.width // step, image.height // step))
        if image.mode.startswith("I;16"):  # converting would clip it to white
            return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, axis=2)
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _cell_centres(length: int) -> Array:
    return (np.arange(-1, math.ceil(length / _CELL_PX) + 1) + 0.5) * _CELL_PX


def _reduction(photo: PosedPhoto, camera: Camera) -> float:
    """The share of its size at which the photo still has enough pixels for a sharp view."""
    return min(1.0, 1.5 / sampling(photo, camera)[0])


def _sources(photo: PosedPhoto, camera: Camera, pixels: Array) -> Array:
    """The stored pixels that these pixels of a view show."""
    to_photo = photo.rotation @ np.linalg.inv(camera.projection())
    return photo.lens.pixels(pixels @ to_photo[:, :2].T + to_photo[:, 2])


def _is_inside(photo: PosedPhoto, pixels: Array) -> Array:
    far_corner = photo.camera.width + _ROUNDING_PX, photo.camera.height + _ROUNDING_PX
    return np.asarray(((pixels >= -_ROUNDING_PX) & (pixels <= far_corner)).all(-1))
