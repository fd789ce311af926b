"""The report's sections that compare runs with each other, and with the published leaderboard."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

from dualcog_tasks.analysis.published import HUMANS, SOURCE, mean_accuracy, published_scores
from dualcog_tasks.analysis.report.scores import is_baseline, metric_cells, metric_columns, tasks_of, without_baselines
from dualcog_tasks.analysis.report.table import Cell, Row, Section, Table, tested_cells
from dualcog_tasks.analysis.rescoring import ScoredRun
from dualcog_tasks.analysis.runs.part import counted
from dualcog_tasks.analysis.significance import landmarks_needed, verdicts
from dualcog_tasks.datasets.rows import same_data
from dualcog_tasks.run.identity import is_derived, shown
from dualcog_tasks.run.summary import READINGS, SCORES, Estimates, ScoreName
from dualcog_tasks.scorers.estimates import Estimate, average, difference
from dualcog_tasks.tasks import PAPER_TASKS, TASKS

_Gains = dict[str, Estimates]  # by score and metric
_COMPARED = (
    "mode",
    "mode_applied",
    "video",
    "frames",
    "images",
    "probe",
    "box_format",
    "max_tokens",
    "temperature",
    "protocol",
    "task_version",
)
_MOST_RUNS_FOR_ALL_PAIRS = 4


def comparison_section(runs: Sequence[ScoredRun]) -> Section:
    """The section of paired differences between runs, and between each run and the blind baseline.

    With more than four runs, each is compared only with the first. People take part as their pool.
    """
    models = [run for run in without_baselines(runs) if not run.is_pooled]
    pairs = [(a, b) for a, b in combinations(models, 2) if len(models) <= _MOST_RUNS_FOR_ALL_PAIRS or a is models[0]]
    lead = (
        "Differences in points on the items that both runs answered, with 95% intervals clustered by landmark. Bold "
        "ones are significant at 5% by a sign-flip test over landmarks, with Holm's correction for all the tests of "
        "their table. An interval is not corrected, so it can exclude zero where the test does not."
    )
    section = Section("Comparisons", lead, [], [warning for a, b in pairs for warning in _unlike(a, b)])
    pairs += [(blind, run) for blind in runs if blind.model == "dualcog/blind" for run in models]
    tasks = tasks_of(runs)
    gains = {
        f"{after.name} minus {before.name}": {t: _gains(t, before, after) for t in tasks} for before, after in pairs
    }
    section.tables += [_overall(gains, name) for name in SCORES]
    for medium, reading in product(("image", "video"), READINGS):
        columns = metric_columns(task for task in tasks if TASKS[task].medium == medium)
        rows = {name: [found[task][reading].get(metric) for task, metric in columns] for name, found in gains.items()}
        section.tables.append(_tested_table(f"Differences, {medium} tasks, {reading}", columns, rows))
    rows = {name: [found[task]["grounded"].get("grounded") for task in tasks] for name, found in gains.items()}
    section.tables.append(_tested_table("Differences, grounded", [("", task) for task in tasks], rows))
    return section


def _overall(gains: Mapping[str, Mapping[str, _Gains]], score: ScoreName) -> Table:
    """The table with one difference for each pair of runs: the mean over their tasks' main metrics."""
    columns = [("", name) for name in ("difference", "tasks", "landmarks", "p", "corrected p", "verdict")]
    what = "grounded scores" if score == "grounded" else "main metrics (acc, atomic_f1 or count_acc)"
    table = Table(f"Overall difference, {score}", ["runs"], columns, note=f"The mean over the tasks' {what}.")
    of_tasks = {
        name: [
            gain for task, one in found.items() if (gain := one[score].get(TASKS[task].headline, one[score].get(score)))
        ]
        for name, found in gains.items()
    }
    means = {name: overall for name, found in of_tasks.items() if (overall := average(found))}
    for (name, gain), verdict in zip(means.items(), verdicts(list(means.values())), strict=True):
        counts = map(Cell.count, (len(of_tasks[name]), verdict.landmarks))
        ps = (Cell(p, text="<0.001" if p < 0.001 else f"{p:.3f}") for p in (verdict.p, verdict.corrected_p))
        table.rows.append(Row([name], [Cell.tested(gain, verdict), *counts, *ps, Cell(text=str(verdict))]))
    return table


def _tested_table(title: str, columns: Sequence[tuple[str, str]], rows: Mapping[str, list[Estimate | None]]) -> Table:
    gains = [gain for row in rows.values() for gain in row]
    cells = iter(tested_cells(gains))
    table = Table(title, ["runs"], columns, [Row([name], [next(cells) for _ in row]) for name, row in rows.items()])
    table.note = too_few_note(gains)
    return table


