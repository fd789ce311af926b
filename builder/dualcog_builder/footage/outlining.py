"""Find a landmark's outline in each photo: from the user's boxes, the geometry, or a segmentation model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from dualcog_builder.footage.poses import examples, name_among
from dualcog_builder.footage.segmenting import segmented
from dualcog_sim.camera import Camera, Intrinsics
from dualcog_sim.errors import SceneError
from dualcog_sim.footage.blob import Blob, extent_of, overlap
from dualcog_sim.footage.footage import Footage, Subject
from dualcog_sim.footage.photo import Outline, PosedPhoto
from dualcog_sim.footage.shapes import (
    ROUNDING,
    blob_from_boxes,
    convex_outline,
    hull_in,
    tangents_of,
    thinned,
    unhidden_share,
)
from dualcog_sim.footage.views import project, rays
from dualcog_sim.geometry import Array, OrientedBox
from dualcog_sim.places.naming import guess_from
from dualcog_sim.places.source import NamedLandmark
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import Thing
from dualcog_tasks._io.progress import tracked

MOST_OUTLINES = 24
"""A model or a renderer outlines a landmark in so many photos, spread around it."""
_LEAST_PX = 16
_ROUGH_AGREEMENT, _AGREEMENT = 0.35, 0.7  # of a mask with the first guess, and with the shape that all masks give
_SAME_OBJECT = 0.55  # the IoU of a drawn box with the geometry's
_RENDERED_PX = 256

Corrections = Mapping[str, Array | None]
"""By the photo's name, a box that the user drew, in stored pixels, or None for a photo that was dropped."""


@dataclass(frozen=True, slots=True)
class Outlined:
    """A landmark in the photos, and how its outlines were found."""

    box: OrientedBox
    subject: Subject
    method: str  # a key of `METHODS`
    agreement: float | None = None  # the median IoU of a model's outlines with their common shape


METHODS = {
    "geometry": "a rendering of the cloud, mesh or splat",
    "model": "the masks of a segmentation model",
    "points": "the sparse points in a 3D box",
    "boxes": "a rounded shape that fits the boxes drawn in some photos",
    "box": "a rounded shape in a 3D box",
}


def corrections_of(landmark: NamedLandmark, photos: Sequence[PosedPhoto]) -> Corrections:
    """The landmark's boxes in pixels. Raises `SceneError` if one names no posed photo."""
    sizes, found = {photo.name: (photo.camera.width, photo.camera.height) * 2 for photo in photos}, {}
    for typed, box in landmark.boxes:
        if name := name_among(typed, list(sizes)):
            found[name] = None if box is None else np.multiply(box, sizes[name])
        elif box and (landmark.centre_m or sum(bool(b and name_among(n, list(sizes))) for n, b in landmark.boxes) < 2):
            raise SceneError(f"it has a box in {typed}, which is no photo with a pose; those are {examples([*sizes])}")
    return found


def first_blob(landmark: NamedLandmark, footage: Footage) -> Blob:
    """The landmark's rough shape: in its 3D box if it has one, and else fitted to its boxes in photos."""
    rounding = ROUNDING.get(landmark.category or guess_from(landmark.name).category, (0.4, 0.4))
    if landmark.centre_m and landmark.size_m:
        return Blob(OrientedBox(landmark.centre_m, landmark.size_m, landmark.facing_deg or 0), rounding)
    boxes = corrections_of(landmark, footage.photos)
    drawn = [(photo, box) for photo in footage.photos if (box := boxes.get(photo.name)) is not None]
    return blob_from_boxes(drawn, rounding, footage.points.positions)


def outlined(landmark: NamedLandmark, footage: Footage, segmenter: str | None) -> Outlined:
    """Outline a landmark of footage that has no geometry. Raises `SceneError` with a cause that lacks its name."""
    blob, boxes = first_blob(landmark, footage), corrections_of(landmark, footage.photos)
    points = thinned(footage.points.positions)
    hull = hull_in(blob.box, points) if landmark.centre_m else None
    method = "points" if hull is not None else "box" if landmark.centre_m else "boxes"
    hull = blob.surface() if hull is None else hull

    def outlines_of(hull: Array, box: OrientedBox) -> list[Outline]:
        found = (corrected(photo, _projected(photo, hull), boxes, hull) for photo in footage.photos)
        return [
            one if one.photo.name in boxes else replace(one, share=unhidden_share(_eye(one), hull, box, points))
            for one in found
            if one
        ]

    outlines = outlines_of(hull, blob.box)
    if not segmenter:
        return Outlined(blob.box, Subject(hull, tuple(outlines)), method)
    guesses = spread(outlines, blob.box, boxes)
    masks = {one.photo.name: segmented(segmenter, one) for one in tracked(guesses, f"Outlining {landmark.name}")}
    masks = {one.photo.name: _if_near(masks[one.photo.name], one, _ROUGH_AGREEMENT) for one in guesses}
    if len(tangents := [tangents_of(_eye(mask), mask.rays) for mask in masks.values() if mask]) >= 3:
        blob = blob.fitted(tangents, turns=not landmark.centre_m).fitted(tangents)
        hull = blob.surface()
    kept, agreements = [], []
    for guess in (one for one in outlines_of(hull, blob.box) if one.photo.name in masks):
        mask = _if_near(masks[guess.photo.name], guess, _AGREEMENT)
        mask = mask or _if_near(segmented(segmenter, guess), guess, _AGREEMENT)
        agreements += [_agreement(mask, guess)] if mask else []
        kept.append(corrected(guess.photo, mask and replace(mask, share=guess.share), boxes, hull))
    return Outlined(blob.box, Subject(hull, tuple(filter(None, kept))), "model", median(agreements or [0]))


