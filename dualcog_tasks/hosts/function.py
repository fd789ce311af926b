"""Evaluate a plain Python function, without Inspect or lmms-eval."""

import json
import logging
import secrets
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from dualcog_tasks._io.documents import located
from dualcog_tasks._io.files import prepare_file, write_atomically
from dualcog_tasks._io.progress import tracked
from dualcog_tasks.analysis.runs.outputs import reply_in
from dualcog_tasks.data.item import Item
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.hosts.messages import as_messages
from dualcog_tasks.run.evaluation import Evaluation, evaluations_of, named_tasks
from dualcog_tasks.run.failures import commonest
from dualcog_tasks.run.scoring import ItemScore, score_reply
from dualcog_tasks.run.summary import READINGS, flatten, summarize
from dualcog_tasks.scorers.reply import Reply

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Results:
    """What `evaluate` returns. Scores are fractions, and None where every request of a task failed."""

    official: dict[str, dict[str, float | None]]  # by task and metric
    diagnostic: dict[str, dict[str, float | None]]
    grounded: dict[str, float | None]  # by task
    metrics: dict[str, float]  # all numbers with their standard errors, as "<task>/<name>", for a logger
    items: pd.DataFrame  # a row for each item
    warnings: list[str]
    path: Path | None  # of the saved run

    def __repr__(self) -> str:
        return f"Results(official={self.official}, diagnostic={self.diagnostic}, grounded={self.grounded})"


def evaluate(
    fn: Callable[[Any], Any],
    data: str | PathLike[str] | None = None,
    tasks: str | Iterable[str] = (),
    *,
    batch_size: int | None = None,
    save: str | PathLike[str] | None = None,
    model: str | None = None,
    **options: Any,
) -> Results:
    """Ask `fn` every item of `tasks` (by default all in `data`), and score its replies.

    `fn` takes chat messages in the form of transformers, with PIL images, and returns the reply's text. With
    `batch_size`, it takes a list of up to that many conversations and returns a list. If it raises, those requests
    count as failed. `save` is a folder, or a .json file, for a run that `dualcog report` reads. `model` names the
    model, and `options` are those of docs/running.md.
    """
    problems = Problems()
    named = named_tasks(tasks or (), problems, "tasks=")
    problems += [f"{fn!r}: is not a function"] * (not callable(fn))
    if batch_size is not None and (type(batch_size) is not int or batch_size < 1):
        problems.append(f"batch_size={batch_size}: must be a whole number of 1 or more")
    if "switches" in options:
        problems.append("switches: has no effect here, since your function decides how the model is called")
    problems.check()
    evaluations = evaluations_of(named, options | {"data": data})
    call, path = secrets.token_hex(4), None
    if save is not None:
        name = f"{datetime.now(UTC):%Y%m%d_%H%M%S}_{call}_results.json"
        prepare_file(path := Path(save) if Path(save).suffix.lower() == ".json" else Path(save, name))
    # The mode is the function's business, so one is recorded only if the user states it.
    facts = {"model": model or getattr(fn, "__name__", type(fn).__name__)} | (
        {} if options.get("mode") else {"mode": None}
    )
    stored, rows = dict[str, Any](), list[dict[str, Any]]()
    warnings = [warning for evaluation in evaluations.values() for warning in evaluation.warnings]
    for task, evaluation in evaluations.items():
        items, replies = evaluation.items, _ask(fn, evaluation, batch_size)
        scores = [
            score_reply(item=item, reply=reply, model=str(facts["model"]), box_format=evaluation.options.box_format)
            for item, reply in zip(items, replies, strict=True)
        ]
        kept = [{"id": item.id, **asdict(reply)} for item, reply in zip(items, replies, strict=True)]
        stored[task] = {"settings": evaluation.settings | facts, "summary": summarize(task, scores), "replies": kept}
        rows += map(_row, items, replies, scores)
        warnings += [f"{task}: {note}" for note in stored[task]["summary"]["notes"]]
        if errors := [reply.error for reply in replies if reply.error]:
            warnings.append(f"{task}: the commonest error was {commonest(errors)}")
    if path:
        write_atomically(path, json.dumps({"call": call, "dualcog": stored}))
    for warning in (warnings := list(dict.fromkeys(warnings))):
        logger.warning("%s", warning)
    return _results({task: entry["summary"] for task, entry in stored.items()}, rows, warnings, path)


def _ask(fn: Callable[[Any], Any], evaluation: Evaluation, batch_size: int | None) -> list[Reply]:
    """Call the function on all of a task's items, and return a reply for each."""
    replies, size = list[Reply](), batch_size or 1
    for start in tracked(range(0, len(evaluation.items), size), evaluation.spec.name):
        batch = evaluation.items[start : start + size]
        conversations = [as_messages(evaluation.request(item), source_key=None) for item in batch]
        started = time.monotonic()
        try:
            outputs = fn(conversations) if batch_size else [fn(conversations[0])]
        except Exception as error:  # whatever the user's code raises
            replies += [Reply(None, error=f"{type(error).__name__}: {error}")] * len(batch)
            continue
        latency_s = time.monotonic() - started
        if not isinstance(outputs, Sequence) or isinstance(outputs, str) or len(outputs) != len(batch):
            raise InputError(
                f"with batch_size, the function must return a list of {len(batch)} replies: {outputs!r:.80}"
            )
        for item, output in zip(batch, outputs, strict=True):
            with located(f"the function's reply to {item.id}"):
                replies.append(replace(reply_in(output, "return value"), latency_s=latency_s))
    return replies


def _row(item: Item, reply: Reply, score: ItemScore) -> dict[str, Any]:
    """An item's row of the DataFrame. Metrics are named as in the hosts."""
    row = {name: getattr(item, name) for name in ("id", "task", "scene", "category", "difficulty")}
    row |= {"landmark": item.cluster, "status": score.status, "output": reply.text, "error": reply.error}
    row |= {"gold": item.answer.to_json(), "answer": score.diagnostic.answer, "grounded": score.grounded}
    for reading, prefix in zip(READINGS, ("", "diagnostic_"), strict=True):
        if scored := getattr(score, reading):
            row |= {prefix + name: value for name, value in scored.metrics.items()}
    return row | {f"factor_{name}": value for name, value in item.factors.items()}


def _results(
    summaries: Mapping[str, dict[str, Any]], rows: list[dict[str, Any]], warnings: list[str], path: Path | None
) -> Results:
    official, diagnostic, grounded = (
        {task: summary[name] for task, summary in summaries.items()} for name in (*READINGS, "grounded")
    )
    numbers = {f"{task}/{name}": v for task, summary in summaries.items() for name, v in flatten(summary).items()}
    metrics = {name: value for name, value in numbers.items() if value is not None}
    return Results(official, diagnostic, grounded, metrics, pd.DataFrame(rows), warnings, path)