def too_few_note(gains: Sequence[Estimate | None]) -> str:
    """The note for a table in which no difference could be significant, however large it were."""
    landmarks = [len(gain.parts) for gain in gains if gain]
    if not landmarks or max(landmarks) >= (needed := landmarks_needed(len(landmarks))):
        return ""
    tests = counted(len(landmarks), "test")
    return f"Too few items to tell: for {tests} it takes {needed} landmarks, not {max(landmarks)}."


def _unlike(a: ScoredRun, b: ScoredRun) -> Iterator[str]:
    """Yield a warning if two runs differ in their data, items or settings."""
    differences = []
    for task in (task for task in a.tasks if task in b.tasks):
        first, second = a.tasks[task], b.tasks[task]
        if not same_data(first.settings.get("digest", first.digest), second.settings.get("digest", second.digest)):
            differences.append("their data")
        if {result.item.id for result in first.results} != {result.item.id for result in second.results}:
            differences.append("the items that they answered")
        for name in _COMPARED:
            if (name in first.settings) != (name in second.settings):
                differences.append("which settings they recorded")
            elif first.settings.get(name) != second.settings.get(name):
                differences.append(f"{name} ({first.settings[name]} and {second.settings[name]})")
    named = {*_COMPARED, "data", "model", "service", "host", "file", "person", "base_url", "label"}
    if a.identity.get("host") and a.identity.get("host") == b.identity.get("host"):
        differences += [
            f"{name} ({shown(a.identity.get(name))} and {shown(b.identity.get(name))})"
            for name in a.identity.differences(b.identity)
            if name not in named and not is_derived(name)
        ]
    if differences:
        yield f"{a.name} and {b.name} differ in {', '.join(dict.fromkeys(differences))}."


def _gains(task: str, before: ScoredRun, after: ScoredRun) -> _Gains:
    """The differences in a task's metrics under each score, on the items that both runs answered.

    The same id with another answer is another item. It is empty unless both runs have the task.
    """
    if task not in before.tasks or task not in after.tasks:
        return {name: {} for name in SCORES}
    sides = [run.tasks[task].by_landmark() for run in (after, before)]
    keys = [{(result.item.id, result.item.answer) for result in side.results} for side in sides]
    if keys[0] != keys[1]:
        shared = keys[0] & keys[1]
        sides = [replace(s, results=[r for r in s.results if (r.item.id, r.item.answer) in shared]) for s in sides]
    gains: _Gains = {"grounded": {"grounded": difference(*(side.headline("grounded") for side in sides))}}
    for reading in READINGS:
        later, earlier = (side.estimates(reading) for side in sides)
        gains[reading] = {metric: difference(later[metric], earlier[metric]) for metric in later}
    return gains


def leaderboard_section(runs: Sequence[ScoredRun]) -> Section:
    """The section that ranks the comparable runs among the published scores, and says why others are left out."""
    tables, left_out = [], defaultdict[str, list[str]](list)
    for medium in ("image", "video"):
        tasks = [task for task, spec in PAPER_TASKS.items() if spec.medium == medium]
        eligible = []
        for run in (run for run in without_baselines(runs) if set(tasks) & set(run.tasks)):
            obstacles = [reason for task in tasks if task in run.tasks for reason in run.leaderboard_obstacles(task)]
            obstacles += [f"some {medium} tasks were not run"] * (not set(tasks) <= set(run.tasks))
            left_out[run.name] += obstacles
            eligible += [run] * (not obstacles)
        if not eligible:
            continue
        eligible += [run for run in runs if is_baseline(run) and set(tasks) <= set(run.tasks)]
        rows = [Row([run.name], metric_cells(run, tasks, "official"), "ours") for run in eligible]
        for name, values in published_scores(medium).items():
            rows.append(Row([name], list(map(Cell, values)), "baseline" if name in HUMANS.values() else ""))
        rows.sort(key=lambda row: -mean_accuracy([cell.value for cell in row.cells]))
        note = "Sorted by mean accuracy. The rows of this report have their names in bold."
        tables.append(Table(f"Published {medium} scores", ["model"], metric_columns(tasks), rows, note))
    lead = f"Official scores beside the published ones. {SOURCE}"
    if not tables:
        lead = (
            "Shown only for a full run of all image tasks, or of both video tasks with video=native, on the "
            "official data. The command dualcog leaderboard prints the published scores alone."
        )
    reasons = [f"{name}: {'; '.join(dict.fromkeys(found))}." for name, found in left_out.items() if found]
    return Section(
        "Leaderboard", lead, tables, findings=[("Not comparable with the leaderboard", reasons)] * bool(reasons)
    )
