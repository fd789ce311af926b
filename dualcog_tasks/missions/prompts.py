"""The prompts of the built-in agent. Their example is a real action, since small models copy whatever it is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from dualcog_sim.camera import FOV_DEG
from dualcog_tasks.missions import actions, rules
from dualcog_tasks.missions.instruments import Instruments
from dualcog_tasks.missions.mission import Briefing, compass_deg
from dualcog_tasks.missions.record import Step
from dualcog_tasks.missions.teamwork import DRONE_COLOURS
from dualcog_tasks.missions.wording import safety_rules

Picture = TypeVar("Picture")
PLAN_REQUEST = (
    "Do not act yet. Plan your route as at most 8 waypoints. Reply with one JSON object: "
    '{"waypoints": [[<x>, <y>], ...]}'
)
REFLECTION_REQUEST = (
    "Do not act yet. In at most three sentences of plain text, say what has worked, what has not, and what you will "
    "do differently."
)
ACTION_REQUEST = "Reply with your next action, as one JSON object."
ORDERS_REQUEST = 'Reply with the next action of each of these drones, as one JSON object each, with its "drone": {}.'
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


def system_prompt(mission: Briefing, drone: int = 0) -> str:
    """Return the system prompt for a mission: the coordinates, the safety rules and the actions.

    In a team of peers it is that of one `drone`.
    """
    whose = "drone 1's" if mission.team else "the"
    inertia = (
        f" The drone has inertia: it needs about {rules.BRAKING_M} m to stop from full speed, its camera tilts with "
        'it, and gusts push it. A move ends at rest, unless you add "brake": false. An empty battery ends the flight.'
    )
    return (
        f"{_role(mission, drone)} Its camera looks along its heading and is {FOV_DEG:g} degrees wide. Positions are "
        f"metres from the ground under {whose} start: x to the "
        f"east, y to the north, z up. A heading of 0 is north, and 90 is east. {_time_rule(mission)} "
        f"{safety_rules(mission)}{inertia * mission.has_inertia}\n"
        f"Actions:\n{_BASIC_CONTROLS if mission.controls == 'basic' else _FULL_CONTROLS}{_team_reply(mission)}"
    )


def _role(mission: Briefing, drone: int) -> str:
    if not mission.team:
        return "You pilot a drone, one action at a time."
    colours = ", ".join(f"{n + 1} is {DRONE_COLOURS[n]}" for n in range(len(mission.starts)))
    team = f"a team of {len(mission.starts)} that fly at the same time ({colours})"
    if mission.team.control == "central":
        return f"You command every drone of {team}. You give a drone its next action when its last has ended."
    return f"You pilot drone {drone + 1} of {team}, one action at a time. Each of the others has its own pilot."


def _time_rule(mission: Briefing) -> str:
    if mission.latency == "measured":
        return "Time also passes while you decide, and the drone then holds."
    if mission.latency:
        return f"Each decision takes {mission.latency:g} s, during which the drone holds."
    return "Time passes only while you act."


def _team_reply(mission: Briefing) -> str:
    if not mission.team:
        return ""
    if mission.team.control == "central":
        return (
            ', for each drone that waits. Name it in the object, as in "drone": 1. Done ends only that drone\'s flight.'
        )
    return (
        f'. You may add a "message" of up to {actions.MOST_MESSAGE_CHARS} characters. It reaches the drones within '
        f"{mission.team.radio_m:g} m, but each misses {mission.team.loss:.0%} of messages. Done ends only your flight."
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


def situation(now: Instruments, steps: Sequence[Step], notes: AgentMemory, *, with_instruction: bool = True) -> str:
    """Return the text of one step: the instruction, pose, budget, last actions, memory and feedback."""
    x, y, z = now.position
    recent = [str(step.action or "invalid") + " (hit something)" * step.collided for step in steps[-_RECENT_ACTIONS:]]
    visited = [f"({x}, {y})" + f" {count} times" * (count > 1) for (x, y), count in notes.places.items()]
    lines = [
        f"Instruction: {now.instruction}" * with_instruction,
        f"Position: x={x:.1f}, y={y:.1f}, z={z:.1f}. Heading: {now.heading_deg}. Camera tilt: {now.tilt_deg:.0f}.",
        "Your position is lost: x and y are the last that were known." * (not now.has_position),
        f"Speed: {now.speed_mps} m/s. Battery: {now.battery_percent}%." * (now.battery_percent is not None),
        f"Left: {now.steps_left} steps and {now.seconds_left:g} seconds.",
        _line("Your last actions, oldest first", recent),
        _line("Your remaining waypoints", [f"({x:.0f}, {y:.0f})" for x, y in notes.waypoints]),
        _way_to(notes.waypoints[0], now) if notes.waypoints else "",
        _line(f"Places visited, to the nearest {_PLACE_M} m", visited[-_REMEMBERED:]),
        _line("Photographs taken at", [f"({x}, {y})" for x, y in notes.photos[-_REMEMBERED:]]),
        _line("Your last reflection", [notes.reflection] if notes.reflection else []),
        *now.notices,
        *(f"Message from {message}" for message in now.messages),
        now.feedback,
    ]
    return "\n".join(filter(None, lines))


def busy_line(drone: int, now: Instruments, last: Step | None, is_over: bool) -> str:
    """Return what a team's one commander is told of a drone that needs no order now."""
    if is_over:
        return f"Drone {drone + 1} has ended its flight."
    x, y, z = now.position
    action = (last and last.action) or "an invalid action"
    return f"Drone {drone + 1} is busy with {action}, from x={x:.0f}, y={y:.0f}, z={z:.0f}."


def captioned(pictures: Sequence[Picture]) -> list[str | Picture]:
    """Return the latest pictures, the oldest first, each after its caption."""
    return [part for n, picture in enumerate(pictures, 1) for part in (frame_caption(len(pictures) - n), picture)]


def frame_caption(steps_ago: int) -> str:
    return f"Camera, {steps_ago} step{'s' * (steps_ago > 1)} ago:" if steps_ago else "Camera, now:"


def _line(title: str, entries: Sequence[str]) -> str:
    return f"{title}: {', '.join(entries)}" if entries else ""


def _way_to(place: tuple[float, float], now: Instruments) -> str:
    east, north = place[0] - now.position[0], place[1] - now.position[1]
    heading_deg = compass_deg(math.degrees(math.atan2(north, east)))
    return f"The next is {math.hypot(east, north):.0f} m away, at heading {heading_deg:.0f}."
