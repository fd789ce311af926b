"""Wrap lmms-eval's `evaluate`, the one place where tasks, model and results meet."""

from collections.abc import Iterator
from functools import wraps
from typing import Any
from unittest.mock import patch

from lmms_eval import evaluator
from loguru import logger

from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.lmms.model import ModelAdapter
from dualcog_tasks.hosts.lmms.task import METRIC, PREFIX, DualCogTask
from dualcog_tasks.scorers.scoring import ItemScore
from dualcog_tasks.scorers.summary import flatten, group_estimates, task_estimates


def hook_evaluator() -> None:
    evaluate = evaluator.evaluate
    if hasattr(evaluate, "__dualcog__"):
        return

    @wraps(evaluate)
    def with_our_tasks(lm: Any, task_dict: dict[Any, Any], **options: Any) -> Any:
        tasks = {task.config.task: task for task in _leaves(task_dict) if isinstance(task, DualCogTask)}
        if not tasks:
            return evaluate(lm=lm, task_dict=task_dict, **options)
        try:
            adapter = ModelAdapter(lm, tasks, getattr(options.get("cli_args"), "model_args", ""))
        except InputError as error:
            raise SystemExit(f"dualcog: {error}") from None  # after any other exception lmms-eval exits with 0
        with patch.object(lm, "generate_until", adapter.generate_until):
            results = evaluate(lm=lm, task_dict=task_dict, **options)
        if results is not None:  # None in all processes but the first
            _fill_in(results, tasks)
        return results

    with_our_tasks.__dualcog__ = True  # type: ignore[attr-defined]
    evaluator.evaluate = with_our_tasks


def _leaves(task_dict: dict[Any, Any]) -> Iterator[Any]:
    for entry in task_dict.values():
        yield from _leaves(entry) if isinstance(entry, dict) else [entry]


def _fill_in(results: dict[str, Any], tasks: dict[str, DualCogTask]) -> None:
    """Spread each summary into metrics. The host's own aggregation knows no clustered error of a ratio or group."""
    stored = results["dualcog"] = {}
    for name, task in tasks.items():
        row = results["results"].get(name, {})
        summary = row.get(f"{METRIC},none")
        if summary is None:
            continue
        for key in [key for key in row if key.startswith(METRIC)]:
            del row[key]
        numbers = flatten(summary) | {"mode_applied": int(task.request_record["mode_applied"])}
        row |= {f"{metric},none": value for metric, value in numbers.items()}
        # With the replies here, `dualcog score` works without --log_samples.
        replies = [{"id": record["id"], **record["reply"]} for record in task.records]
        stored[name] = {
            "settings": task.evaluation.settings | task.request_record,
            "summary": summary,
            "replies": replies,
        }
        for note in summary["notes"]:
            logger.warning("{}: {}", name, note)
    for group, members in results["group_subtasks"].items():
        if group.startswith(PREFIX.rstrip("_")) and members:
            _fill_in_group(results["results"][group], [tasks[member] for member in members if member in tasks])


def _fill_in_group(row: dict[str, Any], tasks: list[DualCogTask]) -> None:
    scores = {task.evaluation.spec.name: [ItemScore.from_json(record) for record in task.records] for task in tasks}
    means = group_estimates({name: task_estimates(name, of_task, "official") for name, of_task in scores.items()})
    for metric, estimate in means.items():
        if estimate:
            row.pop(" ", None)
            row |= {f"{metric},none": estimate.value, f"{metric}_stderr,none": estimate.stderr}
