"""Load a glTF, OBJ or PLY mesh as a tree of named parts with z up."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dualcog_sim.places.meshes.gltf import read_gltf
from dualcog_sim.places.meshes.obj import read_obj
from dualcog_sim.places.meshes.ply import read_ply
from dualcog_sim.places.meshes.tree import Node, TextureSet
from dualcog_sim.places.source import UPRIGHT, Up, reporting_damage

_READERS = {"gltf": read_gltf, "glb": read_gltf, "obj": read_obj, "ply": read_ply}


def load_tree(path: Path, form: str, up: Up, pictures: TextureSet) -> Node:
    """Load a mesh file as a tree of nodes with z up, and add its textures to `pictures`."""
    with reporting_damage(path, f"{form} file"):
        root = Node(path.stem, children=_READERS[form](path, pictures))
    if up != "z":
        turn_upright(root, up)
    return root


def turn_upright(root: Node, up: Up) -> None:
    """Turn a tree that has this axis up, in place, so that it has z up."""
    turn = np.array(UPRIGHT[up], float)
    for node in root.walk():
        node.forward = node.forward @ turn
        node.meshes = [replace(mesh, triangles=mesh.triangles @ turn) for mesh in node.meshes]
