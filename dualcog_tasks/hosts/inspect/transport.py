"""A thin layer between Inspect and its provider, for what Inspect has no switch for.

Media travel through Inspect as short placeholders, which keeps them out of logs and memory, and are put in just
before the provider sends them. OpenAI-compatible servers get a clip as `video_url`. And the content is kept as
the server sent it, think block included.
"""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, replace
from itertools import count, takewhile
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageUser,
    Content,
    ContentImage,
    ContentReasoning,
    ContentText,
    ContentVideo,
    GenerateConfig,
    ModelAPI,
    ModelOutput,
)

from dualcog_tasks._io.content_parts import split_content
from dualcog_tasks.hosts.chat_protocol import (
    content_part,
    make_reply,
    reply_from_completion,
    with_request,
)
from dualcog_tasks.hosts.inspect.providers import speaks_chat_protocol
from dualcog_tasks.hosts.patching import replaces
from dualcog_tasks.run.failures import TOO_LONG, RequestFailed
from dualcog_tasks.run.log_keys import REPLY_KEY
from dualcog_tasks.run.messages import File, Request
from dualcog_tasks.scorers.reply import Reply

_PLAIN_SERVERS = ("OpenAICompatibleAPI", "VLLMAPI", "SGLangAPI")


@dataclass(frozen=True, slots=True)
class _Call:
    """The media of the model call that is under way, and whether the model is expected to think."""

    files: dict[str, File]  # by their placeholders
    pixels: int
    thinks: bool


_call: ContextVar[_Call | None] = ContextVar("dualcog_call", default=None)


@contextmanager
def sending(
    api: ModelAPI, request: Request, log_media: bool, thinks: bool, weights: str
) -> Iterator[list[ChatMessage]]:
    """Yield the request's turns as Inspect's messages, with placeholders for its files.

    Calls to `api` inside the block send the real files. With `log_media`, pictures get no placeholder, so they are
    logged.
    """
    _wrap_generate(api)
    files: dict[str, File] = {}
    numbers = count(1)

    def content(part: str | File) -> Content:
        number = next(numbers)
        if isinstance(part, str) or (log_media and not part.is_video):
            return as_content(part)
        # The checksum keeps Inspect's --cache from serving the reply to another picture, or of other weights.
        checksum = zlib.crc32(part.content, zlib.crc32(weights.encode()))
        placeholder = f"[part {number}: {part.mime}, {len(part.content)} bytes, crc {checksum:08x}]"
        files[placeholder] = part
        return ContentText(text=placeholder)

    turns: list[ChatMessage] = [
        ChatMessageUser(content=list(map(content, parts)))
        if role == "user"
        else ChatMessageAssistant(content=str(parts[0]))
        for role, parts in request.turns()
    ]
    token = _call.set(_Call(files, request.pixels(), thinks))
    try:
        yield turns
    finally:
        _call.reset(token)
        files.clear()  # tasks that Inspect started meanwhile hold a copy of the context


def as_content(part: str | File) -> Content:
    """One part of a request as Inspect's text, image or video content."""
    if isinstance(part, str):
        return ContentText(text=part)
    return ContentVideo(video=part.data_url(), format="mp4") if part.is_video else ContentImage(image=part.data_url())


