"""Atomic writes, locks and the cache folder."""

import errno
import glob
import hashlib
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from dualcog_tasks.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_TEMPORARY_END = f".{'[0-9a-f]' * 8}.tmp"
_ABANDONED_S = 3600


def _cache_root() -> Path:
    return Path(os.environ.get("DUALCOG_CACHE") or user_cache_path("dualcog")).expanduser()


def cache_dir(name: str) -> Path:
    """Return the cache's folder `name`, creating it if needed. DUALCOG_CACHE says where the cache is."""
    folder = _cache_root() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def cache_key(*inputs: object) -> str:
    """Return a file name that changes when any input does. Each input's `repr` must show its whole value."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]


def clear_cache_leftovers() -> None:
    """Delete the temporary files that killed commands left in the cache. Recent ones may be in use, and stay."""
    for temporary in _cache_root().glob(f"*/.*{_TEMPORARY_END}"):
        with suppress(OSError):
            if temporary.stat().st_mtime < time.time() - _ABANDONED_S:
                temporary.unlink()


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield an empty folder that is deleted afterwards, and delete those that killed commands left.

    It lies in the cache, because the system's temporary folder is often too small for an unpacked archive.
    """
    root = cache_dir("unpacking")
    for other in filter(Path.is_dir, list(root.iterdir())):
        with suppress(OSError), _owning(other):  # a lock's time-out is an OSError
            pass
    with _owning(folder := root / secrets.token_hex(8)):
        folder.mkdir()
        yield folder


def lock_at_once(path: Path) -> AbstractContextManager[object]:
    """Take the lock file `path` for a `with` block, or raise filelock's `Timeout` if anyone holds it."""
    lock = FileLock(path)
    if lock.is_locked:  # lmms-eval makes every lock of its process shared and reentrant
        raise Timeout(lock.lock_file)
    return lock.acquire(blocking=False)


@contextmanager
def _owning(folder: Path) -> Iterator[None]:
    """Lock `folder` for the block, and then delete it. Raises `Timeout` if a running command holds it."""
    with lock_at_once(lock_path := folder.with_suffix(".lock")):
        try:
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):
                lock_path.unlink()


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """Add `path` to the error of a write that finds the disk full. The system's error names no file."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM or error.filename:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error


@contextmanager
def atomic_files() -> Iterator[Callable[[Path], AbstractContextManager[BinaryIO]]]:
    """Yield a function that opens a file for writing, so that several files are replaced together.

    Each is written under a hidden temporary name. They are renamed, in order, only once all are complete.
    """
    temporaries: dict[Path, Path] = {}

    @contextmanager
    def open_file(path: Path) -> Iterator[BinaryIO]:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporaries[temporary := path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")] = path
        with naming_full_disk(path), temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())

    try:
        yield open_file
        for temporary, path in temporaries.items():
            temporary.replace(path)
    finally:
        for temporary in temporaries:
            temporary.unlink(missing_ok=True)


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces `path` only once it is complete."""
    with atomic_files() as open_file, open_file(path) as file:
        yield file


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content`, whole or not at all. Text is written as UTF-8."""
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def check_writable(out: Path) -> None:
    """Refuse, before long work, a folder that cannot be made or written to. For a file, see `prepare_file`."""
    _check_folder(out, out)


def prepare_file(out: Path) -> None:
    """Refuse, before long work, a file that cannot be written. Also delete temporary files that a kill left of it."""
    _check_folder(out.parent, out)
    if out.exists() and not out.is_file():  # a rename would replace a device or a pipe, not write to it
        raise InputError(f"{out}: is not a plain file; choose another file to write")
    for temporary in out.parent.glob(f".{glob.escape(out.name)}{_TEMPORARY_END}"):
        temporary.unlink(missing_ok=True)


def _check_folder(folder: Path, out: Path) -> None:
    """Refuse `out` unless a file can be created in `folder`, or in its nearest parent that exists."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=nearest).close()  # permissions alone do not tell, on network disks or for root
    except OSError as error:
        raise InputError(
            f"{out}: {nearest} is not a folder that can be written to ({error.strerror}); choose another place"
        ) from error


@contextmanager
def naming_interruption(out: Path | None) -> Iterator[None]:
    """On Ctrl-C in the block, say that `out` was not written and exit with status 130."""
    try:
        yield
    except KeyboardInterrupt:
        print(f"error: interrupted before {out} was written" if out else "error: interrupted", file=sys.stderr)
        sys.exit(130)
