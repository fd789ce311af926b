"""The list of mission families. Each is a module of this package that defines `FAMILY`.

None of them imports the sim extra, so options can be checked and logs scored without it.
"""

from importlib import import_module

from dualcog_tasks.missions.family import Family

# A run takes the families in this order, so add a new one at the end.
_NAMES = ("search", "navigate", "avoid", "report", "inspect", "patrol", "land", "track", "river")
FAMILIES: dict[str, Family] = {name: import_module(f"{__name__}.{name}").FAMILY for name in _NAMES}


def family_metrics() -> list[str]:
    """Return the names of the metrics that any family defines for itself."""
    return list(dict.fromkeys(name for family in FAMILIES.values() for name in family.metrics))
