"""Wrap lmms-eval's `evaluate`, the one place where tasks, model and results meet."""

import atexit
import os
import shlex
import sqlite3
import sys
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any
from unittest.mock import patch

from lmms_eval import evaluator
from lmms_eval.caching.response_cache import is_deterministic
from loguru import logger

from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.lmms.cache import Answers, resume
from dualcog_tasks.hosts.lmms.model import ModelAdapter
from dualcog_tasks.hosts.lmms.task import METRIC, PREFIX, DualCogTask
from dualcog_tasks.hosts.patching import replaces
from dualcog_tasks.run.observations import as_happened, request_notes
from dualcog_tasks.run.scoring import ItemScore
from dualcog_tasks.run.summary import flatten, group_estimates, task_estimates
from dualcog_tasks.scorers.reply import Reply


class HookedTask(DualCogTask):
    """The class that the tasks' YAML files name. Loading a task is the first chance to wrap `evaluate`."""

    def __init__(self, config: dict[str, Any]) -> None:
        hook_evaluator()
        super().__init__(config)


def hook_evaluator() -> None:
    """Patch lmms-eval's `evaluate`, once, to ask our tasks through `ModelAdapter` and to fill in their results."""
    evaluate = evaluator.evaluate

    @replaces(evaluator, "evaluate")
    def with_our_tasks(lm: Any, task_dict: dict[Any, Any], **options: Any) -> Any:
        tasks = {task.config.task: task for task in _leaves(task_dict) if isinstance(task, DualCogTask)}
        if not tasks:
            return evaluate(lm=lm, task_dict=task_dict, **options)
        cache, command = options.get("response_cache"), options.get("cli_args")
        answers = Answers(cache)

        def how_to_retry() -> str:
            """Advice on asking again for only the failed items. A run without a cache gets one written here."""
            if not all(is_deterministic("generate_until", task.config.generation_kwargs) for task in tasks.values()):
                return "lmms-eval caches no sampled reply, so running again asks for every item."
            if cache:
                return "To ask again for only those, run the same command again."
            if command is None or int(os.environ.get("WORLD_SIZE", 1)) > 1:
                return "This run had no --use_cache. With one, running again asks for only those."
            folder = shlex.quote(answers.save(command.model, command.model_args, task_dict))
            return f"To ask again for only those, run the same command with:\n  --use_cache {folder}"

        try:
            arguments, instruction = getattr(command, "model_args", ""), options.get("system_instruction")
            adapter = ModelAdapter(lm, tasks, arguments, instruction, answers)
            if cache:
                resume(cache)
            with patch.object(lm, "generate_until", adapter.generate_until):
                results = evaluate(lm=lm, task_dict=task_dict, **options)
        except InputError as error:
            raise SystemExit(f"dualcog: {error}") from None  # after any other exception lmms-eval exits with 0
        except (OSError, sqlite3.Error) as error:
            if command is None:
                raise
            raise SystemExit(f"dualcog: the run stopped: {error}") from None
        except KeyboardInterrupt:
            if command is None:
                raise
            print(f"\ndualcog: interrupted, with items left to ask. {how_to_retry()}", file=sys.stderr)
            raise SystemExit(130) from None
        if results is not None:  # None in all processes but the first
            warnings = _fill_in(results, tasks)
            if failed := sum(record["status"] == "failed" for task in tasks.values() for record in task.records):
                warnings.append(f"{failed} request(s) failed and count against the model. {how_to_retry()}")
            if warnings:
                _say_last("\n".join(f"dualcog: {warning}" for warning in warnings), command)
        return results


def _say_last(text: str, command: Any) -> None:
    """Print a warning at exit if this is the command line, and log it at once if not."""
    if command is None:
        logger.warning("{}", text)
    else:  # the command has yet to print its long tables
        atexit.register(print, text, file=sys.stderr)


def _leaves(task_dict: dict[Any, Any]) -> Iterator[Any]:
    """Yield the tasks in lmms-eval's nested dict of groups."""
    for entry in task_dict.values():
        yield from _leaves(entry) if isinstance(entry, dict) else [entry]


def _fill_in(results: dict[str, Any], tasks: dict[str, DualCogTask]) -> list[str]:
    """Write our tasks' metrics, settings and replies into `results`, and return the warnings to print last.

    The host's own aggregation cannot give the clustered error of a ratio or of a group.
    """
    stored = results["dualcog"] = {}
    warnings = []
    for name, task in tasks.items():
        row = results["results"].get(name, {})
        summary = row.get(f"{METRIC},none")
        if summary is None:
            continue
        for key in [key for key in row if key.startswith(METRIC)]:
            del row[key]
        replies = [Reply(**record["reply"]) for record in task.records]
        settings = as_happened(task.evaluation.settings | task.request_record, replies)
        settings["host_version"] = version("lmms_eval")
        warnings += [f"{name}: {note}" for note in (settings["mode_note"], *request_notes(settings, replies)) if note]
        numbers = flatten(summary) | {"mode_applied": int(settings["mode_applied"])}
        row |= {f"{metric},none": value for metric, value in numbers.items()}
        # With the replies here, `dualcog score` works without --log_samples.
        kept = [{"id": record["id"], **record["reply"]} for record in task.records]
        stored[name] = {"settings": settings, "summary": summary, "replies": kept}
        for note in summary["notes"]:
            logger.warning("{}: {}", name, note)
    for group, members in results["group_subtasks"].items():
        if group.startswith(PREFIX.rstrip("_")) and members:
            _fill_in_group(results["results"][group], [tasks[member] for member in members if member in tasks])
    return warnings


def _fill_in_group(row: dict[str, Any], tasks: list[DualCogTask]) -> None:
    """Write the paper's summary columns into a group's row of results."""
    scores = {task.evaluation.spec.name: [ItemScore.from_json(record) for record in task.records] for task in tasks}
    means = group_estimates({name: task_estimates(name, of_task, "official") for name, of_task in scores.items()})
    for metric, estimate in means.items():
        if estimate:
            row.pop(" ", None)
            row |= {f"{metric},none": estimate.value, f"{metric}_stderr,none": estimate.stderr}
