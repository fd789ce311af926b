"""Read zip and tar archives. No name from an archive is ever used as a path on disk."""

import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from dualcog_tasks._io.files import naming_full_disk
from dualcog_tasks._io.limits import ANY_RATIO_BYTES, MAX_ARCHIVE_BYTES, MAX_ARCHIVE_MEMBERS, MAX_ARCHIVE_RATIO
from dualcog_tasks.errors import InputError, Problems

_NAME = re.compile(
    r"(?P<whole>(?P<stem>.+)\.(?:zip|tar|tgz|tar\.gz|tar\.bz2|tar\.xz))(?:\.(?:part[-_.]?)?(?:\d{1,4}|a[a-z]{1,2}))?",
    re.IGNORECASE,
)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError, KeyError)


def archive_of(name: str) -> tuple[str, str] | None:
    """Return an archive's name with and without its suffix, or None if `name` is not an archive's.

    A piece of a split archive gives the name of the whole: "a.tar.gz.001" gives ("a.tar.gz", "a").
    """
    match = _NAME.fullmatch(name)
    return (match["whole"], match["stem"]) if match else None


def pieces_of(path: Path) -> list[Path]:
    """Return the files that make up the archive at `path`, in order. Empty if its name is not an archive's."""
    whole = archive_of(path.name)
    return sorted(piece for piece in path.parent.iterdir() if archive_of(piece.name) == whole) if whole else []


def is_archive(path: Path) -> bool:
    """Whether `path` is a file that is named like an archive, or is a zip under any other name but *.json."""
    return path.is_file() and path.suffix != ".json" and (archive_of(path.name) is not None or zipfile.is_zipfile(path))


def _openers(archive: zipfile.ZipFile | tarfile.TarFile) -> Iterator[tuple[str, Callable[[], IO[bytes] | None]]]:
    """Yield each member's name and a function that opens it, in stored order.

    A compressed tar cannot seek backwards, and to open a member by name would search the whole list each time.
    """
    if isinstance(archive, zipfile.ZipFile):
        return ((info.filename, partial(archive.open, info)) for info in archive.infolist())
    return ((info.name, partial(archive.extractfile, info)) for info in archive.getmembers())


class Archive:
    """A zip or tar archive. The pieces of a split one are first joined into one file in `scratch`."""

    def __init__(self, name: str, pieces: Sequence[Path], scratch: Path) -> None:
        self.name, self._scratch = name, scratch
        self._path = pieces[0] if len(pieces) == 1 else self._joined(pieces)
        self._is_zip = zipfile.is_zipfile(self._path)
        self._packed_bytes = self._path.stat().st_size

    def members(self) -> list[str]:
        """Return the names of the archive's files, or refuse an archive that is past the limits.

        The sizes that it states can be trusted, because neither format unpacks a member past its stated size.
        """
        with self._naming_damage(self.name):
            return self._zip_members() if self._is_zip else self._tar_members()

    def extract(self, members: Collection[str], problems: Problems) -> dict[str, Path]:
        """Copy `members` to scratch files with random names, and return the path of each. Damage goes to `problems`."""
        paths = {}
        with zipfile.ZipFile(self._path) if self._is_zip else tarfile.open(self._path) as archive:
            for member, open_member in _openers(archive):
                if member not in members:
                    continue
                with problems.collect(), self._naming_damage(f"{self.name}: {member}"):
                    if (file := open_member()) is None:
                        raise tarfile.ReadError("not a file")
                    with file, self._scratch_file() as copy:
                        shutil.copyfileobj(file, copy)
                    paths[member] = Path(copy.name)
        return paths

    def _zip_members(self) -> list[str]:
        with zipfile.ZipFile(self._path) as zipped:
            listed = zipped.infolist()
        self._check(len(listed), sum(info.file_size for info in listed))
        return [info.filename for info in listed if not info.is_dir()]

    def _tar_members(self) -> list[str]:
        names, unpacked_bytes = [], 0
        with tarfile.open(self._path) as tarred:
            for count, info in enumerate(tarred, 1):  # to pass a member is to unpack it, so check at each
                unpacked_bytes += info.size
                self._check(count, unpacked_bytes)
                names += [info.name] * (info.isfile() or info.islnk())
        return names

    def _check(self, members: int, unpacked_bytes: int) -> None:
        """Refuse the archive if this many members or unpacked bytes are past a limit."""
        if members > MAX_ARCHIVE_MEMBERS:
            cause = f"has more members than the limit of {MAX_ARCHIVE_MEMBERS:,}"
        elif unpacked_bytes > MAX_ARCHIVE_BYTES:
            cause = f"unpacks to more than the limit of {MAX_ARCHIVE_BYTES / 1e9:g} GB"
        elif unpacked_bytes > max(ANY_RATIO_BYTES, MAX_ARCHIVE_RATIO * self._packed_bytes):
            cause = f"unpacks to more than the limit of {MAX_ARCHIVE_RATIO} times its size"
        else:
            return
        raise InputError(f"{self.name}: {cause}; if you trust it, unpack it and import the folder")

    @contextmanager
    def _scratch_file(self) -> Iterator[IO[bytes]]:
        with naming_full_disk(self._scratch), tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as file:
            yield file

    def _joined(self, pieces: Sequence[Path]) -> Path:
        with self._scratch_file() as whole:
            for piece in pieces:
                with piece.open("rb") as file:
                    shutil.copyfileobj(file, whole)
        return Path(whole.name)

    @staticmethod
    @contextmanager
    def _naming_damage(place: str) -> Iterator[None]:
        """Turn the errors of a damaged archive into an InputError that names `place`."""
        try:
            yield
        except (*_DAMAGE, OSError) as error:
            if isinstance(error, OSError) and error.errno:  # the disk's fault, not the archive's
                raise
            cause = str(error).splitlines()[0].rstrip(":") if str(error) else type(error).__name__
            raise InputError(f"{place}: damaged, cut short or not a zip or tar archive ({cause})") from error
