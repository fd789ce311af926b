"""What each mesh format is read into: a tree of named parts, and their textures."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.places.source import MAX_TRIANGLES
from dualcog_sim.scene import FIRST_PICTURE, Mesh, Surface

BARE = (200, 200, 200)
"""The colour of a surface that has none."""
_LARGEST_PICTURE = 4096, 4096


@dataclass(slots=True)
class Node:
    """A named part of a model, with its own meshes and its children."""

    name: str
    forward: Array = field(default_factory=lambda: np.array([0.0, 0.0, 1.0]))  # its own +z, which is glTF's front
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


def mesh_of(triangles: Array, colours: Array, surface: int = Surface.PLAIN, uv: Array | None = None) -> Mesh:
    """Make a mesh. `colours` are sRGB from 0 to 255, for all triangles or for each, and multiply any picture."""
    count = len(triangles)
    return Mesh(
        triangles,
        np.broadcast_to(np.nan_to_num(colours).clip(0, 255), (count, 3)).astype(np.uint8),
        np.full(count, int(surface)),
        np.zeros((count, 3, 2), np.float32) if uv is None else np.nan_to_num(uv).astype(np.float32),
        np.zeros(count, np.int32),
    )


def check_triangles(path: Path, count: int) -> None:
    """Refuse a model that has too many triangles to hold in memory, even to crop it."""
    if count > 2 * MAX_TRIANGLES:
        raise SceneError(f"{path}: {count:,} triangles are too many to crop; export a part, or simplify it")


def has_colour(meshes: list[Mesh]) -> bool:
    """Whether the meshes have a texture, or more than one colour."""
    first = meshes[0].colours[0]
    return any((mesh.surfaces >= FIRST_PICTURE).any() or (mesh.colours != first).any() for mesh in meshes)
