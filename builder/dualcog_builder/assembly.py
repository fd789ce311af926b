"""The last stage: join each landmark's items to its rendered files, and write the dataset."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dualcog_builder.entries import Entry
from dualcog_builder.landmark_table import withheld_path, write_landmarks
from dualcog_builder.questions import Draft, draft_items
from dualcog_builder.recipes import Recipe
from dualcog_builder.records import Flight
from dualcog_tasks._io.files import atomic_file
from dualcog_tasks._io.parallel import map_with_progress
from dualcog_tasks.data.item import Item, Media
from dualcog_tasks.datasets.card import Card, Origin
from dualcog_tasks.datasets.rows import with_media_facts
from dualcog_tasks.datasets.writer import write_dataset
from dualcog_tasks.errors import InputError, Problems


def assemble(out: Path, recipe: Recipe, entries: Sequence[Entry], origin: Origin) -> Card:
    offered = _drafts(recipe, entries)
    drafts = {draft.item.id: (entry, draft) for entry, draft in offered if entry.rejected.isdisjoint(draft.parts)}
    approved = sum(draft.name in entry.approved for entry, draft in drafts.values())
    review = origin.details["review"] | {"items_approved": approved, "items_rejected": len(offered) - len(drafts)}
    if withheld := [entry for entry in entries if entry.is_withheld]:
        with atomic_file(withheld_path(out)) as file:
            write_landmarks(withheld, file)
    if not drafts:
        reasons = Counter("dropped in review" if e.verdict == "drop" else f"wait because {e.doubt}" for e in withheld)
        causes = "; ".join(f"{count} {reason}" for reason, count in reasons.items()) or "all items were rejected"
        raise InputError(
            f"{out}: no dataset was written, as no landmark is ready ({causes}). Run `dualcog review {out}`."
        )

    def media(item: Item) -> Media:
        entry, draft = drafts[item.id]
        return Media(entry.files(draft.images), entry.files([draft.clip])[0] if draft.clip else None)

    problems, items = Problems(), [draft.item for _, draft in drafts.values()]
    finished = map_with_progress(lambda item: with_media_facts(item, media(item)), items, "Checksums", problems)
    problems.check()
    splits = defaultdict(list)
    for item in finished.values():
        splits[drafts[item.id][0].split].append(item)
    table = partial(write_landmarks, [entry for entry in entries if not entry.is_withheld])
    origin = replace(origin, details=origin.details | {"review": review})
    card = write_dataset(out, splits, media, origin, {"landmarks": table})
    if not withheld:
        withheld_path(out).unlink(missing_ok=True)
    return card


def _drafts(recipe: Recipe, entries: Sequence[Entry]) -> list[tuple[Entry, Draft]]:
    # Withheld landmarks lend their flights too, so that dropping one changes no other's options.
    flights: dict[str, list[Flight]] = defaultdict(list)
    for entry in entries:
        flights[entry.landmark.scene] += entry.landmark.flights
    ready = [entry for entry in entries if not entry.is_withheld]
    return [
        (entry, draft)
        for entry in ready
        for draft in draft_items(entry.landmark, recipe, flights[entry.landmark.scene])
    ]
