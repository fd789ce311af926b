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
    for number, logged in enumerate(record.steps, 1):
        if flight.is_over or flight.act(ParsedAction(logged.action, logged.error, logged.reason)) != logged:
            raise InputError(f"step {number} ({logged.action or 'invalid'}) does not lead where the log says")
    if (flight.record.ending, flight.record.seen_at_start) != (record.ending, record.seen_at_start):
        raise InputError("the flight does not begin or end as the log says")
