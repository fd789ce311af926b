"""The entry point: importing this registers the tasks, their scorers and the built-in models."""

from collections.abc import Callable
from typing import Any, cast

from inspect_ai import Task, task
from inspect_ai.model import ModelAPI, modelapi
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, metric, scorer
from inspect_ai.solver import TaskState

from dualcog_tasks.tasks import TASKS

# Inspect imports this module in every run of any task, so the real work is imported only when it is needed.


def _define(name: str) -> Callable[..., Task]:
    """Register the task `name` with Inspect, and return its function, whose parameters are the `-T` options."""

    def build(
        data: str | None = None,
        mode: str | None = None,
        video: str | None = None,
        frames: int | None = None,
        box_format: str | None = None,
        probe: str | None = None,
        difficulty: str | list[str] | None = None,
        scene: str | list[str] | None = None,
        log_media: bool = False,
        switches: str | None = None,
        prompt: str | None = None,
        shots: int | None = None,
        shots_data: str | None = None,
        image_size: int | None = None,
        fps: float | None = None,
        category: str | list[str] | None = None,
        subset: int | None = None,
        draw_seed: int | None = None,
        label: str | None = None,
        **unknown: Any,  # Inspect would only warn of a mistyped option, and run with the default
    ) -> Task:
        from dualcog_tasks.hosts.inspect.task import build_task

        given: dict[str, Any] = {"data": data, "mode": mode, "video": video, "frames": frames, "box_format": box_format}
        given |= {"probe": probe, "difficulty": difficulty, "scene": scene, "switches": switches, "prompt": prompt}
        given |= {"shots": shots, "shots_data": shots_data, "image_size": image_size, "fps": fps, "category": category}
        given |= {"subset": subset, "draw_seed": draw_seed, "label": label}
        return build_task(name, given | unknown, log_media, dualcog)

    build.__name__ = build.__qualname__ = name
    build.__doc__ = f"UAV-DualCog: {TASKS[name].asks}. The options are in docs/running.md."
    return task(name=name)(build)


globals().update({name: _define(name) for name in TASKS})  # each task's function, under its name


@metric(scores="unreduced")  # the official F1 is not a mean of item scores, so epochs cannot be averaged first
def results() -> Metric:
    """The metric of the question tasks: all of a task's numbers, computed from its samples' scores."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        from dualcog_tasks.hosts.inspect.scores import task_metrics

        return task_metrics(scores)

    return compute


@scorer(metrics=[results()])
def dualcog(box_format: str = "auto") -> Scorer:
    """The scorer of the question tasks, which gives each reply its official, diagnostic and grounded scores."""
    from dualcog_tasks.hosts.inspect.scores import sample_score

    async def score(state: TaskState, target: Target) -> Score:
        return sample_score(state, target, box_format)

    return score


@task
def mission(
    family: str | list[str] | None = None,
    missions: int | None = None,
    seed: int | None = None,
    conditions: str | list[str] | None = None,
    file: str | None = None,
    scene: str | None = None,
    pilot: str | None = None,
    mode: str | None = None,
    frames: int | None = None,
    plan: bool | None = None,
    memory: bool | None = None,
    reflect: bool | None = None,
    log_media: bool | None = None,
    switches: str | None = None,
    **more: Any,
) -> Task:
    """Fly whole missions, a step at a time. The options are in docs/missions.md."""
    from dualcog_tasks.hosts.inspect.missions.task import build_task

    given: dict[str, Any] = {"family": family, "missions": missions, "seed": seed, "conditions": conditions}
    given |= {"file": file, "scene": scene, "pilot": pilot, "mode": mode, "frames": frames}
    given |= {"plan": plan, "memory": memory, "reflect": reflect, "log_media": log_media, "switches": switches}
    return build_task(given | more, flight())


@task
def team_mission(drones: int | None = None, control: str | None = None, **more: Any) -> Task:
    """Fly missions with a team of drones. It takes the options of `mission`, and those in docs/teams.md."""
    from dualcog_tasks.hosts.inspect.missions.task import build_task
    from dualcog_tasks.missions.options import TeamOptions

    return build_task({"drones": drones, "control": control} | more, flight(), TeamOptions)


@metric(scores="unreduced")  # numbers that apply to some flights only cannot be averaged over epochs first
def flight_results() -> Metric:
    """The metric of missions: all of the task's numbers, computed from its flights' scores."""

    def compute(scores: list[SampleScore]) -> dict[str, float]:
        from dualcog_tasks.hosts.inspect.missions.scores import task_metrics

        return task_metrics(scores)

    return compute


@scorer(metrics=[flight_results()])
def flight() -> Scorer:
    """The scorer of missions."""
    from dualcog_tasks.hosts.inspect.missions.scores import sample_score

    async def score(state: TaskState, target: Target) -> Score:
        return sample_score(state)

    return score


@modelapi(name="dualcog")
def built_in_models() -> type[ModelAPI]:
    """The provider `dualcog/`, for the baselines and for local checkpoints."""
    from dualcog_tasks.hosts.inspect.baseline import BaselineAPI
    from dualcog_tasks.hosts.inspect.checkpoint import PREFIX, CheckpointAPI
    from dualcog_tasks.hosts.inspect.refusal import refusing

    def make(model_name: str, base_url: Any = None, api_key: Any = None, config: Any = None, **args: Any) -> ModelAPI:
        with refusing():
            return CheckpointAPI(model_name, args) if model_name.startswith(PREFIX) else BaselineAPI(model_name)

    return cast(type[ModelAPI], make)  # Inspect only calls it
