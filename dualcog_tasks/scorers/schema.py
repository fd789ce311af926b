"""Strict checks of a reply's JSON, for the format reward."""

import json
import math
from collections.abc import Collection
from typing import Any


def exact_object(text: str) -> dict[str, Any]:
    """The JSON object that is the whole of `text`, or an empty one if it is anything else or repeats a key."""
    try:
        fields = json.loads(
            text, object_pairs_hook=lambda pairs: dict(pairs) if len(dict(pairs)) == len(pairs) else None
        )
    except (ValueError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


def are_letters(values: Any, letters: Collection[str]) -> bool:
    """Whether a JSON value is a list of one or more of the given letters."""
    return isinstance(values, list) and bool(values) and all(isinstance(v, str) and v in letters for v in values)


def is_box(box: Any) -> bool:
    """Whether a JSON value is [x1, y1, x2, y2], in fractions and with its corners in order."""
    return _are_numbers(box, 4) and 0 <= box[0] <= box[2] <= 1 and 0 <= box[1] <= box[3] <= 1


def are_intervals(pairs: Any) -> bool:
    """Whether a JSON value is a list of finite [start, end] pairs with 0 <= start <= end."""
    return isinstance(pairs, list) and all(_are_numbers(p, 2) and 0 <= p[0] <= p[1] < math.inf for p in pairs)


def _are_numbers(values: Any, count: int) -> bool:
    return isinstance(values, list) and len(values) == count and all(type(value) in (int, float) for value in values)
