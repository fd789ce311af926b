"""The tasks and built-in models for lmms-eval. It imports this module at every start, so keep it light.

`task` defines the tasks, and `run` wraps the evaluator. `model` sends our requests through an `Answerer` for the kind
of model: `clients` for APIs, `local` for lmms-eval's in-process classes, and `baseline` or `checkpoint` for ours.
"""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dualcog_tasks.hosts.patching import replaces


@cache
def task_folder() -> TemporaryDirectory[str]:
    """A folder with the YAML files that lmms-eval wants: the groups, and one that is written for each task."""
    from dualcog_tasks.tasks import TASKS

    folder = TemporaryDirectory(prefix="dualcog-tasks-")
    shutil.copytree(Path(__file__).with_name("tasks"), folder.name, dirs_exist_ok=True)
    for name in TASKS:
        config = f"task: uav_dualcog_{name}\nclass: !function {__name__}.run.HookedTask\n"
        Path(folder.name, f"{name}.yaml").write_text(config, "utf-8")
    return folder


def register() -> None:
    """Make lmms-eval find our tasks. It has no entry point for tasks, so this extends its search path."""
    from lmms_eval.tasks import TaskManager

    initialize = TaskManager.initialize_tasks

    @replaces(TaskManager, "initialize_tasks")
    def with_our_tasks(self: Any, include_path: str | list[str] | None = None, include_defaults: bool = True) -> Any:
        paths = [include_path] if isinstance(include_path, str) else list(include_path or ())
        return initialize(self, [*paths, task_folder().name], include_defaults)


def manifests() -> list[Any]:
    """Register our tasks and list our models. lmms-eval calls this entry point as it builds its registry of models."""
    from lmms_eval.models.registry_v2 import ModelManifest

    register()
    classes = {"random": "baseline.Random", "blind": "baseline.Blind", "hf": "checkpoint.CheckpointModel"}
    classes |= {"colour": "baseline.ColourMatcher", "salient": "baseline.Salient"}
    return [ModelManifest(f"dualcog_{name}", f"{__name__}.{path}") for name, path in classes.items()]
