"""A team's missions as a PettingZoo environment."""

from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import error, spaces
from pettingzoo import ParallelEnv

from dualcog_tasks.missions.episodes import (
    Episodes,
    Observation,
    Reward,
    act,
    action_space,
    observation_space,
    observed,
)
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.options import TeamOptions

Infos = dict[str, dict[str, Any]]


class TeamEnv(ParallelEnv):  # type: ignore[misc]
    """A PettingZoo environment in which each episode is one mission, and all drones share its reward.

    Actions take different times, so a step flies only those of the drones that are `ready`. The others keep their last
    observation, and their actions are ignored. All stay among the `agents` until the last flight has ended.
    """

    metadata = {"name": "dualcog_team_v0", "render_modes": ["rgb_array"]}  # noqa: RUF012 - PettingZoo's own convention

    def __init__(self, render_mode: str | None = None, reward: Reward = "sparse", **options: Any) -> None:
        chosen, self.render_mode = TeamOptions.parse(options), render_mode
        self._episodes, self._rng = Episodes(chosen, reward), np.random.default_rng()
        size = max(len(getattr(mission, "starts", range(chosen.drones))) for mission in self._episodes.missions)
        self.possible_agents, self.agents = [f"drone_{number}" for number in range(1, size + 1)], list[str]()
        self.action_spaces = {agent: action_space() for agent in self.possible_agents}
        self.observation_spaces = {agent: observation_space(ready=spaces.Discrete(2)) for agent in self.possible_agents}
        self._seen: dict[str, tuple[Observation, dict[str, Any]]] = {}

    def action_space(self, agent: str) -> spaces.Dict:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    @property
    def flight(self) -> Flight:
        """The first drone's flight, with the ground truth that the observations leave out. Its `team` has all."""
        if self._episodes.flight is None:
            raise error.ResetNeeded("call reset() first")
        return self._episodes.flight

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        """Start a mission that is drawn at random, or the one of `options={"mission": n}`."""
        self._rng = self._rng if seed is None else np.random.default_rng(seed)
        flight = self._episodes.start((options or {}).get("mission", self._rng.integers(len(self._episodes.missions))))
        self.agents = self.possible_agents[: len(flight.team)]
        return self._observed({})

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Fly the action of each drone that is ready."""
        due = {self.possible_agents[flight.drone]: flight for flight in self.flight.due}
        if not due:
            raise error.ResetNeeded("the mission is over; call reset()")
        if missing := sorted(due.keys() - actions.keys()):
            raise ValueError(f"{missing[0]} is ready, but has no action")
        for agent, flight in due.items():
            act(flight, actions[agent])
        reward, terminated, truncated, scores = self._episodes.outcome(self.flight)
        (observations, infos), agents = self._observed(scores), self.agents
        self.agents = agents if self.flight.due else []
        ends = dict.fromkeys(agents, terminated), dict.fromkeys(agents, truncated)
        return observations, dict.fromkeys(agents, reward), *ends, infos

    def render(self) -> Any:
        """Return the drones' latest pictures side by side, or None without a `render_mode`."""
        drones = self.possible_agents[: len(self.flight.team)]
        return np.hstack([self._seen[agent][0]["image"] for agent in drones]) if self.render_mode else None

    def save(self, folder: str | Path, pilot: str = "policy", epoch: int = 1) -> Path:
        """Write the flight into a folder that `dualcog score` and `dualcog report` read, and return its file."""
        return self._episodes.save(self.flight, folder, pilot, epoch)

    def _observed(self, scores: dict[str, Any]) -> tuple[dict[str, Observation], Infos]:
        fresh = {self.agents[flight.drone]: observed(flight) for flight in self.flight.due or self.flight.team}
        self._seen |= fresh
        ready = set(fresh) if self.flight.due else set()
        observations = {agent: self._seen[agent][0] | {"ready": np.int64(agent in ready)} for agent in self.agents}
        return observations, {agent: self._seen[agent][1] | scores for agent in self.agents}


def parallel_env(**options: Any) -> TeamEnv:
    """Return the environment, for those options of the `team_mission` task that choose missions."""
    return TeamEnv(**options)
