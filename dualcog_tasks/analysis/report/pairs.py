"""The report's section on a paired build: the same items on real pictures and on rendered ones."""

from collections.abc import Sequence

from dualcog_tasks.analysis.report.comparisons import too_few_note
from dualcog_tasks.analysis.report.scores import run_row, tasks_of
from dualcog_tasks.analysis.report.table import Cell, Section, Table, tested_cells
from dualcog_tasks.analysis.rescoring import Result, ScoredRun
from dualcog_tasks.data.item import PICTURES, RENDERED
from dualcog_tasks.run.scoring import ItemScore
from dualcog_tasks.run.summary import READINGS, grounded_estimate, task_estimates
from dualcog_tasks.scorers.estimates import Estimate, difference
from dualcog_tasks.tasks import TASKS

_LEAD = (
    "Each item was asked twice with the same answer: on real pictures, and on pictures rendered from the same cameras. "
    "The gap is real minus rendered, in points, with the 95% interval of a paired difference, clustered by landmark. "
    "A negative gap means that rendered pictures flatter the model. Bold is significant, as under Comparisons."
)
_POOLED = "The other tables pool real items and their rendered twins. Quote the scores of this section instead."


def pair_section(runs: Sequence[ScoredRun]) -> Section:
    """The section with each run's scores on real and on rendered pictures, and the gap between them."""
    section = Section("Real against rendered", _LEAD, [])
    columns = [("", "pairs"), ("", "real"), ("", RENDERED), ("", "gap")]
    for score in (*READINGS, "grounded"):
        section.tables.append(table := Table(f"Real against rendered, {score}", ["task", "metric", "run"], columns))
        gains = []
        for run in runs:
            pairs = {task: _pairs(run.tasks[task].results) for task in tasks_of([run])}
            every = {"all tasks": [pair for found in pairs.values() for pair in found]} if score == "grounded" else {}
            for task, found in ((task, found) for task, found in (pairs | every).items() if found):
                real, rendered = (_estimates(task, side, score) for side in zip(*found, strict=True))
                for metric in real:
                    cells = [Cell.count(len(found)), Cell.of(real[metric]), Cell.of(rendered[metric])]
                    table.rows.append(run_row(run, cells, task, metric))
                    gains.append(difference(real[metric], rendered[metric]))
        for row, cell in zip(table.rows, tested_cells(gains), strict=True):
            row.cells.append(cell)
        table.note = too_few_note(gains)
    if any(PICTURES in result.item.factors for run in runs for result in run.results):
        has_pairs = any(table.rows for table in section.tables)
        section.warnings.append(_POOLED if has_pairs else "No run answered both an item and its rendered twin.")
    return section


def _pairs(results: Sequence[Result]) -> list[tuple[ItemScore, ItemScore]]:
    """The scores of each real item and its twin, whose id has one more word before the hash that ends both."""
    twins = {result.item.id: result.score for result in results if result.item.factors.get(PICTURES) == RENDERED}
    named = ((result.score, f"_{RENDERED}_".join(result.item.id.rsplit("_", 1))) for result in results)
    return [(score, twins[name]) for score, name in named if name in twins]


def _estimates(task: str, scores: Sequence[ItemScore], name: str) -> dict[str, Estimate | None]:
    """The grounded score or, under a reading of this name, the task's main metric and its overlap."""
    if (reading := next((reading for reading in READINGS if reading == name), None)) is None:
        return {"grounded": grounded_estimate(scores)}
    found = task_estimates(task, scores, reading)
    return {metric: found[metric] for metric in (TASKS[task].headline, TASKS[task].overlap)}
