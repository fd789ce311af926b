"""Write a dataset, so that a reader sees the old one whole or the new one whole."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock
from rich.console import Console
from rich.progress import track

from dualcog_tasks.data import rows
from dualcog_tasks.data.card import CARD, Card, Origin, Shard, read_card, render_card
from dualcog_tasks.data.item import Item, Media
from dualcog_tasks.data.reader import mark_sound
from dualcog_tasks.errors import InputError
from dualcog_tasks.files import atomic_file, write_atomically
from dualcog_tasks.tasks import TASKS

_LOCK = ".dualcog.lock"
_OUR_FILE = re.compile(rf"\.?(\w+-[0-9a-f]{{12}}-[0-9a-f]{{8}}-\d{{5}}\.parquet|{CARD}(?=\.))(\.[0-9a-f]{{8}}\.tmp)?")
_SHARD_ITEMS = {"image": 2048, "video": 128}
_ROW_GROUP_BYTES = 1 << 20  # small, because an item is read by reading its whole row group


def is_our_file(path: Path) -> bool:
    """A data file, or the draft of one or of the card."""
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
) -> Card:
    """Write items that know their media (see `rows.with_media_facts`). Files that are not ours are left alone.

    Each of `tables` writes a Parquet file that is kept beside the items.
    """
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; choose another --out")
    items = [item for split in splits.values() for item in split]
    digest = rows.digest(items)
    shards = dict(_shards(splits, digest))
    writers = {f"data/{name}/{name}-{digest}-00000.parquet": write for name, write in (tables or {}).items()}
    card = Card(origin, digest, tuple(sorted({item.scene for item in items})), tuple(shards), tuple(writers))
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / _LOCK):
        new = [out / path for path in card.paths if not (out / path).exists()]
        try:
            for shard, members in track(
                shards.items(), "Writing", console=Console(stderr=True), disable=len(items) < 100
            ):
                _write_shard(out / shard.path, members, media)
                mark_sound(out / shard.path)
            for name, write in writers.items():
                with atomic_file(out / name) as file:
                    write(file)
            text = render_card(card)
        except BaseException:
            for path in new:
                path.unlink(missing_ok=True)
            raise
        write_atomically(out / CARD, text)
        _remove_leftovers(out, {out / path for path in card.paths})
    return card


def _shards(splits: Mapping[str, Sequence[Item]], digest: str) -> Iterator[tuple[Shard, list[Item]]]:
    for split, items in splits.items():
        by_task = defaultdict(list)
        for item in items:
            by_task[item.task].append(item)
        for task, spec in TASKS.items():
            size = _SHARD_ITEMS[spec.medium]
            for number, start in enumerate(range(0, len(by_task[task]), size)):
                members = by_task[task][start : start + size]
                yield (
                    Shard(f"data/{task}/{split}-{digest}-{number:05}.parquet", task, split, len(members)),
                    members,
                )


def _write_shard(path: Path, items: Sequence[Item], media: Callable[[Item], Media]) -> None:
    schema = rows.arrow_schema()
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
    with atomic_file(path) as file, pq.ParquetWriter(file, schema, **options) as writer:
        group: list[dict[str, Any]] = []
        group_bytes = 0
        for item in items:
            files = media(item)
            group.append(rows.item_to_row(item) | rows.media_to_row(files))
            group_bytes += sum(map(len, files.images)) + len(files.video or b"")
            if group_bytes >= _ROW_GROUP_BYTES or item is items[-1]:
                writer.write_table(pa.Table.from_pylist(group, schema))
                group, group_bytes = [], 0


def _remove_leftovers(out: Path, current: Collection[Path]) -> None:
    for path in [*out.glob("data/*/*"), *out.glob(f".{CARD}.*")]:
        if path not in current and is_our_file(path):
            path.unlink()
            if path.parent != out and not any(path.parent.iterdir()):
                path.parent.rmdir()
