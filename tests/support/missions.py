"""Missions over level ground around the ship, whose every distance can be worked out by hand."""

from functools import cache

from dualcog_tasks.missions.actions import Action
from dualcog_tasks.missions.arena import Arena
from dualcog_tasks.missions.briefing import brief
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.mission import Mission
from dualcog_tasks.missions.scoring.scores import score_flight
from tests.support.worlds import block, ship_scene

GO_HOME = {"skill": "go_to", "target": "ship"}


@cache
def harbour():
    """The ship is 6 m across, at the origin, and faces east. A wall stands at y = 100, and a bridge at y = -100."""
    scene = ship_scene(block((-50, 50), (100, 100.1), (0, 40)), block((-50, 50), (-104, -96), (12, 13)))
    return Arena(scene, scene.things)


def flight_of(*goals, at=(-60, 0, 20), heading_deg=90, tilt_deg=-90, **more):
    fields = {"id": "test", "world": {"town": "unused"}, "goals": goals or [GO_HOME]}
    start = {"at": at, "heading_deg": heading_deg, "tilt_deg": tilt_deg}
    return Flight(brief(Mission.model_validate(fields | {"start": start} | more), harbour()), harbour())


def flown(flight, script):
    """`script` is like "forward 30, done"."""
    for words in filter(None, script.split(",")):
        name, *value = words.split()
        flight.act(Action(name, *map(float, value)))
    return score_flight(flight.record)


def marker(name, x, y):
    return {"name": name, "shape": "marker", "at": (x, y)}
