"""The report's tables of missions."""

from collections.abc import Sequence
from dataclasses import replace

from dualcog_tasks.analysis.flights.blind import blind_runs
from dualcog_tasks.analysis.flights.runs import FlightRun
from dualcog_tasks.analysis.report.scores import headline_cells, headline_columns, tasks_of
from dualcog_tasks.analysis.report.table import Cell, Chart, ChartBin, Row, Section, Table
from dualcog_tasks.analysis.report.usage import cost_table
from dualcog_tasks.analysis.rescoring import ScoredRun
from dualcog_tasks.analysis.runs.part import counted
from dualcog_tasks.missions.families import family_metrics
from dualcog_tasks.missions.scoring.scores import DEDUCTIONS
from dualcog_tasks.missions.scoring.summary import FRACTIONS, Flights, by_family, failure_counts, mean_of

_FEW_MISSIONS = 20
_GROUPS = {
    "Outcome": (
        ("success", "progress", "total", "efficiency", "path_ratio", *family_metrics()),
        "total deducts for violations. efficiency (the expert's time over the pilot's) and path_ratio (the path "
        "over the expert's) are of successes only. Any other column is one family's own: the river's score_as_written "
        "pays for quitting at once.",
    ),
    "Finds and photographs": (
        ("precision", "recall", "f1", "last_find_s", "photo_quality", "photo_size", "photo_centring"),
        "Each is a mean over the flights that it applies to.",
    ),
    "Teams": (
        ("makespan_s", "speed_up", "duplicated_work", "messages"),
        "makespan_s (when the last goal was met) and speed_up (over the expert with one drone) are of successes only. "
        "duplicated_work is the share of the path over ground that another drone had covered.",
    ),
    "Safety, per flight": ((*DEDUCTIONS, "invalid_actions"), "Counted in steps."),
    "Cost, per flight": (
        (
            "steps",
            "flight_s",
            "energy_wh",
            "model_calls",
            "input_tokens",
            "output_tokens",
            "bytes_sent",
            "seconds_per_decision",
        ),
        "flight_s is simulated time. seconds_per_decision is the model's latency, which the flight feels only with "
        "latency=measured.",
    ),
}


def mission_section(runs: Sequence[FlightRun], answered: Sequence[ScoredRun]) -> Section:
    """The report's section on missions. `answered` are the runs of questions, to show beside the same models."""
    runs = sorted(runs, key=lambda run: run.is_reference)
    tables = [_numbers(title, runs, *group) for title, group in _GROUPS.items()]
    with_blind = [*runs, *blind_runs(runs)]
    tables[1:1] = [_families(with_blind, "success"), _families(with_blind, "progress"), _failures(runs)]
    calls = [[call for flown in run.flights.values() for call in flown.record.calls] for run in runs]
    tokens = [[(call.input_tokens, call.output_tokens) for call in of_run] for of_run in calls]
    tables.append(cost_table([(r.name, r.model, r.identity, found) for r, found in zip(runs, tokens, strict=True)]))
    tables.append(_beside_questions(runs, answered))
    lead = "Closed-loop flights, with 95% intervals over missions. They are not comparable with MissionBench's scores."
    sets = {frozenset((key[0], flown.record.world_digest) for key, flown in run.flights.items()) for run in runs}
    warnings = ["These runs did not all fly the same missions, so their rows do not compare directly."] * (
        len(sets) > 1
    )
    return Section("Missions", lead, [table for table in tables if table.rows and table.columns], warnings)


def mission_overview(runs: Sequence[FlightRun]) -> Section:
    """The opening of a report of missions: how each pilot did in plain words, with one chart and one table."""
    runs = sorted(runs, key=lambda run: run.is_reference)
    grouped = [by_family(run.scores) | {"all": run.scores} for run in runs]
    families = [*sorted({family for groups in grouped for family in groups} - {"all"}), "all"]
    chart = Chart("Missions completed", "success")
    for family in families:
        flights = [groups.get(family, []) for groups in grouped]
        points = [{"success": _cell(found, "success")} for found in flights]
        chart.bins.append(ChartBin(family, list(map(len, flights)), points, {"success": Cell()}))
    table = replace(_numbers("Overview of missions", runs, ("success", "progress", "total"), ""), charts=[chart])
    table.note = (
        "success is the share of missions completed, progress gives part credit, and total deducts for violations."
    )
    fewest = min(len({mission for mission, _ in run.scores}) for run in runs)
    steps = [f"With {counted(fewest, 'mission')}, the intervals are wide. Fly more with -T missions=N."] * (
        fewest < _FEW_MISSIONS
    )
    if not any(run.is_reference for run in runs):
        steps.append(
            "Fly the same missions with -T pilot=random and -T pilot=expert, for chance and for the best possible."
        )
    findings = [
        ("Missions flown", list(map(_outcome, runs))),
        ("What to do next", [*steps, "Watch a failed flight under Replay."]),
    ]
    lead = "Closed-loop flights, in percent with 95% intervals over missions."
    return Section("Overview", lead, [table.with_best_in_bold()], series=[run.name for run in runs], findings=findings)


