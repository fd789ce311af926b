"""A mission's conditions at any moment, as its events have changed them."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_sim.seeds import rng_for
from dualcog_tasks.missions.events import Dusk, Event, Fog, LateZone, PositionLoss, WindTurn
from dualcog_tasks.missions.mission import Mission, Zone

Kind = TypeVar("Kind", bound=Event)
_GUST_PERIODS_S = np.array([4.3, 7.1, 11.9, 19.7])
_CALM_GUSTS_MPS, _GUSTS_OF_WIND = 0.15, 0.5  # their standard deviation, and its growth with the wind


def events_of(mission: Mission, kind: type[Kind], until_s: float = math.inf) -> list[Kind]:
    """Return the events of one kind that have begun by a time, in their order."""
    found = (event for event in mission.events if isinstance(event, kind) and event.after_s <= until_s)
    return sorted(found, key=lambda event: event.after_s)


def visibility_m(mission: Mission, time_s: float) -> float:
    """Return the visibility at a time. The fog's density changes evenly."""
    found = mission.conditions.visibility_m
    for fog in events_of(mission, Fog, time_s):
        share = min(1.0, (time_s - fog.after_s) / fog.over_s)
        found = 1 / ((1 - share) / found + share / fog.visibility_m)
    return found


def is_dusk(mission: Mission, time_s: float) -> bool:
    return bool(events_of(mission, Dusk, time_s))


def zones_at(mission: Mission, time_s: float) -> list[Zone]:
    """Return the no-fly zones that a pilot knows of at a time."""
    return [*mission.no_fly, *(Zone(at=one.at, radius_m=one.radius_m) for one in events_of(mission, LateZone, time_s))]


def position_lost_s(mission: Mission, time_s: float) -> float | None:
    """Return the time since which the drones have had no position, or None if they have one."""
    losses = events_of(mission, PositionLoss, time_s)
    return next((loss.after_s for loss in losses if time_s < loss.after_s + loss.seconds), None)


def _turns(mission: Mission) -> list[tuple[WindTurn, Array]]:
    """Return each turn of the wind, with the change that it makes."""
    turns = events_of(mission, WindTurn)
    winds: Sequence[tuple[float, float]] = [mission.conditions.wind_mps, *(turn.wind_mps for turn in turns)]
    return [(turn, np.subtract(turn.wind_mps, before)) for turn, before in zip(turns, winds, strict=False)]


def wind_mps(mission: Mission, time_s: float) -> Array:
    """Return the wind at a time, without gusts."""
    changes = (change * np.clip((time_s - turn.after_s) / turn.over_s, 0, 1) for turn, change in _turns(mission))
    return np.asarray(sum(changes, np.array(mission.conditions.wind_mps)))


def has_uneven_wind(mission: Mission) -> bool:
    return mission.has_inertia or bool(events_of(mission, WindTurn))


def uneven_wind(mission: Mission, times_s: Array) -> tuple[Array, Array]:
    """Return the level drift and acceleration at each time that turns and gusts add to the first, steady wind.

    Gusts come with inertia. They are a few seeded waves, the same for all drones, so their drift stays within a metre
    or so.
    """
    drift_m, acceleration = np.zeros((2, len(times_s), 2))
    for turn, change in _turns(mission):
        since_s = (times_s - turn.after_s).clip(0)
        turning_s = since_s.clip(0, turn.over_s)
        drift_m += np.outer(turning_s**2 / (2 * turn.over_s) + since_s - turning_s, change)
    if mission.has_inertia:
        rates, strength_mps = 2 * np.pi / _GUST_PERIODS_S, math.hypot(*mission.conditions.wind_mps)
        amplitude_mps = (_CALM_GUSTS_MPS + _GUSTS_OF_WIND * strength_mps) * math.sqrt(2 / len(rates))
        waves = amplitude_mps * np.sin(times_s[:, None, None] * rates + _gust_phases(mission.id))
        drift_m += waves @ (1 / rates)
        acceleration -= waves @ rates
    return drift_m, acceleration


@lru_cache(maxsize=256)
def _gust_phases(mission_id: str) -> Array:
    return np.asarray(rng_for("gusts", mission_id).uniform(0, 2 * np.pi, (2, len(_GUST_PERIODS_S))))
