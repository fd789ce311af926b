"""Random streams that depend on what they are for, and never on the order in which work is done."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Dice = np.random.Generator
Value = TypeVar("Value")


def dice_for(*purpose: object) -> Dice:
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(purpose).encode()).digest()[:16]))


def pick(dice: Dice, values: Sequence[Value]) -> Value:
    return values[int(dice.integers(len(values)))]


def shuffled(dice: Dice, values: Sequence[Value]) -> list[Value]:
    return [values[index] for index in dice.permutation(len(values))]


def dealt(values: Sequence[Value], turn: int, *purpose: object) -> Value:
    """Card number `turn` of a deck that is shuffled whenever it runs out: as fair as a die, and far more even."""
    deck, card = divmod(turn, len(values))
    return shuffled(dice_for(*purpose, deck), values)[card]
