"""Worlds prepared for flying. Missions share them, so memory grows with the worlds and not with the missions."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol, Self
from weakref import WeakValueDictionary

import numpy as np

from dualcog_sim.camera import Camera
from dualcog_sim.clearance import Airspace
from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.places.districts import districts_of
from dualcog_sim.places.source import Source, place_name
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import Mesh, Scene, Sky, Thing
from dualcog_sim.worlds.land import Land
from dualcog_sim.worlds.town import land_of, procedural_scene
from dualcog_tasks.missions.mission import TOWNS, Conditions, World


class MissionBackend(Protocol):
    """What draws a flight's pictures. `Renderer` is one. Flights share it, and call it from several threads."""

    def colours(self, camera: Camera) -> Array:
        """Return that camera's view as contiguous uint8 RGBA, as `Backend.colours` does."""

    def under(self, sky: Sky) -> Self:
        """Return a back end that shows the same world by day or night and in that fog. This one must not change."""

    def with_props(self, props: Mesh) -> Self:
        """Return a back end that also shows these triangles. This one must not change."""


class Arena:
    """A world prepared for flying: its geometry, its landmarks and the back end that draws it.

    The pilot's pictures come from `backend`, which by default is the built-in renderer. Collisions and the ground truth
    of photographs always come from the scene's geometry, through `airspace` and `renderer`, so the same actions earn
    the same scores with any back end. Only a procedural town has `land`.
    """

    def __init__(
        self, scene: Scene, landmarks: Sequence[Thing], land: Land | None = None, backend: MissionBackend | None = None
    ) -> None:
        self.scene, self.landmarks, self.land = scene, landmarks, land
        self.airspace, self.renderer = Airspace(scene), Renderer(scene).under(scene.sky)  # this prepares its light
        self._backend, self._lock = backend or self.renderer, threading.Lock()

    @cached_property
    def digest(self) -> str:
        """A hash of the geometry, which tells whether a logged flight was flown in this very world."""
        shape = np.concatenate([self.scene.mesh.triangles.ravel(), self.scene.points.positions.ravel()])
        return hashlib.sha256(np.rint(100 * shape + 0.123).astype(np.int64).tobytes()).hexdigest()[:12]

    @cached_property
    def _by_night(self) -> MissionBackend:
        return self._backend.under(Sky(night=True))

    def backend_for(self, conditions: Conditions) -> MissionBackend:
        """Return the back end with the light and fog of these conditions."""
        with self._lock:
            lit = self._by_night if conditions.night else self._backend
            return lit.under(Sky(conditions.night, visibility_m=conditions.visibility_m))


_in_use: WeakValueDictionary[World, Arena] = WeakValueDictionary()
_making = threading.Lock()


def arena_for(world: World) -> Arena:
    """Return a world's arena. It is built only if it is neither in use nor among the latest few."""
    with _making:
        arena = _in_use[world] = _in_use.get(world) or _made(world)
    return arena


@lru_cache(maxsize=TOWNS)
def _made(world: World) -> Arena:
    """Generate the town, or read the scene's file and cut out its district."""
    if world.town is not None:
        scene = procedural_scene(world.town, setting=world.setting, night=False)
        return Arena(scene, scene.things, land_of(world.town, world.setting))
    from dualcog_sim.places.reading import read_place

    path = Path(str(world.scene))
    scene = read_place(Source(path, world.unit_m, world.up, world.crop, world.thin), place_name(path))
    if world.district >= len(districts := districts_of(scene)):
        raise SceneError(f"{path}: has no district {world.district}; they are 0 to {len(districts) - 1}")
    return Arena(districts[world.district].of(scene), districts[world.district].things)
