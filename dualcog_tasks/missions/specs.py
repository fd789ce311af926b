"""Specs of seeded missions. They need no world, so a run can list its missions before it builds any town."""

from collections.abc import Sequence
from dataclasses import dataclass

from dualcog_sim.seeds import stratified
from dualcog_tasks.missions.families import FAMILIES
from dualcog_tasks.missions.mission import TOWNS, World

CONDITIONS = ("day", "night", "fog", "wind", "noise", "no_fly", "change")


@dataclass(frozen=True, slots=True)
class MissionSpec:
    """All that determines one seeded mission. `generation.make_mission` turns it into the mission."""

    family: str
    seed: int
    number: int  # within its family
    conditions: tuple[str, ...]
    scene: World | None = None

    @property
    def id(self) -> str:
        return f"{self.family}-s{self.seed}-{self.number}-{'+'.join(self.conditions)}"

    @property
    def world(self) -> World:
        """The user's scene, or else one of the seed's towns, which are urban and rural in turn."""
        town = self.number % TOWNS
        return self.scene or World(town=f"mission-s{self.seed}-{town}", setting="rural" if town % 2 else "urban")


def spec_for(family: str, seed: int, number: int, conditions: Sequence[str], scene: World | None = None) -> MissionSpec:
    """Return the spec of a family's mission, with those of the `conditions` that the family can have.

    Without `conditions` it gets one: the family's default, or else the next in a shuffled cycle of all that it can
    have.
    """
    possible = [name for name in conditions or CONDITIONS if name not in FAMILIES[family].excluded_conditions]
    if not conditions:
        possible = [FAMILIES[family].default_condition or stratified(possible, number, seed, family, "conditions")]
    chosen = tuple(name for name in CONDITIONS if name in possible and name != "day")
    return MissionSpec(family, seed, number, chosen or ("day",), scene)
