"""Add the pictures, the answer format and the mode to each model call that one of our samples makes.

Solvers and agents rewrite a sample's messages freely, and call the model in their own ways. So the messages hold only a
marker for the pictures, and the rest is added in `Model.generate`, which every call passes through.
"""

import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    Content,
    ContentText,
    GenerateConfig,
    Model,
    ModelOutput,
    get_model,
)
from inspect_ai.solver import TaskState
from inspect_ai.util import LimitExceededError
from tenacity import RetryError

from dualcog_tasks.hosts.inspect import providers, replies
from dualcog_tasks.hosts.inspect.checkpoint import CheckpointAPI
from dualcog_tasks.hosts.inspect.running import running
from dualcog_tasks.hosts.inspect.transport import as_content, sending
from dualcog_tasks.hosts.patching import replaces
from dualcog_tasks.run import modes
from dualcog_tasks.run.failures import RequestFailed
from dualcog_tasks.run.log_keys import REQUEST_KEY
from dualcog_tasks.run.messages import Request
from dualcog_tasks.run.switches import SwitchRow

logger = logging.getLogger(__name__)

MARKER = "[dualcog puts the pictures here]"
Media = Callable[[], Awaitable[Request]]
"""Loads a request whose parts are the pictures and their captions, with any examples."""
_Send = Callable[..., Awaitable[ModelOutput]]


@dataclass(frozen=True, slots=True)
class _Setup:
    """How one run calls its model."""

    model: Model
    flags: GenerateConfig
    plan: modes.RequestPlan
    record: dict[str, Any]


@dataclass(frozen=True, slots=True)
class _Subject:
    """The current sample, with the system text and media that its model calls get."""

    state: TaskState
    setup: _Setup
    system: str
    media: Media | None
    log_media: bool


_subject: ContextVar[_Subject | None] = ContextVar("dualcog_subject", default=None)


class Caller:
    """Makes the model calls of one task's samples carry their pictures, answer format and mode.

    A task made in Python may be run with several models and flags, so it keeps a setup for each.
    """

    def __init__(self, settings: Mapping[str, Any], switches: Sequence[SwitchRow], log_media: bool) -> None:
        self._settings, self._switches, self._log_media = settings, switches, log_media
        self._setups: list[_Setup] = []
        _wrap_model()

    def begin(self, state: TaskState, system: str, media: Media | None) -> None:
        """Make every later model call in this sample carry the `system` text and the `media`."""
        model, flags = get_model(), running.get().flags
        setup = next((setup for setup in self._setups if setup.model is model and setup.flags is flags), None)
        if setup is None:
            self._setups.append(setup := self._set_up(model, flags))
            if note := setup.record["mode_note"]:
                logger.warning(note)
        state.metadata.setdefault(REQUEST_KEY, dict(setup.record))
        _subject.set(_Subject(state, setup, system, media, self._log_media))

    def end(self) -> None:
        """Let later model calls in this sample pass unchanged."""
        _subject.set(None)

    def _set_up(self, model: Model, flags: GenerateConfig) -> _Setup:
        """Plan the requests to a model under the run's flags. A local checkpoint is loaded here."""
        user = model.config.merge(flags)
        own = {"max_tokens": user.max_tokens, "temperature": user.temperature}
        own |= {"thinking_budget": user.reasoning_tokens}
        checkpoint = model.api.load() if isinstance(model.api, CheckpointAPI) else None
        plan = modes.plan_for(
            providers.served_name(model),
            providers.server_of(model, user),
            self._settings["mode"],
            {**own, "reasoning_effort": user.reasoning_effort, **(user.extra_body or {})},
            [*self._switches, *(checkpoint.template.rows() if checkpoint else ())],
            checkpoint.family if checkpoint else "",
        )
        facts = {"frames": self._settings["frames"]} | ({"weights": checkpoint.weights} if checkpoint else {})
        return _Setup(model, flags, plan, plan.record() | facts)


async def pictures() -> list[Content]:
    """The pictures of the current sample with their captions, for a solver that works on the pixels itself."""
    if (subject := _subject.get()) is None:
        raise RuntimeError("pictures() is for solvers of dualcog's tasks.")
    return [as_content(part) for part in (await subject.media()).parts] if subject.media else []


def _wrap_model() -> None:
    """Patch Inspect's `Model.generate`, once, to complete our samples' calls. Other calls pass unchanged."""
    generate: Any = Model.generate

    @replaces(Model, "generate")
    async def completed(
        model: Model,
        input: str | list[ChatMessage],
        tools: Any = (),
        tool_choice: Any = None,
        config: GenerateConfig = GenerateConfig(),  # noqa: B008 - Inspect's own default
        *more: Any,
        **named: Any,
    ) -> Any:
        def send(messages: Any, config: GenerateConfig) -> Any:
            return generate(model, messages, tools or [], tool_choice, config, *more, **named)

        if (subject := _subject.get()) is None:
            return await send(input, config)
        messages: list[ChatMessage] = [ChatMessageUser(content=input)] if isinstance(input, str) else list(input)
        if model is subject.setup.model:
            return await _call(subject, messages, config, send)
        if any(MARKER in message.text for message in messages):  # a solver hands the question to another model
            return await _send_with_media(subject, model, messages, partial(send, config=config), thinks=False)
        return await send(input, config)


