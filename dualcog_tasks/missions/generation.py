"""Generate the mission that a `MissionSpec` stands for.

No pilot is tried on a mission before it is accepted, so the expert's success rate is a real measurement.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_sim.seeds import rng_for
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions.arena import Arena, arena_for
from dualcog_tasks.missions.briefing import Unflyable, brief
from dualcog_tasks.missions.events import DroneFailure, Dusk, Event, Fog, LateZone, PositionLoss, WindTurn
from dualcog_tasks.missions.families import ALL_FAMILIES
from dualcog_tasks.missions.family import MissionLayout, NoRoom, Site, unit_vector, xy
from dualcog_tasks.missions.goals import Avoid, GoTo, Inspect, TwoSides, names_in
from dualcog_tasks.missions.mission import Briefing, Conditions, GoalChange, Mission, Team, Zone
from dualcog_tasks.missions.pilots.routes import Router
from dualcog_tasks.missions.pilots.viewpoints import viewpoints
from dualcog_tasks.missions.scene import MissionScene
from dualcog_tasks.missions.specs import MissionSpec

_ATTEMPTS = 200
_FOG_M, _WIND_MPS, _NOISE_M, _CHANGE_S = 70, 0.4, 2, 8
_ZONE_M, _ANNOUNCED_S, _EVENTS_S = 12, 3, (8, 16)


def briefed(mission: MissionSpec | Briefing) -> Briefing:
    """Return a mission that is ready to fly, generating it first if it is only a spec."""
    if isinstance(mission, Briefing):
        return mission
    arena = arena_for(mission.world)
    return brief(make_mission(mission, arena), arena)


def make_mission(spec: MissionSpec, arena: Arena) -> Mission:
    """Draw the family's layouts until one fits the world, and return it with the spec's conditions.

    Conditions have a random stream of their own, so a mission in fog is the same mission as by day.
    """
    for attempt in range(_ATTEMPTS):
        try:
            site = Site(arena, rng_for(spec.towns, spec.family, spec.seed, spec.number, attempt))
            return _with_conditions(ALL_FAMILIES[spec.family].draw(site), spec, arena).adjusted(dict(spec.settings))
        except (NoRoom, Unflyable):
            continue
    place = spec.world.scene or spec.world.town
    raise InputError(f"{place}: has no room for a mission of the family {spec.family}; leave that family out")


def _with_conditions(layout: MissionLayout, spec: MissionSpec, arena: Arena) -> Mission:
    """Make a mission of a layout and the conditions. Raises `NoRoom` if a goal is out of the drone's reach."""
    site, chosen = Site(arena, rng_for("conditions", spec.family, spec.seed, spec.number)), spec.conditions
    conditions = Conditions(
        night="night" in chosen,
        visibility_m=_FOG_M if "fog" in chosen else Conditions().visibility_m,
        wind_mps=xy(_WIND_MPS * unit_vector(site.rng.uniform(0, 360)) * ("wind" in chosen)),
        noise_m=_NOISE_M * ("noise" in chosen),
    )
    fields: dict[str, Any] = {"id": spec.id, "family": spec.family, "world": spec.world, "conditions": conditions}
    fields |= {
        "start": layout.start,
        "props": layout.props,
        "goals": layout.goals,
        **ALL_FAMILIES[spec.family].settings,
    }
    if layout.other_starts:  # the largest team must fit, so that the mission is the same for every size
        fields["team"] = Team(starts=layout.other_starts)
    briefing = brief(Mission(**fields), arena)
    fields["instruction"] = f"{briefing.instruction} {layout.hint}".strip()
    if "no_fly" in chosen:
        briefing = briefing.model_copy(update={"no_fly": (_zone(briefing),)})
        fields["no_fly"] = briefing.no_fly
    zones = [*briefing.no_fly, *([_zone(briefing, last=True)] if "late_no_fly" in chosen else [])]
    routers = [Router(briefing, arena.airspace, zones, drone) for drone in range(len(briefing.starts))]
    router, homes = routers[0], np.array([start.at[:2] for start in briefing.starts])
    if np.all([one.is_barred(np.vstack([homes, _stops(briefing)])) for one in routers], axis=0).any():
        raise NoRoom
    for goal in (half for one in briefing.goals for half in (one.halves if isinstance(one, TwoSides) else [one])):
        if isinstance(goal, Inspect) and next(viewpoints(MissionScene(briefing, arena), goal, router), None) is None:
            raise NoRoom
    if "change" in chosen:
        first_stop = site.near(np.array(layout.start.at), 90, 120, lambda spot: not router.is_barred(spot[None])[0])
        fields["change"] = GoalChange(after_s=_CHANGE_S, goals=layout.goals, instruction=fields["instruction"])
        fields |= {"instruction": None, "goals": (GoTo(skill="go_to", at=xy(first_stop)),)}
    if layout.other_starts:
        fields["team"] = Team(starts=layout.other_starts[: spec.drones - 1])
    return Mission(**fields, events=_events(spec, zones))


def _events(spec: MissionSpec, zones: Sequence[Zone]) -> tuple[Event, ...]:
    """Return the events of the spec's conditions, each between 8 and 16 s into the flight. A zone comes after 3 s."""
    rng = rng_for("events", spec.family, spec.seed, spec.number)
    after_s, wind_mps = round(rng.uniform(*_EVENTS_S), 1), xy(_WIND_MPS * unit_vector(rng.uniform(0, 360)))
    events: dict[str, Event] = {
        "late_fog": Fog(kind="fog", after_s=after_s, visibility_m=_FOG_M / 2),
        "dusk": Dusk(kind="dusk", after_s=after_s),
        "wind_turn": WindTurn(kind="wind", after_s=after_s, wind_mps=wind_mps),
        "position_loss": PositionLoss(kind="position_loss", after_s=after_s),
        "failure": DroneFailure(kind="failure", after_s=after_s, drone=1),
    }
    if "late_no_fly" in spec.conditions:
        events["late_no_fly"] = LateZone(kind="no_fly", after_s=_ANNOUNCED_S, **dict(zones[-1]))
    return tuple(event for name, event in events.items() if name in spec.conditions)


def _stops(mission: Briefing) -> Array:
    """Return the level positions of the start, and then of each goal's waypoint and targets."""
    places = [mission.start.at[:2]]
    for goal in mission.goals:
        places += [goal.at] if isinstance(goal, GoTo) and goal.at else []
        places += [mission.targets[name].center[:2] for name in names_in(goal) if not isinstance(goal, Avoid)]
    return np.array(places)


def _zone(mission: Briefing, *, last: bool = False) -> Zone:
    """Return a no-fly zone in the middle of the mission's longest leg, or of its `last`."""
    legs = list(pairwise(_stops(mission)))
    start, end = legs[-1] if last else max(legs, key=lambda leg: math.dist(*leg))
    return Zone(at=xy(((start + end) / 2).round()), radius_m=_ZONE_M)
