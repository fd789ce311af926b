"""The actions that a pilot can take, how long each takes, and how one is parsed from a model's reply."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import json_repair

from dualcog_tasks.missions.mission import Controls
from dualcog_tasks.scorers.diagnostic.cleanup import END_CHARS
from dualcog_tasks.scorers.thinking import split_thinking

LEVEL_MPS, VERTICAL_MPS, TURN_DEG_S = 5.0, 2.5, 30.0
FIXED_S = {"tilt": 1.0, "photograph": 2.0, "report": 1.0, "done": 0.0}
INVALID_S = 1.0
LEVEL_MOVES = {"forward": 0, "left": 90, "backward": 180, "right": -90}
"""The angle of each level move from the heading, counterclockwise."""
LIMITS: dict[str, tuple[float, float]] = {
    **dict.fromkeys((*LEVEL_MOVES, "up", "down"), (0, 30)),
    **dict.fromkeys(("turn_left", "turn_right"), (0, 180)),
    "tilt": (-90, 20),
    "hover": (0, 10),
    "report": (0, 1000),
}
"""The actions that take a value, and its range."""
ACTIONS = (*LIMITS, "photograph", "land", "done")
BASIC: dict[str, float] = {"forward": 10, "turn_left": 30, "up": 5, "down": 5, "photograph": 0, "done": 0}
"""The actions of `controls: basic`, which the river mission uses, with their fixed values."""
MOST_REASON_CHARS = 600

_VALUE_KEYS = ("value", "amount", "metres", "meters", "distance", "degrees", "angle", "seconds", "count")
_NUMBER = re.compile(r"\s*([-+]?\d{1,9}(?:\.\d{1,20})?)\s*(?:m|met(?:re|er)s?|deg(?:rees?)?|°|s|seconds?)?\s*")
_MOST_OBJECTS = 200


@dataclass(frozen=True, slots=True)
class Action:
    """One action of a pilot. `value` is in metres, degrees or seconds, or is the number that it reports."""

    name: str
    value: float = 0.0

    def __str__(self) -> str:
        return f"{self.name} {self.value:g}" if self.name in LIMITS else self.name


@dataclass(frozen=True, slots=True)
class ParsedAction:
    """What was read from a reply: an action, or None and an `error` that says why, and the pilot's own `reason`."""

    action: Action | None
    error: str = ""
    reason: str = ""


def parse_action(reply: str | Mapping[str, Any] | Action, controls: Controls) -> ParsedAction:
    """Read a reply as an action, and check it against the controls.

    Of several JSON objects in a text, the last that names an action counts. Bad text never raises: it gives an `error`
    that the pilot is shown.
    """
    if isinstance(reply, Action):
        reply = {"action": reply.name, "value": reply.value}
    found = last_object(reply, "action") if isinstance(reply, str) else reply
    if found is None:
        return ParsedAction(None, 'no JSON object with an "action" was found', shortened(reply))
    reason = shortened(found.get("reason") or found.get("reasoning") or "")
    name = re.sub(r"[ -]", "_", shortened(found.get("action")).lower()).removeprefix("move_").removeprefix("strafe_")
    name, names = name.removeprefix("hover_and_"), BASIC if controls == "basic" else ACTIONS
    if name not in names:
        return ParsedAction(None, f"{name[:30]!r} is no action here; choose from {', '.join(names)}", reason)
    if name not in LIMITS:
        return ParsedAction(Action(name), "", reason)
    given = next((found[key] for key in _VALUE_KEYS if found.get(key) is not None), None)
    if controls == "basic":
        if given is not None and number_of(given) != BASIC[name]:
            return ParsedAction(None, f"{name} is always {BASIC[name]} here; give no value", reason)
        return ParsedAction(Action(name, BASIC[name]), "", reason)
    value, (least, most) = number_of(given), LIMITS[name]
    if not least <= value <= most or (name == "report" and value % 1):
        kind = "a whole number" if name == "report" else "a number"
        return ParsedAction(None, f'{name} needs a "value" that is {kind} from {least} to {most}', reason)
    return ParsedAction(Action(name, round(value, 2)), "", reason)


def last_object(reply: str, key: str) -> Mapping[str, Any] | None:
    """Return the last JSON object with this key outside the model's thinking, with its keys in lower case.

    Loose JSON is repaired, but an object that was cut off is not, as its value may be incomplete.
    """
    text = split_thinking(reply)[0][-END_CHARS:]
    for candidate in _objects_backwards(text):
        if isinstance(candidate, dict) and key in (lowered := {str(k).lower(): v for k, v in candidate.items()}):
            return lowered
    return None


def _objects_backwards(text: str) -> Iterator[object]:
    """Yield the JSON object that begins at each opening brace, from the last brace to the first."""
    for start in [mark.start() for mark in re.finditer("{", text)][::-1][:_MOST_OBJECTS]:
        try:
            yield json.JSONDecoder().raw_decode(text, start)[0]
        except (ValueError, RecursionError):
            if flat := re.match(r"\{[^{}]{0,2000}\}", text[start:]):
                with suppress(ValueError, RecursionError):
                    yield json_repair.loads(flat[0])


def number_of(given: object) -> float:
    """Return a JSON number, or a text such as "10 m", as a float. Anything else gives NaN."""
    if isinstance(given, str) and (written := _NUMBER.fullmatch(given)):
        return float(written[1])
    if isinstance(given, int | float) and not isinstance(given, bool) and abs(given) < 1e9:
        return float(given)
    return math.nan


def shortened(text: object) -> str:
    """Return a text as one line of limited length that is safe to store. Anything but a text gives ""."""
    line = " ".join(text.split()) if isinstance(text, str) else ""
    return line[:MOST_REASON_CHARS].encode(errors="replace").decode()
