"""Score finished runs against their data, without a model."""

import os
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from dualcog_tasks.analysis.runs.finding import read_runs
from dualcog_tasks.analysis.runs.joining import Run
from dualcog_tasks.analysis.runs.part import Launch, Response, some
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.loading import DEFAULT_FOLDER, Data, load_data
from dualcog_tasks.datasets.quizzed import kept_versions
from dualcog_tasks.datasets.rows import digest, same_data
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.advice import score_notes
from dualcog_tasks.run.identity import Identity
from dualcog_tasks.run.observations import as_happened, request_notes
from dualcog_tasks.run.options import FILTERS, PROTOCOL_OPTIONS, parse_options, protocol_warning
from dualcog_tasks.run.probes import original_id, probed_items
from dualcog_tasks.run.scoring import ItemScore, score_reply
from dualcog_tasks.run.summary import (
    SCORES,
    Estimates,
    ReadingName,
    ScoreName,
    grounded_estimate,
    headline_estimate,
    summarize,
    task_estimates,
)
from dualcog_tasks.scorers.estimates import Estimate
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.task import Task
from dualcog_tasks.tasks import PROTOCOL, RELEASE_ITEMS_PER_TASK, RELEASE_SCENES, TASKS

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
    subset: frozenset[str] | None = None  # the ids that the option `subset` drew
    _known: dict[str, Estimates] = field(default_factory=dict, init=False, repr=False)

    def estimates(self, reading: ReadingName) -> Estimates:
        """The task's metrics by one reading. They are kept, as many tables show them."""
        if reading not in self._known:
            self._known[reading] = task_estimates(self.items[0].task, self.scores, reading)
        return dict(self._known[reading])

    def headline(self, name: ScoreName) -> Estimate | None:
        """The metric of the task's answer by one reading, or its grounded score."""
        if name != "grounded":
            return self.estimates(name)[self.spec.headline]
        if name not in self._known:
            self._known[name] = {name: grounded_estimate(self.scores)}
        return self._known[name][name]

    def by_landmark(self) -> "TaskResults":
        """The results as a paired test needs them. A pool's scores are filed by person, and not by landmark."""
        if "people" not in self.settings:
            return self
        results = [replace(r, score=replace(r.score, id=r.item.id, cluster=r.item.cluster)) for r in self.results]
        return replace(self, results=results)

    def by_epoch(self, name: ScoreName) -> dict[int, float]:
        """The `headline` of each epoch, over the items that every epoch has. It is empty for a single epoch."""
        epochs: dict[int, dict[str, ItemScore]] = defaultdict(dict)
        for result in self.results:
            epochs[result.response.epoch][result.item.id] = result.score
        if len(epochs) < 2 or "people" in self.settings:
            return {}
        shared = sorted(set.intersection(*map(set, epochs.values())))
        found = {n: headline_estimate(self.spec.name, [epochs[n][i] for i in shared], name) for n in sorted(epochs)}
        return {epoch: estimate.value for epoch, estimate in found.items() if estimate}

    @property
    def spec(self) -> Task:
        return TASKS[self.items[0].task]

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

    def notes(self) -> list[str]:
        """The notes of `summary` alone."""
        estimates = self.estimates("official"), self.estimates("diagnostic")
        return [*score_notes(self.scores, *estimates), *request_notes(self.settings, self.replies)]

    @property
    def missing(self) -> list[str]:
        """The ids of the items that the run has no response to, of its subset if it drew one."""
        answered = {result.item.id for result in self.results}
        due = (item for item in self.items if self.subset is None or original_id(item.id) in self.subset)
        return [item.id for item in due if item.id not in answered]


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
    launches: Sequence[Launch] = ()
    people: Sequence[str] = ()  # the names of the quizzes that it pools
    is_pooled: bool = False  # it is a quiz that another run pools

    @property
    def results(self) -> list[Result]:
        return [result for of_task in self.tasks.values() for result in of_task.results]

    def scores(self, task: str) -> list[ItemScore]:
        """The item scores of one task, or none if the run does not have it."""
        return self.tasks[task].scores if task in self.tasks else []

    def leaderboard_obstacles(self, task: str) -> list[str]:
        """Each reason why the run's scores on a task cannot stand beside the published ones."""
        found = self.tasks[task]
        settings, scenes = found.settings, frozenset(item.scene for item in found.items)
        changed = [name for name in (*PROTOCOL_OPTIONS, "subset") if settings.get(name)]
        changed += [name for name in ("solver", "system_message") if self.identity.get(name)]
        changed += ["probe"] * (settings.get("probe", "none") != "none")
        items = {original_id(item.id) for item in found.items}
        checks = {
            "the data is not the official release": (len(items), scenes) != (RELEASE_ITEMS_PER_TASK, RELEASE_SCENES),
            "items are missing": bool(found.missing),
            "the clips were not sent whole": found.spec.medium == "video" and settings.get("video") != "native",
        }
        return [*(f"{name} is set" for name in changed), *(reason for reason, applies in checks.items() if applies)]

    def to_json(self) -> dict[str, Any]:
        """The run as `dualcog score --json` prints it."""
        tasks = {
            task: of_task.summary()
            | {"partial": bool(of_task.missing), "missing": len(of_task.missing)}
            | {"data": of_task.data.name, "digest": of_task.digest, "settings": of_task.settings}
            | {"not_comparable": self.leaderboard_obstacles(task)}
            | ({"epochs": {name: of_task.by_epoch(name) for name in SCORES}} if of_task.by_epoch("grounded") else {})
            for task, of_task in self.tasks.items()
        }
        return {
            "format": SCORES_FORMAT,
            "protocol": PROTOCOL,
            "name": self.name,
            "model": self.model,
            "partial": any(entry["partial"] for entry in tasks.values()),
            "comparable": not any(entry["not_comparable"] for entry in tasks.values()),
            **({"people": list(self.people)} if self.people else {}),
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
        self._digests: dict[tuple[str, ...], str] = {}

    def digest(self, data: Data, items: Sequence[Item]) -> str:
        """The digest of some of the data's items, computed once."""
        if (key := (data.name, *(item.id for item in items))) not in self._digests:
            self._digests[key] = digest(items)
        return self._digests[key]

    def recorded(self, settings: dict[str, Any], warnings: list[str]) -> Data:
        """Load the data that a run used, found by its digest. Data that the user names wins, with a warning."""
        task = settings["task"]
        names = [self.named] if self.named else [os.environ.get("DUALCOG_DATA"), settings["data"], DEFAULT_FOLDER]
        with_kept = not self.named or "quiz" in settings  # a person's answers fit only the items that they saw
        for place in filter(None, names):
            for name in (place, *(kept_versions(place) if with_kept else ())):
                try:
                    items = _selection(data := self.load(name, (task,)), settings)
                    if items and same_data(self.digest(data, items), settings["digest"]):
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


def _selection(data: Data, settings: Mapping[str, Any]) -> list[Item]:
    """The items of the run's task that its filters and subset choose. It is empty if a filter matches nothing."""
    recorded = {name: settings.get(name) for name in (*FILTERS, "subset", "draw_seed")}
    try:
        return parse_options(recorded, Problems()).select([i for i in data.items if i.task == settings["task"]])
    except InputError:
        return []


def _asked(task: str, recorded: list[dict[str, Any]], library: _Library, warnings: list[str]) -> TaskResults:
    """Load the items that a run was asked of one task, as `TaskResults` with no results yet.

    `recorded` holds the settings of each file. Files that the user has joined may each have had some of the items.
    """
    found, probed = dict[str, Data](), dict[str, Item]()
    for settings in {tuple(map(one.get, ("digest", "probe", "image_size"))): one for one in recorded}.values():
        is_hosts = "task" in settings
        data = library.recorded(settings, warnings) if is_hosts else library.load(library.named, tuple(TASKS))
        items = [item for item in data.items_at(settings.get("image_size")) if item.task == task]
        found[library.digest(data, items)] = data
        probed |= {item.id: item for item in probed_items(items, settings.get("probe", "none"))}
    if len(found) > 1:
        names = " and ".join(data.name for data in found.values())
        raise InputError(f"{task}: runs on {names} cannot be joined, as one id may mean two items; score them apart")
    asked = TaskResults(data, next(iter(found)), list(probed.values()), dict(recorded[-1]))
    if all(settings.get("subset") for settings in recorded):
        asked.subset = frozenset(item.id for settings in recorded for item in _selection(data, settings))
    return asked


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
            due = len(missing) + len({result.item.id for result in of_task.results})
            warnings.append(f"{task}: partial run; {len(missing)} of {due} items are missing: {some(missing)}.")
        of_task.settings = as_happened(of_task.settings, of_task.replies)
        warnings += of_task.data.warnings
    warnings += protocol_warning({name: run.identity.get(name) for name in PROTOCOL_OPTIONS})
    warnings += _mode_notes(list(tasks.values()))
    warnings, files = list(dict.fromkeys(warnings)), [part.path for part in run.parts]
    launches = [part.launch for part in run.parts if part.launch]
    return ScoredRun(run.name, run.model, tasks, warnings, list(by_id), run.identity, run.joined, files, launches)


def _mode_notes(tasks: Sequence[TaskResults]) -> list[str]:
    """One note for all the tasks that did not run in their mode."""
    astray = [of_task for of_task in tasks if of_task.settings.get("mode_note")]
    replies = [reply for of_task in astray for reply in of_task.replies]
    return [
        as_happened(of_task.settings, replies)["mode_note"] or of_task.settings["mode_note"] for of_task in astray[:1]
    ]
