"""Read a flight log in CSV: Airdata's export, or any table with a time, a position and a height."""

import csv
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from unicodedata import normalize

import numpy as np

from dualcog_builder.tracks.track import LogColumns
from dualcog_sim.geometry import Array
from dualcog_tasks.errors import InputError

_SECONDS = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "microsecond", "microseconds"), 1e-6),
    **dict.fromkeys(("utc", "local"), 1.0),
}
_METRES = dict.fromkeys(("m", "meters", "metres"), 1.0) | dict.fromkeys(("ft", "feet"), 0.3048)
_DEGREES = dict.fromkeys(("deg", "degrees", "°"), 1.0) | dict.fromkeys(("rad", "radians"), 180 / math.pi)
# What is read: the names that its column may have, best first, and its units.
_COLUMNS: dict[str, tuple[str, Mapping[str, float]]] = {
    "time": ("videotime time t elapsed elapsedtime timestamp datetime", _SECONDS),
    "latitude": ("latitude lat", _DEGREES),
    "longitude": ("longitude lon lng long", _DEGREES),
    "east": ("east easting x", _METRES),
    "north": ("north northing y", _METRES),
    "height": ("heightabovetakeoff relalt relativealtitude height up z altitude alt altitudeabovesealevel", _METRES),
    "heading": ("gimbalheading gimbalyaw compassheading heading", _DEGREES),
    "pitch": ("gimbalpitch", _DEGREES),
    "recording": ("isvideo istakingvideo recording", {}),
}
_UNIT = re.compile(rf"(.*?)\s*(?:[(\[](.*)[)\]]|[_ ]({'|'.join([*_SECONDS, *_METRES, *_DEGREES])}))?")
_WORDS = dict.fromkeys(("", "n/a", "na", "#n/a", "null", "none", "-"), math.nan)
_FLAGS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_MOST_TITLE_LINES = 20
_LONGEST_NAME_CHARS = 100
_SLOWEST_STEP_S = 5


@dataclass(frozen=True, slots=True)
class _LogColumn:
    """A column's place in the header, its name without the unit, and that unit."""

    index: int
    name: str
    unit: str


def read_table(text: str) -> LogColumns:
    """Return a record for each row. Units are taken from the header, and are else seconds, metres and degrees."""
    lines, notes = normalize("NFKC", text).splitlines(), list[str]()  # full-width brackets and digits are plain ones
    start, delimiter, columns = _header(lines)
    rows = list(_rows(lines, start, delimiter, columns, notes))
    if not rows:
        raise InputError("has no rows below its header")
    values = dict(zip(columns, np.array(rows).T, strict=True))
    _check_times(values["time"], columns["time"])
    in_degrees = "latitude" in values
    if "height" in columns and not columns["height"].unit:
        notes.append(f"Its column {columns['height'].name} names no unit, and was read as metres up.")
    flat = [values[name] for name in (("longitude", "latitude") if in_degrees else ("east", "north"))]
    return LogColumns(
        values["time"],
        np.column_stack([*flat, values.get("height", np.full(len(rows), math.nan))]),
        in_degrees,
        headings_deg=values.get("heading"),
        pitches_deg=values.get("pitch"),
        is_recording=values["recording"] > 0 if "recording" in values else None,
        has_video_clock=columns["time"].name == "videotime",
        notes=notes,
    )


def _header(lines: list[str]) -> tuple[int, str, dict[str, _LogColumn]]:
    """Find the header below any title lines, and return its line's index, its delimiter and the columns to read."""
    for index, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=delimiter, skipinitialspace=True), [])
            named = [_column(place, cell) for place, cell in enumerate(cells)]
            found = {
                what: matches
                for what, (names, _) in _COLUMNS.items()
                if (matches := [column for name in names.split() for column in named if column.name == name])
            }
            pair = next((p for p in ({"latitude", "longitude"}, {"east", "north"}) if p <= found.keys()), None)
            if pair and "time" in found:
                unused = {"latitude", "longitude", "east", "north"} - pair
                return index, delimiter, {w: _chosen(w, found[w], index + 1) for w in found if w not in unused}
    wanted = "the columns time, latitude and longitude, or time, east and north"
    raise InputError(f"has no header with {wanted}, in its first {_MOST_TITLE_LINES} lines")


