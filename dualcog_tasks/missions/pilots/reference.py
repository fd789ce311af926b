"""The baseline pilots, and flights that are measured against the expert."""

from collections.abc import Callable, Iterator
from itertools import repeat

from dualcog_sim.seeds import pick, rng_for
from dualcog_tasks.missions.actions import ACTIONS, BASIC, LIMITS, Action
from dualcog_tasks.missions.arena import Arena
from dualcog_tasks.missions.events import DroneFailure
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.judge import judge_goals, makespan_s
from dualcog_tasks.missions.mission import Briefing
from dualcog_tasks.missions.pilots.blind import blind
from dualcog_tasks.missions.pilots.expert import expert
from dualcog_tasks.missions.pilots.sighted import sighted
from dualcog_tasks.missions.pilots.team_expert import team_expert
from dualcog_tasks.missions.record import ExpertBaseline

_MOST_REPORTED = 6


def random(flight: Flight) -> Iterator[Action]:
    """Yield random actions, of which about one in a budget of steps ends the flight.

    If ending were as likely as any move, it would never get far.
    """
    rng, is_basic = (
        rng_for("random pilot", flight.mission.id, *[flight.drone] * bool(flight.drone)),
        flight.mission.controls == "basic",
    )
    names = list(BASIC) if is_basic else ACTIONS
    while True:
        ends = rng.random() < 1 / flight.mission.budget.steps
        name = pick(rng, [name for name in names if (name in ("done", "land")) == ends])
        least, most = (BASIC[name],) * 2 if is_basic else LIMITS.get(name, (0, 0))
        yield Action(name, round(rng.uniform(least, _MOST_REPORTED if name == "report" else most)))


def idle(flight: Flight) -> Iterator[Action]:
    """Say `done` at once."""
    return repeat(Action("done"))


PILOTS: dict[str, Callable[[Flight], Iterator[Action]]] = {
    "expert": lambda flight: team_expert(flight) if flight.mission.team else expert(flight),
    "random": random,
    "idle": idle,
    "blind": blind,
    "sighted": sighted,
}


def fly(flight: Flight, pilot: str) -> None:
    """Fly to the end with the pilot of that name in `PILOTS`."""
    choices = [PILOTS[pilot](drone) for drone in flight.team]
    while due := flight.due:
        due[0].act(next(choices[due[0].drone]))


def new_flight(mission: Briefing, arena: Arena) -> Flight:
    """Return a flight at its start. The expert flies the mission first, to give the record its baseline."""
    fly(trial := Flight(mission, arena), "expert")
    flight, record = Flight(mission, arena), trial.record
    success, path_m = all(result.is_met for result in judge_goals(record)), sum(one.path_m for one in record.team)
    flight.record.par = ExpertBaseline(success, record.last_s, path_m, _alone_s(mission, arena))
    return flight


def _alone_s(mission: Briefing, arena: Arena) -> float | None:
    """Return the expert's makespan on a team's mission with the first drone only, which does not fail."""
    if not mission.team or any(goal.skill == "two_sides" for goal in mission.goals):
        return None
    events = tuple(event for event in mission.events if not isinstance(event, DroneFailure))
    fly(alone := Flight(mission.adjusted({"starts": (), "events": events}), arena), "expert")
    return makespan_s(judge_goals(alone.record))
