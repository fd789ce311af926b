"""Stop a whole task for what shows only once it runs: a model that cannot serve it, or a retry on other data."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSpec
from inspect_ai.model import Model, get_model
from inspect_ai.scorer import SampleScore
from inspect_ai.util import EarlyStop
from pydantic import JsonValue

from dualcog_tasks.datasets.rows import same_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.inspect.refusal import refusing
from dualcog_tasks.hosts.inspect.running import running

_OTHER_INPUTS = {"switches": "the file of `switches`", "prompt": "the file of `prompt`", "examples": "the train split"}


def active_model() -> Model | None:
    """The model under evaluation, or None if it is not yet known, as when a task is made in Python."""
    with suppress(ValueError):
        return get_model()
    return None


class Stopping:
    """Ends a task whose model or data is unfit, through Inspect's `EarlyStopping` protocol.

    An error raised here ends the whole task, whereas a solver's error would count as one wrong answer.
    """

    def __init__(
        self,
        key: str,
        settings: Mapping[str, Any],
        check_model: Callable[[Model], None],
        is_of_this_data: Callable[[Mapping[str, Any]], bool],
    ) -> None:
        """Keep the task's `settings`, which its log stores under `key`, and two checks.

        `check_model` raises for an unfit model. `is_of_this_data` judges a finished sample by its metadata.
        """
        self._key, self._settings = key, settings
        self._check_model, self._is_of_this_data = check_model, is_of_this_data
        self._data = settings.get("data") or settings.get("file") or settings.get("scene")

    def check_model(self) -> None:
        """Refuse an unfit model, if the model is known yet."""
        if model := active_model():
            self._check_model(model)

    async def start_task(self, task: EvalSpec, samples: list[Sample], epochs: int) -> str:
        """Refuse an unfit model, and the retry of a log that was made with other data or files."""
        logged = (task.metadata or {}).get(self._key, self._settings)  # eval-retry copies it from the earlier log
        running.get().trial.frames = self._settings["frames"]
        with refusing():
            self.check_model()
            if not same_data(logged.get("digest") or "", self._settings["digest"] or ""):
                raise InputError(
                    f"the log was made on {logged.get('data', self._data)} (digest {logged['digest']}), but the data "
                    f"is now {self._data} (digest {self._settings['digest']}). "
                    "Retry with the same data, in the same folder and with the same DUALCOG_DATA, or start a new run."
                )
            for name, source in _OTHER_INPUTS.items():
                if logged.get(name) != self._settings.get(name):
                    raise InputError(f"{source} has changed since the log was made; start a new run")
        return "dualcog"

    async def schedule_sample(self, id: str | int, epoch: int) -> EarlyStop | None:
        """Skip the sample if the task has to stop."""
        task = running.get()
        return EarlyStop(id=id, epoch=epoch) if task.has_foreign_scores or task.verdict() else None

    async def complete_sample(self, id: str | int, epoch: int, scores: dict[str, SampleScore]) -> None:
        """Note whether a finished sample was on other data, and whether it was answered.

        An eval set takes over an earlier log's scores by their ids alone. An answer among them passes the trial, too.
        """
        task = running.get()
        for score in scores.values():
            task.has_foreign_scores |= not self._is_of_this_data(score.sample_metadata or {})
            task.trial.passed |= (score.score.metadata or {}).get("status", "failed") != "failed"

    async def complete_task(self) -> dict[str, JsonValue]:
        """Raise the reason why the task was stopped, if it was."""
        task = running.get()
        with refusing():
            if task.has_foreign_scores:
                raise InputError(f"the log was answered on other data than {self._data}; use a new --log-dir")
            if verdict := task.verdict():
                raise InputError(verdict)
        return {}
