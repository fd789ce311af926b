"""Ask the model one item, in the chosen mode."""

import logging
from dataclasses import asdict
from typing import Any

import anyio
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    Model,
    get_model,
)
from inspect_ai.model._generate_config import active_generate_config
from inspect_ai.solver import Generate, Solver, TaskState, solver

from dualcog_tasks import modes
from dualcog_tasks.evaluation import Evaluation
from dualcog_tasks.hosts.inspect import providers
from dualcog_tasks.hosts.inspect.baseline import BaselineAPI, answering
from dualcog_tasks.hosts.inspect.scores import REPLY_KEY, REQUEST_KEY
from dualcog_tasks.hosts.inspect.wire import reply_of, sending
from dualcog_tasks.messages import Request

logger = logging.getLogger(__name__)


def ask(evaluation: Evaluation, log_media: bool) -> Solver:
    items = {item.id: item for item in evaluation.items}
    warned: set[str] = set()

    @solver(name="ask")
    def registered() -> Solver:  # takes no arguments, because Inspect writes a solver's arguments to the log
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            model, item = get_model(), items[str(state.sample_id)]
            if evaluation.sends_native_video:  # a task made in Python meets its model only now
                providers.check_takes_video(model)
            switch, config, record = plan_call(model, evaluation.options.mode)
            state.metadata[REQUEST_KEY] = record
            if (note := record["mode_note"]) and note not in warned:
                warned.add(note)
                logger.warning(note)
            if isinstance(model.api, BaselineAPI):
                request = Request(item.question.system_prompt, (item.question.prompt,))
            elif evaluation.spec.medium == "video":  # decoding a clip must not hold up the other samples
                request = await anyio.to_thread.run_sync(evaluation.request, item)
            else:
                request = evaluation.request(item)
            with sending(model.api, request, log_media) as content, answering(evaluation, item):
                state.messages = [
                    ChatMessageSystem(content=switch.system_prefix + request.system),
                    ChatMessageUser(content=content),
                    *([ChatMessageAssistant(content=switch.prefill)] if switch.prefill else []),
                ]
                state = await generate(state, **config)
            state.metadata[REPLY_KEY] = asdict(reply_of(state.output))
            return state

        return solve

    return registered()


def plan_call(model: Model, mode: modes.Mode) -> tuple[modes.Switch, dict[str, Any], dict[str, Any]]:
    """The mode's switch, the settings to send, and the record of both. What the user has set stays as it is."""
    name = providers.served_name(model)
    user: GenerateConfig = model.config.merge(active_generate_config())
    flags = {
        "reasoning_effort": user.reasoning_effort,
        "thinking_budget": user.reasoning_tokens,
        **(user.extra_body or {}),
    }
    switch = modes.yielding_to(modes.switch_for(name, providers.route(model, user), mode), flags)
    if isinstance(model.api, BaselineAPI):
        switch = modes.Switch()
    limits = {
        "max_tokens": modes.MAX_TOKENS[mode] if user.max_tokens is None else user.max_tokens,
        "temperature": modes.TEMPERATURE if user.temperature is None else user.temperature,
    }
    config = limits | {
        "reasoning_effort": switch.effort,
        "extra_body": modes.merged_body(switch, user.extra_body) or None,
    }
    return (
        switch,
        {k: v for k, v in config.items() if v is not None},
        modes.describe(switch, name, mode) | limits,
    )
