"""What the Gymnasium and PettingZoo environments share: their spaces, and the course of an episode."""

import string
from pathlib import Path
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from dualcog_sim.geometry import Array
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions import weather
from dualcog_tasks.missions.actions import ACTIONS, BASIC, LIMITS, Action
from dualcog_tasks.missions.files import chosen_missions
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.generation import briefed
from dualcog_tasks.missions.options import MissionOptions
from dualcog_tasks.missions.pilots.reference import new_flight
from dualcog_tasks.missions.record import FRAME_SIZE
from dualcog_tasks.missions.saved import save_flight
from dualcog_tasks.missions.scoring.scores import score_flight
from dualcog_tasks.missions.simulators import arena_with
from dualcog_tasks.missions.wording import safety_rules

Observation = dict[str, Any]
Reward = Literal["sparse", "dense"]
_FARTHEST_M, _MOST_CHARS, _ZONES = 200_000, 20_000, 8
_TEXTS = ("instruction", "rules", "feedback", "messages")


def action_space() -> spaces.Dict:
    return spaces.Dict({"action": spaces.Discrete(len(ACTIONS)), "value": spaces.Box(-1, 1, (1,), np.float32)})


def observation_space(**more: spaces.Space[Any]) -> spaces.Dict:
    return spaces.Dict(
        {
            "image": spaces.Box(0, 255, (*FRAME_SIZE[::-1], 3), np.uint8),
            "pose": spaces.Box(-_FARTHEST_M, _FARTHEST_M, (5,), np.float32),
            "budget": spaces.Box(0, 7200, (2,), np.float32),
            "limits": spaces.Box(-_FARTHEST_M, _FARTHEST_M, (4,), np.float32),
            "no_fly": spaces.Box(-_FARTHEST_M, _FARTHEST_M, (_ZONES, 3), np.float32),
            "status": spaces.Box(0, 100, (3,), np.float32),
            **{name: spaces.Text(_MOST_CHARS, min_length=0, charset=string.printable) for name in _TEXTS},
            **more,
        }
    )


class Episodes:
    """An environment's missions, and the flight of the one that is under way."""

    def __init__(self, options: MissionOptions, reward: Reward) -> None:
        if reward not in ("sparse", "dense"):
            raise InputError(f"reward={reward}: choose sparse or dense")
        self.options, self.missions, self._is_dense = options, chosen_missions(options), reward == "dense"
        if "measured" in (options.latency, *(getattr(mission, "latency", 0) for mission in self.missions)):
            raise InputError("latency=measured: an environment calls no model to time; give a number of seconds")
        self.flight: Flight | None = None
        self._paid = 0.0

    def start(self, number: int) -> Flight:
        mission = briefed(self.missions[number])
        self.flight, self._paid = new_flight(mission, arena_with(mission.world, self.options.simulator)), 0.0
        return self.flight

    def outcome(self, flight: Flight) -> tuple[float, bool, bool, dict[str, Any]]:
        """Return a step's reward, whether the episode is terminated or truncated, and its scores if it is.

        Dense rewards are the changes of `total`, so an episode's rewards add up to the same in both kinds.
        """
        if flight.due and not self._is_dense:
            return 0.0, False, False, {}
        score = score_flight(flight.record)
        total, before = float(score.numbers["total"] or 0), self._paid
        self._paid = total
        if flight.due:
            return total - before, False, False, {}
        ran_out = any(one.ending in ("out of steps", "out of time") for one in flight.record.team)
        return total - before, not ran_out, ran_out, {"scores": score.numbers, "failures": score.failures}

    def save(self, flight: Flight, folder: str | Path, pilot: str, epoch: int) -> Path:
        settings = self.options.model_dump(mode="json")
        return save_flight(Path(folder), flight.record, pilot, settings, epoch)


def act(flight: Flight, action: Any) -> None:
    """Fly a member of the action space, or else what a model would reply.

    A member's `value` runs from -1 to 1 over the action's range, or over 0 to 20 for a report.
    """
    if isinstance(action, dict) and isinstance(action.get("action"), int | np.integer | np.ndarray):
        name, share = ACTIONS[int(action["action"])], (float(np.clip(action["value"], -1, 1).item()) + 1) / 2
        least, most = LIMITS.get(name, (0, 0))
        value = round(20 * share) if name == "report" else least + share * (most - least)
        action = Action(name, BASIC.get(name, 0) if flight.mission.controls == "basic" else value)
    flight.act(action)


def image_of(flight: Flight) -> Array:
    return np.ascontiguousarray(flight.frame()[..., :3])


def observed(flight: Flight) -> tuple[Observation, dict[str, Any]]:
    """Return a drone's observation and info. docs/writing-missions.md describes them."""
    now, mission = flight.instruments(), flight.mission
    origin, no_fly = mission.origin[:2], np.zeros((_ZONES, 3), np.float32)
    for row, zone in zip(no_fly, weather.zones_at(mission, flight.record.time_s), strict=False):
        row[:] = *(zone.at - origin), zone.radius_m
    home, battery = mission.starts[flight.drone].at[:2] - origin, now.battery_percent
    texts = now.instruction, " ".join([safety_rules(mission), *now.notices]), now.feedback, "\n".join(now.messages)
    observation = {
        "image": image_of(flight),
        "pose": np.array([*now.position, now.heading_deg, now.tilt_deg], np.float32),
        "budget": np.array([now.steps_left, now.seconds_left], np.float32).clip(0),
        "limits": np.array([mission.ceiling_m, mission.range_m, *home], np.float32),
        "no_fly": no_fly,
        "status": np.array([100 if battery is None else battery, now.speed_mps or 0, now.has_position], np.float32),
        **{name: _printable(text) for name, text in zip(_TEXTS, texts, strict=True)},
    }
    return observation, {"mission": mission.id, "instruction": now.instruction, "feedback": now.feedback}


def _printable(text: str) -> str:
    return "".join(filter(string.printable.__contains__, text.encode("ascii", "backslashreplace").decode()))[
        :_MOST_CHARS
    ]
