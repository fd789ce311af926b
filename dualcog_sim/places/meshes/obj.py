"""Wavefront OBJ meshes.

trimesh misreads relative indices, concave faces and mixed index forms, so the statements are read here.
"""

import re
from array import array
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.places.meshes.mtl import ObjMaterial, read_materials, statements
from dualcog_sim.places.meshes.polygons import triangulate
from dualcog_sim.places.meshes.tree import BARE, Node, TextureSet, check_triangles, mesh_of
from dualcog_sim.places.rasters import groups
from dualcog_sim.scene import Mesh

_UNREADABLE = {"surf": "a free-form surface", "call": "a call to another file"}
_KEYWORD = re.compile(r"[a-z_]+\d?")
_NO_COLOUR = (-1.0,) * 3


class _ObjTables:
    """The vertices and faces of an OBJ file, filled one statement at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.positions, self.colours, self.uv = array("d"), array("f"), array("f")
        self.corners, self.uv_corners = array("q"), array("q")  # counted from 1; 0 is none
        self.sizes, self.lines, self.run_of_face = array("q"), array("q"), array("q")
        self.runs: dict[tuple[int, str, str], int] = {}  # by object number, group and material
        self.objects, self.group, self.material = [""], "", ""
        self.materials: dict[str, ObjMaterial] = {}

    def add(self, line: int, keyword: str, rest: str) -> None:
        """Take in one statement. Raise `ValueError` if it is malformed."""
        if keyword == "v":
            numbers = [*map(float, rest.partition("#")[0].split())]
            if len(numbers) not in (3, 4, 6, 7):
                raise ValueError("a vertex is x y z, and then perhaps a weight or a colour")
            self.positions.extend(numbers[:3])  # a weight bears only on curves
            self.colours.extend(numbers[3:6] if len(numbers) > 4 else _NO_COLOUR)
        elif keyword == "f":
            self._add_face(line, rest.partition("#")[0].split())
        elif keyword == "vt":
            u, v, *_ = (*map(float, rest.partition("#")[0].split()), 0)
            self.uv.extend((u, v))
        elif keyword == "o":
            self.objects.append(rest)
        elif keyword == "g":
            self.group = rest
        elif keyword == "usemtl":
            self.material = " ".join(rest.split())
        elif keyword == "mtllib" and rest:
            self.materials |= read_materials(self.path, rest)
        elif keyword in _UNREADABLE:
            raise SceneError(f"{self.path}: line {line}: has {_UNREADABLE[keyword]}; export it as polygons")
        elif not _KEYWORD.fullmatch(keyword):
            raise ValueError("it is no OBJ statement")

    def _add_face(self, line: int, words: list[str]) -> None:
        if len(words) < 3:
            return
        vertices, uvs = len(self.positions) // 3 + 1, len(self.uv) // 2 + 1
        for word in words:
            vertex, _, others = word.partition("/")
            number, uv_number = int(vertex), int(others.partition("/")[0] or 0)
            self.corners.append(number + vertices if number < 0 else number)
            self.uv_corners.append(uv_number + uvs if uv_number < 0 else uv_number)
        self.sizes.append(len(words))
        self.lines.append(line)
        run = len(self.objects) - 1, self.group, self.material
        self.run_of_face.append(self.runs.setdefault(run, len(self.runs)))


def read_obj(path: Path, pictures: TextureSet) -> list[Node]:
    """Read an OBJ file's objects as nodes. If it has at most one object, its groups count as objects."""
    tables = _tables(path)
    if not tables.sizes:
        return []
    by_group = len(tables.objects) <= 2 and any(group for _, group, _ in tables.runs)
    keys = [
        (group, 0, material) if by_group else (tables.objects[number], number, material)
        for number, group, material in tables.runs
    ]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    part_of_face = np.array([numbers[key] for key in keys])[tables.run_of_face]
    meshes = _meshes(tables, part_of_face, [material for _, _, material in numbers], pictures)
    named: dict[str, dict[int, Node]] = defaultdict(dict)
    for part, (name, number, _) in reversed([*enumerate(numbers)]):  # seeded builds depend on this order
        if part in meshes:
            named[name].setdefault(number, Node(name)).meshes.append(meshes[part])
    # Objects that share a name are parts of one, unless they turn out to lie apart.
    return [Node(name, children=[*nodes.values()]) for name, nodes in named.items()]


def _tables(path: Path) -> _ObjTables:
    """Read a file's statements, and refuse a malformed one by its line."""
    tables, keyword, rest = _ObjTables(path), "", ""
    for line, keyword, rest in statements(path.read_bytes()):
        try:
            tables.add(line, keyword, rest)
        except (ValueError, OverflowError) as error:
            statement = f"{keyword} {rest}".strip()[:60]
            raise SceneError(f"{path}: line {line}: cannot read {statement!r} ({error}); export it again") from error
    if keyword == "f" and len(rest.split()) < 3:
        raise EOFError("it ends in the middle of a line")
    corners, count = np.asarray(tables.corners), len(tables.positions) // 3
    if (wrong := (corners < 1) | (corners > count)).any():
        line = np.repeat(tables.lines, tables.sizes)[wrong.argmax()]
        raise SceneError(f"{path}: line {line}: a face needs a vertex that is not among its {count:,}; export it again")
    check_triangles(path, len(corners) - 2 * len(tables.sizes))
    return tables


def _meshes(tables: _ObjTables, part_of_face: Array, materials: list[str], pictures: TextureSet) -> dict[int, Mesh]:
    """The mesh of each part. A texture comes before the colours of vertices, and those before the material's."""
    positions, corners = np.reshape(tables.positions, (-1, 3)), np.asarray(tables.corners) - 1
    colours, uv = np.reshape(tables.colours, (-1, 3)), np.reshape(tables.uv, (-1, 2))
    colours = np.rint(colours * 255) if colours.max() <= 1.001 else colours
    rows, faces = triangulate(positions[corners], np.asarray(tables.sizes))
    surface_of = cache(lambda name: pictures.surface_of(tables.materials[name].image(tables.path)))
    meshes = {}
    for number, chosen in groups(part_of_face[faces] + 1).items():
        name, vertices = materials[number - 1], corners[rows[chosen]]
        material = tables.materials.get(name, ObjMaterial(np.array(BARE)))
        is_coloured = (colours[vertices] >= 0).all((1, 2))[:, None]
        mesh = mesh_of(positions[vertices], np.where(is_coloured, colours[vertices].mean(1), material.colour))
        uv_rows = np.asarray(tables.uv_corners)[rows[chosen]] - 1
        if material.texture and (mapped := ((uv_rows >= 0) & (uv_rows < len(uv))).all(1)).any():
            mesh.colours[mapped], mesh.surfaces[mapped] = 255, surface_of(name)
            mesh.uv[mapped] = np.nan_to_num(uv[uv_rows[mapped]] * material.scale + material.offset) * (1, -1) + (0, 1)
        meshes[number - 1] = mesh
    return meshes
