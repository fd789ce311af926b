"""The options of a run, the same in both hosts."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from typing import Any, Literal, get_args

from dualcog_tasks.data.item import DEFAULT_FRAMES, Item
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.drawing import draw_items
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
_LEAST = {"frames": 1, "shots": 0, "image_size": 16, "subset": 1, "draw_seed": 0}
_MOST_FPS = 240
FILTERS = ("difficulty", "scene", "category")
PROTOCOL_OPTIONS = ("prompt", "shots", "image_size", "fps")
"""With any of these, a model is not sent what the leaderboard's models were."""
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
    prompt: str | None = None
    shots: int | None = None
    shots_data: str | None = None
    image_size: int | None = None
    fps: float | None = None
    category: tuple[str, ...] = ()
    subset: int | None = None
    draw_seed: int | None = None
    label: str | None = None

    def select(self, items: Sequence[Item]) -> list[Item]:
        """The items that the filters and `subset` keep. A filter's value that matches nothing is an error."""
        problems, kept = Problems(), list(items)
        for name in (name for name in FILTERS if getattr(self, name)):
            present = {getattr(item, name) for item in items}
            found = {pattern: _matching(pattern, present) for pattern in getattr(self, name)}
            wanted = set().union(*found.values())
            for pattern in (pattern for pattern, matches in found.items() if not matches):
                # One setting may serve a group of tasks, whose difficulties differ.
                if not (name == "difficulty" and wanted and pattern.lower() in _DIFFICULTIES):
                    problems.append(f"{name}={pattern}: no such value; the items have {', '.join(sorted(present))}")
            kept = [item for item in kept if getattr(item, name) in wanted]
        problems.check()
        return draw_items(kept, self.subset, self.draw_seed or 0) if self.subset else kept


def _matching(pattern: str, values: set[str]) -> set[str]:
    """The value that equals the pattern or else, in any letter case, those that it matches as a glob."""
    return values & {pattern} or {value for value in values if fnmatchcase(value.casefold(), pattern.casefold())}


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
    if "fps" in parsed and ("frames" in parsed or parsed.get("video") == "native"):
        problems.append(f"fps={values['fps']}: cannot go with {'frames' if 'frames' in parsed else 'video=native'}")
    if "shots_data" in parsed and "shots" not in parsed:
        problems.append(f"shots_data={values['shots_data']}: needs `shots`")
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
    if name in _LEAST:
        if not text.isdecimal() or len(text) > 18 or int(text) < _LEAST[name]:
            raise InputError(f"must be a whole number of {_LEAST[name]} or more")
        return int(text) or None  # 0 is the default, and must give the same run
    if name == "fps":
        if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) <= _MOST_FPS:
            raise InputError(f"must be a number above 0 and up to {_MOST_FPS}, such as 2 or 0.5")
        return int(rate) if (rate := float(text)).is_integer() else rate
    if name == "label":
        text = ",".join(map(str, value)) if isinstance(value, list) else text  # Inspect splits at commas
        if not text.isprintable() or text.startswith("dualcog/"):
            raise InputError("must be printable text that does not start with dualcog/")
        return text
    if name not in FILTERS:
        return str(value)
    listed = value if isinstance(value, list | tuple) else text.split(",")
    return tuple(str(entry).strip() for entry in listed if str(entry).strip())


def protocol_warning(settings: Mapping[str, Any]) -> list[str]:
    """The warning that a run's options change the protocol, as a list that is empty if they do not."""
    changed = ", ".join(f"{name}={settings[name]}" for name in PROTOCOL_OPTIONS if settings.get(name))
    return [f"The protocol is changed ({changed}), so the scores are not comparable with the leaderboard."] * bool(
        changed
    )


def options_in_environment(environment: Mapping[str, str]) -> dict[str, str]:
    """The options that DUALCOG_<NAME> variables set. Near misses are kept, so that a typo gets reported."""
    named = {key.removeprefix(_PREFIX).lower(): value for key, value in environment.items() if key.startswith(_PREFIX)}
    return {name: value for name, value in named.items() if difflib.get_close_matches(name, NAMES, cutoff=0.8)}
