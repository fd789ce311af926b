"""What stands for a seeded mission until it is needed. This module needs no world."""

from collections.abc import Sequence
from dataclasses import dataclass

from dualcog_sim.seeds import stratified
from dualcog_tasks.missions.families import FAMILIES
from dualcog_tasks.missions.mission import TOWNS, World

CONDITIONS = ("day", "night", "fog", "wind", "noise", "no_fly", "change")


@dataclass(frozen=True, slots=True)
class MissionSpec:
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
        town = self.number % TOWNS
        return self.scene or World(town=f"mission-s{self.seed}-{town}", setting="rural" if town % 2 else "urban")


def spec_for(family: str, seed: int, number: int, conditions: Sequence[str], scene: World | None = None) -> MissionSpec:
    """Without `conditions`, each mission is dealt one. The reference mission is then by day, as it is defined."""
    possible = [name for name in conditions or CONDITIONS if name not in FAMILIES[family].excluded_conditions]
    if not conditions:
        possible = [FAMILIES[family].default_condition or stratified(possible, number, seed, family, "conditions")]
    chosen = tuple(name for name in CONDITIONS if name in possible and name != "day")
    return MissionSpec(family, seed, number, chosen or ("day",), scene)
