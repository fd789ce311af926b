"""Overlap of boxes and of time intervals."""

import math
from collections.abc import Sequence

from dualcog_tasks.data.answer import Box, Interval

HIT = 0.5
"""The IoU or tIoU from which a box or an interval counts as found."""


def box_area(box: Box) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def _shared_and_union(a: Box, b: Box) -> tuple[float, float]:
    shared = max(0.0, min(a[2], b[2]) - max(a[0], b[0])) * max(0.0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared, box_area(a) + box_area(b) - shared


def box_iou(a: Box, b: Box) -> float:
    shared, union = _shared_and_union(a, b)
    return shared / union if union > 0 else 0.0


def box_giou(a: Box, b: Box) -> float:
    """The generalised IoU, from -1 to 1: the IoU, less the share of the enclosing box that neither box covers."""
    hull = box_area((min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])))
    return box_iou(a, b) - (hull - _shared_and_union(a, b)[1]) / hull if hull > 0 else 0.0


def interval_iou(a: Interval, b: Interval) -> float:
    """The temporal IoU (tIoU) of two intervals. It is 0 if a bound is not finite, or if both are one instant."""
    span = max(a[1], b[1]) - min(a[0], b[0])
    if span <= 1e-6 or not all(map(math.isfinite, (*a, *b))):
        return 0.0
    return max(0.0, min(a[1], b[1]) - max(a[0], b[0])) / span


def unmatched(*, predicted: Sequence[Interval], gold: Sequence[Interval]) -> list[Interval]:
    """The predictions left over once each gold interval, in turn, has taken the best free one that hits."""
    free = list(predicted)
    for target in gold:
        overlaps = [interval_iou(interval, target) for interval in free]
        if overlaps and max(overlaps) >= HIT:
            del free[overlaps.index(max(overlaps))]
    return free


def mean_best_iou(*, predicted: Sequence[Interval], gold: Sequence[Interval]) -> float | None:
    """The mean, over the gold intervals, of the best tIoU of any prediction. None without gold intervals."""
    best = [max((interval_iou(interval, target) for interval in predicted), default=0.0) for target in gold]
    return sum(best) / len(best) if best else None
