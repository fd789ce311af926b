"""Rebuild the world of a logged flight, and fly its actions again."""

from dualcog_sim.errors import SceneError
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions.actions import ParsedAction
from dualcog_tasks.missions.arena import Arena, arena_for
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.record import Record


def arena_of(record: Record) -> Arena:
    """Return the arena of a logged flight. Raises `InputError` if its world is missing or has changed."""
    try:
        arena = arena_for(record.mission.world)
    except SceneError as error:
        raise InputError(str(error)) from error
    if arena.digest != record.world_digest:
        raise InputError(f"the world {arena.scene.name} is no longer the one that was flown in")
    return arena


def check_record(record: Record) -> None:
    """Fly a record's actions again, and raise `InputError` at the first difference from the record."""
    flight = Flight(record.mission, arena_of(record))
    while due := flight.due:
        drone, number = due[0], len(due[0].record.steps)
        if number == len(steps := record.team[drone.drone].steps):
            drone.record.error = "its log ends here"
            if not record.mission.team:
                break
            continue
        logged, whose = steps[number], f"drone {drone.drone + 1}'s " * bool(record.mates)
        if (
            drone.act(ParsedAction(logged.action, logged.error, logged.reason, logged.message), logged.waited_s)
            != logged
        ):
            raise InputError(
                f"{whose}step {number + 1} ({logged.action or 'invalid'}) does not lead where the log says"
            )
        if record.mission.latency != "measured" and logged.waited_s != round(record.mission.fixed_latency_s, 3):
            raise InputError(f"{whose}step {number + 1} does not have the mission's latency")
    for flown, logged_record in zip(flight.record.team, record.team, strict=True):
        if any(getattr(flown, name) != getattr(logged_record, name) for name in ("steps", "ending", "seen_at_start")):
            raise InputError("the flight does not begin or end as the log says")
