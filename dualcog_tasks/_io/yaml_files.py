"""Read a user's YAML file into entries that can name the line of any of their fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from dualcog_tasks._io.documents import YAML_ERRORS, decoded, located, read_limited, yaml_reader
from dualcog_tasks.errors import InputError


@dataclass(frozen=True, slots=True)
class YamlEntry:
    """One document of a file, or one member of a document that is a list."""

    path: Path
    node: Node
    fields: Any

    def problem(self, place: Sequence[str | int], cause: str, whole: str = "") -> str:
        """Return an error message with the file, line and field. `whole` names the entry, if `place` names no field.

        The line is that of the innermost part of `place` that the file has.
        """
        node, line, names = self.node, self.node.start_mark.line, []
        for part in place:
            if isinstance(node, MappingNode) and (pairs := [pair for pair in node.value if pair[0].value == part]):
                line, node = pairs[0][0].start_mark.line, pairs[0][1]
            elif isinstance(node, SequenceNode) and isinstance(part, int) and part < len(node.value):
                line, node = node.value[part].start_mark.line, node.value[part]
            names += [part] if isinstance(part, str) and "[" not in part else []
        return f"{self.path}, line {line + 1}: {'.'.join(names) or whole}: {cause}"


def yaml_entries(path: Path, max_bytes: int, what: str) -> Iterator[YamlEntry]:
    """Yield the file's entries, except empty ones. `what` names the kind of file in errors."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    with located(path):
        text = decoded(read_limited(path, max_bytes, what))
    try:
        reader = yaml_reader()
        for document in reader.compose_all(text):
            for node in document.value if isinstance(document, SequenceNode) else [document]:
                if (fields := reader.constructor.construct_document(node)) is not None:
                    yield YamlEntry(path, node, fields)
    except MarkedYAMLError as error:
        mark, began = error.problem_mark, error.context_mark
        context = f" ({error.context} from line {began.line + 1})" if began else ""
        raise InputError(f"{path}, line {mark.line + 1 if mark else 1}: {error.problem}{context}") from error
    except YAML_ERRORS as error:
        raise InputError(f"{path}: is not YAML in UTF-8 ({' '.join(str(error).split())[:200]})") from error
