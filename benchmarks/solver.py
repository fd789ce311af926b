"""Answer the image tasks by geometry, to prove that an item's own pictures settle its answer.

The solver gets the question, the reference's red box, each picture's depths, and the pixels that match between the
reference and each other picture. It gets no pose, no instance mask, no colour and nothing outside the pictures.
"""

import re
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from dualcog_builder.planning.routes import GroundPlan
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, wrapped_deg, yaw_pitch_deg
from dualcog_tasks.data.answer import Box
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import Question
from dualcog_tasks.scorers.overlap import box_iou

_FAR_M = 250
_LEAST_MATCHES = 30
_HIGH_M = 1.2  # above the ground
_FIRST_MOVE_M = 12  # on a grid of metres, a shorter one gives too coarse a bearing


@dataclass(frozen=True)
class Evidence:
    """What a perfect eye would know of an item's pictures. The reference is the first."""

    reference_box: Box
    depths_m: list[Array]
    matches: list[tuple[Array, Array]]  # for each other picture: flat indices of pixels in the reference, and in it


def evidence_of(cameras: list[Camera], depths_m: list[Array], reference_box: Box) -> Evidence:
    """Find the true matches, to the nearest pixel. The cameras are used here, and are not passed on."""
    near = np.flatnonzero(depths_m[0].ravel() < _FAR_M)[::7]
    points, matches = cameras[0].unproject(depths_m[0].clip(max=_FAR_M)).reshape(-1, 3)[near], []
    for camera, seen_m in zip(cameras[1:], depths_m[1:], strict=True):
        pixels, own_m = camera.project(points)
        inside = (own_m > 0) & (pixels >= 0).all(1) & (pixels < (camera.width, camera.height)).all(1)
        there = pixels[inside].astype(int) @ (1, camera.width)
        unhidden = abs(seen_m.ravel()[there] - own_m[inside]) < 0.01 * own_m[inside]
        matches.append((near[inside][unhidden], there[unhidden]))
    return Evidence(reference_box, depths_m, matches)


@dataclass(frozen=True)
class _Located:
    """A picture's camera and points, in a level frame whose origin is the reference's camera."""

    eye: Array
    heading_deg: float
    points: Array


def solve(question: Question, evidence: Evidence) -> str:
    """Return the id of the option that the geometry gives."""
    reference = _levelled(evidence.depths_m[0])
    landmark = _landmark_points(reference, evidence.reference_box)
    centre = (landmark.min(0) + landmark.max(0)) / 2
    others = [_located(reference, *pair) for pair in zip(evidence.depths_m[1:], evidence.matches, strict=True)]

    def orbit_deg(view: _Located) -> float:
        return float(yaw_pitch_deg(-centre)[0] - yaw_pitch_deg(view.eye - centre)[0])

    if orbit := re.search(r"fly (\d+) degrees (counter)?clockwise", question.prompt):
        wanted_deg = int(orbit[1]) * (-1 if orbit[2] else 1)
        misses = [abs(wrapped_deg(orbit_deg(view) - wanted_deg)) if view else 999 for view in others]
        return question.options[int(np.argmin(misses))].id
    if not (query := others[0]):
        return ""
    if "On which side of the landmark" in question.prompt:
        side = re.search(r"from its (\S+) side", question.prompt)
        clockwise_deg = 45 * DIRECTIONS.index(side[1]) + orbit_deg(query)
    elif "shortest safe route" in question.prompt:
        clockwise_deg = query.heading_deg - _route_deg(query, reference, landmark)
    else:
        clockwise_deg = query.heading_deg - float(yaw_pitch_deg(centre - query.eye)[0])
    return min(question.options, key=lambda o: abs(wrapped_deg(45 * DIRECTIONS.index(o.label) - clockwise_deg))).id


def _points(depths_m: Array, pitch_deg: float = 0) -> Array:
    """Each pixel's point, as seen by a camera at the origin that faces +x with this pitch."""
    return Camera((0, 0, 0), 0, pitch_deg, *depths_m.shape[::-1]).unproject(depths_m.clip(max=_FAR_M).astype(float))


