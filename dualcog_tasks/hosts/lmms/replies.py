"""lmms-eval passes a reply on as one string. These functions carry a whole Reply through it."""

import json
from dataclasses import asdict
from typing import Any

from dualcog_tasks.scorers.reply import Reply

_ENVELOPE = "[DUALCOG_REPLY 1]"
_HOST_ERRORS = (
    "[LMMS_EVAL_REQUEST_FAILED",
    "[LMMS_EVAL_BUDGET_EXCEEDED]",
    "[SAFETY_BLOCKED",
    "[GENERATION_FAILED",
)


class Failure(str):
    """An empty string that knows its error. lmms-eval caches no empty reply, so the next run asks again."""

    error: str

    @classmethod
    def of(cls, error: str) -> "Failure":
        failure = cls()
        failure.error = error
        return failure


def pack(reply: Reply) -> str:
    return _ENVELOPE + json.dumps(asdict(reply))


def is_packed(text: Any) -> bool:
    return isinstance(text, str) and text.startswith(_ENVELOPE)


def unpack(text: Any, *, packed: bool = True) -> Reply:
    """`packed` is False for models whose own output arrives here, and so must not be trusted as an envelope."""
    if isinstance(text, list):
        text = text[0] if text else ""
    if isinstance(text, Failure):
        return Reply(None, error=text.error)
    if packed and is_packed(text):
        return Reply(**json.loads(text.removeprefix(_ENVELOPE)))
    text = "" if text is None else str(text)
    return Reply(None, error=text) if is_host_error(text) else Reply(text)


def is_host_error(text: str) -> bool:
    return text.lstrip().startswith(_HOST_ERRORS)
