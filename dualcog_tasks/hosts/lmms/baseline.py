"""The built-in models `dualcog_random` and `dualcog_blind`. Their back ends supply the replies."""

from collections.abc import Sequence
from typing import Any, NoReturn

from lmms_eval.api.model import lmms

from dualcog_tasks.analysis.blind.baselines import baseline_replies
from dualcog_tasks.hosts.lmms.backend import Backend, Job
from dualcog_tasks.run.servers import Server
from dualcog_tasks.scorers.reply import Reply


class BuiltIn(lmms):  # type: ignore[misc]
    is_simple = True
    kind: str
    backend: Backend

    def generate_until(self, requests: Any) -> NoReturn:
        raise NotImplementedError(f"dualcog_{self.kind} answers the uav_dualcog tasks only.")

    loglikelihood = generate_until_multi_round = generate_until


class _Guesses(Backend):
    server = Server("built-in")

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def ask(self, jobs: Sequence[Job], *, is_last: bool) -> list[Reply]:
        texts = {found: baseline_replies(self._kind, found.items) for found in {job.evaluation for job in jobs}}
        return [Reply(texts[job.evaluation][job.item.id]) for job in jobs]


class Baseline(BuiltIn):
    def __init__(self, **_: Any) -> None:
        super().__init__()
        self.model_version, self.device, self.backend = f"dualcog/{self.kind}", "cpu", _Guesses(self.kind)


class Random(Baseline):
    kind = "random"


class Blind(Baseline):
    kind = "blind"
