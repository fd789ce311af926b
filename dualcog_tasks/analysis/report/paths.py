"""Shorten the paths in the report's notes. A page gets passed on, and should not show its maker's folders."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from dualcog_tasks.analysis.flights.runs import FlightRun
from dualcog_tasks.analysis.rescoring import ScoredRun


def with_short_paths(notes: Sequence[str], runs: Sequence[ScoredRun], flown: Sequence[FlightRun]) -> list[str]:
    """The notes with each path of a run's file or data cut to the last parts that tell it from the others."""
    paths = {path for run in runs for path in run.files}
    data = {Path(of_task.data.name) for run in runs for of_task in run.tasks.values()}
    paths |= set(filter(Path.is_absolute, data))  # the others are names, such as a Hub id
    endings = Counter(path.parts[start:] for path in paths for start in range(len(path.parts)))
    short = {f"{run.source.parent}{os.sep}": "" for run in flown}  # of flights only the named path is known
    for path in paths:
        tails = (path.parts[start:] for start in reversed(range(len(path.parts))))
        short[str(path)] = str(Path(*next((tail for tail in tails if endings[tail] == 1), path.parts)))
    known = "|".join(map(re.escape, sorted(short, key=len, reverse=True)))
    return [re.sub(rf"(?<![^ (])(?:{known})", lambda found: short[found[0]], note) for note in notes]
