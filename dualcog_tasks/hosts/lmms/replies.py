"""Carry a whole `Reply` through lmms-eval, which passes a reply on as one string."""

import json
from dataclasses import asdict
from typing import Any

from dualcog_tasks.run.failures import reply_from_text
from dualcog_tasks.scorers.reply import Reply

_ENVELOPE = "[DUALCOG_REPLY 1]"


class Failure(str):
    """An empty string that knows its error. lmms-eval caches no empty reply, so the next run asks again."""

    error: str

    @classmethod
    def of(cls, error: str) -> "Failure":
        failure = cls()
        failure.error = error
        return failure


def pack(reply: Reply) -> str:
    """A reply with all its fields as one string, which `unpack` reads."""
    return _ENVELOPE + json.dumps(asdict(reply))


def is_packed(text: Any) -> bool:
    return isinstance(text, str) and text.startswith(_ENVELOPE)


def unpack(text: Any) -> Reply:
    """The reply in a text that the host hands back: a packed one, a failure, or a note of the host's own."""
    if isinstance(text, list):
        text = text[0] if text else ""
    if isinstance(text, Failure):
        return Reply(None, error=text.error)
    if is_packed(text):
        return Reply(**json.loads(text.removeprefix(_ENVELOPE)))
    return reply_from_text(str(text or ""))
