"""A table of the report, and its CSV and Markdown forms."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scipy.special import stdtrit

from dualcog_tasks.scorers.estimates import Estimate


@dataclass(frozen=True, slots=True)
class Cell:
    """One value of a table, with its 95% interval. It is a fraction shown as a percentage, unless `text` is given."""

    value: float | None = None
    interval: tuple[float, float] | None = None
    n: int | None = None
    text: str = ""
    signed: bool = False
    scale: int = 100  # the interval's ends are multiplied by this when shown

    @classmethod
    def of(cls, estimate: Estimate | None, *, signed: bool = False) -> "Cell":
        """The cell of an estimate, with its 95% interval. `signed` is for a difference, which may be negative."""
        if estimate is None:
            return cls()
        interval = None
        # If all landmarks agree the error is 0, and an interval of no width would claim a false certainty.
        if estimate.stderr and estimate.stderr > 1e-12:
            # Student's t, because the error itself is uncertain with few landmarks.
            margin = float(stdtrit(len(estimate.residuals) - 1, 0.975)) * estimate.stderr
            interval = max(-1.0 if signed else 0.0, estimate.value - margin), min(1.0, estimate.value + margin)
        return cls(estimate.value, interval, estimate.n, signed=signed)

    @classmethod
    def count(cls, number: float | None, digits: int = 0) -> "Cell":
        """The cell of a plain number, which is not shown as a percentage."""
        return cls() if number is None else cls(number, text=f"{number:,.{digits}f}")

    @property
    def shown(self) -> str:
        return self.text or ("–" if self.value is None else f"{100 * self.value:{'+' if self.signed else ''}.1f}")

    @property
    def shown_interval(self) -> str:
        return " to ".join(f"{self.scale * end:,.1f}" for end in self.interval) if self.interval else ""

    @property
    def excludes_zero(self) -> bool:
        """Whether it is a difference whose interval lies wholly on one side of zero."""
        return self.signed and self.interval is not None and self.interval[0] * self.interval[1] > 0


@dataclass(slots=True)
class Row:
    """One row of a table. `style` is its CSS class, such as "baseline"."""

    labels: Sequence[str]
    cells: Sequence[Cell]
    style: str = ""


@dataclass(frozen=True, slots=True)
class ChartBin:
    """One place on a chart's horizontal axis. Each run has a count and a point, which has a cell for each score."""

    label: str
    counts: Sequence[int]
    points: Sequence[Mapping[str, Cell]]
    chance: Mapping[str, Cell]


@dataclass(slots=True)
class Chart:
    """A metric against one factor. Only the page draws it; its numbers are in the rows of its table."""

    title: str
    metric: str
    bins: list[ChartBin] = field(default_factory=list)


@dataclass(slots=True)
class Table:
    """A table whose rows each have one label for each of `label_names`, and one cell for each of `columns`."""

    title: str
    label_names: Sequence[str]
    columns: Sequence[tuple[str, str]]  # a group, which may be empty, and a name
    rows: list[Row] = field(default_factory=list)
    note: str = ""
    charts: list[Chart] = field(default_factory=list)


@dataclass(slots=True)
class Section:
    """A part of the report: a title, an opening paragraph (`lead`), tables and warnings."""

    title: str
    lead: str
    tables: list[Table]
    warnings: list[str] = field(default_factory=list)
    series: Sequence[str] = ()  # the names of the runs in its tables' charts


def _inert(text: str) -> str:
    """The text with a quote in front if it starts like a formula, which a spreadsheet would run."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) or text.startswith(("\t", "\r")) else text


def to_csv(sections: Sequence[Section]) -> str:
    """All tables as one CSV text, with a line for each cell and scores as fractions."""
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
    """The text on one line, with the special characters of Markdown and HTML escaped."""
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
