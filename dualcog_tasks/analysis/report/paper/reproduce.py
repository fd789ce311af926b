"""Write reproduce.md: the versions, data, settings, prompts and commands of each run."""

import json
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Any

from dualcog_tasks.analysis.flights.runs import FlightRun
from dualcog_tasks.analysis.report.table import escaped
from dualcog_tasks.analysis.rescoring import ScoredRun, TaskResults
from dualcog_tasks.analysis.runs.part import Launch
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.options import NAMES, Options
from dualcog_tasks.tasks import PROTOCOL

_OF_A_BUILD = ("seed", "recipe", "quality", "version", "code")
_PATHS = ("data", "shots_data", "file")
_ELSEWHERE = ("prompt_template", "format", "package", "host_version", "protocol", "task", "digest", "asked", "quiz")


def reproduction_files(
    runs: Sequence[ScoredRun], flown: Sequence[FlightRun], warnings: Sequence[str]
) -> dict[str, str]:
    """The text of reproduce.md and of each prompt template, by its path in the paper's folder."""
    lines = ["# How to reproduce these results", ""]
    lines.append(f"Scored by dualcog_tasks {version('dualcog_tasks')}, under protocol `{PROTOCOL}`.")
    if runs:
        lines += ["", "Run the commands in this folder, with `data` set to where your copy of the dataset lies."]
    for number, run in enumerate(runs, 1):
        lines += _run(run, f"runs/{number}")
    if any(run.launches for run in runs):
        lines += ["", "## The tables and figures", *_fenced("dualcog report runs/* --paper .", "sh")]
    for pilot in flown:
        lines += ["", f"## {escaped(pilot.name)}: missions", "", *_settings([pilot.settings])]
    lines += ["", "## Warnings", "", *(f"- {escaped(warning)}" for warning in warnings)] if warnings else []
    recorded = [found.settings for run in runs for found in run.tasks.values()]
    templates = {_template_path(one): one["prompt_template"] + "\n" for one in recorded if one.get("prompt_template")}
    return {"reproduce.md": "\n".join(lines) + "\n", **templates}


def _run(run: ScoredRun, folder: str) -> Iterator[str]:
    """Yield the lines on one run."""
    yield from ("", f"## {escaped(run.name)}", "")
    versions = dict.fromkeys(f"{name} {found}" for launch in run.launches for name, found in launch.versions.items())
    yield f"Run with {escaped(', '.join(versions))}." if versions else "Its files record no versions or command."
    yield from ("", "| Task | Data | Digest | Task version | Replies | Failed | Leaderboard |", "|---" * 7 + "|")
    for task, found in run.tasks.items():
        cells = [
            task,
            _base(found.data.name),
            found.settings.get("digest", found.digest),
            found.settings.get("task_version", ""),
        ]
        cells += [len(found.results), sum(result.response.failed for result in found.results)]
        cells.append(f"not comparable: {'; '.join(why)}" if (why := run.leaderboard_obstacles(task)) else "comparable")
        yield f"| {' | '.join(escaped(str(cell)) for cell in cells)} |"
    for name in dict.fromkeys(found.data.name for found in run.tasks.values()):
        yield from _origin(name)
    recorded = [found.settings for found in run.tasks.values()]
    yield from ("", "### Settings", "", *_settings([*recorded, {**run.identity.settings, "data": None}]))
    if commands := _commands(run, folder):
        yield from ("", "### Commands", *_fenced("\n".join(commands), "sh"))
        if any(one.get("switches") for one in recorded) or run.identity.get("solver"):
            yield from ("", "It also needs the file of `switches` or the solver that the settings name.")
    yield from ("", "### Prompts")
    for path, text in {
        _template_path(one): one["prompt_template"] for one in recorded if one.get("prompt_template")
    }.items():
        yield from ("", f"The questions below were put through the template `{path}`:", *_fenced(text, "jinja"))
    for task, found in run.tasks.items():
        yield from _prompts(task, found)


