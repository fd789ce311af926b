"""Seeded random numbers. Each stream depends on its purpose, never on the order in which work is done."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Rng = np.random.Generator
Value = TypeVar("Value")


def rng_for(*purpose: object) -> Rng:
    """A random generator seeded by the `repr` of the arguments, so that equal arguments give equal numbers."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(purpose).encode()).digest()[:16]))


def pick(rng: Rng, values: Sequence[Value]) -> Value:
    return values[int(rng.integers(len(values)))]


def shuffled(rng: Rng, values: Sequence[Value]) -> list[Value]:
    return [values[index] for index in rng.permutation(len(values))]


def stratified(values: Sequence[Value], turn: int, *purpose: object) -> Value:
    """Return draw number `turn` from the values, drawn without replacement and reshuffled when they run out.

    All values thus come equally often. `purpose` seeds the order.
    """
    cycle, place = divmod(turn, len(values))
    return shuffled(rng_for(*purpose, cycle), values)[place]
