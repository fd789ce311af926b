"""The prompts of the built-in agent. Their example is a real action, since small models copy whatever it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from dualcog_sim.camera import FOV_DEG
from dualcog_tasks.missions import actions
from dualcog_tasks.missions.flight import NEAR_MISS_M, Instruments
from dualcog_tasks.missions.mission import Briefing, compass_deg
from dualcog_tasks.missions.record import Step
from dualcog_tasks.missions.wording import point_words

PLAN_REQUEST = (
    "Do not act yet. Plan your route as at most 8 waypoints. Reply with one JSON object: "
    '{"waypoints": [[<x>, <y>], ...]}'
)
REFLECTION_REQUEST = (
    "Do not act yet. In at most three sentences of plain text, say what has worked, what has not, and what you will "
    "do differently."
)
ACTION_REQUEST = "Reply with your next action, as one JSON object."
_MOST_WAYPOINTS, _WAYPOINT_M = 8, 12
_RECENT_ACTIONS, _REMEMBERED, _PLACE_M = 8, 24, 20

_FULL_CONTROLS = f"""\
- forward, backward, left, right: slide by "value" metres, up to 30, keeping your heading ({actions.LEVEL_MPS:g} m/s)
- up, down: by "value" metres, up to 30 ({actions.VERTICAL_MPS:g} m/s)
- turn_left, turn_right: by "value" degrees, up to 180 ({actions.TURN_DEG_S:g} degrees a second)
- tilt: set the camera to "value" degrees, from -90 (straight down) to 20 (1 s)
- hover: wait "value" seconds, up to 10
- photograph: with the camera as it is (2 s)
- report: give your answer as the whole number "value" (1 s)
- land: go straight down, which ends the flight
- done: end the flight
Reply with one JSON object, such as {{"reason": "The way is clear.", "action": "forward", "value": 10}}"""
_BASIC_CONTROLS = """\
- forward: 10 m (2 s)
- turn_left: 30 degrees (1 s). There is no right turn.
- up, down: 5 m (2 s)
- photograph: hover and photograph what is straight below you (2 s)
- done: end the flight
Reply with one JSON object, such as {"reason": "The way is clear.", "action": "forward"}"""


def system_prompt(mission: Briefing) -> str:
    """Return the system prompt for a mission: the coordinates, the safety rules and the actions."""
    weather = mission.conditions
    rules = [
        f"Stay below z={mission.ceiling_m:g}, within {mission.range_m:g} m of the start, and {NEAR_MISS_M:g} m "
        "clear of everything.",
        *(f"Do not fly within {zone.radius_m:g} m of {point_words(zone.at, mission)}." for zone in mission.no_fly),
        "A wind makes you drift." * any(weather.wind_mps),
        f"Your position readings are off by about {weather.noise_m:g} m." * bool(weather.noise_m),
    ]
    return (
        f"You pilot a drone, one action at a time. Its camera looks along its heading and is {FOV_DEG:g} degrees wide. "
        "Positions are metres from the ground under the start: x to the east, y to the north, z up. A heading of 0 is "
        f"north, and 90 is east. Time passes only while you act. {' '.join(filter(None, rules))}\n"
        f"Actions:\n{_BASIC_CONTROLS if mission.controls == 'basic' else _FULL_CONTROLS}"
    )


@dataclass(slots=True)
class AgentMemory:
    """What the agent carries from step to step. Only a limited part is shown, so the prompt's size is bounded."""

    waypoints: list[tuple[float, float]] = field(default_factory=list)
    places: dict[tuple[int, int], int] = field(default_factory=dict)  # how often each was entered, the latest last
    photos: list[tuple[int, int]] = field(default_factory=list)
    reflection: str = ""

    def take_plan(self, reply: str) -> None:
        """Replace the waypoints with the valid ones in a reply to `PLAN_REQUEST`."""
        given = (actions.last_object(reply, "waypoints") or {}).get("waypoints")
        points = (
            [(p.get("x"), p.get("y")) if isinstance(p, dict) else p for p in given] if isinstance(given, list) else []
        )
        pairs = [tuple(map(actions.number_of, p[:2])) for p in points if isinstance(p, list | tuple) and len(p) > 1]
        self.waypoints = [(x, y) for x, y in pairs if math.isfinite(x + y)][:_MOST_WAYPOINTS]

    def pass_waypoints(self, now: Instruments) -> None:
        """Drop the leading waypoints that the drone has reached."""
        while self.waypoints and math.dist(self.waypoints[0], now.position[:2]) < _WAYPOINT_M:
            self.waypoints.pop(0)

    def remember(self, now: Instruments, last: Step | None) -> None:
        """Note the current place, and any photograph just taken. They come from the instruments, noise included."""
        x, y, _ = now.position
        place = _PLACE_M * round(x / _PLACE_M), _PLACE_M * round(y / _PLACE_M)
        if place != next(reversed(self.places), None):
            self.places[place] = self.places.pop(place, 0) + 1
        if last and last.photo:
            self.photos.append((round(x), round(y)))


def situation(now: Instruments, steps: Sequence[Step], notes: AgentMemory) -> str:
    """Return the text of one step: the instruction, pose, budget, last actions, memory and feedback."""
    x, y, z = now.position
    recent = [str(step.action or "invalid") + " (hit something)" * step.collided for step in steps[-_RECENT_ACTIONS:]]
    visited = [f"({x}, {y})" + f" {count} times" * (count > 1) for (x, y), count in notes.places.items()]
    lines = [
        f"Instruction: {now.instruction}",
        f"Position: x={x:.1f}, y={y:.1f}, z={z:.1f}. Heading: {now.heading_deg}. Camera tilt: {now.tilt_deg:.0f}.",
        f"Left: {now.steps_left} steps and {now.seconds_left:g} seconds.",
        _line("Your last actions, oldest first", recent),
        _line("Your remaining waypoints", [f"({x:.0f}, {y:.0f})" for x, y in notes.waypoints]),
        _way_to(notes.waypoints[0], now) if notes.waypoints else "",
        _line(f"Places visited, to the nearest {_PLACE_M} m", visited[-_REMEMBERED:]),
        _line("Photographs taken at", [f"({x}, {y})" for x, y in notes.photos[-_REMEMBERED:]]),
        _line("Your last reflection", [notes.reflection] if notes.reflection else []),
        now.feedback,
    ]
    return "\n".join(filter(None, lines))


def frame_caption(steps_ago: int) -> str:
    return f"Camera, {steps_ago} step{'s' * (steps_ago > 1)} ago:" if steps_ago else "Camera, now:"


def _line(title: str, entries: Sequence[str]) -> str:
    return f"{title}: {', '.join(entries)}" if entries else ""


def _way_to(place: tuple[float, float], now: Instruments) -> str:
    east, north = place[0] - now.position[0], place[1] - now.position[1]
    heading_deg = compass_deg(math.degrees(math.atan2(north, east)))
    return f"The next is {math.hypot(east, north):.0f} m away, at heading {heading_deg:.0f}."
