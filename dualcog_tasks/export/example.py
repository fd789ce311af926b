"""One example of training data, as the writers of all formats take it."""

from dataclasses import dataclass
from typing import Any

from dualcog_tasks.run.messages import Request

COLUMNS = ("id", "task", "scene", "difficulty", "answer", "options")


@dataclass(frozen=True, slots=True)
class Example:
    """What a model is sent, and the `COLUMNS` beside it, of which `answer` is what it should reply."""

    request: Request
    columns: dict[str, Any]
