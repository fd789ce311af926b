"""Building blocks of the official metrics. Each task lists its own, and applies them to both readings of a reply."""

from collections.abc import Sequence
from dataclasses import dataclass

from dualcog_tasks.data.answer import Interval
from dualcog_tasks.scorers.overlap import mean_best_iou, unmatched

Row = dict[str, float | None]
"""One item's value for each metric. None leaves the item out of that metric's denominator."""


@dataclass(frozen=True, slots=True)
class Metric:
    """A named score of a task: a mean over items or, with `f1_of`, the F1 of a mean precision and a mean recall."""

    name: str
    f1_of: tuple[str, str] | None = None


def f1_metric(name: str) -> Metric:
    """An F1 metric, made from the two values whose names have "precision" and "recall" in place of "f1"."""
    return Metric(name, (name.replace("f1", "precision"), name.replace("f1", "recall")))


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / max(1e-6, precision + recall)


def temporal_values(prefix: str, predicted: Sequence[Interval], gold: Sequence[Interval]) -> Row:
    """Precision and recall of intervals at a temporal IoU of 0.5, and their mean temporal IoU."""
    hits = len(predicted) - len(unmatched(predicted=predicted, gold=gold))
    return {
        f"{prefix}precision_50": hits / max(1, len(predicted)),
        f"{prefix}recall_50": hits / max(1, len(gold)),
        f"{prefix}mtiou": mean_best_iou(predicted=predicted, gold=gold),
    }
