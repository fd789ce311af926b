"""The report's charts as PDF figures, drawn from the same cells as its tables."""

import io
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dualcog_tasks.analysis.report.paper.latex import printable
from dualcog_tasks.analysis.report.table import Cell, Chart, ChartBin, Section, Table

# Text stays text, whatever dollar signs a name has, and fonts are embedded as publishers ask.
_STYLE: Any = {"font.size": 8, "pdf.fonttype": 42, "text.parse_math": False, "text.usetex": False}
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c2430")  # those of the page
_MARKERS, _WIDTH_IN = "os^Dv", 7.0
_INTERVALS = "Whiskers are 95% intervals."


def figures_of(sections: Sequence[Section]) -> dict[str, tuple[str, bytes]]:
    """Each figure's caption and PDF, by its name. A figure for which the runs have no data is left out."""
    by_title, overview, found = {section.title: section for section in sections}, sections[0], {}
    with matplotlib.rc_context(_STYLE):
        (chart,) = overview.tables[0].charts
        for score in chart.bins[0].chance:
            name = "missions" if score == "success" else f"tasks-{score}"
            if any(point[score].value is not None for place in chart.bins for point in place.points):
                found[name] = (
                    f"{chart.title}, {score}. {_INTERVALS}",
                    _charts([chart], overview.series, score, 1, titled=False),
                )
        if gap := by_title.get("Dual-cognition gap"):
            charts, series = _of_rows(gap.tables[0], {"self-state": 0, "environment-state": 1})
            caption = f"Right answers on each kind of task, by the diagnostic reading. {_INTERVALS}"
            found["dual-cognition-gap"] = caption, _charts(charts, series, "right", len(charts))
        tables = [table for section in sections for table in section.tables]
        if matrices := [table for table in tables if table.title.startswith("Direction confusion: ")]:
            found["confusions"] = "Counts of answered against true directions.", _confusions(matrices)
        score = overview.first_score
        for table in by_title["Factors"].tables if "Factors" in by_title else ():
            if table.charts:
                caption = f"The {score} {table.charts[0].metric} of {table.title} by each factor. {_INTERVALS}"
                found[f"factors-{table.title}"] = caption, _charts(table.charts, by_title["Factors"].series, score, 3)
        for table in (table for table in tables if table.title == "By difficulty"):
            charts, series = _by_difficulty(table)
            if charts:
                caption = f"Each task's main official metric by difficulty. {_INTERVALS}"
                found["factors-difficulty"] = caption, _charts(charts, series, "official", 3)
        return {name: (caption, _pdf(figure)) for name, (caption, figure) in found.items()}


def _of_rows(table: Table, columns: Mapping[str, int]) -> tuple[list[Chart], list[str]]:
    """A chart of some columns for each first label of a table, and the runs that its last labels name."""
    cells = {(row.labels[0], row.labels[-1]): row.cells for row in table.rows if row.style != "person"}
    series, charts = list(dict.fromkeys(run for _, run in cells)), []
    for group in dict.fromkeys(group for group, _ in cells):
        charts.append(chart := Chart(f"{group} tasks", ""))
        for label, column in columns.items():
            points = [{"right": cells[group, run][column] if (group, run) in cells else Cell()} for run in series]
            chart.bins.append(ChartBin(label, [], points, {"right": Cell()}))
    return charts, series


def _by_difficulty(table: Table) -> tuple[list[Chart], list[str]]:
    """A chart for each task of the table of splits, and the runs in it."""
    cells: dict[str, dict[str, dict[str, Cell]]] = defaultdict(lambda: defaultdict(dict))
    rows = sorted((row for row in table.rows if row.style != "person"), key=lambda row: row.labels[0] == "hard")
    for row in rows:
        for (task, metric), cell in zip(table.columns, row.cells, strict=True):
            if metric != "grounded" and cell.value is not None:
                cells[task][row.labels[0]][row.labels[-1]] = cell
    series, charts = list(dict.fromkeys(row.labels[-1] for row in rows)), []
    for task, levels in cells.items():
        points = {level: [{"official": found.get(run, Cell())} for run in series] for level, found in levels.items()}
        charts.append(
            Chart(task, "", [ChartBin(level, [], one, {"official": Cell()}) for level, one in points.items()])
        )
    return charts, series


