"""Scores over many items, with standard errors clustered by landmark."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from dualcog_tasks.scorers.metrics import Metric, Row, f1


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value over `n` items, with each cluster's share of its error.

    Keeping the shares lets sums and paired differences of estimates get their own clustered error.
    """

    value: float
    n: int
    residuals: Mapping[str, float]

    @property
    def stderr(self) -> float | None:
        clusters = len(self.residuals)
        if clusters < 2:
            return None
        return math.sqrt(clusters / (clusters - 1) * math.fsum(r * r for r in self.residuals.values()))


def mean(values: Iterable[tuple[str, float | None]]) -> Estimate | None:
    """The mean of (cluster, value) pairs, leaving out None. A mean over nothing is None."""
    kept = [(cluster, value) for cluster, value in values if value is not None]
    if not kept:
        return None
    centre = math.fsum(value for _, value in kept) / len(kept)
    by_cluster = defaultdict(list)
    for cluster, value in kept:
        by_cluster[cluster].append(value - centre)
    # fsum makes the result independent of the order in which a host finished its items.
    return Estimate(centre, len(kept), {cluster: math.fsum(r) / len(kept) for cluster, r in by_cluster.items()})


def weighted_sum(terms: Sequence[tuple[float, Estimate]]) -> Estimate:
    residuals: dict[str, float] = defaultdict(float)
    for weight, term in terms:
        for cluster, residual in term.residuals.items():
            residuals[cluster] += weight * residual
    value = math.fsum(weight * term.value for weight, term in terms)
    return Estimate(value, sum(term.n for _, term in terms), dict(residuals))


def average(estimates: Sequence[Estimate | None]) -> Estimate | None:
    """The unweighted mean of estimates, or None if one is missing."""
    terms = [(1 / len(estimates), estimate) for estimate in estimates if estimate]
    return weighted_sum(terms) if terms and len(terms) == len(estimates) else None


def estimate(metric: Metric, rows: Sequence[tuple[str, Row]]) -> Estimate | None:
    """A metric over (cluster, row) pairs."""
    if not metric.f1_of:
        return mean((cluster, row[metric.name]) for cluster, row in rows)
    precision, recall = (mean((cluster, row[name]) for cluster, row in rows) for name in metric.f1_of)
    if not precision or not recall:
        return None
    # The delta method: weigh both means' errors by the slopes of F1.
    total = max(1e-6, precision.value + recall.value)
    slopes = [(2 * (recall.value / total) ** 2, precision), (2 * (precision.value / total) ** 2, recall)]
    return Estimate(f1(precision.value, recall.value), precision.n, weighted_sum(slopes).residuals)
