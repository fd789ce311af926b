"""The files for a paper: the report's tables in LaTeX, its charts as PDF figures, and how to reproduce the runs."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from dualcog_tasks.analysis.flights.runs import FlightRun
from dualcog_tasks.analysis.report.paper.figures import figures_of
from dualcog_tasks.analysis.report.paper.latex import HEADER, document, to_latex
from dualcog_tasks.analysis.report.paper.reproduce import reproduction_files
from dualcog_tasks.analysis.report.table import Section
from dualcog_tasks.analysis.rescoring import ScoredRun

# The tables that a paper gets, by their titles in the report.
_TABLES = re.compile(
    r"(Summary|Image tasks|Video tasks|Overall difference|Real against rendered), \w+|Grounded|Spread between epochs"
    r"|Self-state against environment-state|Overview of missions|Success by family"
)


def paper_files(sections: Sequence[Section], runs: Sequence[ScoredRun], flown: Sequence[FlightRun]) -> dict[str, bytes]:
    """The content of each file, by its path in the paper's folder."""
    chosen = (table for section in sections for table in section.tables if _TABLES.fullmatch(table.title))
    named = {re.sub(r"\W+", "-", table.title.lower()): table for table in chosen}
    tables = {f"tables/{name}.tex": to_latex(table, name) for name, table in named.items()}
    figures = {f"figures/{name}.pdf": figure for name, figure in figures_of(sections).items()}
    captions = {path: caption for path, (caption, _) in figures.items()}
    texts = (
        tables
        | {"preview.tex": document(list(tables), captions)}
        | reproduction_files(runs, flown, sections[0].warnings)
    )
    encoded = {path: text.encode(errors="backslashreplace") for path, text in texts.items()}
    return encoded | {path: pdf for path, (_, pdf) in figures.items()}


def stale_files(folder: Path, written: Collection[Path]) -> list[Path]:
    """The tables and figures that an earlier report left in the folder, whose numbers a paper must not go on using."""
    signs = {"tables/*.tex": HEADER.encode(), "figures/*.pdf": b"/Creator (dualcog report)"}
    found = ((path, sign) for pattern, sign in signs.items() for path in folder.glob(pattern))
    return [path for path, sign in found if path not in written and path.is_file() and sign in path.read_bytes()]