def _look(number: int) -> dict[str, Any]:
    return {"color": _COLOURS[number % len(_COLOURS)], "marker": _MARKERS[number % len(_MARKERS)], "linestyle": ""}


def _charts(charts: Sequence[Chart], series: Sequence[str], score: str, columns: int, titled: bool = True) -> Figure:
    """A figure with a panel for each chart, in which each run has a point and an interval in each bin."""
    columns, names = min(columns, len(charts)), [textwrap.fill(printable(name), 55) for name in series]
    rows, legend_columns = -(-len(charts) // columns), max(1, min(4, 110 // (8 + max(map(len, names)))))
    legend_in = 0.17 * sum(1 + name.count("\n") for name in (*names, "chance")) / legend_columns
    figure = Figure((_WIDTH_IN, 0.5 + 1.8 * rows + legend_in), layout="constrained")
    for place, chart in enumerate(charts):
        axes = figure.add_subplot(rows, columns, place + 1)
        for x, found in enumerate(chart.bins):
            if (chance := found.chance[score].value) is not None:
                axes.hlines(100 * chance, x - 0.45, x + 0.45, "grey", "--", linewidth=0.8)
            for number, point in enumerate(found.points):
                if (cell := point[score]).value is not None:
                    at = x + min(0.14, 0.8 / len(series)) * (number - (len(series) - 1) / 2)
                    low, high = cell.interval or (cell.value, cell.value)
                    axes.vlines(at, 100 * low, 100 * high, _look(number)["color"], linewidth=1)
                    axes.plot(at, 100 * cell.value, markersize=3.5, clip_on=False, **_look(number))
        width = max(5, 100 // columns // len(chart.bins))
        labels = [textwrap.fill(printable(found.label).replace("_", " "), width) for found in chart.bins]
        axes.set_xticks(range(len(labels)), labels, fontsize=7 if columns == 1 else 6)
        axes.set(xlim=(-0.5, len(labels) - 0.5), ylim=(0, 100), title=printable(chart.title) * titled)
        axes.set_ylabel(f"{score}, %" * (place % columns == 0))
        axes.spines[["top", "right"]].set_visible(False)
    handles = [Line2D([], [], markersize=4, **_look(number)) for number in range(len(series))]
    if any(found.chance[score].value is not None for chart in charts for found in chart.bins):
        handles, names = [*handles, Line2D([], [], color="grey", linestyle="--", linewidth=0.8)], [*names, "chance"]
    figure.legend(handles, names, loc="outside lower center", ncols=legend_columns, frameon=False)
    return figure


def _confusions(tables: Sequence[Table]) -> Figure:
    """A figure with each confusion matrix, without the directions that were neither true nor answered."""
    columns = min(3, len(tables))
    rows = -(-len(tables) // columns)
    figure = Figure((_WIDTH_IN, 2.5 * rows), layout="constrained")
    for place, table in enumerate(tables, 1):
        axes, true = figure.add_subplot(rows, columns, place), [row.labels[0] for row in table.rows]
        used = [
            n for n, (_, name) in enumerate(table.columns) if name in true or any(r.cells[n].value for r in table.rows)
        ]
        cells = [[row.cells[n] for n in used] for row in table.rows]
        shares = [[(cell.value or 0) / (cell.n or 1) for cell in row] for row in cells]
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for y, row in enumerate(cells):
            for x, cell in enumerate(row):
                axes.text(
                    x, y, cell.shown, ha="center", va="center", size=6, color="white" if shares[y][x] > 0.6 else "black"
                )
        axes.set_xticks(range(len(used)), [table.columns[n][1] for n in used], rotation=45, ha="right", fontsize=6)
        axes.set_yticks(range(len(true)), true, fontsize=6)
        run, _, task = table.title.partition(": ")[2].rpartition(", ")
        axes.set_title(f"{textwrap.fill(printable(run), 34)}\n{task}", fontsize=7)
        axes.set(xlabel="answered", ylabel="true")
    return figure


def _pdf(figure: Figure) -> bytes:
    pdf = io.BytesIO()
    figure.savefig(pdf, format="pdf", metadata={"Creator": "dualcog report", "CreationDate": None})
    return pdf.getvalue()
