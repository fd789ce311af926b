"""Plan an action within limits on acceleration and jerk, with ruckig."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from ruckig import ControlInterface, InputParameter, Ruckig, Trajectory

from dualcog_sim.geometry import Array, Point
from dualcog_tasks.missions.actions import LEVEL_MPS, MOVES, TURN_DEG_S, VERTICAL_MPS, Action
from dualcog_tasks.missions.rules import LEVEL_MPS2


class _Limits(NamedTuple):
    speed: float
    acceleration: float
    jerk: float


_LEVEL, _VERTICAL, _YAW = _Limits(LEVEL_MPS, LEVEL_MPS2, 8), _Limits(VERTICAL_MPS, 2, 8), _Limits(TURN_DEG_S, 120, 1200)
_SAMPLE_S = 0.1
_RUN_UP_S = 1.1  # in the distance that full speed covers in this time, a drone gets from rest to that speed


@dataclass(frozen=True, slots=True)
class Momentum:
    """A drone's velocity through the air, and its acceleration."""

    velocity_mps: Point = (0.0, 0.0, 0.0)
    acceleration: Point = (0.0, 0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Course:
    """An action's course in still air. A row of `states` has x, y, z and yaw, and their two derivatives."""

    times_s: Array
    states: Array

    @property
    def seconds(self) -> float:
        return float(self.times_s[-1])

    def at(self, times_s: Array) -> tuple[Array, Array, Array]:
        """Return the change of x, y, z and yaw at each time, with the velocity and acceleration of x, y and z."""
        places = np.interp(times_s, self.times_s, np.arange(len(self.times_s)))
        before = places.astype(int).clip(0, len(self.times_s) - 2)
        states = self.states[before] + (places - before)[:, None] * (self.states[before + 1] - self.states[before])
        return states[:, :4], states[:, 4:7], states[:, 8:11]


def manoeuvre(action: Action | None, change: Array, seconds: float, momentum: Momentum) -> Course:
    """Plan the action that makes this `change` of pose, and that would take `seconds` without inertia.

    Along each axis that the action does not command, the drone brakes as hard as it may.
    """
    name, velocity = action.name if action else "", np.array(momentum.velocity_mps)
    is_level = bool(change[:2].any())
    bearing = math.atan2(*(change if is_level else velocity)[1::-1])
    axes = np.array([[math.cos(bearing), math.sin(bearing), 0], [-math.sin(bearing), math.cos(bearing), 0], [0, 0, 1]])
    speeds, accelerations = (*axes @ velocity, 0.0), (*axes @ momentum.acceleration, 0.0)
    distances, brakes = (math.hypot(*change[:2]), 0.0, change[2], change[3]), action is None or action.brake
    plans = [
        _planned(distance, speed, acceleration, limits, brakes)
        for distance, speed, acceleration, limits in zip(
            distances, speeds, accelerations, (_LEVEL, _LEVEL, _VERTICAL, _YAW), strict=True
        )
    ]
    commanded = [plan.duration for plan, distance in zip(plans, distances, strict=True) if plan and distance]
    if name in (*MOVES, "land", "done") and brakes:
        seconds = max((plan.duration for plan in plans if plan), default=0.0)
    elif commanded:
        seconds = max(commanded)
    times_s = np.linspace(0, seconds, 2 + int(seconds / _SAMPLE_S))
    states = np.zeros((len(times_s), 3, 4))
    for axis, plan in enumerate(plans):
        if plan:
            states[:, :, axis] = np.array(list(map(plan.at_time, times_s.tolist())))[..., 0]
    states[..., :3] = states[..., :3] @ axes
    return Course(times_s, states.reshape(len(times_s), -1))


def _planned(distance: float, speed: float, acceleration: float, limits: _Limits, brakes: bool) -> Trajectory | None:
    """Return the quickest way along one axis: over `distance` or, if that is 0, to a stop. None if it is at rest."""
    if not distance and abs(speed) < 1e-6 and abs(acceleration) < 1e-6:
        return None
    given = InputParameter(1)
    given.current_position, given.current_velocity, given.current_acceleration = [0.0], [speed], [acceleration]
    given.max_velocity, given.max_acceleration, given.max_jerk = ([float(limit)] for limit in limits)
    given.target_position = [distance]
    if not distance:
        given.control_interface = ControlInterface.Velocity
    elif not brakes:  # at a speed that it can reach in that distance, or it would back up for a run
        onward, length = max(0.0, speed * math.copysign(1, distance)), abs(distance)
        reached = math.sqrt(onward**2 + limits.acceleration * length)
        reached = min(limits.speed, reached, onward + 0.5 * (length**2 * limits.jerk) ** (1 / 3) / (1 + onward) ** 2)
        given.target_velocity = [
            math.copysign(limits.speed if length >= _RUN_UP_S * limits.speed else reached, distance)
        ]
    Ruckig(1).calculate(given, plan := Trajectory(1))
    return plan
