"""Executors for jobs: local processes, or a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from dualcog_tasks.errors import InputError

logger = logging.getLogger(__name__)
_RESUME = "Finished work is kept: run the same command again to go on."


@contextmanager
def local_workers(count: int | None) -> Iterator[Executor]:
    """A pool of `count` processes, or of one for each usable core. Any error kills them at once."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count or cores, multiprocessing.get_context("spawn"), initializer=_start_worker)
    try:
        yield pool
    except BaseException as error:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()  # or Ctrl-C would wait for the jobs under way
        if isinstance(error, BrokenProcessPool):
            raise InputError(f"A worker died, perhaps for lack of memory; try fewer --workers. {_RESUME}") from error
        raise
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def cluster_workers(address: str) -> Iterator[Executor]:
    """An executor on the Dask cluster at this address. Its failures become messages that say what to do."""
    from distributed import Client, KilledWorker
    from distributed.comm import get_address_host_port

    try:
        get_address_host_port(address)  # a client that meets a bad address hangs on its way out
    except (ValueError, NotImplementedError) as error:
        raise InputError(f"--scheduler {address}: give it as tcp://HOST:PORT ({error})") from error
    try:
        client = Client(address, set_as_default=False)
    except OSError as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there ({error})") from error
    with client:
        if not client.nthreads():
            logger.warning("%s has no workers yet. Start some with `dask worker %s`.", address, address)
        try:
            yield client.get_executor(pure=False)
        except (KilledWorker, CancelledError) as error:
            raise InputError(f"--scheduler {address}: the cluster lost a job ({error!r}). {_RESUME}") from error
        except ImportError as error:
            raise InputError(f"--scheduler {address}: {error}; install the sim extra on every machine") from error


def _start_worker() -> None:
    """Limit a new worker to one thread, leave Ctrl-C to its parent, and make it exit when the parent does."""
    import dualcog_builder.jobs.job  # noqa: F401 - loads the libraries whose threads are to be limited

    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """Wait for the parent process to end and then exit, so that a killed build leaves no workers behind."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
