"""Read zip and tar archives. No name from an archive is ever used as a path on disk."""

import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from dualcog_tasks.errors import InputError, Problems

_NAME = re.compile(
    r"(?P<whole>(?P<stem>.+)\.(?:zip|tar|tgz|tar\.gz|tar\.bz2|tar\.xz))(?:\.(?:part[-_.]?)?(?:\d{1,4}|a[a-z]{1,2}))?",
    re.IGNORECASE,
)
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, RuntimeError, KeyError)


def archive_of(name: str) -> tuple[str, str] | None:
    """For an archive or one piece of a split archive: the whole's name, with and without its suffix."""
    match = _NAME.fullmatch(name)
    return (match["whole"], match["stem"]) if match else None


def is_archive(path: Path) -> bool:
    return path.is_file() and path.suffix != ".json" and (archive_of(path.name) is not None or zipfile.is_zipfile(path))


class Archive:
    def __init__(self, name: str, pieces: Sequence[Path], scratch: Path) -> None:
        self.name, self._scratch = name, scratch
        self._path = pieces[0] if len(pieces) == 1 else self._joined(pieces)
        self._is_zip = zipfile.is_zipfile(self._path)

    def members(self) -> list[str]:
        with self._naming_damage(self.name):
            if self._is_zip:
                with zipfile.ZipFile(self._path) as zipped:
                    return [info.filename for info in zipped.infolist() if not info.is_dir()]
            with tarfile.open(self._path) as tarred:
                return [info.name for info in tarred if info.isfile() or info.islnk()]

    def extract(self, members: Collection[str], problems: Problems) -> dict[str, Path]:
        """Copy members to scratch files that have names of our own."""
        paths = {}
        with zipfile.ZipFile(self._path) if self._is_zip else tarfile.open(self._path) as archive:
            # In stored order, because a compressed tar cannot seek backwards.
            stored = archive.namelist() if isinstance(archive, zipfile.ZipFile) else archive.getnames()
            for member in (member for member in stored if member in members):
                with problems.collect(), self._naming_damage(f"{self.name}: {member}"):
                    file = archive.open(member) if isinstance(archive, zipfile.ZipFile) else archive.extractfile(member)
                    if file is None:
                        raise tarfile.ReadError("not a file")
                    with file, self._scratch_file() as copy:
                        shutil.copyfileobj(file, copy)
                    paths[member] = Path(copy.name)
        return paths

    def _scratch_file(self) -> IO[bytes]:
        return tempfile.NamedTemporaryFile(dir=self._scratch, delete=False)

    def _joined(self, pieces: Sequence[Path]) -> Path:
        with self._scratch_file() as whole:
            for piece in pieces:
                with piece.open("rb") as file:
                    shutil.copyfileobj(file, whole)
        return Path(whole.name)

    @staticmethod
    @contextmanager
    def _naming_damage(place: str) -> Iterator[None]:
        try:
            yield
        except (*_DAMAGE, OSError) as error:
            if isinstance(error, OSError) and error.errno:  # the disk's fault, not the archive's
                raise
            cause = str(error).splitlines()[0].rstrip(":") if str(error) else type(error).__name__
            raise InputError(f"{place}: damaged, cut short or not a zip or tar archive ({cause})") from error
