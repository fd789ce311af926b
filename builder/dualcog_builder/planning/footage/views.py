"""Find level pinhole views of a landmark that can be cut out of its photos."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import ConvexHull

from dualcog_builder.landmarks.records import LandmarkView
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_builder.planning.framing import from_camera
from dualcog_builder.planning.quality import measured_flaws
from dualcog_builder.planning.views import MIN_AREA, MIN_SHARE, MIN_SIDE
from dualcog_sim.camera import Camera
from dualcog_sim.footage.photo import Outline
from dualcog_sim.footage.views import covers, level_view, may_cover, sampling
from dualcog_sim.geometry import wrapped_deg, yaw_pitch_deg
from dualcog_sim.render.flaws import Flaws
from dualcog_sim.seeds import Rng, shuffled
from dualcog_tasks.data.answer import Box
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.scorers.overlap import box_iou

FOVS_DEG = (72, 60, 50, 42, 35, 28, 22)
STEEPEST_DEG = 75
"""From higher above a landmark, a photo shows no side of it."""
_LEAST_AREA = 2 * MIN_AREA  # an estimated box is off by a few pixels, which must not matter
_LEAST_SAMPLING = 0.6  # of the photo's pixels to one of the view
_BORDER = 0.015  # of the picture, which the landmark keeps clear
_SAME_BOX, _ALIKE = 0.7, 0.7  # the IoU, and the correlation, of the landmark in a real view and in its rendered twin
_TRIES, _CHECKS = 600, 10
_MOST_SHOTS = 64
_ANY_HEADING_DEG = (-40, 40)  # further off, a steep view would seem to show another side


@dataclass(frozen=True, slots=True, eq=False)
class Shot:
    """A photo that shows one side of the landmark, and a level view of that."""

    outline: Outline
    clockwise_deg: float  # from the landmark's front to the camera, around the landmark
    view: LandmarkView

    def side(self, eighths: int = 1) -> tuple[str, float]:
        """The nearest of the sides that lie so many eighths of a turn apart, and how many degrees off it is."""
        nearest = round(self.clockwise_deg / (45 * eighths)) * eighths
        return DIRECTIONS[nearest % 8], abs(self.clockwise_deg - 45 * nearest)


def shots_of(site: CandidateSite) -> list[Shot]:
    """The landmark's usable photos. Raises `Dropped` with the cause if there is none."""
    assert site.world.footage
    subject, centre = site.world.footage.subjects[site.thing.instance_id - 1], site.thing.box.center
    outlines, is_checked = subject.outlines, site.world.footage.is_paired and not subject.is_in_geometry
    unhidden = [outline for outline in outlines if outline.share >= MIN_SHARE]
    oblique = [outline for outline in unhidden if -_aim_deg(outline, centre)[1] < STEEPEST_DEG]
    paired = [outline for outline in oblique if not is_checked or _likeness(site, outline) >= _ALIKE]
    shots: list[Shot] = []
    for outline in shuffled(site.rng("photos"), paired):
        if len(shots) < _MOST_SHOTS and (view := widest_view(site, outline, site.rng("view", outline.photo.name))):
            clockwise_deg = (site.thing.facing_deg - _aim_deg(outline, centre)[0] - 180) % 360
            shots.append(Shot(outline, clockwise_deg, view))
    causes = (
        (outlines, "no photo shows all of it"),
        (unhidden, "it is partly hidden in every photo"),
        (oblique, "every photo of it looks straight down on it"),
        (paired, "the geometry does not show it as the photos do"),
        (shots, "it is too small, too large or too near the edge in every photo"),
    )
    if cause := next((cause for found, cause in causes if not found), ""):
        raise Dropped(cause)
    return shots


def ring_of(shots: Sequence[Shot]) -> dict[str, LandmarkView]:
    """The largest view of each side that a photo shows."""
    best = {shot.side()[0]: shot.view for shot in sorted(shots, key=lambda shot: shot.view.pixels)}
    return {side: best[side] for side in DIRECTIONS if side in best}


def widest_view(site: CandidateSite, outline: Outline, rng: Rng) -> LandmarkView | None:
    """A view with about as much of the surroundings as the photo allows, and the landmark anywhere in it."""
    for fov_deg in FOVS_DEG:
        if view := level_view_of(site, outline, rng, fov_deg, _ANY_HEADING_DEG):
            return view
    return None


