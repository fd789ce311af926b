"""Read the names that people gave: guess what an object is from its name, and tidy typed keys."""

import re
from dataclasses import dataclass
from itertools import pairwise

from dualcog_sim.scene import CATEGORIES

# For each category, the words that are known and the usual length or height of each, in metres.
_SIZES_M: dict[str, dict[str, float]] = {
    "industrial_infrastructure": {"water tower": 16, "crane": 22, "silo": 16, "container": 8, "windmill": 18},
    "transport_infrastructure": {"bridge": 18, "traffic light": 6},
    "public_facility": {"street light": 7, "lamp": 6, "bench": 3, "dumpster": 3, "tent": 6, "kiosk": 5},
    "urban_landscape": {"statue": 8, "fountain": 8, "monument": 10, "sign": 5},
    "vehicle": {
        **{"fire truck": 8, "garbage truck": 8, "ambulance": 6, "taxi": 5, "police": 5, "tractor": 5, "bus": 11},
        **{"truck": 7, "van": 5.5, "sedan": 5, "suv": 5, "car": 5, "helicopter": 12, "plane": 14, "train": 20},
        **{"canoe": 5, "ship": 20, "boat": 11, "watercraft": 11},
    },
    "building": {"church": 26, "tower": 22, "house": 13, "barn": 15, "shed": 6, "building": 15},
    "vegetation": {"tree": 11, "bush": 3},
}
_WORDING = {"police": "police car", "watercraft": "boat", "suv": "SUV"}
_GROUND = {"ground", "terrain", "floor", "road", "street", "pavement", "sidewalk", "grass", "water", "river", "sky"}


@dataclass(frozen=True, slots=True)
class Guess:
    """An object's likely kind and category, and the usual size of that kind."""

    kind: str = "object"
    category: str = "other"
    size_m: float = 8


def guess_from(name: str) -> Guess:
    """Guess from the first known word that the name holds. Without one, the guess is a plain "object"."""
    words = words_of(name)
    joined = {*words, *map("".join, pairwise(words))}
    for category, sizes in _SIZES_M.items():
        for kind, size_m in sizes.items():
            if kind.replace(" ", "") in joined:
                return Guess(_WORDING.get(kind, kind), category, size_m)
    return Guess()


def names_ground(name: str) -> bool:
    """Whether the name speaks of ground, such as a road or grass, and of no known object."""
    return not _GROUND.isdisjoint(words_of(name)) and guess_from(name) == Guess()


def words_of(name: str) -> list[str]:
    """Split a name into lower-case words, at capitals and at anything that is not a letter."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def plain_key(typed: object) -> str:
    """A key or a category as a user typed it, in lower case and with underscores."""
    return str(typed).strip().lower().replace("-", "_").replace(" ", "_")


def plain_category(typed: str) -> str:
    """The official category that a user typed, or "" for none. Raises `ValueError` with the choices for any other."""
    category = plain_key(typed)
    if typed and category not in CATEGORIES:
        raise ValueError(f"choose one of {', '.join(CATEGORIES)}")
    return category
