"""Score finished runs against their data, without a model."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from dualcog_tasks.analysis.runs.finding import read_runs
from dualcog_tasks.analysis.runs.joining import Run
from dualcog_tasks.analysis.runs.part import Response, some
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.loading import DEFAULT_FOLDER, Data, load_data
from dualcog_tasks.datasets.quizzed import kept_versions
from dualcog_tasks.datasets.rows import digest, same_data
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.identity import Identity
from dualcog_tasks.run.observations import as_happened, request_notes
from dualcog_tasks.run.options import Options, parse_options
from dualcog_tasks.run.probes import probed_items
from dualcog_tasks.run.scoring import ItemScore, score_reply
from dualcog_tasks.run.summary import summarize
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.tasks import PROTOCOL, TASKS

SCORES_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Result:
    """One item, a model's response to it, and the scores of that response."""

    item: Item
    response: Response
    score: ItemScore


@dataclass(slots=True)
class TaskResults:
    """One task of a run: its data, its recorded settings and its scored replies."""

    data: Data
    digest: str
    items: list[Item]  # all that the data has, answered or not
    settings: dict[str, Any]
    results: list[Result] = field(default_factory=list)

    @property
    def scores(self) -> list[ItemScore]:
        return [result.score for result in self.results]

    @property
    def replies(self) -> list[Reply]:
        return [result.response.reply for result in self.results]

    def summary(self) -> dict[str, Any]:
        """The task's scores as `summarize` gives them, with notes on refused or shortened requests added."""
        summary = summarize(self.items[0].task, self.scores)
        return summary | {"notes": [*summary["notes"], *request_notes(self.settings, self.replies)]}

    @property
    def missing(self) -> list[str]:
        """The ids of the items that the run has no response to."""
        answered = {result.item.id for result in self.results}
        return [item.id for item in self.items if item.id not in answered]


@dataclass(slots=True)
class ScoredRun:
    """One model's run, scored task by task. `joined` is a note on its files, if it was made of several."""

    name: str
    model: str
    tasks: dict[str, TaskResults]
    warnings: list[str]
    unknown_ids: list[str]
    identity: Identity = field(default_factory=Identity)
    joined: str | None = None
    files: Sequence[Path] = ()

    @property
    def results(self) -> list[Result]:
        return [result for of_task in self.tasks.values() for result in of_task.results]

    def scores(self, task: str) -> list[ItemScore]:
        """The item scores of one task, or none if the run does not have it."""
        return self.tasks[task].scores if task in self.tasks else []

    def to_json(self) -> dict[str, Any]:
        """The run as `dualcog score --json` prints it."""
        tasks = {
            task: of_task.summary()
            | {"partial": bool(of_task.missing), "missing": len(of_task.missing)}
            | {"data": of_task.data.name, "digest": of_task.digest, "settings": of_task.settings}
            for task, of_task in self.tasks.items()
        }
        return {
            "format": SCORES_FORMAT,
            "protocol": PROTOCOL,
            "name": self.name,
            "model": self.model,
            "partial": any(entry["partial"] for entry in tasks.values()),
            "unknown_ids": self.unknown_ids,
            "warnings": self.warnings,
            "tasks": tasks,
        }


def score_runs(
    paths: Sequence[Path], data: str | None = None, box_format: str | None = None, join: Collection[str] = ()
) -> list[ScoredRun]:
    """Read the runs at `paths`, and score their replies against `data`, or else the data that each run names.

    `box_format` replaces the one that a run recorded. `join` names settings in which one run's files may differ.
    """
    problems = Problems()
    chosen_format = box_format and parse_options({"box_format": box_format}, problems).box_format
    with problems.collect():
        runs = read_runs(paths, join)
    problems.check()
    library = _Library(data)
    return [_score_run(run, library, chosen_format) for run in runs]


class _Library:
    """Finds each run's data, loading each source once."""

    def __init__(self, named: str | None) -> None:
        self.named = named
        self.load = cache(partial(load_data, media=False))

    def recorded(self, settings: dict[str, Any], warnings: list[str]) -> Data:
        """Load the data that a run used, found by its digest. Data that the user names wins, with a warning."""
        task = settings["task"]
        names = [self.named] if self.named else [os.environ.get("DUALCOG_DATA"), settings["data"], DEFAULT_FOLDER]
        with_kept = not self.named or "quiz" in settings  # a person's answers fit only the items that they saw
        for place in filter(None, names):
            for name in (place, *(kept_versions(place) if with_kept else ())):
                try:
                    if _matches(data := self.load(name, (task,)), settings):
                        return data
                except InputError:
                    continue
        if self.named:
            data = self.load(self.named, (task,))
            warnings.append(f"{task}: {data.name} is not the data that the run used (digest {settings['digest']}).")
            return data
        raise InputError(
            f"{task}: the run's data ({settings['data']}, digest {settings['digest']}) has moved or changed; "
            "name the data to score against with --data"
        )


