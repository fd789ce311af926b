"""The runs that a report's tables show: those that the user named, pooled people, and the blind baselines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from dualcog_tasks.analysis.baselines.models import BLIND_BASELINES
from dualcog_tasks.analysis.baselines.scored import baseline_results
from dualcog_tasks.analysis.people import pooled_people
from dualcog_tasks.analysis.report.scores import is_baseline, tasks_of
from dualcog_tasks.analysis.rescoring import ScoredRun, TaskResults
from dualcog_tasks.run.probes import original_id

PARTIAL = " (partial)"


def marked_if_partial(runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    """The runs, with a mark in the name of each that lacks some of its items, or some that another run has."""
    seen = defaultdict[str, set[str]](set)
    for found in (found for run in runs for found in run.tasks.values()):
        seen[found.digest] |= _answered(found)
    lacks = [
        any(found.missing or _answered(found) < seen[found.digest] for found in run.tasks.values()) for run in runs
    ]
    return [replace(run, name=run.name + PARTIAL * is_partial) for run, is_partial in zip(runs, lacks, strict=True)]


def _answered(found: TaskResults) -> set[str]:
    return {original_id(result.item.id) for result in found.results}


def all_rows(runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    """The models, then each pool of people above its members, and then the baselines.

    Each blind baseline that is not among the runs is added, on the items that the runs answered.
    """
    pools = pooled_people(runs)
    rows = [run for run in runs if not any(run.name in pool.people for pool in pools)]
    for pool in pools:
        rows += [pool, *(replace(run, is_pooled=True) for run in runs if run.name in pool.people)]
    for name in BLIND_BASELINES:
        if not any(run.model == f"dualcog/{name}" for run in runs):
            tasks = {task: _baseline(name, [r.tasks[task] for r in runs if task in r.tasks]) for task in tasks_of(runs)}
            mark = PARTIAL * any(found.missing for found in tasks.values())
            rows.append(ScoredRun(f"dualcog/{name}{mark}", f"dualcog/{name}", tasks, [], []))
    return sorted(rows, key=is_baseline)


def _baseline(name: str, others: list[TaskResults]) -> TaskResults:
    """A baseline's results on the items of one task that the other runs answered."""
    first = min(others, key=lambda other: other.settings.get("probe", "none") not in ("none", "blind"))
    answered, probe = {r.item.id for other in others for r in other.results}, first.settings.get("probe", "none")
    results = [one for one in baseline_results(name, first.items, (first.digest, probe)) if one.item.id in answered]
    return replace(first, settings={"probe": probe}, results=results)
