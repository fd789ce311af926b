"""Worlds prepared for flying. Missions share them, so memory grows with the worlds and not with the missions."""

import copy
import hashlib
import threading
from collections.abc import Sequence
from dataclasses import replace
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
from dualcog_sim.render.splats import renderer_of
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
        self.airspace, self.renderer = Airspace(scene), renderer_of(scene).under(scene.sky)  # this prepares its light
        self.solids = Renderer(_with_splats_as_points(scene)) if scene.splats else self.renderer  # what can be hit
        self._backend, self._lock = backend or self.renderer, threading.Lock()

    def drawn_by(self, backend: MissionBackend) -> "Arena":
        """Return the same world with another back end."""
        other = copy.copy(self)
        other._backend = backend
        vars(other).pop("_by_night", None)
        return other

    @cached_property
    def digest(self) -> str:
        """A hash of the geometry, which tells whether a logged flight was flown in this very world."""
        shape = np.concatenate([self.scene.mesh.triangles.ravel(), self.solids.scene.points.positions.ravel()])
        return hashlib.sha256(np.rint(100 * shape + 0.123).astype(np.int64).tobytes()).hexdigest()[:12]

    @cached_property
    def _by_night(self) -> MissionBackend:
        return self._backend.under(Sky(night=True))

    def backend_for(self, conditions: Conditions, *, dusk: bool = False) -> MissionBackend:
        """Return the back end with the light and fog of these conditions. By night, `dusk` changes nothing."""
        sky = Sky(conditions.night, visibility_m=conditions.visibility_m)
        with self._lock:
            lit = self._by_night if conditions.night else self._backend
            if dusk and not conditions.night:  # the built-in renderer also moves its sun
                lit, sky = lit.at("dusk") if isinstance(lit, Renderer) else lit, sky.at("dusk")
            return lit.under(sky)


def _with_splats_as_points(scene: Scene) -> Scene:
    """Return the scene with a point in place of each Gaussian that is half opaque. A drone passes through haze."""
    positions = np.vstack([scene.points.positions, *(part.corners[part.opacities > 0.5] for part in scene.splats)])
    points = replace(scene.points, positions=positions, instance_ids=np.zeros(len(positions), np.int32))
    return replace(scene, points=points, splats=())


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
    scene = read_place(Source(path, world.unit_m, world.up, world.crop, world.thin, world.is_scan), place_name(path))
    if world.district >= len(districts := districts_of(scene)):
        raise SceneError(f"{path}: has no district {world.district}; they are 0 to {len(districts) - 1}")
    return Arena(districts[world.district].of(scene), districts[world.district].things)
