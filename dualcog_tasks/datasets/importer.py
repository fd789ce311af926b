"""Turn a release in the official layout into one of our datasets."""

import logging
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from dualcog_tasks._io.documents import located, read_limited
from dualcog_tasks._io.files import check_writable, clear_cache_leftovers
from dualcog_tasks._io.limits import MAX_CLIP_BYTES
from dualcog_tasks._io.parallel import map_with_progress
from dualcog_tasks.data.frames import sample_frames
from dualcog_tasks.data.item import DEFAULT_FRAMES, Item, Media
from dualcog_tasks.data.pictures import encode_image_file, image_size, is_full_size
from dualcog_tasks.datasets.card import Card, Origin
from dualcog_tasks.datasets.manifest import Entry
from dualcog_tasks.datasets.official import ReleaseSource, open_source
from dualcog_tasks.datasets.rows import with_media_facts
from dualcog_tasks.datasets.writer import check_replaceable, write_dataset
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.tasks import RELEASE_ITEMS_PER_TASK, TASKS

logger = logging.getLogger(__name__)

MediaFiles = dict[str, list[tuple[str, Path]]]


def import_release(
    source: str,
    out: Path,
    *,
    tasks: Collection[str] = (),
    revision: str | None = None,
    overwrite: bool = False,
    full_size: bool = False,
) -> Card:
    """Convert a release into a dataset in `out`, and return its card.

    With `tasks`, only those are imported, and the other tasks already in `out` are kept. With `full_size`, images
    that the protocol would shrink are stored as they are.
    """
    if unknown := [task for task in tasks if task not in TASKS]:
        raise InputError(*(f"unknown task {task!r}; choose from {', '.join(TASKS)}" for task in unknown))
    check_writable(out)
    clear_cache_leftovers()
    problems = Problems()
    with open_source(source, revision) as opened:
        entries = opened.entries(tasks or TASKS, problems)
        counts = {task: sum(entry.item.task == task for entry in entries) for task in tasks or TASKS}
        if not problems and not (all(counts.values()) if tasks else entries):
            absent = ", ".join(task for task, count in counts.items() if not count)
            problems.append(f"{source}: has no items of {absent}")
        origin = Origin("import", opened.name)
        foreign = Problems()
        with foreign.collect():
            check_replaceable(out, origin, {entry.item.scene for entry in entries})
        if not overwrite:
            problems += foreign
        keep = bool(tasks) and not foreign
        files = opened.media(entries, problems)
        card = import_entries(opened, entries, files, out, problems, keep_other_tasks=keep, full_size=full_size)
    for task, count in counts.items():
        if source == "official" and count != RELEASE_ITEMS_PER_TASK:
            logger.warning("%s has %d items; the paper's release has %d.", task, count, RELEASE_ITEMS_PER_TASK)
    return card


def import_entries(
    source: ReleaseSource,
    entries: Sequence[Entry],
    files: MediaFiles,
    out: Path,
    problems: Problems,
    *,
    keep_other_tasks: bool = False,
    full_size: bool = False,
) -> Card:
    """Check and convert every media file, and write the dataset. Nothing is written if there is any problem."""
    problems.extend(
        f"{e.manifest}: sample {e.item.id} has no prompt_text" for e in entries if not e.item.question.prompt
    )
    jobs = {
        entry.item.id: [(*file, position >= len(entry.images)) for position, file in enumerate(files[entry.item.id])]
        for entry in entries
        if entry.item.id in files
    }
    # Items that lack one file are still checked for damage in the others.
    every_job = [job for item_jobs in jobs.values() for job in item_jobs if job[0]]
    ready = map_with_progress(partial(_prepare, full_size=full_size), every_job, "Converting media", problems)
    problems.check()

    def media(item: Item) -> Media:
        images = tuple(ready[job].read_bytes() for job in jobs[item.id] if not job[2])
        return Media(images, next((ready[job].read_bytes() for job in jobs[item.id] if job[2]), None))

    items = [with_media_facts(entry.item, media(entry.item)) for entry in entries]
    return write_dataset(out, {"test": items}, media, Origin("import", source.name), keep_other_tasks=keep_other_tasks)


def _prepare(job: tuple[str, Path, bool], full_size: bool) -> Path:
    """Check one media file, and return the file to store: an image's encoded copy, or the file itself."""
    name, path, is_clip = job
    with located(name):
        if not is_clip:
            encoded = encode_image_file(path)  # which also checks it
            return path if full_size and is_full_size(image_size(path.read_bytes())) else encoded
        if not path.is_file():
            raise InputError("missing file")
        sample_frames(read_limited(path, MAX_CLIP_BYTES, "a clip"), DEFAULT_FRAMES)
    return path
