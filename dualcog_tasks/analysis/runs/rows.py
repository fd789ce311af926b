"""Rows from JSON Lines, JSON or CSV, as people and spreadsheets save them."""

import csv
import io
import json
import re
from pathlib import Path
from typing import Any

from bs4.dammit import UnicodeDammit

from dualcog_tasks.errors import InputError, Problems

Rows = list[tuple[str, dict[str, Any]]]
"""Each row's place in its file, and its fields under lower-case names."""

_MOST_TITLE_LINES = 20
_MOST_CELL_CHARS = 2**31 - 1


def read_text(path: Path) -> str:
    raw = path.read_bytes()
    if raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: is a workbook or an archive; save it as CSV or JSON Lines")
    return UnicodeDammit(raw, user_encodings=["utf-8"]).unicode_markup or ""


def rows_in(text: str, path: Path) -> Rows:
    if not text.strip():
        raise InputError(f"{path}: is empty")
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith(("{", "["))
    return _json_rows(text, path) if is_json else _csv_rows(text, path)


def _lowered(row: Any, place: str) -> tuple[str, dict[str, Any]]:
    if not isinstance(row, dict):
        raise InputError(f"{place}: is not a JSON object")
    return place, {key.strip().lower(): value for key, value in row.items()}


def _json_rows(text: str, path: Path) -> Rows:
    if text.lstrip().startswith("["):
        try:
            return [_lowered(row, f"{path}, entry {n}") for n, row in enumerate(json.loads(text), 1)]
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}: is not valid JSON ({error})") from error
    rows: Rows = []
    problems = Problems()
    for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):  # splitlines would also cut at U+2028
        is_title = not rows and not problems and number <= _MOST_TITLE_LINES and not {*"{}"} & {*line}
        if line.strip().strip("`") and not is_title:
            with problems.collect():
                try:
                    rows.append(_lowered(json.loads(line, strict=False), f"{path}, line {number}"))
                except (ValueError, RecursionError) as error:
                    cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
                    raise InputError(f"{path}, line {number}: is not valid JSON ({cause})") from error
    problems.check()
    return rows


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    for index, line in enumerate(lines[:_MOST_TITLE_LINES]):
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
    csv.field_size_limit(_MOST_CELL_CHARS)
    lines = io.StringIO(text, newline="").readlines()
    start, delimiter, names = _header(lines, path)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    rows: Rows = []
    problems = Problems()
    place = f"{path}, line {start + 2}"
    try:
        for cells in reader:
            cells += [""] * (len(names) - len(cells))
            if any(cell.strip() for cell in cells[len(names) :]) or (not names[-1] and cells[len(names) - 1].strip()):
                problems.append(
                    f"{place}: has more cells than the header; put quotes around an output with {delimiter!r}"
                )
            elif any(map(str.strip, cells)) and [cell.strip().lower() for cell in cells] != names:
                rows.append((place, dict(zip(names, cells, strict=False))))
            place = f"{path}, line {start + 2 + reader.line_num}"
    except csv.Error as error:
        problems.append(f"{place}: a quoted cell is broken ({error}); write each quote inside it twice")
    problems.check()
    return rows
