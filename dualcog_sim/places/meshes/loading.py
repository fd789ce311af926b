"""Load a glTF, OBJ or PLY mesh as a tree of named parts with z up."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dualcog_sim.places.meshes.gltf import read_gltf
from dualcog_sim.places.meshes.obj import read_obj
from dualcog_sim.places.meshes.ply import read_ply
from dualcog_sim.places.meshes.tree import Node, TextureSet
from dualcog_sim.places.source import Up, reporting_damage

_READERS = {"gltf": read_gltf, "glb": read_gltf, "obj": read_obj, "ply": read_ply}
_Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]], float)  # for rows


def load_tree(path: Path, form: str, up: Up, pictures: TextureSet) -> Node:
    """Load a mesh file as a tree of nodes with z up, and add its textures to `pictures`."""
    with reporting_damage(path, f"{form} file"):
        root = Node(path.stem, children=_READERS[form](path, pictures))
    if up == "y":
        turn_upright(root)
    return root


def turn_upright(root: Node) -> None:
    """Turn a tree that has y up, in place, so that it has z up."""
    for node in root.walk():
        node.forward = node.forward @ _Y_UP_TO_Z_UP
        node.meshes = [replace(mesh, triangles=mesh.triangles @ _Y_UP_TO_Z_UP) for mesh in node.meshes]
