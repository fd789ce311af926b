"""Missions as a Gymnasium environment. Importing this registers it as `dualcog/Mission-v0`."""

import string
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from dualcog_sim.geometry import Array
from dualcog_tasks.missions.actions import ACTIONS, BASIC, LIMITS, Action
from dualcog_tasks.missions.arena import arena_for
from dualcog_tasks.missions.files import read_missions
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.generation import briefed
from dualcog_tasks.missions.options import MissionOptions
from dualcog_tasks.missions.pilots.reference import new_flight
from dualcog_tasks.missions.record import FRAME_SIZE
from dualcog_tasks.missions.scoring.scores import score_flight

Observation = dict[str, Any]
_FARTHEST_M, _MOST_CHARS = 200_000, 20_000


class MissionEnv(gymnasium.Env[Observation, Any]):
    """A Gymnasium environment in which each episode is one mission.

    It takes those options of the Inspect task that choose missions. Each reset draws one of them, or takes
    `options={"mission": n}`. An action is a member of the action space, or else what a model would reply: JSON text, or
    its dictionary. The reward is the flight's `total`, paid when it ends.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012 - Gymnasium's own convention

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        chosen, self.render_mode = MissionOptions.parse(options), render_mode
        self._missions = read_missions(Path(chosen.file)) if chosen.file else chosen.specs()
        self._flight: Flight | None = None
        self.action_space = spaces.Dict(
            {"action": spaces.Discrete(len(ACTIONS)), "value": spaces.Box(-1, 1, (1,), np.float32)}
        )
        self.observation_space = spaces.Dict(
            {
                "image": spaces.Box(0, 255, (*FRAME_SIZE[::-1], 3), np.uint8),
                "pose": spaces.Box(-_FARTHEST_M, _FARTHEST_M, (5,), np.float32),
                "budget": spaces.Box(0, 7200, (2,), np.float32),
                "instruction": spaces.Text(_MOST_CHARS, charset=string.printable),
            }
        )

    @property
    def flight(self) -> Flight:
        """The current episode's flight, with the ground truth that the observation leaves out."""
        if self._flight is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._flight

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a new flight, and return its first observation and info."""
        super().reset(seed=seed)
        mission = briefed(self._missions[(options or {}).get("mission", self.np_random.integers(len(self._missions)))])
        self._flight = new_flight(mission, arena_for(mission.world))
        return self._observed()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Fly one action. Running out of steps or time truncates the episode; `done` and `land` terminate it."""
        is_coded = isinstance(action, dict) and isinstance(action.get("action"), int | np.integer | np.ndarray)
        self.flight.act(self._decoded(int(action["action"]), action["value"]) if is_coded else action)
        observation, info = self._observed()
        if not self.flight.is_over:
            return observation, 0.0, False, False, info
        score, ran_out = score_flight(self.flight.record), self.flight.record.ending.startswith("out of")
        info |= {"scores": score.numbers, "failures": score.failures}
        return observation, float(score.numbers["total"] or 0), not ran_out, ran_out, info

    def render(self) -> Any:
        """Return the camera's RGB picture, or None without a `render_mode`."""
        return self._image() if self.render_mode else None

    def _decoded(self, number: int, value: Array) -> Action:
        """Turn a member of the action space into an action.

        `value` runs from -1 to 1 over the action's range, or over 0 to 20 for a report.
        """
        name, share = ACTIONS[number], (float(np.clip(value, -1, 1).item()) + 1) / 2
        if self.flight.mission.controls == "basic":
            return Action(name, BASIC.get(name, 0))
        least, most = LIMITS.get(name, (0, 0))
        return Action(name, round(20 * share) if name == "report" else least + share * (most - least))

    def _image(self) -> Array:
        return np.ascontiguousarray(self.flight.frame()[..., :3])

    def _observed(self) -> tuple[Observation, dict[str, Any]]:
        now = self.flight.instruments()
        observation = {
            "image": self._image(),
            "pose": np.array([*now.position, now.heading_deg, now.tilt_deg], np.float32),
            "budget": np.array([now.steps_left, now.seconds_left], np.float32).clip(0),
            "instruction": now.instruction.encode("ascii", "backslashreplace").decode()[:_MOST_CHARS],
        }
        info = {"mission": self.flight.mission.id, "instruction": now.instruction, "feedback": now.feedback}
        return observation, info


gymnasium.register("dualcog/Mission-v0", f"{__name__}:MissionEnv")
