"""The record of a flight. A log stores it, and scoring needs nothing else."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from pydantic import TypeAdapter, ValidationError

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
Ending = Literal["", "done", "landed", "out of steps", "out of time"]
_SAMPLE_S = 0.2


def camera_at(pose: Pose | Array, size: tuple[int, int] = FRAME_SIZE) -> Camera:
    x, y, z, yaw_deg, pitch_deg = map(float, pose)
    return Camera((x, y, z), yaw_deg, pitch_deg, *size)


def start_pose(mission: Briefing) -> Pose:
    x, y, z = mission.start.at
    return x, y, z, compass_deg(mission.start.heading_deg), mission.start.tilt_deg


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


@dataclass(frozen=True, slots=True)
class ExpertBaseline:
    """How the scripted expert did on the same mission. Efficiency is measured against it."""

    success: bool
    time_s: float
    path_m: float


@dataclass(slots=True)
class Record:
    """A mission and all that happened on one flight of it. `par`, a name of the log format, is the expert baseline."""

    mission: Briefing
    world_digest: str
    steps: list[Step] = field(default_factory=list)
    seen_at_start: tuple[str, ...] = ()
    ending: Ending = ""  # empty if the pilot never finished
    par: ExpertBaseline | None = None
    calls: list[ModelCall] = field(default_factory=list)
    error: str = ""  # why a model's request failed
    format: int = FORMAT

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.mission, self.world_digest)

    @property
    def time_s(self) -> float:
        return self.steps[-1].time_s if self.steps else 0.0

    @property
    def poses(self) -> Array:
        """The pose at the start and after each step."""
        return np.array([start_pose(self.mission), *(step.pose for step in self.steps)])

    @property
    def path_m(self) -> float:
        return float(np.linalg.norm(np.diff(self.poses[:, :3], axis=0), axis=1).sum())

    def track(self) -> tuple[Array, Array]:
        """Return times and poses, five to a second and at the end of each step. A step is flown at an even speed."""
        ends_s = np.array([0, *(step.time_s for step in self.steps)])
        times_s = np.union1d(np.arange(0, self.time_s, _SAMPLE_S), ends_s)
        return times_s, np.column_stack([np.interp(times_s, ends_s, column) for column in self.poses.T])

    def to_json(self) -> dict[str, Any]:
        stored: dict[str, Any] = _RECORD.dump_python(self, mode="json")
        return stored

    @staticmethod
    def from_json(stored: Any) -> "Record":
        """Read what `to_json` gave. Raises `InputError` if it is damaged or of a newer format."""
        try:
            if stored["format"] > FORMAT:
                raise InputError(f"mission format {stored['format']} is newer than this dualcog; upgrade it")
            return _RECORD.validate_python(stored)
        except (KeyError, TypeError, ValidationError) as error:
            raise InputError(f"its flight is damaged ({' '.join(str(error).split())[:200]})") from error


_RECORD = TypeAdapter(Record)
