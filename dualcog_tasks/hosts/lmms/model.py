"""Ask an lmms-eval model our requests, in the chosen mode. Requests of other tasks pass untouched."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from lmms_eval.api.instance import GenerationResult, Instance, TokenCounts
from lmms_eval.utils import simple_parse_args_string
from loguru import logger

from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.hosts.lmms.answerer import Answerer, Query
from dualcog_tasks.hosts.lmms.baseline import BuiltIn
from dualcog_tasks.hosts.lmms.cache import Answers
from dualcog_tasks.hosts.lmms.clients import ApiAnswerer, api_answerer
from dualcog_tasks.hosts.lmms.local import LocalAnswerer
from dualcog_tasks.hosts.lmms.replies import Failure, pack
from dualcog_tasks.hosts.lmms.task import DualCogTask
from dualcog_tasks.run import modes
from dualcog_tasks.run.failures import TRIAL_REQUESTS, Trial
from dualcog_tasks.scorers.reply import Reply

_NAME_FIELDS = ("model_version", "pretrained", "model")
_STOCK_SYSTEM_PROMPT = "You are a helpful assistant."


class ModelAdapter:
    """Stands in for a model's `generate_until` during a run, and sends our tasks' requests through its answerer."""

    def __init__(
        self,
        model: Any,
        tasks: Mapping[str, DualCogTask],
        model_args: str | dict[str, Any],
        system_instruction: str | None,
        answers: Answers,
    ) -> None:
        Problems(problem for task in tasks.values() for problem in task.problems).check()
        self._model, self._tasks, self._generate, self._answers = model, tasks, model.generate_until, answers
        self._answerer: Answerer = (
            model.answerer if isinstance(model, BuiltIn) else api_answerer(model) or LocalAnswerer(model)
        )
        self._plan = self._make_plan(
            simple_parse_args_string(model_args) if isinstance(model_args, str) else model_args
        )
        own = [system_instruction, getattr(model, "system_prompt", None)]
        user_text = "".join(f"{text}\n\n" for text in own if text and text != _STOCK_SYSTEM_PROMPT)
        self._preface = user_text + self._plan.switch.system_prefix
        record = self._plan.record() | {"system_message": user_text.strip() or None, **self._answerer.facts}
        warnings = [record["mode_note"], *(warning for task in tasks.values() for warning in task.evaluation.warnings)]
        for warning in filter(None, dict.fromkeys(warnings)):
            logger.warning("{}", warning)
        for task in tasks.values():
            task.meet_model(record, is_chat=not model.is_simple)

    def _make_plan(self, arguments: Mapping[str, Any]) -> modes.RequestPlan:
        """Plan the requests from the model's name, its server, the mode and the user's own flags."""
        model, first = self._model, next(iter(self._tasks.values()))  # options and flags are the same for all tasks
        names = [
            getattr(model, "model_version", None),
            *map(arguments.get, _NAME_FIELDS),
            getattr(model, "model", None),
        ]
        names.append(getattr(getattr(model, "config", None), "name_or_path", None))
        generation = first.config.generation_kwargs
        flags = {
            "max_tokens": generation.get("max_new_tokens") or arguments.get("max_new_tokens"),
            "temperature": generation.get("temperature"),
            "reasoning_effort": generation.get("reasoning_effort") if isinstance(self._answerer, ApiAnswerer) else None,
            "thinking_budget": getattr(model, "thinking_budget", None),
            "enable_thinking": getattr(model, "enable_thinking_kwarg", arguments.get("enable_thinking")),
        }
        return modes.plan_for(
            next((name for name in names if name and isinstance(name, str)), type(model).__name__),
            self._answerer.server,
            first.evaluation.options.mode,
            flags,
            [*first.evaluation.switches, *self._answerer.rows],
            self._answerer.family,
        )

    def generate_until(self, requests: list[Instance]) -> list[Any]:
        """Answer all requests in order: ours through the answerer, and the rest by the model's own method."""
        others = [request for request in requests if request.task_name not in self._tasks]
        ours = [request for request in requests if request.task_name in self._tasks and not self._is_padding(request)]
        answers = {
            True: map(_result, self._ask([self._job(request) for request in ours])),
            False: iter(self._generate(others) if others else ()),
        }
        return ["" if self._is_padding(r) else next(answers[r.task_name in self._tasks]) for r in requests]

    def _is_padding(self, request: Instance) -> bool:
        """Whether the request is a filler that need not be sent.

        lmms-eval adds them to keep the GPUs of several processes in step, and throws their replies away. An API would
        charge for them.
        """
        is_ours = request.task_name in self._tasks and not isinstance(self._answerer, LocalAnswerer)
        return bool(is_ours and request.metadata.get("__padding_only__"))

    def _job(self, request: Instance) -> Query:
        task = self._tasks[request.task_name]
        item, keep = task.item(task.task_docs[request.doc_id]), partial(self._keep, request)
        return Query(request, task.evaluation, item, self._plan, self._preface, task.generation, keep)

    def _keep(self, request: Instance, reply: Reply) -> None:
        if reply.text is not None:
            self._answers.keep(request, pack(reply))

    def _ask(self, queries: Sequence[Query]) -> list[Reply]:
        """Ask all queries, after a trial of each task's first few. It raises InputError if a trial is all refusals.

        The video tasks are tried first, as their requests hold the most pictures.
        """
        places = {
            name: [n for n, query in enumerate(queries) if query.instance.task_name == name] for name in self._tasks
        }
        names = sorted(filter(places.get, places), key=lambda name: self._tasks[name].evaluation.spec.medium != "video")
        for name in names:
            self._answerer.check(queries[places[name][0]])
        replies: dict[int, Reply] = {}
        for name in names:
            task, left = self._tasks[name], places[name]
            # Answers in the cache have passed the trial already. Several processes must stay in step.
            trial = Trial(task.evaluation.settings["frames"], len(left) < len(task.instances))
            for start in range(0, min(len(left), 2 * TRIAL_REQUESTS), TRIAL_REQUESTS):
                if trial.passed or (isinstance(self._answerer, LocalAnswerer) and self._model.world_size > 1):
                    break
                tried = left[start : start + TRIAL_REQUESTS]
                replies |= zip(tried, self._answerer.ask([queries[n] for n in tried], is_last=False), strict=True)
                for place in tried:
                    trial.note(replies[place].error)
                if trial.is_hopeless:
                    raise InputError(f"{name}: {trial.verdict()}")
        if rest := [place for place in range(len(queries)) if place not in replies]:
            replies |= zip(rest, self._answerer.ask([queries[n] for n in rest], is_last=True), strict=True)
        return [replies[place] for place in range(len(queries))]


def _result(reply: Reply) -> Any:
    """A reply as lmms-eval's result. A failure becomes an empty text, which the host does not cache."""
    text = Failure.of(reply.error or "") if reply.text is None else pack(reply)
    return GenerationResult(text, TokenCounts(reply.input_tokens, reply.output_tokens))
