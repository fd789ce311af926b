"""The opening of the report: what ran and how it did in plain words, with one chart and one table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath

from dualcog_tasks.analysis.report.scores import run_row, tasks_of
from dualcog_tasks.analysis.report.table import Cell, Chart, ChartBin, Row, Section, Table
from dualcog_tasks.analysis.rescoring import ScoredRun, TaskResults
from dualcog_tasks.analysis.runs.part import counted
from dualcog_tasks.analysis.significance import verdicts
from dualcog_tasks.run.summary import SCORES, ScoreName, chance_estimate
from dualcog_tasks.scorers.estimates import Estimate, average, difference
from dualcog_tasks.tasks import PROTOCOL, TASKS

FEW_LANDMARKS = 20
_NOTABLE = 0.05
_MEAN = "mean"
_LEAD = (
    f"Percent, with 95% intervals clustered by landmark, under protocol {PROTOCOL}. Official is the benchmark's own "
    "number, diagnostic forgives the format, and grounded needs the right answer with its box or times."
)


def overview_section(runs: Sequence[ScoredRun], given: Sequence[ScoredRun]) -> Section:
    """The report's first section. `runs` are all the rows of its tables, and `given` those that the user named."""
    tasks, named = tasks_of(runs), {run.name for run in given}
    items = {
        task: {r.item.id: r.item for run in given if task in run.tasks for r in run.tasks[task].results}
        for task in tasks
    }
    chance = {task: chance_estimate(task, list(found.values())) for task, found in items.items()}
    chance[_MEAN] = average(list(chance.values()))
    tables = [_table(runs, tasks, name, chance) for name in SCORES]
    drawn = [run for run in runs if not run.is_pooled]
    tables[0].charts = [_chart(drawn, tasks, chance)]
    blind = next(run for run in runs if run.model == "dualcog/blind")
    judged = [run for run in drawn if run.name in named or run.people]
    findings = [
        ("What ran", list(map(_what_ran, given))),
        ("How it stands", [sentence for run in judged for sentence in _standing(run, blind)]),
        ("What to do next", list(_next_steps(given))),
    ]
    section = Section("Overview", _LEAD, tables, series=[run.name for run in drawn], findings=findings)
    section.first_score = "official" if any(_mean(run, list(run.tasks), "official") for run in given) else "diagnostic"
    return section


def _headline(run: ScoredRun, task: str, score: ScoreName) -> Estimate | None:
    return run.tasks[task].headline(score) if task in run.tasks else None


def _mean(run: ScoredRun, tasks: Sequence[str], score: ScoreName) -> Estimate | None:
    """The mean of the tasks' main numbers, or None if the run lacks one."""
    return average([_headline(run, task, score) for task in tasks])


def _chart(runs: Sequence[ScoredRun], tasks: Sequence[str], chance: dict[str, Estimate | None]) -> Chart:
    chart = Chart("Each task's main metric", "score of the answer")
    for label in (*tasks, *[_MEAN] * (len(tasks) > 1)):
        of_bin = tasks if label == _MEAN else [label]
        points = [{str(name): Cell.of(_mean(run, of_bin, name)) for name in SCORES} for run in runs]
        counts = [sum(len(run.scores(task)) for task in of_bin) for run in runs]
        level = Cell(found.value) if (found := chance[label]) else Cell()
        chart.bins.append(
            ChartBin(
                label.replace("_", " "), counts, points, {"official": level, "diagnostic": level, "grounded": Cell()}
            )
        )
    return chart


def _table(
    runs: Sequence[ScoredRun], tasks: Sequence[str], score: ScoreName, chance: dict[str, Estimate | None]
) -> Table:
    """Each task's answer and evidence under one score, and the mean of the answers."""
    means = [("", _MEAN)] * (len(tasks) > 1)
    if score == "grounded":
        columns = [("", task) for task in tasks]
    else:
        columns = [(task, metric) for task in tasks for metric in (TASKS[task].headline, TASKS[task].overlap)]
    table = Table(
        f"Overview, {score}", ["run"], [*means, *columns], score=score, note="Bold is the highest of a column."
    )
    for run in runs:
        cells = [_cell(run.tasks.get(task or name), name, score) for task, name in columns]
        table.rows.append(run_row(run, [*(Cell.of(_mean(run, tasks, score)) for _ in means), *cells]))
    if score != "grounded" and any(chance.values()):
        levels = [
            chance[task or name] if not task or name == TASKS[task].headline else None for task, name in table.columns
        ]
        table.rows.append(Row(["chance"], [Cell(level.value) if level else Cell() for level in levels], "chance"))
        table.note += " The first metric of a task is of its answer, and the second is the overlap of its box or times."
    if any(cell.remark for row in table.rows for cell in row.cells):
        table.note += " Where the diagnostic score is much higher, the model lost points to its format."
    return table.with_best_in_bold()


