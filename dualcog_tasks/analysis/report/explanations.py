"""The report's sections that explain scores: formatting, self-state against environment-state, and failures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from dualcog_tasks.analysis.report.failures import RULES, chosen_labels, failure_class, is_right, read_answer
from dualcog_tasks.analysis.report.scores import run_row, without_baselines
from dualcog_tasks.analysis.report.table import Cell, Row, Section, Table
from dualcog_tasks.analysis.rescoring import Result, ScoredRun
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import Item
from dualcog_tasks.run.summary import READINGS
from dualcog_tasks.scorers.diagnostic.notes import ABSTENTIONS, REPAIRS
from dualcog_tasks.scorers.estimates import Estimate, mean, weighted_sum
from dualcog_tasks.tasks import TASKS


def parse_section(runs: Sequence[ScoredRun]) -> Section:
    """The section that groups each run's replies by repair or abstention, with both readings' scores."""
    columns = [
        ("replies", "count"),
        ("replies", "share"),
        *((part, r) for part in ("answer", "overlap") for r in READINGS),
    ]
    lead = (
        "The replies that needed each repair, or were left unread for each reason, under both readings. Answer is the "
        "item's acc, atomic_f1 or count_acc; overlap is its IoU or tIoU. A reply can be in several rows."
    )
    section = Section("Parse audit", lead, [])
    for run in without_baselines(runs):
        results, groups = run.results, defaultdict(list)
        for result in results:
            diagnostic = result.score.diagnostic
            for name in (*diagnostic.repairs, *diagnostic.abstentions) or ["none"] * (result.score.status != "failed"):
                groups[name].append(result)
        table = Table(run.name, ["note", "meaning"], columns)
        for name, members in sorted(groups.items(), key=lambda group: -len(group[1])):
            cells = [Cell.count(len(members)), Cell(len(members) / len(results))]
            for role in ("headline", "overlap"):
                for reading in READINGS:
                    found_mean = mean(
                        (r.item.id, found.metrics[getattr(TASKS[r.item.task], role)])
                        for r in members
                        if (found := getattr(r.score, reading))
                    )
                    cells.append(Cell(found_mean.value, n=found_mean.n) if found_mean else Cell())
            meaning = REPAIRS.get(name) or (
                f"unread: {ABSTENTIONS[name]}" if name in ABSTENTIONS else "read as written"
            )
            table.rows.append(Row([name, meaning], cells))
        section.tables.append(table)
    return section


def gap_section(runs: Sequence[ScoredRun]) -> Section:
    """The section that compares accuracy on the self-state tasks with that on the environment-state tasks."""
    columns = [("right", "self-state"), ("right", "environment-state"), ("right", "gap")]
    table = Table(
        "Self-state against environment-state",
        ["tasks", "run"],
        [*columns, ("pairs", "both right"), ("pairs", "both grounded")],
    )
    for medium in ("image", "video"):
        for run in runs:
            answered = [found for found in run.tasks.values() if not all(r.response.failed for r in found.results)]
            answered = [found for found in answered if found.spec.medium == medium]
            results = [result for found in answered for result in found.results]
            own, around = (
                _share(
                    [(r.item, is_right(r)) for found in answered if found.spec.state == state for r in found.results]
                )
                for state in ("self", "environment")
            )
            if own and around:
                pairs = _pairs(results)
                cells = [Cell.of(own), Cell.of(around), Cell.of(weighted_sum([(1, own), (-1, around)]), signed=True)]
                cells.append(Cell.of(_share([(a.item, is_right(a) and is_right(b)) for a, b in pairs])))
                cells.append(
                    Cell.of(_share([(a.item, min(a.score.grounded, b.score.grounded) >= 1) for a, b in pairs]))
                )
                table.rows.append(run_row(run, cells, medium))
    lead = (
        "Right means the option, the exact set of manoeuvres or the count, by the diagnostic reading. A pair is a "
        "self-state and an environment-state item of one landmark, or of one flight."
    )
    return Section("Dual-cognition gap", lead, [table])


def _share(outcomes: Sequence[tuple[Item, bool]]) -> Estimate | None:
    return mean(((item.cluster, outcome) for item, outcome in outcomes), [item.id for item, _ in outcomes])


def _pairs(results: Sequence[Result]) -> list[tuple[Result, Result]]:
    """The results that form a pair: two items with the same `pair` id, in the same epoch."""
    groups = defaultdict(list)
    for result in results:
        if result.item.pair:
            groups[result.item.pair, result.response.epoch].append(result)
    return [(group[0], group[1]) for group in groups.values() if len(group) == 2]


def failure_section(runs: Sequence[ScoredRun]) -> Section:
    """The section with the share of each failure class, and the confusion matrices of directions."""
    rules = " ".join(f"{name.capitalize()}: {rule}." for name, rule in RULES.items())
    table = Table(
        "Failure classes, as a share of items",
        ["run", "task"],
        [("", name) for name in ("no failure", *RULES)],
        note=rules,
    )
    sightings = Table(
        "Landmarks in and out of view, as a share of items",
        ["run", "task", "the landmark is"],
        [("", "n"), *(("the reply gave", name) for name in ("a box", "null", "neither"))],
        note="For items whose prompt allows a null box. Where the landmark is out of view, the option alone decides "
        "the grounded score, so a made-up box shows only here.",
    )
    matrices = []
    for run in without_baselines(runs):
        for task, of_task in run.tasks.items():
            counts = Counter(map(failure_class, of_task.results))
            shares = [Cell(counts[name] / counts.total(), n=counts.total()) for name in (None, *RULES)]
            table.rows.append(Row([run.name, task], shares))
            matrices.append(_confusion(f"Direction confusion: {run.name}, {task}", of_task.results))
            sightings.rows += _sighting_rows(run.name, task, of_task.results)
    lead = "An item with a grounded score under 1 gets the first class whose rule applies."
    return Section("Failures", lead, [table, sightings, *matrices])


def _sighting_rows(run: str, task: str, results: Sequence[Result]) -> Iterator[Row]:
    """Yield how often the replies gave a box, null or neither, for landmarks in view and for those out of view."""
    for label, is_seen in (("in view", True), ("out of view", False)):
        scores = [r.score for r in results if r.item.question.allows_null_box and bool(r.item.answer.box) == is_seen]
        nulls = sum(score.says_unseen for score in scores)
        boxes = sum(bool(score.box_numbers) and not score.says_unseen for score in scores)
        if total := len(scores):
            shares = [Cell(count / total, n=total) for count in (boxes, nulls, total - boxes - nulls)]
            yield Row([run, task, label], [Cell.count(total), *shares])


def _confusion(title: str, results: Sequence[Result]) -> Table:
    """The confusion matrix of gold against answered directions. It has no rows for a task without directions."""
    counts: Counter[tuple[str, str]] = Counter()
    for result in results:
        gold, said = (chosen_labels(result.item, answer) for answer in (result.item.answer, read_answer(result)))
        counts[min(gold, default=""), min(said) if len(said) == 1 else "none"] += 1
    answers = (*DIRECTIONS, "none")
    table = Table(title, ["gold"], [("answered", name) for name in answers], note="Counts of replies.")
    for gold_name in DIRECTIONS:
        if total := sum(counts[gold_name, name] for name in answers):
            cells = [Cell(counts[gold_name, name], n=total, text=str(counts[gold_name, name])) for name in answers]
            table.rows.append(Row([gold_name], cells))
    return table
