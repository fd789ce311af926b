"""A table of the report, and its CSV and Markdown forms."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from dualcog_tasks.analysis.significance import Verdict, interval, verdicts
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
    bold: bool = False  # the best of its column, or a significant difference
    remark: str = ""  # shown with the value
    detail: str = ""  # shown when the pointer rests on it

    @classmethod
    def of(cls, estimate: Estimate | None, *, signed: bool = False) -> "Cell":
        """The cell of an estimate, with its 95% interval. `signed` is for a difference, which may be negative."""
        if estimate is None:
            return cls()
        return cls(estimate.value, interval(estimate, signed=signed), estimate.n, signed=signed)

    @classmethod
    def tested(cls, gain: Estimate, verdict: Verdict) -> "Cell":
        """The cell of a paired difference, which is bold if it is significant."""
        detail = f"{verdict}; corrected p = {verdict.corrected_p:.2g}"
        return replace(cls.of(gain, signed=True), bold=verdict.is_significant, detail=detail)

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


def tested_cells(gains: Sequence[Estimate | None]) -> list[Cell]:
    """The cells of paired differences, whose tests are corrected for their number."""
    found = iter(verdicts([gain for gain in gains if gain]))
    return [Cell.tested(gain, next(found)) if gain else Cell() for gain in gains]


@dataclass(slots=True)
class Row:
    """One row of a table. `style` is its CSS class, such as "baseline"."""

    labels: Sequence[str]
    cells: list[Cell]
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
    """A metric against the tasks or one factor. Its numbers are in the rows of its table."""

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
    score: str = ""  # if set, the page shows it only while its section's switch is on this score

    def with_best_in_bold(self) -> "Table":
        """A copy in which each column's highest value is bold, among the rows that differ in their last label only.

        Nothing is bold where all are equal. The rows of chance and of pooled people take no part.
        """
        rows, rivals = [replace(row, cells=list(row.cells)) for row in self.rows], defaultdict(list)
        for row in rows:
            for column, cell in enumerate(row.cells):
                if cell.value is not None and not cell.text and row.style not in ("chance", "person"):
                    rivals[tuple(row.labels[:-1]), column].append((float(cell.shown), row.cells))
        for (_, column), found in rivals.items():
            values = {value for value, _ in found}
            for cells in (cells for value, cells in found if value == max(values) > min(values)):
                cells[column] = replace(cells[column], bold=True)
        return replace(self, rows=rows)


@dataclass(slots=True)
class Section:
    """A part of the report: a title, an opening paragraph (`lead`), tables and warnings."""

    title: str
    lead: str
    tables: list[Table]
    warnings: list[str] = field(default_factory=list)
    series: Sequence[str] = ()  # the names of the runs in its tables' charts
    findings: Sequence[tuple[str, Sequence[str]]] = ()  # headings, each with its sentences
    first_score: str = "official"  # where the switch of its charts starts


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


def escaped(text: str) -> str:
    """The text on one line, with the special characters of Markdown and HTML escaped."""
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"([\\`*\[\]|]|\b_|_\b)", r"\\\1", text)


def _labels_in_markdown(row: Row) -> list[str]:
    return [f"**{escaped(label)}**" if row.style == "ours" else escaped(label) for label in row.labels]


def _in_markdown(cell: Cell) -> str:
    value = f"**{escaped(cell.shown)}**" if cell.bold else escaped(cell.shown)
    return value + f" ({cell.shown_interval})" * bool(cell.interval) + f"; {cell.remark}" * bool(cell.remark)


def to_markdown(sections: Sequence[Section]) -> str:
    lines = ["# UAV-DualCog report"]
    for section in sections:
        lines += ["", f"## {section.title}", "", escaped(section.lead)]
        for heading, sentences in section.findings:
            lines += ["", f"**{heading}**", "", *(f"- {escaped(sentence)}" for sentence in sentences)]
        lines += [line for warning in section.warnings for line in ("", f"> {escaped(warning)}")]
        for table in section.tables:
            header = [*table.label_names, *(" ".join(column) for column in table.columns)]
            rule = ["---"] * len(table.label_names) + ["---:"] * len(table.columns)
            body = [[*_labels_in_markdown(row), *map(_in_markdown, row.cells)] for row in table.rows]
            lines += ["", f"### {escaped(table.title)}", ""]
            lines += [f"| {' | '.join(cells)} |" for cells in (list(map(escaped, header)), rule, *body)]
            lines += ["", escaped(table.note)] if table.note else []
    return "\n".join(lines) + "\n"
