"""Show bad input as a message, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

# Inspect's commands print this one error plainly, and it has no public name.
from inspect_ai._util.error import PrerequisiteError
from rich.markup import escape

from dualcog_sim.errors import SceneError
from dualcog_tasks.errors import InputError

__all__ = ["PrerequisiteError", "refusing"]


@contextmanager
def refusing() -> Iterator[None]:
    """Turn our errors about bad input into the one error that Inspect prints without a traceback."""
    try:
        yield
    except (InputError, SceneError) as error:
        raise PrerequisiteError(escape(f"dualcog: {error}")) from None
