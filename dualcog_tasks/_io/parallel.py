"""Run slow jobs on all cores, with a progress bar."""

import os
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from dualcog_tasks._io.progress import tracked
from dualcog_tasks.errors import Problems

Job = TypeVar("Job", bound=Hashable)
Result = TypeVar("Result")


def map_with_progress(
    work: Callable[[Job], Result], jobs: Iterable[Job], title: str, problems: Problems, threads: int = 0
) -> dict[Job, Result]:
    """Call `work` once on each distinct job, in threads, and return the results by job.

    A job that raises an InputError has no result, and its error is added to `problems`. Threads are enough, because
    Pillow, PyAV and hashlib release the interpreter lock.
    """
    results: dict[Job, Result] = {}
    pool = ThreadPoolExecutor(threads or os.cpu_count())
    try:
        futures = {job: pool.submit(work, job) for job in dict.fromkeys(jobs)}
        for job, future in tracked(futures.items(), title):
            with problems.collect():
                results[job] = future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return results
