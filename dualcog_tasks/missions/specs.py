"""Specs of seeded missions. They need no world, so a run can list its missions before it builds any town."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dualcog_sim.seeds import stratified
from dualcog_tasks.missions.families import ALL_FAMILIES
from dualcog_tasks.missions.mission import TOWNS, World

CONDITIONS = ("day", "night", "fog", "wind", "noise", "no_fly", "change")
"""The conditions that one drone's missions go through by default."""
TEAM_CONDITIONS = ("day", "night", "fog", "wind", "noise", "failure")
ALL_CONDITIONS = (*CONDITIONS, "late_fog", "dusk", "wind_turn", "position_loss", "late_no_fly", "failure")


@dataclass(frozen=True, slots=True)
class MissionSpec:
    """All that determines one seeded mission. `generation.make_mission` turns it into the mission."""

    family: str
    seed: int
    number: int  # within its family
    conditions: tuple[str, ...]
    scene: World | None = None
    drones: int = 1
    settings: tuple[tuple[str, Any], ...] = ()  # of the run, for `Mission.adjusted`
    towns: str = "mission"  # how their names begin, which seeds them

    @property
    def id(self) -> str:
        return f"{self.family}-s{self.seed}-{self.number}-{'+'.join(self.conditions)}"

    @property
    def world(self) -> World:
        """The user's scene, or else one of the seed's towns, which are urban and rural in turn."""
        town = self.number * (1 + ALL_FAMILIES[self.family].is_urban) % TOWNS
        return self.scene or World(town=f"{self.towns}-s{self.seed}-{town}", setting="rural" if town % 2 else "urban")


def spec_for(
    family: str, seed: int, number: int, conditions: Sequence[str], scene: World | None = None, drones: int = 1
) -> MissionSpec:
    """Return the spec of a family's mission, with those of the `conditions` that the family can have.

    Without `conditions` it gets one: the family's default, or else the next in a shuffled cycle of all that it can
    have. A team has no `change`, and a `failure` only if it has a drone to spare.
    """
    known = ALL_FAMILIES[family]
    excluded = {*known.excluded_conditions, *["late_no_fly"] * ("no_fly" in known.excluded_conditions)}
    usual = TEAM_CONDITIONS if known.least_drones else CONDITIONS
    possible = [name for name in conditions or usual if name not in excluded]
    if not conditions:
        possible = [known.default_condition or stratified(possible, number, seed, family, "conditions")]
    unfit = {"day", *["change"] * bool(known.least_drones), *["failure"] * (drones <= max(1, known.least_drones))}
    chosen = tuple(name for name in ALL_CONDITIONS if name in possible and name not in unfit)
    return MissionSpec(family, seed, number, chosen or ("day",), scene, drones)
