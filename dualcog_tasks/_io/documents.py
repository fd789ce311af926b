"""Read users' files as text, JSON or YAML, within the limits. Wrap a call in `located` to name the file in errors."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

import yaml
from bs4.dammit import UnicodeDammit

from dualcog_tasks._io.limits import MAX_FILE_DEPTH, MAX_YAML_VALUES
from dualcog_tasks.errors import InputError, Problems

_STRICT = json.JSONDecoder()
_NOT_A_BRACKET = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"|[^\[\]{}"]++)++')


class TooDeep(ValueError):
    """A JSON or YAML document is nested deeper than its limit."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"is nested deeper than the limit of {limit} levels")


@contextmanager
def located(place: Path | str) -> Iterator[None]:
    """Put `place` in front of each problem of an InputError that the block raises."""
    problems = Problems()
    with problems.collect(str(place)):
        yield
    problems.check()


def read_limited(path: Path, max_bytes: int, what: str) -> bytes:
    """Return a file's bytes, or refuse one of more than `max_bytes`. `what` names its kind, such as "an image"."""
    content = io.BytesIO()
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            while size <= max_bytes and (chunk := file.read(1 << 20)):  # a pipe does not tell its size
                content.write(chunk)
                size = max(size, content.tell())
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from error
    except MemoryError as error:
        raise InputError(f"does not fit in memory (it has over {size / 1e6:,.0f} MB)") from error
    if size > max_bytes:
        raise InputError(f"is over the limit of {max_bytes / 1e6:,g} MB for {what}")
    return content.getvalue()


def text_and_encoding(content: bytes) -> tuple[str, str]:
    """Return a file's text and the name of its encoding: UTF-8, -16 or -32 if it is valid, and else Windows-1252.

    The candidates are tried in a fixed order, because a statistical guess misreads short files, even valid UTF-8.
    Latin-1 comes last and takes any bytes.
    """
    if not content:
        return "", "utf-8"
    found = UnicodeDammit(content, user_encodings=[json.detect_encoding(content), "windows-1252", "latin-1"])
    return found.unicode_markup or "", found.original_encoding or ""


def decoded(content: bytes) -> str:
    """Return a file's text, and refuse a legacy encoding. For files in which a wrong guess would change a prompt."""
    text, encoding = text_and_encoding(content)
    if not encoding.startswith("utf"):
        line = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"is not UTF-8 text (line {line}); save it as UTF-8")
    return text


def decode_json(text: str, max_depth: int, decoder: json.JSONDecoder = _STRICT) -> Any:
    """Return the value of a JSON text, or raise TooDeep if it is nested deeper than `max_depth`.

    The depth is counted here because Python's own limit differs with its version and the depth of the stack.
    """
    try:
        value = decoder.decode(text)
    except RecursionError:
        raise TooDeep(max_depth) from None
    if text.count("[") + text.count("{") > max_depth:
        steps = (1 if bracket in "[{" else -1 for bracket in _NOT_A_BRACKET.sub("", text))
        if max(accumulate(steps), default=0) > max_depth:
            raise TooDeep(max_depth)
    return value


def parse_json(text: str, decoder: json.JSONDecoder = _STRICT) -> Any:
    """Return the value of a file's JSON text, or raise an InputError if it is invalid or too deep."""
    try:
        return decode_json(text, MAX_FILE_DEPTH, decoder)
    except TooDeep as error:
        raise InputError(str(error)) from error
    except ValueError as error:
        in_one_line = isinstance(error, json.JSONDecodeError) and "\n" not in text
        cause = str(error).replace(": line 1 column", " at column") if in_one_line else error
        raise InputError(f"is not valid JSON ({cause})") from error


class LimitedLoader(yaml.SafeLoader):
    """A safe YAML loader that refuses deep nesting, and aliases that expand a small file into a huge one."""

    def compose_document(self) -> yaml.Node | None:
        self._depth = self._values = 0
        self._sizes: dict[yaml.Node, int] = {}
        return super().compose_document()

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        """Parse one node, counting its depth and its values. An alias counts as all that it repeats."""
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        before, mark = self._values, event.start_mark
        self._depth += 1
        if self._depth > MAX_FILE_DEPTH and isinstance(event, yaml.CollectionStartEvent):
            raise yaml.MarkedYAMLError(problem=str(TooDeep(MAX_FILE_DEPTH)), problem_mark=mark)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if isinstance(event, yaml.AliasEvent):
            self._values += self._sizes.get(node, MAX_YAML_VALUES)  # one that has no size yet holds itself
        else:
            self._values += 1
            self._sizes[node] = self._values - before
        if self._values > MAX_YAML_VALUES:
            problem = f"is over the limit of {MAX_YAML_VALUES:,} values, counting what its aliases repeat"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
        return node
