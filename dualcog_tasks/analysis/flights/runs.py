"""Find the mission logs among some runs, and score their flights."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

from dualcog_tasks._io.documents import located
from dualcog_tasks.analysis.rescoring import SCORES_FORMAT
from dualcog_tasks.analysis.runs import joining
from dualcog_tasks.analysis.runs.finding import files_in
from dualcog_tasks.analysis.runs.host_logs import header_of, read_log, request_of, time_of
from dualcog_tasks.analysis.runs.identities import of_inspect, solver_of
from dualcog_tasks.analysis.runs.joining import Run
from dualcog_tasks.analysis.runs.part import Part
from dualcog_tasks.analysis.runs.rows import read_text
from dualcog_tasks.errors import InputError, Problems, require_sim
from dualcog_tasks.missions.options import FLIGHT_SETTINGS
from dualcog_tasks.missions.record import FLIGHT_KEY, SETTINGS_KEY, Record, replies_of
from dualcog_tasks.missions.saved import read_flight
from dualcog_tasks.missions.scoring.scores import FlightScore, score_flight
from dualcog_tasks.missions.scoring.summary import Flights, by_family, summary_of
from dualcog_tasks.run.identity import Identity
from dualcog_tasks.run.log_keys import FLIGHT_SUFFIX
from dualcog_tasks.run.observations import as_happened, flight_notes

_FILES, _FRAMES = ("scene", "file"), 3


@dataclass(frozen=True, slots=True)
class ScoredFlight:
    """One flight of a log with its score. It is to a run of missions what a response is to a run of questions."""

    KEPT: ClassVar[str] = "{} failed flight(s) keep their results from an earlier file."
    REPEATED: ClassVar[str] = "repeats {} mission(s) of an earlier file; the later flights count."

    record: Record
    score: FlightScore
    epoch: int
    prompt: str = ""  # the texts of its last request, as they were logged

    @property
    def id(self) -> str:
        return self.record.mission.id

    @property
    def failed(self) -> bool:
        return bool(self.record.first_error)


@dataclass(slots=True)
class FlightRun:
    """One pilot's flights under one set of settings, by mission id and epoch."""

    source: Path
    model: str
    settings: dict[str, Any]
    flights: dict[tuple[str, int], ScoredFlight]
    warnings: list[str]
    name: str
    identity: Identity
    joined: str | None
    is_partial: bool = False  # its logs set out to fly more

    @property
    def is_reference(self) -> bool:
        """Whether a baseline pilot flew it, and neither a model nor a user's solver."""
        return bool(self.settings["pilot"] != "model" and not self.settings["solver"])

    @property
    def scores(self) -> Flights:
        return [(mission, flown.score) for (mission, _), flown in self.flights.items()]

    def to_json(self) -> dict[str, Any]:
        """Return the run's summary, as `dualcog score --json` prints it."""
        families = {family: summary_of(flights) for family, flights in by_family(self.scores).items()}
        facts = {"format": SCORES_FORMAT, "name": self.name, "model": self.model, "warnings": self.warnings}
        missions = summary_of(self.scores) | {"families": families, "settings": self.settings}
        return facts | {"tasks": {}, "missions": missions}

    def lines(self) -> Iterator[dict[str, Any]]:
        """Yield one entry for each flight, as `dualcog score --items` writes them."""
        for (mission, epoch), flown in self.flights.items():
            facts = {"format": SCORES_FORMAT, "id": mission, "run": self.name, "epoch": epoch, "task": "mission"}
            score = flown.score
            yield facts | {"family": score.family, "metrics": score.numbers, "failures": score.failures}


def read_flight_runs(
    paths: Sequence[Path], *, refly: bool = False, join: Collection[str] = ()
) -> tuple[list[FlightRun], list[Path]]:
    """Return the scored runs of missions under these paths, and the paths that hold anything else.

    `refly` checks each flight by flying it again. `join` names settings in which one run's parts may differ.
    """
    parts: dict[Path, list[Part[ScoredFlight]]] = {}
    others, problems = [], Problems()
    for path in dict.fromkeys(paths):
        files = files_in(path)
        with problems.collect():
            headers = {file: header for file in files if (header := header_of(file))}
            flown = [file for file, header in headers.items() if SETTINGS_KEY in (header.metadata or {})]
            saved = {file for file in files if file.name.endswith(FLIGHT_SUFFIX)}
            rest = (file for file in files if file not in saved)
            may_have_replies = any(file not in headers or "dualcog" in (headers[file].metadata or {}) for file in rest)
            others += [path] * (may_have_replies or not (flown or saved))
            parts[path] = [part for part in map(_read_part, flown) if part.responses]
            parts[path] += map(_read_saved, sorted(saved))
    problems.check()
    if parts and not others and not any(parts.values()):
        raise InputError(f"{paths[0]}: holds no flight; its run stopped before any was over")
    found = joining.join(parts, join)
    joining.name_runs(found, [_base_name(run) for run in found])
    runs = [_shown(run) for run in found]
    if refly:
        _check_by_flying(runs)
    return runs, others


