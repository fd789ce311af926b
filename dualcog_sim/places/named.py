"""Make landmarks of what lies in the boxes of a user's `landmarks.yaml`, in a cloud, a mesh or a splat alike."""

import math
from dataclasses import replace

import numpy as np

from dualcog_sim.geometry import Array, OrientedBox, as_point, bounds_of
from dualcog_sim.places.contents import Contents, Piece
from dualcog_sim.places.cutting import cut_by
from dualcog_sim.places.naming import guess_from, words_of
from dualcog_sim.places.source import NamedLandmark, Source
from dualcog_sim.scene import Mesh, Points, Shape

_SLACK_M = 0.1  # so that a wall which lies on a side of the box is inside it
_OVERHANG, _OVERHANG_M = 0.1, 1.5  # an object that sticks out by less than both is not cut
_INVENTED_WALL_M = 2.0  # how far from its roof's points the wall of a cloud's building may stand
_ON_GROUND_M = 0.3


def boxes_of(source: Source, origin: Array | tuple[float, ...]) -> dict[NamedLandmark, OrientedBox]:
    """The boxes of the user's landmarks, measured from `origin`. The smallest comes first, and keeps what is in two."""
    boxes = {}
    for landmark in source.landmarks:
        if not (landmark.centre_m and landmark.size_m):
            raise source.error(f"the landmark {landmark.name} needs `centre_m` and `size_m`; `boxes` are for photos")
        centre = as_point(np.subtract(landmark.centre_m, origin))
        boxes[landmark] = OrientedBox(centre, landmark.size_m, landmark.facing_deg or 0.0).grown(_SLACK_M)
    return dict(sorted(boxes.items(), key=lambda entry: math.prod(entry[1].size)))


def with_named(contents: Contents, source: Source) -> Contents:
    """The contents with one piece for each of the user's landmarks, which come first and in the file's order."""
    is_real = np.arange(len(contents.scenery.triangles)) < contents.real_triangles
    loose = [Piece("", "", "other", (shape,)) for shape in (contents.scenery.rows(is_real), contents.points)]
    rest, found = [piece for piece in (*contents.pieces, *loose) if len(piece.corners)], {}
    extent = bounds_of([piece.corners for piece in rest] or [np.zeros(3)]) + contents.origin
    for landmark, box in boxes_of(source, contents.origin).items():
        parts = [_split(piece, box, contents.from_points) for piece in rest]
        taken = [inside for inside, _ in parts if inside]
        if not taken and sum(drawn is not None for _, drawn in landmark.boxes) > 1:
            # Photos show what the geometry lacks, such as a tree. One buried point keeps its number.
            speck = Points(np.subtract([box.center], (0, 0, box.size[2])), np.zeros((1, 3), np.uint8)).named(0)
            taken = [Piece("", "", "other", (speck,))]
        if not taken:
            raise source.error(_why_empty(landmark, extent))
        rest, found[landmark] = [outside for _, outside in parts if outside], _merged(landmark, taken)
    return replace(
        contents,
        pieces=[*(found[landmark] for landmark in source.landmarks), *rest],
        scenery=contents.scenery.rows(~is_real),
        points=contents.points.rows(np.zeros(0, int)),
        real_triangles=0,
    )


def _why_empty(landmark: NamedLandmark, extent: Array) -> str:
    spans = ", ".join(f"{axis} {low:.1f} to {high:.1f}" for axis, low, high in zip("xyz", *extent, strict=True))
    centre = np.round(landmark.centre_m or (), 1).tolist()
    return (
        f"the box of the landmark {landmark.name}, at {centre}, holds nothing above the ground. "
        f"landmarks.yaml is in metres with z up, after --units and --up; in that frame the objects span {spans}"
    )


def _merged(landmark: NamedLandmark, parts: list[Piece]) -> Piece:
    """One piece of these parts, with the author's labels. A missing category is guessed."""
    guess, largest = guess_from(landmark.name), max(parts, key=lambda part: float(np.ptp(part.corners, axis=0).sum()))
    is_known = guess.category != "other"
    kind = guess.kind if is_known else " ".join(words_of(landmark.name)) or landmark.name
    category = landmark.category or (guess.category if is_known else largest.category)
    shapes = tuple(shape for part in parts for shape in part.shapes)
    return Piece(landmark.name, kind, category, shapes, largest.facing_deg, landmark)


def _split(piece: Piece, box: OrientedBox, from_points: bool) -> tuple[Piece | None, Piece | None]:
    """The part of the piece that belongs to the box, and the rest. Either may be None."""
    if not box.may_touch(piece.bounds):
        return None, piece
    is_invented = from_points and isinstance(piece.shapes[0], Mesh)
    margin_m = _INVENTED_WALL_M if is_invented else min(_OVERHANG * box.diagonal_m, _OVERHANG_M)
    corners = piece.corners
    if piece.source_id and box.holds(piece.bounds.mean(0)) and box.grown(margin_m).holds(corners).all():
        return piece, None
    halves = zip(*(_halves(shape, box) for shape in piece.shapes), strict=True)
    inside, outside = (tuple(shape for shape in half if len(shape.corners)) for half in halves)
    if not inside:
        return None, piece
    return replace(piece, shapes=inside), replace(piece, shapes=outside) if outside else None


def _halves(shape: Shape, box: OrientedBox) -> tuple[Shape, Shape]:
    """What of the shape lies in the box, without a mesh's ground, and what does not."""
    if not isinstance(shape, Mesh):
        is_inside = box.holds(shape.corners)
        return shape.rows(is_inside), shape.rows(~is_inside)
    inside, outside = cut_by(shape, box)
    is_ground = _is_ground(inside.triangles, box)
    return inside.rows(~is_ground), Mesh.joined([outside, inside.rows(is_ground)])


def _is_ground(triangles: Array, box: OrientedBox) -> Array:
    """A mask of the triangles that lie on the plane in which the mesh leaves the sides of the box."""
    local = box.local(triangles)
    corners = local.reshape(-1, 3)
    rim = corners[(np.abs(corners[:, :2]) > 0.499 * np.array(box.size[:2])).any(1) & (corners[:, 2] < 0)]
    if len(rim) < 3:
        return np.zeros(len(triangles), bool)
    terms, is_low = np.column_stack([rim[:, :2], np.ones(len(rim))]), np.ones(len(rim), bool)
    for _ in range(4):  # walls leave the box too
        plane = np.linalg.lstsq(terms[is_low], rim[is_low, 2])[0]
        above_m = rim[:, 2] - terms @ plane
        is_low = above_m <= np.percentile(above_m[is_low], 70) + 0.01
    return np.asarray((local[..., 2] - local[..., :2] @ plane[:2] - plane[2] < _ON_GROUND_M).all(1))
