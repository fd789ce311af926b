"""Make a reply of what a file stores: a model's output in the shapes that scripts save, or a reply's own fields."""

import json
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dualcog_tasks._io.content_parts import split_content
from dualcog_tasks.errors import InputError, field_problems
from dualcog_tasks.run.failures import reply_from_text
from dualcog_tasks.scorers.reply import Reply

_REPLY = TypeAdapter(Reply)
_ANSWER_KEYS = {"answer_option_id", "answers", "bbox_xyxy_norm", "visible_count", "visible_intervals_sec"}
_TEXT_PARTS = ("text", "output_text")
_OTHER_PARTS = ("image", "image_url", "tool_use", "tool_call", "function_call", "redacted_thinking")
_UNTYPED_PART_KEYS = {"text", "thought", "thought_signature", "thoughtSignature"}  # Gemini's parts name no type


def stored_reply(fields: Any) -> Reply:
    """Return the reply whose fields a host stored, or raise InputError if one has the wrong type."""
    try:
        return _REPLY.validate_python(fields)
    except ValidationError as error:
        raise InputError(*(f"its reply is broken ({one})" for one in field_problems(error.errors()))) from error


def reply_in(output: Any, column: str = "output") -> Reply:
    """Return the reply in a text, a chat message, content parts or an answer's object, each perhaps in a list of one.

    Null is a failed request. Any other shape raises InputError, as it would otherwise be scored as a wrong answer.
    """
    value = output
    while isinstance(value, list) and len(value) == 1:
        (value,) = value
    if value is None or (isinstance(value, float) and value != value):  # pandas writes NaN for null
        return Reply(None, error="null output")
    if isinstance(value, str):
        return reply_from_text(value)
    if isinstance(value, dict) and value.keys() & _ANSWER_KEYS:
        return Reply(json.dumps(value))
    if (found := _text_and_reasoning(value)) is None:
        shown = json.dumps(output, default=repr)
        raise InputError(
            f'its "{column}" is no reply ({shown[:60]}{"..." * (len(shown) > 60)}); write the model\'s text as a '
            "string, a list of one, an assistant's message or a list of content parts"
        )
    text, reasoning = found
    if reasoning.strip() and not text.strip():  # as in the hosts, the reasoning stands in for an empty content
        return Reply(reasoning, from_reasoning=True, reasoned=True)
    return replace(reply_from_text(text), reasoned=bool(reasoning.strip()) or None)


def _text_and_reasoning(value: Any) -> tuple[str, str] | None:
    """Split an assistant's message or content parts. It returns None for any other shape."""
    if not isinstance(value, dict) or not value.keys() & {"content", "parts"} or _is_worded_part(value):
        return _split_parts(value)
    if value.get("role", "assistant") not in ("assistant", "model") or value.get("type") in ("human", "system"):
        return None
    content = value.get("content", value.get("parts"))
    found = (content or "", "") if isinstance(content, str | None) or content == [] else _split_parts(content)
    reasoning = value.get("reasoning_content") or value.get("reasoning")
    return (found[0], reasoning) if found and isinstance(reasoning, str) else found


def _split_parts(content: Any) -> tuple[str, str] | None:
    """Split content parts, leaving out pictures and tool calls. It returns None unless the rest is words."""
    parts = content if isinstance(content, list) else [content]
    worded = [part for part in parts if not (isinstance(part, dict) and part.get("type") in _OTHER_PARTS)]
    return split_content(worded) if worded and all(map(_is_worded_part, worded)) else None


def _is_worded_part(part: Any) -> bool:
    """Whether it is a content part that holds text or reasoning."""
    if not isinstance(part, dict):
        return False
    if part.get("type") in _TEXT_PARTS or part.keys() <= _UNTYPED_PART_KEYS:
        return isinstance(part.get("text"), str)
    return part.get("type") in ("thinking", "reasoning")