def _wrap_generate(api: Any) -> None:
    """Patch a provider's `generate`, once, to fill in the placeholders and keep the raw reply with its output."""
    generate = api.generate

    @replaces(api, "generate")
    async def with_media(input: list[ChatMessage], tools: Any, tool_choice: Any, config: GenerateConfig) -> Any:
        if (ours := _call.get()) is None:  # another task that shares the model
            return await generate(input, tools, tool_choice, config)
        # A server's own parts are put in last of all: Inspect has no video_url, and adds a `detail` to images.
        late = speaks_chat_protocol(api, config) and not config.batch
        ready = {
            text: as_content(file)
            for text, file in ours.files.items()
            if not (late and (file.is_video or type(api).__name__ in _PLAIN_SERVERS))
        }
        if late:
            if start_server := getattr(api, "_ensure_server_started", None):  # vLLM's client exists only after it
                await start_server()
            _wrap_create(api.client.chat.completions)
        messages = [_with_files(message, ready) for message in _with_one_system_message(input)]
        result = await generate(messages, tools, tool_choice, config)
        output, call = result if isinstance(result, tuple) else (result, None)
        if isinstance(output, ModelOutput) and REPLY_KEY not in (output.metadata or {}):
            reply = _reply(output, call.response if call else None)
            # Inspect's --cache keeps every output but a filtered one, so a failure must not become an output.
            if reply.text is None and not any(choice.stop_reason == "content_filter" for choice in output.choices):
                raise RequestFailed(reply.error)
            reply = with_request(reply, call.request if call else {}, thinks=ours.thinks)
            output.metadata = (output.metadata or {}) | {REPLY_KEY: asdict(replace(reply, pixels=ours.pixels or None))}
        return result


def _with_one_system_message(messages: list[ChatMessage]) -> list[ChatMessage]:
    """Join the leading system messages into one. Many chat templates keep only the first, or refuse a second."""
    systems = list(takewhile(lambda message: message.role == "system", messages))
    if len(systems) < 2:
        return messages
    joined = systems[0].model_copy(update={"content": "\n\n".join(message.text for message in systems)})
    return [joined, *messages[len(systems) :]]


def _with_files(message: ChatMessage, ready: dict[str, Content]) -> ChatMessage:
    """The message with each placeholder in `ready` replaced by its content."""
    if isinstance(message.content, str) or not ready:
        return message
    content = [ready.get(part.text, part) if isinstance(part, ContentText) else part for part in message.content]
    return message.model_copy(update={"content": content})


def _wrap_create(completions: Any) -> None:
    """Patch an OpenAI client's `create`, once, to fill in the remaining placeholders and flatten a list content."""
    create = completions.create

    @replaces(completions, "create")
    async def with_files(*, messages: list[dict[str, Any]], **request: Any) -> Any:
        if (ours := _call.get()) is None:
            return await create(messages=messages, **request)
        completion = await create(messages=[_filled(message, ours.files) for message in messages], **request)
        for choice in getattr(completion, "choices", None) or ():
            if isinstance(content := getattr(choice.message, "content", None), list):  # Inspect reads only a text
                choice.message.content, reasoning = split_content(content)
                if reasoning:
                    choice.message.reasoning_content = reasoning
        return completion


def _filled(message: dict[str, Any], files: dict[str, File]) -> dict[str, Any]:
    """A message of the chat protocol with its placeholders replaced by their files."""
    content = message.get("content")
    if isinstance(content, list):
        return message | {"content": [content_part(files[p["text"]]) if p.get("text") in files else p for p in content]}
    if any(placeholder in str(content) for placeholder in files):
        raise RuntimeError("This provider joins a message into one text, so it cannot carry the media.")
    return message


def _reply(output: ModelOutput, response: Any) -> Reply:
    """The reply from the server's raw response if that is a chat completion, or else from Inspect's output."""
    if isinstance(response, dict) and "choices" in response:
        return reply_from_completion(response)
    if output.error or not output.choices or output.stop_reason == "model_length":
        # Inspect passes the provider's error off as content.
        cause = TOO_LONG if output.choices and output.stop_reason == "model_length" else ""
        return Reply(None, error=cause + (output.error or output.completion or "the provider sent no message"))
    thoughts = [part for part in output.message.content_list if isinstance(part, ContentReasoning)]
    reasoning = "\n".join((part.summary if part.redacted else part.reasoning) or "" for part in thoughts)
    # Where a provider counts reasoning tokens, an empty block of reasoning is only a signature.
    tokens = output.usage.reasoning_tokens if output.usage else None
    content = "" if output.completion == "(no content)" else output.completion
    return make_reply(
        content,
        reasoning,
        truncated=output.stop_reason == "max_tokens",
        filtered=output.stop_reason == "content_filter",
        reasoned=any(part.redacted or part.signature for part in thoughts) if tokens is None else tokens > 0,
    )
