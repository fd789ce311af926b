"""Read one of our datasets. Items are held in memory; media are read when they are asked for."""

import os
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dualcog_tasks._io.files import cache_dir, cache_key
from dualcog_tasks.data.item import Item, Media
from dualcog_tasks.datasets import rows
from dualcog_tasks.datasets.card import Card
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.tasks import TASKS

_KEPT_GROUPS = 12  # of about a megabyte each


class StoredDataset:
    """The items of `tasks` and `splits` in a dataset's folder. Damaged files and rows go to `problems`."""

    def __init__(
        self, folder: Path, card: Card, tasks: Collection[str], problems: Problems, splits: Collection[str] = ("test",)
    ) -> None:
        self.items: list[Item] = []
        self._files: dict[Path, pq.ParquetFile] = {}  # kept open, so that a re-import cannot disturb a run
        self._places: dict[str, tuple[Path, int, int]] = {}
        # A report reads pictures out of order. Groups with clips are large, and are read in order.
        self._groups = {False: lru_cache(_KEPT_GROUPS)(self._read_group), True: lru_cache(1)(self._read_group)}
        self._lock = threading.Lock()
        for shard in card.shards:
            if shard.task in tasks and shard.split in splits:
                with problems.collect(), _naming_damage(folder / shard.path):
                    self._read_shard(folder / shard.path, shard.task, problems)

    def media(self, item: Item, *, video: bool = True) -> Media:
        """Read an item's images and, unless `video` is false, its clip. Threads may call this at once."""
        path, group, row = self._places[item.id]
        with_clip = video and TASKS[item.task].medium == "video"
        with self._lock, _naming_damage(path):
            return rows.media_from_row(self._groups[with_clip](path, group, with_clip).slice(row, 1).to_pylist()[0])

    def _read_group(self, path: Path, group: int, with_clips: bool) -> pa.Table:
        return self._files[path].read_row_group(group, rows.MEDIA_COLUMNS[: 1 + with_clips], use_threads=False)

    def check_media(self, items: Sequence[Item], problems: Problems) -> None:
        """Compare the media in these items' data files with their checksums, and add damage to `problems`.

        A file that has passed before and has not changed since is skipped.
        """
        for path, task in dict.fromkeys((self._places[item.id][0], item.task) for item in items):
            if is_marked_intact(path, task):
                continue
            held = (item for item in self.items if item.task == task and self._places[item.id][0] == path)
            if damaged := ", ".join(item.id for item in held if not self._is_intact(item)):
                problems.append(f"{path}: the media of {damaged} are corrupt; import or build the dataset again")
            else:
                mark_intact(path, task)

    def _is_intact(self, item: Item) -> bool:
        try:
            return rows.media_sha256(self.media(item)) == item.media_sha256
        except InputError:
            return False

    def _read_shard(self, path: Path, task: str, problems: Problems) -> None:
        """Read the items of one task from a data file."""
        source = pa.OSFile(os.fsencode(path))  # as text, a name fails in a locale that cannot spell it
        file = self._files[path] = pq.ParquetFile(source, page_checksum_verification=True, pre_buffer=False)
        columns = [name for name in file.schema_arrow.names if name not in rows.MEDIA_COLUMNS]
        places = [(g, r) for g in range(file.num_row_groups) for r in range(file.metadata.row_group(g).num_rows)]
        table = file.read(columns, use_threads=False)
        for number, (row, place) in enumerate(zip(table.to_pylist(), places, strict=True), 1):
            if row.get("task") != task and row.get("task") in TASKS:
                continue
            with problems.collect(f"{path}, row {number}"):
                item = rows.item_from_row(row)
                if item.id in self._places:
                    raise InputError(f"duplicate id {item.id}")
                self._places[item.id] = (path, *place)
                self.items.append(item)


def _marker(path: Path, task: str) -> Path:
    """Return the cache file whose existence says that a task's media in the data file, as it is now, are intact."""
    facts = path.stat()
    return cache_dir("checked") / cache_key(path.resolve(), task, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)


def mark_intact(path: Path, task: str) -> None:
    """Record that a task's media in a data file match their checksums, so that they are not checked again."""
    with suppress(OSError):  # without a cache, the check is only repeated
        _marker(path, task).touch()


def is_marked_intact(path: Path, task: str) -> bool:
    with suppress(OSError):
        return _marker(path, task).exists()
    return False


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    """Turn the errors of a missing or corrupt Parquet file into an InputError that names it."""
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{path}: missing file; import or build the dataset again") from error
    except (OSError, pa.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"{path}: corrupt file ({' '.join(str(error).split())})") from error
