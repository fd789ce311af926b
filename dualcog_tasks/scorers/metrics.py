"""The official formulas for one item. They score the official and the diagnostic reading alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from dualcog_tasks.data.answer import Answer, Event, Interval
from dualcog_tasks.data.item import Item
from dualcog_tasks.scorers.overlap import HIT, box_iou, mean_best_iou, unmatched
from dualcog_tasks.scorers.reply import Reading
from dualcog_tasks.tasks import Kind

Row = dict[str, float | None]
"""An item's values. None leaves the item out of that metric's denominator."""


@dataclass(frozen=True, slots=True)
class Metric:
    """A mean over items, or, with `f1_of`, the F1 of the mean precision and the mean recall."""

    name: str
    f1_of: tuple[str, str] | None = None


def _f1_metric(name: str) -> Metric:
    return Metric(name, (name.replace("f1", "precision"), name.replace("f1", "recall")))


METRICS: dict[Kind, tuple[Metric, ...]] = {
    "image": (Metric("acc"), Metric("bbox50"), Metric("miou")),
    "behavior": (
        Metric("composite_acc"),
        _f1_metric("composite_f1_50"),
        Metric("composite_mtiou"),
        _f1_metric("atomic_f1"),
        _f1_metric("atomic_f1_50"),
        Metric("atomic_mtiou"),
    ),
    "visibility": (Metric("count_acc"), _f1_metric("f1_50"), Metric("mtiou")),
}

HEADLINES: dict[Kind, str] = {"image": "acc", "behavior": "atomic_f1", "visibility": "count_acc"}

_COMPOSITE_WORDS = ("inspection", "survey", "mission", "multi-landmark", "surface mapping")


def is_composite(label: str) -> bool:
    return any(word in label.lower() for word in _COMPOSITE_WORDS)


def f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / max(1e-6, precision + recall)


def item_metrics(*, item: Item, reading: Reading) -> Row:
    kind, answer, gold = item.question.kind, reading.answer, item.answer
    if kind == "image":
        row = _image_row(answer, gold)
    elif kind == "visibility":
        row = {
            "count_acc": float(answer.count == gold.count),
            **_temporal("", answer.intervals, gold.intervals),
        }
    else:
        row = _level_row("composite", item, reading) | _level_row("atomic", item, reading)
    for metric in METRICS[kind]:
        if metric.f1_of:
            precision, recall = (row.setdefault(name, None) for name in metric.f1_of)
            row[metric.name] = None if precision is None or recall is None else f1(precision, recall)
        row.setdefault(metric.name, None)
    return row


def _image_row(answer: Answer, gold: Answer) -> Row:
    row: Row = {"acc": float(set(answer.option_ids) == set(gold.option_ids))}
    if gold.box:
        iou = box_iou(answer.box, gold.box) if answer.box else 0.0
        row |= {"bbox50": float(iou >= HIT), "miou": iou}
    return row


def _temporal(prefix: str, predicted: Sequence[Interval], gold: Sequence[Interval]) -> Row:
    hits = len(predicted) - len(unmatched(predicted=predicted, gold=gold))
    return {
        f"{prefix}precision_50": hits / max(1, len(predicted)),
        f"{prefix}recall_50": hits / max(1, len(gold)),
        f"{prefix}mtiou": mean_best_iou(predicted=predicted, gold=gold),
    }


def _level_row(level: str, item: Item, reading: Reading) -> Row:
    labels = {option.id: option.label for option in item.question.options}
    composite_ids = {option_id for option_id, label in labels.items() if is_composite(label)}

    def of_level(events: Sequence[Event]) -> list[Event]:
        return [event for event in events if (event.option_id in composite_ids) == (level == "composite")]

    gold, offered = of_level(item.answer.events), of_level(reading.answer.events)
    gold_labels = {labels[event.option_id] for event in gold}
    # Officially, wrong options cost nothing once one option of the level is right.
    predicted = [event for event in offered if labels.get(event.option_id) in gold_labels] or offered
    if not gold and not predicted:
        return {}
    row: Row
    if level == "composite":
        row = {"composite_acc": float(bool(gold and predicted and gold[0].option_id == predicted[0].option_id))}
    else:
        gold_ids, ids = {event.option_id for event in gold}, {event.option_id for event in predicted}
        common = len(gold_ids & ids)
        row = {"atomic_precision": common / max(1, len(ids)), "atomic_recall": common / max(1, len(gold_ids))}
    if not reading.failed:
        row |= _temporal(f"{level}_", _pooled(predicted), _pooled(gold))
    return row


def _pooled(events: Sequence[Event]) -> list[Interval]:
    return [interval for event in events for interval in event.intervals]
