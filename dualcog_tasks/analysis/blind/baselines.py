"""The old import path of the blind baselines."""

from dualcog_tasks.analysis.baselines.models import BLIND_BASELINES as BASELINES
from dualcog_tasks.analysis.baselines.models import baseline_replies

__all__ = ["BASELINES", "baseline_replies"]
