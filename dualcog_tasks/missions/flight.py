"""Simulate one flight, a step at a time. It is deterministic: the same mission and actions give the same flight."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array
from dualcog_tasks.data.pictures import encode_image
from dualcog_tasks.missions.actions import Action, ParsedAction, parse_action
from dualcog_tasks.missions.arena import Arena
from dualcog_tasks.missions.goals import Count, names_in
from dualcog_tasks.missions.instruments import Instruments, instruments_of
from dualcog_tasks.missions.mission import Briefing
from dualcog_tasks.missions.record import FRAME_SIZE, Ending, Pose, Record, Step, camera_at, photo_camera_at, start_pose
from dualcog_tasks.missions.rules import NEAR_MISS_M, SEEN_AREA
from dualcog_tasks.missions.scene import MissionScene
from dualcog_tasks.missions.sweeps import Sweep, sweep_of
from dualcog_tasks.missions.teamwork import hearers, poses_in_the_air


class Flight:
    """A drone on a mission. `frame` and `instruments` observe, `act` moves it, and `record` keeps what happened.

    The flight of a team's mission is that of its first drone, and `team` has them all. Each has its own clock, so that
    none waits for another. Those that are furthest behind are `due` to decide.
    """

    def __init__(self, mission: Briefing, arena: Arena, first: "Flight | None" = None) -> None:
        """Start the mission's drones. `first` is given to the others by the first."""
        self.team: list[Flight] = first.team if first else []
        self.mission, self.drone = mission, len(self.team)
        self.scene: MissionScene = first.scene if first else MissionScene(mission, arena)
        self.record = Record(mission, arena.digest, format=mission.least_format, drone=self.drone)
        self.state = Sweep.at_rest(start_pose(mission, self.drone))  # the end of its last action
        goals = (*mission.goals, *(mission.change.goals if mission.change else ()))
        self._unseen = sorted({name for goal in goals if isinstance(goal, Count) for name in names_in(goal)})
        self.record.seen_at_start = self._newly_seen(0)
        self.team.append(self)
        if not first:
            self.record.mates = [Flight(mission, arena, self).record for _ in mission.starts[1:]]

    @property
    def pose(self) -> Pose:
        return self.state.pose

    @property
    def is_over(self) -> bool:
        """Whether this drone's flight has ended, or its pilot's request has failed in a team."""
        return bool(self.record.ending or (self.record.error and self.mission.team))

    @property
    def due(self) -> list["Flight"]:
        """The drones whose pilots must decide next. It is empty once all their flights are over."""
        flying = [flight for flight in self.team if not flight.is_over]
        now_s = min((flight.record.time_s for flight in flying), default=0)
        return [flight for flight in flying if flight.record.time_s == now_s]

    def frame(self) -> Array:
        """Return what the camera shows, as RGBA."""
        time_s = self.record.time_s
        others = poses_in_the_air([flight.record for flight in self.team if flight is not self], time_s)
        return self.scene.picture(camera_at(self.pose, lean=self.state.lean), time_s, others)

    def jpeg(self) -> bytes:
        """Return the frame as a model is sent it."""
        return encode_image(Image.frombuffer("RGBX", FRAME_SIZE, self.frame(), "raw", "RGBX", 0, 1))

    def instruments(self) -> Instruments:
        """Return what the pilot is told at this step. Asking twice gives the same noise."""
        return instruments_of(self.team[0].record, self.drone, self.state.momentum.velocity_mps)

    def act(self, reply: str | Mapping[str, Any] | Action | ParsedAction, latency_s: float | None = None) -> Step:
        """Fly one action, add it to the record and return it. An invalid action costs a step and a second.

        The drone first holds for `latency_s`, which by default is the mission's.
        """
        if self.is_over:
            raise RuntimeError(f"the flight is over ({self.record.ending or self.record.error})")
        if self not in self.due:
            raise RuntimeError(f"drone {self.drone + 1} is still flying its last action")
        choice = reply if isinstance(reply, ParsedAction) else parse_action(reply, self.mission.controls)
        action = choice.action if self.mission.has_inertia else choice.action and replace(choice.action, brake=True)
        waited_s = round(self.mission.fixed_latency_s if latency_s is None else latency_s, 3)
        sweep, name = self.sweep(action, latency_s=waited_s), action.name if action else ""
        has_radio = bool(self.mission.team and self.mission.team.control == "peers")
        message = choice.message * (has_radio and sweep.seconds >= waited_s)
        heard_by = hearers(self.team[0].record, self.drone) if message else ()
        self.state = replace(sweep, time_s=(time_s := round(self.record.time_s + sweep.seconds, 3)))
        photo = self.scene.photo(self.photo_camera(), time_s) if name == "photograph" and sweep.is_complete else None
        is_close = sweep.clearance_m < NEAR_MISS_M and not sweep.collided
        step = Step(
            *(action, self.pose, time_s, choice.error, choice.reason, sweep.collided, is_close),
            *(self._newly_seen(time_s), photo, waited_s, self._via(sweep), sweep.lean, round(sweep.energy_wh, 5)),
            *(message, heard_by),
        )
        self.record.steps.append(step)
        self.record.ending = self._ending(name if sweep.is_complete else "")
        return step

    def photo_camera(self, after: Sweep | None = None) -> Camera:
        """Return the camera of a photograph that is taken now, or at the end of `after`."""
        state = after or self.state
        return photo_camera_at(self.mission, state.pose, state.lean)

    def sweep(self, action: Action | None, after: Sweep | None = None, latency_s: float | None = None) -> Sweep:
        """Simulate a decision's latency and its action without taking it, from now or from the end of `after`."""
        start = after or self.state
        if not (latency_s := self.mission.fixed_latency_s if latency_s is None else latency_s):
            return sweep_of(action, start, self.scene, self.drone)
        held = sweep_of(Action("hover", latency_s), start, self.scene, self.drone)
        return held.then(sweep_of(action, held, self.scene, self.drone)) if held.is_complete else held

    def _via(self, sweep: Sweep) -> tuple[Any, ...]:
        """Return the points of a step between its start and its end, as the record keeps them."""
        between = np.round(sweep.waypoints[1:-1], 2).tolist()
        return tuple(tuple(point) for point in between if self.record.time_s < point[0] < self.state.time_s)

    def _ending(self, completed: str) -> Ending:
        """Return how the flight ends after the `completed` action, or "" if it goes on."""
        if completed in ("done", "land"):
            return "done" if completed == "done" else "landed"
        if self.record.time_s >= self.mission.fails_at_s(self.drone) - 1e-3:
            return "failed"
        if self.state.used_wh >= self.mission.battery_wh - 1e-6:
            return "out of battery"
        if self.record.time_s >= self.mission.budget.seconds - 1e-3:
            return "out of time"
        return "out of steps" if len(self.record.steps) >= self.mission.budget.steps else ""

    def _newly_seen(self, time_s: float) -> tuple[str, ...]:
        """Return the things to be counted that are large enough in the frame for the first time."""
        if not self._unseen:
            return ()
        camera = camera_at(self.pose, lean=self.state.lean)
        least = SEEN_AREA * camera.width * camera.height
        seen = tuple(name for name in self._unseen if self.scene.sight(camera, name, time_s).pixels >= least)
        self._unseen = [name for name in self._unseen if name not in seen]
        return seen
