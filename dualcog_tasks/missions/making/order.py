"""What stands for a seeded mission until it is needed. This module needs no world."""

from collections.abc import Sequence
from dataclasses import dataclass

from dualcog_sim.seeds import stratified
from dualcog_tasks.missions.mission import World

TOWNS = 10
"""Seeded missions take turns in so many towns."""
FAMILIES = ("search", "navigate", "avoid", "report", "inspect", "patrol", "land", "track", "river")
TOWN_FAMILIES = ("report", "track", "river")
CONDITIONS = ("day", "night", "fog", "wind", "noise", "no_fly", "change")
NOT_FOR = {"no_fly": ("river", "track", "avoid", "report", "search", "land"), "change": ("river", "track", "avoid")}
"""Their routes or their timing are fixed, or a zone on the way would point at what is to be found."""


@dataclass(frozen=True, slots=True)
class Order:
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


def order_for(family: str, seed: int, number: int, conditions: Sequence[str], scene: World | None = None) -> Order:
    """Without `conditions`, each mission is dealt one. The reference mission is then by day, as it is defined."""
    possible = [name for name in conditions or CONDITIONS if family not in NOT_FOR.get(name, ())]
    if not conditions:
        possible = ["day" if family == "river" else stratified(possible, number, seed, family, "conditions")]
    return Order(family, seed, number, tuple(sorted(set(possible) - {"day"}, key=CONDITIONS.index)) or ("day",), scene)
