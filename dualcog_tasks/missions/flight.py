"""Simulate one flight, a step at a time. It is deterministic: the same mission and actions give the same flight."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, Point, as_point, turn_about_z
from dualcog_sim.seeds import rng_for
from dualcog_tasks.missions import actions
from dualcog_tasks.missions.actions import Action, ParsedAction, parse_action
from dualcog_tasks.missions.arena import Arena
from dualcog_tasks.missions.goals import Count, names_in
from dualcog_tasks.missions.mission import Briefing, compass_deg
from dualcog_tasks.missions.record import Ending, Pose, Record, Step, camera_at, start_pose
from dualcog_tasks.missions.rules import SEEN_AREA
from dualcog_tasks.missions.scene import MissionScene

RADIUS_M = 0.5
NEAR_MISS_M = 2.0
_SAMPLE_M, _SAMPLE_S = 0.25, 0.05  # less than the radius, so that no wall is jumped
_UNDER_THE_SURFACE_M = 60  # a landing looks no further down than this


@dataclass(frozen=True, slots=True)
class Instruments:
    """All that a pilot is told, besides the picture. Positions count from the surface under the start."""

    instruction: str
    position: Point  # east, north and up, with the mission's noise
    heading_deg: float  # clockwise from north
    tilt_deg: float
    steps_left: int
    seconds_left: float
    feedback: str  # on the last action


@dataclass(frozen=True, slots=True)
class Sweep:
    """The result of an action that was simulated along its path, but not yet taken."""

    pose: Pose
    seconds: float
    is_complete: bool  # the time did not run out
    collided: bool
    clearance_m: float  # the least distance from any obstacle on the way


class Flight:
    """A drone on a mission. `frame` and `instruments` observe, `act` moves it, and `record` keeps what happened."""

    def __init__(self, mission: Briefing, arena: Arena) -> None:
        self.mission, self.scene, self.pose = mission, MissionScene(mission, arena), start_pose(mission)
        self.record = Record(mission, arena.digest)
        goals = (*mission.goals, *(mission.change.goals if mission.change else ()))
        self._unseen = sorted({name for goal in goals if isinstance(goal, Count) for name in names_in(goal)})
        self.record.seen_at_start = self._newly_seen(0)

    @property
    def is_over(self) -> bool:
        return bool(self.record.ending)

    def frame(self) -> Array:
        """Return what the camera shows, as RGBA."""
        return self.scene.picture(camera_at(self.pose), self.record.time_s)

    def instruments(self) -> Instruments:
        """Return what the pilot is told at this step. Asking twice gives the same noise."""
        mission, record = self.mission, self.record
        noise_m = mission.conditions.noise_m * rng_for("noise", mission.id, len(record.steps)).normal(size=3)
        return Instruments(
            instruction=mission.assignment_at(record.time_s)[0],
            position=as_point((self.pose[:3] - mission.origin + noise_m).round(1)),
            heading_deg=round(compass_deg(self.pose[3])) % 360,
            tilt_deg=self.pose[4],
            steps_left=mission.budget.steps - len(record.steps),
            seconds_left=round(mission.budget.seconds - record.time_s, 1),
            feedback=self._feedback(),
        )

    def act(self, reply: str | Mapping[str, Any] | Action | ParsedAction) -> Step:
        """Fly one action, add it to the record and return it. An invalid action costs a step and a second."""
        if self.is_over:
            raise RuntimeError(f"the flight is over ({self.record.ending})")
        choice = reply if isinstance(reply, ParsedAction) else parse_action(reply, self.mission.controls)
        sweep, name = self.sweep(choice.action), choice.action.name if choice.action else ""
        self.pose, time_s = sweep.pose, round(self.record.time_s + sweep.seconds, 3)
        photo = self.scene.photo(self.photo_camera(), time_s) if name == "photograph" and sweep.is_complete else None
        is_close = sweep.clearance_m < NEAR_MISS_M and not sweep.collided
        step = Step(choice.action, self.pose, time_s, choice.error, choice.reason, sweep.collided, is_close)
        self.record.steps.append(step := replace(step, seen=self._newly_seen(time_s), photo=photo))
        self.record.ending = self._ending(name if sweep.is_complete else "")
        return step

    def photo_camera(self) -> Camera:
        """Return the camera of a photograph. With the basic controls, which have no tilt, it looks straight down."""
        camera = camera_at(self.pose)
        return replace(camera, pitch_deg=-90) if self.mission.controls == "basic" else camera

    def sweep(self, action: Action | None, after: Sweep | None = None) -> Sweep:
        """Simulate an action without taking it, from the current pose or from the end of `after`.

        What stands still stops the drone. What moves passes through it. Both count as collisions.
        """
        start = np.array(after.pose if after else self.pose)
        now_s = self.record.time_s + (after.seconds if after else 0)
        is_landing = action is not None and action.name == "land"
        change, seconds = self._landing(start) if is_landing else _motion(action, start)
        change[:2] += np.multiply(self.mission.conditions.wind_mps, seconds * (not is_landing))
        allowed = min(1.0, (self.mission.budget.seconds - now_s) / seconds) if seconds else 1.0
        samples = math.ceil(max(math.hypot(*change[:3]) / _SAMPLE_M, seconds / _SAMPLE_S, 1))
        shares = np.linspace(0, allowed, samples + 1)
        path = start[:3] + shares[:, None] * change[:3]
        still, moving = self.scene.clearance_m(path, now_s + shares * seconds, 2 * NEAR_MISS_M)
        blocked = np.flatnonzero((still < RADIUS_M)[1:] & (np.diff(still) < 0))
        last = int(blocked[0]) if len(blocked) else samples
        touched_down = is_landing and len(blocked) > 0
        # The wind may press a drone to a wall while it turns or waits. That does not cut the turn or the wait short.
        is_move = action is not None and action.name in (*actions.LEVEL_MOVES, "up", "down", "land")
        share = shares[last] if is_move else allowed
        x, y, z = path[last].round(3).tolist()
        yaw_deg, pitch_deg = (start[3:] + share * change[3:]).round(3).tolist()
        clearances_m = moving[1 : last + 1] if is_landing else np.minimum(still, moving)[1 : last + 1]
        return Sweep(
            pose=(x, y, z, yaw_deg, pitch_deg),
            seconds=float(share * seconds),
            is_complete=touched_down if is_landing else allowed == 1,
            collided=bool(seconds and ((len(blocked) and not is_landing) or (moving[: last + 1] < RADIUS_M).any())),
            clearance_m=float(clearances_m.min(initial=np.inf)) if seconds else np.inf,
        )

    def _landing(self, pose: Array) -> tuple[Array, float]:
        """Return the change of pose and the time of a descent that reaches well below the surface.

        `sweep` stops it at the first surface. It goes straight down, whatever the wind.
        """
        top_m = float(self.scene.arena.airspace.top_m(pose[:3]))
        drop_m = max(0.0, pose[2] - min(top_m, self.mission.ground_m)) + _UNDER_THE_SURFACE_M
        return np.array([0, 0, -drop_m, 0, 0]), drop_m / actions.VERTICAL_MPS

    def _ending(self, completed: str) -> Ending:
        """Return how the flight ends after the `completed` action, or "" if it goes on."""
        if completed in ("done", "land"):
            return "done" if completed == "done" else "landed"
        if self.record.time_s >= self.mission.budget.seconds - 1e-3:
            return "out of time"
        return "out of steps" if len(self.record.steps) >= self.mission.budget.steps else ""

    def _newly_seen(self, time_s: float) -> tuple[str, ...]:
        """Return the things to be counted that are large enough in the frame for the first time."""
        camera = camera_at(self.pose)
        least = SEEN_AREA * camera.width * camera.height
        seen = tuple(name for name in self._unseen if self.scene.sight(camera, name, time_s).pixels >= least)
        self._unseen = [name for name in self._unseen if name not in seen]
        return seen

    def _feedback(self) -> str:
        """Return what the pilot is told about its last action."""
        if not (steps := self.record.steps):
            return ""
        last, before_s = steps[-1], steps[-2].time_s if len(steps) > 1 else 0
        assignment_at = self.mission.assignment_at
        notes = {
            f"That was not a valid action: {last.error}.": last.action is None,
            "You hit something.": last.collided,
            "The photograph is taken.": last.photo is not None,
            "The instruction has changed.": assignment_at(before_s) != assignment_at(last.time_s),
        }
        return " ".join(note for note, applies in notes.items() if applies)


def _motion(action: Action | None, pose: Array) -> tuple[Array, float]:
    """Return an action's change of pose in still air, and the time that it takes."""
    change = np.zeros(5)
    if action is None:
        return change, actions.INVALID_S
    name, value = action.name, action.value
    if name in actions.LEVEL_MOVES:
        change[:2] = value * turn_about_z(pose[3] + actions.LEVEL_MOVES[name])[0, :2]
        return change, value / actions.LEVEL_MPS
    if name in ("up", "down"):
        change[2] = value if name == "up" else -value
        return change, value / actions.VERTICAL_MPS
    if name in ("turn_left", "turn_right"):
        change[3] = value if name == "turn_left" else -value
        return change, value / actions.TURN_DEG_S
    change[4] = value - pose[4] if name == "tilt" else 0
    return change, actions.FIXED_S.get(name, value)
