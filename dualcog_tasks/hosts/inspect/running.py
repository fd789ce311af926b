"""The state that all samples of a running task share.

It is kept in a context variable, because one Task object may run several times at once.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import anyio
from inspect_ai.hooks import Hooks, RunEnd, TaskStart, hooks
from inspect_ai.model import GenerateConfig

from dualcog_tasks.run.failures import TRIAL_REQUESTS, Trial


@dataclass(slots=True)
class RunningTask:
    """One run of a task: its generation flags, and whether it should stop."""

    flags: GenerateConfig
    earlier: list[Trial]  # of the tasks that the same command has started with the same model
    trial: Trial = field(default_factory=Trial)
    has_foreign_scores: bool = False  # it took over scores from an earlier log that were earned on other data
    _places: anyio.Semaphore = field(default_factory=lambda: anyio.Semaphore(TRIAL_REQUESTS, fast_acquire=True))

    def verdict(self) -> str | None:
        """The message that says why no more requests are worth sending, or None if they are."""
        shared = [] if self.trial.passed else [t for t in self.earlier if t.is_hopeless and t.holds_for_all_tasks]
        return next((trial.verdict() for trial in (self.trial, *shared) if trial.is_hopeless), None)

    @asynccontextmanager
    async def on_trial(self) -> AsyncIterator[None]:
        """Let only a few requests be under way at a time, until one has been answered."""
        if not self.trial.passed:
            async with self._places:
                if not self.trial.passed:
                    yield
                    return
        yield


running: ContextVar[RunningTask] = ContextVar("dualcog_running")
_trials: dict[tuple[str, str, str], list[Trial]] = {}


@hooks(name="dualcog_running", description="Tells dualcog's tasks the generation flags of their run.")
class StartHook(Hooks):
    """Sets `running` when a task starts."""

    async def on_task_start(self, data: TaskStart) -> None:
        trials = _trials.setdefault((data.run_id, data.spec.model, str(data.spec.model_base_url)), [])
        running.set(task := RunningTask(data.plan.config, trials))
        trials.append(task.trial)

    async def on_run_end(self, data: RunEnd) -> None:
        _trials.clear()
