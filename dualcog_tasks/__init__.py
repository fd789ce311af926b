"""UAV-DualCog for Inspect AI and lmms-eval. docs/architecture.md lists the public names."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dualcog_tasks.hosts.function import evaluate

__all__ = ["evaluate"]


def __getattr__(name: str) -> Any:
    """Import `evaluate` when it is first used, since every command and every run of Inspect imports this package."""
    if name != "evaluate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from dualcog_tasks.hosts.function import evaluate

    return evaluate
