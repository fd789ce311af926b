"""The table of thinking switches: the built-in rows, and those of a user's file."""

import hashlib
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue, ValidationError, model_validator

from dualcog_tasks._io.documents import YAML_ERRORS, decoded, located, read_limited, yaml_reader
from dualcog_tasks._io.limits import MAX_SWITCHES_BYTES
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.servers import Server

Mode = Literal["instant", "thinking"]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _names(value: Any) -> Any:
    return [_lower(name) for name in (value if isinstance(value, list) else [value])]


def _pattern(value: Any) -> re.Pattern[str]:
    try:
        return re.compile(str(value), re.IGNORECASE)
    except re.error as error:
        raise ValueError(f"is not a regular expression ({error})") from error


class _Fields(BaseModel):
    """A record of the table, which takes its keys in any case and refuses unknown ones."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, fields: Any) -> Any:
        return {_lower(name): value for name, value in fields.items()} if isinstance(fields, dict) else fields


class Switch(_Fields):
    """What is added to a request to turn thinking on or off: an effort, body fields, a prefill or a system prefix."""

    effort: Annotated[Literal["none", "minimal", "low", "medium", "high"] | None, BeforeValidator(_lower)] = None
    body: dict[str, JsonValue] = {}
    prefill: str = ""
    system_prefix: str = ""


class SwitchRow(_Fields):
    """The switch for each mode, for the models and servers that the row matches.

    `only` names the one mode that such a model can run in. With `fixed_temperature`, no temperature is sent unless the
    user sets one.
    """

    model: Annotated[re.Pattern[str], BeforeValidator(_pattern)] = re.compile("")
    server: Annotated[tuple[str, ...], BeforeValidator(_names)] = ()
    only: Annotated[Mode | None, BeforeValidator(_lower)] = None
    instant: Switch | None = None
    thinking: Switch | None = None
    fixed_temperature: bool = False

    @model_validator(mode="after")
    def _says_something(self) -> "SwitchRow":
        if not (self.only or self.has_switches or self.fixed_temperature):
            raise ValueError("needs `instant`, `thinking`, `only` or `fixed_temperature`")
        return self

    @property
    def has_switches(self) -> bool:
        return bool(self.instant or self.thinking)

    def matches(self, model: str, server: Server) -> bool:
        return bool(self.model.search(model)) and (not self.server or not server.names.isdisjoint(self.server))


@cache
def built_in_rows() -> tuple[SwitchRow, ...]:
    return _rows(files(__package__).joinpath("switches.yaml").read_text("utf-8"))


def read_rows(path: str | None) -> tuple[SwitchRow, ...]:
    """The rows of a user's YAML or JSON file, or none without one."""
    if not path:
        return ()
    with located(path):
        return _rows(decoded(read_limited(Path(path).expanduser(), MAX_SWITCHES_BYTES, "a file of switches")))


def digest_of(rows: Sequence[SwitchRow]) -> str | None:
    """A short digest of a user's rows, for results to record. None without rows."""
    return hashlib.sha256("".join(row.model_dump_json() for row in rows).encode()).hexdigest()[:12] if rows else None


def _rows(text: str) -> tuple[SwitchRow, ...]:
    """Parse a YAML or JSON table, or raise one InputError that names every bad row."""
    try:
        document = yaml_reader().load(text)
    except YAML_ERRORS as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        raise InputError(f"{f'line {mark.line + 1}: ' if mark else ''}is not valid YAML ({cause})") from error
    if not document or not isinstance(document, list | dict):
        raise InputError("must be a list of rows, each with `model` or `server` and its switches")
    rows, problems = [], Problems()
    for number, fields in enumerate(document if isinstance(document, list) else [document], 1):
        try:
            rows.append(SwitchRow.model_validate(fields))
        except ValidationError as error:
            for found in error.errors():
                place = ", ".join([f"row {number}", *filter(None, [".".join(map(str, found["loc"]))])])
                problems.append(f"{place}: {found['msg'].removeprefix('Value error, ')}")
    problems.check()
    return tuple(rows)
