"""The public names, and the rule that a task's version changes when its scores could."""

import hashlib
import inspect
import json
import pkgutil
from dataclasses import asdict, fields
from pathlib import Path

import pytest
import typer
import yaml

from dualcog_tasks import cli
from dualcog_tasks.analysis.flights.runs import read_flight_runs
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.datasets.rows import arrow_schema
from dualcog_tasks.hosts.inspect.missions.task import VERSION as MISSION_VERSION
from dualcog_tasks.hosts.lmms import task_folder
from dualcog_tasks.missions.actions import ACTIONS
from dualcog_tasks.missions.options import MissionOptions, TeamOptions
from dualcog_tasks.missions.prompts import system_prompt
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.options import Options
from dualcog_tasks.run.summary import flatten, summarize
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.tasks import TASKS
from tests.support.commands import ideal
from tests.support.items import score

FROZEN = Path(__file__).with_name("frozen")
DATA = str(FROZEN / "v1" / "import")
CALLABLES = [
    "data.loading:load_data",
    "scorers.reply:Reply",
    "scorers.scoring:score_reply",
    "scorers.summary:summarize",
    "hosts.lmms:register",
    "hosts.function:evaluate",
    "hosts.function:Results",
    *(f"hosts.inspect.registry:{name}" for name in (*TASKS, "mission", "team_mission", "dualcog", "flight")),
    *(f"hosts.inspect.missions.cockpit:{name}" for name in "cockpit_of Cockpit.look Cockpit.ask Cockpit.act".split()),
    "missions.prompts:system_prompt",
    "hosts.inspect.missions.cockpit:Cockpit.order",
    "missions.env:MissionEnv",
    "missions.env:MissionEnv.save",
    "missions.team_env:parallel_env",
    "missions.team_env:TeamEnv.save",
    "hosts.inspect.calling:pictures",
    "rewards:with_stop_reason",
    *(f"rewards:{name}_reward" for name in ("format", "answer", "box", "interval")),
]


@pytest.fixture(scope="module")
def flown():
    (run,), _ = read_flight_runs([FROZEN / "v1" / "flight"])
    return next(iter(run.flights.values()))


def public_names(flown):
    """A line for each name, so that adding one leaves every other line alone."""
    for name in CALLABLES:
        yield f"python {name}"
        for place, argument in enumerate(
            inspect.signature(pkgutil.resolve_name(f"dualcog_tasks.{name}")).parameters.values()
        ):
            default = "" if argument.default is argument.empty else " optional"
            where = f" at {place}" if argument.kind is argument.POSITIONAL_OR_KEYWORD else ""
            yield f"python {name}({argument.name}){where}{default}"
    for name, command in typer.main.get_command(cli.app).commands.items():
        for flag in command.params:
            yield from (f"dualcog {name} {spelling} = {flag.default}" for spelling in flag.opts + flag.secondary_opts)
    yield from (f"option {option.name} = {option.default}" for option in fields(Options))
    yield from (f"mission option {name}" for name in MissionOptions.model_fields)
    yield from (f"team option {name}" for name in TeamOptions.model_fields.keys() - MissionOptions.model_fields.keys())
    (team,), _ = read_flight_runs([FROZEN / "v5"])
    yield from (f"team metric {name}" for name in team.scores[0][1].numbers.keys() - flown.score.numbers.keys())
    yield from (f"mission action {place} {name}" for place, name in enumerate(ACTIONS))
    yield from (f"mission metric {name}" for name in flown.score.numbers)
    yield from (f"column {name}" for name in arrow_schema().names)
    for path in Path(task_folder().name).glob("*.yaml"):
        config = yaml.load(path.read_text(), yaml.BaseLoader)
        yield (
            f"lmms-eval {config['group']}: {' '.join(config['task'])}"
            if "group" in config
            else f"lmms-eval {config['task']}"
        )
    for task in TASKS:
        summary = summarize(task, [score(item, ideal(item)) for item in load_data(DATA, [task], media=False).items])
        yield from (f"score --json {key}" for key in summary)
        yield from (f"metric {task} {name}" for name in flatten(summary))


def test_the_public_names_stand(flown):
    pinned, now = set((FROZEN / "api.txt").read_text().splitlines()), set(public_names(flown))
    assert not pinned - now, "released names must go on working"
    assert not now - pinned, "add new names to tests/frozen/api.txt, knowing that they are then for good"


def replies_to(item, others):
    """Right, wrong and mangled in the ways that the readers treat differently."""
    for text in (ideal(item), *map(ideal, others)):
        yield from (text, f"```json\n{text}\n```", f"<think>A or B? {{}}</think>{text}", f"So: {text} Or not.")
        yield from (text[:-9], text.replace('"', "'"), text.replace("0.", "0.1"), text.replace("0.", "1"), text.lower())
    yield from (Reply(text, truncated=True) for text in (f"I guess {ideal(item)}, as the", ideal(item)[:-9]))
    yield from (None, "", "The answer is B, at [120, 80, 300, 260].", "Twice: from 0:01 to 0:02, and 3 s to 5 s.")


def behaviour_of(task):
    """What the model is sent, and what a range of replies earns."""
    for probe in ("none", "shuffled", "open"):
        evaluation = Evaluation(task, {"data": DATA, "probe": probe})
        for item in evaluation.items:
            request = evaluation.request(item)
            yield request.system, [part if isinstance(part, str) else part.mime for part in request.parts]
            scores = [score(item, reply) for reply in replies_to(item, evaluation.items[:2])]
            yield [(s.official and s.official.metrics, s.diagnostic.metrics, s.grounded) for s in scores]
        yield {key: evaluation.settings[key] for key in ("mode", "images", "video", "frames", "frame_spacing")}


def fingerprint(facts):
    rounded = json.loads(json.dumps(facts), parse_float=lambda number: round(float(number), 6))
    return hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:12]


@pytest.mark.parametrize("task", [*TASKS, "mission"])
def test_a_task_whose_requests_or_scores_change_has_a_new_version(task, flown):
    if task == "mission":
        version, facts = MISSION_VERSION, [system_prompt(flown.record.mission), asdict(flown.score)]
    else:
        version, facts = TASKS[task].version, list(behaviour_of(task))
    pinned = json.loads((FROZEN / "task_versions.json").read_text())[task]
    assert fingerprint(facts) == pinned.get(str(version)), "raise its version, and add that to task_versions.json"
