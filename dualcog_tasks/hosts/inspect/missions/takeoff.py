"""The samples of the `mission` task, and the step that opens each one's cockpit before any solver runs."""

import hashlib
from collections.abc import Mapping
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.solver import Generate, Solver, TaskState, solver

from dualcog_tasks.hosts.inspect.calling import Caller
from dualcog_tasks.hosts.inspect.missions.cockpit import Cockpit, in_thread
from dualcog_tasks.missions.arena import arena_for
from dualcog_tasks.missions.files import chosen_missions
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.generation import briefed
from dualcog_tasks.missions.mission import Briefing
from dualcog_tasks.missions.options import MissionOptions
from dualcog_tasks.missions.pilots.reference import new_flight
from dualcog_tasks.missions.record import FLIGHT_KEY, Record, fingerprint
from dualcog_tasks.missions.simulators import arena_with


class Missions:
    """The missions of one run, as Inspect's samples.

    Those in towns are generated when they are flown. Those of a user's file or scene are made at once, so that a fault
    in it is reported before any flight.
    """

    def __init__(self, options: MissionOptions) -> None:
        self._simulator = options.simulator
        missions = chosen_missions(options)
        self._by_id = {mission.id: briefed(mission) if options.scene else mission for mission in missions}
        self._fingerprints = {
            name: fingerprint(mission, arena_for(mission.world).digest if mission.world.scene else "")
            for name, mission in self._by_id.items()
            if isinstance(mission, Briefing)
        }

        if options.simulator:  # a picture of each, so that a simulator's fault is reported before any flight
            for mission in map(briefed, self._by_id.values()):
                Flight(mission, arena_with(mission.world, options.simulator)).frame()

    @property
    def digest(self) -> str | None:
        """A hash of the missions of a user's file or scene. None for towns, whose missions the options determine."""
        listed = str(sorted(self._fingerprints.items()))
        return hashlib.sha256(listed.encode()).hexdigest()[:12] if self._fingerprints else None

    def match(self, metadata: Mapping[str, Any]) -> bool:
        """Whether a finished sample flew the same mission that its id stands for in this run."""
        if not self._fingerprints or FLIGHT_KEY not in metadata:
            return True
        record = Record.from_json(metadata[FLIGHT_KEY])
        return record.fingerprint == self._fingerprints.get(record.mission.id)

    def samples(self) -> list[Sample]:
        return [Sample(f"Mission {one.id}", id=one.id, metadata={"family": one.family}) for one in self._by_id.values()]

    def take_off(self, caller: Caller) -> Solver:
        """Return the set-up solver, which starts a sample's flight and opens its cockpit."""

        def start(mission: Briefing) -> Flight:
            return new_flight(mission, arena_with(mission.world, self._simulator))

        @solver(name="take_off")
        def registered() -> Solver:  # takes no arguments, because Inspect writes a solver's arguments to the log
            async def solve(state: TaskState, generate: Generate) -> TaskState:
                flight = await in_thread(lambda: start(briefed(self._by_id[str(state.sample_id)])))
                Cockpit(flight, state, caller)
                state.messages = [ChatMessageUser(content=flight.instruments().instruction)]
                return state

            return solve

        return registered()
