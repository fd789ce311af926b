"""The options of a run, the same in both hosts."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from dualcog_tasks.data.frames import DEFAULT_FRAMES
from dualcog_tasks.data.item import Item
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.modes import Mode
from dualcog_tasks.scorers.diagnostic.box_scale import BOX_FORMATS

Video = Literal["frames", "native"]
Probe = Literal["none", "blind", "shuffled", "open"]

_CHOICES = {
    "mode": get_args(Mode),
    "video": get_args(Video),
    "probe": get_args(Probe),
    "box_format": BOX_FORMATS,
}
_DIFFICULTIES = {"4way", "8way", "easy", "medium", "hard"}
_PREFIX = "DUALCOG_"


@dataclass(frozen=True, slots=True)
class Options:
    """The options that the user sets for a task. docs/running.md describes each."""

    data: str | None = None
    mode: Mode = "instant"
    video: Video = "frames"
    frames: int = DEFAULT_FRAMES
    box_format: str = "auto"
    probe: Probe = "none"
    difficulty: tuple[str, ...] = ()
    scene: tuple[str, ...] = ()
    switches: str | None = None

    def select(self, items: Sequence[Item]) -> list[Item]:
        """The items of the chosen difficulties and scenes. A value that matches nothing is an error."""
        problems = Problems()
        for name in ("difficulty", "scene"):
            present = {getattr(item, name) for item in items}
            # One setting may serve a group of tasks, whose difficulties differ.
            allowed = present | (_DIFFICULTIES if name == "difficulty" and present & {*self.difficulty} else set())
            for value in getattr(self, name):
                if value not in allowed:
                    problems.append(f"{name}={value}: no such value; the items have {', '.join(sorted(present))}")
        problems.check()
        return [
            item
            for item in items
            if item.difficulty in (self.difficulty or [item.difficulty]) and item.scene in (self.scene or [item.scene])
        ]


NAMES = tuple(field.name for field in fields(Options))


def parse_options(values: Mapping[str, Any], problems: Problems) -> Options:
    """Parse the user's values into `Options`.

    A bad value is added to `problems` and keeps its default, so that the data can still be checked.
    """
    parsed = {}
    for name, value in values.items():
        if value is not None and value != "":
            with problems.collect(f"{name}={value}"):
                parsed[name] = _parse(name, value)
    return Options(**parsed)


def _parse(name: str, value: Any) -> Any:
    """Parse one option's value, or raise InputError."""
    text = str(value).strip()
    if name not in NAMES:
        raise InputError(f"unknown option; the options are {', '.join(NAMES)}")
    if name in _CHOICES:
        if text.lower() not in _CHOICES[name]:
            raise InputError(f"unknown value; choose from {', '.join(_CHOICES[name])}")
        return text.lower()
    if name == "frames":
        if not text.isdecimal() or int(text) < 1:
            raise InputError("must be a whole number of 1 or more")
        return int(text)
    if name in ("data", "switches"):
        return str(value)
    listed = value if isinstance(value, list | tuple) else text.split(",")
    return tuple(str(entry).strip() for entry in listed if str(entry).strip())


def options_in_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The options that DUALCOG_<NAME> variables set. Near misses are kept, so that a typo gets reported."""
    named = {key.removeprefix(_PREFIX).lower(): value for key, value in environment.items() if key.startswith(_PREFIX)}
    return {name: value for name, value in named.items() if difflib.get_close_matches(name, NAMES, cutoff=0.8)}
