"""Make --use_cache resume a run.

Left alone, lmms-eval stores replies only when the last has come, never reads those of an interrupted run, and, where
a run's id repeats (SLURM, torchrun, accelerate), replays its failures as empty answers.
"""

import sqlite3
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from lmms_eval.api.instance import Instance
from lmms_eval.caching.response_cache import ResponseCache
from loguru import logger

from dualcog_tasks._io.files import cache_dir


class Answers:
    """Stores each answer as it arrives: in the run's cache or, if it has none, in memory."""

    def __init__(self, cache: ResponseCache | None) -> None:
        self._cache, self._lock = cache, threading.Lock()
        self._unsaved: dict[tuple[str, int], tuple[Instance, Any]] = {}

    def keep(self, request: Instance, output: Any) -> None:
        """Store one answer. Any thread may call this, and a failure to write is only logged."""
        with self._lock:
            if self._cache is None:
                self._unsaved[request.task_name, request.doc_id] = request, output
                return
            try:
                _store(self._cache, request, output)
            except (OSError, sqlite3.Error) as error:  # if raised, the host would pay for the request again
                logger.warning("dualcog: a reply could not be cached: {}", error)

    def save(self, model: str, model_args: Any, task_dict: dict[Any, Any]) -> str:
        """Make the cache that the run would have left with --use_cache, and give its folder."""
        folder = tempfile.mkdtemp(prefix="run-", dir=cache_dir("replies"))
        cache = ResponseCache.create(folder, model=model, model_args=model_args, task_dict=task_dict)
        for request, output in list(self._unsaved.values()):
            _store(cache, request, output)
        cache.finalize(success=True)
        return folder


def _store(cache: ResponseCache, request: Instance, output: Any) -> None:
    """Write one output to the cache, by passing the request through it to a stand-in model."""
    with patch.object(cache, "_misses", 0), patch.object(cache, "_skipped", 0):  # the host has counted it already
        cache.execute(SimpleNamespace(generate_until=lambda _: [output]), "generate_until", [request])


def resume(cache: ResponseCache) -> None:
    """Merge the answers of interrupted runs into the cache, and leave out their failures."""
    cache.db.close()
    cache.db = sqlite3.connect(cache.db_path, timeout=30, check_same_thread=False)  # replies arrive in threads
    _drop_failures(cache)
    if cache._shared_db is None and (shared := Path(cache._shared_db_path or "")).is_file():
        # The host spells the name in UTF-8, whatever the locale, and goes on without the file.
        cache._shared_db = sqlite3.connect(f"{shared.absolute().as_uri()}?mode=ro&immutable=1", uri=True)
    for shard in Path(cache._run_dir).parent.glob("*/rank_*.db"):
        if str(shard) != cache.db_path and not shard.with_name(".merged").exists():
            try:
                ResponseCache.merge_shards([str(shard)], cache.db_path)
            except sqlite3.Error as error:
                logger.warning("dualcog: {} was left out of the cache: {}", shard, error)
            _drop_failures(cache)
    for marker in (".ready", ".merged"):  # this run may be in the folder of a finished one
        Path(cache._run_dir, marker).unlink(missing_ok=True)
    look_up = cache._lookup
    cache._lookup = lambda key: look_up(key) or None  # the shared file, which is read-only, may hold failures too


def _drop_failures(cache: ResponseCache) -> None:
    """Delete the empty replies, which are failures. The host stores them only when it replays its audit log."""
    cache.db.execute("DELETE FROM responses WHERE response = ?", ('""',))
    cache.db.commit()
