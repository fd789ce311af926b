"""The last stage: join each landmark's items to its rendered files, and write the dataset."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from dualcog_builder.landmarks.decisions import item_name
from dualcog_builder.landmarks.records import FlightPlan
from dualcog_builder.landmarks.rendered import RenderedLandmark, twin_name
from dualcog_builder.landmarks.table import withheld_path, write_landmarks
from dualcog_builder.pipeline.questions import PlannedItem, plan_items
from dualcog_builder.planning.recipes import Recipe
from dualcog_tasks._io.files import atomic_file
from dualcog_tasks._io.parallel import map_with_progress
from dualcog_tasks.data.item import RENDERED, Item, Media
from dualcog_tasks.datasets.card import Card, Origin
from dualcog_tasks.datasets.rows import with_media_facts
from dualcog_tasks.datasets.writer import write_dataset
from dualcog_tasks.errors import InputError, Problems

logger = logging.getLogger(__name__)


def assemble(out: Path, recipe: Recipe, entries: Sequence[RenderedLandmark], origin: Origin) -> Card:
    """Write the dataset and return its card.

    Items that were rejected in review are left out. Withheld landmarks go into a table of their own, for the review.
    """
    offered = list(_offered_items(recipe, entries))
    kept = {planned.item.id: (entry, planned) for entry, planned in offered if not _is_rejected(entry, planned)}
    if withheld := [entry for entry in entries if entry.is_withheld]:
        with atomic_file(withheld_path(out)) as file:
            write_landmarks(withheld, file)
    if not kept:
        reasons = Counter("dropped in review" if e.verdict == "drop" else f"wait because {e.doubt}" for e in withheld)
        causes = "; ".join(f"{count} {reason}" for reason, count in reasons.items()) or "all items were rejected"
        problem = f"no dataset was written, as no landmark is ready ({causes})"
        raise InputError(f"{out}: {problem}. Run `dualcog review {out}`.")

    def media(item: Item) -> Media:
        entry, planned = kept[item.id]
        return Media(entry.files(planned.images), entry.files([planned.clip])[0] if planned.clip else None)

    problems, items = Problems(), [planned.item for _, planned in kept.values()]
    finished = map_with_progress(lambda item: with_media_facts(item, media(item)), items, "Checksums", problems)
    problems.check()
    splits = defaultdict(list)
    for item in finished.values():
        splits[kept[item.id][0].split].append(item)
    table = partial(write_landmarks, [entry for entry in entries if not entry.is_withheld])
    approved = _count_approved([(kept[item.id][0], item) for item in finished.values()], out)
    review = origin.details["review"] | {"items_approved": approved, "items_rejected": len(offered) - len(kept)}
    origin = replace(origin, details=origin.details | {"review": review})
    card = write_dataset(out, splits, media, origin, {"landmarks": table}, share_clips=True)
    if not withheld:
        withheld_path(out).unlink(missing_ok=True)
    return card


def _offered_items(
    recipe: Recipe, entries: Sequence[RenderedLandmark]
) -> Iterator[tuple[RenderedLandmark, PlannedItem]]:
    """Yield each item of the landmarks that are not withheld, after its landmark.

    The flights of withheld landmarks supply distractors too, so that dropping one changes no other's options.
    """
    flights = defaultdict[str, list[FlightPlan]](list)
    for entry in entries:
        flights[entry.landmark.scene].extend(entry.landmark.flights)
    for entry in (entry for entry in entries if not entry.is_withheld):
        yield from ((entry, planned) for planned in plan_items(entry.landmark, recipe, flights[entry.landmark.scene]))


def _is_rejected(entry: RenderedLandmark, planned: PlannedItem) -> bool:
    """Whether a reviewer rejected the item, the real item whose twin it is, or the flight that it shows."""
    own = item_name(planned.item)
    names = own, own.removesuffix(f"_{RENDERED}"), planned.clip.removesuffix(twin_name(""))
    return any(entry.review.ruling_on(name, entry.landmark.thing) == "reject" for name in names)


def _count_approved(items: Sequence[tuple[RenderedLandmark, Item]], out: Path) -> int:
    """Count the items that were approved as they are, and warn of rulings on items that now have other pictures."""
    rulings = [
        entry.review.ruling_on(item_name(item), entry.landmark.thing, item.media_sha256)
        for entry, item in items
        if entry.review.rulings.get(item_name(item))
    ]
    if lapsed := rulings.count(""):
        logger.warning("%s: %d items were approved or rejected with other pictures, and are undecided.", out, lapsed)
    return rulings.count("approve")
