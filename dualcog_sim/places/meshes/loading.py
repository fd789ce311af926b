"""Load glTF, OBJ and PLY meshes through trimesh, as a tree of named parts with z up."""

import hashlib
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh
from PIL import Image

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.places.source import MAX_TRIANGLES, Up, reporting_damage
from dualcog_sim.scene import FIRST_PICTURE, Mesh, Surface

_Y_UP_TO_Z_UP = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], float)
_UNREADABLE = re.compile("draco|meshopt|quantization|basisu|gpu_instancing")
_BARE = (200, 200, 200)
_LARGEST_PICTURE = 4096, 4096


@dataclass(slots=True)
class Node:
    """A named part of a model, with its own meshes and its children."""

    name: str
    forward: Array  # where its own +z points, which is the front of a glTF model
    meshes: list[Mesh] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        """Yield this node, and then all its descendants."""
        yield self
        for child in self.children:
            yield from child.walk()

    def all_meshes(self) -> list[Mesh]:
        return [mesh for node in self.walk() for mesh in node.meshes]


class TextureSet:
    """The textures of some models, with each distinct image kept once."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        self._by_content: dict[bytes, int] = {}
        self._by_identity: dict[int, tuple[Image.Image, int]] = {}

    def surface_of(self, image: Image.Image) -> int:
        """Return the surface number of this image, adding the image if it is new."""
        if id(image) not in self._by_identity:
            small = image.convert("RGBA").convert("RGB")
            small.thumbnail(_LARGEST_PICTURE)
            digest = hashlib.sha256(small.tobytes()).digest()
            if digest not in self._by_content:
                self._by_content[digest] = FIRST_PICTURE + len(self.arrays)
                self.arrays.append(np.asarray(small))
            self._by_identity[id(image)] = image, self._by_content[digest]
        return self._by_identity[id(image)][1]


def load_tree(path: Path, form: str, up: Up, pictures: TextureSet) -> Node:
    """Load a mesh file as a tree of nodes with z up, and add its textures to `pictures`."""
    files, content, names = _FileResolver(path), path.read_bytes(), dict[str, str]()
    with reporting_damage(path, f"{form} file"):
        if form == "obj":
            content, names = _numbered_objects(content)
        elif form != "ply":
            _check_gltf(path, content, form)
        try:
            scene = trimesh.load_scene(io.BytesIO(content), form, files, process=False, split_objects=True)
        finally:
            files.check()
        graph, root = scene.graph, Node(path.stem, np.array([0, -1, 0]))
        count = sum(len(getattr(scene.geometry[graph[name][1]], "faces", ())) for name in graph.nodes_geometry)
        if count > 2 * MAX_TRIANGLES:
            raise SceneError(f"{path}: {count:,} triangles are too many to crop; export a part, or simplify it")
        todo = [(root, name) for name in graph.transforms.children.get(graph.base_frame, ())]
        while todo:
            parent, name = todo.pop(0)
            matrix, geometry_name = graph[name]
            matrix, geometry = _Y_UP_TO_Z_UP @ matrix if up == "y" else matrix, scene.geometry.get(geometry_name)
            node = _node_for(parent, str(name), matrix, geometry, names)
            if isinstance(geometry, trimesh.Trimesh) and len(geometry.faces):
                node.meshes.append(_mesh(geometry, matrix, pictures))
            todo += [(node, child) for child in graph.transforms.children.get(name, ())]
    return root


def has_colour(meshes: list[Mesh]) -> bool:
    """Whether the meshes have a texture, or more than one colour."""
    first = meshes[0].colours[0]
    return any((mesh.surfaces >= FIRST_PICTURE).any() or (mesh.colours != first).any() for mesh in meshes)


def _node_for(parent: Node, name: str, matrix: Array, geometry: Any, obj_names: dict[str, str]) -> Node:
    """Find or add the node for one of trimesh's. trimesh splits an object by material, and this joins it again."""
    if obj_names:
        name = obj_names.get(name.partition("_")[0], "")
        if known := next((child for child in reversed(parent.children) if child.name == name), None):
            return known
    elif geometry is not None and geometry.metadata.get("from_gltf_primitive") and name.startswith(parent.name):
        return parent
    parent.children.append(Node(name, matrix[:3, 2]))
    return parent.children[-1]