def _column(index: int, cell: str) -> _LogColumn:
    parts = _UNIT.fullmatch(" ".join(cell[:_LONGEST_NAME_CHARS].lower().split()))
    assert parts
    return _LogColumn(index, re.sub(r"[\W_]", "", parts[1]), (parts[2] or parts[3] or "").strip())


def _chosen(what: str, matches: list[_LogColumn], line: int) -> _LogColumn:
    """The best of the columns that could give this value. A double one, or a strange unit, is refused."""
    best, units = matches[0], _COLUMNS[what][1]
    if any((other.name, other.unit) == (best.name, best.unit) for other in matches[1:]):
        raise InputError(f"line {line}: two columns are named {best.name}")
    if best.unit and units and best.unit not in units:
        raise InputError(f"line {line}: the unit of {best.name}, {best.unit!r}, is not one of {', '.join(units)}")
    return best


def _rows(
    lines: list[str], start: int, delimiter: str, columns: dict[str, _LogColumn], notes: list[str]
) -> Iterator[list[float]]:
    """Yield each row's values. Empty rows, repeats of the header and a last row that is cut off are skipped."""
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=delimiter != "\t")
    header, needed = next(reader), max(column.index for column in columns.values()) + 1
    width = max(place for place, name in enumerate(header) if name.strip()) + 1
    try:
        for cells in reader:
            line = start + reader.line_num
            if cells == header or not "".join(cells).strip(" \t`"):
                continue
            if len(cells) < width and len(cells) <= needed and line == len(lines):
                notes.append("Its last row is cut off, and was left out.")
            elif len(cells) < needed:
                raise InputError(f"line {line}: is cut off; complete the row or remove it")
            elif "".join(cells[width:]).strip() and (needed == width or header[width - 1].strip().lower() != "message"):
                raise InputError(f"line {line}: has more cells than the header; write decimals with a point")
            else:
                yield [_value(cells[column.index], what, column, line) for what, column in columns.items()]
    except csv.Error as error:
        raise InputError(f"line {start + reader.line_num}: a quoted cell is broken ({error})") from error


def _value(cell: str, what: str, column: _LogColumn, line: int) -> float:
    """The cell's value in seconds, metres or degrees. A time may also be an ISO date and time, and is never missing."""
    text, is_time = cell.strip().lower().replace("−", "-"), what == "time"
    if not is_time and text in (words := _WORDS | _FLAGS if what == "recording" else _WORDS):
        return words[text]
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text) and column.unit not in ("s", "m") and what in ("time", "height"):
        raise InputError(f"line {line}: the comma in {cell!r} may mark decimals or thousands; use a point, or neither")
    try:
        value = float(text.replace(",", ".")) * _COLUMNS[what][1].get(column.unit, 1)
    except ValueError:
        value = _moment_s(text) if is_time else math.inf
    if math.isinf(value) or (is_time and math.isnan(value)):
        wanted = "a number or a time such as 2024-05-31 14:03:07.2" if is_time else "a number"
        raise InputError(f"line {line}: its {what}, {cell[:40]!r}, is not {wanted}")
    return value


def _moment_s(text: str) -> float:
    """The seconds of an ISO date and time, or of hours, minutes and seconds. Anything else gives NaN."""
    try:
        moment = datetime.fromisoformat(f"1970-01-01 {text}" if re.match(r"\d\d:\d\d:", text) else text.upper())
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _check_times(times_s: Array, column: _LogColumn) -> None:
    """Refuse times whose steps are too long for a flight's, as milliseconds are if they are read as seconds."""
    steps_s = np.diff(np.unique(times_s))
    if steps_s.size and (step_s := np.median(steps_s)) > _SLOWEST_STEP_S:
        advice = f"if {column.name} is not in seconds, name its unit, as in time(ms)"
        raise InputError(f"its rows are {step_s:g} s apart, too far to follow a flight; {advice}")
