"""The default scene of a glTF 2.0 or GLB file, as a tree of nodes.

trimesh skips sparse accessors, morph targets, skins, fans and instances in silence, so the file is read here.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation
from trimesh.util import unique_name

from dualcog_sim.geometry import Array
from dualcog_sim.places.meshes.gltf_file import GltfFile, Json
from dualcog_sim.places.meshes.gltf_primitives import primitive_mesh, triangle_count
from dualcog_sim.places.meshes.tree import Node, TextureSet, check_triangles
from dualcog_sim.scene import Mesh


def read_gltf(path: Path, pictures: TextureSet) -> list[Node]:
    """Read the top nodes of the file's default scene, or else of its first, with their meshes in place."""
    file = GltfFile(path)
    entries = file.json.get("nodes", [])
    parents, matrices = _hierarchy(entries)
    scenes = file.json.get("scenes") or [{"nodes": [number for number in matrices if number not in parents]}]
    tops = list(dict.fromkeys(scenes[file.json.get("scene", 0)].get("nodes", ())))
    shown = _shown(entries, tops)
    check_triangles(path, sum(_count(file, entries[number]) for number in shown))
    names, top = _names(entries), Node("")
    nodes = {number: Node(names[number], matrices[number][:3, 2]) for number in shown}
    for number, node in nodes.items():
        nodes.get(parents.get(number, -1), top).children.append(node)
        if "mesh" in entries[number]:
            _fill(node, file, number, matrices, pictures)
    return top.children


def _hierarchy(entries: list[Json]) -> tuple[dict[int, int], dict[int, Array]]:
    """Each node's parent, and the matrix from its own space to the scene's. Refuse nodes that form no tree."""
    parents, matrices = dict[int, int](), dict[int, Array]()
    for number, entry in enumerate(entries):
        for child in entry.get("children", ()):
            if parents.setdefault(child, number) != number:
                raise ValueError(f"node {child} has two parents")
    todo = [number for number in range(len(entries)) if number not in parents]
    for number in todo:
        entry = entries[number]
        own = np.array(entry["matrix"], float).reshape(4, 4).T if "matrix" in entry else np.eye(4)
        moved = _matrix(entry.get("translation"), entry.get("rotation"), entry.get("scale"))
        matrices[number] = matrices.get(parents.get(number, -1), np.eye(4)) @ own @ moved
        todo += dict.fromkeys(entry.get("children", ()))
    if len(matrices) < len(entries):
        raise ValueError("a node is its own ancestor")
    return parents, matrices


def _matrix(translation: Array | None, rotation: Array | None, scale: Array | None) -> Array:
    """The matrix that scales, then turns by a quaternion, and then moves."""
    matrix = np.eye(4)
    if rotation is not None and np.any(rotation):
        matrix[:3, :3] = Rotation.from_quat(np.array(rotation, float)).as_matrix()
    if scale is not None:
        matrix[:3, :3] *= scale
    if translation is not None:
        matrix[:3, 3] = translation
    return matrix


def _shown(entries: list[Json], tops: list[int]) -> list[int]:
    """The visible nodes at or under these. The last comes first: seeded builds depend on this order."""
    todo, shown = list(tops), dict[int, None]()
    while todo:
        entry = entries[number := todo.pop()]
        if number not in shown and entry.get("extensions", {}).get("KHR_node_visibility", {}).get("visible", True):
            shown[number] = None
            todo += entry.get("children", ())
    return list(shown)


def _names(entries: list[Json]) -> list[str]:
    """A distinct name for each node: its own, or else its number."""
    names, counts = dict[str, None](), dict[str, int]()
    for number, entry in enumerate(entries):
        names[unique_name(str(entry.get("name", number)), names, counts)] = None
    return list(names)


def _instancing(entry: Json) -> dict[str, int]:
    """The accessors that place a node's copies, by attribute. It is empty for an ordinary node."""
    return dict(entry.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {}))


def _count(file: GltfFile, entry: Json) -> int:
    """The number of triangles that a node draws, in all its copies."""
    if "mesh" not in entry:
        return 0
    copies: int = max((file.json["accessors"][number]["count"] for number in _instancing(entry).values()), default=1)
    return copies * sum(triangle_count(file, part) for part in file.json["meshes"][entry["mesh"]]["primitives"])


def _fill(node: Node, file: GltfFile, number: int, matrices: dict[int, Array], pictures: TextureSet) -> None:
    """Give a node its meshes, or a child for each of its copies."""
    entry = file.json["nodes"][number]
    mesh = file.json["meshes"][entry["mesh"]]
    weights = entry.get("weights", mesh.get("weights", ()))
    joints = _joints(file, file.json["skins"][entry["skin"]], matrices) if "skin" in entry else None
    parts = [part for part in mesh["primitives"] if triangle_count(file, part)]
    meshes = [read for part in parts if len((read := primitive_mesh(file, part, weights, joints, pictures)).triangles)]
    matrix = matrices[number] if joints is None else np.eye(4)  # only its joints move a skin
    if meshes and (instancing := _instancing(entry)):
        for copy in _copies(file, instancing):
            node.children.append(Node(node.name, (matrix @ copy)[:3, 2], _moved(meshes, matrix @ copy)))
    else:
        node.meshes = _moved(meshes, matrix)


def _joints(file: GltfFile, skin: Json, matrices: dict[int, Array]) -> Array:
    """For each joint of a skin, the matrix from the mesh's space to the scene's."""
    joints = np.array([matrices[number] for number in skin["joints"]])
    if "inverseBindMatrices" not in skin:
        return joints
    return np.asarray(joints @ file.array(skin["inverseBindMatrices"])[: len(joints)].reshape(-1, 4, 4).mT)


def _copies(file: GltfFile, instancing: dict[str, int]) -> Iterator[Array]:
    """The matrix of each copy of a node, within the node's own space."""
    columns = {name: file.array(number) for name, number in instancing.items()}
    for values in zip(*columns.values(), strict=True):
        copy = dict(zip(columns, values, strict=True))
        yield _matrix(copy.get("TRANSLATION"), copy.get("ROTATION"), copy.get("SCALE"))


def _moved(meshes: list[Mesh], matrix: Array) -> list[Mesh]:
    """The meshes moved by a matrix. If it mirrors them, their corners are reversed so that they still face out."""
    order = slice(None, None, -1 if np.linalg.det(matrix[:3, :3]) < 0 else 1)
    return [
        replace(mesh, triangles=mesh.triangles[:, order] @ matrix[:3, :3].T + matrix[:3, 3], uv=mesh.uv[:, order])
        for mesh in meshes
    ]
