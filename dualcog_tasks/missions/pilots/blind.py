"""A pilot that never looks at a picture. It makes what it can of the text and the instruments."""

import math
import re
from collections.abc import Callable

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_tasks.missions.actions import LEVEL_MOVES, Action
from dualcog_tasks.missions.family import unit_vector
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.mission import compass_deg
from dualcog_tasks.missions.pilots.autopilot import NUMBER, POINT, Actions, Autopilot, numbers, towards

_STAND_OFF_M, _VIEWING_M, _LIKELIEST_COUNT = 28, 24, 3
_SWEEP_M = 11  # between the turns of a spiral, so that no place is over 6 m from it


def blind(flight: Flight) -> Actions:
    """Yield the blind pilot's actions, and start again when the instruction changes."""
    heading_deg = flight.mission.start.heading_deg  # on the first drone's instruments, which it can pass on
    return following_orders(flight, lambda pilot: _best_guess(pilot, flight.drone, len(flight.team), heading_deg))


def following_orders(flight: Flight, plan: Callable[[Autopilot], Actions]) -> Actions:
    """Yield a plan's actions and then `done`, with a new plan for each new instruction."""
    pilot = Autopilot(flight)
    while True:
        instruction = pilot.instruments().instruction
        for action in plan(pilot):
            yield action
            if pilot.instruments().instruction != instruction:
                break
        else:
            yield Action("done")


def _best_guess(pilot: Autopilot, drone: int, drones: int, heading_deg: float) -> Actions:
    text, hints = pilot.instruments().instruction, pilot.hinted_places()
    reach = numbers(f"within {NUMBER} m of (?:the|drone 1's) start", text)
    share = 2 * math.pi * drone / drones  # each of a team takes a sector
    guess = hints[-1] if hints else 0.7 * (reach[0][0] if reach else 60) * np.array([math.cos(share), math.sin(share)])
    if pilot.has_basic_controls:  # along the heading, since the start faces the area
        yield from (
            Action(name, value) for _ in range(6) for name, value in [("forward", 10)] * 3 + [("photograph", 0)]
        )
    elif points := numbers(f"[Ff]ly to within {NUMBER} m of {POINT}", text):
        yield from pilot.climb(pilot.ceiling_m - 1)
        yield from [Action("hover", 10)] * ("drift across the way" in text)  # lets them pass
        for within_m, x, y in points:
            yield from pilot.go(np.array([x, y]), within_m / 2)
    elif text.startswith("Fly to"):
        yield from pilot.climb(pilot.ceiling_m - 1)
        for place in _spiral(reach[0][0]) if reach else hints:
            yield from pilot.go(place, 4)
    elif speed := numbers(f"(?s)Follow .* for [\\d.]+ seconds.* at {NUMBER} m/s", text):
        yield from _follow(pilot, speed[0][0], heading_deg)
    elif text.startswith("Count"):
        yield from pilot.climb(45)
        yield from (Action("forward", 30) for _ in range(6))
        yield Action("report", _LIKELIEST_COUNT)
    elif text.startswith("Land"):
        yield from pilot.go(guess, 2)
        yield Action("land")
    else:
        yield from _photograph(pilot, guess, re.findall("from its (north|east|south|west) side", text), drone)


def _photograph(pilot: Autopilot, guess: Array, sides: list[str], drone: int) -> Actions:
    """Photograph the likeliest place, from the side that is asked for or else from above, and then the next."""
    for place in (guess, 1.25 * guess):
        yield from pilot.go(place + _STAND_OFF_M * towards(sides[drone % len(sides)]) if sides else place, 3)
        if sides:
            yield from pilot.climb(_VIEWING_M)
            yield from pilot.face(place)
        yield Action("tilt", -38 if sides else -90)
        yield Action("photograph")


def _follow(pilot: Autopilot, speed_mps: float, heading_deg: float) -> Actions:
    """Slide along the likeliest route at the target's pace: straight on, and then round one corner to a second post."""
    began_s, home = pilot.instruments().seconds_left, pilot.here
    range_m, onward = numbers(f"within {NUMBER} m of", pilot.rules)[0][0], unit_vector(compass_deg(heading_deg))
    post = np.array((numbers(f"drone 2 at {POINT}", pilot.rules) or [list(1000 * onward)])[0])
    corner = max(0.0, post @ onward) * onward
    aside = (post - corner) / max(1.0, math.dist(post, corner))
    seconds = numbers(f"for {NUMBER} seconds", pilot.instruments().instruction)[0][0]
    yield Action("tilt", -90)
    yield Action("up", 10)
    while (gone_s := began_s - pilot.instruments().seconds_left) < seconds:
        gone_m = speed_mps * (gone_s + 5 + np.arange(seconds))[:, None]
        route = gone_m.clip(0, math.hypot(*corner)) * onward + (gone_m - math.hypot(*corner)).clip(0) * aside
        allowed = route[np.linalg.norm(route - home, axis=1) < range_m - 5]
        ahead, yaw_deg = (
            (allowed[0] if len(allowed) else home) - pilot.here,
            compass_deg(pilot.instruments().heading_deg),
        )
        gain_m, way = max((ahead @ unit_vector(yaw_deg + turn_deg), way) for way, turn_deg in LEVEL_MOVES.items())
        yield Action(way, round(min(30, gain_m))) if gain_m > 6 else Action("hover", 2)


def _spiral(radius_m: float) -> list[Array]:
    """Return the corners of a spiral that sweeps the outer part of a circle, where targets are likeliest."""
    angles = np.arange(0, 2 * math.pi * radius_m / _SWEEP_M / 2, 0.5)
    return [(radius_m - 5 - _SWEEP_M * a / (2 * math.pi)) * np.array([math.cos(a), math.sin(a)]) for a in angles]
