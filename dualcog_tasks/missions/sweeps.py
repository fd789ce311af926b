"""Simulate one action along its path, against the obstacles, the wind, the clock and the battery."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from dualcog_sim.geometry import Array, as_point, turn_about_z
from dualcog_tasks.missions import actions, weather
from dualcog_tasks.missions.actions import Action
from dualcog_tasks.missions.inertia import Momentum, manoeuvre
from dualcog_tasks.missions.power import power_w, thrust_n
from dualcog_tasks.missions.record import Lean, Pose
from dualcog_tasks.missions.rules import NEAR_MISS_M, RADIUS_M
from dualcog_tasks.missions.scene import MissionScene

_SAMPLE_M, _SAMPLE_S = 0.25, 0.05  # less than the radius, so that no wall is jumped
_WAYPOINT_EVERY = 10  # samples, on a path that is not straight and even
_UNDER_THE_SURFACE_M = 60  # a landing looks no further down than this


@dataclass(frozen=True, slots=True)
class Sweep:
    """The result of an action that was simulated along its path, and the state in which it leaves the drone."""

    pose: Pose
    seconds: float
    is_complete: bool  # neither the time nor the battery ran out, and the drone did not fail
    collided: bool
    clearance_m: float  # the least distance from any obstacle on the way
    time_s: float  # at its end
    waypoints: Array = field(compare=False)  # as in a record, both ends included
    momentum: Momentum = field(default_factory=Momentum)
    lean: Lean | None = None
    energy_wh: float = 0.0
    used_wh: float = 0.0  # since the start of the flight

    @classmethod
    def at_rest(cls, pose: Pose) -> "Sweep":
        """The state before the first action."""
        return cls(pose, 0.0, True, False, np.inf, 0.0, np.array([(0, *pose, 0, 0)]))

    def then(self, later: "Sweep") -> "Sweep":
        """This and the sweep that follows it, as one."""
        return replace(
            later,
            seconds=self.seconds + later.seconds,
            collided=self.collided or later.collided,
            clearance_m=min(self.clearance_m, later.clearance_m),
            waypoints=np.vstack([self.waypoints, later.waypoints[1:]]),
            energy_wh=self.energy_wh + later.energy_wh,
        )


def sweep_of(action: Action | None, before: Sweep, scene: MissionScene, drone: int) -> Sweep:
    """Simulate a drone's action from the state that `before` left.

    What stands still stops the drone. What moves passes through it. Both count as collisions.
    """
    mission, start, now_s = scene.mission, np.array(before.pose), before.time_s
    is_landing = action is not None and action.name == "land"
    change, seconds = _landing(start, scene) if is_landing else _motion(action, start)
    if plan := manoeuvre(action, change, seconds, before.momentum) if mission.has_inertia else None:
        change[:4], seconds = 0, plan.seconds
    change[:2] += np.multiply(mission.conditions.wind_mps, seconds * (not is_landing))
    allowed = min(1.0, (min(mission.budget.seconds, mission.fails_at_s(drone)) - now_s) / seconds) if seconds else 1.0
    samples = math.ceil(max(math.hypot(*change[:3]) / _SAMPLE_M, seconds / _SAMPLE_S, 1))
    shares = np.linspace(0, allowed, samples + 1)
    times_s, poses, pushed = now_s + shares * seconds, start + shares[:, None] * change, np.zeros((samples + 1, 3))
    if (is_uneven := weather.has_uneven_wind(mission)) and not is_landing:
        drift_m, pushed[:, :2] = weather.uneven_wind(mission, times_s)
        poses[:, :2] += drift_m - drift_m[0]
    leans, used_wh = np.zeros((samples + 1, 2)), np.zeros(samples + 1)
    if plan:
        moved, velocities, accelerations = plan.at(shares * seconds)
        poses[:, :4] += moved
        thrusts_n = thrust_n(velocities, accelerations + pushed)
        watts, leans = power_w(velocities, thrusts_n) + mission.computer_w, _leans(thrusts_n, poses[:, 3])
        used_wh[1:] = np.cumsum((watts[1:] + watts[:-1]) / 2 * np.diff(times_s)) / 3600
    end = min(samples, int(np.searchsorted(used_wh, left_wh := mission.battery_wh - before.used_wh)))
    still, moving = scene.clearance_m(poses[: end + 1, :3], times_s[: end + 1], 2 * NEAR_MISS_M)
    blocked = np.flatnonzero((still < RADIUS_M)[1:] & (np.diff(still) < 0))
    last = int(blocked[0]) if len(blocked) else end
    # The wind may press a drone to a wall while it turns or waits. That does not cut the turn or the wait short.
    end = last if action is not None and action.name in (*actions.MOVES, "land") else end
    poses[last:, :3] = poses[last, :3]
    x, y, z, yaw_deg, pitch_deg = poses[end].round(3).tolist()
    clearances_m = moving[1 : last + 1] if is_landing else np.minimum(still, moving)[1 : last + 1]
    kept = [*range(0, end, _WAYPOINT_EVERY if is_uneven else max(1, end)), end]
    sweep = Sweep(
        pose=(x, y, z, yaw_deg, pitch_deg),
        seconds=float(shares[end] * seconds),
        is_complete=len(blocked) > 0 if is_landing else bool(allowed == 1 and used_wh[end] < left_wh),
        collided=bool(seconds and ((len(blocked) and not is_landing) or (moving[: last + 1] < RADIUS_M).any())),
        clearance_m=float(clearances_m.min(initial=np.inf)) if seconds else np.inf,
        time_s=float(times_s[end]),
        waypoints=np.column_stack([times_s[kept], poses[kept], leans[kept]]),
    )
    if not plan:
        return sweep
    momentum = (
        Momentum() if len(blocked) else Momentum(*(as_point(v[end].round(6)) for v in (velocities, accelerations)))
    )
    (ahead_deg, right_deg), energy_wh = leans[end].round(2).tolist(), min(left_wh, float(used_wh[end]))
    return replace(
        sweep, momentum=momentum, lean=(ahead_deg, right_deg), energy_wh=energy_wh, used_wh=before.used_wh + energy_wh
    )


def _leans(thrusts_n: Array, yaws_deg: Array) -> Array:
    """Return how far the body leans forwards and to the right, so that its rotors give each thrust."""
    (x, y, z), yaws = thrusts_n.T, np.radians(yaws_deg)
    ahead, right = x * np.cos(yaws) + y * np.sin(yaws), x * np.sin(yaws) - y * np.cos(yaws)
    return np.column_stack([np.degrees(np.arctan2(ahead, z)), np.degrees(np.arctan2(right, np.hypot(ahead, z)))])


def _landing(pose: Array, scene: MissionScene) -> tuple[Array, float]:
    """Return the change of pose and the time of a descent that reaches well below the surface.

    `sweep_of` stops it at the first surface. It goes straight down, whatever the wind.
    """
    top_m = float(scene.arena.airspace.top_m(pose[:3]))
    drop_m = max(0.0, pose[2] - min(top_m, scene.mission.ground_m)) + _UNDER_THE_SURFACE_M
    return np.array([0, 0, -drop_m, 0, 0]), drop_m / actions.VERTICAL_MPS


def _motion(action: Action | None, pose: Array) -> tuple[Array, float]:
    """Return an action's change of pose in still air, and the time that it takes without inertia."""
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
