"""What passes between a team's drones: where the others are, how near they come, and who hears a message.

It needs only their records. A drone whose flight has ended has left the air.
"""

import math
from collections.abc import Sequence

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_sim.seeds import rng_for
from dualcog_tasks.missions.record import Record
from dualcog_tasks.missions.rules import RADIUS_M, SEPARATION_M

DRONE_COLOURS = ("orange", "blue", "pink", "white", "purple", "green", "yellow", "red")


def poses_in_the_air(records: Sequence[Record], time_s: float) -> dict[int, Array]:
    """Return the pose of each of these drones that is flying at a time, by its number."""
    return {record.drone: record.pose_at(time_s) for record in records if record.time_s >= time_s}


def gaps_m(one: Array, other: Array) -> tuple[Array, Array]:
    """Return the times that two drones' waypoints share, and their least distance from each time to the next."""
    first_s, last_s = max(one[0, 0], other[0, 0]), min(one[-1, 0], other[-1, 0])
    if first_s >= last_s:
        return np.zeros(1), np.zeros(0)
    times_s = np.unique(np.concatenate([one[:, 0], other[:, 0]]).clip(first_s, last_s))
    apart = np.column_stack(
        [np.interp(times_s, one[:, 0], one[:, n]) - np.interp(times_s, other[:, 0], other[:, n]) for n in (1, 2, 3)]
    )
    moved = np.diff(apart, axis=0)
    nearest = (-(apart[:-1] * moved).sum(1) / (moved**2).sum(1).clip(1e-12)).clip(0, 1)
    return times_s, np.linalg.norm(apart[:-1] + nearest[:, None] * moved, axis=1)


def hearers(team: Record, drone: int) -> tuple[int, ...]:
    """Return the drones that get a message which this one sends with its next action.

    They must be in range as it starts to decide. Whether the message is lost is drawn for each of them.
    """
    radio, sender = team.mission.team, team.team[drone]
    assert radio
    poses = poses_in_the_air(team.team, sender.time_s)
    here, luck = poses.pop(drone), rng_for("radio", team.mission.id, drone, len(sender.steps)).random(len(team.team))
    return tuple(
        n for n, pose in poses.items() if math.dist(pose[:3], here[:3]) <= radio.radio_m and luck[n] >= radio.loss
    )


def inbox(team: Record, drone: int) -> list[tuple[float, int, str]]:
    """Return the time, sender and text of each message that a drone has got so far, the oldest first."""
    now_s, found = team.team[drone].time_s, []
    for record in team.team:
        for number, step in enumerate(record.steps):
            if drone in step.heard_by:
                sent_s = (record.steps[number - 1].time_s if number else 0) + step.waited_s
                found += [(sent_s, record.drone, step.message)] * (sent_s < now_s)
    return sorted(found)


def nearest_mate_m(team: Record, record: Record, first: int = 0) -> Array:
    """Return how near one drone came to any other in each of its steps from `first` on.

    Distances beyond the separation that drones must keep may be given as infinite.
    """
    ends_s = [step.time_s for step in record.steps[first:]]
    nearest_m, since_s = np.full(len(ends_s), np.inf), record.steps[first - 1].time_s if first else 0
    if not (others := [other for other in team.team if other is not record and other.time_s > since_s]):
        return nearest_m
    own = record.waypoints(first)
    for theirs in (other.waypoints(other.step_at(since_s)) for other in others):
        if np.maximum(own.min(0) - theirs.max(0), theirs.min(0) - own.max(0))[1:4].max() < SEPARATION_M:
            times_s, apart_m = gaps_m(own, theirs)
            np.minimum.at(nearest_m, np.searchsorted(ends_s, times_s[1:]), apart_m)
    return nearest_m


def collisions(team: Record, record: Record) -> Array:
    """Return in which of its steps a drone hit an obstacle or another drone."""
    return np.asarray(
        np.array([step.collided for step in record.steps], bool) | (nearest_mate_m(team, record) < 2 * RADIUS_M)
    )


def timeline(team: Record) -> list[tuple[float, Record, int]]:
    """Return each drone's start and the end of each of its steps in the order of time, with the steps taken by then."""
    moments = [(t, one, n) for one in team.team for n, t in enumerate([0.0, *(step.time_s for step in one.steps)])]
    return sorted(moments, key=lambda moment: moment[0])
