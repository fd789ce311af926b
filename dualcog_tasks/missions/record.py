"""The record of a flight. A log stores it, and scoring needs nothing else."""

import hashlib
import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter, not_
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, TypeAdapter

from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, Point
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions.actions import Action
from dualcog_tasks.missions.mission import FORMAT, Briefing, compass_deg
from dualcog_tasks.run.log_keys import MISSIONS_KEY
from dualcog_tasks.scorers.reply import Reply

FLIGHT_KEY, SETTINGS_KEY = "dualcog_flight", MISSIONS_KEY
"""Where a log keeps a sample's record, and the run's options."""
FRAME_SIZE = 640, 480
Pose = tuple[float, float, float, float, float]
"""x, y, z, yaw and pitch. The yaw is not wrapped, so that it can be interpolated."""
Lean = tuple[float, float]
"""How far the body leans forwards and to the right, in degrees."""
Ending = Literal["", "done", "landed", "out of steps", "out of time", "out of battery", "failed"]
_Waypoint = tuple[float, float, float, float, float, float, float, float]  # a time, a pose and a lean
_IF_SET = Field(exclude_if=not_)
_SAMPLE_S = 0.2


def camera_at(pose: Pose | Array, size: tuple[int, int] = FRAME_SIZE, lean: Lean | Array | None = None) -> Camera:
    """Return the camera of a drone at a pose. It is fixed to the body, so it leans with that."""
    x, y, z, yaw_deg, pitch_deg = map(float, pose)
    if lean is None or not any(lean):
        return Camera((x, y, z), yaw_deg, pitch_deg, *size)
    # The turns are yaw, lean forwards, lean right and tilt. SciPy's `Rotation` takes a twentieth of a frame's time.
    (cy, cf, cr, ct), (sy, sf, sr, st) = (
        [part(math.radians(angle)) for angle in (yaw_deg, *lean, pitch_deg)] for part in (math.cos, math.sin)
    )
    ahead, left, up = cf * ct + sf * cr * st, -sr * st, cf * cr * st - sf * ct  # of the view, before the yaw
    yaw, pitch = math.atan2(sy * ahead + cy * left, cy * ahead - sy * left), math.atan2(up, math.hypot(ahead, left))
    roll = math.atan2(cf * sr, sf * st + cf * cr * ct)
    yaw_deg, pitch_deg, roll_deg = (round(math.degrees(angle), 3) for angle in (yaw, pitch, roll))
    return Camera((x, y, z), yaw_deg, pitch_deg, *size, roll_deg=roll_deg)


def photo_camera_at(mission: Briefing, pose: Pose, lean: Lean | None, size: tuple[int, int] = FRAME_SIZE) -> Camera:
    """Return the camera of a photograph. With the basic controls, which have no tilt, it looks straight down."""
    return camera_at((*pose[:4], -90) if mission.controls == "basic" else pose, size, lean)


def start_pose(mission: Briefing, drone: int = 0) -> Pose:
    start = mission.starts[drone]
    x, y, z = start.at
    return x, y, z, compass_deg(start.heading_deg), start.tilt_deg


def fingerprint(mission: Briefing, world_digest: str) -> str:
    """Return a hash that is equal for missions that ask the same in the same world, wherever a scene's file lies."""
    fields = mission.model_dump_json(exclude={"world": {"scene"}})
    return hashlib.sha256((fields + (world_digest if mission.world.scene else "")).encode()).hexdigest()[:12]


@dataclass(frozen=True, slots=True)
class Shown:
    """How one target appears in a photograph."""

    area: float  # the share of the picture that it fills
    share: float  # the share of the target that is not hidden
    off_centre: float  # 0 in the middle of the picture, and 1 in a corner
    whole: bool  # no edge of the picture cuts it


@dataclass(frozen=True, slots=True)
class Photo:
    """The ground truth of a photograph: where it was aimed, and the targets in it by name. No pixels are kept."""

    pitch_deg: float
    aim: Point | None  # what the middle of the picture shows, unless that is sky
    shown: dict[str, Shown]


@dataclass(frozen=True, slots=True)
class ModelCall:
    """The time and the cost of one call of the model."""

    seconds: float
    bytes_sent: int
    input_tokens: int | None = None
    output_tokens: int | None = None
    truncated: bool = False
    thought: bool | None = None  # None in a log that did not record it
    pixels: int | None = None


def replies_of(calls: Sequence[ModelCall], error: str) -> list[Reply]:
    """Return a flight's calls as replies without text, and then a failed reply if `error` ended the flight.

    This lets flights share the warnings that are given for runs of questions.
    """
    answered = [
        Reply("", truncated=call.truncated, input_tokens=call.input_tokens, reasoned=call.thought, pixels=call.pixels)
        for call in calls
    ]
    return answered + [Reply(None, error=error)] * bool(error)