def _numbered_objects(content: bytes) -> tuple[bytes, dict[str, str]]:
    """Replace an OBJ's object names by numbers, and return its text and the name of each number.

    trimesh joins an object's name to its material's, and a number can be parted from that again. If the file has at
    most one object, its groups count as objects.
    """
    text = re.sub(r"^[ \t]+", "", trimesh.util.decode_text(content).removeprefix("\ufeff"), flags=re.MULTILINE)
    text = text.replace("\t", " ")
    letter = "o" if len(re.findall(r"^o ", text, re.MULTILINE)) > 1 or "\ng " not in text else "g"
    numbers: dict[str, str] = {}

    def numbered(line: re.Match[str]) -> str:
        return f"o {numbers.setdefault(line[2].strip(), str(len(numbers)))}" if line[1] == letter else ""

    text = re.sub(r"^([og]) (.*)$", numbered, text, flags=re.MULTILINE)
    if any(len(words.split()) < 3 for words in re.findall(r"^[fv] (.*)\Z", text.rstrip(), re.MULTILINE)):
        raise EOFError("it ends in the middle of a line")
    return text.encode(), {number: name for name, number in numbers.items()} or {"": ""}


def _check_gltf(path: Path, content: bytes, form: str) -> None:
    """Refuse a truncated or compressed glTF, which trimesh would load as zeros."""
    if form == "glb":
        size, header_size = np.frombuffer(content, "<u4", 2, 8).tolist()
        if len(content) < size:
            raise EOFError(f"it ends after {len(content):,} of {size:,} bytes")
        content = content[20 : 20 + header_size]
    if needed := list(filter(_UNREADABLE.search, json.loads(content).get("extensionsRequired", ()))):
        raise SceneError(f"{path}: needs {', '.join(needed)}; export it without compression or instancing")


class _FileResolver(trimesh.resolvers.FilePathResolver):  # type: ignore[misc]
    """Reads the files that a model refers to, and records missing ones, which trimesh would skip in silence."""

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._path, self._missing = path, list[str]()

    def get(self, name: str) -> bytes:
        folder, plain = self._path.resolve().parent, name.strip().strip('"').replace("\\", "/")
        last_word = plain.split()[-1]  # an MTL file may put options before the name
        for relative in (plain, unquote(plain), last_word, Path(plain).name):
            # A downloaded model must not pull this machine's other files into a dataset.
            if (file := (folder / relative).resolve()).is_relative_to(folder.parent) and file.is_file():
                return file.read_bytes()
        self._missing.append(name)
        raise FileNotFoundError(name)

    def check(self) -> None:
        """Raise `SceneError` if a file was missing."""
        if self._missing:
            raise SceneError(f"{self._path}: needs {self._missing[0]!r}, which is not beside it; copy that file too")


def _mesh(geometry: Any, matrix: Array, pictures: TextureSet) -> Mesh:
    """Convert one trimesh geometry, moved by `matrix`, with its colours or its texture."""
    faces, visual = np.asarray(geometry.faces), geometry.visual
    triangles = trimesh.transform_points(np.asarray(geometry.vertices), matrix)[faces]
    surface, uv, colours = int(Surface.PLAIN), np.zeros((len(faces), 3, 2), np.float32), np.array(_BARE)
    is_gltf = geometry.metadata.get("units") == "meters"
    if visual.kind == "texture":
        image, colours = _material(visual.material)
        if image is not None and visual.uv is not None:
            surface, uv[:] = pictures.surface_of(image), (np.nan_to_num(visual.uv) * (1, -1) + (0, 1))[faces]
        if (tints := visual.vertex_attributes.get("color")) is not None:
            colours = colours * _srgb(trimesh.visual.color.to_rgba(tints)[faces, :3].mean(1)) / 255
    elif visual.kind:
        colours = _srgb(visual.face_colors[:, :3]) if is_gltf else visual.face_colors[:, :3]
    colours = np.broadcast_to(colours, (len(faces), 3)).astype(np.uint8)
    return Mesh(triangles, colours, np.full(len(faces), surface), uv, np.zeros(len(faces), np.int32))


def _material(material: Any) -> tuple[Image.Image | None, Array]:
    """Return a material's texture, if it has one, and the colour that multiplies it."""
    white = np.full(3, 255)
    if isinstance(material, trimesh.visual.material.PBRMaterial):
        factor = material.baseColorFactor
        return material.baseColorTexture, white if factor is None else _srgb(factor[:3])
    if material.image is not None and material.image.format:
        return material.image, white
    return None, np.array(_BARE) if material.image is not None else material.diffuse[:3]  # trimesh's stand-in picture


def _srgb(linear: Array) -> Array:
    """Convert linear colours, as glTF's factors and vertex colours are, to sRGB."""
    return np.asarray(np.rint(255 * (linear / 255) ** (1 / 2.2)))