def _read_part(file: Path) -> Part[ScoredFlight]:
    """Read one log, and score its flights."""
    log = read_log(file)
    # A sample that was cancelled has a part of a flight, but no score. It is missing, not failed.
    samples = [s for s in log.samples or () if FLIGHT_KEY in s.metadata and (s.scores or log.status == "success")]
    flights = []
    for sample in samples:
        with located(f"{file}, sample {sample.id}"):
            record = Record.from_json(sample.metadata[FLIGHT_KEY])
        asked = (message.text for message in sample.messages if record.calls and message.role != "assistant")
        flights.append(ScoredFlight(record, score_flight(record), sample.epoch, "\n\n".join(asked)))
    request, warnings = request_of(file, samples)
    epochs = range(1, (log.eval.config.epochs or 1) + 1)
    planned = frozenset((str(mission), epoch) for mission in log.eval.dataset.sample_ids or () for epoch in epochs)
    settings = {**(log.eval.metadata or {})[SETTINGS_KEY], "solver": solver_of(log), **request}
    is_model = settings["pilot"] == "model" or settings["solver"]
    model = request.get("model", log.eval.model) if is_model else f"pilot={settings['pilot']}"
    # A file or scene is known by what it holds, wherever each machine keeps it.
    identity = of_inspect(log, settings | {name: settings[name] and Path(settings[name]).name for name in _FILES})
    contents = {"digest:missions": settings["digest"]} if settings.get("digest") else {}
    contents |= {f"mission:{flown.id}": flown.record.fingerprint for flown in flights}
    identity = replace(identity, where_known={**identity.where_known, **contents})
    return Part(file, flights, model, settings, time_of(log), warnings, identity, log.eval.task_id, planned, log.status)


def _read_saved(file: Path) -> Part[ScoredFlight]:
    """Read and score a flight that an environment saved."""
    saved, record = read_flight(file, read_text(file))
    settings = {"mode": "instant", **saved.settings, "pilot": "model", "solver": ""}
    identity = Identity(
        {**settings, "model": saved.pilot, "host": "environment"}, {f"mission:{record.mission.id}": record.fingerprint}
    )
    return Part(
        file, [ScoredFlight(record, score_flight(record), saved.epoch)], saved.pilot, settings, identity=identity
    )


def _base_name(run: Run[ScoredFlight]) -> tuple[str, list[str]]:
    """Return what a run is named after: its model, and the settings that are not the defaults."""
    settings = {name: value for name, value in run.parts[0].settings.items() if name not in run.pooled}
    marks = ["thinking"] * (settings.get("mode") == "thinking")
    marks += [name for name in ("plan", "memory", "reflect") if settings.get(name)]
    marks += [f"frames={frames}"] if (frames := settings.get("frames", _FRAMES)) != _FRAMES else []
    marks += [f"{name}={settings[name]}" for name in ("drones", *FLIGHT_SETTINGS) if settings.get(name) is not None]
    marks = [mark for mark in marks if not (settings.get("file") and mark.startswith("drones="))]  # a file has its own
    marks += ["simulator"] * bool(settings.get("simulator"))
    marks += [Path(settings[name]).name for name in ("solver", *_FILES) if settings.get(name)]
    return run.model, marks


def _shown(run: Run[ScoredFlight]) -> FlightRun:
    """Return a joined run with the settings that its replies show, and with its warnings."""
    records = [flown.record for flown in run.responses.values()]
    replies = [reply for record in records for reply in replies_of(record.calls, record.first_error)]
    settings = as_happened(run.parts[-1].settings, replies)
    missing = list(_missing(run))
    warnings = [*run.warnings, *missing, *_cautions(records), *flight_notes(settings, replies)]
    facts = run.name, run.identity, run.joined, bool(missing)
    return FlightRun(run.source, run.model, settings, run.responses, warnings, *facts)


def _missing(run: Run[ScoredFlight]) -> Iterator[str]:
    """Yield a warning for each log with flights that no log of the run holds. Of retries, only the last is named."""
    for part in {part.attempt_of: part for part in run.parts}.values():
        alike = [other for other in run.parts if not other.identity.differences(part.identity)]
        if missing := part.planned - {(flown.id, flown.epoch) for other in alike for flown in other.responses}:
            yield f"{part.path}: {len(missing)} of its flights are missing (status: {part.status})."


def _cautions(records: Sequence[Record]) -> Iterator[str]:
    """Yield warnings about failed requests, unfinished flights and missions that the expert fails."""
    if failed := [record.first_error for record in records if record.first_error]:
        yield f"{len(failed)} flight(s) ended at a failed request, and count as far as they got: {failed[0]}"
    if stopped := sum(any(not (one.ending or one.error) for one in record.team) for record in records):
        yield f"{stopped} flight(s) were left unfinished, by a limit of Inspect's or by the solver."
    if hard := sum(bool(record.par and not record.par.success) for record in records):
        yield f"The expert fails {hard} of the missions too, so they may be impossible."


def _check_by_flying(runs: Sequence[FlightRun]) -> None:
    """Fly every logged flight again, and raise `InputError` with all that differ from their logs."""
    if not runs:
        raise InputError("--refly is for logs of missions, and none was given")
    require_sim("dualcog score --refly")
    from dualcog_tasks.missions.reflying import check_record

    problems = Problems()
    for run in runs:
        for (mission, _), flown in run.flights.items():
            with problems.collect(f"{run.source}, mission {mission}"):
                check_record(flown.record)
    problems.check()
