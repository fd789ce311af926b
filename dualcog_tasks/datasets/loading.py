"""Load items from whatever the `data` option names."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dualcog_tasks._io.files import cache_dir, cache_key
from dualcog_tasks.data.item import Item, Media, Size
from dualcog_tasks.data.pictures import encoding_inputs, sent_size
from dualcog_tasks.datasets import rows
from dualcog_tasks.datasets.archives import pieces_of
from dualcog_tasks.datasets.card import CARD, FORMAT_VERSION, Card, read_card
from dualcog_tasks.datasets.hub import OFFICIAL_REPO, OFFICIAL_REVISION, HubFiles
from dualcog_tasks.datasets.quizzed import KEPT_FOLDER
from dualcog_tasks.datasets.reader import StoredDataset
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.tasks import TASKS

DEFAULT_FOLDER = "uav-dualcog"
SAMPLE_FOLDER = Path(__file__).parents[1] / "data" / "sample"
_HUB_ID = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>.+))?")
_HOW_TO_IMPORT = (
    "Run `dualcog import official` (or `dualcog import FOLDER_OR_ARCHIVE`) here to make ./uav-dualcog, "
    "or name your data with DUALCOG_DATA or the `data` option."
)

Select = Callable[[Sequence[Item]], Sequence[Item]]


@dataclass(frozen=True, slots=True)
class Data:
    """Loaded items, with the name of their source and access to their media."""

    name: str
    items: Sequence[Item]
    _stored: StoredDataset | None = None
    digest: str | None = None  # of the whole dataset, where a card gives it
    _full_sizes: Mapping[str, tuple[Size, ...]] = field(default_factory=dict)  # as stored, in a full-size import

    @property
    def warnings(self) -> list[str]:
        """The warnings to show with any score on this data."""
        if (folder := Path(self.name).parent).name == KEPT_FOLDER:
            return [f"The items are those of {self.name}, an earlier version of {folder.parent}."]
        sample = "This is the built-in sample, a few generated items. Its scores are not the leaderboard's."
        return [f"{sample} {_HOW_TO_IMPORT}"] if self.name == "sample" else []

    def stored_sizes(self, item: Item) -> tuple[Size, ...]:
        return self._full_sizes.get(item.id, item.question.image_sizes)

    def items_at(self, longest: int | None) -> Sequence[Item]:
        """The items, with their images' sizes as they are sent if no side may exceed `longest`."""
        return [_sized(item, self.stored_sizes(item), longest) for item in self.items] if longest else self.items

    def with_media(self, task: str) -> "Data":
        """One task's items with their media checked, which are loaded again only if they must be."""
        if self._stored is None:
            return load_data(self.name, [task])
        items, problems = [item for item in self.items if item.task == task], Problems()
        self._stored.check_media(items, problems)
        problems.check()
        return replace(self, items=items)

    def media(self, item: Item, *, video: bool = True) -> Media:
        """Return an item's images and, unless `video` is false, its clip."""
        if self._stored is None:
            raise InputError(f"{self.name}: was loaded without its media")
        return self._stored.media(item, video=video)


def _sized(item: Item, stored: Sequence[Size], longest: int | None) -> Item:
    return replace(item, question=replace(item.question, image_sizes=tuple(sent_size(s, longest) for s in stored)))


def data_name(data: str | None = None) -> str:
    """Resolve the `data` option to "sample", "official", a Hub id or an absolute path.

    Without `data`, it takes DUALCOG_DATA, then ./uav-dualcog, and then the built-in sample.
    """
    data = data or os.environ.get("DUALCOG_DATA") or (DEFAULT_FOLDER if Path(DEFAULT_FOLDER).exists() else "sample")
    if data == "sample":
        return data
    if data in ("official", OFFICIAL_REPO):
        return "official"
    path = Path(data).expanduser()
    if path.exists():
        return os.path.abspath(path)  # noqa: PTH100 - links stay as the user named them
    if _HUB_ID.fullmatch(data) and not path.parent.exists():
        return data
    raise InputError(f"data={data}: no such file or folder. {_HOW_TO_IMPORT}")


def load_data(
    data: str | None = None,
    tasks: Collection[str] = TASKS,
    *,
    media: bool = True,
    select: Select = list,
    split: str = "test",
) -> Data:
    """Load the items of `tasks` from a dataset, a Hub id, or a release in the official layout.

    `select` is given all those items, and returns the ones to keep. With `media`, every image and clip is checked
    first, so that a run does not fail halfway.
    """
    name = data_name(data)
    if found := find_dataset(name, tasks, split):
        return _load_stored(name, *found, tasks, split, media, select)
    return _load_release(name, tasks, media, select) if split == "test" else Data(name, [])


