"""Send our requests through lmms-eval's API models: OpenAI-compatible, Gemini and Claude.

Left alone, they re-encode images, drop the system prompt, cannot send most thinking switches and hide why a reply
ended. So each is handed a short placeholder for a request, which it schedules and retries as usual. A wrapper around
its client swaps the placeholder for the real message on the way out.
"""

import copy
import inspect
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

from dualcog_tasks.hosts.chat_protocol import chat_messages, make_reply, reply_from_completion, with_request
from dualcog_tasks.hosts.lmms.answerer import Answerer, Query, generate
from dualcog_tasks.hosts.lmms.replies import is_packed, pack, unpack
from dualcog_tasks.hosts.messages import clip_path
from dualcog_tasks.hosts.patching import replaces
from dualcog_tasks.hosts.templates import text_part
from dualcog_tasks.run import modes
from dualcog_tasks.run.failures import is_refusal
from dualcog_tasks.run.messages import File, Request
from dualcog_tasks.run.servers import Server
from dualcog_tasks.scorers.reply import Reply

_INLINE_LIMIT_BYTES = 14_000_000  # Gemini takes 20 MB a request, after base64


@dataclass(slots=True)
class _Attempt:
    """One try at a query. `text` is what the host gets: the whole reply, as its cache keeps nothing else."""

    query: Query
    request: Request
    started: float
    text: str = ""

    @property
    def effort(self) -> str | None:
        """The reasoning effort to send: the user's, or else that of the mode's switch."""
        return self.query.generation.get("reasoning_effort") or self.query.plan.switch.effort

    def answered(self, reply: Reply, sent: Mapping[str, Any], tokens: tuple[int | None, int | None]) -> None:
        """Add the limits that were `sent`, the (input, output) tokens and the latency to a reply, and store it."""
        reply = replace(
            with_request(reply, sent, thinks=self.query.plan.thinks),
            input_tokens=tokens[0] or None,
            output_tokens=tokens[1] or None,
            latency_s=time.monotonic() - self.started,
            pixels=self.request.pixels() or None,
        )
        self.query.keep(reply)
        self.text = pack(reply)


@contextmanager
def _attempt(query: Query, *, host_retries: bool = True) -> Iterator[_Attempt]:
    """Wrap one try at a query, and turn a refusal into a failed reply at once.

    Other errors go on to the host, which tries again. Without `host_retries`, every error becomes a failed reply.
    """
    attempt = _Attempt(query, query.request(), time.monotonic())
    try:
        yield attempt
    except Exception as error:  # each SDK has its own
        text = f"{type(error).__name__}: {error}"
        if host_retries and not is_refusal(text):
            raise
        attempt.text = pack(Reply(None, error=text))


class ApiAnswerer(Answerer):
    """Answers through one of lmms-eval's API models. Each subclass wraps the client of one SDK."""

    def __init__(self, model: Any, server: Server) -> None:
        self._model, self.server = model, server

    def ask(self, queries: Sequence[Query], *, is_last: bool) -> list[Reply]:
        by_placeholder = {f"dualcog placeholder {number}": query for number, query in enumerate(queries)}
        placeholders, is_simple = list(by_placeholder), self._model.is_simple

        def content(place: int) -> list[Any]:
            return [] if is_simple else [{"role": "user", "content": [text_part(placeholders[place])]}]

        with self._layered(by_placeholder, is_last) as model:
            outputs = generate(model, queries, placeholders, content)
        return [
            unpack(text) if is_packed(text) else Reply(None, error=str(text or "the host gave up on the request"))
            for text, _ in outputs
        ]

    def _layered(self, queries: Mapping[str, Query], is_last: bool) -> AbstractContextManager[Any]:
        """A context that gives the model to call, with its client wrapped to swap each placeholder for its query."""
        raise NotImplementedError

    def _with_client(self, **parts: Any) -> Any:
        """A copy of the model whose client is made of `parts`. Other tasks keep the model's own client."""
        model = copy.copy(self._model)
        model.client = SimpleNamespace(**parts)
        return model


def api_answerer(model: Any) -> ApiAnswerer | None:
    """The answerer for an API model, or None for one that runs in this process or whose client we do not know."""
    classes = {f"{cls.__module__}.{cls.__name__}" for cls in type(model).__mro__}
    if any(name.startswith("lmms_eval.models.simple.claude.") for name in classes):
        return _Claude(model, Server("anthropic"))
    if any(name.startswith("lmms_eval.models.simple.gemini.") for name in classes):
        return _Gemini(model, Server("google"))
    if any(re.match(r"lmms_eval\.models\.\w+\.(async_)?openai\.", name) for name in classes):
        # LiteLLM's stand-in for a client has no address. It turns an effort into each vendor's own setting.
        url = getattr(model.client, "base_url", None)
        return _OpenAI(model, Server.at(str(url)) if url else Server("litellm"))
    return None