@dataclass(frozen=True, slots=True)
class Step:
    """One action, and the state after it. `action` is None if the reply was invalid, and `error` says why."""

    action: Action | None
    pose: Pose  # after it
    time_s: float
    error: str = ""
    reason: str = ""
    collided: bool = False
    near_miss: bool = False
    seen: tuple[str, ...] = ()  # the targets that came into a frame for the first time
    photo: Photo | None = None
    waited_s: Annotated[float, _IF_SET] = 0.0  # for the decision, before the action began
    via: Annotated[tuple[_Waypoint, ...], _IF_SET] = ()  # where it was on the way, unless that was straight and even
    lean: Annotated[Lean | None, _IF_SET] = None
    energy_wh: Annotated[float, _IF_SET] = 0.0
    message: Annotated[str, _IF_SET] = ""
    heard_by: Annotated[tuple[int, ...], _IF_SET] = ()

    @property
    def waypoints(self) -> list[tuple[float, ...]]:
        """The time, pose and lean of each point on its way, the end included."""
        return [*self.via, (self.time_s, *self.pose, *(self.lean or (0, 0)))]


@dataclass(frozen=True, slots=True)
class ExpertBaseline:
    """How the scripted expert did on the same mission. Efficiency is measured against it."""

    success: bool
    time_s: float
    path_m: float
    alone_s: Annotated[float | None, _IF_SET] = None  # a team's makespan with one drone only, if that succeeds


@dataclass(slots=True)
class Record:
    """A mission and all that happened on one flight of it. `par`, a name of the log format, is the expert baseline.

    A team's record is that of its first drone, with those of the others as its `mates`. It has `par` and all `calls`.
    """

    mission: Briefing
    world_digest: str
    steps: list[Step] = field(default_factory=list)
    seen_at_start: tuple[str, ...] = ()
    ending: Ending = ""  # empty if the pilot never finished
    par: ExpertBaseline | None = None
    calls: list[ModelCall] = field(default_factory=list)
    error: str = ""  # why a model's request failed
    format: int = 1
    drone: Annotated[int, _IF_SET] = 0
    mates: Annotated[list["Record"], _IF_SET] = field(default_factory=list)

    @property
    def team(self) -> list["Record"]:
        return [self, *self.mates]

    @property
    def first_error(self) -> str:
        """Why a request of any drone failed, or ""."""
        return next((record.error for record in self.team if record.error), "")

    @property
    def energy_wh(self) -> float:
        return sum(step.energy_wh for step in self.steps)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.mission, self.world_digest)

    @property
    def time_s(self) -> float:
        return self.steps[-1].time_s if self.steps else 0.0

    @property
    def last_s(self) -> float:
        """The time at which the team's last flight ended."""
        return max(record.time_s for record in self.team)

    @property
    def poses(self) -> Array:
        """The pose at the start and after each step."""
        return np.array([start_pose(self.mission, self.drone), *(step.pose for step in self.steps)])

    def waypoints(self, first: int = 0, last: int | None = None) -> Array:
        """Return the time, pose and lean at each point between which some steps are flown straight and evenly."""
        began = self.steps[first - 1].waypoints[-1] if first else (0, *start_pose(self.mission, self.drone), 0, 0)
        return np.array([began, *(point for step in self.steps[first:last] for point in step.waypoints)])

    @property
    def path_m(self) -> float:
        return float(np.linalg.norm(np.diff(self.waypoints()[:, 1:4], axis=0), axis=1).sum())

    def step_at(self, time_s: float) -> int:
        """Return the number, from 0, of the step that is under way or ends at a time."""
        return bisect_left(self.steps, time_s, key=attrgetter("time_s"))

    def pose_at(self, time_s: float) -> Array:
        """Return the pose at a time. After the last step it stays as it is."""
        points = self.waypoints(number := self.step_at(time_s), number + 1)
        after = min(int(points[:, 0].searchsorted(time_s)), len(points) - 1)
        first, second = points[max(0, after - 1)], points[after]
        share = min(1.0, (time_s - first[0]) / (second[0] - first[0])) if second[0] > first[0] else 1.0
        return np.asarray(first[1:6] + share * (second[1:6] - first[1:6]))

    def track(self) -> tuple[Array, Array]:
        """Return times and poses, five to a second and at the end of each step."""
        known_s, *columns = self.waypoints().T
        times_s = np.union1d(np.arange(0, self.time_s, _SAMPLE_S), known_s)
        return times_s, np.column_stack([np.interp(times_s, known_s, column) for column in columns[:5]])

    def to_json(self) -> dict[str, Any]:
        shared = {"mates": {"__all__": {"mission", "world_digest", "format"}}}
        stored: dict[str, Any] = _RECORD.dump_python(self, mode="json", exclude=shared)
        return stored

    @staticmethod
    def from_json(stored: Any) -> "Record":
        """Read what `to_json` gave. Raises `InputError` if it is damaged or of a newer format."""
        try:
            if stored["format"] > FORMAT:
                raise InputError(f"mission format {stored['format']} is newer than this dualcog; upgrade it")
            record = _RECORD.validate_python(stored | {"mates": []})
            shared = {"mission": record.mission, "world_digest": record.world_digest, "format": record.format}
            record.mates = [_RECORD.validate_python(mate | shared) for mate in stored.get("mates", ())]
            if [one.drone for one in record.team] != list(range(len(record.mission.starts))):
                raise ValueError("it does not have a record for each drone")
            return record
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"its flight is damaged ({' '.join(str(error).split())[:200]})") from error


_RECORD = TypeAdapter(Record)
