"""The built-in models, which need no key."""

import threading
from collections.abc import Callable, Sequence

from dualcog_tasks.data.item import Item
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.messages import Request
from dualcog_tasks.tasks import TASKS

BLIND_BASELINES = ("random", "blind")
SIGHTED_BASELINES = ("colour", "salient")
BASELINES = BLIND_BASELINES + SIGHTED_BASELINES


class Guesser:
    """A baseline as a host runs it. It works out all of an evaluation's replies at the first request, in any thread."""

    def __init__(self, name: str) -> None:
        self._name, self._lock = name, threading.Lock()
        self._replies: dict[Evaluation, dict[str, str]] = {}

    def reply(self, evaluation: Evaluation, item: Item) -> str:
        with self._lock:
            if evaluation not in self._replies:
                self._replies[evaluation] = baseline_replies(self._name, evaluation.items, evaluation.request)
        return self._replies[evaluation][item.id]


def baseline_replies(
    name: str, items: Sequence[Item], request: Callable[[Item], Request] | None = None
) -> dict[str, str]:
    """The replies of the baseline `name` to one task's items, by item id.

    A sighted baseline needs `request`, which gives what a model would be sent for an item.
    """
    # scikit-learn is slow to import
    from dualcog_tasks.analysis.baselines.guesses import blind_answers, random_answer

    if name in SIGHTED_BASELINES:
        from dualcog_tasks.analysis.baselines.sighted.answers import glances, sighted_answers

        if request is None:
            raise ValueError(f"dualcog/{name} needs the items' pictures")
        answers = sighted_answers(name, items, glances(items, request, [name]))
    else:
        answers = blind_answers(items) if name == "blind" else list(map(random_answer, items))
    pairs = zip(items, answers, strict=True)
    return {item.id: TASKS[item.task].reply_text(item.question, answer) for item, answer in pairs}
