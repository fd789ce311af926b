"""Pool several people's quizzes into one run."""

from collections.abc import Sequence
from dataclasses import replace

from dualcog_tasks.analysis.rescoring import Result, ScoredRun
from dualcog_tasks.run.identity import grouped
from dualcog_tasks.tasks import TASKS


def pooled_people(runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    """One run for each group of two or more quizzes on the same data and settings.

    Each person weighs the same, however many items they answered, and errors are taken between people.
    """
    quizzes = [run for run in runs if run.identity.get("person")]
    groups = grouped(quizzes, lambda a, b: {*a.identity.differences(b.identity)} <= {"person", "quiz:id"})
    pools = [_pool(group) for group in groups if len(group) > 1]
    return [replace(pool, name=f"{pool.name} #{n}") for n, pool in enumerate(pools, 1)] if len(pools) > 1 else pools


def _pool(people: Sequence[ScoredRun]) -> ScoredRun:
    tasks = {}
    for task in TASKS:
        results = [
            Result(one.item, replace(one.response, epoch=number), replace(one.score, id=run.name, cluster=run.name))
            for number, run in enumerate(people, 1)
            if task in run.tasks
            for one in run.tasks[task].results
        ]
        if results:
            first = next(run.tasks[task] for run in people if task in run.tasks)
            settings = first.settings | {"quiz": None, "people": len({result.score.id for result in results})}
            tasks[task] = replace(first, settings=settings, results=results)
    names = [run.name for run in people]
    return ScoredRun(f"human, mean of {len(people)} people", "human", tasks, [], [], people=names)
