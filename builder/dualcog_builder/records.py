"""All that is decided about a landmark before any picture of it is made. A dataset keeps these beside its items."""

import math
from dataclasses import dataclass

from dualcog_builder.flights.moves import Move
from dualcog_sim.camera import Camera
from dualcog_sim.scene import Thing
from dualcog_tasks.data.answer import Box, Interval
from dualcog_tasks.data.item import Size
from dualcog_tasks.tasks import TASKS

RECORD_FORMAT = 1
FPS = 10
MAP = "map"
_MAP_PX, _MAP_FOV_DEG = 400, 40

Pose = tuple[float, float, float, float, float]
"""x, y, z, yaw and pitch."""


@dataclass(frozen=True, slots=True)
class View:
    camera: Camera
    box: Box
    pixels: int
    share: float


@dataclass(frozen=True, slots=True)
class ImageQuestion:
    task: str
    difficulty: str
    reference: str  # the side that the reference picture shows
    views: tuple[str, ...]  # the names of the other pictures
    options: tuple[str, ...]  # directions; for future_view, the sides that its candidates show
    gold: str
    clockwise_deg: int = 0  # the orbit of future_view

    @property
    def boxed_view(self) -> str:
        return self.gold if TASKS[self.task].options_are_pictures else self.views[0]


@dataclass(frozen=True, slots=True)
class Leg:
    move: Move
    figures: dict[str, int]  # measured on the path
    interval: Interval


@dataclass(frozen=True, slots=True)
class Flight:
    name: str
    composite: str | None  # the kind of the manoeuvre that a composite is named after
    legs: tuple[Leg, ...]
    sightings: tuple[Interval, ...]
    difficulty: str
    size: Size
    poses: tuple[Pose, ...]  # one for each frame

    def cameras(self) -> list[Camera]:
        return [Camera((x, y, z), yaw, pitch, *self.size) for x, y, z, yaw, pitch in self.poses]


@dataclass(frozen=True, slots=True)
class Landmark:
    scene: str
    thing: Thing
    views: dict[str, View]  # the ring, by side, and the views of the two environment tasks
    questions: tuple[ImageQuestion, ...]
    flights: tuple[Flight, ...]

    @property
    def id(self) -> str:
        return self.thing.source_id or f"{self.thing.instance_id:03}"

    def map_camera(self) -> Camera:
        """It looks straight down, with north up, on the ground under all the flights."""
        x, y, z = self.thing.box.center
        reaches_m = [max(abs(pose[0] - x), abs(pose[1] - y)) for flight in self.flights for pose in flight.poses]
        height_m = 1.1 * max([20, *reaches_m]) / math.tan(math.radians(_MAP_FOV_DEG / 2))
        return Camera((x, y, z + height_m), 90, -90, _MAP_PX, _MAP_PX, _MAP_FOV_DEG)
