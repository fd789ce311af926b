"""Draw the replay's maps and frames. A log holds poses and no pictures, so they are rendered again."""

import io
import math
from collections.abc import Sequence
from typing import Any

from PIL import Image

from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array
from dualcog_tasks._io.progress import tracked
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions.mission import Conditions
from dualcog_tasks.missions.record import Record, camera_at, photo_camera_at
from dualcog_tasks.missions.reflying import arena_of
from dualcog_tasks.missions.scene import MissionScene
from dualcog_tasks.missions.teamwork import poses_in_the_air, timeline
from dualcog_tasks.run.messages import File

_FRAME_SIZE, _MAP_PX, _MAP_FOV_DEG = (384, 288), 480, 6
_FRAME_BYTES = 16_000  # about the most, in base64
_QUALITY = 55


def add_pictures(
    flights: Sequence[dict[str, Any]], records: Sequence[Record], budget_bytes: int, notes: list[str]
) -> list[str]:
    """Give each flight a `map` and each step a `frame`, in order, while they fit in `budget_bytes`.

    Both are indices into the returned list of data URLs. Why any flight has none is added to `notes`.
    """
    store, bare = _PictureStore(), 0
    for flight, record in tracked(list(zip(flights, records, strict=True)), "Drawing flights"):
        cameras = _cameras(record)
        if store.size + _FRAME_BYTES * (len(set(cameras)) + 3) > budget_bytes:
            bare += 1
            continue
        try:
            scene = MissionScene(record.mission, arena_of(record))
        except InputError as error:
            if (note := f"Some flights have no pictures: {error}") not in notes:
                notes.append(note)
            continue
        flight["map"] = store.add(_map(scene, *flight["view"]))
        drawn: dict[tuple[Camera, float], int] = {}
        for step, moment in zip(flight["steps"], cameras, strict=True):
            if moment not in drawn:
                mates = [one for one in record.team if one.drone != step["drone"]]
                drawn[moment] = store.add(scene.picture(*moment, poses_in_the_air(mates, moment[1])))
            step["frame"] = drawn[moment]
    if bare:
        notes.append(
            f"For lack of room, {bare} flight(s) are replayed without pictures. Report fewer runs to see them."
        )
    return list(store.pictures)


def _cameras(record: Record) -> list[tuple[Camera, float]]:
    """Return the camera and time of each frame of the timeline. A step that took a photograph shows that instead.

    The time is 0 where nothing changes, so that equal views are drawn once.
    """
    mission, cameras = record.mission, []
    changes = bool(record.mates or mission.events or any(prop.route for prop in mission.props))
    for time_s, drone, number in timeline(record):
        if step := drone.steps[number - 1] if number else None:
            camera = photo_camera_at(mission, step.pose, step.lean, _FRAME_SIZE) if step.photo else None
            cameras.append((camera or camera_at(step.pose, _FRAME_SIZE, step.lean), time_s * changes))
        else:
            cameras.append((camera_at(drone.poses[0], _FRAME_SIZE), 0.0))
    return cameras


def _map(scene: MissionScene, x: float, y: float, half_m: float) -> Array:
    """Draw the area by day, from so high up that it looks like a map. The page draws the props that move."""
    still = tuple(prop for prop in scene.mission.props if not prop.route)
    clear = scene.mission.model_copy(update={"conditions": Conditions(visibility_m=1e6), "props": still})
    east, north, up = scene.mission.origin.tolist()
    height_m = half_m / math.tan(math.radians(_MAP_FOV_DEG / 2))
    camera = Camera((east + x, north + y, up + height_m), 90, -90, _MAP_PX, _MAP_PX, _MAP_FOV_DEG)
    return MissionScene(clear, scene.arena).picture(camera, 0)


class _PictureStore:
    """The distinct pictures of a replay as JPEG data URLs, and their total size."""

    def __init__(self) -> None:
        self.pictures: dict[str, int] = {}
        self.size = 0

    def add(self, rgba: Array) -> int:
        """Store a picture unless it is there already, and return its index."""
        Image.fromarray(rgba).convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=_QUALITY, optimize=True)
        text = File("image/jpeg", jpeg.getvalue()).data_url()
        self.size += (len(text) + 3) * (text not in self.pictures)
        return self.pictures.setdefault(text, len(self.pictures))
