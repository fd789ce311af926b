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
_JSON_START = re.compile(r'\s*+(?:\{\s*+["\'}]|\[\s*+[\[\]{"])')  # and not a column's name, such as [index]
_COLUMNS = ("id", "sample_id", "output", "model")  # those that are read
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
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or _JSON_START.match(text)
    return _json_rows(text, path) if is_json else _csv_rows(text, path)


def lowered(row: Any, place: str) -> tuple[str, dict[str, Any]]:
    """Return the row with its place, and with its keys in lower case."""
    if not isinstance(row, dict):
        raise InputError(f"{place}: is not a JSON object")
    fields = {key.strip().lower(): value for key, value in row.items()}
    if len(fields) < len(row):
        _refuse_twins([key.strip().lower() for key in row], place)
    return place, fields


def _refuse_twins(names: list[str], place: str) -> None:
    """Refuse two columns of one name, if it is one that is read."""
    if twice := [name for name in _COLUMNS if names.count(name) > 1]:
        raise InputError(f"{place}: two columns are named {twice[0]}")


def _json_rows(text: str, path: Path) -> Rows:
    """Parse a JSON array or JSON Lines. Title lines above the first object and Markdown fences are skipped."""
    if text.lstrip().startswith("["):
        with located(path):
            entries = parse_json(text)
        return [lowered(row, f"{path}, entry {n}") for n, row in enumerate(entries, 1)]
    rows: Rows = []
    problems = Problems()
    for number, line in enumerate(_lines(text), 1):
        is_title = not rows and not problems and number <= _MOST_TITLE_LINES and "{" not in line and "}" not in line
        if line.strip().strip("`") and not is_title:
            _give_up_after_many(problems, path)
            with problems.collect():
                with located(place := f"{path}, line {number}"):
                    row = parse_json(line.rstrip("\r\n"), _DECODER)
                rows.append(lowered(row, place))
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
                _refuse_twins(names, f"{path}, line {index + 1}")
                return index, delimiter, names
    raise InputError(f"{path}: no header with the columns id and output in its first {_MOST_TITLE_LINES} lines")


def _csv_rows(text: str, path: Path) -> Rows:
    """Parse the rows below the header. Empty rows, Markdown fences and repeats of the header are skipped."""
    csv.field_size_limit(MAX_RUN_BYTES)
    start, delimiter, names = _header(text, path)
    while not names[-1]:
        names.pop()
    lines = islice(_lines(text), start + 1, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    rows: Rows = []
    problems = Problems()
    place = f"{path}, line {start + 2}"
    try:
        for cells in reader:
            _give_up_after_many(problems, path)
            filled = [cell.strip().lower() for cell in cells]
            if any(cell.strip("`") for cell in filled) and filled[: len(names)] != names:
                with problems.collect(place):
                    rows.append((place, _csv_row(cells, names, delimiter)))
            place = f"{path}, line {start + 2 + reader.line_num}"
    except csv.Error as error:
        problems.append(f"{place}: a quoted cell is broken or cut off ({error}); write each quote inside it twice")
    problems.check()
    _warn_of_cuts(rows, names, text)
    return rows


def _csv_row(cells: list[str], names: list[str], delimiter: str) -> dict[str, Any]:
    """Return a row's cells by name. It refuses one with too many, or one that ends before a column that is read."""
    if any(cell.strip() for cell in cells[len(names) :]):
        raise InputError(f"has more cells than the header; put quotes around an output with {delimiter!r}")
    if lacking := [name for name in names[len(cells) :] if name in _COLUMNS]:
        raise InputError(f"is cut off before its {lacking[0]}; complete the row or remove it")
    return dict(zip(names, cells, strict=False))


def _warn_of_cuts(rows: Rows, names: list[str], text: str) -> None:
    """Name the rows that may have been cut off, where CSV cannot tell for sure."""
    if cut := [place for place, row in rows if len(row["output"]) == _EXCEL_CELL_CHARS]:
        logger.warning(
            "%s: %d output(s) from here on are as long as Excel allows, so it may have cut them.", cut[0], len(cut)
        )
    if short := [place for place, row in rows if names[-1] not in row]:
        logger.warning(
            "%s: %d row(s) from here on lack their last cells, so they may be cut off.", short[0], len(short)
        )
    if rows and names[-1] in _COLUMNS and not text.endswith(("\n", "\r", "```")):
        place, last = rows[-1][0], rows[-1][1][names[-1]]
        # A cut between the two halves of a doubled quote leaves a cell that looks closed.
        is_closed = text.endswith('"') and last.count("{") <= last.count("}")
        repeats_a_name = names[-1] == "model" and any(row["model"] == last for _, row in rows[:-1])
        if not (is_closed or repeats_a_name):
            logger.warning("%s: the file ends without a line break, so this row may be cut off.", place)
