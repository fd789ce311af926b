"""Landmarks that a user brings to the towns."""

from dataclasses import dataclass

from dualcog_sim.geometry import Array
from dualcog_sim.scene import Mesh, Thing


@dataclass(frozen=True, slots=True)
class Asset:
    """It stands on z = 0 and faces +x."""

    thing: Thing
    mesh: Mesh
    floats: bool = False


@dataclass(frozen=True, slots=True)
class Guests:
    models: tuple[Asset, ...] = ()
    pictures: tuple[Array, ...] = ()
