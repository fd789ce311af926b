"""Turn a `Mission` into a `Briefing` by placing it in its world, and refuse one that cannot be flown."""

import difflib
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import combinations

import numpy as np

from dualcog_sim.geometry import OrientedBox
from dualcog_sim.obstacles import clearances_m
from dualcog_sim.worlds.props import prop_mesh
from dualcog_tasks.missions.arena import Arena
from dualcog_tasks.missions.events import DroneFailure
from dualcog_tasks.missions.goals import Goal, LandOn, TwoSides, names_in
from dualcog_tasks.missions.mission import Briefing, Mission, Prop, Start, Target
from dualcog_tasks.missions.rules import SEPARATION_M
from dualcog_tasks.missions.wording import instruction_for

FIRST_PROP_ID = 1 << 24
START_HEIGHT_M = 25
FieldPath = tuple[str | int, ...]


class Unflyable(Exception):
    """A mission does not fit its world. `place` is the path of the field at fault."""

    def __init__(self, place: FieldPath, cause: str) -> None:
        super().__init__(cause)
        self.place = place


def brief(mission: Mission, arena: Arena) -> Briefing:
    """Give every position a height, every name a target and all goals an instruction, or raise `Unflyable`."""
    ground_m = _with_height(mission.start.at[:2], arena, ("start", "at"))[2]
    starts = [_placed(mission, drone, arena, ground_m) for drone in range(len(mission.starts))]
    _check_team(mission, starts)
    props = [_grounded(prop, arena, number) for number, prop in enumerate(mission.props)]
    known: dict[str, Target] = {}
    for number, prop in enumerate(props):
        if prop.name in known:
            raise Unflyable(("props", number, "name"), f"another prop is called {prop.name!r}")
        known[prop.name] = _prop_target(prop, number)
    for place, goal in _goals(mission):
        for name in names_in(goal):
            known[name] = known.get(name) or _landmark(name, arena, place)
        _check(goal, place, mission, known)
    team = mission.team and mission.team.model_copy(update={"starts": tuple(starts[1:])})
    fields = dict(mission) | {"start": starts[0], "team": team, "props": props, "format": mission.least_format}
    briefing = Briefing.model_validate(fields | {"ground_m": ground_m, "targets": known})
    words = {"instruction": mission.instruction or instruction_for(mission.goals, briefing)}
    if change := mission.change:
        later = change.instruction or instruction_for(change.goals, briefing)
        change = change.model_copy(update={"instruction": later})
    return briefing.model_copy(update=words | {"change": change})


def _start_field(drone: int) -> FieldPath:
    return ("team", "starts", drone - 1) if drone else ("start",)


def _placed(mission: Mission, drone: int, arena: Arena, ground_m: float) -> Start:
    """Return a drone's start with its height, after checking that it may be there."""
    start, place = mission.starts[drone], (*_start_field(drone), "at")
    x, y, surface_m = _with_height(start.at[:2], arena, place)
    at = x, y, start.at[2] if len(start.at) == 3 else surface_m + START_HEIGHT_M
    if at[2] < surface_m or clearances_m(arena.solids, np.array([at]), 1)[0] < 1:
        raise Unflyable(place, f"it is not in free air; the surface there is at z = {surface_m:.1f}")
    if at[2] > ground_m + mission.ceiling_m:
        whose = f"drone {drone + 1}'s" if drone else "the"
        raise Unflyable(("ceiling_m",), f"{whose} start is {at[2] - ground_m:.0f} m up, above it")
    for number, zone in enumerate(mission.no_fly):
        if math.dist(zone.at, at[:2]) < zone.radius_m:
            raise Unflyable(("no_fly", number), "the start lies in it")
    return start.model_copy(update={"at": at})


def _check_team(mission: Mission, starts: Sequence[Start]) -> None:
    """Refuse drones that start too near each other, and fields that do not fit the team."""
    for (first, one), (second, other) in combinations(enumerate(starts), 2):
        if math.dist(one.at, other.at) < SEPARATION_M:
            raise Unflyable(_start_field(second), f"it is within {SEPARATION_M:g} m of drone {first + 1}'s start")
    for number, event in enumerate(mission.events):
        if isinstance(event, DroneFailure) and event.drone > len(starts):
            raise Unflyable(("events", number, "drone"), f"there are only {len(starts)} drone(s)")
    if all(mission.fails_at_s(drone) < math.inf for drone in range(len(starts))):
        raise Unflyable(("events",), "every drone fails, so none is left to take over")
    for name, is_unfit in (("change", mission.change), ("controls", mission.controls == "basic")):
        if mission.team and is_unfit:
            raise Unflyable((name,), "a team's mission cannot have it")