def _matches(data: Data, settings: dict[str, Any]) -> bool:
    """Whether the data, under the run's filters, has the digest that the run recorded."""
    try:
        items = Options(difficulty=tuple(settings["difficulty"]), scene=tuple(settings["scene"])).select(data.items)
    except InputError:
        return False
    return bool(items) and same_data(digest(items), settings["digest"])


def _asked(task: str, recorded: list[dict[str, Any]], library: _Library, warnings: list[str]) -> TaskResults:
    """Load the items that a run was asked of one task, as `TaskResults` with no results yet.

    `recorded` holds the settings of each file. Files that the user has joined may each have had some of the items.
    """
    found, probed = dict[str, Data](), dict[str, Item]()
    for settings in {(one.get("digest"), one.get("probe")): one for one in recorded}.values():
        is_hosts = "task" in settings
        data = library.recorded(settings, warnings) if is_hosts else library.load(library.named, tuple(TASKS))
        items = [item for item in data.items if item.task == task]
        found[digest(items)] = data
        probed |= {item.id: item for item in probed_items(items, settings.get("probe", "none"))}
    if len(found) > 1:
        names = " and ".join(data.name for data in found.values())
        raise InputError(f"{task}: runs on {names} cannot be joined, as one id may mean two items; score them apart")
    return TaskResults(data, next(iter(found)), list(probed.values()), dict(recorded[-1]))


def _score_run(run: Run[Response], library: _Library, box_format: str | None) -> ScoredRun:
    """Score each of a run's responses, and warn of unknown ids, missing items and a mode that was not applied."""
    warnings = list(run.warnings)
    tasks = {}
    for task in TASKS:
        if recorded := [part.settings for part in run.parts if part.settings.get("task", task) == task]:
            tasks[task] = _asked(task, recorded, library, warnings)
            tasks[task].settings |= {"box_format": box_format or recorded[-1].get("box_format", "auto")}
    by_id: dict[str, list[Response]] = defaultdict(list)
    for response in run.responses.values():
        by_id[response.id].append(response)
    for of_task in tasks.values():
        for item in of_task.items:
            for response in by_id.pop(item.id, ()):
                convention = of_task.settings["box_format"]
                score = score_reply(item=item, reply=response.reply, model=response.model, box_format=convention)
                of_task.results.append(Result(item, response, score))
    source, data_names = run.parts[0].path, some(sorted({of_task.data.name for of_task in tasks.values()}))
    tasks = {task: of_task for task, of_task in tasks.items() if of_task.results}
    if not tasks:
        raise InputError(
            f"{source}: none of its ids ({some(list(by_id))}) is in {data_names}; name its data with --data"
        )
    if by_id:
        warnings.append(
            f"{source}: {len(by_id)} unknown id(s), not in {data_names}, were left out: {some(list(by_id))}."
        )
    for task, of_task in tasks.items():
        if (missing := of_task.missing) and "quiz" not in of_task.settings:  # a quiz says itself what it covers
            warnings.append(
                f"{task}: partial run; {len(missing)} of {len(of_task.items)} items are missing: {some(missing)}."
            )
        of_task.settings = as_happened(of_task.settings, of_task.replies)
        warnings += of_task.data.warnings
    warnings += _mode_notes(list(tasks.values()))
    warnings, files = list(dict.fromkeys(warnings)), [part.path for part in run.parts]
    return ScoredRun(run.name, run.model, tasks, warnings, list(by_id), run.identity, run.joined, files)


def _mode_notes(tasks: Sequence[TaskResults]) -> list[str]:
    """One note for all the tasks that did not run in their mode."""
    astray = [of_task for of_task in tasks if of_task.settings.get("mode_note")]
    replies = [reply for of_task in astray for reply in of_task.replies]
    return [
        as_happened(of_task.settings, replies)["mode_note"] or of_task.settings["mode_note"] for of_task in astray[:1]
    ]
