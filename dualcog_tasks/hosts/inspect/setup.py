"""The set-up step of our tasks, which runs before whichever solver the user chose."""

from dataclasses import replace

import anyio
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ContentText, get_model
from inspect_ai.solver import Generate, Solver, TaskState, solver

from dualcog_tasks.hosts.inspect.baseline import BaselineAPI, asked
from dualcog_tasks.hosts.inspect.calling import MARKER, Caller
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.messages import Request


def pose_question(evaluation: Evaluation, log_media: bool) -> Solver:
    """The solver that writes an item's messages, and makes later model calls carry its pictures."""
    items = {item.id: item for item in evaluation.items}
    caller = Caller(evaluation.settings, evaluation.switches, log_media)

    @solver(name="pose_question")
    def registered() -> Solver:  # takes no arguments, because Inspect writes a solver's arguments to the log
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            item = items[str(state.sample_id)]

            async def media() -> Request:
                if evaluation.spec.medium == "video":  # decoding a clip must not hold up the other samples
                    request = await anyio.to_thread.run_sync(evaluation.request, item)
                else:
                    request = evaluation.request(item)
                return replace(request, parts=request.parts[1:])

            is_model, question = not isinstance(get_model().api, BaselineAPI), evaluation.posed(item)
            sees = is_model and evaluation.options.probe != "blind"
            system, texts = evaluation.spec.system_text(question), [question.prompt, *[MARKER] * sees]
            state.messages = [
                ChatMessageSystem(content=system),
                ChatMessageUser(content=[ContentText(text=text) for text in texts]),
            ]
            caller.begin(state, system, media if sees or (is_model and evaluation.options.shots) else None)
            asked.set((evaluation, item))
            return state

        return solve

    return registered()
