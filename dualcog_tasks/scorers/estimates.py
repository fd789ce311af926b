"""Scores over many items, with standard errors clustered by landmark."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

from dualcog_tasks.scorers.metrics import Metric, Row, f1


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value over `n` items, with each cluster's share of its error.

    Keeping the shares lets sums and paired differences of estimates get their own clustered error. `parts` are the
    clusters' shares of the value itself, and add up to it.
    """

    value: float
    n: int
    residuals: Mapping[str, float]
    parts: Mapping[str, float] = field(default_factory=dict)

    @property
    def stderr(self) -> float | None:
        """The standard error, clustered by landmark. None with fewer than two clusters."""
        clusters = len(self.residuals)
        if clusters < 2:
            return None
        return math.sqrt(clusters / (clusters - 1) * math.fsum(r * r for r in self.residuals.values()))


def mean(values: Iterable[tuple[str, float | None]], items: Sequence[str] | None = None) -> Estimate | None:
    """The mean of (cluster, value) pairs, leaving out None. A mean over nothing is None.

    `items` names the item of each value. The values of one item then share its weight, however many epochs it had.
    """
    pairs = list(values)
    named = items or range(len(pairs))
    epochs = Counter([item for item, (_, value) in zip(named, pairs, strict=False) if value is not None])
    if not epochs:
        return None
    shares, weights = defaultdict(list), defaultdict(list)
    for item, (cluster, value) in zip(named, pairs, strict=False):
        if value is not None:
            shares[cluster].append(value / epochs[item])
            weights[cluster].append(1 / epochs[item])
    # fsum makes the result independent of the order in which a host finished its items.
    count, sums = len(epochs), {cluster: math.fsum(found) for cluster, found in shares.items()}
    centre = math.fsum(chain.from_iterable(shares.values())) / count
    residuals = {cluster: (total - centre * math.fsum(weights[cluster])) / count for cluster, total in sums.items()}
    return Estimate(centre, epochs.total(), residuals, {cluster: total / count for cluster, total in sums.items()})


def weighted_sum(terms: Sequence[tuple[float, Estimate]]) -> Estimate:
    """The sum of (weight, estimate) terms. Errors add cluster by cluster, so a difference of two runs is paired."""
    residuals: dict[str, float] = defaultdict(float)
    parts: dict[str, float] = defaultdict(float)
    for weight, term in terms:
        for cluster, residual in term.residuals.items():
            residuals[cluster] += weight * residual
        for cluster, part in term.parts.items():
            parts[cluster] += weight * part
    value = math.fsum(weight * term.value for weight, term in terms)
    return Estimate(value, sum(term.n for _, term in terms), dict(residuals), dict(parts))


def difference(after: Estimate | None, before: Estimate | None) -> Estimate | None:
    """`after` minus `before`, both over the same items, or None if one is missing."""
    return replace(weighted_sum([(1, after), (-1, before)]), n=after.n) if after and before else None


def average(estimates: Sequence[Estimate | None]) -> Estimate | None:
    """The unweighted mean of estimates, or None if one is missing."""
    terms = [(1 / len(estimates), estimate) for estimate in estimates if estimate]
    return weighted_sum(terms) if terms and len(terms) == len(estimates) else None


def estimate(metric: Metric, rows: Sequence[tuple[str, Row]], items: Sequence[str] | None = None) -> Estimate | None:
    """Estimate a metric from (cluster, an item's values) pairs. `items` is as for `mean`."""
    if not metric.f1_of:
        return mean(((cluster, row[metric.name]) for cluster, row in rows), items)
    precision, recall = (mean(((cluster, row[name]) for cluster, row in rows), items) for name in metric.f1_of)
    if not precision or not recall:
        return None
    # The delta method: weigh both means' errors by the slopes of F1.
    total = max(1e-6, precision.value + recall.value)
    slopes = [(2 * (recall.value / total) ** 2, precision), (2 * (precision.value / total) ** 2, recall)]
    return replace(weighted_sum(slopes), value=f1(precision.value, recall.value), n=precision.n)
