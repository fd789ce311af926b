"""Inspect's solvers and agents in place of the default one."""

import json
from pathlib import Path

import pytest
from inspect_ai.agent import agent, react
from inspect_ai.model import GenerateConfig, ModelOutput, get_model
from inspect_ai.solver import chain_of_thought, generate, self_critique, solver, system_message

from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.hosts.inspect.calling import MARKER, pictures
from tests.support.commands import ideal
from tests.support.hosts import first_of, metrics_of
from tests.support.server import Say, files_of, user_parts

QWEN = "openai-api/local/Qwen3.5-9B"


@solver
def own_words():
    async def solve(state, generate):
        state.output = await get_model().generate(f"Look hard. {state.input_text}")
        return state

    return solve


@solver
def said_twice():
    async def solve(state, generate):
        state.user_prompt.text = f"{state.user_prompt.text}\nOnce more: {state.user_prompt.text}"
        return await generate(state)

    return solve


@agent
def own_agent():
    async def execute(state):
        """Asks once."""
        state.output = await get_model().generate(state.messages)
        return state

    return execute


@pytest.mark.parametrize(
    ("solvers", "calls", "added"),
    [
        (lambda: [system_message("Be brief."), chain_of_thought(), generate()], 1, "step-by-step"),
        (lambda: [generate(), self_critique()], 3, "[Critique]"),
        (own_words, 1, "Look hard."),
        (said_twice, 1, "Once more"),
        (own_agent, 1, ""),
    ],
)
def test_every_call_has_the_pictures_the_format_and_the_mode(in_inspect, server, data, solvers, calls, added):
    item = first_of(data, "visibility")
    server.script = lambda body: Say(ideal(item))
    in_inspect("visibility", QWEN, {"frames": 3})
    plain, server.requests = server.requests[0], []
    log = in_inspect("visibility", QWEN, {"frames": 3}, solver=solvers())
    assert (len(server.requests), metrics_of(log)["grounded"]) == (calls, 1)
    for body in server.requests:
        system, *others = body["messages"]
        assert item.question.system_prompt.strip() in system["content"]
        assert "system" not in [message["role"] for message in others]
        assert json.dumps(user_parts(plain)[1:])[1:-1] in json.dumps(user_parts(body))  # each frame with its time
        assert json.dumps(body).count("image/jpeg") == 4 and MARKER not in json.dumps(body)
        assert (body["max_tokens"], body["chat_template_kwargs"]) == (1024, {"enable_thinking": False})
    assert added in json.dumps(server.requests[-1])
    assert "base64," not in log.model_dump_json() and Path(log.location).stat().st_size < 30_000


def test_a_react_agent_is_scored_by_what_it_submits(in_inspect, server, data):
    item = first_of(data, "rel_position")
    call = {"name": "submit", "arguments": json.dumps({"answer": ideal(item)})}
    message = {"role": "assistant", "content": "", "tool_calls": [{"id": "1", "type": "function", "function": call}]}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls"}
    server.script = lambda body: Say(raw=json.dumps({"id": "1", "model": "m", "choices": [choice]}).encode())
    assert metrics_of(in_inspect(solver=react()))["grounded"] == 1
    assert tuple(files_of(server.requests[0])) == data.media(item).images


@pytest.mark.parametrize("how", ["replaced", "edited", "after a failure", "without a model"])
def test_the_final_output_is_what_counts_live_and_rescored(in_inspect, server, data, how):
    answer = ideal(first_of(data, "rel_position"))
    server.script = lambda body: Say("no", status=400 if how == "after a failure" else 200)

    @solver
    def mending():
        async def solve(state, generate):
            try:
                state = state if how == "without a model" else await generate(state)
            except RuntimeError:
                assert how == "after a failure"
            if how == "edited":
                state.output.completion = answer
            else:
                state.output = ModelOutput.from_content("mine", answer)
            return state

        return solve

    log = in_inspect(solver=mending())
    (run,) = score_runs([Path(log.location)])
    assert metrics_of(log)["grounded"] == 1 == run.to_json()["tasks"]["rel_position"]["grounded"]


def test_a_failed_second_call_is_a_failure_and_not_the_first_answer(in_inspect, server, data):
    script = iter([Say(ideal(first_of(data, "rel_position"))), Say("gone", status=400)])
    server.script = lambda body: next(script)
    assert metrics_of(in_inspect(solver=[generate(), self_critique()]))["failed"] == 1


def test_another_model_gets_the_pictures_with_the_messages_and_a_solver_can_read_them(in_inspect, server, data):
    found = []

    @solver
    def delegating():
        async def solve(state, generate):
            other = get_model(
                "openai-api/local/other", base_url=f"{server.url}/v1", config=GenerateConfig(max_tokens=9)
            )
            await other.generate("A question of my own.")
            state.output = await other.generate(state.messages)
            found.extend(await pictures())
            return state

        return solve

    in_inspect(solver=delegating())
    aside, handed = server.requests
    assert "image" not in json.dumps(aside)
    assert (tuple(files_of(handed)), handed["max_tokens"]) == (data.media(first_of(data, "rel_position")).images, 9)
    assert [content.image for content in found] == [part["image_url"]["url"] for part in user_parts(handed)[1:]]


def test_the_cache_tells_pictures_apart_when_a_solver_writes_the_same_words(in_inspect, server):
    @solver
    def same_words():
        async def solve(state, generate):
            state.output = await get_model().generate("Where are you?", cache=True)
            return state

        return solve

    for frames in (2, 3, 2):
        in_inspect("visibility", options={"frames": frames}, solver=same_words())
    assert [len(files_of(body)) for body in server.requests] == [3, 4]
