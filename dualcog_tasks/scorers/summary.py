"""The public path of `summarize`, which needs the list of tasks and so lives in a higher layer."""

from dualcog_tasks.run.summary import summarize

__all__ = ["summarize"]
