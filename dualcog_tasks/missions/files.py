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
from dualcog_tasks.missions.options import MissionOptions
from dualcog_tasks.missions.specs import MissionSpec


def read_missions(path: Path, *, of_teams: bool | None = None) -> list[Briefing]:
    """Read a file's missions, and place each in its world. `of_teams` says whether all must be a team's, or none.

    Raises `InputError` with the problems of all of them, so that the user can mend them before any flight.
    """
    problems, briefings = Problems(), dict[str, Briefing]()
    for entry in yaml_entries(path, MAX_MISSIONS_BYTES, "a mission file"):
        with problems.collect():
            briefing = _briefed(entry)
            if of_teams not in (None, bool(briefing.team)):
                cause = "it has none; fly it as `mission`" if of_teams else "it has one; fly it as `team_mission`"
                raise InputError(entry.problem(("team",), cause))
            if briefings.setdefault(briefing.id, briefing) is not briefing:
                raise InputError(entry.problem(("id",), f"another mission is called {briefing.id!r}"))
    problems.check()
    if not briefings:
        raise InputError(f"{path}: holds no mission; `dualcog missions` writes some to start from")
    return list(briefings.values())


def chosen_missions(options: MissionOptions) -> Sequence[MissionSpec | Briefing]:
    """Return the missions of a run, from its file or its seed, with its settings."""
    if not options.file:
        return options.specs()
    missions = [
        m.adjusted(options.flight_settings) for m in read_missions(Path(options.file), of_teams=options.of_teams)
    ]
    if (options.battery_wh or options.computer_w) and not any(mission.has_inertia for mission in missions):
        raise InputError(f"{options.file}: no mission has inertia, so a battery has no effect; add -T dynamics=inertia")
    for mission in missions:
        if mission.latency == "measured" and options.pilot != "model":
            raise InputError(
                f"{options.file}: {mission.id} has `latency: measured`, but no model flies it; set -T latency"
            )
        if options.simulator and not mission.world.is_scan:
            raise InputError(
                f"{options.file}: {mission.id} needs a `scene` with `is_scan: true`, to fly in a simulator"
            )
    return missions


def write_missions(path: Path, missions: Sequence[Mission]) -> None:
    """Write one YAML document for each mission, without the fields that have their defaults."""
    documents = [{"format": m.least_format} | m.model_dump(mode="json", exclude_defaults=True) for m in missions]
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
