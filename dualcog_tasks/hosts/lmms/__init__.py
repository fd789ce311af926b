"""The tasks and built-in models for lmms-eval. It imports this module at every start, so keep it light."""

from functools import wraps
from pathlib import Path
from typing import Any

from dualcog_tasks._io.locales import adapt_host_to_locale

TASK_FOLDER = Path(__file__).parent / "tasks"


def register() -> None:
    """Make lmms-eval find our tasks. It has no entry point for tasks, so this extends its search path."""
    from lmms_eval.tasks import TaskManager

    initialize = TaskManager.initialize_tasks
    if hasattr(initialize, "__dualcog__"):
        return

    @wraps(initialize)
    def with_our_tasks(self: Any, include_path: str | list[str] | None = None, include_defaults: bool = True) -> Any:
        paths = [include_path] if isinstance(include_path, str) else list(include_path or ())
        return initialize(self, [*paths, str(TASK_FOLDER)], include_defaults)

    with_our_tasks.__dualcog__ = True  # type: ignore[attr-defined]
    TaskManager.initialize_tasks = with_our_tasks


def manifests() -> list[Any]:
    """The entry point that lmms-eval calls while it builds its registry of models."""
    from lmms_eval.models.registry_v2 import ModelManifest

    adapt_host_to_locale()
    register()
    classes = {"random": "baseline.Random", "blind": "baseline.Blind", "hf": "checkpoint.CheckpointModel"}
    return [ModelManifest(f"dualcog_{name}", f"{__name__}.{path}") for name, path in classes.items()]
