"""Wrap a host's function, where the host offers no hook for what we need."""

from collections.abc import Callable
from functools import wraps
from typing import Any


def replaces(owner: Any, name: str) -> Callable[[Any], None]:
    """A decorator that puts a function in place of `owner.<name>`, unless one of ours is there already."""

    def install(wrapper: Any) -> None:
        if not hasattr(original := getattr(owner, name), "__dualcog__"):
            wrapper.__dualcog__ = True
            setattr(owner, name, wraps(original)(wrapper))

    return install
