"""Look things up in decoded JSON whose keys and nesting are the model's own."""

import math
import re
from collections.abc import Collection, Iterator
from typing import Any

from dualcog_tasks.scorers.diagnostic.notes import Context

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_WRAPPERS = frozenset(
    "answer answers result results output response final finalanswer data prediction json landmark target "
    "targets object objects detection detections arguments parameters properties visibility".split()
)


def plain(text: str) -> str:
    """The text in lower case, without spaces or punctuation, for comparing keys and labels."""
    return _NOT_ALPHANUMERIC.sub("", text.lower())


def objects(value: Any, depth: int = 3) -> Iterator[dict[str, Any]]:
    """Yield each object in a value, followed by those that it wraps, as in {"result": {...}}."""
    for entry in value if isinstance(value, list) else [value]:
        if isinstance(entry, dict):
            yield entry
            for key, inner in entry.items():
                if depth and isinstance(inner, dict | list) and (plain(key) in _WRAPPERS or len(entry) == 1):
                    yield from objects(inner, depth - 1)


def find_key(fields: dict[str, Any], names: Collection[str]) -> str | None:
    """The key whose `plain` form comes earliest in `names`, or None if no key is among them."""
    keys = {plain(key): key for key in fields}
    return next((keys[name] for name in names if name in keys), None)


def note_keys(fields: dict[str, Any], asked: Collection[str], context: Context) -> None:
    """Note the repair "other_keys" if the object has a key that the prompt did not ask for."""
    if any(key not in asked for key in fields):
        context.note("other_keys")


def finite(value: Any) -> float | None:
    """The value as a finite float, also if it is a numeric string, or else None. Booleans give None."""
    try:
        number = float(value)
    except (ValueError, TypeError, OverflowError):
        return None
    return number if math.isfinite(number) and not isinstance(value, bool) else None
