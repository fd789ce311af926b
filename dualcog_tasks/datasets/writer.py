"""Write a dataset atomically: a reader sees either the whole old one or the whole new one."""

import logging
import re
import shutil
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from dualcog_tasks._io.files import atomic_files
from dualcog_tasks._io.progress import tracked
from dualcog_tasks.data.item import Item, Media
from dualcog_tasks.data.pictures import is_full_size
from dualcog_tasks.datasets import rows
from dualcog_tasks.datasets.card import CARD, Card, Origin, Shard, read_card, render_card
from dualcog_tasks.datasets.quizzed import keep_for_quizzes
from dualcog_tasks.datasets.reader import StoredDataset, mark_intact
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.tasks import TASKS

logger = logging.getLogger(__name__)

_LOCK = ".dualcog.lock"
_OUR_FILE = re.compile(rf"\.?(\w+-[0-9a-f]{{12}}-[0-9a-f]{{8}}-\d{{5}}\.parquet|{CARD}(?=\.))(\.[0-9a-f]{{8}}\.tmp)?")
_PER_FILE = {"image": 2048, "video": 128}  # items, counting once those that are stored with one clip
_CLIPS = "clips"  # the folder of the files that the video tasks share
_ROW_GROUP_BYTES = 1 << 20  # small, because an item is read by reading its whole row group


def is_our_file(path: Path) -> bool:
    """Whether `path` is named like one of our data files, or like a temporary copy of one or of the card."""
    return _OUR_FILE.fullmatch(path.name) is not None


def check_replaceable(out: Path, origin: Origin, scenes: Collection[str]) -> None:
    """Refuse to replace a folder that is not ours, or a dataset of another origin."""
    if not out.exists():
        return
    advice = "choose another --out, or pass --overwrite"
    if card := read_card(out):
        # The same release may come as a folder one day and as an archive the next.
        same_release = card.origin.source == origin.source or not set(card.scenes).isdisjoint(scenes)
        if card.origin.kind != origin.kind or not (same_release or origin.kind != "import"):
            raise InputError(
                f"{out}: holds a dataset of another origin ({card.origin.kind} of {card.origin.source}); {advice}"
            )
    elif not out.is_dir() or any(p.is_file() and p.name != _LOCK and not is_our_file(p) for p in out.rglob("*")):
        raise InputError(f"{out}: exists and is not a dualcog dataset; {advice}")


def write_dataset(
    out: Path,
    splits: Mapping[str, Sequence[Item]],
    media: Callable[[Item], Media],
    origin: Origin,
    tables: Mapping[str, Callable[[BinaryIO], None]] | None = None,
    *,
    keep_other_tasks: bool = False,
    share_clips: bool = False,
) -> Card:
    """Write `splits` as a dataset in `out`, and return its card. Files that are not ours are left alone.

    The items must have been through `rows.with_media_facts`. Each of `tables` writes a Parquet file that is kept beside
    the items. With `keep_other_tasks`, the tasks that `out` holds and `splits` lacks stay in the dataset.
    With `share_clips`, the video tasks share their files, and consecutive items with the same clip store it once.
    If a quiz needs the items that are replaced, it warns first and keeps a copy of them.
    """
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; choose another --out")
    is_new = not out.exists()
    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / _LOCK):  # from before the old items are read, so that two imports lose none
            _remove_ours(out, lambda path: path.suffix == ".tmp")  # they may be what fills the disk
            if keep_other_tasks and (old := read_card(out)):
                splits, media, origin = _with_other_tasks(out, old, splits["test"], media, origin)
            keep_for_quizzes(out, splits.get("test", ()))
            card = _write(out, splits, media, origin, tables or {}, share_clips)
            current = {out / path for path in card.paths}
            _remove_ours(out, lambda path: path not in current)
    except BaseException:
        _remove_empty_folders(out)
        if is_new and list(out.iterdir()) in ([], [out / _LOCK]):  # it would be taken for the default data
            shutil.rmtree(out, ignore_errors=True)
        raise
    return card


