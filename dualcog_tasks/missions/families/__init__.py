"""The list of mission families. Each is a module of this package that defines `FAMILY`.

None of them imports the sim extra, so options can be checked and logs scored without it.
"""

from collections import ChainMap
from importlib import import_module

from dualcog_tasks.missions.family import Family

# A run takes the families in this order, so add a new one at the end.
_NAMES = ("search", "navigate", "avoid", "report", "inspect", "patrol", "land", "track", "river")
_VARIANTS = ("visual_patrol", "visual_avoid")
_OF_TEAMS = ("area_search", "inspections", "two_sides", "hand_over")


def _families(names: tuple[str, ...]) -> dict[str, Family]:
    return {name: import_module(f"{__name__}.{name}").FAMILY for name in names}


FAMILIES = _families(_NAMES)
"""The families that the `mission` task flies by default."""
VARIANTS = _families(_VARIANTS)
"""Families for one drone that are flown only if they are asked for."""
TEAM_FAMILIES = _families(_OF_TEAMS)
ALL_FAMILIES = ChainMap(TEAM_FAMILIES, VARIANTS, FAMILIES)


def family_metrics() -> list[str]:
    """Return the names of the metrics that any family defines for itself."""
    return list(dict.fromkeys(name for family in ALL_FAMILIES.values() for name in family.metrics))
