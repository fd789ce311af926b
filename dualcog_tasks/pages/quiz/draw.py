"""Draw a quiz: its items in order, each with exactly the request that a model would get."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dualcog_tasks.analysis.runs.quiz_file import Plan, TaskPlan, repeats_warning
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.loading import data_name, load_data
from dualcog_tasks.datasets.quizzed import kept_versions
from dualcog_tasks.datasets.rows import digest
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.pages.quiz.subset import draw_subset
from dualcog_tasks.run.evaluation import Evaluation, evaluations_of, named_tasks
from dualcog_tasks.run.messages import Request
from dualcog_tasks.run.options import parse_options


@dataclass(frozen=True, slots=True)
class Quiz:
    """The items that a quiz asks, in order, with its plan and the warnings to show before it starts."""

    plan: Plan
    items: Sequence[Item]
    warnings: Sequence[str]
    _evaluations: Mapping[str, Evaluation]

    def request(self, item: Item) -> Request:
        return self._evaluations[item.task].request(item)


def draw_quiz(
    options: Mapping[str, Any], tasks: Sequence[str], *, count: int, seed: int, name: str, began: Plan | None = None
) -> Quiz:
    """Return a quiz of up to `count` items of `tasks`, or of all tasks in the data if none is named.

    `options` are those of a model's run, such as `data` and `frames`. `began` is the plan of a quiz that is to be
    resumed: if its data has been replaced since, the version that was kept for it is used.
    """
    problems = Problems()
    data = parse_options(options, problems).data
    named = named_tasks(tasks, problems, "--task ")
    if not name.strip() or not name.isprintable() or name.startswith("dualcog/"):
        problems.append(f"--name {name!r}: must be printable text that does not start with dualcog/")
    problems.check()
    if began and (kept := _kept_version(data, began)):
        data, options = kept, {**options, "data": kept}
    evaluations = evaluations_of(named, options)
    items = draw_subset([item for found in evaluations.values() for item in found.items], count, seed)
    plan = Plan(
        quiz_id=secrets.token_hex(8),
        name=name,
        seed=seed,
        repeated_landmarks=len(items) - len({item.cluster for item in items}),
        tasks={task: _task_plan(evaluation, items) for task, evaluation in evaluations.items()},
    )
    warnings = [warning for evaluation in evaluations.values() for warning in evaluation.warnings]
    warnings += [f"There are only {len(items)} items to ask, not {count}."] * (len(items) < count)
    warnings += [repeats_warning(plan)] * (plan.repeated_landmarks > 0)
    return Quiz(plan, items, list(dict.fromkeys(warnings)), evaluations)


def _kept_version(data: str | None, plan: Plan) -> str | None:
    """Return the earlier version of `data` that has the plan's items, or None if it keeps none."""
    for folder in kept_versions(data_name(data)):
        with suppress(InputError):  # a damaged copy may be of another quiz
            items = load_data(folder, plan.tasks, media=False).items
            if {task: digest(item for item in items if item.task == task) for task in plan.tasks} == plan.digests:
                return folder
    return None


def _task_plan(evaluation: Evaluation, items: Sequence[Item]) -> TaskPlan:
    settings = {name: value for name, value in evaluation.settings.items() if name != "mode"}  # a model's switch
    return TaskPlan(ids=[item.id for item in items if item.task == evaluation.spec.name], **settings)
