"""Intervals and tests that hold for few landmarks as well as for many."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, stdtrit

from dualcog_tasks.analysis.runs.part import counted
from dualcog_tasks.scorers.estimates import Estimate

LEVEL = 0.05
_MOST_TO_ENUMERATE = 18
_ROUNDING = 1e-12


def interval(estimate: Estimate, *, signed: bool = False) -> tuple[float, float] | None:
    """The 95% interval of a fraction or, if `signed`, of a difference of two. None for a single landmark."""
    if estimate.stderr is None:
        return None
    value, least, clusters = estimate.value, -1.0 if signed else 0.0, len(estimate.residuals)
    if estimate.stderr < _ROUNDING:
        # All agree, so the error is 0. Yet this share of landmarks could differ and go unseen, as in Clopper-Pearson.
        unseen = 1 - (LEVEL / 2) ** (1 / clusters)
        return value - unseen * (value - least), value + unseen * (1 - value)
    # Student's t, because the error itself is uncertain with few landmarks.
    margin = float(stdtrit(clusters - 1, 1 - LEVEL / 2)) * estimate.stderr
    return max(least, value - margin), min(1.0, value + margin)


def sign_flip_p(gain: Estimate) -> float:
    """The two-sided p-value of a paired difference, if each landmark's part were as likely to have the other sign.

    It is exact for up to 18 landmarks that differ. Beyond that the normal approximation errs on the safe side.
    """
    parts = [part for part in gain.parts.values() if abs(part) > _ROUNDING]
    total = abs(math.fsum(parts))
    if len(parts) > _MOST_TO_ENUMERATE:
        # A sum of equal parts moves in steps of twice one part; half a step corrects for that.
        total = max(0.0, total - min(map(abs, parts)))
        return 2 * float(ndtr(-total / math.sqrt(math.fsum(part * part for part in parts))))
    sums = np.zeros(1)
    for part in parts:
        sums = np.concatenate([sums + part, sums - part])
    return float(np.mean(np.abs(sums) >= total - _ROUNDING))


def landmarks_needed(tests: int = 1) -> int:
    """The fewest landmarks with which one of so many tests can be significant, which takes all to agree."""
    return math.ceil(math.log2(2 * tests / LEVEL))


@dataclass(frozen=True, slots=True)
class Verdict:
    """The outcome of one test among several."""

    p: float
    corrected_p: float
    landmarks: int
    needed: int

    @property
    def is_significant(self) -> bool:
        return self.corrected_p <= LEVEL

    @property
    def has_too_few(self) -> bool:
        return not self.is_significant and self.landmarks < self.needed

    def __str__(self) -> str:
        if self.has_too_few:
            return f"too few items to tell: {counted(self.landmarks, 'landmark')}, and the test needs {self.needed}"
        return "significant" if self.is_significant else "not significant"


def verdicts(gains: Sequence[Estimate]) -> list[Verdict]:
    """Test each paired difference, with Holm's correction for their number."""
    plain = [sign_flip_p(gain) for gain in gains]
    corrected, highest = {}, 0.0
    for rank, place in enumerate(sorted(range(len(gains)), key=plain.__getitem__)):
        corrected[place] = highest = max(highest, min(1.0, plain[place] * (len(gains) - rank)))
    return [
        Verdict(plain[n], corrected[n], len(gain.parts), landmarks_needed(len(gains))) for n, gain in enumerate(gains)
    ]
