"""The metrics of one flight, and the names of its failures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.spatial.distance import cdist

from dualcog_sim.geometry import Array
from dualcog_tasks.missions import rules, teamwork, weather
from dualcog_tasks.missions.events import LateZone
from dualcog_tasks.missions.families import ALL_FAMILIES, family_metrics
from dualcog_tasks.missions.goals import Avoid, Count, Follow, LandOn, names_in
from dualcog_tasks.missions.judge import Finds, GoalResult, judge_goals, makespan_s
from dualcog_tasks.missions.record import Record

DEDUCTIONS = {"collisions": 0.2, "near_misses": 0.05, "geofence_violations": 0.1, "altitude_violations": 0.1}
DEDUCTIONS |= {"separation_violations": 0.05}  # of teams only
_SPARE_BUDGET = 0.25
_DRIFT_M = 20
_SAME_PLACE_M, _AWAY_M, _REVISITED_SHARE = 8, 25, 0.2

Numbers = dict[str, float | None]


@dataclass(frozen=True, slots=True)
class FlightScore:
    """A flight's metrics by name, None where one does not apply, and the ways in which it failed."""

    family: str
    numbers: Numbers
    failures: tuple[str, ...]


def score_flight(record: Record) -> FlightScore:
    """Compute all the metrics of a flight. docs/missions.md defines them."""
    results = judge_goals(record)
    success = all(result.is_met for result in results)
    tasks = [result for result in results if not isinstance(result.goal, Avoid)]
    progress = fmean(result.progress for result in tasks or results)
    flags = [violations(one, record) for one in record.team]
    counts = {name: float(sum(of_drone[name].sum() for of_drone in flags)) for name in flags[0]}
    steps = [step for one in record.team for step in one.steps]
    finds = [result.finds for result in results if result.finds]
    own = _family_scores(record, results)
    earned = progress if (score := own.get("score")) is None else score
    numbers: Numbers = {
        "success": float(success),
        "progress": progress,
        "total": max(0.0, earned - sum(DEDUCTIONS[name] * count for name, count in counts.items())),
        **own,
        **_find_scores(finds),
        **_photo_scores(results),
        **_against_expert(record, success),
        **counts,
        "steps": len(steps),
        "invalid_actions": sum(step.action is None for step in steps),
        "flight_s": record.last_s,
        "path_m": sum(one.path_m for one in record.team),
        **({"energy_wh": sum(one.energy_wh for one in record.team)} if record.mission.has_inertia else {}),
        **(_team_scores(record, makespan_s(results)) if record.mission.team else {}),
        **_costs(record),
    }
    failures = () if success else tuple(_failures(record, results)) or ("missed",)
    return FlightScore(record.mission.family, numbers, failures)


def violations(record: Record, team: Record | None = None) -> dict[str, Array]:
    """Return, for each kind of violation, which of a drone's steps had one. A step counts once, however long."""
    mission, (times_s, poses) = record.mission, record.track()
    trespassing = np.linalg.norm(poses[:, :2] - mission.starts[record.drone].at[:2], axis=1) > mission.range_m
    for zone in mission.no_fly:
        trespassing |= np.linalg.norm(poses[:, :2] - zone.at, axis=1) < zone.radius_m
    for late in weather.events_of(mission, LateZone):
        is_inside = np.linalg.norm(poses[:, :2] - late.at, axis=1) < late.radius_m
        trespassing |= is_inside & (times_s > late.after_s + rules.TO_LEAVE_S)
    hits = teamwork.collisions(team or record, record)
    too_near = teamwork.nearest_mate_m(team or record, record) < rules.SEPARATION_M
    step_of = np.searchsorted([step.time_s for step in record.steps], times_s[1:])

    def by_step(flags: Array) -> Array:
        return np.bincount(step_of, flags[1:], len(record.steps)) > 0

    return {
        "collisions": hits,
        "near_misses": np.array([step.near_miss for step in record.steps], bool),
        "geofence_violations": by_step(trespassing),
        "altitude_violations": by_step(poses[:, 2] > mission.ground_m + mission.ceiling_m + 0.01),
        **({"separation_violations": too_near} if mission.team else {}),
    }


def _family_scores(record: Record, results: Sequence[GoalResult]) -> Numbers:
    """Return the metrics that families define: values for this flight's family, and None for those of the others."""
    own = family.metrics if (family := ALL_FAMILIES.get(record.mission.family)) else {}
    return {name: own[name](record, results) if name in own else None for name in family_metrics()}


def _team_scores(record: Record, took_s: float | None) -> Numbers:
    alone_s = record.par and record.par.alone_s
    return {
        "makespan_s": took_s,
        "speed_up": alone_s / took_s if alone_s and took_s else None,
        "duplicated_work": _duplicated_share(record),
        "messages": sum(bool(step.message) for one in record.team for step in one.steps),
    }


def _duplicated_share(team: Record) -> float | None:
    """Return the share of the paths, away from the starts, that lies over ground which another drone had flown over."""
    marks = np.vstack([np.insert(_marks(one)[:, 1:], 0, one.drone, axis=1) for one in team.team])
    starts = [start.at[:2] for start in team.mission.starts]
    drones, times_s, *places = marks[cdist(marks[:, 2:], starts).min(1) > _AWAY_M].T
    is_near = cdist(np.transpose(places), np.transpose(places)) < _SAME_PLACE_M
    is_repeated = (is_near & (drones[:, None] != drones) & (times_s[:, None] >= times_s)).any(1)
    return float(is_repeated.mean()) if len(drones) else None


