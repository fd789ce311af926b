"""Means over flights, with 95% intervals. Repeats of one mission count as one draw."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from scipy.special import ndtri, stdtrit

from dualcog_tasks.missions.families import family_metrics
from dualcog_tasks.missions.scoring.scores import FlightScore
from dualcog_tasks.scorers.estimates import mean

FRACTIONS = (
    *("success", "progress", "total", *family_metrics(), "efficiency"),
    *("precision", "recall", "f1", "photo_quality", "photo_size", "photo_centring", "duplicated_work"),
)
Flights = Sequence[tuple[str, FlightScore]]
"""Scores of flights, each with its mission's id."""


@dataclass(frozen=True, slots=True)
class Mean:
    """A metric's mean over `n` flights, with its 95% interval if it has one."""

    value: float
    n: int
    interval: tuple[float, float] | None


def mean_of(flights: Flights, name: str) -> Mean | None:
    """Return a metric's mean over the flights to which it applies.

    It is None if there are none, or if every flight failed at its first request, since 0 would pass for a score.
    """
    values = [(mission, score.numbers.get(name)) for mission, score in flights]
    never_flew = all("request failed" in score.failures and not score.numbers["steps"] for _, score in flights)
    if never_flew or (estimate := mean(values, [mission for mission, _ in flights])) is None:
        return None
    value, missions = estimate.value, len(estimate.residuals)
    if name == "success":
        return Mean(value, estimate.n, _wilson(value, missions))
    if not estimate.stderr or estimate.stderr < 1e-12:
        return Mean(value, estimate.n, None)
    margin = float(stdtrit(missions - 1, 0.975)) * estimate.stderr
    high = min(1.0, value + margin) if name in FRACTIONS else value + margin
    return Mean(value, estimate.n, (max(0.0, value - margin), high))


def metric_names(flights: Flights) -> list[str]:
    """Return the metrics that any of the flights has. Only some have those of teams and of energy."""
    return list(dict.fromkeys(name for _, score in flights for name in score.numbers))


def by_family(flights: Flights) -> dict[str, Flights]:
    families = sorted({score.family for _, score in flights})
    return {family: [flight for flight in flights if flight[1].family == family] for family in families}


def failure_counts(flights: Flights) -> dict[str, int]:
    """Count the flights that have each failure, the commonest first."""
    return dict(Counter(name for _, score in flights for name in score.failures).most_common())


def summary_of(flights: Flights) -> dict[str, Any]:
    """Return the number of flights, each metric's mean and the counts of failures, as `score --json` prints them."""
    means = {name: mean_of(flights, name) for name in metric_names(flights)}
    metrics = {name: asdict(found) if found else None for name, found in means.items()}
    return {"n": len(flights), "metrics": metrics, "failures": failure_counts(flights)}


def _wilson(share: float, n: int) -> tuple[float, float]:
    """Return Wilson's 95% interval of a proportion, which has a width even if every flight succeeds, or none.

    SciPy's takes a whole number of successes, which a mean over epochs need not be.
    """
    z = float(ndtri(0.975))
    middle, margin = share + z * z / (2 * n), z * (share * (1 - share) / n + z * z / (4 * n * n)) ** 0.5
    return max(0.0, (middle - margin) / (1 + z * z / n)), min(1.0, (middle + margin) / (1 + z * z / n))
