"""The report's section that draws each task's scores against the factors that were measured of its items."""

from bisect import bisect_left
from collections import Counter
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
from dualcog_tasks.run.summary import READINGS, SCORES, chance_estimate, headline_estimate
from dualcog_tasks.tasks import TASKS

Value = float | str | bool
_NUMBER_BINS, _MOST_CATEGORIES = 4, 8
_GUESSES = 20  # for each item, at least
_LEAD = (
    "Each task's main metric against what was measured of its items, with 95% intervals clustered by landmark. A point "
    "has no interval if it rests on one landmark. Numbers are cut into bins of about equal count, and an item without "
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
                chance = _chance(task, [(items[key], guesses[key]) for key in keys if key in guesses])
                chart.bins.append(ChartBin(label, [len(scores) for scores in found], points, chance))
                table.rows += [
                    run_row(run, [Cell.count(len(scores)), *cells.values()], name, label)
                    for run, scores, cells in zip(runs, found, points, strict=True)
                    if scores
                ]
                table.rows.append(Row([name, label, "chance"], [Cell(), *chance.values()], "chance"))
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
    return {name: Cell.of(headline_estimate(task, scores, name)) for name in SCORES}


def _guessed(item: Item) -> float:
    """An item's mean grounded score under random answers, in which each option is drawn equally often."""
    task, question, rng = TASKS[item.task], item.question, Random(item.id)
    choices = [replace(question, options=(option,)) for option in question.options] or [question]
    drawn = choices * -(-_GUESSES // len(choices))
    return fmean(task.grounded(answer=task.random_answer(choice, rng), gold=item.answer) for choice in drawn)


def _chance(task: str, guesses: Sequence[tuple[Item, float]]) -> dict[str, Cell]:
    """What random answers earn on some items, under each score. Each item comes with its `_guessed`."""
    if not (found := chance_estimate(task, [item for item, _ in guesses])):
        return dict.fromkeys(SCORES, Cell())
    grounded = Cell(fmean(value for _, value in guesses), n=found.n)
    return {**dict.fromkeys(READINGS, Cell(found.value, n=found.n)), "grounded": grounded}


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
