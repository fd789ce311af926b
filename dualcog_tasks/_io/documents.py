"""Read users' files as text, JSON or YAML, within the limits. Wrap a call in `located` to name the file in errors."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

import yaml as pyyaml
from bs4.dammit import UnicodeDammit
from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionStartEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode
from ruamel.yaml.resolver import VersionedResolver

from dualcog_tasks._io.limits import MAX_FILE_DEPTH, MAX_YAML_VALUES
from dualcog_tasks.errors import InputError, Problems

YAML_ERRORS = (YAMLError, ValueError, LookupError, TypeError, AssertionError)
"""What reading bad YAML raises. The built-in errors come from bad tags, keys and directives, such as `!!bool x`."""

_TAG = "tag:yaml.org,2002:"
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


def yaml_reader(*, from_pyyaml: bool = False) -> YAML:
    """Return a safe reader for one YAML 1.2 text, in which `045` is 45 and `no` is a word.

    `from_pyyaml` is for a text that PyYAML wrote. It follows YAML 1.1, so it puts no quotes around a text like `12e45`.
    """
    reader = YAML(typ="safe", pure=True)
    reader.Composer = _LimitedComposer
    if from_pyyaml:
        reader.Resolver = _PyYamlResolver
    else:
        reader.Constructor = _CoreConstructor
    return reader


class _LimitedComposer(Composer):
    """Parses YAML into nodes. It refuses deep nesting, repeated keys, and aliases that make a small file huge."""

    def compose_document(self) -> Any:
        self.warn_double_anchors = False  # YAML allows them
        self._values = 0
        self._sizes: dict[Node, int] = {}
        return super().compose_document()

    def compose_node(self, parent: Any, index: Any) -> Any:
        """Parse one node, counting its depth and its values. An alias counts as all that it repeats."""
        event = self.parser.peek_event()
        before, mark = self._values, event.start_mark
        if self.depth >= MAX_FILE_DEPTH and isinstance(event, CollectionStartEvent):
            raise MarkedYAMLError(problem=str(TooDeep(MAX_FILE_DEPTH)), problem_mark=mark)
        node = super().compose_node(parent, index)
        if isinstance(event, AliasEvent):
            self._values += self._sizes.get(node, MAX_YAML_VALUES)  # one that has no size yet holds itself
        else:
            self._values += 1
            self._sizes[node] = self._values - before
        if self._values > MAX_YAML_VALUES:
            problem = f"is over the limit of {MAX_YAML_VALUES:,} values, counting what its aliases repeat"
            raise MarkedYAMLError(problem=problem, problem_mark=mark)
        return node

    def compose_mapping_node(self, anchor: Any) -> Any:
        """Parse a mapping, and refuse a key that it gives twice. The library misses those beside a merge key."""
        node: MappingNode = super().compose_mapping_node(anchor)
        first: dict[str, Node] = {}
        for key, _ in node.value:
            if isinstance(key, ScalarNode) and first.setdefault(key.value, key) is not key:
                raise MarkedYAMLError(problem=f"`{key.value}` is given twice", problem_mark=key.start_mark)
        return node


class _Spelled:
    """A number whose `str` is its spelling in the file, so that a field of text keeps a name like `007` or `3.10`."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


class _SpelledInt(_Spelled, int): ...


class _SpelledFloat(_Spelled, float): ...


class _CoreConstructor(SafeConstructor):
    """Makes values of nodes. Dates and `=` are text, as in the core schema of YAML 1.2."""

    def construct_number(self, node: ScalarNode) -> _Spelled:
        is_int = node.tag == f"{_TAG}int"
        number = (
            _SpelledInt(self.construct_yaml_int(node)) if is_int else _SpelledFloat(self.construct_yaml_float(node))
        )
        number.spelling = node.value
        return number

    def construct_text(self, node: ScalarNode) -> str:
        """Return a text, with each pair of surrogates joined. JSON writes an emoji as such a pair of escapes."""
        text: str = self.construct_scalar(node)
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    yaml_constructors = (
        SafeConstructor.yaml_constructors
        | dict.fromkeys((f"{_TAG}int", f"{_TAG}float"), construct_number)
        | dict.fromkeys((f"{_TAG}str", f"{_TAG}timestamp", f"{_TAG}value"), construct_text)
    )


class _PyYamlResolver(VersionedResolver):
    """Tells texts from numbers and booleans by PyYAML's rules."""

    @property
    def versioned_resolver(self) -> Any:
        return pyyaml.SafeDumper.yaml_implicit_resolvers
