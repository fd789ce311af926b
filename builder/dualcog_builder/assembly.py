"""The last stage: join each landmark's items to its rendered files, and write the dataset."""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from dualcog_builder.checkpoints import read_files
from dualcog_builder.provenance import write_landmarks
from dualcog_builder.questions import draft_items
from dualcog_builder.recipes import Recipe
from dualcog_builder.records import Flight, Landmark
from dualcog_builder.sites import Candidate
from dualcog_tasks.data.card import Card, Origin
from dualcog_tasks.data.item import Item, Media
from dualcog_tasks.data.rows import with_media_facts
from dualcog_tasks.data.writer import write_dataset
from dualcog_tasks.errors import Problems
from dualcog_tasks.parallel import map_with_progress


def assemble(
    out: Path, recipe: Recipe, found: Mapping[Candidate, Landmark], archives: Mapping[Candidate, Path], origin: Origin
) -> Card:
    flights: dict[str, list[Flight]] = defaultdict(list)
    for landmark in found.values():
        flights[landmark.scene] += landmark.flights
    drafts = {
        draft.item.id: (candidate, draft)
        for candidate, landmark in found.items()
        for draft in draft_items(landmark, recipe, flights[landmark.scene])
    }

    def media(item: Item) -> Media:
        candidate, draft = drafts[item.id]
        clip = read_files(archives[candidate], [draft.clip])[0] if draft.clip else None
        return Media(read_files(archives[candidate], draft.images), clip)

    problems, items = Problems(), [draft.item for _, draft in drafts.values()]
    finished = map_with_progress(lambda item: with_media_facts(item, media(item)), items, "Checksums", problems)
    problems.check()
    splits = defaultdict(list)
    for item in finished.values():
        splits[drafts[item.id][0].split].append(item)
    return write_dataset(out, splits, media, origin, {"landmarks": partial(write_landmarks, found, archives)})