def outlined_by_geometry(
    thing: Thing, renderer: Renderer, photos: Sequence[PosedPhoto], boxes: Corrections
) -> Outlined | None:
    """Outline a thing of a cloud, mesh or splat by rendering it from each photo's place.

    Returns None if that contradicts the boxes that were drawn, as it does where a cloud lacks a tree.
    """
    if not thing.box.diagonal_m:
        return None
    hull = Blob(thing.box).surface()
    guesses = [one for photo in photos if (one := corrected(photo, _projected(photo, hull), boxes, hull))]
    outlines, agreements = [], []
    for guess in spread(guesses, thing.box, boxes, 2 * MOST_OUTLINES):
        camera = _close_up(_eye(guess), thing.box)
        rows, columns = np.nonzero(renderer.instance_ids(camera) == thing.instance_id)
        seen = None
        if len(rows) >= _LEAST_PX:
            corners = np.vstack([np.column_stack([columns + x, rows + y]) for x in (0, 1) for y in (0, 1)])
            flat = convex_outline(corners.astype(float))
            points = np.column_stack([flat, np.ones(len(flat))]) @ np.linalg.inv(camera.projection()).T + _eye(guess)
            seen = _projected(guess.photo, points)
        seen = seen and replace(seen, share=renderer.sight(camera, thing).share)
        outlines.append(corrected(guess.photo, seen, boxes, hull))
        if (drawn := boxes.get(guess.photo.name)) is not None:
            agreements.append(overlap(stored_box(seen), drawn) if seen else 0)
    if agreements and median(agreements) < _SAME_OBJECT:
        return None
    return Outlined(thing.box, Subject(hull, tuple(filter(None, outlines)), is_in_geometry=True), "geometry")


def corrected(photo: PosedPhoto, outline: Outline | None, boxes: Corrections, hull: Array) -> Outline | None:
    """The outline as the user has left it: dropped, or stretched to fill the box that was drawn."""
    if photo.name not in boxes:
        return outline
    if (box := boxes[photo.name]) is None:
        return None
    pixels = project(photo, outline.rays + photo.camera.position if outline else hull)[0]
    pixels = pixels if np.isfinite(pixels).all() else np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
    filling = box[:2] + (pixels - pixels.min(0)) / np.ptp(pixels, axis=0) * (box[2:] - box[:2])
    directions = rays(photo, convex_outline(filling))
    return Outline(photo, directions, 1.0) if np.isfinite(directions).all() else None


def stored_box(outline: Outline) -> Array:
    """The box around the outline in its photo's stored pixels."""
    return np.nan_to_num(extent_of(project(outline.photo, outline.rays + _eye(outline))[0]))


def spread(
    outlines: Sequence[Outline], box: OrientedBox, boxes: Corrections, most: int = MOST_OUTLINES
) -> list[Outline]:
    """Up to `most` outlines that are not mostly hidden: drawn ones first, and then each from the newest direction."""
    outlines = [outline for outline in outlines if outline.share > 0.5]
    if len(outlines) <= most:
        return outlines
    offsets = np.array([_eye(outline) for outline in outlines]) - box.center
    distances_m = np.linalg.norm(offsets, axis=1)
    gaps = np.array([20.0 if outline.photo.name in boxes else 2 for outline in outlines])
    chosen: list[int] = []
    while len(chosen) < most:
        chosen.append(row := int((gaps / distances_m).argmax()))
        apart = np.linalg.norm(offsets / distances_m[:, None] - offsets[row] / distances_m[row], axis=1)
        gaps = np.where(gaps > 2, gaps, np.minimum(gaps, apart))
        gaps[chosen] = -1
    return [outlines[row] for row in sorted(chosen)]


def _projected(photo: PosedPhoto, hull: Array) -> Outline | None:
    """The outline of a shape, if it lies wholly inside the photo and is not tiny."""
    pixels, inside = project(photo, hull)
    if not inside.all() or np.ptp(pixels, axis=0).max() < _LEAST_PX:
        return None
    return Outline(photo, rays(photo, convex_outline(pixels)), 1.0)


def _close_up(eye: Array, box: OrientedBox) -> Camera:
    """A square camera that the box nearly fills."""
    distance_m = max(math.dist(eye, box.center), 0.6 * box.diagonal_m)
    focal_px = 0.4 * _RENDERED_PX / math.tan(math.asin(box.diagonal_m / 2 / distance_m))
    lens = Intrinsics(focal_px, focal_px, _RENDERED_PX / 2, _RENDERED_PX / 2)
    return replace(Camera.aimed(eye, box.center, (_RENDERED_PX, _RENDERED_PX)), intrinsics=lens)


def _if_near(mask: Outline | None, guess: Outline, least: float) -> Outline | None:
    """The mask, if it lies inside its photo and agrees so well with the guess."""
    is_whole = mask and project(mask.photo, mask.rays + _eye(mask))[1].all()
    return mask if mask and is_whole and _agreement(mask, guess) >= least else None


def _agreement(first: Outline, second: Outline) -> float:
    return overlap(stored_box(first), stored_box(second))


def _eye(outline: Outline) -> Array:
    return np.array(outline.photo.camera.position)
