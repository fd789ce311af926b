"""The old import path of the guesses."""

from dualcog_tasks.analysis.baselines.guesses import everything

__all__ = ["everything"]
