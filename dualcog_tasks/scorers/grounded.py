"""Count hits and errors among time intervals for the grounded score, in which every extra interval costs."""

from collections.abc import Sequence

from dualcog_tasks.data.answer import Interval
from dualcog_tasks.scorers.overlap import unmatched

_GLIMPSE_S = 1.0
"""The longest interval that passes as the report of a one-frame event."""


def tally(predicted: Sequence[Interval] | None, gold: Sequence[Interval]) -> tuple[int, int]:
    """Count the hits and errors (extras plus misses) among the intervals of one claim, such as one manoeuvre.

    `predicted` is None if the reply did not make the claim at all.
    """
    lasting = [(start, end) for start, end in gold if end > start]
    if predicted is None:
        return 0, max(1, len(lasting))
    if not lasting:
        return 1, 0
    extras = unmatched(predicted=predicted, gold=lasting)
    hits = len(predicted) - len(extras)
    return hits, len(without_glimpses(extras, gold=gold)) + len(lasting) - hits


def without_glimpses(extras: Sequence[Interval], *, gold: Sequence[Interval]) -> list[Interval]:
    """The extra intervals, less the short ones that report a gold interval of zero length.

    Such a gold interval cannot be hit and is ignored, so reporting it must not cost anything.
    """
    rest = list(extras)
    for instant in (start for start, end in gold if end <= start):
        glimpses = [(start, end) for start, end in rest if start <= instant <= end <= start + _GLIMPSE_S]
        if glimpses:
            rest.remove(glimpses[0])
    return rest


def f1_of_tallies(tallies: Sequence[tuple[int, int]]) -> float:
    """The F1 of the hits and errors of several claims together."""
    hits, errors = sum(hits for hits, _ in tallies), sum(errors for _, errors in tallies)
    return 2 * hits / (2 * hits + errors) if hits else 0.0