def level_view_of(
    site: CandidateSite,
    outline: Outline,
    rng: Rng,
    fov_deg: float,
    left_deg: tuple[float, float],
    least_aside_deg: float = 0,
) -> LandmarkView | None:
    """A random level view that the photo fills and that shows the whole landmark large enough, if there is one.

    On the map, the landmark lies to the left of its heading by an angle within `left_deg`. In the picture, it lies at
    least `least_aside_deg` from the middle, which is the stricter test for a camera that looks steeply down.
    """
    photo, (yaw_deg, pitch_deg) = outline.photo, _aim_deg(outline, site.thing.box.center)
    size = width, height = site.quality.still_size
    x, y, z = photo.camera.position
    aimed = Camera((round(x, 3), round(y, 3), round(z, 3)), yaw_deg, pitch_deg, *size, fov_deg)
    if sampling(photo, aimed)[0] < _LEAST_SAMPLING:
        return None
    turns_deg = rng.uniform((-left_deg[1], -0.4 * fov_deg), (-left_deg[0], 0.4 * fov_deg), (_TRIES, 2))
    gazes = (turns_deg + np.array([yaw_deg, pitch_deg])).round(2).clip((-np.inf, -89))
    aside, up, depth = from_camera(np.pad(gazes, ((0, 0), (3, 0)))[:, None], outline.rays)
    places = np.dstack([aside, -up]) * aimed.lens.fx / depth.clip(1e-9)[..., None] / size + 0.5
    boxes = np.hstack([places.min(1), places.max(1)]).round(4)
    is_framed = (abs(boxes - 0.5) < 0.5 - _BORDER).all(1) & (np.ptp(places, axis=1) * size >= MIN_SIDE * width).all(1)
    is_framed &= abs(boxes[:, 0] + boxes[:, 2] - 1) * width / 2 >= aimed.lens.fx * math.tan(
        math.radians(least_aside_deg)
    )
    for row in np.flatnonzero(is_framed)[may_cover(photo, aimed, gazes[is_framed])][:_CHECKS]:
        camera = replace(aimed, yaw_deg=float(gazes[row, 0]), pitch_deg=float(gazes[row, 1]))
        (x1, y1, x2, y2), pixels = boxes[row].tolist(), places[row] * size
        if not covers(photo, camera):
            continue
        if (area := ConvexHull(pixels, qhull_options="QJ").volume * outline.share) < _LEAST_AREA * width * height:
            return None
        assert site.world.footage
        flaws = _twin_flaws(site, camera, (x1, y1, x2, y2)) if site.world.footage.is_paired else Flaws()
        view = LandmarkView(camera, (x1, y1, x2, y2), round(area), round(outline.share, 3), photo=photo.name)
        return replace(view, flaws=flaws) if flaws else None
    return None


def _twin_flaws(site: CandidateSite, camera: Camera, box: Box) -> Flaws | None:
    """The flaws of the rendered view, or None if it is too poor, or the real view's box would be wrong in it."""
    assert site.world.footage
    if site.world.footage.subjects[site.thing.instance_id - 1].is_in_geometry:
        rendered = site.world.renderer.sight(camera, site.thing).box
        if not rendered or box_iou(rendered, box) < _SAME_BOX:
            return None
    return measured_flaws(site, camera)


def _likeness(site: CandidateSite, outline: Outline) -> float:
    """The correlation of the landmark's real and rendered colours. A flat one is in the geometry's ground."""
    camera = outline.close_up(24, 1.1)
    pictures = level_view(outline.photo, camera), site.world.renderer.still(camera.enlarged(4)).reduce(4)
    edges = ConvexHull(outline.pixels_in(camera), qhull_options="QJ").equations
    is_inside = ((np.indices((24, 24)).T + 0.5) @ edges[:, :2].T + edges[:, 2] < -1).all(2)
    if is_inside.sum() < 10:
        return 0
    real, rendered = (own - own.mean(0) for own in (np.asarray(one, float)[is_inside] for one in pictures))
    return float((real * rendered).sum() / max(np.linalg.norm(real) * np.linalg.norm(rendered), 1))


def turn_deg(start: Shot, end: Shot) -> float:
    """How far a drone flies clockwise around the landmark from one shot to the other, from -180 to 180."""
    return float(wrapped_deg(end.clockwise_deg - start.clockwise_deg))


def _aim_deg(outline: Outline, centre: tuple[float, float, float]) -> tuple[float, float]:
    """The yaw and pitch from the photo's place to the landmark's centre."""
    yaw_deg, pitch_deg = yaw_pitch_deg(np.subtract(centre, outline.photo.camera.position))
    return float(yaw_deg), float(pitch_deg)
