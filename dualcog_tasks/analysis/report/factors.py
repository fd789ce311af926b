"""The report's section that draws each task's scores against the factors that were measured of its items."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random
from statistics import fmean

from dualcog_tasks.analysis.report.scores import run_row, tasks_of
from dualcog_tasks.analysis.report.table import Cell, Chart, ChartBin, Row, Section, Table
from dualcog_tasks.analysis.rescoring import ScoredRun
from dualcog_tasks.data.item import Item
from dualcog_tasks.run.scoring import ItemScore
from dualcog_tasks.run.summary import READINGS, grounded_estimate, task_estimates
from dualcog_tasks.scorers import metrics
from dualcog_tasks.scorers.estimates import estimate
from dualcog_tasks.scorers.reply import Reading
from dualcog_tasks.tasks import TASKS

Value = float | str | bool
_SCORES = (*READINGS, "grounded")
_NUMBER_BINS, _MOST_CATEGORIES = 4, 8
_GUESSES = 20  # for each item, at least
_LEAD = (
    "Each task's main metric against what was measured of its items, with 95% intervals clustered by landmark. A point "
    "has no interval if its landmarks all agree. Numbers are cut into bins of about equal count, and an item without "
    "the factor is left out. Chance is what random answers earn on the bin's items. Factors vary together, so a slope "
    "need not be the effect of its factor."
)


def factor_section(runs: Sequence[ScoredRun]) -> Section:
    """The section with a chart for each factor of each task, and the charts' numbers as a table for each task."""
    section = Section("Factors", _LEAD, [], series=[run.name for run in runs])
    for task in tasks_of(runs):
        results = [run.tasks[task].results if task in run.tasks else [] for run in runs]
        keyed = [[(_key(result.item), result) for result in of_run if result.item.factors] for of_run in results]
        items = {key: result.item for of_run in keyed for key, result in of_run}
        # An open question has no list to guess from.
        guesses = {key: _guessed(item) for key, item in items.items() if not item.question.open_ended}
        metric = TASKS[task].headline
        columns = [("", "n"), *((metric, reading) for reading in READINGS), ("", "grounded")]
        table, constants = Table(task, ["factor", "value", "run"], columns), []
        for name in dict.fromkeys(name for item in items.values() for name in item.factors):
            values = {key: item.factors[name] for key, item in items.items() if name in item.factors}
            groups = binned(values)
            chart = Chart(name, metric)
            for label, keys in groups:
                found = [[result.score for key, result in of_run if key in keys] for of_run in keyed]
                points = [_cells(task, scores) for scores in found]
                chance = _chance(task, [guesses[key] for key in keys if key in guesses])
                chart.bins.append(ChartBin(label, [len(scores) for scores in found], points, chance))
                table.rows += [
                    run_row(run, [Cell.count(len(scores)), *cells.values()], name, label)
                    for run, scores, cells in zip(runs, found, points, strict=True)
                    if scores
                ]
                table.rows.append(Row([name, label, "chance"], [Cell(), *chance.values()], "baseline"))
            if len(groups) > 1:
                table.charts.append(chart)
            else:
                constants.append(f"{name} ({groups[0][0]})")
        table.note = f"Not drawn, as they have one value only: {', '.join(constants)}." if constants else ""
        section.tables.append(table)
    return section


def _key(item: Item) -> str:
    """What tells an item from others. Runs on different data, or under different probes, may share its id."""
    return f"{item.id} {item.question.open_ended} {item.answer} {item.factors}"


def _cells(task: str, scores: Sequence[ItemScore]) -> dict[str, Cell]:
    """The task's main metric by both readings, and the grounded score."""
    found = [task_estimates(task, scores, reading)[TASKS[task].headline] for reading in READINGS]
    return dict(zip(_SCORES, map(Cell.of, [*found, grounded_estimate(scores)]), strict=True))


def _guessed(item: Item) -> metrics.Row:
    """An item's mean values under random answers. Each option is drawn equally often, which makes accuracy exact."""
    task, question, rng = TASKS[item.task], item.question, Random(item.id)
    choices = [replace(question, options=(option,)) for option in question.options] or [question]
    drawn: dict[str, list[float]] = defaultdict(list)
    for choice in choices * -(-_GUESSES // len(choices)):
        answer = task.random_answer(choice, rng)
        row = task.item_metrics(item, Reading(answer)) | {"grounded": task.grounded(answer=answer, gold=item.answer)}
        for name, value in row.items():
            drawn[name] += [] if value is None else [value]
    return {name: fmean(values) if values else None for name, values in drawn.items()}


def _chance(task: str, guesses: Sequence[metrics.Row]) -> dict[str, Cell]:
    """What random answers earn on some items, under each score."""
    headline = next(metric for metric in TASKS[task].metrics if metric.name == TASKS[task].headline)
    rows = [("", row) for row in guesses]
    found = (estimate(metric, rows) for metric in (headline, headline, metrics.Metric("grounded")))
    return dict(zip(_SCORES, map(Cell.of, found), strict=True))


def binned(values: Mapping[str, Value]) -> list[tuple[str, set[str]]]:
    """Group the keys by their values, and return each group's label and keys: numbers first, and then categories."""
    numbers = {key: value for key, value in values.items() if not isinstance(value, str | bool)}
    words = {key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in values.items() if key not in numbers}
    return [*_number_bins(numbers), *_categories(words)]


def _number_bins(numbers: Mapping[str, float]) -> Iterator[tuple[str, set[str]]]:
    """Yield bins of about equal count, labelled with their least and greatest value. Equal values stay together."""
    ordered = sorted(numbers.values())
    starts = sorted(set(ordered))
    if len(starts) > _NUMBER_BINS + 1:
        cuts, starts = [bisect_left(ordered, value) for value in starts[1:]], starts[:1]
        done = 0
        for bins_left in range(_NUMBER_BINS, 1, -1):  # each takes its share of what the earlier ones have left
            if cuts := [cut for cut in cuts if cut > done]:
                wanted = done + (len(ordered) - done) / bins_left
                done = min((abs(cut - wanted), cut) for cut in cuts)[1]
                starts.append(ordered[done])
    places = [*(bisect_left(ordered, start) for start in starts), len(ordered)]
    ranges = [(ordered[first], ordered[after - 1]) for first, after in pairwise(places)]
    for label, (low, high) in zip(_labels(ranges), ranges, strict=True):
        yield label, {key for key, value in numbers.items() if low <= value <= high}


def _labels(ranges: Sequence[tuple[float, float]]) -> list[str]:
    """Each range as text. Fractions are rounded to three digits, or to more if two labels would look alike."""
    for digits in range(3, 18):
        ends = ([f"{end:.15g}" if end % 1 == 0 else _rounded(end, digits) for end in pair] for pair in ranges)
        labels = [" to ".join(dict.fromkeys(pair)) for pair in ends]
        if len(set(labels)) == len(labels):
            break
    return labels


def _rounded(number: float, digits: int) -> str:
    return repr(float(f"{number:.{digits}g}")).removesuffix(".0")


def _categories(words: Mapping[str, str]) -> Iterator[tuple[str, set[str]]]:
    """Yield each word with its keys, in alphabetical order. Of too many, the rarest share one group."""
    counts = Counter(sorted(words.values()))
    kept = {word for word, _ in counts.most_common(_MOST_CATEGORIES - (len(counts) > _MOST_CATEGORIES))}
    for word in sorted(kept):
        yield word, {key for key, value in words.items() if value == word}
    if len(kept) < len(counts):
        yield f"({len(counts) - len(kept)} others)", {key for key, value in words.items() if value not in kept}
