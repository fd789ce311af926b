"""The solvers that fly: a model, or one of the reference pilots."""

from collections import deque
from collections.abc import Sequence

import anyio
from inspect_ai.solver import Generate, Solver, TaskState, solver

from dualcog_tasks.hosts.inspect.missions.cockpit import Cockpit, cockpit_of, in_thread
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
        cockpit, errors = cockpit_of(state), list[Exception]()
        pilots = [_Pilot(cockpit, drone, frames, plan, memory, reflect) for drone in range(len(cockpit.flight.team))]
        team = cockpit.flight.mission.team
        is_central = bool(team and team.control == "central")

        async def decide(due: list[_Pilot]) -> None:
            try:
                await (_command(cockpit, pilots, due) if is_central else due[0].decide())
            except Exception as error:  # a failed request has ended these drones' flights, and the others fly on
                errors.append(error)

        while due := [pilots[drone] for drone in cockpit.due]:
            async with anyio.create_task_group() as group:
                for waiting in [due] if is_central else [[pilot] for pilot in due]:
                    group.start_soon(decide, waiting)
            if stopping := [error for error in errors if not (team and error in cockpit.failed_requests)]:
                raise stopping[0]
            for pilot in (pilot for pilot in due if not (is_central or pilot.flight.is_over)):
                await cockpit.act(pilot.reply, pilot.drone)
        if errors:
            raise errors[0]
        return state

    return solve


class _Pilot:
    """What the model is shown of one drone, and what it remembers of it."""

    def __init__(self, cockpit: Cockpit, drone: int, frames: int, plan: bool, memory: bool, reflect: bool) -> None:
        self.cockpit, self.drone, self.flight = cockpit, drone, cockpit.flight.team[drone]
        self.plan, self.memory, self.reflect = plan, memory, reflect
        self.system, self.steps = prompts.system_prompt(self.flight.mission, drone), self.flight.record.steps
        self.notes, self.pictures, self.now = (
            prompts.AgentMemory(),
            deque[bytes](maxlen=frames),
            self.flight.instruments(),
        )
        self.planned_for = self.reply = ""

    async def prepare(self) -> None:
        """Look, and then plan and reflect if it is time to."""
        view = await self.cockpit.look(self.drone)
        self.pictures.append(view.jpeg)
        self.now = now = view.instruments
        if self.memory:
            self.notes.remember(now, self.steps[-1] if self.steps else None)
        if self.plan and self.planned_for != now.instruction:
            self.planned_for, self.notes.waypoints = now.instruction, []
            self.notes.take_plan(await self.ask(prompts.PLAN_REQUEST))
        self.notes.pass_waypoints(now)
        if self.reflect and self.steps and len(self.steps) % _REFLECT_EVERY == 0:
            self.notes.reflection = shortened(split_thinking(await self.ask(prompts.REFLECTION_REQUEST))[0])

    async def decide(self) -> None:
        await self.prepare()
        self.reply = await self.ask(prompts.ACTION_REQUEST)

    async def ask(self, request: str) -> str:
        text = f"{prompts.situation(self.now, self.steps, self.notes)}\n{request}"
        return await self.cockpit.ask(self.system, [*prompts.captioned(self.pictures), text], [self.drone])


async def _command(cockpit: Cockpit, pilots: Sequence[_Pilot], due: Sequence[_Pilot]) -> None:
    """Ask in one call for the orders of all the drones that wait, and fly them."""
    parts: list[str | bytes] = []
    for pilot in due:
        await pilot.prepare()
        parts += [f"Drone {pilot.drone + 1}", *prompts.captioned(pilot.pictures)]
    now_s, lines = due[0].flight.record.time_s, [f"Instruction: {due[0].now.instruction}"]
    for pilot in pilots:
        if pilot in due:
            lines += [
                f"Drone {pilot.drone + 1}",
                prompts.situation(pilot.now, pilot.steps, pilot.notes, with_instruction=False),
            ]
        else:  # the record of a busy drone runs ahead of the clock, so it is shown as it was when it got its order
            has_ended = pilot.flight.is_over and pilot.flight.record.time_s <= now_s
            lines.append(prompts.busy_line(pilot.drone, pilot.now, pilot.steps[-1] if pilot.steps else None, has_ended))
    drones = [pilot.drone for pilot in due]
    lines.append(prompts.ORDERS_REQUEST.format(", ".join(str(drone + 1) for drone in drones)))
    await cockpit.order(await cockpit.ask(due[0].system, [*parts, "\n".join(lines)], drones), drones)


@solver
def reference_pilot(pilot: str) -> Solver:
    """Fly with a baseline pilot, which calls no model."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        await in_thread(lambda: fly(cockpit_of(state).flight, pilot))
        return state

    return solve
