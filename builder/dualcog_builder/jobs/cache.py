"""Keep finished jobs as files, so that a killed build goes on where it stopped and a rebuild redoes nothing."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from dualcog_builder.jobs.job import BuildJob
from dualcog_tasks._io.files import cache_dir, write_atomically
from dualcog_tasks._io.progress import progress
from dualcog_tasks.errors import InputError

_OWNER = ".out"  # holds the path of the dataset, once there is one


class JobCache:
    """The folder of one build's finished jobs. Each result is a file named by its job's key."""

    def __init__(self, folder: Path) -> None:
        self._folder, self.in_use = folder, set[Path]()

    def keep(self, name: str) -> Path:
        """Return the path for this name in the cache, and mark the file as one that this build uses."""
        self.in_use.add(path := self._folder / name)
        return path

    def run(self, jobs: Sequence[BuildJob], workers: Executor, title: str) -> list[Path]:
        """Run the jobs that have no cached result, and return the file that holds each job's result."""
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
def job_cache_for(out: Path) -> Iterator[JobCache]:
    """Lock and open the cache of the build that writes `out`. If the build succeeds, unused files are deleted."""
    folder = cache_dir("builds") / hashlib.sha256(bytes(out.resolve())).hexdigest()[:16]
    try:
        lock = FileLock(folder.with_suffix(".lock")).acquire(timeout=0)
    except Timeout:
        raise InputError(f"{out}: another build is writing it; wait for that, or choose another --out") from None
    with lock:
        _delete_orphans(folder)
        yield (cache := JobCache(folder))
        write_atomically(cache.keep(_OWNER), bytes(out.resolve()))
        for path in set(folder.iterdir()) - cache.in_use:
            path.unlink()


def _delete_orphans(ours: Path) -> None:
    """Delete the caches of other builds whose datasets have been deleted."""
    for owner in ours.parent.glob(f"*/{_OWNER}"):
        with suppress(OSError):  # also if that build is running
            if owner.parent != ours and not Path(os.fsdecode(owner.read_bytes())).exists():
                with FileLock(owner.parent.with_suffix(".lock"), timeout=0):
                    shutil.rmtree(owner.parent)
