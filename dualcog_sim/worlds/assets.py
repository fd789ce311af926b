"""A user's own 3D models (assets), which are placed in the procedural towns as landmarks."""

from dataclasses import dataclass

from dualcog_sim.geometry import Array
from dualcog_sim.scene import Mesh, Splats, Thing

UNDRAWN = -1
"""The instance id of triangles that only mark the room that a splat takes."""


@dataclass(frozen=True, slots=True)
class Asset:
    """One model with its labels. It stands on z = 0 and faces +x."""

    thing: Thing
    mesh: Mesh
    floats: bool = False
    splats: tuple[Splats, ...] = ()


@dataclass(frozen=True, slots=True)
class Assets:
    """A user's assets, and the textures that they share."""

    models: tuple[Asset, ...] = ()
    pictures: tuple[Array, ...] = ()
