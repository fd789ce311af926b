"""The built-in models that are baselines, such as `dualcog_blind`. Their answerers supply the replies."""

from collections.abc import Sequence
from typing import Any, NoReturn

from lmms_eval.api.model import lmms

from dualcog_tasks.analysis.baselines.models import Guesser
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
        self._guesser = Guesser(kind)

    def ask(self, queries: Sequence[Query], *, is_last: bool) -> list[Reply]:
        return [Reply(self._guesser.reply(query.evaluation, query.item)) for query in queries]


class Baseline(BuiltIn):
    """A built-in model that is a baseline. Its subclasses name the `kind`."""

    def __init__(self, **_: Any) -> None:
        super().__init__()
        self.model_version, self.device, self.answerer = f"dualcog/{self.kind}", "cpu", _Guesses(self.kind)


class Random(Baseline):
    """The model `dualcog_random`, which answers at random."""

    kind = "random"


class Blind(Baseline):
    """The model `dualcog_blind`, which guesses from the text and from other landmarks' answers."""

    kind = "blind"


class ColourMatcher(Baseline):
    """The model `dualcog_colour`, which looks for the colours inside the reference picture's red box."""

    kind = "colour"


class Salient(Baseline):
    """The model `dualcog_salient`, which takes the object that stands out most for the landmark."""

    kind = "salient"
