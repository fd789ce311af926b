"""A table of the report as a booktabs table, and a document that shows all tables and figures."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import groupby

from pylatexenc.latexencode import unicode_to_latex

from dualcog_tasks.analysis.report.table import Cell, Table
from dualcog_tasks.tasks import PROTOCOL, TASKS

HEADER = "% Written by dualcog report, which replaces it."
_NEEDS = "% Needs the packages booktabs and graphicx."
_STATES = {"self": "Self-state", "environment": "Environment-state"}
_METRICS = {
    **dict.fromkeys(("acc", "composite_acc", "count_acc"), "Acc"),
    **dict.fromkeys(("f1_50", "composite_f1_50", "atomic_f1_50"), "F1@0.5"),
    **dict.fromkeys(("mtiou", "composite_mtiou", "atomic_mtiou"), "mtIoU"),
    **{"bbox50": "Box@0.5", "miou": "mIoU", "atomic_f1": "F1"},
}
_PLAIN = {"|": r"\textbar{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}", "[": "{[}", "]": "{]}", "*": "{*}"}
_WITHOUT_A_GLYPH = "ÐðÞþĐđĄąĘęĮįŲųĦħĸŊŋŦŧŉĿŀſ«»"  # in LaTeX's default font encoding


def printable(text: str) -> str:
    """The text with each character that the usual fonts lack spelled by its code point, as in "[U+4E2D]"."""
    normal = " ".join(unicodedata.normalize("NFKC", text).split())
    has_glyph = (c.isprintable() and (c < "ƀ" or c in "–—‘’“”") and c not in _WITHOUT_A_GLYPH for c in normal)
    return "".join(c if fits else f"[U+{ord(c):04X}]" for c, fits in zip(normal, has_glyph, strict=True))


def escaped(text: str) -> str:
    """The text as LaTeX that prints it, and does nothing else."""
    pieces = (_PLAIN.get(c) or unicode_to_latex(c, replacement_latex_protection="braces-all") for c in printable(text))
    return re.sub(r"([-',])(?=\1)", r"\1{}", "".join(pieces))  # TeX would join these into one sign


def _cell(cell: Cell) -> str:
    value = "--" if cell.value is None and not cell.text else escaped(cell.shown)
    value = value.replace("-", "$-$") if cell.signed else value
    value = rf"\textbf{{{value}}}" if cell.bold else value
    if cell.interval and (cell.signed or cell.text == ""):
        low, high = (f"{cell.scale * end:.1f}".replace("-", "$-$") for end in cell.interval)
        return rf"\dualcogci{{{value}}}{{{low}}}{{{high}}}"
    return value


def _header(table: Table) -> list[str]:
    """The lines above the first row. As in the paper, tasks are grouped by the kind of state that they ask about."""
    groups, names = [group for group, _ in table.columns], [name for _, name in table.columns]
    levels = [groups] if any(groups) else []
    if all(group in TASKS for group in groups):
        parts = [name.partition("_")[0] if name.startswith(("composite_", "atomic_")) else "" for name in names]
        tasks = [group + f", {part}" * bool(part) for group, part in zip(groups, parts, strict=True)]
        levels = [[_STATES[TASKS[group].state] for group in groups], tasks]
    lines, labels = [], len(table.label_names)
    for level in levels:
        cells, rules, start = [""] * labels, "", labels + 1
        for title, members in groupby(level):
            width = len(list(members))
            cells.append(rf"\multicolumn{{{width}}}{{c}}{{{escaped(_words(title))}}}")
            rules += rf"\cmidrule(lr){{{start}-{start + width - 1}}}" * bool(title)
            start += width
        lines += [" & ".join(cells) + r" \\", rules]
    titles = (escaped(_METRICS.get(name) or _words(name)) for name in (*table.label_names, *names))
    return [*lines, " & ".join(titles) + r" \\"]


def _words(name: str) -> str:
    return name if name == "p" else name[:1].upper() + name[1:].replace("_", " ")


def to_latex(table: Table, name: str) -> str:
    """The table as a float that is never wider than the text, with a caption and the label `tab:<name>`."""
    body, has_intervals = [], any(cell.interval for row in table.rows for cell in row.cells)
    for before, row in zip([None, *table.rows], table.rows, strict=False):
        if before and len(row.labels) == 1 and (before.style == "baseline") != (row.style == "baseline"):
            body.append(r"\midrule")
        labels = [r"\quad " * (row.style == "person") + escaped(label) for label in row.labels]
        body.append(" & ".join([*labels, *map(_cell, row.cells)]) + r" \\")
    bold = {cell.signed for row in table.rows for cell in row.cells if cell.bold}
    caption = [f"{table.title}.", f"Percent, under protocol {PROTOCOL}.", table.note]
    caption += [
        "Bold is significant at 5%, after Holm's correction." if signed else "Bold is the highest." for signed in bold
    ]
    aligned = "l" * len(table.label_names) + "c" * len(table.columns)
    lines = [
        HEADER,
        _NEEDS,
        *[r"% To hide the 95% intervals, put \newcommand{\dualcogci}[3]{#1} before this file."] * has_intervals,
        r"\providecommand{\dualcogci}[3]{\begin{tabular}[t]{@{}c@{}}#1\\[-1ex]{\tiny[#2,\,#3]}\end{tabular}}",
        r"\begin{table*}[t]",
        r"\centering\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escaped(' '.join(filter(None, caption)))}}}",
        rf"\label{{tab:{name}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{aligned}}}",
        r"\toprule",
        *_header(table),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def document(tables: Sequence[str], figures: Mapping[str, str]) -> str:
    """A whole document that inputs the `tables` and shows the `figures`, which are paths with their captions."""
    lines = [
        HEADER,
        r"\documentclass{article}",
        r"\usepackage[margin=2cm]{geometry}",
        r"\usepackage{booktabs,graphicx}",
    ]
    lines += [r"\makeatletter\setlength{\@fptop}{0pt}\makeatother", r"\begin{document}"]
    floats = [rf"\input{{{path}}}" for path in tables]
    floats += [
        rf"\begin{{figure}}[t]\centering\includegraphics[width=\linewidth,height=0.85\textheight,keepaspectratio]{{{path}}}"
        rf"\caption{{{escaped(caption)}}}\end{{figure}}"
        for path, caption in figures.items()
    ]
    for number, one in enumerate(floats, 1):  # LaTeX can hold only so many floats back
        lines += [one, *[r"\clearpage"] * (number % 12 == 0)]
    return "\n".join([*lines, r"\mbox{}\end{document}"]) + "\n"
