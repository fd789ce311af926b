"""OpenAI's chat protocol, so that both hosts send the same message and see the same reply."""

from collections.abc import Mapping
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import openai

from dualcog_tasks._io.content_parts import split_content
from dualcog_tasks.run.messages import File, Request
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.scorers.thinking import THINKING_MARK

_LIMIT_FIELDS = ("maxtokens", "maxcompletiontokens", "maxoutputtokens", "maxnewtokens")
_SETTINGS_FIELDS = ("extrabody", "generationconfig", "inferenceconfig", "config", "completionargs")


class Aborted(openai.APIError):
    """The server gave up on a reply. As an error of the server, it makes each host ask again."""

    def __init__(self) -> None:
        request: Any = SimpleNamespace(headers={})  # the SDK only looks in it for secrets to hide
        super().__init__("the server aborted the reply", request, body={"code": "server_error"})


def content_part(part: str | File) -> dict[str, Any]:
    """One part of a request as a part of a chat message: a text, an `image_url` or a `video_url`."""
    if isinstance(part, str):
        return {"type": "text", "text": part}
    kind = "video_url" if part.is_video else "image_url"
    return {"type": kind, kind: {"url": part.data_url()}}


def chat_messages(request: Request, prefill: str) -> list[dict[str, Any]]:
    """A request as chat messages. A `prefill` becomes the start of the assistant's reply."""
    return [
        {"role": "system", "content": request.system},
        *(
            {"role": role, "content": [content_part(part) for part in parts] if role == "user" else parts[0]}
            for role, parts in request.turns()
        ),
        *([{"role": "assistant", "content": prefill}] if prefill else []),
    ]


def make_reply(content: str, reasoning: str, *, truncated: bool, filtered: bool, reasoned: bool = False) -> Reply:
    """Make a `Reply` of a provider's content and reasoning.

    As in the official code, the reasoning stands in for an empty content. `reasoned` says that the model reasoned even
    if none of it is shown.
    """
    if filtered:
        return Reply(None, error="blocked by the provider's content filter")
    from_reasoning = not content.strip() and bool(reasoning.strip())
    return Reply(
        reasoning if from_reasoning else content,
        truncated=truncated,
        from_reasoning=from_reasoning,
        reasoned=reasoned or bool(reasoning.strip()),
    )


def reply_from_completion(completion: Mapping[str, Any]) -> Reply:
    """The reply in the JSON of a chat completion. It raises `Aborted` if the server gave up on it."""
    choice = (completion.get("choices") or [{}])[0]
    message, reason = choice.get("message"), choice.get("finish_reason")
    if reason == "abort":
        raise Aborted
    if not isinstance(message, Mapping) or reason == "error":
        return Reply(None, error=str(completion.get("error") or choice.get("error") or "the server sent no message"))
    content, thinking = split_content(message.get("content"))
    reasoning = message.get("reasoning_content") or message.get("reasoning") or thinking
    tokens = ((completion.get("usage") or {}).get("completion_tokens_details") or {}).get("reasoning_tokens")
    return make_reply(
        content,
        str(reasoning),
        truncated=reason in ("length", "max_tokens", "model_length"),
        filtered=reason == "content_filter",
        reasoned=bool(tokens),
    )


def with_request(reply: Reply, sent: Mapping[str, Any], *, thinks: bool) -> Reply:
    """The reply, with the token limit and temperature that the `sent` body holds, in any provider's spelling.

    If the model `thinks`, a cut reply with no sign of where its thinking ended is marked as all thinking.
    """
    fields = {name.replace("_", "").lower(): value for name, value in sent.items() if value is not None}
    for nested in [fields[name] for name in _SETTINGS_FIELDS if isinstance(fields.get(name), Mapping)]:
        fields |= {name.replace("_", "").lower(): value for name, value in nested.items() if value is not None}
    limit = next((fields[name] for name in _LIMIT_FIELDS if isinstance(fields.get(name), int)), None)
    temperature = fields.get("temperature")
    is_thought = thinks and reply.truncated and not reply.reasoned and not THINKING_MARK.search(reply.text or "")
    return replace(
        reply,
        max_tokens=limit,
        temperature=temperature if isinstance(temperature, int | float) else None,
        from_reasoning=reply.from_reasoning or is_thought,
    )
