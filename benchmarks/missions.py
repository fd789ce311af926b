"""Time a mission's step against its frame alone, and many missions at once: python -m benchmarks.missions"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace

import anyio
import numpy as np
from inspect_ai import eval as run_eval
from inspect_ai.solver import solver
from PIL import Image

from dualcog_tasks.data.pictures import encode_image
from dualcog_tasks.hosts.inspect.missions.agent import model_pilot
from dualcog_tasks.hosts.inspect.missions.cockpit import view_of
from dualcog_tasks.hosts.inspect.registry import mission, team_mission
from dualcog_tasks.missions import prompts
from dualcog_tasks.missions.arena import arena_for
from dualcog_tasks.missions.families import FAMILIES, TEAM_FAMILIES
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.generation import briefed
from dualcog_tasks.missions.pilots.reference import fly
from dualcog_tasks.missions.record import FRAME_SIZE, camera_at
from dualcog_tasks.missions.specs import spec_for
from tests.support.server import ModelServer, Say

_TICK_S = 0.02


def step_seconds(family: str, drones: int = 1, **settings: object) -> np.ndarray:
    """Return the time of the expert's steps, replayed as text, that of their frames alone, and their number."""
    totals = np.zeros(3)
    for number in (0, 1, 10, 11):
        briefing = briefed(replace(spec_for(family, 0, number, (), drones=drones), settings=tuple(settings.items())))
        arena = arena_for(briefing.world)
        fly(script := Flight(briefing, arena), "expert")
        first, bare = Flight(briefing, arena), arena.backend_for(briefing.conditions)
        view_of(first)
        while due := first.due:
            flight, steps = due[0], due[0].record.steps
            reply = json.dumps(script.record.team[flight.drone].steps[len(steps)].action.to_json())
            camera, began = camera_at(flight.pose), time.perf_counter()
            prompts.situation(view_of(flight).instruments, steps, prompts.AgentMemory())
            flight.act(reply)
            middle = time.perf_counter()
            encode_image(Image.frombuffer("RGBX", FRAME_SIZE, bare.colours(camera), "raw", "RGBX", 0, 1))
            totals += (middle - began, time.perf_counter() - middle, 1)
    return totals


def step_ratios() -> None:
    """Print the time of a step over that of drawing its frame without props."""
    step_s = {}
    for name, families, settings in (
        ("one drone", FAMILIES, {}),
        ("with inertia", FAMILIES, {"dynamics": "inertia"}),
        ("a team of 3", TEAM_FAMILIES, {"drones": 3}),
        *((f"{n} in one area", ("area_search", "inspections"), {"drones": n}) for n in (1, 8)),
    ):
        found = {family: step_seconds(family, **settings) for family in families}
        step, frame, steps = sum(found.values())
        step_s[name], each = step / steps, ", ".join(f"{family} {t[0] / t[1]:.2f}" for family, t in found.items())
        print(f"{name}: {1000 * step / steps:.1f} ms a step, {step / frame:.2f}x its frame ({each})", flush=True)
    print(f"a step of each of 8 drones: {8 * step_s['8 in one area'] / step_s['1 in one area']:.1f}x that of one")


def at_once(task: str) -> None:
    """Print the time, memory and event-loop delay of 100 missions at once, or of 50 for teams of peers.

    A loopback model takes a second for each reply, and turns thirty times, or ten in a team. The first sample
    times the event loop.
    """
    delays_s: list[float] = []
    last = "and (110|290|470) seconds" if task == "teams" else "and (210|270) seconds"
    flown = team_mission(missions=50, control="peers") if task == "teams" else mission(missions=100)

    def answer(body: object) -> Say:
        time.sleep(1)
        is_last = re.search(last, json.dumps(body))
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
                if state.sample_id.startswith(("search-s0-0", "area_search-s0-0")):
                    group.start_soon(tick)
                state = await model_pilot()(state, generate)
                group.cancel_scope.cancel()
            return state

        return solve

    with ModelServer(answer) as server, tempfile.TemporaryDirectory() as logs:
        server.requests = _Forgetful()
        os.environ |= {"LOCAL_API_KEY": "none", "LOCAL_BASE_URL": f"{server.url}/v1"}
        began, settings = time.perf_counter(), {"max_connections": 150, "display": "none", "log_dir": logs}
        (log,) = run_eval(flown, "openai-api/local/tiny", solver=watched(), **settings)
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
        at_once(sys.argv[1])
    else:
        step_ratios()
        for kind in ("single", "teams"):
            subprocess.run([sys.executable, "-m", "benchmarks.missions", kind], check=True)
