"""Rows from JSON Lines, JSON or CSV, as people and spreadsheets save them."""

import csv
import json
import logging
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from dualcog_tasks._io.documents import located, parse_json, read_limited, text_and_encoding
from dualcog_tasks._io.limits import MAX_RUN_BYTES
from dualcog_tasks.errors import InputError, Problems

logger = logging.getLogger(__name__)

Rows = list[tuple[str, dict[str, Any]]]
"""Each row's place in its file, and its fields under lower-case names."""

_MOST_TITLE_LINES = 20
_MOST_PROBLEMS = 100
_EXCEL_CELL_CHARS = 32_767
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")  # splitlines would also cut at U+2028
_DECODER = json.JSONDecoder(strict=False)


def read_text(path: Path) -> str:
    """Return the text of a run's file. A legacy encoding is read with a warning, and a workbook is refused."""
    with located(path):
        raw = read_limited(path, MAX_RUN_BYTES, "a run's file")
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: is a workbook or an archive; save it as CSV or JSON Lines")
    text, encoding = text_and_encoding(raw)
    if not encoding.startswith("utf"):
        logger.warning("%s: is not UTF-8, so it is read as %s, which is a guess.", path, encoding)
    return text


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in _LINE.finditer(text))


def _give_up_after_many(problems: Problems, path: Path) -> None:
    """Raise the problems once there are too many to list, so that a file of the wrong kind fails quickly."""
    if len(problems) >= _MOST_PROBLEMS:
        raise InputError(*problems, f"{path}: the rest was not read")


def rows_in(text: str, path: Path) -> Rows:
    """Parse the text of `path` as JSON, JSON Lines or CSV, whichever it is. Bad lines are all named in one error."""
    if not text.strip():
        raise InputError(f"{path}: is empty")
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith(("{", "["))
    return _json_rows(text, path) if is_json else _csv_rows(text, path)


def _lowered(row: Any, place: str) -> tuple[str, dict[str, Any]]:
    """Return the row with its place, and with its keys in lower case."""
    if not isinstance(row, dict):
        raise InputError(f"{place}: is not a JSON object")
    return place, {key.strip().lower(): value for key, value in row.items()}


def _json_rows(text: str, path: Path) -> Rows:
    """Parse a JSON array or JSON Lines. Title lines above the first object and Markdown fences are skipped."""
    if text.lstrip().startswith("["):
        with located(path):
            entries = parse_json(text)
        return [_lowered(row, f"{path}, entry {n}") for n, row in enumerate(entries, 1)]
    rows: Rows = []
    problems = Problems()
    for number, line in enumerate(_lines(text), 1):
        is_title = not rows and not problems and number <= _MOST_TITLE_LINES and "{" not in line and "}" not in line
        if line.strip().strip("`") and not is_title:
            _give_up_after_many(problems, path)
            with problems.collect():
                with located(place := f"{path}, line {number}"):
                    row = parse_json(line.rstrip("\r\n"), _DECODER)
                rows.append(_lowered(row, place))
    problems.check()
    return rows


def _header(text: str, path: Path) -> tuple[int, str, list[str]]:
    """Find the CSV header below any title lines, and return its line's index, its delimiter and its column names."""
    for index, line in enumerate(islice(_lines(text), _MOST_TITLE_LINES)):
        for delimiter in ",;\t|":
            names = [
                cell.strip().lower() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            ]
            if "output" in names and {"id", "sample_id"} & {*names}:
                if twice := [name for name in ("id", "output", "model") if names.count(name) > 1]:
                    raise InputError(f"{path}, line {index + 1}: two columns are named {twice[0]}")
                return index, delimiter, names
    raise InputError(f"{path}: no header with the columns id and output in its first {_MOST_TITLE_LINES} lines")


def _csv_rows(text: str, path: Path) -> Rows:
    """Parse the rows below the header. Empty rows, Markdown fences and repeats of the header are skipped."""
    csv.field_size_limit(MAX_RUN_BYTES)
    start, delimiter, names = _header(text, path)
    lines = islice(_lines(text), start + 1, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    rows: Rows = []
    problems = Problems()
    place = f"{path}, line {start + 2}"
    try:
        for cells in reader:
            _give_up_after_many(problems, path)
            cells += [""] * (len(names) - len(cells))
            if any(cell.strip() for cell in cells[len(names) :]) or (not names[-1] and cells[len(names) - 1].strip()):
                problems.append(
                    f"{place}: has more cells than the header; put quotes around an output with {delimiter!r}"
                )
            elif any(cell.strip().strip("`") for cell in cells) and [cell.strip().lower() for cell in cells] != names:
                rows.append((place, dict(zip(names, cells, strict=False))))
            place = f"{path}, line {start + 2 + reader.line_num}"
    except csv.Error as error:
        problems.append(f"{place}: a quoted cell is broken ({error}); write each quote inside it twice")
    problems.check()
    if cut := [place for place, row in rows if len(row["output"]) == _EXCEL_CELL_CHARS]:
        logger.warning(
            "%s: %d output(s) from here on are as long as Excel allows, so it may have cut them.", cut[0], len(cut)
        )
    return rows
