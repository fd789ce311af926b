"""All that a pilot is told at a step, besides the picture."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from dualcog_sim.geometry import Point, as_point
from dualcog_sim.seeds import rng_for
from dualcog_tasks.missions import weather
from dualcog_tasks.missions.events import LateZone
from dualcog_tasks.missions.mission import compass_deg
from dualcog_tasks.missions.record import Record, start_pose
from dualcog_tasks.missions.rules import RADIUS_M, SEPARATION_M, TO_LEAVE_S
from dualcog_tasks.missions.teamwork import inbox, nearest_mate_m
from dualcog_tasks.missions.wording import zone_rule

_MESSAGES_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Instruments:
    """A pilot's readings and news. Positions count from the surface under the first drone's start."""

    instruction: str
    position: Point  # east, north and up, with the mission's noise
    heading_deg: float  # clockwise from north
    tilt_deg: float
    steps_left: int
    seconds_left: float
    feedback: str  # on the last action
    has_position: bool = True  # if not, x and y are the last that were known
    speed_mps: float | None = None  # this and the battery come with inertia
    battery_percent: float | None = None
    notices: tuple[str, ...] = ()  # what has been announced since the start
    messages: tuple[str, ...] = ()  # the latest from other drones, the oldest first


def instruments_of(team: Record, drone: int, velocity_mps: Point) -> Instruments:
    """Return what a drone's pilot is told after its last step."""
    mission, record = team.mission, team.team[drone]
    pose = record.steps[-1].pose if record.steps else start_pose(mission, drone)
    position = pose[:3] - mission.origin
    if noise_m := mission.conditions.noise_m:
        position += noise_m * rng_for("noise", mission.id, len(record.steps), *[drone] * bool(drone)).normal(size=3)
    if (lost_s := weather.position_lost_s(mission, record.time_s)) is not None:
        error_m = mission.conditions.noise_m * rng_for("last fix", mission.id, drone).normal(size=2)
        position[:2] = record.pose_at(lost_s)[:2] - mission.origin[:2] + error_m
    heard = inbox(team, drone)[-_MESSAGES_SHOWN:] if team.mates else []
    return Instruments(
        instruction=mission.assignment_at(record.time_s)[0],
        position=as_point(position.round(1)),
        heading_deg=round(compass_deg(pose[3])) % 360,
        tilt_deg=pose[4],
        steps_left=mission.budget.steps - len(record.steps),
        seconds_left=round(mission.budget.seconds - record.time_s, 1),
        feedback=_feedback(team, record),
        has_position=lost_s is None,
        speed_mps=round(math.hypot(*velocity_mps), 1) if mission.has_inertia else None,
        battery_percent=battery_percent(record, len(record.steps)),
        notices=tuple(_notices(team, record)),
        messages=tuple(f"drone {n + 1}, {record.time_s - sent_s:.0f} s ago: {text}" for sent_s, n, text in heard),
    )


def battery_percent(record: Record, steps: int) -> float | None:
    """Return what is left of the battery after so many steps, or None without inertia."""
    if not record.mission.has_inertia:
        return None
    return max(
        0.0, round(100 - 100 * sum(step.energy_wh for step in record.steps[:steps]) / record.mission.battery_wh, 1)
    )


def _notices(team: Record, record: Record) -> Iterator[str]:
    mission = team.mission
    for zone in weather.events_of(mission, LateZone, record.time_s):
        left_s = zone.after_s + TO_LEAVE_S - record.time_s
        when = f", from {left_s:.0f} seconds from now" if left_s >= 1 else ""
        yield f"{zone_rule(zone, mission)}{when}."
    for other in team.team:
        is_lost = other.error or other.ending in ("failed", "out of battery")
        if is_lost and other is not record and other.time_s < record.time_s:
            yield f"Drone {other.drone + 1} has failed. The others must take over its work."


def _feedback(team: Record, record: Record) -> str:
    """Return what the pilot is told about its last action."""
    if not (steps := record.steps):
        return ""
    last, before_s = steps[-1], steps[-2].time_s if len(steps) > 1 else 0
    assignment_at, nearest_m = record.mission.assignment_at, nearest_mate_m(team, record, len(steps) - 1)[0]
    notes = {
        f"That was not a valid action: {last.error}.": last.action is None,
        "You hit something.": last.collided,
        "You hit another drone.": nearest_m < 2 * RADIUS_M,
        "You came too near another drone.": 2 * RADIUS_M <= nearest_m < SEPARATION_M,
        "The photograph is taken.": last.photo is not None,
        "The instruction has changed.": assignment_at(before_s) != assignment_at(last.time_s),
    }
    return " ".join(note for note, applies in notes.items() if applies)
