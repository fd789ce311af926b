"""Finished jobs, kept as files, so that a killed build goes on where it stopped and a rebuild redoes nothing."""

import hashlib
import os
import shutil
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from dualcog_builder.jobs import VERDICT, Job
from dualcog_builder.media import DOUBT
from dualcog_builder.records import Landmark
from dualcog_tasks._io.files import cache_dir, write_atomically
from dualcog_tasks._io.progress import progress
from dualcog_tasks.errors import InputError

_OWNER = ".out"  # holds the path of the dataset, once there is one


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self._folder, self._in_use = folder, set[Path]()

    def keep(self, name: str) -> Path:
        self._in_use.add(path := self._folder / name)
        return path

    def forget_the_rest(self) -> None:
        for path in set(self._folder.iterdir()) - self._in_use:
            path.unlink()

    def run(self, jobs: Sequence[Job], workers: Executor, title: str) -> list[Path]:
        """The file that holds each job's result."""
        paths = [self.keep(job.key) for job in jobs]
        todo = [(job, path) for job, path in zip(jobs, paths, strict=True) if not path.exists()]
        todo.sort(key=lambda entry: entry[0].candidate.world_key)  # a worker then makes each world once
        with progress(title, len(jobs), resumed=len(jobs) - len(todo)) as advance:
            pending = {workers.submit(job): path for job, path in todo}
            for future in as_completed(pending):
                write_atomically(pending.pop(future), future.result())
                advance()
        return paths


@contextmanager
def checkpoints_for(out: Path) -> Iterator[Checkpoints]:
    folder = cache_dir("builds") / hashlib.sha256(bytes(out.resolve())).hexdigest()[:16]
    try:
        lock = FileLock(folder.with_suffix(".lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(f"{out}: another build is writing it; wait for that, or choose another --out") from None
    with lock:
        _forget_deleted_builds(folder)
        yield (checkpoints := Checkpoints(folder))
        write_atomically(checkpoints.keep(_OWNER), bytes(out.resolve()))
        checkpoints.forget_the_rest()


def _forget_deleted_builds(ours: Path) -> None:
    for owner in ours.parent.glob(f"*/{_OWNER}"):
        with suppress(OSError):  # also if that build is running
            if owner.parent != ours and not Path(os.fsdecode(owner.read_bytes())).exists():
                with FileLock(owner.parent.with_suffix(".lock"), timeout=0):
                    shutil.rmtree(owner.parent)


def read_verdict(path: Path) -> Landmark | str:
    with _forgetting_damage(path):
        return VERDICT.validate_json(path.read_bytes())


def read_files(path: Path, names: Sequence[str]) -> tuple[bytes, ...]:
    with _forgetting_damage(path), zipfile.ZipFile(path) as archive:
        return tuple(archive.read(name) for name in names)


def read_doubt(path: Path) -> str:
    with _forgetting_damage(path), zipfile.ZipFile(path) as archive:
        return archive.read(DOUBT).decode() if DOUBT in archive.namelist() else ""


@contextmanager
def _forgetting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValidationError, zipfile.BadZipFile, FileNotFoundError) as error:
        path.unlink(missing_ok=True)
        raise InputError(f"{path}: this finished job was damaged; run the same command again to redo it") from error
