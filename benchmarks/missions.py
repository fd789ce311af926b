"""Time a mission's step against its frame alone, and 100 missions at once: python -m benchmarks.missions"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time

import anyio
import numpy as np
from inspect_ai import eval as run_eval
from inspect_ai.solver import solver
from PIL import Image

from dualcog_tasks.data.pictures import encode_image
from dualcog_tasks.hosts.inspect.missions.agent import model_pilot
from dualcog_tasks.hosts.inspect.missions.cockpit import view_of
from dualcog_tasks.hosts.inspect.registry import mission
from dualcog_tasks.missions import prompts
from dualcog_tasks.missions.arena import arena_for
from dualcog_tasks.missions.families import FAMILIES
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.generation import briefed
from dualcog_tasks.missions.pilots.reference import fly
from dualcog_tasks.missions.record import FRAME_SIZE, camera_at
from dualcog_tasks.missions.specs import spec_for
from tests.support.server import ModelServer, Say

_TICK_S = 0.02


def step_ratios() -> None:
    """Print the time of a step over that of drawing its frame without props. The expert's actions are replayed."""
    totals = np.zeros(2)
    for family in FAMILIES:
        seconds, steps = np.zeros(2), 0
        for number in (0, 1, 10, 11):
            briefing = briefed(spec_for(family, 0, number, ()))
            arena = arena_for(briefing.world)
            fly(script := Flight(briefing, arena), "expert")
            flight, bare = Flight(briefing, arena), arena.backend_for(briefing.conditions)
            view_of(flight)
            for action in (step.action for step in script.record.steps if step.action):
                reply, began = json.dumps({"action": action.name, "value": action.value}), time.perf_counter()
                flight.act(reply)
                prompts.situation(view_of(flight).instruments, flight.record.steps, prompts.AgentMemory())
                middle = time.perf_counter()
                encode_image(
                    Image.frombuffer("RGBX", FRAME_SIZE, bare.colours(camera_at(flight.pose)), "raw", "RGBX", 0, 1)
                )
                seconds, steps = seconds + np.diff([began, middle, time.perf_counter()]), steps + 1
        totals += seconds
        print(f"{family}: {1000 * seconds[0] / steps:.1f} ms a step, {seconds[0] / seconds[1]:.2f}x its frame")
    print(f"all: {totals[0] / totals[1]:.2f}x")


def hundred_at_once() -> None:
    """Print the time, memory and event-loop delay of 100 missions at once.

    A loopback model takes a second for each reply, and turns thirty times. The first sample times the event loop.
    """
    delays_s: list[float] = []

    def answer(body: object) -> Say:
        time.sleep(1)
        is_last = re.search("and (210|270) seconds", json.dumps(body))  # of 240 or 300
        return Say(json.dumps({"action": "done" if is_last else "turn_left", "value": 30}))

    async def tick() -> None:
        while True:
            began = time.perf_counter()
            await anyio.sleep(_TICK_S)
            delays_s.append(time.perf_counter() - began - _TICK_S)

    @solver
    def watched():
        async def solve(state, generate):
            async with anyio.create_task_group() as group:
                if state.sample_id.startswith("search-s0-0"):
                    group.start_soon(tick)
                state = await model_pilot()(state, generate)
                group.cancel_scope.cancel()
            return state

        return solve

    with ModelServer(answer) as server, tempfile.TemporaryDirectory() as logs:
        server.requests = _Forgetful()
        os.environ |= {"LOCAL_API_KEY": "none", "LOCAL_BASE_URL": f"{server.url}/v1"}
        began, settings = time.perf_counter(), {"max_connections": 100, "display": "none", "log_dir": logs}
        (log,) = run_eval(mission(missions=100), "openai-api/local/tiny", solver=watched(), **settings)
    peak_mb, steps = (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        log.results.scores[0].metrics["steps"].value,
    )
    print(
        f"{log.results.completed_samples} missions of {steps:g} steps at once: "
        f"{time.perf_counter() - began:.0f} s, {peak_mb:.0f} MB"
    )
    print(
        "event loop late by {:.0f} ms (median), {:.0f} ms (99%), {:.0f} ms (most)".format(
            *1000 * np.percentile(delays_s, (50, 99, 100))
        )
    )


class _Forgetful(list[object]):
    def append(self, _: object) -> None:
        pass


if __name__ == "__main__":
    if sys.argv[1:]:
        hundred_at_once()
    else:
        step_ratios()
        subprocess.run([sys.executable, "-m", "benchmarks.missions", "hundred"], check=True)