def _cell(found: TaskResults | None, metric: str, score: ScoreName) -> Cell:
    """One metric's cell. An official one points to a diagnostic score that is notably higher."""
    if not found or score == "grounded":
        return Cell.of(found.headline(score) if found else None)
    cell = Cell.of(found.estimates(score)[metric])
    if score == "official" and (gain := _format_loss(found, metric)):
        return replace(cell, remark=f"diagnostic {Cell(gain[1]).shown}")
    return cell


def _format_loss(found: TaskResults, metric: str) -> tuple[float, float] | None:
    """A metric's official and diagnostic values, if the second is notably higher."""
    official, diagnostic = found.estimates("official")[metric], found.estimates("diagnostic")[metric]
    is_notable = official and diagnostic and diagnostic.value - official.value >= _NOTABLE
    return (official.value, diagnostic.value) if official and diagnostic and is_notable else None


def _landmarks(run: ScoredRun) -> int:
    return len({result.item.cluster for result in run.results})


def _what_ran(run: ScoredRun) -> str:
    names = dict.fromkeys(PureWindowsPath(found.data.name).name for found in run.tasks.values())  # splits at / and \
    data = " and ".join("the built-in sample" if name == "sample" else name for name in names)
    tasks = f"{len(run.tasks)} tasks" if len(run.tasks) > 1 else next(iter(run.tasks))
    items = len({result.item.id for result in run.results})
    repeats = f", in {len(run.results):,} replies" * (len(run.results) > items)
    landmarks = counted(_landmarks(run), "landmark")
    return f"{run.name} was asked {counted(items, 'item')} of {tasks}, about {landmarks} of {data}{repeats}."


def _standing(run: ScoredRun, blind: ScoredRun) -> Iterator[str]:
    """Yield sentences on how a run stands against chance and the blind baseline, and on what its format cost it."""
    score: ScoreName = (
        "official"
        if all(f.headline("official") or not f.headline("diagnostic") for f in run.tasks.values())
        else "diagnostic"
    )
    tasks = [task for task, found in run.tasks.items() if found.headline(score)]
    if not (mean := _mean(run, tasks, score)):
        yield f"{run.name} has no score, as every request failed."
        return
    sentence = f"{run.name} scores {Cell.of(mean).shown}% on its answers ({score})"
    if chance := average(
        [chance_estimate(task, [result.item for result in run.tasks[task].results]) for task in tasks]
    ):
        sentence += f", where chance is {Cell.of(chance).shown}%. {_against_chance(run, tasks, score, chance)}"
    yield sentence.removesuffix(".") + "."
    guessed = _mean(blind, tasks, score)
    is_alike = all(len(run.tasks[task].results) >= len(blind.scores(task)) for task in tasks)
    if guessed and is_alike and run is not blind and guessed.value >= mean.value:
        yield f"{run.name} does no better than the blind baseline, which gets {guessed.value:.1%} without looking."
    losses = [
        (loss[1] - loss[0], f"{task}'s {metric} is {loss[0]:.1%} officially, and {loss[1]:.1%}")
        for task, found in run.tasks.items()
        for metric in (found.spec.headline, found.spec.overlap)
        if (loss := _format_loss(found, metric))
    ]
    if losses:
        yield f"{run.name} loses points to its format: {max(losses)[1]} by the diagnostic score."


def _against_chance(run: ScoredRun, tasks: Sequence[str], score: ScoreName, chance: Estimate) -> str:
    """Say whether a run's mean differs from chance, by a test over its landmarks."""
    gain = difference(average([run.tasks[task].by_landmark().headline(score) for task in tasks]), chance)
    assert gain
    (verdict,) = verdicts([gain])
    if verdict.has_too_few:
        landmarks = counted(verdict.landmarks, "landmark")
        return f"That is too few items to tell: with {landmarks}, even 100% on a task can be noise."
    if verdict.is_significant:
        below = "below chance, which usually means that many of its replies could not be read"
        return f"That is significantly {'above chance' if gain.value > 0 else below}."
    return "The difference is within the noise."


def _next_steps(runs: Sequence[ScoredRun]) -> Iterator[str]:
    statuses = [result.score.status for run in runs for result in run.results]
    found = [of_task for run in runs for of_task in run.tasks.values()]
    if failed := statuses.count("failed"):
        yield f"Repeat the {counted(failed, 'failed request')}, as a failure counts as a wrong answer."
    if cut := statuses.count("truncated"):
        yield f"Raise the token limit: it cut off {cut:,} of the replies."
    if all(run.model.startswith("dualcog/") for run in runs):
        yield "These are built-in baselines. Run a real model, as in: dualcog demo --model NAME"
    if any(of_task.data.name == "sample" for of_task in found):
        yield "The sample is only for trying things out. Get data with: dualcog import official (or dualcog build)"
    elif (fewest := min(map(_landmarks, runs))) < FEW_LANDMARKS:
        yield f"Run more items: {counted(fewest, 'landmark')} can give only a rough picture. The paper has 512."
    elif any(of_task.missing and "quiz" not in of_task.settings for of_task in found):
        yield "Finish the runs that are marked as partial, or quote them as such."
    yield "Read some wrong answers under Items. For LaTeX tables and figures, give dualcog report the flag --paper DIR."
