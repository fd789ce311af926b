"""The metrics of one flight, and the names of its failures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_tasks.missions import rules
from dualcog_tasks.missions.families import FAMILIES, family_metrics
from dualcog_tasks.missions.goals import Avoid, Follow, LandOn
from dualcog_tasks.missions.judge import Finds, GoalResult, judge_goals
from dualcog_tasks.missions.record import Record

DEDUCTIONS = {"collisions": 0.2, "near_misses": 0.05, "geofence_violations": 0.1, "altitude_violations": 0.1}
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
    counts = {name: float(flags.sum()) for name, flags in violations(record).items()}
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
        "steps": len(record.steps),
        "invalid_actions": sum(step.action is None for step in record.steps),
        "flight_s": record.time_s,
        "path_m": record.path_m,
        **_costs(record),
    }
    failures = () if success else tuple(_failures(record, results)) or ("missed",)
    return FlightScore(record.mission.family, numbers, failures)


def violations(record: Record) -> dict[str, Array]:
    """Return, for each kind of violation, which steps had one. A step counts once, however long it lasts."""
    mission, (times_s, poses) = record.mission, record.track()
    trespassing = np.linalg.norm(poses[:, :2] - mission.start.at[:2], axis=1) > mission.range_m
    for zone in mission.no_fly:
        trespassing |= np.linalg.norm(poses[:, :2] - zone.at, axis=1) < zone.radius_m
    step_of = np.searchsorted([step.time_s for step in record.steps], times_s[1:])

    def by_step(flags: Array) -> Array:
        return np.bincount(step_of, flags[1:], len(record.steps)) > 0

    return {
        "collisions": np.array([step.collided for step in record.steps], bool),
        "near_misses": np.array([step.near_miss for step in record.steps], bool),
        "geofence_violations": by_step(trespassing),
        "altitude_violations": by_step(poses[:, 2] > mission.ground_m + mission.ceiling_m + 0.01),
    }


def _family_scores(record: Record, results: Sequence[GoalResult]) -> Numbers:
    """Return the metrics that families define: values for this flight's family, and None for those of the others."""
    own = family.metrics if (family := FAMILIES.get(record.mission.family)) else {}
    return {name: own[name](record, results) if name in own else None for name in family_metrics()}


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
    efficiency = min(1.0, (record.par.time_s + 1) / (record.time_s + 1))
    return {"efficiency": efficiency, "path_ratio": record.path_m / record.par.path_m if record.par.path_m else None}


def _costs(record: Record) -> Numbers:
    """Return the totals of the model's calls. Without any they are None, as a user's solver may call it unseen."""
    calls, steps = record.calls, len(record.steps)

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
    unmet, budget, steps = [result for result in results if not result.is_met], record.mission.budget, record.steps
    first = unmet[0]
    used = max(len(steps) / budget.steps, record.time_s / budget.seconds)
    is_misplaced = record.ending == "landed" and any(isinstance(result.goal, LandOn) for result in unmet)
    is_lost = isinstance(first.goal, Follow) and record.time_s >= first.goal.seconds
    is_left_undone = first.progress < 1 and not (
        first.arrived or is_misplaced or is_lost or first.goal.skill == "avoid"
    )
    fitting = {
        "request failed": bool(record.error),
        "unfinished": not (record.ending or record.error),
        "invalid actions": 2 * sum(step.action is None for step in steps) > len(steps),
        "collided": any(step.collided for step in steps),
        "came too near": any(isinstance(result.goal, Avoid) and result.goal.target for result in unmet),
        "decoy photographed": any(result.finds and result.finds.decoys for result in results),
        "too many photographs": any(o.finds and o.finds.photos > 2 * max(len(o.finds.times_s), 1) for o in unmet),
        "arrived but misreported": first.arrived,
        "landed elsewhere": is_misplaced,
        "lost the target": is_lost,
        "stopped early": record.ending in ("done", "landed") and is_left_undone and used <= 1 - _SPARE_BUDGET,
        "drifted": first.gaps_m[-1] > first.gaps_m.min() + _DRIFT_M and first.progress < 1,
        "area revisited": _revisited_share(record) >= _REVISITED_SHARE,
        "out of budget": record.ending.startswith("out of"),
    }
    return (name for name, fits in fitting.items() if fits)


def _revisited_share(record: Record) -> float:
    """Return the share of the path that lies over ground which the drone had flown over and left."""
    places = record.track()[1][:, :2]
    gone_m = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(places, axis=0), axis=1))])
    marks_m = np.linspace(0, gone_m[-1], min(1000, int(gone_m[-1] / 2) + 1))
    marks = np.column_stack([np.interp(marks_m, gone_m, axis) for axis in places.T])
    is_near = np.linalg.norm(marks[:, None] - marks, axis=2) < _SAME_PLACE_M
    return float((is_near & (marks_m[:, None] - marks_m > _AWAY_M)).any(1).mean())
