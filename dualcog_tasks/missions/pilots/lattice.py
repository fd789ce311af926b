"""Plan quick tours for the basic controls, which go forward only by 10 m and turn only left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_tasks.missions.actions import BASIC, Action

_HEADINGS = round(360 / BASIC["turn_left"])
_KEPT = 24
_MOST_STRIDES = 30


@dataclass(frozen=True, slots=True)
class _Tour:
    """A partial tour: its actions, the time that they take, and where they end."""

    place: Array
    heading: int
    seconds: float
    actions: tuple[str, ...]


def tour(
    start: Array,
    yaw_deg: float,
    targets: Sequence[Array],
    wind_mps: Array,
    takes_s: Mapping[str, float],
    within_m: float,
) -> list[Action]:
    """Return the actions that photograph the targets in order, as quickly as a beam search finds.

    Each target is reached by a turn, a run, another turn and another run. `takes_s` has each action's time.
    """
    angles = np.radians(yaw_deg + BASIC["turn_left"] * np.arange(_HEADINGS))
    strides = BASIC["forward"] * np.column_stack([np.cos(angles), np.sin(angles)])
    tours = [_Tour(start, 0, 0.0, ())]
    for target in targets:
        longer = [found for known in tours for found in _extended(known, target, strides, wind_mps, takes_s, within_m)]
        tours = sorted(longer, key=lambda found: found.seconds)[:_KEPT] or tours
    return [Action(name, BASIC[name]) for name in tours[0].actions]


def _extended(
    known: _Tour, target: Array, strides: Array, wind_mps: Array, takes_s: Mapping[str, float], within_m: float
) -> list[_Tour]:
    """Return the tour extended to one more target, in the quickest way for each final heading."""
    runs = np.arange(min(_MOST_STRIDES, int(np.linalg.norm(target - known.place) / BASIC["forward"]) + 4))
    turn_1, run_1, turn_2, run_2 = (axis.ravel() for axis in np.meshgrid(*[np.arange(_HEADINGS), runs] * 2))
    first, second = (known.heading + turn_1) % _HEADINGS, (known.heading + turn_1 + turn_2) % _HEADINGS
    seconds = (turn_1 + turn_2) * takes_s["turn_left"] + (run_1 + run_2) * takes_s["forward"] + takes_s["photograph"]
    places = (
        known.place + run_1[:, None] * strides[first] + run_2[:, None] * strides[second] + seconds[:, None] * wind_mps
    )
    rows = np.flatnonzero(np.linalg.norm(places - target, axis=1) <= within_m)
    rows = rows[np.argsort(seconds[rows], kind="stable")]
    tours = []
    for row in rows[np.unique(second[rows], return_index=True)[1]]:
        counts = turn_1[row], run_1[row], turn_2[row], run_2[row], 1
        names = np.repeat(["turn_left", "forward", "turn_left", "forward", "photograph"], counts).tolist()
        tours.append(_Tour(places[row], int(second[row]), known.seconds + seconds[row], (*known.actions, *names)))
    return tours