async def _call(subject: _Subject, messages: list[ChatMessage], config: GenerateConfig, send: _Send) -> ModelOutput:
    """Send one complete request to the evaluated model, and record the outcome for the sample and the task's trial.

    It raises `RequestFailed` without sending if the task has already been stopped.
    """
    task, setup = running.get(), subject.setup
    send = partial(send, config=_with_mode(setup, config))
    async with task.on_trial():
        if verdict := task.verdict():
            raise RequestFailed(f"not sent: the task was {verdict.partition(':')[0]}")
        try:
            output = await _send_with_media(
                subject, setup.model, _with_format(subject, messages), send, setup.plan.thinks
            )
            if (reply := replies.reply_of(output)).text is None:  # Inspect asks again only for samples with an error
                raise RequestFailed(reply.error)
        except LimitExceededError:
            raise
        except Exception as error:  # each provider has its own
            # Unwrap the provider's error: one of Inspect's wrappers prints only a Future, the other the whole request.
            is_wrapper = isinstance(error, RetryError) or hasattr(error, "provider_message")
            cause = error.__cause__ if is_wrapper and error.__cause__ else error
            text = str(cause) if isinstance(cause, RequestFailed) else f"{type(cause).__name__}: {cause}"
            task.trial.note(text)
            replies.note_failure(subject.state, text)
            if is_wrapper:
                raise RequestFailed(text) from error
            raise
        task.trial.note(None)
    replies.note_answer(subject.state, output)
    return output


def _with_mode(setup: _Setup, config: GenerateConfig) -> GenerateConfig:
    """The call's config with the mode's limits and switch. What the user set, for the run or the call, stays."""
    plan, given = setup.plan, (config, setup.flags, setup.model.config)
    ours = {"max_tokens": plan.max_tokens, "temperature": plan.temperature, "reasoning_effort": plan.switch.effort}
    body = plan.body(next((layer.extra_body for layer in given if layer.extra_body), None))
    unset = {name: value for name, value in ours.items() if getattr(config, name) is None}
    return config.model_copy(update=unset | {"extra_body": body or None})


def _with_format(subject: _Subject, messages: list[ChatMessage]) -> list[ChatMessage]:
    """The messages with the system text, and with what the mode's switch adds to them."""
    switch, system = subject.setup.plan.switch, subject.system
    if not any(system in message.text for message in messages):
        place = _after_system(messages)
        messages = [*messages[:place], ChatMessageSystem(content=system), *messages[place:]]
    if switch.system_prefix:
        has_system = messages[0].role == "system"
        first = ChatMessageSystem(content=switch.system_prefix + messages[0].text * has_system)
        messages = [first, *messages[has_system:]]
    if switch.prefill and messages[-1].role != "assistant":
        messages = [*messages, ChatMessageAssistant(content=switch.prefill)]
    return messages


async def _send_with_media(
    subject: _Subject, model: Model, messages: list[ChatMessage], send: _Send, thinks: bool
) -> ModelOutput:
    """Load the sample's media and examples, put them into the messages, and send those."""
    request = await subject.media() if subject.media else Request("", ())
    with sending(model.api, request, subject.log_media, thinks, subject.setup.record.get("weights", "")) as turns:
        *examples, own = turns
        messages = _with_pictures(messages, own.content_list) if own.content else messages
        place = _after_system(messages)
        return await send([*messages[:place], *examples, *messages[place:]])


def _after_system(messages: list[ChatMessage]) -> int:
    """The place that follows the leading system messages."""
    return next((n for n, message in enumerate(messages) if message.role != "system"), len(messages))


def _with_pictures(messages: list[ChatMessage], pictures: list[Content]) -> list[ChatMessage]:
    """The messages with the pictures in place of the first marker in a user's message.

    Without a marker, they go at the end of the user's first message. All other markers are removed.
    """
    users = [n for n, message in enumerate(messages) if message.role == "user"]
    if not users:
        return [*messages, ChatMessageUser(content=pictures)]
    home = next((n for n in users if MARKER in messages[n].text), users[0])
    completed = list(messages)
    for number, message in enumerate(messages):
        if number == home or MARKER in message.text:
            left, parts = pictures if number == home else [], list[Content]()
            for part in message.content_list:
                if part.type != "text" or MARKER not in part.text:
                    parts.append(part)
                    continue
                before, _, after = part.text.partition(MARKER)
                parts, left = [*parts, *_text(before), *left, *_text(after.replace(MARKER, ""))], []
            completed[number] = message.model_copy(update={"content": [*parts, *left], "id": f"{message.id}+pictures"})
    return completed


def _text(text: str) -> list[Content]:
    return [ContentText(text=text)] if text.strip() else []
