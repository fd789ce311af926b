"""The three baseline pilots (`expert`, `random` and `idle`), and flights that are measured against the expert."""

from collections.abc import Callable, Iterator
from itertools import repeat

from dualcog_sim.seeds import pick, rng_for
from dualcog_tasks.missions.actions import ACTIONS, BASIC, LIMITS, Action
from dualcog_tasks.missions.arena import Arena
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.judge import judge_goals
from dualcog_tasks.missions.mission import Briefing
from dualcog_tasks.missions.pilots.expert import expert
from dualcog_tasks.missions.record import ExpertBaseline

_MOST_REPORTED = 6


def random(flight: Flight) -> Iterator[Action]:
    """Yield random actions, of which about one in a budget of steps ends the flight.

    If ending were as likely as any move, it would never get far.
    """
    rng, is_basic = rng_for("random pilot", flight.mission.id), flight.mission.controls == "basic"
    names = list(BASIC) if is_basic else ACTIONS
    while True:
        ends = rng.random() < 1 / flight.mission.budget.steps
        name = pick(rng, [name for name in names if (name in ("done", "land")) == ends])
        least, most = (BASIC[name],) * 2 if is_basic else LIMITS.get(name, (0, 0))
        yield Action(name, round(rng.uniform(least, _MOST_REPORTED if name == "report" else most)))


def idle(flight: Flight) -> Iterator[Action]:
    """Say `done` at once."""
    return repeat(Action("done"))


PILOTS: dict[str, Callable[[Flight], Iterator[Action]]] = {"expert": expert, "random": random, "idle": idle}


def fly(flight: Flight, pilot: str) -> None:
    """Fly to the end with the pilot of that name in `PILOTS`."""
    choices = PILOTS[pilot](flight)
    while not flight.is_over:
        flight.act(next(choices))


def new_flight(mission: Briefing, arena: Arena) -> Flight:
    """Return a flight at its start. The expert flies the mission first, to give the record its baseline."""
    fly(trial := Flight(mission, arena), "expert")
    flight, record = Flight(mission, arena), trial.record
    success = all(result.is_met for result in judge_goals(record))
    flight.record.par = ExpertBaseline(success, record.time_s, record.path_m)
    return flight
