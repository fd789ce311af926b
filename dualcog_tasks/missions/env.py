"""Missions as a Gymnasium environment. Importing this registers it as `dualcog/Mission-v0`."""

from pathlib import Path
from typing import Any

import gymnasium

from dualcog_tasks.missions.episodes import (
    Episodes,
    Observation,
    Reward,
    act,
    action_space,
    image_of,
    observation_space,
    observed,
)
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.options import MissionOptions


class MissionEnv(gymnasium.Env[Observation, Any]):
    """A Gymnasium environment in which each episode is one mission.

    It takes those options of the Inspect task that choose missions. Each reset draws one of them, or takes
    `options={"mission": n}`. An action is a member of the action space, or else what a model would reply: JSON text, or
    its dictionary. The reward is the flight's `total`, paid when it ends or, with `reward="dense"`, as it changes.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012 - Gymnasium's own convention

    def __init__(self, render_mode: str | None = None, reward: Reward = "sparse", **options: Any) -> None:
        self._episodes, self.render_mode = Episodes(MissionOptions.parse(options), reward), render_mode
        self.action_space, self.observation_space = action_space(), observation_space()

    @property
    def flight(self) -> Flight:
        """The current episode's flight, with the ground truth that the observation leaves out."""
        if self._episodes.flight is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._episodes.flight

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start a new flight, and return its first observation and info."""
        super().reset(seed=seed)
        drawn = self.np_random.integers(len(self._episodes.missions))
        return observed(self._episodes.start((options or {}).get("mission", drawn)))

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Fly one action. Running out of steps or time truncates the episode; any other ending terminates it."""
        act(self.flight, action)
        (observation, info), (reward, terminated, truncated, scores) = (
            observed(self.flight),
            self._episodes.outcome(self.flight),
        )
        return observation, reward, terminated, truncated, info | scores

    def render(self) -> Any:
        """Return the camera's RGB picture, or None without a `render_mode`."""
        return image_of(self.flight) if self.render_mode else None

    def save(self, folder: str | Path, pilot: str = "policy", epoch: int = 1) -> Path:
        """Write the flight into a folder that `dualcog score` and `dualcog report` read, and return its file."""
        return self._episodes.save(self.flight, folder, pilot, epoch)


gymnasium.register("dualcog/Mission-v0", f"{__name__}:MissionEnv")
