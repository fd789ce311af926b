"""The actions that a pilot can take, how long each takes, and how one is parsed from a model's reply."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

import json_repair
from pydantic import Field

from dualcog_tasks.missions.mission import Controls
from dualcog_tasks.scorers.diagnostic.cleanup import END_CHARS
from dualcog_tasks.scorers.thinking import split_thinking

LEVEL_MPS, VERTICAL_MPS, TURN_DEG_S = 5.0, 2.5, 30.0
FIXED_S = {"tilt": 1.0, "photograph": 2.0, "report": 1.0, "done": 0.0}
INVALID_S = 1.0
LEVEL_MOVES = {"forward": 0, "left": 90, "backward": 180, "right": -90}
"""The angle of each level move from the heading, counterclockwise."""
MOVES = (*LEVEL_MOVES, "up", "down")
LIMITS: dict[str, tuple[float, float]] = {
    **dict.fromkeys(MOVES, (0, 30)),
    **dict.fromkeys(("turn_left", "turn_right"), (0, 180)),
    "tilt": (-90, 20),
    "hover": (0, 10),
    "report": (0, 1000),
}
"""The actions that take a value, and its range."""
ACTIONS = (*LIMITS, "photograph", "land", "done")
BASIC: dict[str, float] = {"forward": 10, "turn_left": 30, "up": 5, "down": 5, "photograph": 0, "done": 0}
"""The actions of `controls: basic`, which the river mission uses, with their fixed values."""
MOST_REASON_CHARS, MOST_MESSAGE_CHARS = 600, 160

_VALUE_KEYS = ("value", "amount", "metres", "meters", "distance", "degrees", "angle", "seconds", "count")
_NUMBER = re.compile(r"\s*([-+]?\d{1,9}(?:\.\d{1,20})?)\s*(?:m|met(?:re|er)s?|deg(?:rees?)?|°|s|seconds?)?\s*")
_MOST_OBJECTS = 200


@dataclass(frozen=True, slots=True)
class Action:
    """One action of a pilot. `value` is in metres, degrees or seconds, or is the number that it reports.

    With inertia, a move that does not `brake` ends at speed.
    """

    name: str
    value: float = 0.0
    brake: Annotated[bool, Field(exclude_if=bool)] = True

    def __str__(self) -> str:
        words = f"{self.name} {self.value:g}" if self.name in LIMITS else self.name
        return words if self.brake else f"{words} without braking"

    def to_json(self) -> dict[str, Any]:
        """The action as a pilot writes it."""
        value = {"value": int(self.value) if self.value % 1 == 0 else self.value} if self.name in LIMITS else {}
        return {"action": self.name, **value, **({} if self.brake else {"brake": False})}


@dataclass(frozen=True, slots=True)
class ParsedAction:
    """What was read from a reply: an action, or None and an `error` that says why, and the pilot's own `reason`."""

    action: Action | None
    error: str = ""
    reason: str = ""
    message: str = ""  # for the other drones of a team


def parse_action(reply: str | Mapping[str, Any] | Action, controls: Controls) -> ParsedAction:
    """Read a reply as an action, and check it against the controls.

    Of several JSON objects in a text, the last that names an action counts. Bad text never raises: it gives an `error`
    that the pilot is shown.
    """
    if isinstance(reply, Action):
        reply = {"action": reply.name, "value": reply.value, "brake": reply.brake}
    found = last_object(reply, "action") if isinstance(reply, str) else reply
    if found is None:
        return ParsedAction(None, 'no JSON object with an "action" was found', shortened(reply))
    parsed = _checked(found, controls)
    if parsed.action and parsed.action.name in MOVES and str(found.get("brake")).lower() in ("false", "0", "no"):
        parsed = replace(parsed, action=replace(parsed.action, brake=False))
    return replace(parsed, message=shortened(found.get("message"))[:MOST_MESSAGE_CHARS])


def parse_orders(reply: str, drones: Sequence[int], controls: Controls) -> dict[int, ParsedAction]:
    """Read the action of each of `drones`, counted from 0, in the reply of one model that commands them all.

    A drone's order is the last object with an "action" and its number, counted from 1, under "drone". If only one
    drone waits, the number may be left out.
    """
    found: dict[float, Mapping[str, Any]] = {}
    for order in _objects_with(reply, "action"):
        named = re.sub(r"(?i)^\s*drone[ _#]*", "", str(order["drone"])) if "drone" in order else None
        found.setdefault(number_of(named) - 1 if named else drones[0] if len(drones) == 1 else math.nan, order)
    missing = 'no JSON object with an "action" and "drone": {} was found'
    return {
        drone: parse_action(found[drone], controls)
        if drone in found
        else ParsedAction(None, missing.format(drone + 1), shortened(reply))
        for drone in drones
    }


def _checked(found: Mapping[str, Any], controls: Controls) -> ParsedAction:
    """Return the action and value that an object names, if the controls have them."""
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
    return next(_objects_with(reply, key), None)


def _objects_with(reply: str, key: str) -> Iterator[Mapping[str, Any]]:
    for candidate in _objects_backwards(split_thinking(reply)[0][-END_CHARS:]):
        if isinstance(candidate, dict) and key in (lowered := {str(k).lower(): v for k, v in candidate.items()}):
            yield lowered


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
