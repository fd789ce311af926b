"""A world prepared for flying. Missions share it, so memory grows with the worlds and not with the missions."""

import hashlib
import threading
from functools import cached_property, lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from dualcog_sim.clearance import Airspace
from dualcog_sim.errors import SceneError
from dualcog_sim.places.districts import districts_of
from dualcog_sim.places.source import Source, place_name
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import Scene, Sky, Thing
from dualcog_sim.worlds.land import Land
from dualcog_sim.worlds.town import land_of, procedural_scene
from dualcog_tasks.missions.making.order import TOWNS
from dualcog_tasks.missions.mission import Conditions, World


class Arena:
    def __init__(self, scene: Scene, landmarks: tuple[Thing, ...], land: Land | None = None) -> None:
        self.scene, self.landmarks, self.land = scene, landmarks, land
        self.airspace, self.renderer = Airspace(scene), Renderer(scene).under(scene.sky)  # this prepares its light
        self._lock = threading.Lock()

    @cached_property
    def digest(self) -> str:
        """Tells whether a log's flight was flown in this very world."""
        shape = np.concatenate([self.scene.mesh.triangles.ravel(), self.scene.points.positions.ravel()])
        return hashlib.sha256(np.rint(100 * shape + 0.123).astype(np.int64).tobytes()).hexdigest()[:12]

    @cached_property
    def _by_night(self) -> Renderer:
        return self.renderer.under(Sky(night=True))

    def renderer_for(self, conditions: Conditions) -> Renderer:
        with self._lock:
            lit = self._by_night if conditions.night else self.renderer
            return lit.under(Sky(conditions.night, visibility_m=conditions.visibility_m))


_in_use: WeakValueDictionary[World, Arena] = WeakValueDictionary()
_making = threading.Lock()


def arena_for(world: World) -> Arena:
    with _making:
        arena = _in_use[world] = _in_use.get(world) or _made(world)
    return arena


@lru_cache(maxsize=TOWNS)
def _made(world: World) -> Arena:
    if world.town is not None:
        scene = procedural_scene(world.town, setting=world.setting, night=False)
        return Arena(scene, scene.things, land_of(world.town, world.setting))
    from dualcog_sim.places.reading import read_place

    path = Path(str(world.scene))
    scene = read_place(Source(path, world.unit_m, world.up, world.crop, world.thin), place_name(path))
    if world.district >= len(districts := districts_of(scene)):
        raise SceneError(f"{path}: has no district {world.district}; they are 0 to {len(districts) - 1}")
    return Arena(districts[world.district].of(scene), districts[world.district].things)
