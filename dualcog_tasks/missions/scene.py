"""A mission's world with its props at any moment: what a camera sees there, and how near a path comes to obstacles."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import TypeVar

import numpy as np

from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, OrientedBox, as_point, turn_about_z
from dualcog_sim.obstacles import clearances_m
from dualcog_sim.render.renderer import Sight
from dualcog_sim.scene import Mesh, Thing
from dualcog_sim.worlds.props import drone_mesh, prop_mesh
from dualcog_tasks.missions.arena import Arena, MissionBackend
from dualcog_tasks.missions.mission import Briefing
from dualcog_tasks.missions.record import Photo, Shown
from dualcog_tasks.missions.teamwork import DRONE_COLOURS
from dualcog_tasks.missions.weather import is_dusk, visibility_m

_Backend = TypeVar("_Backend", bound=MissionBackend)


class MissionScene:
    """An arena with one mission's conditions and props. Pictures come from its back end, and all else from geometry."""

    def __init__(self, mission: Briefing, arena: Arena) -> None:
        self.mission, self.arena = mission, arena
        self._moving = any(prop.route for prop in mission.props)
        # Each keeps its latest moment, so props that stand still are added once for the whole flight.
        self._props_at = lru_cache(1)(partial(_prop_meshes, mission))
        self._lit = lru_cache(1)(self._under)
        self._backend_at = lru_cache(1)(lambda sky, time_s: _with(self._lit(*sky), self._props_at(time_s)))
        self._renderer_at = lru_cache(1)(lambda time_s: _with(arena.renderer, self._props_at(time_s)))

    def _under(self, visibility_m: float, dusk: bool) -> MissionBackend:
        conditions = self.mission.conditions.model_copy(update={"visibility_m": visibility_m})
        return self.arena.backend_for(conditions, dusk=dusk)

    def picture(self, camera: Camera, time_s: float, drones: Mapping[int, Array] | None = None) -> Array:
        """Return what the back end shows that camera at that time, as RGBA. `drones` are other drones' poses."""
        sky = visibility_m(self.mission, time_s), is_dusk(self.mission, time_s)
        seen = [_drone(number, pose) for number, pose in (drones or {}).items() if _may_see(camera, pose[:3])]
        if not seen:
            return self._backend_at(sky, time_s * self._moving).colours(camera)
        return _with(self._lit(*sky), [*self._props_at(time_s * self._moving), *seen]).colours(camera)

    def sight(self, camera: Camera, name: str, time_s: float) -> Sight:
        """Return how much of a target a camera sees at a time."""
        target = self.mission.targets[name]
        center = as_point(self.mission.centers_at(name, np.array([time_s]))[0])
        width_m = math.hypot(*target.size[:2]) + 1  # so that it holds a prop that has turned
        box = target.box if target.is_landmark else OrientedBox(center, (width_m, width_m, target.size[2]), 0)
        return self._renderer_at(time_s * self._moving).sight(camera, Thing(target.instance_id, "", "", "", box))

    def photo(self, camera: Camera, time_s: float) -> Photo:
        """Return the ground truth of a photograph: the point in its middle, and how each target appears."""
        middle = replace(camera, width=1, height=1)
        depth_m = self._renderer_at(time_s * self._moving).render(middle).depth_m
        aim = as_point(middle.unproject(depth_m)[0, 0].round(2)) if np.isfinite(depth_m).all() else None
        shown = {}
        for name in self.mission.targets:
            if (sight := self.sight(camera, name, time_s)).box:
                x1, y1, x2, y2 = sight.box
                off_centre = math.hypot(x1 + x2 - 1, y1 + y2 - 1) / math.sqrt(2)
                area, whole = sight.pixels / (camera.width * camera.height), min(x1, y1) > 0 and max(x2, y2) < 1
                shown[name] = Shown(round(area, 6), round(sight.share, 3), round(off_centre, 3), whole)
        return Photo(camera.pitch_deg, aim, shown)

    def clearance_m(self, path: Array, times_s: Array, most_m: float) -> tuple[Array, Array]:
        """Return each point's distance from what stands still, and from what moves, up to `most_m`.

        A prop counts as its bounding box, and a balloon as a ball.
        """
        still, moving = clearances_m(self.arena.solids, path, most_m), np.full(len(path), most_m)
        middle, reach_m = path[0].tolist(), float(np.abs(path - path[0]).max()) * math.sqrt(3) + most_m
        for prop in self.mission.props:
            target = self.mission.targets[prop.name]
            centers = self.mission.centers_at(prop.name, times_s) if prop.route else np.array([target.center])
            moved_m = prop.speed_mps * (times_s[-1] - times_s[0]) * bool(prop.route)
            if math.dist(middle, centers[0]) > reach_m + moved_m + math.hypot(*target.size):
                continue
            offsets = path - centers
            if prop.shape == "balloon":
                gaps_m = np.linalg.norm(offsets, axis=1) - max(target.size) / 2
            else:
                local = offsets @ turn_about_z(-prop.yaw_at(float(times_s.mean())) if prop.route else -target.yaw_deg)
                gaps_m = np.linalg.norm((np.abs(local) - np.array(target.size) / 2).clip(0), axis=1)
            np.minimum(room := moving if prop.route else still, gaps_m, out=room)
        return still, moving


def _prop_meshes(mission: Briefing, time_s: float) -> list[Mesh]:
    """Return the mission's props where they are at that time."""
    meshes = []
    for prop in mission.props:
        place = as_point(prop.places_at(np.array([time_s]))[0])
        mesh = prop_mesh(prop.shape, prop.colour).placed(place, prop.yaw_at(time_s))
        meshes.append(mesh.named(mission.targets[prop.name].instance_id))
    return [Mesh.joined(meshes)] if meshes else []


def _with(backend: _Backend, meshes: Sequence[Mesh]) -> _Backend:
    return backend.with_props(Mesh.joined(meshes)) if meshes else backend


def _drone(number: int, pose: Array) -> Mesh:
    return drone_mesh(DRONE_COLOURS[number]).placed(as_point(pose[:3]), pose[3])


def _may_see(camera: Camera, place: Array) -> bool:
    """Whether a drone at that place may reach into the picture. Adding one costs more than this test."""
    yaw, pitch = math.radians(camera.yaw_deg), math.radians(camera.pitch_deg)
    x, y, z = (place - camera.position).tolist()
    ahead_m = (x * math.cos(yaw) + y * math.sin(yaw)) * math.cos(pitch) + z * math.sin(pitch)
    return bool(ahead_m + 1 > math.hypot(x, y, z) * math.cos(math.radians(0.6 * camera.fov_deg)))
