"""`dualcog score`, `dualcog report`, `dualcog audit` and `dualcog leaderboard`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dualcog_tasks.errors import InputError

if TYPE_CHECKING:
    from dualcog_tasks.analysis.flights.runs import FlightRun
    from dualcog_tasks.analysis.rescoring import ScoredRun

Runs = Annotated[
    list[Path],
    typer.Argument(
        metavar="RUN...",
        help="Inspect logs, lmms-eval output folders, official responses.jsonl, quizzes, "
        "or JSONL or CSV with id and output.",
    ),
]
DataOption = Annotated[str | None, typer.Option(help="The data to score against, if not the one that the run names.")]
BoxFormat = Annotated[
    str | None,
    typer.Option(help="For the diagnostic score: pixels, thousandths, percent or fraction; add _yx for y first."),
]
ReportPath = Annotated[Path, typer.Option(help="The page. Its tables go beside it as CSV and Markdown.")]
Join = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SETTING",
        help="Count runs as one although they differ in this setting, such as base_url, conditions, file or all.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def score(
    runs: Runs,
    data: DataOption = None,
    as_json: AsJson = False,
    items: Annotated[
        Path | None, typer.Option(help="Write each item's readings and metrics here, as JSON Lines.")
    ] = None,
    box_format: BoxFormat = None,
    refly: Annotated[
        bool,
        typer.Option("--refly", help="Fly each mission's logged actions again, and check that they lead the same way."),
    ] = False,
    join: Join = None,
    official: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the runs here, in the official runner's layout.")
    ] = None,
) -> None:
    """Score finished runs again, without a model.

    Example: dualcog score logs/ --json
    """
    from dualcog_tasks._io.files import check_writable, naming_interruption

    _prepare(items, runs)
    if official:
        check_writable(official)
    with naming_interruption(items):
        from dualcog_tasks.analysis.people import pooled_people
        from dualcog_tasks.analysis.rescoring import SCORES_FORMAT
        from dualcog_tasks.analysis.terminal import print_flights, print_scores, say

        scored, flown = _read(runs, data, box_format, join, refly=refly)
        if items:
            _write_items(items, scored, flown)
        if official:
            from dualcog_tasks.analysis.official_layout import write_official

            for note in write_official(scored, official):
                say(note, stderr=True)
    people = [pool.to_json() for pool in pooled_people(scored)]
    summaries = [*(run.to_json() for run in scored), *(pilot.to_json() for pilot in flown)]
    if as_json:
        several = {"format": SCORES_FORMAT, "runs": summaries} | ({"people": people} if people else {})
        print(json.dumps(summaries[0] if len(summaries) == 1 else several, indent=2))
    for summary in (*people, *summaries):
        if not as_json:
            (print_flights if "missions" in summary else print_scores)(summary)
        for warning in summary["warnings"]:
            say(f"warning: {warning}", stderr=True)
    for joined in filter(None, [*(run.joined for run in scored), *(pilot.joined for pilot in flown)]):
        say(f"note: {joined}", stderr=True)


def report(
    runs: Runs,
    data: DataOption = None,
    out: ReportPath = Path("report.html"),
    box_format: BoxFormat = None,
    join: Join = None,
    paper: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write LaTeX tables, PDF figures and reproduce.md here.")
    ] = None,
) -> None:
    """Write one self-contained HTML page that explains and compares runs.

    Example: dualcog report logs/instant logs/thinking --out report.html --paper paper
    """
    from dualcog_tasks._io.files import check_writable, naming_interruption

    _prepare(out, runs)
    if paper:
        check_writable(paper)
    with naming_interruption(out):
        from dualcog_tasks.analysis.report.page import write_report
        from dualcog_tasks.analysis.terminal import say

        scored, flown = _read(runs, data, box_format, join)
        written, notes = write_report(scored, out, flown, paper)
    for note in notes:
        say(f"note: {note}", stderr=True)
    say(f"Wrote {', '.join(map(str, written))}")


def audit(
    data: Annotated[
        str | None, typer.Argument(help="The data; by default DUALCOG_DATA, ./uav-dualcog or the sample.")
    ] = None,
    as_json: AsJson = False,
    blind: Annotated[bool, typer.Option("--blind", help="Skip the slow checks, which look at the pictures.")] = False,
) -> None:
    """Tell how far each task can be solved without looking, or by colour or salience alone.

    Example: dualcog audit uav-dualcog
    """
    from dualcog_tasks.analysis.audit.auditing import audit_data, load_for_audit
    from dualcog_tasks.analysis.terminal import print_audit, say

    loaded, unseen = load_for_audit(data, blind=blind)
    for warning in loaded.warnings:
        say(f"warning: {warning}", stderr=True)
    result = audit_data(loaded, unseen)
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        print_audit(result)


def leaderboard(as_json: AsJson = False) -> None:
    """Print the scores that the benchmark's authors have published.

    Example: dualcog leaderboard
    """
    from dualcog_tasks.analysis.published import published_json
    from dualcog_tasks.analysis.terminal import print_leaderboard

    if as_json:
        print(json.dumps(published_json(), indent=2))
    else:
        print_leaderboard(published_json())


def _read(
    runs: list[Path], data: str | None, box_format: str | None, join: list[str] | None, *, refly: bool = False
) -> tuple[list["ScoredRun"], list["FlightRun"]]:
    """Read and score the paths, as runs of questions and runs of missions. It refuses an unknown `--join` setting."""
    from dualcog_tasks.analysis.rescoring import score_runs
    from dualcog_tasks.analysis.runs.finding import files_in
    from dualcog_tasks.analysis.runs.host_logs import is_mission_log
    from dualcog_tasks.analysis.runs.joining import JOIN_ALL

    asked = [name.strip().lower().replace("-", "_") for listed in join or () for name in listed.split(",")]
    flown, others = list["FlightRun"](), runs
    if refly or any(is_mission_log(file) for run in runs for file in files_in(run)):  # their code is slow to import
        from dualcog_tasks.analysis.flights.runs import read_flight_runs

        flown, others = read_flight_runs(runs, refly=refly, join=asked)
    scored = score_runs(others, data, box_format, asked)
    identities = [*(run.identity for run in scored), *(pilot.identity for pilot in flown)]
    known = {name for identity in identities for name in identity.names() if ":" not in name}
    if unknown := [name for name in asked if name not in {*known, JOIN_ALL}]:
        raise InputError(f"--join {unknown[0]}: the runs have no such setting; they have {', '.join(sorted(known))}")
    return scored, flown


def _prepare(out: Path | None, runs: list[Path]) -> None:
    """Check, before the slow work, that `out` can be written and is not one of the runs."""
    from dualcog_tasks._io.files import prepare_file

    if out is None:
        return
    if out.is_dir() or out.resolve() in [run.resolve() for run in runs]:
        raise InputError(f"{out}: is a folder or one of the runs; choose another file to write")
    prepare_file(out)


def _write_items(out: Path, scored: list["ScoredRun"], flown: list["FlightRun"]) -> None:
    """Write one JSON line for each flight and each scored reply."""
    from dualcog_tasks._io.files import atomic_file
    from dualcog_tasks.analysis.rescoring import SCORES_FORMAT

    with atomic_file(out) as file:
        for flight_line in (line for pilot in flown for line in pilot.lines()):
            file.write(json.dumps(flight_line).encode() + b"\n")
        for run in scored:
            for result in run.results:
                facts = {"run": run.name, "epoch": result.response.epoch, "format": SCORES_FORMAT}
                file.write(json.dumps(result.score.to_json() | facts).encode() + b"\n")