def load_in_parts(name: str, tasks: Collection[str], split: str, *, media: bool = True) -> Iterator[Data]:
    """Yield a split one shard at a time, so that memory stays flat. A release has a test split only."""
    if found := find_dataset(name, tasks, split):
        folder, card = found
        for shard in card.shards:
            if shard.task in tasks and shard.split == split:
                yield _load_stored(name, folder, replace(card, shards=(shard,)), tasks, split, media, list)
    elif split == "test":
        yield _load_release(name, tasks, media, list)


def find_dataset(name: str, tasks: Collection[str], split: str) -> tuple[Path, Card] | None:
    """Return the folder and card of a dualcog dataset, downloaded if needed, or None for the official layout."""
    if name == "official":
        return None
    folder = SAMPLE_FOLDER if name == "sample" else Path(name)
    if not folder.is_absolute():
        folder = _download(name, tasks, split)
    if card := read_card(folder):
        return folder, card
    if next(folder.glob("data/*/*.parquet"), None) and not (folder / "task_pipeline_data").exists():
        raise InputError(f"{folder / CARD}: missing, or not a dualcog card; import or build the dataset again")
    return None


def _load_stored(
    name: str, folder: Path, card: Card, tasks: Collection[str], split: str, media: bool, select: Select
) -> Data:
    problems = Problems()
    stored = StoredDataset(folder, card, tasks, problems, [split])
    if not stored.items:
        problems.check()
    items = _selected(stored.items, select, problems)
    if media:
        stored.check_media(items or stored.items, problems)
    problems.check()
    sizes = {item.id: item.question.image_sizes for item in items if card.full_size}
    items = [_sized(item, sizes[item.id], None) for item in items] if sizes else items
    return Data(name, items, stored, card.digest, sizes)


def _selected(items: Sequence[Item], select: Select, problems: Problems) -> Sequence[Item]:
    """Return the items that `select` keeps. If it refuses, return none and add its error to `problems`."""
    with problems.collect():
        return select(items)
    return []


def _download(hub_id: str, tasks: Collection[str], split: str) -> Path:
    """Download a Hub dataset's card and the files of `tasks` and `split`, and return their folder."""
    problems = Problems()
    repo, _, revision = hub_id.partition("@")
    try:
        hub = HubFiles(repo, revision or None)
    except InputError as error:
        raise InputError(f"data={hub_id}: no such folder here, and {error}") from error
    readme = hub.fetch([CARD], problems) if CARD in hub.names else {}
    problems.check()
    if not readme or not (card := read_card(readme[CARD].parent)):
        raise InputError(f"{hub_id}: is not a dualcog dataset; download it and run `dualcog import FOLDER`")
    paths = (shard.path for shard in card.shards if shard.task in tasks and shard.split == split)
    hub.fetch(list(dict.fromkeys(paths)), problems)
    problems.check()
    return readme[CARD].parent


def _load_release(name: str, tasks: Collection[str], media: bool, select: Select) -> Data:
    """Load a release in the official layout, by importing it into the cache.

    It is imported again whenever its files, the selected items or the encoding of images change.
    """
    from dualcog_tasks.datasets.importer import import_entries  # slow to import, and a dataset needs neither
    from dualcog_tasks.datasets.official import open_source

    problems = Problems()
    with open_source(name) as source:
        entries = source.entries(tasks, problems)
        if not entries:
            problems.check()
        items = _selected([entry.item for entry in entries], select, problems)
        if media and problems and not items and source.local:
            source.media(entries, problems)  # to name the missing files too
        ids = {item.id for item in items}
        entries = [entry for entry in entries if entry.item.id in ids]
        if not media or not items:
            problems.check()
            return Data(name, source.with_image_sizes(entries))
        files = source.media(entries, problems) if source.local else None
        state = OFFICIAL_REVISION if source.remote else _file_states(Path(name), files)
        folder = cache_dir("imports") / cache_key(rows.digest(items), name, state, encoding_inputs(), FORMAT_VERSION)
        card = None if problems else read_card(folder)
        card = card or import_entries(source, entries, files or source.media(entries, problems), folder, problems)
    stored = StoredDataset(folder, card, tasks, problems)
    stored.check_media(stored.items, problems)
    if problems:
        raise InputError(*problems, f"{folder}: delete this cached copy of {name}, and it will be made again")
    return Data(name, stored.items, stored)


def _file_states(source: Path, files: Mapping[str, list[tuple[str, Path]]] | None) -> list[object]:
    """Return the size and time of each media file, or without `files` of each piece of the archive at `source`.

    An archive cannot change file by file, so it need not be unpacked to tell.
    """
    paths = [path for of_item in files.values() for _, path in of_item] if files else pieces_of(source) or [source]
    return [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()]
