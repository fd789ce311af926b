"""The solvers that fly: a model, or one of the reference pilots."""

from collections import deque

from inspect_ai.solver import Generate, Solver, TaskState, solver

from dualcog_tasks.hosts.inspect.missions.cockpit import cockpit_of, in_thread
from dualcog_tasks.missions import prompts
from dualcog_tasks.missions.actions import shortened
from dualcog_tasks.missions.pilots.reference import fly
from dualcog_tasks.scorers.thinking import split_thinking

_REFLECT_EVERY = 5


@solver
def model_pilot(frames: int = 3, plan: bool = False, memory: bool = False, reflect: bool = False) -> Solver:
    """Fly with the task's model: show it the latest `frames` pictures, and ask for one action at each step.

    Each call stands alone, so the context does not grow with the flight. docs/missions.md describes the options.
    """

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        cockpit = cockpit_of(state)
        system, steps = prompts.system_prompt(cockpit.flight.mission), cockpit.flight.record.steps
        notes, pictures, planned_for = prompts.AgentMemory(), deque[bytes](maxlen=frames), ""

        async def ask(request: str) -> str:
            shown = [(prompts.frame_caption(len(pictures) - number), jpeg) for number, jpeg in enumerate(pictures, 1)]
            parts: list[str | bytes] = [part for pair in shown for part in pair]
            return await cockpit.ask(system, [*parts, f"{prompts.situation(now, steps, notes)}\n{request}"])

        while not cockpit.is_over:
            view = await cockpit.look()
            pictures.append(view.jpeg)
            now = view.instruments
            if memory:
                notes.remember(now, steps[-1] if steps else None)
            if plan and planned_for != now.instruction:
                planned_for, notes.waypoints = now.instruction, []
                notes.take_plan(await ask(prompts.PLAN_REQUEST))
            notes.pass_waypoints(now)
            if reflect and steps and len(steps) % _REFLECT_EVERY == 0:
                notes.reflection = shortened(split_thinking(await ask(prompts.REFLECTION_REQUEST))[0])
            await cockpit.act(await ask(prompts.ACTION_REQUEST))
        return state

    return solve


@solver
def reference_pilot(pilot: str) -> Solver:
    """Fly with a baseline pilot, which calls no model."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        await in_thread(lambda: fly(cockpit_of(state).flight, pilot))
        return state

    return solve
