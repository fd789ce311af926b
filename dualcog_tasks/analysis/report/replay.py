"""Collect the data that the report's replay shows of each flight."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from dualcog_tasks.analysis.flights.runs import FlightRun, ScoredFlight
from dualcog_tasks.analysis.report.browser import script_json
from dualcog_tasks.errors import InputError, require_sim
from dualcog_tasks.missions.events import LateZone
from dualcog_tasks.missions.goals import Count, GoTo, Photograph, names_in
from dualcog_tasks.missions.instruments import battery_percent
from dualcog_tasks.missions.judge import serves
from dualcog_tasks.missions.mission import Briefing, compass_deg
from dualcog_tasks.missions.record import Record
from dualcog_tasks.missions.scoring.scores import violations
from dualcog_tasks.missions.teamwork import DRONE_COLOURS, timeline
from dualcog_tasks.missions.weather import events_of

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
    asked = {run.name: next((flown for flown in run.flights.values() if flown.prompt), None) for run in runs}
    prompts = [[name, flown.id, flown.prompt] for name, flown in asked.items() if flown]
    flights, left = list[Json](), budget_bytes - len(script_json(prompts))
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
        return script_json({"flights": flights, "pictures": [], "prompts": prompts})
    from dualcog_tasks.analysis.flights.pictures import add_pictures

    pictures = add_pictures(flights, [flown.record for _, flown in queue[: len(flights)]], left, notes)
    return script_json({"flights": flights, "pictures": pictures, "prompts": prompts})


def _flight(run: FlightRun, flown: ScoredFlight) -> Json:
    """Return one flight's steps, marks and zones, in the pilot's coordinates."""
    record, mission = flown.record, flown.record.mission
    moments, flags = timeline(record), [violations(one, record) for one in record.team]
    marks = _marks(mission, np.array([time_s for time_s, _, _ in moments]))
    ways = [(one.waypoints()[:, 1:3] - mission.origin[:2]).round(1).tolist() for one in record.team]
    places = np.vstack([*ways, *(mark["at"] for mark in marks)])
    low, high = places.min(0), places.max(0)
    steps = [_state(record, *moment) | _action(*moment[1:], flags[moment[1].drone]) for moment in moments]
    zones = [(zone.at, zone.radius_m, 0.0) for zone in mission.no_fly]
    zones += [(zone.at, zone.radius_m, zone.after_s) for zone in events_of(mission, LateZone)]
    return {
        "run": run.name,
        "id": mission.id + f" (epoch {flown.epoch})" * (flown.epoch > 1),
        "family": mission.family,
        "failures": flown.score.failures,
        "progress": flown.score.numbers["progress"],
        "why": _wrong_number(record),
        "ending": ", ".join(one.ending or one.error or "unfinished" for one in record.team),
        "colours": DRONE_COLOURS[: len(record.team)] * bool(record.mates),
        "ways": ways,
        "orders": _instructions(record),
        "steps": steps,
        "marks": marks,
        "zones": [[*np.subtract(at, mission.origin[:2]).tolist(), *rest] for at, *rest in zones],
        "range": mission.range_m,
        "view": [*((low + high) / 2).round(-1).tolist(), float(((high - low).max() / 2 + _MARGIN_M).round(-1))],
    }


def _state(team: Record, time_s: float, record: Record, number: int) -> Json:
    """Return a drone's pose and battery after so many steps, and where each drone of a team then is."""
    origin = np.append(team.mission.origin, (0, 0))
    x, y, z, yaw_deg, pitch_deg = (record.poses[number] - origin).round(1).tolist()
    state = {
        "drone": record.drone,
        "number": number,
        "time": round(time_s, 1),
        "battery": battery_percent(record, number),
    }
    poses = [(one.pose_at(time_s) - origin).round(1).tolist() for one in team.team] if team.mates else []
    places = [
        [*pose[:2], round(compass_deg(pose[3])), one.time_s >= time_s]
        for one, pose in zip(team.team, poses, strict=False)
    ]
    return state | {"at": [x, y, z], "heading": round(compass_deg(yaw_deg)), "tilt": pitch_deg, "team": places}


def _action(record: Record, number: int, flags: Mapping[str, Any]) -> Json:
    """Return what a drone did in a step, counted from 1, and what came of it."""
    if not number:
        return {"action": "start", "flags": []}
    step, mission = record.steps[number - 1], record.mission
    before_s = record.steps[number - 2].time_s if number > 1 else 0
    happened = [name for name, of_steps in flags.items() if of_steps[number - 1]]
    if step.photo:
        happened.append(
            "find" if any(serves(mission, goal, step) for goal in mission.assignment_at(before_s)[1]) else "miss"
        )
    happened += ["orders"] * (mission.assignment_at(before_s) != mission.assignment_at(step.time_s))
    happened += ["failed"] * (record.ending == "failed" and number == len(record.steps))
    heard = ", ".join(str(drone + 1) for drone in step.heard_by) or "nobody"
    said = {"message": f'"{step.message}" (heard by {heard})'} if step.message else {}
    action = str(step.action or f"invalid: {step.error}")
    return {"action": action, "reason": step.reason, "flags": happened, "waited": step.waited_s, **said}


def _wrong_number(record: Record) -> str:
    """Return what was reported and what is right, if they differ."""
    counts = [len(goal.targets) for goal in record.mission.assignment_at(record.time_s)[1] if isinstance(goal, Count)]
    reports = [step.action.value for step in record.steps if step.action and step.action.name == "report"]
    wrong = (
        f"It reported {said:g}, and the right number is {right}."
        for said, right in zip(reports, counts, strict=False)
        if said != right
    )
    return next(wrong, "")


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
