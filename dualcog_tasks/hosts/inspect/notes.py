"""When one of our tasks ends, print the notes on its scores, and how to retry the requests that failed."""

import logging
import os
import shlex
import sys
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from inspect_ai.hooks import Hooks, RunEnd, TaskEnd, hooks
from inspect_ai.log import EvalLog, read_eval_log_sample_summaries_async

from dualcog_tasks.hosts.inspect.running import running
from dualcog_tasks.run.failures import commonest

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Kept:
    numbers: Mapping[str, float]
    notes: Sequence[str]
    warnings: Sequence[str]


# The hook gets a log without samples, so the metric leaves its notes here, under the numbers that they explain.
_recent: deque[_Kept] = deque(maxlen=64)
_last_lines: list[str] = []


def keep_notes(numbers: Mapping[str, float], notes: Sequence[str], warnings: Sequence[str | None]) -> None:
    """Store the notes on a task's `numbers` for `NotesHook` to print.

    `notes` are logged when the task ends, and `warnings` are among the last lines of the whole run.
    """
    _recent.appendleft(_Kept(numbers, notes, [warning for warning in warnings if warning]))


@hooks(name="dualcog_notes", description="Explains dualcog's scores, and how to retry its failed requests.")
class NotesHook(Hooks):
    """Prints each task's notes when it ends, and at the end of the run the command that retries failed requests."""

    async def on_task_end(self, data: TaskEnd) -> None:
        final, name = _numbers(data.log), data.log.eval.task
        if kept := next((kept for kept in _recent if kept.numbers == final), None):
            for note in kept.notes:
                logger.warning(f"{name}: {note}")
            _last_lines.extend(f"{name}: {warning}" for warning in kept.warnings)
        elif (task := running.get(None)) and (verdict := task.verdict()):
            _last_lines.append(f"{name}: {verdict}")

    async def on_run_end(self, data: RunEnd) -> None:
        while _last_lines:
            _say(_last_lines.pop(0))
        errors, locations = list[str](), []
        for log in filter(_has_failures, data.logs):
            samples = await read_eval_log_sample_summaries_async(log.location)
            if failed := [sample.error for sample in samples if sample.error]:
                errors += failed
                locations.append(log.location)
            if "dualcog" in (log.eval.metadata or {}) and (ids := sorted({str(s.id) for s in samples if s.limit})):
                _say(
                    f"{len(ids)} item(s) of {log.eval.task} hit a limit of Inspect's, which eval-retry leaves alone. "
                    "To ask again for only those, repeat your command for that task with a higher limit and:",
                    shlex.join(["--sample-id", ",".join(ids)]),
                )
        if locations:
            name, folder = os.environ.get("DUALCOG_DATA"), locations[0].rpartition(os.sep)[0] or "."
            _say(f"The commonest error was: {commonest(errors)}")
            _say(
                f"{len(errors)} request(s) failed and count against the model. To ask again for only those:",
                (f"DUALCOG_DATA={shlex.quote(name)} " if name else "")
                + shlex.join(["inspect", "eval-retry", *locations, "--log-dir", folder]),
            )


def _numbers(log: EvalLog) -> dict[str, float]:
    scores = log.results.scores if log.results else ()
    return {name: metric.value for score in scores for name, metric in score.metrics.items()}


def _has_failures(log: EvalLog) -> bool:
    """Whether the log is of our task and has failed requests. A cancelled one does not count: Inspect explains that."""
    ours = log.eval.task.startswith("dualcog_tasks/") and log.status != "cancelled"
    return ours and any(_numbers(log).get(name) for name in ("failed", "failed_requests"))


def _say(*lines: str) -> None:
    """Print a warning to standard error."""
    # Not through the logger, which breaks long lines: the command is there to be copied.
    # Inspect's full-screen display prints what says WARNING after its tables.
    print("WARNING: dualcog:", "\n  ".join(lines), file=sys.stderr)
