"""The interface through which each kind of lmms-eval model is asked our requests."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lmms_eval.api.instance import Instance, unwrap_generation_output

from dualcog_tasks.data.item import Item, Question
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.messages import Request
from dualcog_tasks.run.modes import RequestPlan
from dualcog_tasks.run.servers import Server
from dualcog_tasks.run.switches import SwitchRow
from dualcog_tasks.scorers.reply import Reply

_TASK = "uav_dualcog"


@dataclass(frozen=True, slots=True)
class Query:
    """One item to ask, with lmms-eval's request for it and the settings to send."""

    instance: Instance
    evaluation: Evaluation
    item: Item
    plan: RequestPlan
    preface: str  # what the mode and the user put before the system prompt
    generation: Mapping[str, Any]  # the task's generation_kwargs, with the user's merged in
    keep: Callable[[Reply], None]  # caches an answer at once

    @property
    def question(self) -> Question:
        return self.evaluation.posed(self.item)

    def request(self) -> Request:
        """Build the item's request, with the preface before its system prompt."""
        request = self.evaluation.request(self.item)
        return replace(request, system=self.preface + request.system)


class Answerer:
    """Gets replies to our queries from one kind of model."""

    server: Server
    rows: Sequence[SwitchRow] = ()  # the thinking switch that the model's own chat template shows
    family = ""
    facts: Mapping[str, Any] = {}  # stored with the results, such as a digest of the weights

    def check(self, query: Query) -> None:
        """Raise InputError if the model would not get the whole of this request."""
        if query.evaluation.sends_native_video:
            self.server.check_takes_video(query.plan.model)

    def ask(self, queries: Sequence[Query], *, is_last: bool) -> list[Reply]:
        """Return one reply for each query, in order. `is_last` says that no further call will follow."""
        raise NotImplementedError


def generate(
    model: Any, queries: Sequence[Query], texts: Sequence[str], content: Callable[[int], list[Any]]
) -> list[tuple[Any, Any]]:
    """Run the host's `model` on the queries, and return the text and token counts of each.

    `content(i)` gives the messages of query i or, for one of lmms-eval's "simple" models, its pictures. All queries
    pass as documents of one task, because many classes look up a whole batch in the task of its first request.
    """
    model.task_dict[_TASK] = {"test": range(len(queries))}
    instances = []
    for place, (query, text) in enumerate(zip(queries, texts, strict=True)):
        middle = (dict(query.generation), content) if model.is_simple else (content, dict(query.generation))
        instances.append(instance := copy.copy(query.instance))
        instance.arguments = (text, *middle, place, _TASK, "test")
    outputs = type(model).generate_until(model, instances)  # the class's method: ours has replaced the object's
    if len(outputs) != len(queries):
        raise InputError(f"the model gave {len(outputs)} replies to {len(queries)} requests")
    return [(None, None) if output is None else unwrap_generation_output(output) for output in outputs]
