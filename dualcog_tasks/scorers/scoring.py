"""The public path of `score_reply`, which needs the list of tasks and so lives in a higher layer."""

from dualcog_tasks.run.scoring import score_reply

__all__ = ["score_reply"]
