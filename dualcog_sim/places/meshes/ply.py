"""PLY meshes. trimesh parses the file, but its triangles would cover the hollows of concave faces."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from trimesh.exchange.ply import load_ply
from trimesh.visual.color import to_rgba

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.places.meshes.linked import open_texture, read_linked
from dualcog_sim.places.meshes.polygons import triangulate
from dualcog_sim.places.meshes.tree import BARE, Node, TextureSet, check_triangles, mesh_of


def read_ply(path: Path, pictures: TextureSet) -> list[Node]:
    """Read a PLY mesh as one node, with its texture or the colours of its faces or vertices."""
    with path.open("rb") as file:
        texture = _texture_name(file)
        file.seek(0)
        try:
            elements = load_ply(file, fix_texture=False, skip_materials=True)["metadata"]["_ply_raw"]
        except (TypeError, ValueError) as error:
            cause = "truncated or damaged, or its faces differ in their number of corners"
            raise SceneError(f"{path}: {cause} ({error}); export it again, with triangles only") from error
    vertex, face = _columns(elements["vertex"]), _columns(elements["face"])
    corners, sizes = _lists(face["vertex_indices" if "vertex_indices" in face else "vertex_index"])
    if (whole := len(sizes) - int(sizes[-1] < 3)) < elements["face"]["length"]:
        raise EOFError(f"it ends after {whole:,} of {elements['face']['length']:,} faces")
    if corners.min() < 0:
        raise IndexError("a vertex number is negative")
    is_face, kept = sizes >= 3, np.repeat(sizes >= 3, sizes)
    corners = corners[kept].astype(np.int64)
    check_triangles(path, int((sizes[is_face] - 2).sum()))
    points = np.column_stack([vertex[axis] for axis in "xyz"]).astype(float)[corners]
    rows, faces = triangulate(points, sizes[is_face])
    uv = _picked(vertex, "texture_u texture_v", "u v", "s t")
    uv = _lists(face["texcoord"])[0].reshape(-1, 2)[kept] if "texcoord" in face else None if uv is None else uv[corners]
    if texture and uv is not None:
        surface = pictures.surface_of(open_texture(path, repr(texture), read_linked(path, texture)))
        mesh = mesh_of(points[rows], np.full(3, 255), surface, uv[rows] * (1, -1) + (0, 1))
    elif (colours := _picked(face, "red green blue")) is not None:
        mesh = mesh_of(points[rows], to_rgba(colours)[is_face][faces, :3])
    elif (colours := _picked(vertex, "red green blue", "diffuse_red diffuse_green diffuse_blue")) is not None:
        mesh = mesh_of(points[rows], to_rgba(colours)[corners[rows], :3].mean(1))
    else:
        mesh = mesh_of(points[rows], np.array(BARE))
    return [Node("geometry", meshes=[mesh])]


def _texture_name(file: BinaryIO) -> str | None:
    """The picture that the header names in a `TextureFile` comment. Refuse several, since one is read."""
    names = []
    while (line := file.readline()) and line.strip() != b"end_header":
        if len(words := line.decode(errors="replace").split(None, 2)) == 3 and words[1].lower() == "texturefile":
            names.append(words[2].strip())
    if len(names) > 1:
        raise SceneError(f"{file.name}: has {len(names)} textures, and a PLY may have one; export it as OBJ or glTF")
    return names[0] if names else None


def _columns(element: dict[str, Any]) -> dict[str, Any]:
    """An element's properties by name. trimesh gives a dictionary for a text file, and records for a binary one."""
    data = element["data"]
    if isinstance(data, dict):
        return data
    return {name: data[name]["f1"] if data[name].dtype.names else data[name] for name in data.dtype.names}


def _lists(column: Array) -> tuple[Array, Array]:
    """The values of a list property, end to end, and the length of each list."""
    if column.dtype == object:
        return np.concatenate(list(column)), np.array([len(row) for row in column])
    column = np.atleast_2d(column)
    return column.ravel(), np.full(len(column), column.shape[1])


def _picked(columns: dict[str, Any], *choices: str) -> Array | None:
    """The first of these sets of columns that the element has, side by side."""
    names = next((choice.split() for choice in choices if set(choice.split()) <= columns.keys()), None)
    return np.column_stack([columns[name] for name in names]) if names else None
