"""The files of a release, wherever they lie: in a folder, on the Hub, or in archives in either."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from dualcog_tasks.datasets.archives import Archive, archive_of
from dualcog_tasks.errors import Problems


class Files(Protocol):
    """A list of files that can be fetched by name: a local folder, or a repository on the Hub."""

    names: list[str]

    def fetch(self, names: Sequence[str], problems: Problems) -> dict[str, Path]: ...


class LocalFiles:
    """The files under `root`, or only those of `names`."""

    def __init__(self, root: Path, names: Iterable[str] | None = None) -> None:
        self.root = root
        self.names = sorted(_walk(root) if names is None else names)

    def fetch(self, names: Sequence[str], problems: Problems) -> dict[str, Path]:
        return {name: self.root / name for name in names}


def _walk(root: Path) -> Iterator[str]:
    """Yield the relative path of each file under `root`. Links are followed, as large trees often span disks."""
    for folder, subfolders, files in os.walk(root, followlinks=True):
        here = Path(folder)
        subfolders[:] = [
            name
            for name in subfolders
            if not name.startswith(".") and not here.resolve().is_relative_to((here / name).resolve())
        ]
        yield from ((here / name).relative_to(root).as_posix() for name in files)


def split_path(path: str) -> list[str]:
    """Split a path at either kind of slash, and drop empty parts and "."."""
    return [segment for segment in path.replace("\\", "/").split("/") if segment not in ("", ".")]


class Release:
    """The files of a release as one list of names. An opened archive appears as a folder named after it."""

    def __init__(self, files: Files, scratch: Path) -> None:
        self._files, self._scratch = files, scratch
        self._members: dict[str, tuple[Archive, str]] = {}
        self.loose_names: list[str] = []
        self.closed_archives: dict[str, list[str]] = defaultdict(list)  # with the pieces of each
        for name in files.names:
            if archive := archive_of(name):
                self.closed_archives[archive[0]].append(name)
            else:
                self.loose_names.append(name)
        self.names = list(self.loose_names)

    def open_archive(self, name: str, problems: Problems) -> None:
        """Fetch an archive and add its members to `names`, without extracting them."""
        pieces = self.closed_archives.pop(name)
        pieces = [name] if name in pieces else pieces
        paths = self._files.fetch(pieces, problems)
        if len(paths) < len(pieces):
            return
        folder = split_path(found[1] if (found := archive_of(name)) else name)
        archive = Archive(name, [paths[piece] for piece in pieces], self._scratch)
        with problems.collect():
            for member in archive.members():
                segments = split_path(member)
                if ".." in segments:
                    problems.append(f"{name}: the member {member!r} points outside the archive")
                    continue
                inner = "/".join(folder + (segments[1:] if segments[:1] == folder[-1:] else segments))
                self._members[inner] = archive, member
        self.names = list(dict.fromkeys([*self.loose_names, *self._members]))

    def fetch(self, names: Iterable[str], problems: Problems) -> dict[str, Path]:
        """Return the local path of each named file, downloaded or extracted if needed. Failures go to `problems`."""
        loose: list[str] = []
        packed: dict[Archive, dict[str, str]] = defaultdict(dict)
        for name in dict.fromkeys(names):
            if name in self._members:
                archive, member = self._members[name]
                packed[archive][member] = name
            else:
                loose.append(name)
        paths = self._files.fetch(loose, problems)
        for archive, wanted in packed.items():
            paths |= {wanted[member]: path for member, path in archive.extract(wanted, problems).items()}
        return paths
