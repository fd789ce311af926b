"""Check what is to be exported, and stream it through one format's writer."""

import hashlib
import json
import logging
import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dualcog_tasks._io.documents import located
from dualcog_tasks._io.files import check_writable
from dualcog_tasks._io.progress import progress
from dualcog_tasks.data.item import DEFAULT_FRAMES
from dualcog_tasks.datasets import rows
from dualcog_tasks.datasets.loading import data_name, find_dataset, load_in_parts
from dualcog_tasks.errors import InputError
from dualcog_tasks.export import sharegpt, trl
from dualcog_tasks.export.example import COLUMNS, Example
from dualcog_tasks.export.folder import EXPORT_FORMAT, RECORD, FormatName, check_replaceable, replacing
from dualcog_tasks.run.evaluation import request_for
from dualcog_tasks.tasks import RELEASE_SCENES, TASKS

logger = logging.getLogger(__name__)
_WRITERS = {"trl": trl.write, "sharegpt": sharegpt.write}
_THREADS = min(8, os.cpu_count() or 1)  # they decode clips
_AHEAD = 4 * _THREADS


def export_split(
    data: str | None,
    out: Path,
    format_name: FormatName = "trl",
    *,
    split: str = "train",
    tasks: Collection[str] = (),
    frames: int | None = None,
    against: Sequence[str] = (),
    allow_test: bool = False,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Write one split of `data` to `out` as training data, and return the record that is saved with it.

    The record holds the items' counts, their scenes, and the scenes that they share with test data.
    """
    if split == "test" and not allow_test:
        raise InputError("a model trained on a test split can no longer be measured on it; to go on, pass --allow-test")
    if unknown := [task for task in tasks if task not in TASKS]:
        raise InputError(f"--task {unknown[0]}: no such task; choose from {', '.join(TASKS)}")
    name, frames = data_name(data), frames or DEFAULT_FRAMES
    check_writable(out)
    counts, scenes, digest = _survey(name, tasks, split)
    check_replaceable(out, name, format_name, overwrite)
    record = {
        "format": EXPORT_FORMAT,
        "package": version("dualcog_tasks"),
        "layout": format_name,
        "data": name,
        "digest": digest,
        "split": split,
        "frames": frames,
        "items": counts,
        "scenes": sorted(scenes),
        "shared_scenes": _shared_scenes(scenes, name, against),
    }
    write_export(out, _examples(name, counts, split, frames), record)
    return record


def write_export(out: Path, examples: Iterator[Example], record: dict[str, Any]) -> None:
    """Replace `out` with the examples, in the record's layout, and the record."""
    with replacing(out) as temporary:
        _WRITERS[record["layout"]](temporary, examples, record)
        (temporary / RECORD).write_text(json.dumps(record, indent=1), encoding="utf-8")


def _survey(name: str, tasks: Collection[str], split: str) -> tuple[dict[str, int], set[str], str]:
    """Return the number of items of each task, their scenes and their digest. An empty selection is refused."""
    counts, scenes, digest = Counter[str](), set[str](), hashlib.sha256()
    for part in load_in_parts(name, tasks or TASKS, split, media=False):
        counts.update(item.task for item in part.items)
        scenes.update(item.scene for item in part.items)
        digest.update(rows.digest(part.items).encode())
    missing = [task for task in tasks if task not in counts]
    if missing and counts:
        raise InputError(f"{name}: its {split} split has no {', '.join(missing)} items")
    if not counts:
        advice = " Make one with `dualcog build --train-landmarks N`. A test split needs --split test --allow-test."
        raise InputError(f"{name}: has no {split} split{' of those tasks' * bool(tasks)}.{advice * (split == 'train')}")
    return dict(counts), scenes, digest.hexdigest()[:12]


def _shared_scenes(scenes: set[str], name: str, against: Sequence[str]) -> dict[str, list[str]]:
    """Return which of `scenes` are also in each test split, and warn of them, as they would inflate scores.

    It checks the exported dataset itself, those in `against`, the official release and the default data.
    """
    tested = {other: _test_scenes(other) for other in (name, *map(data_name, against), "official")}
    try:
        if (default := data_name()) not in tested:
            tested[default] = _test_scenes(default)
    except InputError as error:
        logger.warning("The default data was not checked for shared scenes: %s", error)
    shared = {other: sorted(scenes & theirs) for other, theirs in tested.items() if theirs}
    for other, names in shared.items():
        if names:
            logger.warning(
                "%d of the %d scenes are in the test split of %s, so scores on it will be inflated: %s",
                *(len(names), len(scenes), other, ", ".join(names)),
            )
    return shared


def _test_scenes(name: str) -> set[str]:
    if name == "official":
        return set(RELEASE_SCENES)
    found = find_dataset(name, (), "test")
    if found and all(shard.split == "test" for shard in found[1].shards):
        return set(found[1].scenes)  # without fetching its files
    return {item.scene for part in load_in_parts(name, TASKS, "test", media=False) for item in part.items}


def _examples(name: str, counts: dict[str, int], split: str, frames: int) -> Iterator[Example]:
    """Yield each item with the request that evaluation would send. Threads decode the clips a little ahead."""
    with ThreadPoolExecutor(_THREADS) as pool, progress("Exporting", sum(counts.values())) as advance:
        for part in load_in_parts(name, counts, split):
            for start in range(0, len(part.items), _AHEAD):
                items = part.items[start : start + _AHEAD]
                requests = [pool.submit(request_for, item, part, frames) for item in items]
                for item, request in zip(items, requests, strict=True):
                    with located(f"{name}, item {item.id}"):
                        row = rows.item_to_row(item)
                        yield Example(request.result(), {column: row[column] for column in COLUMNS})
                    advance()
