"""Partial credit from 0 to 1, for training. Unlike the official formulas, it makes hedging worse than guessing."""

from collections.abc import Sequence

from dualcog_tasks.data.answer import Box, Interval
from dualcog_tasks.scorers.grounded import without_glimpses
from dualcog_tasks.scorers.overlap import HIT, box_area, box_giou, interval_iou

PER_EXTRA = 0.5
"""The factor on the credit for each extra option or interval. Under F1, ticking every option beats a guess."""

_MODEST_AREA = 0.1  # of the picture


def box_credit(*, box: Box | None, gold: Box) -> float:
    """Credit for a bounding box: (GIoU + 1) / 2, scaled down if the box is too large to be a hit.

    Without the scaling, a box around the whole picture would earn over 0.5.
    """
    if box is None or (box_area(box) <= 0 and box != gold):
        return 0.0
    allowed = max(box_area(gold) / HIT, _MODEST_AREA)
    return min(1.0, (box_giou(box, gold) + 1) / 2) * allowed / max(box_area(box), allowed)


def matched(predicted: Sequence[Interval], gold: Sequence[Interval]) -> tuple[list[float], int]:
    """Pair predicted with gold intervals, the best overlap first.

    Returns the temporal IoU of each gold interval of non-zero length, and the number of predictions left over.
    """
    lasting = [(start, end) for start, end in gold if end > start]
    pairs = [(interval_iou(a, b), p, g) for p, a in enumerate(predicted) for g, b in enumerate(lasting)]
    overlaps, free = [0.0] * len(lasting), dict(enumerate(predicted))
    for overlap, p, g in sorted(pairs, reverse=True):
        if overlap and p in free and not overlaps[g]:
            overlaps[g] = overlap
            del free[p]
    return overlaps, len(without_glimpses(list(free.values()), gold=gold))
