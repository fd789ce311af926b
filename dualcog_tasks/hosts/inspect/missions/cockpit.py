"""The interface through which a solver flies. The simulation runs in threads, so Inspect's event loop stays free."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import anyio
from anyio.lowlevel import RunVar
from inspect_ai.model import ChatMessage, ChatMessageSystem, ChatMessageUser, ContentText, get_model
from inspect_ai.solver import TaskState
from inspect_ai.util import LimitExceededError

from dualcog_tasks.hosts.inspect.calling import MARKER, Caller
from dualcog_tasks.hosts.inspect.missions.scores import keep_flight, under_way
from dualcog_tasks.hosts.inspect.replies import reply_of
from dualcog_tasks.missions.actions import Action, ParsedAction, parse_action, parse_orders
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.instruments import Instruments
from dualcog_tasks.missions.record import ModelCall, Step
from dualcog_tasks.run.messages import File, Request
from dualcog_tasks.scorers.thinking import is_cut_thought, shows_thinking

Result = TypeVar("Result")
_threads: RunVar[anyio.CapacityLimiter] = RunVar("dualcog_threads")
_open: dict[str, "Cockpit"] = {}


async def in_thread(work: Callable[[], Result]) -> Result:
    """Run `work` in a thread, with no more at once than there are cores. That also bounds the memory of frames."""
    if (limiter := _threads.get(None)) is None:
        _threads.set(limiter := anyio.CapacityLimiter(os.cpu_count() or 1))
    return await anyio.to_thread.run_sync(work, limiter=limiter)


@dataclass(frozen=True, slots=True)
class CockpitView:
    """What a pilot observes at one step: the camera's picture and the instruments."""

    jpeg: bytes
    instruments: Instruments


class Cockpit:
    """One sample's flight, for a solver to `look`, `ask` the model and `act` until it `is_over`.

    `flight` holds the ground truth, so a pilot that is to be compared with others must not read it. In a team,
    each method takes a drone's number, from 0, and only the drones that are `due` may act.
    """

    def __init__(self, flight: Flight, state: TaskState, caller: Caller) -> None:
        self.flight, self._state, self._caller = flight, state, caller
        self._was_cut_off = dict.fromkeys(range(len(flight.team)), False)
        self._asked_s = [0.0] * len(flight.team)  # since each drone last acted
        self.failed_requests: list[Exception] = []
        _open[state.uuid], under_way[state.uuid] = self, flight.record

    @property
    def is_over(self) -> bool:
        return not self.flight.due

    @property
    def due(self) -> list[int]:
        """The drones that wait for their next action."""
        return [flight.drone for flight in self.flight.due]

    async def look(self, drone: int = 0) -> CockpitView:
        """Return the camera's picture and the instruments. It costs neither a step nor simulated time."""
        return await in_thread(lambda: view_of(self.flight.team[drone]))

    async def act(self, reply: str | Mapping[str, Any] | Action, drone: int = 0) -> Step:
        """Fly one action, given as a model's text or as a dictionary with `action` and `value`, and return the step."""
        return await in_thread(lambda: self._fly(parse_action(reply, self.flight.mission.controls), drone))

    async def order(self, reply: str, drones: Sequence[int]) -> list[Step]:
        """Fly the action that one reply gives to each of these drones, and return the steps."""
        controls = self.flight.mission.controls
        return await in_thread(
            lambda: [self._fly(c, drone) for drone, c in parse_orders(reply, drones, controls).items()]
        )

    def _fly(self, choice: ParsedAction, drone: int) -> Step:
        if choice.action is None and self._was_cut_off[drone]:
            choice = ParsedAction(None, f"the token limit cut the reply off, and {choice.error}", choice.reason)
        asked_s, self._asked_s[drone] = self._asked_s[drone], 0.0
        return self.flight.team[drone].act(choice, asked_s if self.flight.mission.latency == "measured" else None)

    async def ask(self, system: str, parts: Sequence[str | bytes], drones: Sequence[int] = (0,)) -> str:
        """Call the model in the task's mode with texts and JPEG pictures, record the cost, and return its text.

        The text is empty if the token limit cut off the model's thinking. A failed request is recorded, and raised.
        It ends the flights of the `drones` that wait for the reply. With `latency=measured` they are charged its time.
        """
        contents = [part if isinstance(part, str) else File("image/jpeg", part) for part in parts]
        # The text after the last picture stays in the messages, where a reader of the log looks for it.
        shown = max((place for place, part in enumerate(parts, 1) if isinstance(part, bytes)), default=0)
        texts = [ContentText(text=str(text)) for text in (*[MARKER] * bool(shown), *parts[shown:])]
        messages: list[ChatMessage] = [ChatMessageSystem(content=system), ChatMessageUser(content=[*texts])]
        record, began = self.flight.record, time.monotonic()

        async def media() -> Request:
            return Request(system, tuple(contents[:shown]))

        self._caller.begin(self._state, system, media)
        try:
            output = await get_model().generate(messages)
        except LimitExceededError:
            raise
        except Exception as error:  # each provider has its own
            error_text = f"{type(error).__name__}: {error}"[:400].encode(errors="replace").decode()
            self.failed_requests.append(error)
            for drone in drones:
                record.team[drone].error = error_text
            raise
        finally:
            self._caller.end()
        reply = reply_of(output)
        self._state.messages, self._state.output = [*messages, output.message], output
        size = sum(len(p.encode()) if isinstance(p, str) else 4 * -(-len(p) // 3) for p in (system, *parts))
        seconds = time.monotonic() - began if reply.latency_s is None else reply.latency_s
        tokens, thought = (reply.input_tokens, reply.output_tokens), shows_thinking(reply)
        record.calls.append(ModelCall(round(seconds, 3), size, *tokens, reply.truncated, thought, reply.pixels))
        for drone in drones:
            self._was_cut_off[drone] = reply.truncated
            self._asked_s[drone] += seconds
        return "" if is_cut_thought(reply) else reply.text or ""


def view_of(flight: Flight) -> CockpitView:
    return CockpitView(flight.jpeg(), flight.instruments())


def cockpit_of(state: TaskState) -> Cockpit:
    """Return the cockpit of the sample that a solver of the `mission` task was given."""
    if state.uuid not in _open:
        raise RuntimeError("This solver flies the tasks dualcog_tasks/mission and team_mission only.")
    return _open[state.uuid]


async def close_cockpit(state: TaskState) -> None:
    """Store a finished sample's flight in the log, and free it."""
    keep_flight(state)
    _open.pop(state.uuid, None)
