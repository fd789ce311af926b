"""Draw some of a task's items in a seeded, stratified way, for the options `subset` and `shots`."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence

from dualcog_tasks.data.item import Item

Stratum = Callable[[Item], str]


def seeded_key(seed: int, name: str) -> bytes:
    """Return a key for a seeded random order. A hash is the same in every version, and for any order of the rows."""
    return hashlib.sha256(f"{seed}/{name}".encode()).digest()


def draw_items(items: Sequence[Item], count: int, seed: int) -> list[Item]:
    """Return `count` of the items, in their own order. A larger count keeps all that a smaller one has.

    Each difficulty gets its share, and within it each scene, category and landmark.
    """
    strata: list[Stratum] = [lambda i: i.difficulty, lambda i: i.scene, lambda i: i.category, lambda i: i.cluster]
    drawn = {item.id for item in stratified(items, strata, seed)[:count]}
    return [item for item in items if item.id in drawn]


def stratified(items: Sequence[Item], strata: Sequence[Stratum], seed: int, place: str = "") -> list[Item]:
    """Order the items so that each beginning of the list holds about its share of each stratum, the first one best.

    `place` names the stratum that the items are in, so that each one takes its turns in another order.
    """
    if not strata or len(items) < 2:
        return sorted(items, key=lambda item: seeded_key(seed, item.id))
    groups = defaultdict(list)
    for item in items:
        groups[f"{place}/{strata[0](item)}"].append(item)
    spaced = []
    for name, members in groups.items():
        # A random start gives the members of a small group the same chance as those of a large one.
        start = int.from_bytes(seeded_key(seed, name)[:6]) / 256**6
        ordered = stratified(members, strata[1:], seed, name)
        spaced += [((start + turn) / len(members), item.id, item) for turn, item in enumerate(ordered)]
    return [item for *_, item in sorted(spaced, key=lambda entry: entry[:2])]
