"""Turn one primitive of a glTF mesh into coloured triangles, in the pose that it has at rest."""

import math
from collections.abc import Sequence
from itertools import count, takewhile

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_sim.places.meshes.gltf_file import GltfFile, Json
from dualcog_sim.places.meshes.tree import BARE, TextureSet, mesh_of
from dualcog_sim.scene import Mesh

_TRIANGLES, _STRIP, _FAN = 4, 5, 6  # lower modes are points and lines
_DRACO = "KHR_draco_mesh_compression"


def triangle_count(file: GltfFile, primitive: Json) -> int:
    """How many triangles a primitive has, without reading its data. Points and lines have none."""
    mode, attributes = primitive.get("mode", _TRIANGLES), primitive["attributes"]
    if mode not in range(_FAN + 1):
        raise ValueError(f"{mode!r} is no primitive mode")
    if mode < _TRIANGLES or "POSITION" not in attributes:
        return 0
    corners: int = file.json["accessors"][primitive.get("indices", attributes["POSITION"])]["count"]
    return corners // 3 if mode == _TRIANGLES else max(0, corners - 2)


def primitive_mesh(
    file: GltfFile, primitive: Json, weights: Sequence[float], joints: Array | None, pictures: TextureSet
) -> Mesh:
    """Read a primitive that has triangles. `weights` are for its morph targets, and `joints` are its skin's."""
    attributes = primitive["attributes"]
    if _DRACO in primitive.get("extensions", ()) and "bufferView" not in file.json["accessors"][attributes["POSITION"]]:
        raise file.unreadable(_DRACO)

    def morphed(name: str) -> Array:
        values = file.array(attributes[name])
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            if weight and name in target:
                values = values + float(weight) * file.array(target[name]).astype(float)
        return values

    positions = morphed("POSITION").astype(float)
    if joints is not None:
        positions = _skinned(file, attributes, positions, joints)
    faces = _faces(file, primitive, positions)
    colours, texture = np.array(BARE), None
    if "material" in primitive or "COLOR_0" in attributes:
        factor, texture = _base_colour(file.json["materials"][primitive["material"]] if "material" in primitive else {})
        colours = _srgb(np.array(factor[:3], float))
    if "COLOR_0" in attributes:
        tints = morphed("COLOR_0")[:, :3]
        tints = tints / np.iinfo(tints.dtype).max if tints.dtype.kind == "u" else tints
        colours = colours * _srgb(tints[faces].mean(1)) / 255
    if texture and (image := _source(file.json["textures"][texture["index"]])) is not None:
        transform = texture.get("extensions", {}).get("KHR_texture_transform", {})
        if (name := f"TEXCOORD_{transform.get('texCoord', texture.get('texCoord', 0))}") in attributes:
            uv = _transformed(morphed(name), transform)[faces]
            return mesh_of(positions[faces], colours, pictures.surface_of(file.image(image)), uv)
    return mesh_of(positions[faces], colours)


def _faces(file: GltfFile, primitive: Json, positions: Array) -> Array:
    """Three vertex numbers for each triangle of a list, a strip or a fan."""
    order = file.array(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(len(positions))
    if (mode := primitive.get("mode", _TRIANGLES)) == _TRIANGLES:
        return order.reshape(-1, 3)
    if mode == _FAN:
        return np.column_stack([order[1:-1], order[2:], np.full(len(order) - 2, order[0])])
    faces = np.column_stack([order[:-2], order[1:-1], order[2:]])
    faces[1::2] = faces[1::2, [0, 2, 1]]
    # Strips are stitched together by repeating a corner, which would join separate objects.
    return np.asarray(faces[(positions[faces] != positions[np.roll(faces, 1, 1)]).any(2).all(1)])


def _skinned(file: GltfFile, attributes: Json, positions: Array, joints: Array) -> Array:
    """Move each vertex by the weighted mean of its joints' matrices."""
    moved, total = np.zeros_like(positions), np.zeros((len(positions), 1))
    for number in takewhile(lambda number: f"JOINTS_{number}" in attributes, count()):
        bones, shares = (file.array(attributes[f"{name}_{number}"]).T for name in ("JOINTS", "WEIGHTS"))
        for bone, share in zip(bones, shares[..., None], strict=True):
            moved += share * (np.einsum("nij,nj->ni", joints[bone, :3, :3], positions) + joints[bone, :3, 3])
            total += share
    return np.asarray(np.divide(moved, total, out=positions, where=total > 0))


def _base_colour(material: Json) -> tuple[Sequence[float], Json | None]:
    """A material's linear colour, and the reference to the texture that it multiplies."""
    if older := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
        return older.get("diffuseFactor", (1, 1, 1)), older.get("diffuseTexture")
    base = material.get("pbrMetallicRoughness", {})
    return base.get("baseColorFactor", (1, 1, 1)), base.get("baseColorTexture")


def _source(texture: Json) -> int | None:
    """The number of a texture's image: the plain one, or else that of an extension such as WebP."""
    holders = (texture, *texture.get("extensions", {}).values())
    return next((holder["source"] for holder in holders if "source" in holder), None)


def _transformed(uv: Array, transform: Json) -> Array:
    """Scale, turn and shift texture coordinates, as KHR_texture_transform says."""
    cos, sin = (function(transform.get("rotation", 0)) for function in (math.cos, math.sin))
    turned = uv * np.array(transform.get("scale", (1, 1)), float) @ np.array([[cos, -sin], [sin, cos]])
    return np.asarray(turned + transform.get("offset", (0, 0)))


def _srgb(linear: Array) -> Array:
    """Convert linear colours from 0 to 1, as glTF's factors and vertex colours are, to sRGB from 0 to 255."""
    return np.asarray(np.rint(255 * (np.rint(255 * linear.clip(0, 1)) / 255) ** (1 / 2.2)))