class _OpenAI(ApiAnswerer):
    """For the models that speak OpenAI's chat protocol, directly or through LiteLLM."""

    @contextmanager
    def _layered(self, queries: Mapping[str, Query], is_last: bool) -> Iterator[Any]:
        create = self._model.client.chat.completions.create

        def query_of(payload: dict[str, Any]) -> Query:
            placeholder = payload["messages"][-1]["content"]
            return queries[placeholder if isinstance(placeholder, str) else placeholder[0]["text"]]

        def send(**payload: Any) -> Any:
            usage = None
            with _attempt(query_of(payload)) as attempt:
                payload = self._payload(attempt, payload)
                usage = self._read(attempt, payload, create(**payload))
            return self._response(attempt, usage)

        async def send_async(**payload: Any) -> Any:
            # Each call of the host's model has its own event loop, which an open connection does not outlive.
            usage, headers = None, {} if is_last else {"Connection": "close"}
            with _attempt(query_of(payload)) as attempt:
                payload = self._payload(attempt, payload)
                usage = self._read(attempt, payload, await create(**payload, extra_headers=headers))
            return self._response(attempt, usage)

        layer = send_async if inspect.iscoroutinefunction(inspect.unwrap(create)) else send
        yield self._with_client(chat=SimpleNamespace(completions=SimpleNamespace(create=layer)))

    def _payload(self, attempt: _Attempt, payload: dict[str, Any]) -> dict[str, Any]:
        """The host's arguments for `create`, with the real messages, the mode's switch and the sampling settings."""
        plan, generation = attempt.query.plan, attempt.query.generation
        # Of these, the host's simple and async models pass on fewer than its chat model.
        sampling = {name: generation.get(name) for name in ("top_p", "seed", "presence_penalty", "frequency_penalty")}
        payload = payload | sampling | {"messages": chat_messages(attempt.request, plan.switch.prefill)}
        payload["reasoning_effort"] = attempt.effort
        if re.search(r"gpt-([5-9])|^o\d", payload["model"]) and "max_tokens" in payload:
            payload |= {"max_completion_tokens": payload.pop("max_tokens"), "temperature": None}
        if plan.temperature is None:
            payload["temperature"] = None
        body = plan.body(payload.get("extra_body"))
        if self.server.url:  # extra_body overrides an argument, and spares the SDK a walk over it
            body["messages"], payload["messages"] = payload["messages"], []
        return {name: value for name, value in (payload | {"extra_body": body or None}).items() if value is not None}

    def _read(self, attempt: _Attempt, payload: dict[str, Any], response: Any) -> Any:
        """Store the response's reply in the attempt, and return its token usage."""
        usage = getattr(response, "usage", None)
        tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (None, None)
        attempt.answered(reply_from_completion(response.model_dump(warnings=False)), payload, tokens)
        return usage

    def _response(self, attempt: _Attempt, usage: Any) -> Any:
        """A stand-in for the SDK's response, which carries the packed reply to the host."""
        choice = SimpleNamespace(message=SimpleNamespace(content=attempt.text), finish_reason="stop")
        # Without usage the host would count the words of the packed reply as tokens.
        return SimpleNamespace(choices=[choice], usage=usage or SimpleNamespace(prompt_tokens=0, completion_tokens=0))


