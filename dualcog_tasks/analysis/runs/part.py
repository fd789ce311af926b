"""The records that a result file is read into, for questions and missions alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

from dualcog_tasks.errors import InputError, field_problems
from dualcog_tasks.run.identity import Identity
from dualcog_tasks.run.log_keys import RECORD_FORMAT
from dualcog_tasks.run.options import Probe
from dualcog_tasks.run.switches import Mode
from dualcog_tasks.scorers.diagnostic.notes import ABSTENTIONS
from dualcog_tasks.scorers.reply import Reply


class Attempt(Protocol):
    """The outcome of one item or mission in one epoch. It is a dataclass.

    `KEPT` and `REPEATED` are the warnings, each with a count to fill in, for when a later file fails or repeats it.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    KEPT: ClassVar[str]
    REPEATED: ClassVar[str]

    @property
    def id(self) -> str: ...
    @property
    def epoch(self) -> int: ...
    @property
    def failed(self) -> bool: ...


AttemptT = TypeVar("AttemptT", bound=Attempt)


@dataclass(frozen=True, slots=True)
class Response:
    """A model's reply to the item `id` in one epoch."""

    KEPT: ClassVar[str] = "{} failed item(s) keep their answers from an earlier file."
    REPEATED: ClassVar[str] = "repeats {} item(s) of an earlier file; the later replies count."

    id: str
    reply: Reply
    model: str = ""
    epoch: int = 1

    @property
    def failed(self) -> bool:
        return self.reply.text is None


@dataclass(frozen=True, slots=True)
class Launch:
    """How a host was started on one task: its packages' versions, and its arguments other than dualcog's options."""

    host: str
    task: str
    versions: Mapping[str, str]
    arguments: Sequence[str] = ()


@dataclass(slots=True)
class Part(Generic[AttemptT]):
    """The outcomes that one file holds under one set of settings. A run is joined from one or more parts."""

    path: Path
    responses: list[AttemptT]
    model: str = ""
    settings: dict[str, Any] = field(default_factory=dict)  # what a host recorded; with "task" if it is of one task
    created: str = ""
    warnings: list[str] = field(default_factory=list)
    identity: Identity = field(default_factory=Identity)
    attempt_of: str = ""  # an id that a log shares with its retries
    planned: frozenset[tuple[str, int]] = frozenset()  # the ids and epochs that a log of missions set out to fly
    status: str = ""  # how that log ended
    launch: Launch | None = None

    def __post_init__(self) -> None:
        check_settings(self.path, self.settings)
        if unread := [one.id for one in self.responses if isinstance(one, Response) and one.reply.is_too_long]:
            self.warnings.append(
                f"{self.path}: {len(unread)} {ABSTENTIONS['too_long']}, and count as failed requests: {some(unread)}."
            )


class _RecordedSettings(BaseModel):
    """The types of the recorded settings that scoring relies on. A file need not have them all."""

    model_config = ConfigDict(strict=True)

    model: str = ""
    mode: Mode | None = None
    mode_note: str | None = None
    mode_caveat: str | None = None
    frames: int | None = None
    asked: dict[str, Any] = {}


class _RecordedTaskSettings(_RecordedSettings):
    """The settings of a task of questions, which also say what data it was asked of."""

    task: str
    data: str
    digest: str
    difficulty: Sequence[str]
    scene: Sequence[str]
    dataset: str | None = None
    box_format: str = ""
    probe: Probe = "none"
    category: Sequence[str] | None = None
    prompt: str | None = None
    prompt_template: str | None = None
    label: str | None = None
    shots: PositiveInt | None = None
    image_size: PositiveInt | None = None
    subset: PositiveInt | None = None
    draw_seed: int | None = None
    fps: float | None = None


def check_settings(path: Path, settings: dict[str, Any]) -> None:
    """Raise InputError if a newer dualcog wrote the results, or if a setting has the wrong type."""
    if not isinstance(version := settings.get("format", RECORD_FORMAT), int):
        raise InputError(f"{path}: its result format is not a number")
    if version > RECORD_FORMAT:
        raise InputError(f"{path}: result format {version} is newer than this dualcog; upgrade it")
    try:
        (_RecordedTaskSettings if "task" in settings else _RecordedSettings).model_validate(settings)
    except ValidationError as error:
        raise InputError(*(f"{path}: its setting {one}" for one in field_problems(error.errors()))) from error


def encodable(name: str) -> str:
    """The name with an escape for each lone surrogate, such as half an emoji or a file name's byte that is no UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as "1 item" or "1,024 items"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some(names: list[str], shown: int = 3) -> str:
    """The first few names as a text, such as "a, b, c and 4 more"."""
    return ", ".join(names[:shown]) + (f" and {len(names) - shown} more" if len(names) > shown else "")
