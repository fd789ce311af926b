"""Choose the solved examples that the option `shots` puts before each item."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.datasets.rows import digest
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.drawing import seeded_key
from dualcog_tasks.run.options import Options
from dualcog_tasks.run.probes import probed_items


class Examples:
    """The examples of one task, from a train split.

    They depend on nothing but an item's system prompt and landmark. Matching its difficulty would tell of its answer.
    """

    def __init__(self, task: str, options: Options, items: Sequence[Item]) -> None:
        """Load the train split, and raise InputError unless it has enough examples for each of `items`."""
        self._shots, source = options.shots or 0, options.shots_data or options.data
        self.data = load_data(source, [task], media=options.probe != "blind", split="train")
        if not self.data.items:
            raise InputError(
                f"shots={self._shots}: {self.data.name} has no {task} items in a train split. Make one with "
                "`dualcog build --train-landmarks N`, and name it with the option `shots_data`."
            )
        ordered = sorted(self.data.items, key=lambda item: seeded_key(options.draw_seed or 0, item.id))
        self._pool = probed_items(ordered, "open") if options.probe == "open" else ordered
        self._landmarks = {item.cluster for item in ordered}
        self._clips = {item.video_sha256 or item.media_sha256 for item in ordered}
        self._choose = cache(self._chosen)
        self.used = list({example.id: example for item in items for example in self.of(item)}.values())
        self.digest = digest(self.used)

    def of(self, item: Item) -> list[Item]:
        """The examples for an item. None shows its landmark or its media."""
        media = item.video_sha256 or item.media_sha256
        landmark = item.cluster if item.cluster in self._landmarks else None
        return self._choose(item.question.system_prompt, landmark, media if media in self._clips else None)

    def _chosen(self, system: str, landmark: str | None, media: str | None) -> list[Item]:
        """Take examples with this system prompt first, and spread them over the answers and the landmarks."""
        left = [i for i in self._pool if i.cluster != landmark and (i.video_sha256 or i.media_sha256) != media]
        if len(left) < self._shots:
            raise InputError(
                f"shots={self._shots}: the train split of {self.data.name} has only {len(left)} {self._pool[0].task} "
                "items of other landmarks"
            )
        chosen: list[Item] = []
        while len(chosen) < self._shots:
            answers, landmarks = Counter(map(_answer, chosen)), Counter(item.cluster for item in chosen)
            costs = [(i.question.system_prompt != system, answers[_answer(i)], landmarks[i.cluster]) for i in left]
            chosen.append(left.pop(costs.index(min(costs))))
        return chosen


def _answer(item: Item) -> object:
    return frozenset(item.answer.chosen_ids), item.answer.count