class _Gemini(ApiAnswerer):
    @contextmanager
    def _layered(self, queries: Mapping[str, Query], is_last: bool) -> Iterator[Any]:
        from google.genai.types import Content, Part, ThinkingConfig

        client = self._model.client

        def part_of(part: str | File) -> Any:
            if isinstance(part, str):
                return Part.from_text(text=part)
            if len(part.content) > _INLINE_LIMIT_BYTES:
                return Part.from_uri(file_uri=self._model._upload_video(clip_path(part)).uri, mime_type=part.mime)
            return Part.from_bytes(data=part.content, mime_type=part.mime)

        def send(*, model: str, contents: list[Any], config: Any) -> Any:
            usage, placeholder = None, contents[0] if isinstance(contents[0], str) else contents[0].parts[0].text
            with _attempt(queries[placeholder]) as attempt:
                changes: dict[str, Any] = {"system_instruction": attempt.request.system}
                if (effort := attempt.effort) == "none" or (effort == "low" and "gemini-2" in model):
                    budget = 0 if effort == "none" else modes.LOW_BUDGET_TOKENS
                    changes["thinking_config"] = ThinkingConfig(thinking_budget=budget, include_thoughts=budget > 0)
                elif effort:
                    changes["thinking_config"] = ThinkingConfig(thinking_level=effort.upper(), include_thoughts=True)
                turns = [
                    Content(role="user" if role == "user" else "model", parts=list(map(part_of, parts)))
                    for role, parts in attempt.request.turns()
                ]
                config = config.model_copy(update=changes)
                response = client.models.generate_content(model=model, contents=turns, config=config)
                usage = response.usage_metadata
                # Thoughts are counted apart here, but they are billed as output, as everywhere else.
                written = usage and (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
                tokens = (usage.prompt_token_count, written) if usage else (None, None)
                attempt.answered(_gemini_reply(response), dict(config), tokens)
            return SimpleNamespace(text=attempt.text, usage_metadata=usage)

        yield self._with_client(models=SimpleNamespace(generate_content=send), files=client.files)


def _gemini_reply(response: Any) -> Reply:
    """The reply in a Gemini response. One without candidates counts as filtered."""
    if not response.candidates:
        return make_reply("", "", truncated=False, filtered=True)
    candidate, usage = response.candidates[0], response.usage_metadata
    parts = (candidate.content and candidate.content.parts) or []
    content, reasoning = (
        "".join(p.text or "" for p in parts if bool(p.thought) == thought) for thought in (False, True)
    )
    reason = candidate.finish_reason.name if candidate.finish_reason else "STOP"
    filtered = reason in ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY")
    reasoned = bool(usage and usage.thoughts_token_count)
    return make_reply(content, reasoning, truncated=reason == "MAX_TOKENS", filtered=filtered, reasoned=reasoned)


_claude_queries: ContextVar[Mapping[str, Query] | None] = ContextVar("dualcog_claude_queries", default=None)


class _Claude(ApiAnswerer):
    @contextmanager
    def _layered(self, queries: Mapping[str, Query], is_last: bool) -> Iterator[Any]:
        """Patch the SDK's own method, because the host makes its client inside each call, out of our reach."""
        _wrap_claude()
        token = _claude_queries.set(queries)
        try:
            yield self._model
        finally:
            _claude_queries.reset(token)


def _wrap_claude() -> None:
    """Patch the SDK's `Messages.create`, once, to swap our placeholders for real requests. Other calls pass."""
    from anthropic.resources import Messages

    create = Messages.create

    @replaces(Messages, "create")
    def send(resource: Any, **payload: Any) -> Any:
        if (queries := _claude_queries.get()) is None:
            return create(resource, **payload)
        usage = None
        # The SDK retries by itself. After any exception, the host's own loop repeats the previous item's reply.
        with _attempt(queries[payload["messages"][0]["content"][-1]["text"]], host_retries=False) as attempt:
            response = create(resource, **(payload := _claude_request(payload["model"], attempt)))
            content, reasoning = (
                "".join(getattr(block, kind, "") for block in response.content) for kind in ("text", "thinking")
            )
            stop, usage = response.stop_reason, response.usage
            reasoned = any("thinking" in block.type for block in response.content)
            reply = make_reply(
                content, reasoning, truncated=stop == "max_tokens", filtered=stop == "refusal", reasoned=reasoned
            )
            attempt.answered(reply, payload, (usage.input_tokens, usage.output_tokens) if usage else (None, None))
        return SimpleNamespace(content=[SimpleNamespace(text=attempt.text)], usage=usage)


def _claude_request(name: str, attempt: _Attempt) -> dict[str, Any]:
    """The arguments of `Messages.create` for an attempt. They hold no temperature, which Anthropic's API refuses."""

    def block(part: str | File) -> dict[str, Any]:
        if isinstance(part, str):
            return text_part(part)
        return {"type": "image", "source": {"type": "base64", "media_type": part.mime, "data": part.base64()}}

    request: dict[str, Any] = {
        "model": name,
        "system": attempt.request.system,
        "messages": [{"role": role, "content": list(map(block, parts))} for role, parts in attempt.request.turns()],
    }
    effort = attempt.effort
    takes_budget = re.search(r"claude-3|claude-\w+-4(-[015]\b|-\d{8}|$)", name)
    if effort == "none" and not takes_budget:
        request["thinking"] = {"type": "between_tools" if "sonnet-5-5" in name else "disabled"}
    elif effort not in (None, "none") and takes_budget:
        request["thinking"] = {"type": "enabled", "budget_tokens": modes.LOW_BUDGET_TOKENS}
    elif effort not in (None, "none"):
        request |= {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}
    return request | {"max_tokens": attempt.query.plan.max_tokens}
