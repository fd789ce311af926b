"""Export the expert's flights as training data, with the very prompts of the built-in agent."""

import json
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dualcog_tasks._io.files import check_writable
from dualcog_tasks._io.progress import tracked
from dualcog_tasks.errors import InputError
from dualcog_tasks.export.example import Example
from dualcog_tasks.export.exporting import write_export
from dualcog_tasks.export.folder import EXPORT_FORMAT, FormatName, check_replaceable
from dualcog_tasks.missions import prompts
from dualcog_tasks.missions.arena import arena_for
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.generation import briefed
from dualcog_tasks.missions.judge import judge_goals
from dualcog_tasks.missions.options import MissionOptions
from dualcog_tasks.missions.pilots.reference import fly
from dualcog_tasks.missions.specs import MissionSpec
from dualcog_tasks.run.messages import File, Request

_NAME, _TOWNS = "expert flights", "training"  # no test seed gives a town such a name
_OPTIONS = ("family", "seed", "conditions", "frames", "latency", "dynamics", "battery_wh", "computer_w")


def export_flights(
    missions: int, given: Mapping[str, Any], out: Path, format_name: FormatName, overwrite: bool
) -> dict[str, Any]:
    """Write one example for each step of each mission that the expert completes, and return the export's record."""
    if unknown := sorted(given.keys() - _OPTIONS):
        raise InputError(f"-T {unknown[0]}: an export of missions takes only {', '.join(_OPTIONS)}")
    options = MissionOptions.parse({**given, "missions": missions})
    if options.latency == "measured":
        raise InputError("latency=measured: the expert calls no model to time; give a number of seconds")
    check_writable(out)
    check_replaceable(out, _NAME, format_name, overwrite)
    specs = sorted((replace(spec, towns=_TOWNS) for spec in options.specs()), key=lambda spec: str(spec.world.town))
    record: dict[str, Any] = {"format": EXPORT_FORMAT, "package": version("dualcog_tasks"), "layout": format_name}
    record |= {"data": _NAME, "split": "train", "frames": options.frames, "options": options.model_dump(mode="json")}
    record |= {"items": Counter(), "scenes": sorted({str(spec.world.town) for spec in specs}), "shared_scenes": {}}

    def examples() -> Iterator[Example]:
        for spec in tracked(specs, "Flying"):
            for example in _examples(spec, options.frames):
                record["items"][spec.family] += 1
                yield example

    write_export(out, examples(), record)
    return record


def _examples(spec: MissionSpec, frames: int) -> Iterator[Example]:
    mission, arena = briefed(spec), arena_for(spec.world)
    fly(trial := Flight(mission, arena), "expert")
    if not all(result.is_met for result in judge_goals(trial.record)):
        return
    flight, pictures, system = Flight(mission, arena), deque[File](maxlen=frames), prompts.system_prompt(mission)
    for number, action in enumerate((step.action for step in trial.record.steps if step.action), 1):
        pictures.append(File("image/jpeg", flight.jpeg()))
        situation = prompts.situation(flight.instruments(), flight.record.steps, prompts.AgentMemory())
        request = Request(system, (*prompts.captioned(pictures), f"{situation}\n{prompts.ACTION_REQUEST}"))
        names = {"id": f"{_TOWNS}-{mission.id}-{number}", "task": "mission", "scene": spec.world.town}
        yield Example(request, names | {"difficulty": "", "answer": json.dumps(action.to_json()), "options": []})
        flight.act(action)
