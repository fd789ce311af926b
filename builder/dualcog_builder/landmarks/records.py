"""The plan of a landmark: all that is decided before it is rendered.

A dataset stores these records as JSON beside its items, so the names of their fields are a stored format.
"""

import math
from dataclasses import dataclass, field

from dualcog_builder.landmarks.moves import Move
from dualcog_sim.camera import FOV_DEG, Camera
from dualcog_sim.render.flaws import Flaws
from dualcog_sim.scene import Thing, TimeOfDay
from dualcog_tasks.data.answer import Box, Interval
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import Size

RECORD_FORMAT = 3
FPS = 10
MAP = "map"
_MAP_PX, _MAP_FOV_DEG = 400, 40

FlightPose = tuple[float, float, float, float, float]
"""x, y and z in metres, and yaw and pitch in degrees."""


@dataclass(frozen=True, slots=True)
class Weather:
    """The light, fog and blur of a picture or a clip. The defaults leave the scene as it is."""

    light: TimeOfDay | None = None
    fog_m: float = 0  # the distance at which fog has taken half of the contrast
    blur: float = 0  # the standard deviation of a Gaussian blur, as a share of the picture's width


@dataclass(frozen=True, slots=True)
class LandmarkView:
    """A still view of a landmark: the camera, and the landmark's bounding box in its picture."""

    camera: Camera
    box: Box | None  # None if the landmark is out of view
    pixels: int  # of the landmark that are visible
    share: float  # of the landmark that nothing hides
    weather: Weather = Weather()
    look_alikes: int = 0  # other objects in view that have its colours
    marks_ground: bool = False  # a dot in the picture marks the ground straight below the camera
    flaws: Flaws = field(default_factory=Flaws)
    photo: str = ""  # the name of the photo that it is cut from, if it is not rendered


@dataclass(frozen=True, slots=True)
class ImageQuestion:
    """The facts of one image question, from which its task makes the wording."""

    task: str
    difficulty: str
    reference: str  # the side that the reference picture shows
    views: tuple[str, ...]  # the names of the other pictures
    options: tuple[str, ...]  # directions; for future_view, the sides that its candidates show
    gold: str
    clockwise_deg: int = 0  # the orbit of future_view
    surroundings: bool = False  # the answer depends on them, so the pictures were planned for each other
    measures: tuple[tuple[str, float], ...] = ()  # factors that only planning knows, by name
    own_reference: str = ""  # the name of its reference picture, if that is not the one of the eight sides

    @property
    def reference_view(self) -> str:
        return self.own_reference or self.reference

    @property
    def answer_view(self) -> str:
        """The name of the picture in which the answer's box lies: the only one, or the right candidate."""
        return self.views[self.options.index(self.gold) if len(self.views) > 1 else 0]


@dataclass(frozen=True, slots=True)
class Leg:
    """One manoeuvre of a flight, with its start and end in seconds."""

    move: Move
    figures: dict[str, int]  # measured on the path
    interval: Interval


@dataclass(frozen=True, slots=True)
class FlightPlan:
    """A flight around a landmark: its poses, its manoeuvres, and the intervals in which the landmark is visible."""

    name: str
    composite: str | None  # the kind of the manoeuvre that a composite is named after
    legs: tuple[Leg, ...]
    sightings: tuple[Interval, ...]
    difficulty: str
    size: Size
    poses: tuple[FlightPose, ...]  # one for each frame
    weather: Weather = Weather()
    measures: tuple[tuple[str, float], ...] = ()  # factors that only planning knows, by name
    offered: tuple[Move, ...] = ()  # its wrong options, if they are not the recipe's
    fov_deg: float = FOV_DEG
    start_s: float | None = None  # its start in a real video, if it is not rendered

    def cameras(self) -> list[Camera]:
        """The camera of each frame."""
        return [Camera((x, y, z), yaw, pitch, *self.size, self.fov_deg) for x, y, z, yaw, pitch in self.poses]


@dataclass(frozen=True, slots=True)
class Landmark:
    """An object that passed the survey, with its views, questions and flights."""

    scene: str
    thing: Thing
    views: dict[
        str, LandmarkView
    ]  # the ring of eight sides, or those that photos show, and the other views of its questions
    questions: tuple[ImageQuestion, ...]
    flights: tuple[FlightPlan, ...]
    skipped_tasks: tuple[str, ...] = ()  # those that its recipe leaves out
    scene_light: TimeOfDay | None = None  # of the pictures whose weather names none; unknown in a simulator
    poor_views: int = 0  # how many were refused for their holes or blur
    is_paired: bool = False  # each of its real pictures and clips is rendered too

    @property
    def id(self) -> str:
        """Its name in the user's file, or else its instance id."""
        return self.thing.source_id or f"{self.thing.instance_id:03}"

    @property
    def sides(self) -> list[str]:
        """The sides of which there is a view."""
        return [side for side in DIRECTIONS if side in self.views]

    @property
    def is_photographed(self) -> bool:
        return any(view.photo for view in self.views.values())

    @property
    def references(self) -> set[str]:
        """The names of the views that may be shown with the landmark marked. A review may make any side one."""
        return {*self.sides, *(question.reference_view for question in self.questions)}

    def map_camera(self) -> Camera:
        """A camera that looks straight down, with north up, and sees the ground under all the flights."""
        x, y, z = self.thing.box.center
        reaches_m = [max(abs(pose[0] - x), abs(pose[1] - y)) for flight in self.flights for pose in flight.poses]
        height_m = 1.1 * max([20, *reaches_m]) / math.tan(math.radians(_MAP_FOV_DEG / 2))
        return Camera((x, y, z + height_m), 90, -90, _MAP_PX, _MAP_PX, _MAP_FOV_DEG)


def side_bearing_deg(thing: Thing, side: str) -> float:
    """The bearing from the landmark to a camera that sees this side. Sides are its own, as a car's are."""
    return thing.facing_deg - 45 * DIRECTIONS.index(side)
