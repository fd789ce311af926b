"""The built-in models `dualcog_random` and `dualcog_blind`. Their answerers supply the replies."""

from collections.abc import Sequence
from typing import Any, NoReturn

from lmms_eval.api.model import lmms

from dualcog_tasks.analysis.blind.baselines import baseline_replies
from dualcog_tasks.hosts.lmms.answerer import Answerer, Query
from dualcog_tasks.run.servers import Server
from dualcog_tasks.scorers.reply import Reply


class BuiltIn(lmms):  # type: ignore[misc]
    """The base of our own lmms-eval models. They reply through their `answerer`, and refuse other tasks."""

    is_simple = True
    kind: str
    answerer: Answerer

    def generate_until(self, requests: Any) -> NoReturn:
        raise NotImplementedError(f"dualcog_{self.kind} answers the uav_dualcog tasks only.")

    loglikelihood = generate_until_multi_round = generate_until


class _Guesses(Answerer):
    """Answers with the replies of a baseline."""

    server = Server("built-in")

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def ask(self, queries: Sequence[Query], *, is_last: bool) -> list[Reply]:
        texts = {found: baseline_replies(self._kind, found.items) for found in {query.evaluation for query in queries}}
        return [Reply(texts[query.evaluation][query.item.id]) for query in queries]


class Baseline(BuiltIn):
    """A built-in model that never sees the pictures. Its subclasses name the `kind`."""

    def __init__(self, **_: Any) -> None:
        super().__init__()
        self.model_version, self.device, self.answerer = f"dualcog/{self.kind}", "cpu", _Guesses(self.kind)


class Random(Baseline):
    """The model `dualcog_random`, which answers at random."""

    kind = "random"


class Blind(Baseline):
    """The model `dualcog_blind`, which guesses from the text and from other landmarks' answers."""

    kind = "blind"
