"""Fly the blind pilot on the missions of other runs, to show what they pay without a look at any picture."""

from collections.abc import Sequence
from dataclasses import replace

from dualcog_tasks._io.progress import tracked
from dualcog_tasks.analysis.flights.runs import FlightRun, ScoredFlight
from dualcog_tasks.errors import InputError, require_sim
from dualcog_tasks.missions.record import Record
from dualcog_tasks.missions.scoring.scores import score_flight

_NAME, _MOST_MISSIONS = "pilot=blind", 500


def blind_runs(runs: Sequence[FlightRun]) -> list[FlightRun]:
    """Return a blind run for each set of missions that has none yet, and that can be flown here."""
    sets = [(frozenset(flown.record.fingerprint for flown in run.flights.values()), run) for run in runs]
    by_missions, flown_blind = dict(reversed(sets)), {missions for missions, run in sets if run.model == _NAME}
    found = []
    for missions, run in reversed(by_missions.items()):
        if missions not in flown_blind and len(missions) <= _MOST_MISSIONS:
            records = {flown.id: flown.record for flown in run.flights.values()}
            try:
                flights = {(name, 1): _flown(records[name]) for name in tracked(list(records), "Flying blind")}
            except InputError:  # the replay's notes say why
                continue
            name = _NAME + f", on the missions of {run.name}" * (len(by_missions) > 1)
            found.append(
                replace(run, name=name, model=_NAME, settings={"pilot": "blind", "solver": ""}, flights=flights)
            )
    return found


def _flown(record: Record) -> ScoredFlight:
    require_sim("the blind pilot")
    from dualcog_tasks.missions.flight import Flight
    from dualcog_tasks.missions.pilots.reference import fly
    from dualcog_tasks.missions.reflying import arena_of

    fly(flight := Flight(record.mission, arena_of(record)), "blind")
    return ScoredFlight(flight.record, score_flight(flight.record), 1)