def _origin(name: str) -> Iterator[str]:
    """Yield a line on how a dataset was made, if its card is at hand."""
    with suppress(InputError):
        if Path(name).is_absolute() and (card := read_card(Path(name))):
            details = {key: value for key, value in card.origin.details.items() if key in _OF_A_BUILD}
            facts = {
                "digest": card.digest,
                "made by": f"dualcog {card.origin.kind}",
                "source": _base(card.origin.source),
            }
            listed = ", ".join(f"{key} {_base(str(value))}" for key, value in (facts | details).items())
            yield from ("", escaped(f"{_base(name)}: {listed}. Its README.md has the rest."))


def _settings(recorded: Iterable[Mapping[str, Any]]) -> list[str]:
    """A table of every setting that is set, with each value that it has."""
    values: dict[str, dict[str, None]] = defaultdict(dict)
    for settings in recorded:
        for name, value in settings.items():
            if name not in _ELSEWHERE and value not in (None, "", [], {}):
                text = value if isinstance(value, str) else json.dumps(value, default=str)
                values[name][_base(text) if name in _PATHS else text] = None
    rows = (f"| {escaped(name)} | {escaped('; '.join(found))} |" for name, found in sorted(values.items()))
    return ["| Setting | Value |", "|---|---|", *rows] if values else ["None were recorded."]


def _prompts(task: str, found: TaskResults) -> Iterator[str]:
    """Yield each system prompt of a task, and its first question."""
    questions = [result.item.question for result in found.results]
    for system in dict.fromkeys(map(found.spec.system_text, questions)):
        yield from ("", f"A system prompt of `{task}`:", *_fenced(system))
    yield from ("", f"Its first question, {escaped(found.results[0].item.id)}:", *_fenced(questions[0].prompt))


def _commands(run: ScoredRun, folder: str) -> list[str]:
    """The commands that give the run again. Tasks that were run alike share one."""
    tasks = defaultdict(list)
    for launch in (launch for launch in run.launches if launch.task in run.tasks):
        options = tuple(_options(run.tasks[launch.task].settings).items())
        tasks[launch.host, tuple(launch.arguments), options].append(launch.task)
    return [
        _command(Launch(host, ",".join(dict.fromkeys(names)), {}, arguments), dict(options), folder)
        for (host, arguments, options), names in tasks.items()
    ]


def _command(launch: Launch, options: Mapping[str, str], folder: str) -> str:
    tasks = launch.task.split(",")
    if launch.host == "inspect":
        typed = [word for name, value in options.items() for word in ("-T", f"{name}={value}")]
        names = (f"dualcog_tasks/{task}" for task in tasks)
        return shlex.join(["inspect", "eval", *names, *launch.arguments, *typed, "--log-dir", folder])
    if launch.host == "lmms-eval":
        variables = "".join(f"DUALCOG_{name.upper()}={shlex.quote(value)} " for name, value in options.items())
        names = (f"uav_dualcog_{task}" for task in tasks)
        return variables + shlex.join(
            ["lmms-eval", "--tasks", ",".join(names), *launch.arguments, "--output_path", folder]
        )
    given = "".join(f", {name}={value!r}" for name, value in options.items())
    return f"# In Python, with your function: dualcog_tasks.evaluate(fn, tasks={tasks}{given}, save={folder!r})"


def _options(settings: Mapping[str, Any]) -> dict[str, str]:
    """The options of a task that differ from their defaults, as they are typed."""
    found, usual = {}, Options()
    for name in NAMES:
        if (value := settings.get(name)) and value != getattr(usual, name) and name != "switches":
            found[name] = ",".join(value) if isinstance(value, list | tuple) else str(value)
    paths = {name: _base(found[name]) for name in _PATHS if name in found}
    return found | paths | ({"prompt": _template_path(settings)} if "prompt" in found else {})


def _template_path(settings: Mapping[str, Any]) -> str:
    """Where a template is kept. It has its own name again, so that a new run gets the same identity."""
    stem, _, checksum = (re.sub(r"[^\w. -]", "_", part) for part in str(settings["prompt"]).rpartition("#"))
    return f"prompts/{checksum.replace('.', '_')}/{stem}.jinja"


def _base(name: str) -> str:
    """The last part of an absolute path, as a file that gets passed on should not show its maker's folders."""
    return PureWindowsPath(name).name if name.startswith("/") or PureWindowsPath(name).is_absolute() else name


def _fenced(text: str, language: str = "text") -> list[str]:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return ["", fence + language, text, fence]