def _outcome(run: FlightRun) -> str:
    """A sentence on how many missions a pilot completed."""
    success, families = _cell(run.scores, "success"), ", ".join(by_family(run.scores))
    if success.value is None:
        return f"{run.name} has no score, as every flight failed at its first request."
    done = sum(bool(score.numbers["success"]) for _, score in run.scores)
    commonest = next((f" Its commonest failure was: {name}." for name in failure_counts(run.scores)), "")
    return (
        f"{run.name} completed {done} of {counted(len(run.flights), 'flight')} of {families}; the true share may be "
        f"{success.shown_interval}%.{commonest}"
    )


def _cell(flights: Flights, name: str) -> Cell:
    if (found := mean_of(flights, name)) is None:
        return Cell()
    if name in FRACTIONS:
        return Cell(found.value, found.interval, found.n)
    return Cell(found.value, found.interval, found.n, f"{found.value:,.{0 if found.value >= 1000 else 2}f}", scale=1)


def _row(run: FlightRun, cells: Sequence[Cell]) -> Row:
    return Row([run.name], list(cells), "baseline" * run.is_reference)


def _numbers(title: str, runs: Sequence[FlightRun], names: Sequence[str], note: str) -> Table:
    """A table of the named metrics for each pilot, without the metrics that no run has."""
    names = [name for name in names if any(mean_of(run.scores, name) for run in runs)]
    rows = [_row(run, [Cell.count(len(run.flights)), *(_cell(run.scores, name) for name in names)]) for run in runs]
    return Table(title, ["pilot"], [("", name) for name in ("flights", *names)], rows if names else [], note)


def _families(runs: Sequence[FlightRun], name: str) -> Table:
    """A table of one metric for each pilot and family of missions."""
    grouped = [by_family(run.scores) for run in runs]
    families = sorted({family for groups in grouped for family in groups})
    cells = [[_cell(groups.get(family, []), name) for family in families] for groups in grouped]
    note = "pilot=blind never looks at a picture: where it succeeds, a success is no proof of sight."
    if not any(run.model == "pilot=blind" for run in runs):
        note = "Fly the same missions with -T pilot=blind, to see which families can be flown without looking."
    return Table(
        f"{name.capitalize()} by family", ["pilot"], [("", f) for f in families], list(map(_row, runs, cells)), note
    )


def _failures(runs: Sequence[FlightRun]) -> Table:
    counts = [failure_counts(run.scores) for run in runs]
    names = list(dict.fromkeys(name for found in counts for name in found))
    cells = [[Cell.count(found.get(name, 0)) for name in names] for found in counts]
    note = "Counts of failed flights. One flight can fail in several ways."
    return Table("Failures", ["pilot"], [("", name) for name in names], list(map(_row, runs, cells)), note)


def _beside_questions(runs: Sequence[FlightRun], answered: Sequence[ScoredRun]) -> Table:
    """A table of the mission scores and question scores of each model that has both."""
    tasks, names = tasks_of(answered), ("success", "progress")
    rows = [
        Row([run.name, other.name], [*(_cell(run.scores, name) for name in names), *_question_cells(other, tasks)])
        for run in runs
        for other in answered
        if _is_the_same_model(run, other)
    ]
    columns = [*(("missions", name) for name in names), *headline_columns(tasks)]
    return Table("Questions beside missions", ["pilot", "question run"], columns, rows, "Named metrics are official.")


def _is_the_same_model(run: FlightRun, other: ScoredRun) -> bool:
    """Whether a run of questions used the pilot's model, in the same mode if it names one, and with no probe."""
    settings, mode = next(iter(other.tasks.values())).settings, run.settings["mode"]
    return (other.model, settings.get("mode", mode), settings.get("probe", "none")) == (run.model, mode, "none")


def _question_cells(run: ScoredRun, tasks: Sequence[str]) -> list[Cell]:
    return [cell for task in tasks for cell in headline_cells(task, run.scores(task))]
