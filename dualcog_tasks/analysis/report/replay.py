"""Collect the data that the report's replay shows of each flight."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from dualcog_tasks.analysis.flights.runs import FlightRun, ScoredFlight
from dualcog_tasks.analysis.report.browser import script_json
from dualcog_tasks.errors import InputError, require_sim
from dualcog_tasks.missions.goals import Count, GoTo, Photograph, names_in
from dualcog_tasks.missions.mission import Briefing, compass_deg
from dualcog_tasks.missions.record import Record
from dualcog_tasks.missions.scoring.scores import violations

Json = dict[str, Any]
_MARGIN_M = 30
_TEXT_SHARE = 0.4  # of the room, at most, so that there are pictures too


def replay_data(runs: Sequence[FlightRun], budget_bytes: int, notes: list[str]) -> str:
    """Return the flights and their pictures as JSON that is safe in a script element, within `budget_bytes`.

    The runs take turns for the space, and models go before baselines. What is left out is added to `notes`.
    """
    groups = [run for run in runs if not run.is_reference], [run for run in runs if run.is_reference]
    turns = (zip_longest(*([(run, flown) for flown in run.flights.values()] for run in group)) for group in groups)
    queue = [entry for group in turns for turn in group for entry in turn if entry]
    flights, left = list[Json](), budget_bytes
    for run, flown in queue:
        if left < (1 - _TEXT_SHARE) * budget_bytes:
            notes.append(f"The replay has room for {len(flights)} of the {len(queue)} flights.")
            break
        flights.append(_flight(run, flown))
        left -= len(script_json(flights[-1]))
    try:
        require_sim("dualcog report, to show a flight's pictures,")
    except InputError as error:
        notes.append(f"The replay has no pictures: {error}")
        return script_json({"flights": flights, "pictures": []})
    from dualcog_tasks.analysis.flights.pictures import add_pictures

    pictures = add_pictures(flights, [flown.record for _, flown in queue[: len(flights)]], left, notes)
    return script_json({"flights": flights, "pictures": pictures})


def _flight(run: FlightRun, flown: ScoredFlight) -> Json:
    """Return one flight's steps, marks and zones, in the pilot's coordinates."""
    record, mission = flown.record, flown.record.mission
    poses, flags = record.poses - np.append(mission.origin, (0, 0)), violations(record)
    times_s = np.array([0, *(step.time_s for step in record.steps)])
    marks = _marks(mission, times_s)
    places = np.vstack([poses[:, :2], *(mark["at"] for mark in marks)])
    low, high = places.min(0), places.max(0)
    steps: list[Json] = [{"action": "start", "flags": []}]
    for number, step in enumerate(record.steps):
        happened = [name for name, of_steps in flags.items() if of_steps[number]] + ["photo"] * bool(step.photo)
        steps.append({"action": str(step.action or f"invalid: {step.error}"), "reason": step.reason, "flags": happened})
    for shown, (x, y, z, yaw_deg, pitch_deg), time_s in zip(
        steps, poses.round(1).tolist(), times_s.tolist(), strict=True
    ):
        shown |= {"at": [x, y, z], "heading": round(compass_deg(yaw_deg)), "tilt": pitch_deg, "time": round(time_s, 1)}
    return {
        "run": run.name,
        "id": mission.id + f" (epoch {flown.epoch})" * (flown.epoch > 1),
        "family": mission.family,
        "failures": flown.score.failures,
        "progress": flown.score.numbers["progress"],
        "ending": record.ending or record.error or "unfinished",
        "orders": _instructions(record),
        "steps": steps,
        "marks": marks,
        "zones": [[*np.subtract(zone.at, mission.origin[:2]).tolist(), zone.radius_m] for zone in mission.no_fly],
        "range": mission.range_m,
        "view": [*((low + high) / 2).round(-1).tolist(), float(((high - low).max() / 2 + _MARGIN_M).round(-1))],
    }


def _instructions(record: Record) -> list[tuple[float, str]]:
    """Return each instruction with the time from which it holds."""
    change = record.mission.change
    return [(0, str(record.mission.instruction)), *([(change.after_s, str(change.instruction))] if change else [])]


def _marks(mission: Briefing, times_s: Any) -> list[Json]:
    """Return the waypoints, targets, decoys and moving props for the map. `at` has one place, or one for each step."""
    goals, origin = mission.change.goals if mission.change else mission.goals, mission.origin[:2]
    decoys = {name for goal in goals if isinstance(goal, Photograph | Count) for name in goal.decoys}
    decoys |= {name for goal in goals if goal.skill == "avoid" for name in names_in(goal)}
    named = {name for goal in goals for name in names_in(goal)}
    movers = {prop.name for prop in mission.props if prop.route}
    waypoints = [goal for goal in goals if isinstance(goal, GoTo) and goal.at]
    marks = [("waypoint", "target", goal.within_m, [(goal.at - origin).tolist()]) for goal in waypoints]
    for name in sorted(named | movers):
        at = (mission.centers_at(name, times_s if name in movers else times_s[:1])[:, :2] - origin).round(1).tolist()
        kind = "decoy" if name in decoys else "target" if name in named else "mover"
        marks.append((name, kind, max(5, *(side / 2 for side in mission.targets[name].size[:2])), at))
    return [{"name": name, "kind": kind, "radius": radius, "at": at} for name, kind, radius, at in marks]
