"""Take a flight's pictures in a simulator. Its scan stands in for it in collisions and scores."""

import threading
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dualcog_sim.backends.connecting import connect
from dualcog_sim.camera import Camera
from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import Mesh, Sky
from dualcog_tasks.missions.arena import Arena, arena_for
from dualcog_tasks.missions.mission import Conditions, World

_one_camera = threading.Lock()


def arena_with(world: World, address: str | None) -> Arena:
    """Return a world's arena, drawn by the simulator at `address` if there is one."""
    arena = arena_for(world)
    return arena.drawn_by(_SimulatorPictures(address, arena.renderer)) if address else arena


@dataclass(frozen=True, slots=True)
class _SimulatorPictures:
    """A simulator's pictures, with the mission's props and other drones drawn in wherever they are nearer."""

    address: str
    scan: Renderer
    furnished: Renderer | None = None

    def under(self, sky: Sky) -> Self:
        if sky != Sky(visibility_m=Conditions().visibility_m):
            raise SceneError(f"{self.address}: a simulator keeps its own light and weather, so no mission may set them")
        return self

    def with_props(self, props: Mesh) -> Self:
        return replace(self, furnished=self.scan.with_props(props))

    def colours(self, camera: Camera) -> Array:
        with _one_camera, connect(self.address) as simulator:  # leaving it puts the vehicle back, however a run ends
            if self.furnished is None:
                return simulator.colours(camera)
            seen = simulator.render(camera)
        drawn = self.furnished.render(camera)
        is_prop = drawn.depth_m < np.minimum(self.scan.depths_m(camera), seen.depth_m)
        return np.where(is_prop[..., None], drawn.rgba, seen.rgba)
