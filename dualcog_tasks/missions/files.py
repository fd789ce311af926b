"""Read and write missions as YAML: one to a document, or a list of them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from dualcog_sim.errors import SceneError
from dualcog_tasks._io.documents import YAML_ERRORS, decoded, located, read_limited, yaml_reader
from dualcog_tasks._io.files import write_atomically
from dualcog_tasks._io.limits import MAX_MISSIONS_BYTES
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.missions.arena import arena_for
from dualcog_tasks.missions.briefing import FieldPath, Unflyable, brief
from dualcog_tasks.missions.mission import FORMAT, Briefing, Mission


def read_missions(path: Path) -> list[Briefing]:
    """Read a file's missions, and place each in its world.

    Raises `InputError` with the problems of all of them, so that the user can mend them before any flight.
    """
    problems, briefings = Problems(), dict[str, Briefing]()
    for node, fields in _entries(path):
        with problems.collect():
            briefing = _briefed(path, node, fields)
            if briefings.setdefault(briefing.id, briefing) is not briefing:
                raise InputError(_at(path, node, ("id",), f"another mission is called {briefing.id!r}"))
    problems.check()
    if not briefings:
        raise InputError(f"{path}: holds no mission; `dualcog missions` writes some to start from")
    return list(briefings.values())


def write_missions(path: Path, missions: Sequence[Mission]) -> None:
    """Write one YAML document for each mission, without the fields that have their defaults."""
    documents = [{"format": FORMAT} | mission.model_dump(mode="json", exclude_defaults=True) for mission in missions]
    text = yaml.safe_dump_all(documents, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)
    write_atomically(path, text)


def _entries(path: Path) -> Iterator[tuple[Node, Any]]:
    """Yield each mission's fields with its YAML node, which knows the line numbers."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    with located(path):
        text = decoded(read_limited(path, MAX_MISSIONS_BYTES, "a mission file"))
    try:
        reader = yaml_reader()
        for document in reader.compose_all(text):
            for node in document.value if isinstance(document, SequenceNode) else [document]:
                if (fields := reader.constructor.construct_document(node)) is not None:
                    yield node, fields
    except MarkedYAMLError as error:
        mark, began = error.problem_mark, error.context_mark
        context = f" ({error.context} from line {began.line + 1})" if began else ""
        raise InputError(f"{path}, line {mark.line + 1 if mark else 1}: {error.problem}{context}") from error
    except YAML_ERRORS as error:
        raise InputError(f"{path}: is not YAML in UTF-8 ({' '.join(str(error).split())[:200]})") from error


def _briefed(path: Path, node: Node, fields: Any) -> Briefing:
    """Validate one mission and place it in its world. A scene's path is relative to the mission file."""
    if isinstance(fields, dict) and isinstance(version := fields.get("format"), int) and version > FORMAT:
        raise InputError(_at(path, node, ("format",), f"{version} is newer than this dualcog; upgrade it"))
    try:
        mission = Mission.model_validate(fields)
        if scene := mission.world.scene:
            beside = str((path.parent / scene).absolute())
            mission = mission.model_copy(update={"world": mission.world.model_copy(update={"scene": beside})})
        return brief(mission, arena_for(mission.world))
    except ValidationError as error:
        found = [one for one in error.errors() if one["type"] != "too_short"] or error.errors()
        raise InputError(*(_at(path, node, one["loc"], one["msg"]) for one in found[:20])) from error
    except Unflyable as error:
        raise InputError(_at(path, node, error.place, str(error))) from error
    except SceneError as error:
        raise InputError(_at(path, node, ("world", "scene"), str(error))) from error


def _at(path: Path, node: Node, place: FieldPath, cause: str) -> str:
    """Return an error message with the file, line and field. The line is of the innermost part of `place` there."""
    line, names = node.start_mark.line, []
    for part in place:
        if isinstance(node, MappingNode) and (pairs := [pair for pair in node.value if pair[0].value == part]):
            line, node = pairs[0][0].start_mark.line, pairs[0][1]
        elif isinstance(node, SequenceNode) and isinstance(part, int) and part < len(node.value):
            line, node = node.value[part].start_mark.line, node.value[part]
        names += [part] if isinstance(part, str) and "[" not in part else []
    return f"{path}, line {line + 1}: {'.'.join(names) or 'a mission'}: {cause}"
