"""The shape of a landmark that has no mesh: from boxes drawn in photos, from a 3D box, and from sparse points."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from dualcog_sim.camera import Camera
from dualcog_sim.errors import SceneError
from dualcog_sim.footage.blob import Blob, Tangents, extent_of, overlap
from dualcog_sim.footage.photo import PosedPhoto
from dualcog_sim.footage.views import project, rays
from dualcog_sim.geometry import Array, OrientedBox, as_point, turn_about_z
from dualcog_sim.render.renderer import Sight

ROUNDING = {"building": (0.1, 0.3), "vehicle": (0.2, 0.4), "vegetation": (0.9, 0.8)}
"""How round the objects of a category usually are, from above and from the side."""
_LEAST_PARALLAX_DEG = 8
_LEAST_AGREEMENT = 0.5
_FEW_POINTS, _ENOUGH_POINTS, _DENSE_POINTS = 12, 40, 300
_POINTS_WEIGHT = 0.5  # beside the IoU of a shape with the drawn boxes
_LEAST_SPAN = 0.6  # of its box, in each direction, which an object's points must fill to give its shape
_GRID = 16
_MOST_POINTS = 100_000


def blob_from_boxes(drawn: Sequence[tuple[PosedPhoto, Array]], rounding: tuple[float, float], points: Array) -> Blob:
    """The blob that fits boxes in two or more photos, in their stored pixels. Raises `SceneError` if none does.

    Shapes of many yaws fit the same boxes, so the sparse points choose among those, and give the top and the ground.
    """
    corners = [rays(photo, box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)) for photo, box in drawn]
    if not np.isfinite(corners).all():
        raise SceneError("a box lies where its photo's lens has no direction; draw it in another photo")
    eyes, axes = np.array([photo.camera.position for photo, _ in drawn]), _unit(np.sum(corners, 1))
    if min(first @ second for first, second in combinations(axes, 2)) > np.cos(np.radians(_LEAST_PARALLAX_DEG)):
        raise SceneError("its boxes are in photos that see it from one direction; draw one from another side")
    across = np.eye(3) - axes[:, :, None] * axes[:, None]
    centre = np.linalg.solve(across.sum(0), np.einsum("nij,nj->i", across, eyes))
    sides = [np.linalg.norm(np.diff(four[:3], axis=0), axis=1).mean() for four in corners]
    width_m = float(np.median(sides * np.linalg.norm(eyes - centre, axis=1)))
    tangents = [Tangents(eye, _normals(four, axis)) for eye, four, axis in zip(eyes, corners, axes, strict=True)]

    points = points[np.linalg.norm(points[:, :2] - centre[:2], axis=1) < width_m]

    def fitted(yaw_deg: float) -> Blob:
        blob = Blob(OrientedBox(as_point(centre), (width_m, 0.7 * width_m, 0.5 * width_m), yaw_deg), rounding)
        blob = blob.fitted(tangents, rounds=False)
        return blob.fitted([*tangents, *_top_and_ground(blob.box, points)], rounds=False)

    def agreement(blob: Blob) -> float:
        return min(overlap(np.nan_to_num(extent_of(project(photo, blob.surface())[0])), box) for photo, box in drawn)

    rated = {blob: agreement(blob) for blob in map(fitted, range(0, 180, 12))}
    if max(rated.values()) < _LEAST_AGREEMENT:
        raise SceneError("its boxes do not show one object; check that each is around the whole of the same one")
    return max(rated, key=lambda blob: rated[blob] + _POINTS_WEIGHT * _raised_share(blob.box, points))


def _top_and_ground(box: OrientedBox, points: Array) -> list[Tangents]:
    """Level planes through the highest points over a box's footprint and through the ground, if there are enough."""
    own = points[_is_over(box, points, 0.8), 2]
    if len(own) < _FEW_POINTS:
        return []
    levels_m = (np.percentile(own, 95), 1), (np.percentile(points[:, 2], 15), -1)
    return [Tangents(np.array([0, 0, level_m]), np.array([[0.0, 0, sign]])) for level_m, sign in levels_m]


def _raised_share(box: OrientedBox, points: Array) -> float:
    """The raised points over a box's footprint less those on the ground, as a share of all the points."""
    if len(points) < 2 * _FEW_POINTS:
        return 0
    ground_m, top_m = np.percentile(points[:, 2], (15, 95))
    votes = np.where(points[:, 2] > ground_m + 0.3 * (top_m - ground_m), 1, -2)
    return float(votes[_is_over(box, points, 1)].sum() / len(points)) if top_m - ground_m > 0.1 * box.diagonal_m else 0


def _is_over(box: OrientedBox, points: Array, share: float) -> Array:
    return np.asarray((np.abs(box.local(points)[:, :2]) < share * np.divide(box.size[:2], 2)).all(1))


