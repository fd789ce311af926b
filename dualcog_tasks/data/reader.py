"""Read one of our datasets. Items are held in memory; media are read when they are asked for."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from dualcog_tasks.data import rows
from dualcog_tasks.data.card import Card
from dualcog_tasks.data.item import Item, Media
from dualcog_tasks.errors import InputError, Problems


class StoredDataset:
    def __init__(self, folder: Path, card: Card, tasks: Collection[str], problems: Problems) -> None:
        self.items: list[Item] = []
        self._files: dict[Path, pq.ParquetFile] = {}  # kept open, so that a re-import cannot disturb a run
        self._places: dict[str, tuple[Path, int, int]] = {}
        self._last_group: tuple[tuple[Path, int], pa.Table] | None = None
        self._lock = threading.Lock()
        for shard in card.shards:
            if shard.task in tasks and shard.split == "test":
                with problems.collect(), _naming_damage(folder / shard.path):
                    self._read_shard(folder / shard.path, problems)

    def media(self, item: Item) -> Media:
        path, group, row = self._places[item.id]
        with self._lock, _naming_damage(path):
            if not self._last_group or self._last_group[0] != (path, group):
                table = self._files[path].read_row_group(group, rows.MEDIA_COLUMNS, use_threads=False)
                self._last_group = (path, group), table
            return rows.media_from_row(self._last_group[1].slice(row, 1).to_pylist()[0])

    def check_media(self, items: Sequence[Item], problems: Problems) -> None:
        damaged = defaultdict(list)
        for item in items:
            try:
                sound = rows.media_sha256(self.media(item)) == item.media_sha256
            except InputError:
                sound = False
            if not sound:
                damaged[self._places[item.id][0]].append(item.id)
        for path, ids in damaged.items():
            problems.append(f"{path}: the media of {', '.join(ids)} are corrupt; import or build the dataset again")

    def _read_shard(self, path: Path, problems: Problems) -> None:
        file = self._files[path] = pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False)
        columns = [name for name in file.schema_arrow.names if name not in rows.MEDIA_COLUMNS]
        places = [(g, r) for g in range(file.num_row_groups) for r in range(file.metadata.row_group(g).num_rows)]
        table = file.read(columns, use_threads=False)
        for number, (row, place) in enumerate(zip(table.to_pylist(), places, strict=True), 1):
            with problems.collect(f"{path}, row {number}"):
                item = rows.item_from_row(row)
                if item.id in self._places:
                    raise InputError(f"duplicate id {item.id}")
                self._places[item.id] = (path, *place)
                self.items.append(item)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(f"{path}: missing file; import or build the dataset again") from error
    except (OSError, pa.ArrowException, UnicodeDecodeError) as error:
        raise InputError(f"{path}: corrupt file ({' '.join(str(error).split())})") from error
