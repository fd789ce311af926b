"""Generate the mission that a `MissionSpec` stands for.

No pilot is tried on a mission before it is accepted, so the expert's success rate is a real measurement.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_sim.seeds import rng_for
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions.arena import Arena, arena_for
from dualcog_tasks.missions.briefing import Unflyable, brief
from dualcog_tasks.missions.families import FAMILIES
from dualcog_tasks.missions.family import MissionLayout, NoRoom, Site, unit_vector, xy
from dualcog_tasks.missions.goals import GoTo, Inspect, names_in
from dualcog_tasks.missions.mission import Briefing, Conditions, GoalChange, Mission, Zone
from dualcog_tasks.missions.pilots.routes import Router
from dualcog_tasks.missions.pilots.viewpoints import viewpoints
from dualcog_tasks.missions.scene import MissionScene
from dualcog_tasks.missions.specs import MissionSpec

_ATTEMPTS = 200
_FOG_M, _WIND_MPS, _NOISE_M, _CHANGE_S = 70, 0.4, 2, 8
_ZONE_M = 12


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
            site = Site(arena, rng_for("mission", spec.family, spec.seed, spec.number, attempt))
            return _with_conditions(FAMILIES[spec.family].draw(site), spec, arena)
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
    fields |= {"start": layout.start, "props": layout.props, "goals": layout.goals, **FAMILIES[spec.family].settings}
    briefing = brief(Mission(**fields), arena)
    fields["instruction"] = f"{briefing.instruction} {layout.hint}".strip()
    if "no_fly" in chosen:
        briefing = briefing.model_copy(update={"no_fly": (_zone(briefing),)})
        fields["no_fly"] = briefing.no_fly
    router = Router(briefing, arena.airspace, briefing.no_fly)
    if router.is_barred(_stops(briefing)).any():
        raise NoRoom
    for goal in briefing.goals:
        if isinstance(goal, Inspect) and next(viewpoints(MissionScene(briefing, arena), goal, router), None) is None:
            raise NoRoom
    if "change" in chosen:
        first_stop = site.near(np.array(layout.start.at), 90, 120, lambda spot: not router.is_barred(spot[None])[0])
        fields["change"] = GoalChange(after_s=_CHANGE_S, goals=layout.goals, instruction=fields["instruction"])
        fields |= {"instruction": None, "goals": (GoTo(skill="go_to", at=xy(first_stop)),)}
    return Mission(**fields)


def _stops(mission: Briefing) -> Array:
    """Return the level positions of the start, and then of each goal's waypoint and targets."""
    places = [mission.start.at[:2]]
    for goal in mission.goals:
        places += [goal.at] if isinstance(goal, GoTo) and goal.at else []
        places += [mission.targets[name].center[:2] for name in names_in(goal)]
    return np.array(places)


def _zone(mission: Briefing) -> Zone:
    """Return a no-fly zone in the middle of the mission's longest leg."""
    start, end = max(pairwise(_stops(mission)), key=lambda leg: math.dist(*leg))
    return Zone(at=xy(((start + end) / 2).round()), radius_m=_ZONE_M)
