"""A build: survey candidates until there are enough landmarks, render them, ask the questions, write the dataset."""

import logging
import zipfile
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from dualcog_builder.checkpoints import Checkpoints, checkpoints_for
from dualcog_builder.jobs import VERDICT, Job, code_fingerprint
from dualcog_builder.provenance import LANDMARK_TABLE, origin_of, write_landmarks
from dualcog_builder.questions import Draft, draft_items
from dualcog_builder.recipes import RECIPES
from dualcog_builder.records import Flight, Landmark
from dualcog_builder.settings import Settings
from dualcog_builder.sites import Candidate
from dualcog_tasks.data.card import Card, Origin
from dualcog_tasks.data.item import Item, Media
from dualcog_tasks.data.rows import with_media_facts
from dualcog_tasks.data.writer import check_replaceable, write_dataset
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.parallel import map_with_progress

logger = logging.getLogger(__name__)


def build(
    out: Path,
    settings: Settings,
    sizes: Mapping[str, int],
    workers: AbstractContextManager[Executor],
    *,
    overwrite: bool = False,
) -> Card:
    """`sizes` is the number of landmarks in each split."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; choose another --out")
    if not overwrite:
        check_replaceable(out, Origin("build", ""), ())
    dropped: Counter[str] = Counter()
    with checkpoints_for(out) as checkpoints:
        with workers as executor:
            found: dict[Candidate, Landmark] = {}
            for split, size in sizes.items():
                found |= _find_landmarks(settings, split, size, dropped, checkpoints, executor)
            jobs = [Job(code_fingerprint(), *entry) for entry in found.items()]
            archives = dict(zip(found, checkpoints.run(jobs, executor, "Rendering landmarks"), strict=True))
        return _write(out, settings, found, archives, origin_of(settings, sizes, found, dropped))


def _find_landmarks(
    settings: Settings, split: str, size: int, dropped: Counter[str], checkpoints: Checkpoints, executor: Executor
) -> dict[Candidate, Landmark]:
    """The first `size` candidates that pass. No more are tried than are needed, so the counts of drops repeat too."""
    found: dict[Candidate, Landmark] = {}
    tried, most = 0, 3 * size + 20
    while batch := [Candidate(settings, split, n) for n in range(tried, min(tried + size - len(found), most))]:
        jobs = [Job(code_fingerprint(), candidate) for candidate in batch]
        for candidate, path in zip(
            batch, checkpoints.run(jobs, executor, f"Surveying {split} candidates"), strict=True
        ):
            if isinstance(verdict := VERDICT.validate_json(path.read_bytes()), str):
                dropped[verdict] += 1
            else:
                found[candidate] = verdict
        tried += len(batch)
    if size and not found:
        reasons = "; ".join(f"{count} because {reason}" for reason, count in dropped.most_common())
        raise InputError(f"The {split} split has no landmark: all {tried} candidates were dropped ({reasons}).")
    if len(found) < size:
        logger.warning("The %s split has only %d of the %d landmarks asked for.", split, len(found), size)
    return found


def _write(
    out: Path,
    settings: Settings,
    found: Mapping[Candidate, Landmark],
    archives: Mapping[Candidate, Path],
    origin: Origin,
) -> Card:
    flights: dict[str, list[Flight]] = defaultdict(list)
    for landmark in found.values():
        flights[landmark.scene] += landmark.flights
    drafts: dict[str, tuple[Candidate, Draft]] = {
        draft.item.id: (candidate, draft)
        for candidate, landmark in found.items()
        for draft in draft_items(landmark, RECIPES[settings.recipe], flights[landmark.scene])
    }

    def read(candidate: Candidate, names: Sequence[str]) -> list[bytes]:
        try:
            with zipfile.ZipFile(archives[candidate]) as archive:
                return [archive.read(name) for name in names]
        except zipfile.BadZipFile as error:
            archives[candidate].unlink(missing_ok=True)
            raise InputError(f"{archives[candidate]}: was damaged; run the same command again to remake it") from error

    def media(item: Item) -> Media:
        candidate, draft = drafts[item.id]
        return Media(tuple(read(candidate, draft.images)), read(candidate, [draft.clip])[0] if draft.clip else None)

    problems, splits = Problems(), defaultdict(list)
    items = (draft.item for _, draft in drafts.values())
    for item in map_with_progress(
        lambda item: with_media_facts(item, media(item)), items, "Checksums", problems
    ).values():
        splits[drafts[item.id][0].split].append(item)
    problems.check()
    return write_dataset(out, splits, media, origin, {LANDMARK_TABLE: partial(write_landmarks, found, read)})
