"""Decide which of a mesh's nodes are objects, and which are ground."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dualcog_sim.geometry import Array, bounds_of
from dualcog_sim.places import paint
from dualcog_sim.places.contents import SIZES_M, Contents, Piece
from dualcog_sim.places.meshes.grounding import Cropper
from dualcog_sim.places.meshes.loading import load_tree, turn_upright
from dualcog_sim.places.meshes.tree import Node, TextureSet, has_colour
from dualcog_sim.places.naming import guess_from, names_ground
from dualcog_sim.places.rasters import groups
from dualcog_sim.places.source import Source, Up
from dualcog_sim.scene import Mesh

_LARGEST_WITH_BASE_M = 35  # a model may stand on a plate of its own
_MOST_PARTS = 500  # a node with more children is a collection, whatever their layout
_IF_EMPTY = (
    "Each landmark must be an object or node of its own; give a one-piece survey as a point cloud instead, or box its "
    "landmarks in landmarks.yaml."
)


def mesh_contents(source: Source, form: str) -> Contents:
    """Read a glTF, OBJ or PLY mesh, and split it into objects and ground."""
    is_gltf, pictures, unit_m = form in ("gltf", "glb"), TextureSet(), source.unit_m or 1
    up: Up = source.up or ("y" if is_gltf else "z")
    root = load_tree(source.path, form, up, pictures)
    if not (is_gltf or source.up) and _lies_on_its_side(root.all_meshes()):
        up = "y"
        turn_upright(root, up)
    nodes = [node for child in root.children for node in _objects(child, unit_m)]
    named = [(node.name, Mesh.joined(node.all_meshes()), facing_of(node) if is_gltf else None) for node in nodes]
    if len(named) == 1:
        named = list(_islands(*named[0]))
    cropper = Cropper(source, [mesh.triangles for _, mesh, _ in named], unit_m)
    is_coloured, pieces, scenery = has_colour([mesh for _, mesh, _ in named]), [], []
    whole = _bounds([mesh for _, mesh, _ in named])
    for name, mesh, facing_deg in named:
        is_ground = _is_ground(name, _bounds([mesh]), whole, len(named))
        if not (kept := cropper.kept(mesh.triangles, whole=not is_ground)).any():
            continue
        mesh = replace(mesh.rows(kept), triangles=cropper.local(mesh.triangles[kept]))
        if is_ground:
            scenery.append(mesh if is_coloured else paint.patterned(mesh.triangles, paint.GRASS))
        else:
            guess = guess_from(name)
            mesh = mesh if is_coloured else paint.muted(mesh.triangles, name, windows=guess.category == "building")
            pieces.append(Piece(name, guess.kind, guess.category, (mesh,), facing_deg))
    notes = [
        source.scale_note(1 if is_gltf else None),
        "" if is_gltf or source.up else f"Its {up} axis was taken to point up.",
        "The land beyond the data is invented.",
    ]
    ground = Mesh.joined([*scenery, cropper.ground(pieces, scenery)])
    contents = Contents(cropper.origin, pieces, ground, is_coloured, notes, pictures=tuple(pictures.arrays))
    return replace(contents, if_empty=_IF_EMPTY, real_triangles=sum(len(mesh.triangles) for mesh in scenery))


def facing_of(node: Node) -> float:
    """Guess the bearing of a node's front: towards its parts named "front", or else along glTF's forward axis."""
    _, *parts = node.walk()
    fronts = [mesh for part in parts if "front" in part.name.lower() for mesh in part.meshes]
    forward = _bounds(fronts).mean(0) - _bounds(node.all_meshes()).mean(0) if fronts else node.forward
    return math.degrees(math.atan2(forward[1], forward[0]))


def _objects(node: Node, unit_m: float) -> Iterator[Node]:
    """Yield the nodes, at or under this one, that are each a single object."""
    parts = [child for child in node.children if child.all_meshes()]
    if not node.meshes and len(parts) == 1:
        inner = list(_objects(parts[0], unit_m))
        yield from [node] if len(inner) == 1 and guess_from(node.name).category != "other" else inner
        return
    parts += [replace(node, children=[])] if node.meshes else []
    if len(parts) > 1 and _is_collection(parts, unit_m):
        for part in parts:
            yield from _objects(part, unit_m)
    elif parts:
        yield node


def _is_collection(parts: Sequence[Node], unit_m: float) -> bool:
    """Whether these parts are separate objects: they lie apart, are too large together, or include ground."""
    boxes = np.array([_bounds(part.all_meshes()) for part in parts])
    whole = bounds_of([boxes])
    diagonal = math.dist(*whole)
    if len(parts) > _MOST_PARTS or diagonal * unit_m > SIZES_M[1]:
        return True
    has_ground = any(_is_sheet(box, whole) or names_ground(part.name) for part, box in zip(parts, boxes, strict=True))
    if has_ground and diagonal * unit_m > _LARGEST_WITH_BASE_M:
        return True
    touching = (boxes[:, None, 0] <= boxes[None, :, 1] + 0.01 * diagonal).all(2)
    return bool(connected_components(touching & touching.T, directed=False)[0] > 1)


def _is_ground(name: str, box: Array, whole: Array, count: int) -> bool:
    """Whether an object is ground: it is named so, covers most of the scene, or is a wide, flat sheet."""
    covers_most = count > 2 and np.ptp(box, axis=0)[:2].prod() > 0.7 * np.ptp(whole, axis=0)[:2].prod()
    return bool(names_ground(name) or covers_most or _is_sheet(box, whole))


def _is_sheet(box: Array, whole: Array) -> bool:
    """Whether a box is flat and covers over half of the whole."""
    size = np.ptp(box, axis=0)
    return bool(size[:2].prod() > 0.5 * np.ptp(whole, axis=0)[:2].prod() and size[2] < 0.04 * size[:2].min())


def _islands(name: str, mesh: Mesh, facing_deg: float | None) -> Iterator[tuple[str, Mesh, float | None]]:
    """Split a mesh into its connected components, which are the objects of a file without ids."""
    corners = np.unique(mesh.triangles.reshape(-1, 3).round(4), axis=0, return_inverse=True)[1].reshape(-1, 3)
    links = coo_array(
        (np.ones(corners.size), (corners.ravel(), np.roll(corners, 1, 1).ravel())), (corners.max() + 1,) * 2
    )
    islands = groups(connected_components(links, directed=False)[1][corners[:, 0]] + 1)
    if len(islands) == 1 or (facing_deg is not None and guess_from(name).category != "other"):
        yield name, mesh, facing_deg
    else:
        yield from ((f"part-{number}", mesh.rows(rows), None) for number, rows in islands.items())


def _lies_on_its_side(meshes: Sequence[Mesh]) -> bool:
    """Whether y seems to be up: a place is wider than it is tall, and OBJ files come with y or z up."""
    _, depth, height = np.ptp(_bounds(meshes), axis=0) if meshes else (0, 0, 0)
    return bool(depth < height)


def _bounds(meshes: Sequence[Mesh]) -> Array:
    return bounds_of([mesh.triangles for mesh in meshes])