def _goals(mission: Mission) -> Iterator[tuple[FieldPath, Goal]]:
    """Yield each goal with its field's path, after checking that its list can be met and asks for something."""
    lists: dict[FieldPath, tuple[Goal, ...]] = {("goals",): mission.goals}
    lists |= {("change", "goals"): mission.change.goals} if mission.change else {}
    for place, goals in lists.items():
        tasks = [number for number, goal in enumerate(goals) if goal.skill != "avoid"]
        if not tasks:
            raise Unflyable(place, "doing nothing would meet them; add a goal that is not `avoid`")
        if early := [number for number in tasks[:-1] if isinstance(goals[number], LandOn)]:
            raise Unflyable((*place, early[0]), "landing ends the flight, so it must be the last goal")
        yield from (((*place, number), goal) for number, goal in enumerate(goals))


def _check(goal: Goal, place: FieldPath, mission: Mission, known: dict[str, Target]) -> None:
    """Refuse a goal that the controls do not allow, that names a thing twice, or that lies beyond the geofence."""
    if mission.controls == "basic" and goal.skill not in ("photograph", "search", "avoid"):
        raise Unflyable(place, f"`controls: basic` has no actions for {goal.skill}")
    if mission.team and goal.skill in ("count", "land"):
        raise Unflyable(place, f"{goal.skill} is no skill of a team")
    if isinstance(goal, TwoSides) and len(mission.starts) < 2:
        raise Unflyable(place, "two_sides takes a team of two drones or more")
    if len({known[name].instance_id for name in names_in(goal)}) < len(names_in(goal)):
        raise Unflyable(place, "it names one thing twice")
    ends = [known[name].center[:2] for name in names_in(goal)] + [at for at in [getattr(goal, "at", None)] if at]
    far_m = max((min(math.dist(end, start.at[:2]) for start in mission.starts) for end in ends), default=0)
    if goal.skill != "avoid" and far_m > mission.range_m:
        raise Unflyable(place, f"it lies {far_m:.0f} m from the start, beyond `range_m`")


def _with_height(spot: tuple[float, ...], arena: Arena, place: FieldPath) -> tuple[float, float, float]:
    """Return a position with a z, which is that of the surface unless it has its own."""
    x, y, z = spot if len(spot) == 3 else (*spot, round(float(arena.airspace.top_m(np.array(spot))), 2))
    if not math.isfinite(z):
        middle, half_m = arena.scene.center, arena.scene.radius_m
        raise Unflyable(
            place, f"it lies outside the world, which reaches {half_m:.0f} m from {middle[0]:.0f}, {middle[1]:.0f}"
        )
    return x, y, z


def _grounded(prop: Prop, arena: Arena, number: int) -> Prop:
    """Return the prop with a height for its position and for each point of its route."""
    at, *route = (_with_height(spot, arena, ("props", number)) for spot in (prop.at, *prop.route))
    return prop.model_copy(update={"at": at, "route": tuple(route)})


def _prop_target(prop: Prop, number: int) -> Target:
    x, y, z = prop.at
    mesh = prop_mesh(prop.shape, prop.colour).placed((x, y, z), prop.yaw_at(0))
    box, description = OrientedBox.around(mesh.triangles, prop.yaw_at(0)), f"{prop.colour} {prop.shape}"
    return Target(description=description, instance_id=FIRST_PROP_ID + number, is_landmark=False, **asdict(box))


def _landmark(name: str, arena: Arena, place: FieldPath) -> Target:
    """Find a landmark by its description, its id in a user's file, or its kind if it is the only one."""
    wanted = name.strip().lower().removeprefix("the ")
    fitting = [t for t in arena.landmarks if wanted in (t.description.lower(), t.source_id.lower(), t.kind.lower())]
    if len(fitting) != 1:
        descriptions = [thing.description for thing in fitting or arena.landmarks]
        near = [text for text in descriptions if wanted in text] or difflib.get_close_matches(
            wanted, descriptions, 3, 0
        )
        problem = "fits several landmarks" if fitting else "is neither a prop nor a landmark"
        raise Unflyable(place, f"{name!r} {problem}; try {', '.join(map(repr, near[:3] or descriptions[:3]))}")
    (thing,) = fitting
    return Target(description=thing.description, instance_id=thing.instance_id, is_landmark=True, **asdict(thing.box))
