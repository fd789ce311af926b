"""Make a scene of a file's contents: choose the objects that could be landmarks, and give each a box and words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from dualcog_sim.geometry import OrientedBox, tightest_yaw_deg, turn_about_z
from dualcog_sim.places import appearance
from dualcog_sim.places.contents import SIZES_M, Contents, Piece
from dualcog_sim.places.districts import districts_of
from dualcog_sim.places.paint import ColourPair
from dualcog_sim.places.source import NamedLandmark, Source
from dualcog_sim.scene import AUTHOR, GEOMETRY, Mesh, Points, Scene, Splats, Thing

_LEAST_HEIGHT_M, _LEAST_WIDTH_M = 0.8, 0.3
_NARROWEST_BUILDING_M = 3  # less is a shed, or a scrap at the edge of a tile
_PROBE_M = 5


def assemble_scene(contents: Contents, source: Source, name: str, *, needs_landmarks: bool) -> Scene:
    """Return the scene with its landmarks boxed and described. Raises `SceneError` if it needs some and has none."""
    pieces = contents.pieces
    boxes = [OrientedBox.around(piece.corners, tightest_yaw_deg(piece.corners)) for piece in pieces]
    chosen = [row for row, piece in enumerate(pieces) if piece.named]
    chosen = chosen or [row for row, box in enumerate(boxes) if _could_be_landmark(pieces[row], box)]
    if needs_landmarks and not chosen:
        raise source.error(_why_none(boxes, contents))
    invents = not (contents.has_colour or source.simulated)
    outlines = _Outlines(boxes)
    ids = unique_ids([pieces[row].source_id for row in chosen])
    things = []
    for number, (row, source_id) in enumerate(zip(chosen, ids, strict=True), 1):
        piece = pieces[row]
        box = OrientedBox.around(piece.corners, _facing_deg(piece, row, outlines))
        thing = Thing(number, piece.category, piece.kind, "", box, 1, source_id, GEOMETRY, front_guessed=True)
        things.append(_as_named(_with_appearance(thing, piece, contents, invents), piece.named))
    numbers = {row: thing.instance_id for row, thing in zip(chosen, things, strict=True)}
    shapes = [shape.named(numbers.get(row, 0)) for row, piece in enumerate(pieces) for shape in piece.shapes]
    scene = Scene(
        name,
        Mesh.joined([contents.scenery, *(shape for shape in shapes if isinstance(shape, Mesh))]),
        tuple(things),
        Points.joined([contents.points, *(shape for shape in shapes if isinstance(shape, Points))]),
        splats=(*contents.splats, *(shape for shape in shapes if isinstance(shape, Splats))),
        gaps=None if source.simulated else contents.gaps,
        two_sided=not contents.from_points,
        pictures=contents.pictures,
        unpainted=invents,
        notes=tuple(filter(None, (*contents.notes, *_caveats(contents, invents)))),
    ).moved(contents.origin)
    if source.simulated:  # what stands outside the scan is in the pictures, but not in the labels
        (west, south, _), (width_m, depth_m) = contents.origin, contents.cloud_size_m
        scene = replace(scene, known_area=(west, south, west + width_m, south + depth_m))
    return _described_by_paint(scene) if invents and things else scene


def _could_be_landmark(piece: Piece, box: OrientedBox) -> bool:
    if piece.category == "vegetation" or (piece.category == "building" and min(box.size[:2]) < _NARROWEST_BUILDING_M):
        return False
    is_solid = box.size[2] >= max(_LEAST_HEIGHT_M, 0.03 * box.diagonal_m) and min(box.size[:2]) >= _LEAST_WIDTH_M
    return is_solid and SIZES_M[0] <= box.diagonal_m <= SIZES_M[1]


def _why_none(boxes: Sequence[OrientedBox], contents: Contents) -> str:
    """The message for a file without landmarks, with what to try."""
    sizes = [box.diagonal_m for box in boxes]
    found = f"its {len(sizes)} objects measure {min(sizes):.3g} to {max(sizes):.3g} m" if sizes else "it has no objects"
    return (
        f"no usable landmark: {found}, and a landmark is {SIZES_M[0]} to {SIZES_M[1]} m across, is not flat and is no "
        f"plant. If the file is not in metres or lies on its side, pass --units or --up. {contents.if_empty}"
    ).strip()


class _Outlines:
    """Points spread over the footprint of every object, for measuring the free space beside one."""

    _STEPS = np.array([(x, y, 0) for x in (-0.5, -0.25, 0, 0.25, 0.5) for y in (-0.5, -0.25, 0, 0.25, 0.5)])

    def __init__(self, boxes: Sequence[OrientedBox]) -> None:
        self.boxes = boxes
        points = [self._STEPS * box.size @ turn_about_z(box.yaw_deg) + box.center for box in boxes]
        self._tree = KDTree(np.reshape(points, (-1, 3))[:, :2])

    def room_m(self, row: int, quarter: int) -> float:
        """The free distance in front of one side of an object, plus a little for its length, to break ties."""
        box = self.boxes[row]
        depth_m, width_m = box.size[quarter % 2], box.size[1 - quarter % 2]
        spot = np.array([depth_m / 2 + _PROBE_M, 0, 0]) @ turn_about_z(box.yaw_deg + 90 * quarter) + box.center
        distances, nearest = self._tree.query(spot[:2], len(self._STEPS) + 1)
        return float(distances[nearest // len(self._STEPS) != row].min(initial=2 * _PROBE_M) + width_m / 100)


def _facing_deg(piece: Piece, row: int, outlines: _Outlines) -> float:
    """Guess an object's front: the side of its tightest box nearest to the file's hint, or else the most open one."""
    yaw_deg = outlines.boxes[row].yaw_deg
    if piece.named and piece.named.facing_deg is not None:
        return piece.named.facing_deg
    if piece.facing_deg is not None:
        return yaw_deg + 90 * round((piece.facing_deg - yaw_deg) / 90)
    quarters = range(4) if piece.category == "building" else (0, 2)
    return yaw_deg + 90 * max(quarters, key=lambda quarter: outlines.room_m(row, quarter))


def _with_appearance(thing: Thing, piece: Piece, contents: Contents, invents: bool) -> Thing:
    """The thing with its description and its symmetry filled in."""
    shape = max(piece.shapes, key=lambda shape: float(np.ptp(shape.corners, axis=0).sum()))
    if invents and isinstance(shape, Mesh):
        return thing  # its front will be glazed
    surface = appearance.sampled(shape, contents.pictures)
    if not contents.has_colour:
        surface = replace(surface, colours=0 * surface.colours)
    description = appearance.described(thing.kind, thing.box, surface if contents.has_colour else None)
    return replace(thing, description=description, symmetry=appearance.symmetry_of(surface, thing.box))


def _as_named(thing: Thing, named: NamedLandmark | None) -> Thing:
    """The thing with the description and the front that its entry in landmarks.yaml gives, if any."""
    if named and named.description:
        thing = replace(thing, description=named.description, labelled_by=AUTHOR)
    return replace(thing, front_guessed=False) if named and named.facing_deg is not None else thing


def _described_by_paint(scene: Scene) -> Scene:
    """The scene with each landmark described by the colours that it will be painted in."""

    def described(thing: Thing, pair: ColourPair) -> Thing:
        sides, top = ("walls", "roof") if thing.category == "building" else ("sides", "top")
        colours = f"{pair[0]} {sides} and {'an' if pair[1] == 'orange' else 'a'} {pair[1]} {top}"
        if thing.labelled_by == AUTHOR:
            return replace(thing, description=f"{thing.description}, shown with {colours}")
        return replace(thing, description=f"{thing.kind} with {colours}, {appearance.size_words(thing.box)}")

    colour_pairs = {thing: pair for district in districts_of(scene) for thing, pair in district.colour_pairs.items()}
    return replace(scene, things=tuple(described(thing, colour_pairs[thing]) for thing in scene.things))


def unique_ids(names: Sequence[str]) -> list[str]:
    """Make the names unique, short and free of odd characters, because they become part of the items' ids."""
    seen: Counter[str] = Counter()
    ids = []
    for name in names:
        unique = plain = re.sub(r"[^\w.-]+", "-", name).strip("-")[:64] or "object"
        while seen[unique]:
            seen[plain] += 1
            unique = f"{plain}-{seen[plain]}"
        seen[unique] += 1
        ids.append(unique)
    return ids


def _caveats(contents: Contents, invents: bool) -> list[str]:
    """The notes that warn of invented colours and inexact boxes. One that does not apply is empty."""
    return [
        "**Colours are invented**, as are windows: the file has none, so each landmark was painted." * invents,
        "**Boxes come from points**, and from surfaces fitted to them. They are not exact." * contents.from_points,
    ]