def _levelled(depths_m: Array) -> Array:
    """The reference's points, turned so that the commonest surface is level."""
    points = _points(depths_m)[::4, ::4]
    x, y, z = np.moveaxis(np.cross(np.diff(points, axis=0)[:, 1:], -np.diff(points, axis=1)[1:]), -1, 0)
    pitches_deg = np.degrees(np.arctan2(-x, -z))
    is_floor = (abs(y) < 0.1 * np.hypot(x, z)) & (pitches_deg > -85) & (pitches_deg < 20) & (points[1:, 1:, 0] < 120)
    return _points(depths_m, float(np.median(pitches_deg[is_floor])))


def _located(reference: Array, depths_m: Array, matches: tuple[Array, Array]) -> _Located | None:
    """Place a picture by the rigid motion that best carries its matched points onto the reference's."""
    if len(matches[0]) < _LEAST_MATCHES:
        return None
    points = _points(depths_m).reshape(-1, 3)
    there, here = reference.reshape(-1, 3)[matches[0]], points[matches[1]]
    turn, _ = Rotation.align_vectors(there - there.mean(0), here - here.mean(0))
    eye = there.mean(0) - turn.apply(here.mean(0))
    leftwards_deg = float(yaw_pitch_deg(turn.apply((0, 1, 0)))[0])  # steadier than the axis, if that points down
    return _Located(eye, leftwards_deg - 90, turn.apply(points) + eye)


def _raised(points: Array, corner: Array, cell_m: float, side: int) -> tuple[Array, Array, Array]:
    """Return each point's cell in a grid, whether it lies in the grid, and whether well above the ground near it."""
    cells = np.floor((points[:, :2] - corner) / cell_m).astype(int)
    inside = ((cells >= 0) & (cells < side)).all(1)
    lowest_m, cells = np.full((side, side), np.inf), cells.clip(0, side - 1)
    np.minimum.at(lowest_m, tuple(cells[inside].T), points[inside, 2])
    ground_m = ndimage.grey_opening(lowest_m, 17)
    return cells, inside, inside & (points[:, 2] > ground_m[tuple(cells.T)] + _HIGH_M)


def _landmark_points(reference: Array, box: Box) -> Array:
    """The points of the object that fits the red box best, of those that stand apart on the ground."""
    height, width, _ = reference.shape
    x1, y1, x2, y2 = np.multiply(box, (width, height, width, height)).round().astype(int)
    middle, points = np.median(reference[y1:y2, x1:x2].reshape(-1, 3), 0), reference.reshape(-1, 3)
    cells, _, is_high = _raised(points, middle[:2] - 50, 1, 100)
    taken = np.zeros((100, 100), bool)
    taken[tuple(cells[is_high].T)] = True
    objects = (ndimage.label(taken, np.ones((3, 3)))[0][tuple(cells.T)] * is_high).reshape(height, width)
    extents = ndimage.find_objects(objects)

    def fit(number: int) -> float:
        rows, columns = extents[number - 1]
        return box_iou((columns.start / width, rows.start / height, columns.stop / width, rows.stop / height), box)

    within = objects[y1:y2, x1:x2]
    return reference[y1:y2, x1:x2][within == max(np.unique(within[within > 0]).tolist(), key=fit, default=0)]


def _route_deg(query: _Located, reference: Array, landmark: Array) -> float:
    """The bearing at which the shortest route sets off, on a plan of what the two pictures show."""
    corner, side = landmark[:, :2].mean(0) - 80, 160
    cells, _, is_high = _raised(np.vstack([query.points, reference.reshape(-1, 3)]), corner, 1, side)
    blocked, goal = np.zeros((2, side, side), bool)
    blocked[tuple(cells[is_high].T)] = True
    goal[tuple((landmark[:, :2] - corner).astype(int).clip(0, side - 1).T)] = True
    plan = GroundPlan(corner, 1, blocked, ndimage.binary_dilation(goal, iterations=2))
    start = query.eye[None, :2]
    return float(plan.first_bearings_deg(start, _FIRST_MOVE_M)[0]) if np.isfinite(plan.length_m(start)).all() else 0.0
