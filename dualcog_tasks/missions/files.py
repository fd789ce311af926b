"""Read and write missions as YAML: one to a document, or a list of them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import yaml
from pydantic import ValidationError

from dualcog_sim.errors import SceneError
from dualcog_tasks._io.files import write_atomically
from dualcog_tasks._io.limits import MAX_MISSIONS_BYTES
from dualcog_tasks._io.yaml_files import YamlEntry, yaml_entries
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.missions.arena import arena_for
from dualcog_tasks.missions.briefing import Unflyable, brief
from dualcog_tasks.missions.mission import FORMAT, Briefing, Mission


def read_missions(path: Path) -> list[Briefing]:
    """Read a file's missions, and place each in its world.

    Raises `InputError` with the problems of all of them, so that the user can mend them before any flight.
    """
    problems, briefings = Problems(), dict[str, Briefing]()
    for entry in yaml_entries(path, MAX_MISSIONS_BYTES, "a mission file"):
        with problems.collect():
            briefing = _briefed(entry)
            if briefings.setdefault(briefing.id, briefing) is not briefing:
                raise InputError(entry.problem(("id",), f"another mission is called {briefing.id!r}"))
    problems.check()
    if not briefings:
        raise InputError(f"{path}: holds no mission; `dualcog missions` writes some to start from")
    return list(briefings.values())


def write_missions(path: Path, missions: Sequence[Mission]) -> None:
    """Write one YAML document for each mission, without the fields that have their defaults."""
    documents = [{"format": FORMAT} | mission.model_dump(mode="json", exclude_defaults=True) for mission in missions]
    text = yaml.safe_dump_all(documents, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)
    write_atomically(path, text)


def _briefed(entry: YamlEntry) -> Briefing:
    """Validate one mission and place it in its world. A scene's path is relative to the mission file."""
    path, fields, at = entry.path, entry.fields, partial(entry.problem, whole="a mission")
    if isinstance(fields, dict) and isinstance(version := fields.get("format"), int) and version > FORMAT:
        raise InputError(at(("format",), f"{version} is newer than this dualcog; upgrade it"))
    try:
        mission = Mission.model_validate(fields)
        if scene := mission.world.scene:
            beside = str((path.parent / scene).absolute())
            mission = mission.model_copy(update={"world": mission.world.model_copy(update={"scene": beside})})
        return brief(mission, arena_for(mission.world))
    except ValidationError as error:
        found = [one for one in error.errors() if one["type"] != "too_short"] or error.errors()
        raise InputError(*(at(one["loc"], one["msg"]) for one in found[:20])) from error
    except Unflyable as error:
        raise InputError(at(error.place, str(error))) from error
    except SceneError as error:
        raise InputError(at(("world", "scene"), str(error))) from error
