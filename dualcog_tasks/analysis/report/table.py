"""A table of the report, and its CSV and Markdown forms."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from scipy.special import stdtrit

from dualcog_tasks.scorers.estimates import Estimate


@dataclass(frozen=True, slots=True)
class Cell:
    """A fraction, shown as a percentage, unless `text` says how to show it."""

    value: float | None = None
    interval: tuple[float, float] | None = None
    n: int | None = None
    text: str = ""
    signed: bool = False
    scale: int = 100  # of the interval as it is shown

    @classmethod
    def of(cls, estimate: Estimate | None, *, signed: bool = False) -> "Cell":
        if estimate is None:
            return cls()
        interval = None
        if (
            estimate.stderr and estimate.stderr > 1e-12
        ):  # landmarks that all agree give no width, and that is no certainty
            # Student's t, because a run on few landmarks knows little about its own error.
            margin = float(stdtrit(len(estimate.residuals) - 1, 0.975)) * estimate.stderr
            interval = max(-1.0 if signed else 0.0, estimate.value - margin), min(1.0, estimate.value + margin)
        return cls(estimate.value, interval, estimate.n, signed=signed)

    @classmethod
    def count(cls, number: float | None, digits: int = 0) -> "Cell":
        return cls() if number is None else cls(number, text=f"{number:,.{digits}f}")

    @property
    def shown(self) -> str:
        return self.text or ("–" if self.value is None else f"{100 * self.value:{'+' if self.signed else ''}.1f}")

    @property
    def shown_interval(self) -> str:
        return " to ".join(f"{self.scale * end:,.1f}" for end in self.interval) if self.interval else ""

    @property
    def excludes_zero(self) -> bool:
        return self.signed and self.interval is not None and self.interval[0] * self.interval[1] > 0


@dataclass(slots=True)
class Row:
    labels: Sequence[str]
    cells: Sequence[Cell]
    style: str = ""


@dataclass(slots=True)
class Table:
    title: str
    label_names: Sequence[str]
    columns: Sequence[tuple[str, str]]  # a group, which may be empty, and a name
    rows: list[Row] = field(default_factory=list)
    note: str = ""


@dataclass(slots=True)
class Section:
    title: str
    lead: str
    tables: list[Table]
    warnings: list[str] = field(default_factory=list)


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def to_csv(sections: Sequence[Section]) -> str:
    """One line for each cell, with scores as fractions."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["section", "table", "row", "group", "column", "value", "ci95_low", "ci95_high", "n"])
    for section in sections:
        for table in section.tables:
            for row in table.rows:
                for column, cell in zip(table.columns, row.cells, strict=True):
                    names = map(_inert, (section.title, table.title, " / ".join(row.labels), *column))
                    value = _inert(cell.text) if cell.value is None else cell.value
                    writer.writerow([*names, value, *(cell.interval or ("", "")), cell.n])
    return "\ufeff" + text.getvalue()  # without the mark, Excel misreads UTF-8


def _escaped(text: str) -> str:
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"([\\`*\[\]|]|\b_|_\b)", r"\\\1", text)


def to_markdown(sections: Sequence[Section]) -> str:
    lines = ["# UAV-DualCog report"]
    for section in sections:
        lines += ["", f"## {section.title}", "", _escaped(section.lead)]
        lines += [line for warning in section.warnings for line in ("", f"> {_escaped(warning)}")]
        for table in section.tables:
            header = [*table.label_names, *(" ".join(column) for column in table.columns)]
            rule = ["---"] * len(table.label_names) + ["---:"] * len(table.columns)
            body = [
                [*row.labels, *(f"{c.shown} ({c.shown_interval})" if c.interval else c.shown for c in row.cells)]
                for row in table.rows
            ]
            lines += ["", f"### {_escaped(table.title)}", ""]
            lines += [f"| {' | '.join(map(_escaped, cells))} |" for cells in (header, rule, *body)]
            lines += ["", _escaped(table.note)] if table.note else []
    return "\n".join(lines) + "\n"
