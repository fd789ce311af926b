"""Convert a flight's scores to Inspect's scores and metrics."""

from typing import Any

from inspect_ai.scorer import SampleScore, Score
from inspect_ai.solver import TaskState

from dualcog_tasks.hosts.inspect.notes import keep_notes
from dualcog_tasks.missions.record import FLIGHT_KEY, ModelCall, Record, replies_of
from dualcog_tasks.missions.scoring.scores import FlightScore, score_flight
from dualcog_tasks.missions.scoring.summary import by_family, mean_of, metric_names
from dualcog_tasks.run.log_keys import request_in
from dualcog_tasks.run.observations import as_happened, flight_notes

_HEADLINES = ("success", "progress", "total")


under_way: dict[str, Record] = {}
"""The records of the flights that are not yet in the log, by their sample's uuid."""


def keep_flight(state: TaskState) -> None:
    """Put the flight in the log. Both the scorer and the clean-up do, since either may be the one that runs."""
    if record := under_way.pop(state.uuid, None):
        state.metadata[FLIGHT_KEY] = record.to_json()


def sample_score(state: TaskState) -> Score:
    """Score a sample's flight. The value has the headline metrics, and the metadata has all of them."""
    keep_flight(state)
    if FLIGHT_KEY not in state.metadata:
        raise RuntimeError("The mission could not be set up, so there is no flight to score.")
    record = Record.from_json(state.metadata[FLIGHT_KEY])
    score = score_flight(record)
    return Score(
        value={name: score.numbers[name] or 0.0 for name in _HEADLINES},
        answer=record.ending or "unfinished",
        explanation=", ".join(score.failures) or "success",
        metadata={"family": score.family, "numbers": score.numbers, "failures": list(score.failures)},
    )


def task_metrics(scores: list[SampleScore]) -> dict[str, float]:
    """Return a run's means, the intervals of the headline ones, each family's success and the failed requests."""
    flights = [(str(one.sample_id), FlightScore(**one.score.metadata or {})) for one in scores]
    numbers: dict[str, float] = {}
    for name in metric_names(flights):
        if found := mean_of(flights, name):
            numbers[name] = found.value
            if found.interval and name in (*_HEADLINES, "score"):
                numbers[f"{name}_low"], numbers[f"{name}_high"] = found.interval
    for family, of_family in by_family(flights).items():
        if found := mean_of(of_family, "success"):
            numbers[f"{family}_success"] = found.value
    numbers["failed_requests"] = sum("request failed" in score.failures for _, score in flights)
    kept = [one.sample_metadata or {} for one in scores]
    if request := request_in(kept):
        flown = [metadata[FLIGHT_KEY] for metadata in kept if FLIGHT_KEY in metadata]
        replies = [r for one in flown for r in replies_of([ModelCall(**call) for call in one["calls"]], _error(one))]
        keep_notes(numbers, [], flight_notes(as_happened(request, replies), replies))
    return numbers


def _error(stored: dict[str, Any]) -> str:
    """Return why a request of a stored flight failed, for any of its drones."""
    return next((str(drone["error"]) for drone in (stored, *stored.get("mates", ())) if drone["error"]), "")