def _with_other_tasks(
    out: Path, old: Card, items: Sequence[Item], media: Callable[[Item], Media], origin: Origin
) -> tuple[dict[str, list[Item]], Callable[[Item], Media], Origin]:
    """Return the splits, media and origin of a dataset with `items` and the other tasks already in `out`."""
    others = {shard.task for shard in old.shards} - {item.task for item in items}
    problems = Problems()
    stored = StoredDataset(out, old, others, problems)
    stored.check_media(stored.items, problems)
    if problems:
        raise InputError(*problems, f"{out}: its other tasks cannot be kept; import them too, or choose another --out")
    sources = {task: old.origin.details.get("sources", {}).get(task, old.origin.source) for task in sorted(others)}
    if elsewhere := {task: source for task, source in sources.items() if source != origin.source}:
        origin = replace(origin, details=origin.details | {"sources": elsewhere})
        logger.warning("%s: keeps %s from another source than %s.", out, ", ".join(elsewhere), origin.source)
    splits = {"test": [*items, *stored.items]}
    return splits, lambda item: (stored.media if item.task in others else media)(item), origin


def _write(
    out: Path,
    splits: Mapping[str, Sequence[Item]],
    media: Callable[[Item], Media],
    origin: Origin,
    tables: Mapping[str, Callable[[BinaryIO], None]],
    share_clips: bool,
) -> Card:
    """Write the data files and the card under temporary names, and then rename them all."""
    items = [item for split in splits.values() for item in split]
    digest = rows.digest(items)
    files = dict(_data_files(splits, digest, share_clips))
    counts = Counter((split, item.task, path) for (split, path), runs in files.items() for run in runs for item in run)
    shards = [Shard(path, task, split, count) for (split, task, path), count in counts.items()]
    shards.sort(key=lambda shard: (list(splits).index(shard.split), list(TASKS).index(shard.task)))
    writers = {f"data/{name}/{name}-{digest}-00000.parquet": write for name, write in tables.items()}
    full_size = any(is_full_size(size) for item in items for size in item.question.image_sizes)
    card = Card(origin, digest, tuple(sorted({item.scene for item in items})), tuple(shards), tuple(writers), full_size)
    # All are renamed at the end: without a card, `datasets` would load the shards so far as if they were all.
    with atomic_files() as open_file:
        for (_, path), runs in tracked(files.items(), "Writing"):
            with open_file(out / path) as file:
                _write_shard(file, runs, media)
        for name, write in writers.items():
            with open_file(out / name) as file:
                write(file)
        with open_file(out / CARD) as file:
            file.write(render_card(card).encode())
    for shard in shards:
        mark_intact(out / shard.path, shard.task)
    return card


def _data_files(
    splits: Mapping[str, Sequence[Item]], digest: str, share_clips: bool
) -> Iterator[tuple[tuple[str, str], list[list[Item]]]]:
    """Divide the items into data files. Yield each one's split and path, with its items in runs that share a clip."""
    folders = {task: _CLIPS if share_clips and spec.medium == "video" else task for task, spec in TASKS.items()}
    sizes = {folders[task]: _PER_FILE[spec.medium] for task, spec in TASKS.items()}
    for split, items in splits.items():
        for folder, size in sizes.items():
            members = (item for item in items if folders[item.task] == folder)
            runs = [list(run) for _, run in groupby(members, attrgetter("video_sha256" if folder == _CLIPS else "id"))]
            for number, start in enumerate(range(0, len(runs), size)):
                yield (split, f"data/{folder}/{split}-{digest}-{number:05}.parquet"), runs[start : start + size]


def _write_shard(file: BinaryIO, runs: Sequence[Sequence[Item]], media: Callable[[Item], Media]) -> None:
    """Write one data file. No run is split, because Parquet stores equal values once only within a row group."""
    schema = rows.arrow_schema()
    options = {"compression": "none", "write_statistics": False, "write_page_checksum": True}
    with pq.ParquetWriter(file, schema, dictionary_pagesize_limit=1 << 30, **options) as writer:
        group: list[dict[str, Any]] = []
        group_bytes = 0
        for run in runs:
            for item in run:
                files = media(item)
                group.append(rows.item_to_row(item) | rows.media_to_row(files))
                group_bytes += sum(map(len, files.images)) + len(files.video or b"")
            if group_bytes >= _ROW_GROUP_BYTES or run is runs[-1]:
                writer.write_table(pa.Table.from_pylist(group, schema))
                group, group_bytes = [], 0


def _remove_ours(out: Path, is_unwanted: Callable[[Path], bool]) -> None:
    """Delete those of our files in `out` that `is_unwanted` picks, and the folders that this leaves empty."""
    for path in [*out.glob("data/*/*"), *out.glob(f".{CARD}.*")]:
        if is_our_file(path) and is_unwanted(path):
            path.unlink()
    _remove_empty_folders(out)


def _remove_empty_folders(out: Path) -> None:
    for folder in (*(out / "data" / name for name in (*TASKS, _CLIPS, "landmarks")), out / "data"):
        with suppress(OSError):
            folder.rmdir()
