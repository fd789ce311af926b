"""Decode nested JSON with a result that does not depend on how deep the caller's stack is."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")

_FEW_BRACKETS = 40
_PLAIN = json.JSONDecoder()


class TooDeep(ValueError):
    def __init__(self, limit: int) -> None:
        super().__init__(f"is nested deeper than the limit of {limit} levels")


def decode_json(text: str, max_depth: int, decoder: json.JSONDecoder = _PLAIN) -> Any:
    try:
        value = decoder.decode(text)
    except RecursionError:
        raise TooDeep(max_depth) from None
    if _brackets(text) > max_depth and _is_deeper(value, max_depth):
        raise TooDeep(max_depth)
    return value


def with_room_for(text: str, read: Callable[[], Result]) -> Result:
    """Call `read`, on the empty stack of a new thread if `text` may nest deeply."""
    if _brackets(text) <= _FEW_BRACKETS:
        return read()
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(read).result()


def _brackets(text: str) -> int:
    return text.count("[") + text.count("{")


def _is_deeper(value: Any, depth: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(depth):
        entries = (entry for outer in level for entry in (outer.values() if isinstance(outer, dict) else outer))
        if not (level := [entry for entry in entries if isinstance(entry, (dict, list))]):
            return False
    return True