def _find_scores(finds: Sequence[Finds]) -> Numbers:
    times_s = [time_s for each in finds for time_s in each.times_s]
    targets, photos = sum(each.targets for each in finds), sum(each.photos for each in finds)
    return {
        "precision": len(times_s) / photos if photos else None,
        "recall": len(times_s) / targets if targets else None,
        "f1": 2 * len(times_s) / (photos + targets) if targets else None,
        "last_find_s": max(times_s, default=None),
    }


def _photo_scores(results: Sequence[GoalResult]) -> Numbers:
    qualities = [rules.quality(shown) for result in results for shown in result.pictures]
    if not qualities:
        return dict.fromkeys(("photo_quality", "photo_size", "photo_centring"))
    size, centring = np.mean(qualities, axis=0).tolist()
    return {"photo_quality": (size + centring) / 2, "photo_size": size, "photo_centring": centring}


def _against_expert(record: Record, success: bool) -> Numbers:
    """Return time and path relative to the expert's, if both succeeded. Otherwise giving up would look best."""
    if not (success and record.par and record.par.success):
        return {"efficiency": None, "path_ratio": None}
    efficiency = min(1.0, (record.par.time_s + 1) / (record.last_s + 1))
    path_m = sum(one.path_m for one in record.team)
    return {"efficiency": efficiency, "path_ratio": path_m / record.par.path_m if record.par.path_m else None}


def _costs(record: Record) -> Numbers:
    """Return the totals of the model's calls. Without any they are None, as a user's solver may call it unseen."""
    calls, steps = record.calls, sum(len(one.steps) for one in record.team)

    def total(values: list[int | None]) -> float | None:
        return None if None in values or not values else sum(filter(None, values))

    return {
        "model_calls": len(calls) or None,
        "input_tokens": total([call.input_tokens for call in calls]),
        "output_tokens": total([call.output_tokens for call in calls]),
        "bytes_sent": total([call.bytes_sent for call in calls]),
        "seconds_per_decision": sum(call.seconds for call in calls) / steps if calls and steps else None,
    }


def _failures(record: Record, results: Sequence[GoalResult]) -> Iterator[str]:
    """Yield the name of every failure that fits an unsuccessful flight, the most telling first."""
    unmet, budget = [result for result in results if not result.is_met], record.mission.budget
    steps, endings = [step for one in record.team for step in one.steps], {one.ending for one in record.team}
    first = unmet[0]
    used = max(max(len(one.steps) for one in record.team) / budget.steps, record.last_s / budget.seconds)
    is_reported = first.report is not None  # only the first counts, so no budget can help
    is_wrong = isinstance(first.goal, Count) and first.report and first.report.value != len(first.goal.targets)
    is_misplaced = record.ending == "landed" and any(isinstance(result.goal, LandOn) for result in unmet)
    is_lost = isinstance(first.goal, Follow) and record.last_s >= first.goal.seconds
    is_left_undone = first.progress < 1 and not (
        first.arrived or is_misplaced or is_lost or first.goal.skill == "avoid"
    )
    fitting = {
        "request failed": bool(record.first_error),
        "reported the wrong number": is_wrong,
        "reported before seeing all": is_reported and not (is_wrong or first.arrived),
        "unfinished": any(not (one.ending or one.error) for one in record.team),
        "invalid actions": 2 * sum(step.action is None for step in steps) > len(steps),
        "collided": any(teamwork.collisions(record, one).any() for one in record.team),
        "came too near": any(isinstance(result.goal, Avoid) and names_in(result.goal) for result in unmet),
        "decoy photographed": any(result.finds and result.finds.decoys for result in results),
        "too many photographs": any(o.finds and o.finds.photos > 2 * max(len(o.finds.times_s), 1) for o in unmet),
        "arrived but misreported": first.arrived,
        "landed elsewhere": is_misplaced,
        "lost the target": is_lost,
        "stopped early": endings - {"failed"} <= {"done", "landed"} and is_left_undone and used <= 1 - _SPARE_BUDGET,
        "drifted": not record.mates and first.gaps_m[-1] > first.gaps_m.min() + _DRIFT_M and first.progress < 1,
        "area revisited": max(map(_revisited_share, record.team)) >= _REVISITED_SHARE,
        "out of battery": "out of battery" in endings,
        "out of budget": bool(endings & {"out of steps", "out of time"}) and not is_reported,
    }
    return (name for name, fits in fitting.items() if fits)


def _revisited_share(record: Record) -> float:
    """Return the share of the path that lies over ground which the drone had flown over and left."""
    marks = _marks(record)
    is_near = cdist(marks[:, 2:], marks[:, 2:]) < _SAME_PLACE_M
    return float((is_near & (marks[:, :1] - marks[:, 0] > _AWAY_M)).any(1).mean())


def _marks(record: Record) -> Array:
    """Return the distance flown, the time, x and y at points about 2 m apart along a drone's level path."""
    times_s, poses = record.track()
    gone_m = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(poses[:, :2], axis=0), axis=1))])
    marks_m = np.linspace(0, gone_m[-1], min(1000 // len(record.mission.starts), int(gone_m[-1] / 2) + 1))
    return np.column_stack([marks_m, *(np.interp(marks_m, gone_m, axis) for axis in (times_s, *poses[:, :2].T))])