def tangents_of(eye: Array, outline: Array) -> Tangents:
    """Sixteen planes through the eye that touch an outline of rays."""
    axis = _unit(outline.mean(0))
    basis = np.linalg.svd(axis[None])[2][1:]
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    outwards = np.column_stack([np.cos(angles), np.sin(angles)]) @ basis
    reaches = (outline / (outline @ axis)[:, None] @ outwards.T).max(0)
    return Tangents(eye, _unit(outwards - reaches[:, None] * axis))


def hull_in(box: OrientedBox, points: Array) -> Array | None:
    """The shape that the sparse points in a 3D box give, down to the ground, or None if they are too few to tell.

    Points miss an object's extremes, so unless they are dense the shape is stretched to the sides of the box.
    """
    local, half = box.local(points), np.divide(box.size, 2)
    around = local[(np.abs(local[:, :2]) < 1.5 * half[:2] + 2).all(1), 2]
    floor_m = max(-half[2], float(np.percentile(around, 10))) if len(around) else -half[2]
    own = local[(np.abs(local) <= 1.05 * half).all(1) & (local[:, 2] > floor_m + max(0.3, 0.1 * box.size[2]))]
    if len(own) < _ENOUGH_POINTS:
        return None
    gaps_m = KDTree(own).query(own, [3])[0][:, 0]
    own = own[gaps_m <= 4 * np.median(gaps_m) + 1e-6]
    own = np.vstack([own, np.column_stack([own[:, :2], np.full(len(own), floor_m)])])
    (low, high), wanted = (own.min(0), own.max(0)), np.array([*-half[:2], floor_m])
    if (high - low < _LEAST_SPAN * (half - wanted)).any():
        return None
    if len(own) < 2 * _DENSE_POINTS:
        own = wanted + (own - low) / (high - low) * (half - wanted)
    return np.asarray(own[ConvexHull(own, qhull_options="QJ").vertices] @ turn_about_z(box.yaw_deg) + box.center)


def unhidden_share(eye: Array, hull: Array, box: OrientedBox, points: Array) -> float:
    """Estimate how much of a shape is seen from `eye`. Each part of it is judged by the nearest sparse point there."""
    camera = Camera.aimed(eye, box.center)
    outline, depths_m = camera.project(hull)
    if depths_m.min() <= 0 or not len(points):
        return 1.0
    low, high = outline.min(0), outline.max(0)
    places, own_m = camera.project(points)
    places = (places - low) / (high - low)
    is_near = (own_m > 0) & (np.abs(places - 0.5) < 0.6).all(1)
    places, own_m, points = places[is_near], own_m[is_near], points[is_near]
    is_over_ground = points[:, 2] > box.center[2] - 0.3 * box.size[2] + 0.5
    hides = (own_m < depths_m.mean()) & is_over_ground & ~box.grown(0.5 + 0.1 * box.diagonal_m).holds(points)
    if hides.sum() < 3:
        return 1.0
    edges = ConvexHull((outline - low) / (high - low), qhull_options="QJ").equations
    grid = (np.indices((_GRID, _GRID)).reshape(2, -1).T + 0.5) / _GRID
    grid = grid[(grid @ edges[:, :2].T + edges[:, 2] <= 0).all(1)]
    to_hiding = KDTree(places[hides]).query(grid)[0]
    to_others = KDTree(np.vstack([places[~hides], (9, 9)])).query(grid)[0]
    # Points behind an obstacle were seen from elsewhere, so they count only where they are far nearer.
    return float(1 - ((to_hiding < 0.2) & (to_hiding < 2 * to_others + 0.05)).mean())


def sight_of(camera: Camera, hull: Array) -> Sight:
    """How much of a shape lies in a camera's picture, if nothing hides it."""
    import cv2

    pixels, depths_m = camera.project(hull)
    size, pixels = np.array([camera.width, camera.height]), pixels[depths_m > 0.1]
    if len(pixels) < 3 or (pixels.max(0) <= 0).any() or (pixels.min(0) >= size).any():
        return Sight()
    frame = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    outline = cv2.convexHull(pixels.clip(-1e5, 1e5).astype(np.float32))
    area, inside = cv2.intersectConvexConvex(outline, frame.astype(np.float32))
    if area < 1:
        return Sight()
    x1, y1, x2, y2 = (extent_of(inside.reshape(-1, 2)) / np.tile(size, 2)).tolist()
    return Sight(round(area), 1.0, (x1, y1, x2, y2))


def thinned(points: Array) -> Array:
    """Few enough of the sparse points for a quick test of occlusion."""
    return points[:: 1 + len(points) // _MOST_POINTS]


def convex_outline(pixels: Array) -> Array:
    """The corners of the convex hull of these pixels, in order."""
    return np.asarray(pixels[ConvexHull(pixels, qhull_options="QJ").vertices])


def _normals(corners: Array, axis: Array) -> Array:
    normals = _unit(np.cross(corners, np.roll(corners, -1, 0)))
    return np.asarray(-np.sign(normals @ axis)[:, None] * normals)


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
