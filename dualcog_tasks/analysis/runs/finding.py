"""From paths to runs: find the files, and read each by its kind."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from dualcog_tasks._io.documents import parse_json
from dualcog_tasks.analysis.runs.host_logs import read_inspect_log, read_lmms_results
from dualcog_tasks.analysis.runs.identities import name_the_data
from dualcog_tasks.analysis.runs.joining import Run, join, name_runs
from dualcog_tasks.analysis.runs.part import Part, Response
from dualcog_tasks.analysis.runs.predictions import read_rows
from dualcog_tasks.analysis.runs.quiz_file import is_quiz_file, read_quiz_parts
from dualcog_tasks.analysis.runs.rows import lowered, read_text, rows_in
from dualcog_tasks.datasets.quizzed import SUFFIX
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.identity import marks as setting_marks
from dualcog_tasks.run.log_keys import FLIGHT_SUFFIX
from dualcog_tasks.run.options import PROTOCOL_OPTIONS

# The names of the files that are read from a folder: Inspect logs (.eval, or .json named by date), lmms-eval's results,
# the official responses, quizzes and saved flights.
_IN_FOLDERS = re.compile(
    rf".*\.eval|.*results\.json|responses\.jsonl|\d{{4}}-\d\d-\d\dT.*\.json|.*({re.escape(SUFFIX)}|{re.escape(FLIGHT_SUFFIX)})"
)


def read_runs(paths: Sequence[Path], asked: Collection[str] = ()) -> list[Run[Response]]:
    """Read the files and folders at `paths` into named runs. `asked` are settings in which a run's files may differ."""
    parts, problems = {}, Problems()
    for path in dict.fromkeys(paths):
        with problems.collect():
            parts[path] = _parts(path)
    problems.check()
    name_the_data(part for of_path in parts.values() for part in of_path)
    runs = join(parts, asked)
    name_runs(runs, [_base_name(run) for run in runs])
    return runs


def files_in(path: Path) -> list[Path]:
    """The result files anywhere under a folder, or the path itself if it is no folder."""
    return [file for file in sorted(path.rglob("*")) if _IN_FOLDERS.fullmatch(file.name)] if path.is_dir() else [path]


def _parts(path: Path) -> list[Part[Response]]:
    """Read all parts that have replies under one path, or raise InputError if there are none."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    parts: list[Part[Response]] = []
    problems = Problems()
    for file in files_in(path):
        with problems.collect():
            parts += [part for part in _read_file(file) if part.responses]
    problems.check()
    if not parts:
        raise InputError(
            f"{path}: holds no replies to dualcog's tasks. A run is an Inspect log, lmms-eval's output folder, "
            "the official responses.jsonl, a quiz with an answer in it, or a JSONL or CSV file with id and output."
        )
    return parts


def _read_file(path: Path) -> list[Part[Response]]:
    """Read one file, whose kind is told by its name and its content."""
    if path.name.endswith(FLIGHT_SUFFIX):
        return []
    if is_quiz_file(path):
        return read_quiz_parts(path)
    if path.suffix == ".eval":
        return read_inspect_log(path)
    date, _, task = path.stem.partition("_samples_uav_dualcog_")
    if task and (results := path.with_name(f"{date}_results.json")).is_file():  # only that file has the settings
        return [part for part in _read_file(results) if part.settings["task"] == task]
    text = read_text(path)
    if path.suffix == ".json":
        try:
            document = parse_json(text)
        except InputError as error:
            if _IN_FOLDERS.fullmatch(path.name):
                raise InputError(f"{path}: {error}") from error
            document = None  # perhaps JSON Lines under this suffix
        if isinstance(document, dict):
            if {"output", "raw_text"} & {key.strip().lower() for key in document}:  # a file of one row
                return read_rows(path, [lowered(document, str(path))])
            return read_inspect_log(path) if "eval" in document else read_lmms_results(path, document)
    return read_rows(path, rows_in(text, path))


def _base_name(run: Run[Response]) -> tuple[str, list[str]]:
    """A run's label, or else its model or file name with the marks that it always shows, such as "thinking"."""
    identity = run.identity
    if (label := identity.get("label")) and "label" not in run.pooled:
        return label, []
    marks = ["thinking"] * (identity.get("mode") == "thinking" and "mode" not in run.pooled)
    marks += [f"probe={probe}"] if (probe := identity.get("probe")) not in (None, "none") else []
    marks += ["video=native"] * any(p.settings.get("video") == "native" and "task" in p.settings for p in run.parts)
    marks += setting_marks(identity, [name for name in (*PROTOCOL_OPTIONS, "subset") if name not in run.pooled])
    marks += ["unfinished"] if (quiz := run.parts[0].settings.get("quiz")) and quiz["done"] < quiz["items"] else []
    return run.model or run.parts[0].path.stem, marks
