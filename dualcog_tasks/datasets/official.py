"""Open the official release, or anything in its layout, and get its items and their media."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from PIL import Image

from dualcog_tasks._io.documents import located
from dualcog_tasks._io.files import scratch_folder
from dualcog_tasks.data.item import Item, Size
from dualcog_tasks.data.pictures import sent_size
from dualcog_tasks.datasets.archives import is_archive, pieces_of
from dualcog_tasks.datasets.hub import OFFICIAL_REPO, OFFICIAL_REVISION, HubFiles
from dualcog_tasks.datasets.layout import MediaIndex, find_manifests, may_hold, warn_of_lost_manifests
from dualcog_tasks.datasets.manifest import Entry, read_manifest
from dualcog_tasks.datasets.release import LocalFiles, Release
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.tasks import TASKS

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ReleaseSource:
    """An opened release: finds its manifests and media, and opens only the archives that they need."""

    name: str
    release: Release
    local: bool  # a folder of the user's, whose manifests may point at any file of theirs
    remote: bool = False
    within: str = ""  # only manifests at or under this name count

    def entries(self, tasks: Collection[str], problems: Problems) -> list[Entry]:
        """Read the manifests, and return the entries of `tasks`. Bad rows and duplicates go to `problems`."""
        media = {TASKS[task].medium for task in tasks}
        for archive in list(self.release.closed_archives):
            # Scene data is large and holds no manifest, so it waits until an image in it is needed.
            if may_hold(archive, media) and "scene_data" not in archive and not self._loose_manifests_cover(media):
                self.release.open_archive(archive, problems)
        manifests = self._manifests(media)
        while not manifests and self.release.closed_archives:
            self.release.open_archive(next(iter(self.release.closed_archives)), problems)
            manifests = self._manifests(media)
        if not manifests:
            problems.append(
                f"{self.name}: no manifest found; expected .../image_tasks/manifests/<scene>.latest_manifest.json "
                f"or .../video_tasks/datasets/<scene>.latest_manifest.json for the {' or '.join(sorted(media))} tasks"
            )
        if self.within not in manifests:
            warn_of_lost_manifests(
                (name for name in self.release.names if name.startswith(self.within)), manifests, media
            )
        paths = self.release.fetch(manifests, problems)
        entries = [entry for name in manifests if name in paths for entry in read_manifest(paths[name], name, problems)]
        return [entry for entry in _paired(_unique(entries, problems)) if entry.item.task in tasks]

    def media(self, entries: Sequence[Entry], problems: Problems) -> dict[str, list[tuple[str, Path]]]:
        """Fetch the media, and return the (name, path) of each item's images and then its clip, by item id.

        A file that is missing has the name "", and is listed in `problems`.
        """
        names = self._locate(entries)
        media = {TASKS[entry.item.task].medium for entry in entries}
        for archive in sorted(self.release.closed_archives, key=lambda name: not may_hold(name, media)):
            if all(all(found) for found in names.values()):
                break
            self.release.open_archive(archive, problems)
            names = self._locate(entries)
        users = defaultdict(list)
        for entry in entries:
            for stored, name in zip([*entry.images, *entry.videos[:1]], names[entry.item.id], strict=True):
                if not stored:
                    problems.append(f"{entry.manifest}: sample {entry.item.id} lacks the path of an image or clip")
                elif not name:
                    users[stored, entry.manifest].append(entry.item.id)
        for (stored, manifest), ids in users.items():
            problems.append(f"{stored}: missing file, needed by {', '.join(ids)} of {manifest}")
        if self.remote and problems:  # say so now, not after gigabytes
            return {}
        paths = self.release.fetch((name for found in names.values() for name in found if name), problems)
        return {
            item_id: [(name, paths[name]) if name in paths else ("", Path()) for name in found]
            for item_id, found in names.items()
        }

    def with_image_sizes(self, entries: Sequence[Entry]) -> list[Item]:
        """Return the items with the sizes at which their images are sent, where local files' headers give them."""
        names, loose = self._locate(entries) if self.local else {}, set(self.release.loose_names)

        @cache
        def size(name: str) -> Size:
            if name not in loose and not Path(name).is_absolute():
                raise FileNotFoundError(name)
            with Image.open(self.release.fetch([name], Problems())[name]) as image:
                return sent_size(image.size)

        items = []
        for entry in entries:
            sizes: tuple[Size, ...] = ()
            with suppress(OSError, Image.DecompressionBombError):  # scoring works without the media
                sizes = tuple(map(size, names.get(entry.item.id, [])[: len(entry.images)]))
            items.append(replace(entry.item, question=replace(entry.item.question, image_sizes=sizes)))
        return items

    def _manifests(self, media: Collection[str]) -> list[str]:
        if self.within in self.release.names:
            return [self.within]
        with located(self.name):
            return find_manifests((name for name in self.release.names if name.startswith(self.within)), media)

    def _loose_manifests_cover(self, media: Collection[str]) -> bool:
        """Whether each of `media` has a manifest outside the archives, so that none must be opened."""
        loose = [name for name in self.release.loose_names if name.startswith(self.within)]
        return self.within in loose or all(
            any(f"/{folder}/" in name and name.endswith(".json") for name in loose)
            for folder in ("manifests" if medium == "image" else "datasets" for medium in media)
        )

    def _locate(self, entries: Sequence[Entry]) -> dict[str, list[str]]:
        """Return the names of each item's images and clip, by item id, with "" for a missing file."""
        index = MediaIndex(self.release.names)

        def find(stored: str, manifest: str) -> str:
            if name := stored and index.find(stored, manifest):
                return name
            return stored if self.local and Path(stored).is_absolute() and Path(stored).is_file() else ""

        names = {}
        for entry in entries:
            clips = [find(stored, entry.manifest) for stored in entry.videos]
            if len(clips) > 1 and clips[1] and not clips[0] and not self.release.closed_archives:
                logger.warning("%s is missing; using the full-size %s instead.", *entry.videos)
                clips = clips[1:]
            names[entry.item.id] = [find(stored, entry.manifest) for stored in entry.images] + clips[:1]
        return names


