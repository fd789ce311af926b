"""Run slow jobs on all cores, with a progress bar."""

import os
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from rich.console import Console
from rich.progress import track

from dualcog_tasks.errors import Problems

Job = TypeVar("Job", bound=Hashable)
Result = TypeVar("Result")


def map_with_progress(
    work: Callable[[Job], Result], jobs: Iterable[Job], title: str, problems: Problems, threads: int = 0
) -> dict[Job, Result]:
    """Do each distinct job once. One that meets bad input joins `problems` and has no result.

    Threads are enough, because Pillow, PyAV and hashlib release the interpreter lock.
    """
    console = Console(stderr=True)
    results: dict[Job, Result] = {}
    pool = ThreadPoolExecutor(threads or os.cpu_count())
    try:
        futures = {job: pool.submit(work, job) for job in dict.fromkeys(jobs)}
        quiet = len(futures) < 2
        for job, future in track(futures.items(), title, console=console, disable=quiet):
            with problems.collect():
                results[job] = future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return results
