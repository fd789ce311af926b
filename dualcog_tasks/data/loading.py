"""The public path of `load_data`, which needs the list of tasks and so lives in a higher layer."""

from dualcog_tasks.datasets.loading import load_data

__all__ = ["load_data"]
