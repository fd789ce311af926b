"""Random streams that depend on what they are for, and never on the order in which work is done."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Rng = np.random.Generator
Value = TypeVar("Value")


def rng_for(*purpose: object) -> Rng:
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(purpose).encode()).digest()[:16]))


def pick(rng: Rng, values: Sequence[Value]) -> Value:
    return values[int(rng.integers(len(values)))]


def shuffled(rng: Rng, values: Sequence[Value]) -> list[Value]:
    return [values[index] for index in rng.permutation(len(values))]


def stratified(values: Sequence[Value], turn: int, *purpose: object) -> Value:
    """Draw number `turn` without replacement, and start afresh when the values run out. All come equally often."""
    cycle, place = divmod(turn, len(values))
    return shuffled(rng_for(*purpose, cycle), values)[place]
