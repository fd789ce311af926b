"""Shorten the paths in the report's notes. A page gets passed on, and should not show its maker's folders."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dualcog_tasks.analysis.rescoring import ScoredRun
from dualcog_tasks.analysis.runs.joining import distinct_tail

if TYPE_CHECKING:
    from dualcog_tasks.analysis.flights.runs import FlightRun


def with_short_paths(notes: Sequence[str], runs: Sequence[ScoredRun], flown: Sequence["FlightRun"]) -> list[str]:
    """The notes with each path of a run's file or data cut to the last parts that tell it from the others."""
    paths = {path for run in runs for path in run.files}
    data = {Path(of_task.data.name) for run in runs for of_task in run.tasks.values()}
    paths |= set(filter(Path.is_absolute, data))  # the others are names, such as a Hub id
    short = {f"{run.source.parent}{os.sep}": "" for run in flown}  # of flights only the named path is known
    short |= {str(path): str(distinct_tail(path, paths)) for path in paths}
    known = "|".join(map(re.escape, sorted(short, key=len, reverse=True)))
    return [re.sub(rf"(?<![^ (])(?:{known})", lambda found: short[found[0]], note) for note in notes]