@contextmanager
def open_source(source: str, revision: str | None = None) -> Iterator[ReleaseSource]:
    """Open a release: "official" for the Hub's copy, an archive, a folder in the official layout, or one manifest."""
    if revision and source != "official":
        raise InputError(f"--revision applies to the source 'official', not to {source}")
    path = Path(source).expanduser().absolute()
    with scratch_folder() as scratch:
        if source == "official":
            hub = HubFiles(OFFICIAL_REPO, revision or OFFICIAL_REVISION)
            yield ReleaseSource(f"{OFFICIAL_REPO}@{hub.commit}", Release(hub, scratch), local=False, remote=True)
        elif not path.exists():
            raise InputError(f"{source}: no such file or folder")
        elif is_archive(path):
            pieces = [piece.name for piece in pieces_of(path)]
            release = Release(LocalFiles(path.parent, pieces), scratch)
            if not pieces:
                release.closed_archives[path.name].append(path.name)
            yield ReleaseSource(_name(path), release, local=False)
        else:
            yield _folder_source(path, scratch)


def _name(path: Path) -> str:
    """Return a file's name as text that a card can hold, even if its bytes are not in the locale's encoding."""
    return os.fsencode(path.name).decode(errors="replace") if re.search("[\udc80-\udcff]", path.name) else path.name


def _folder_source(path: Path, scratch: Path) -> ReleaseSource:
    """Open a local folder or manifest. Media are sought from above task_pipeline_data, where stored paths start."""
    tops = [folder.parent for folder in (path, *path.parents) if folder.name == "task_pipeline_data"]
    root = tops[0] if tops else path if path.is_dir() else path.parent
    within = "" if root == path else path.relative_to(root).as_posix() + ("/" if path.is_dir() else "")
    names = None
    if root != path:  # a lone manifest may lie in a home folder, which must not be walked whole
        trees = [tree for tree in ("scene_data", "task_pipeline_data") if (root / tree).is_dir()]
        names = [f"{tree}/{name}" for tree in trees for name in LocalFiles(root / tree).names]
        names += [] if tops else [within]
    return ReleaseSource(_name(path), Release(LocalFiles(root, names), scratch), local=True, within=within)


def _unique(entries: Sequence[Entry], problems: Problems) -> list[Entry]:
    """Return the first entry of each id, and add each duplicate to `problems`."""
    first: dict[str, Entry] = {}
    for entry in entries:
        if (earlier := first.setdefault(entry.item.id, entry)) is not entry:
            also = "" if earlier.manifest == entry.manifest else f" (also in {earlier.manifest})"
            problems.append(f"{entry.manifest}: duplicate sample_id {entry.item.id}{also}")
    return list(first.values())


def _paired(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Pair each landmark's nth self-state image item with its nth environment-state one."""
    seen: dict[tuple[str, str], int] = defaultdict(int)
    for entry in entries:
        item = entry.item
        if pair := TASKS[item.task].pair:
            seen[item.cluster, item.task] += 1
            entry = replace(entry, item=replace(item, pair=f"{item.cluster}/{pair}/{seen[item.cluster, item.task]}"))
        yield entry
