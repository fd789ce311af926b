"""Choose a quiz's items. Related ones are avoided, because a person remembers earlier items and a model does not."""

from collections import Counter
from collections.abc import Sequence
from itertools import cycle

from dualcog_tasks.data.item import Item
from dualcog_tasks.run.drawing import seeded_key


def draw_subset(items: Sequence[Item], count: int, seed: int) -> list[Item]:
    """Return up to `count` items, in the order in which they are asked. A larger count only adds to the end.

    The tasks take turns, so a quiz that stops early is still balanced. Each task takes the item that shares least with
    those already drawn. Ties go to the least used landmark, and then to a seeded random order.
    """
    by_task: dict[str, list[Item]] = {}
    for item in sorted(items, key=lambda item: seeded_key(seed, item.id)):
        by_task.setdefault(item.task, []).append(item)
    links = {item.id: _links(item) for item in items}
    used_links: set[tuple[str, str]] = set()
    landmarks: Counter[str] = Counter()
    drawn: list[Item] = []
    turns = cycle(sorted(by_task, key=lambda task: seeded_key(seed, task)))
    while len(drawn) < min(count, len(items)):
        if left := by_task[next(turns)]:
            costs = [(len(links[item.id] & used_links), landmarks[item.cluster]) for item in left]
            drawn.append(item := left.pop(costs.index(min(costs))))
            used_links |= links[item.id]
            landmarks[item.cluster] += 1
    return drawn


def _links(item: Item) -> set[tuple[str, str]]:
    """Return what the item may share with others of its landmark: a pair, its pictures, or a clip."""
    return {(item.cluster, link) for link in (item.pair, item.media_sha256, item.video_sha256) if link}
