"""Rewrite Markdown and CSV tables as the plain lines that the prose readers know."""

import re

# The line under a table's header: |---|:--:|
_RULE = re.compile(r"[\s|:-]+")
# A header with a start and an end, and the rows of values under it.
_CSV = re.compile(r"^(?:\w++, ?){0,2}start\w*+, ?end\w*+(?:\n[\w.:]++(?:, ?[\w.:]++){1,3}+$)++", re.I | re.MULTILINE)


def untabled(text: str) -> str:
    """The text with each row of its tables rewritten as one plain line."""
    if "\n" in text:
        text = _CSV.sub(lambda table: re.sub(r"^|,|$", "|", table[0], flags=re.MULTILINE), text)
    if text.count("|") <= 3:
        return text
    lines = []
    header: list[str] = []
    for line in text.split("\n"):
        cells = [cell.strip(" *`") for cell in line.strip().strip("|").split("|")]
        if not line.lstrip().startswith("|") or len(cells) < 2:
            header = []
            lines.append(line)
        elif not header:
            header = cells
        elif not _RULE.fullmatch(line):
            lines.append(_row(header, cells))
    return "\n".join(lines)


def _row(header: list[str], cells: list[str]) -> str:
    """One row as "A: 1 to 2" if it has a start and an end, as "key: value", or else as "column: cell, ..."."""
    named = list(zip((name.lower() for name in header), cells, strict=False))
    for index, (name, cell) in enumerate(named):
        if re.search("visible|in view|seen", name) and (verdict := re.match(r"(yes)\b|no\b", cell, re.IGNORECASE)):
            rest = _row(header[:index] + header[index + 1 :], cells[:index] + cells[index + 1 :]) if named[1:] else ""
            return f"{'visible' if verdict[1] else 'not visible'}: {rest}"
    start, end = (
        next((index for index, (name, _) in enumerate(named) if re.match(words, name) and "frame" not in name), None)
        for words in (r"start|from|begin|enter|appears|开始", r"end|to\b|leave|exit|disappear|结束")
    )
    if start is not None and end is not None:
        others = [cell for index, cell in enumerate(cells) if index not in (start, end) and not cell.isdigit()]
        return f"{', '.join(others)}: {cells[start]} to {cells[end]}"
    if re.fullmatch(r"field|key|item|property|name|edge|coordinate|", named[0][0]):
        return ": ".join(cells)
    return ", ".join(f"{name}: {cell}" for name, cell in named)
