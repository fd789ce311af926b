"""OpenAI's chat protocol, so that both hosts send the same message and see the same reply."""

from collections.abc import Mapping
from typing import Any

from dualcog_tasks.messages import File, Request
from dualcog_tasks.modes import Switch
from dualcog_tasks.scorers.reply import Reply


def content_part(part: str | File) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    kind = "video_url" if part.is_video else "image_url"
    return {"type": kind, kind: {"url": part.data_url()}}


def chat_messages(request: Request, switch: Switch) -> list[dict[str, Any]]:
    prefill = [{"role": "assistant", "content": switch.prefill}] if switch.prefill else []
    return [
        {"role": "system", "content": switch.system_prefix + request.system},
        {"role": "user", "content": [content_part(part) for part in request.parts]},
        *prefill,
    ]


def make_reply(content: str, reasoning: str, *, truncated: bool, filtered: bool) -> Reply:
    """As officially, the reasoning stands in for an empty content."""
    if filtered:
        return Reply(None, error="blocked by the provider's content filter")
    from_reasoning = not content.strip() and bool(reasoning.strip())
    return Reply(reasoning if from_reasoning else content, truncated=truncated, from_reasoning=from_reasoning)


def reply_from_completion(completion: Mapping[str, Any]) -> Reply:
    choice = (completion.get("choices") or [{}])[0]
    message, reason = choice.get("message"), choice.get("finish_reason")
    if not isinstance(message, Mapping) or reason == "error":
        return Reply(None, error=str(completion.get("error") or choice.get("error") or "the server sent no message"))
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content if isinstance(part, Mapping))
    reasoning = message.get("reasoning_content") or message.get("reasoning") or ""
    return make_reply(str(content), str(reasoning), truncated=reason == "length", filtered=reason == "content_filter")
