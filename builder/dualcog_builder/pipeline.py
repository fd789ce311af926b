"""A build: survey candidates until there are enough landmarks, render them, ask the questions, write the dataset."""

import logging
import os
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from pathlib import Path

from dualcog_builder.assembly import assemble
from dualcog_builder.checkpoints import Checkpoints, checkpoints_for, read_verdict
from dualcog_builder.jobs import Job, code_fingerprint
from dualcog_builder.provenance import origin_of
from dualcog_builder.recipes import RECIPES
from dualcog_builder.records import Landmark
from dualcog_builder.settings import Settings
from dualcog_builder.sites import Candidate
from dualcog_tasks.data.card import Card, Origin
from dualcog_tasks.data.writer import check_replaceable
from dualcog_tasks.errors import InputError

logger = logging.getLogger(__name__)


def build(
    out: Path,
    settings: Settings,
    sizes: Mapping[str, int],
    workers: AbstractContextManager[Executor],
    *,
    overwrite: bool = False,
) -> Card:
    """`sizes` is the number of landmarks in each split."""
    _check_writable(out)
    if not overwrite:
        check_replaceable(out, Origin("build", ""), ())
    dropped: Counter[str] = Counter()
    with checkpoints_for(out) as checkpoints:
        with workers as executor:
            found: dict[Candidate, Landmark] = {}
            for split, size in sizes.items():
                found |= _find_landmarks(settings, split, size, dropped, checkpoints, executor)
            jobs = [Job(code_fingerprint(), *entry) for entry in found.items()]
            archives = dict(zip(found, checkpoints.run(jobs, executor, "Rendering landmarks"), strict=True))
        return assemble(out, RECIPES[settings.recipe], found, archives, origin_of(settings, sizes, found, dropped))


def _check_writable(out: Path) -> None:
    """Before the work, which may take hours."""
    nearest = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{out}: {nearest} is not a folder that can be written to; choose another --out")


def _find_landmarks(
    settings: Settings, split: str, size: int, dropped: Counter[str], checkpoints: Checkpoints, executor: Executor
) -> dict[Candidate, Landmark]:
    """The first `size` candidates that pass. No more are tried than are needed, so the counts of drops repeat too."""
    found: dict[Candidate, Landmark] = {}
    tried, most = 0, 3 * size + 20
    while batch := [Candidate(settings, split, n) for n in range(tried, min(tried + size - len(found), most))]:
        jobs = [Job(code_fingerprint(), candidate) for candidate in batch]
        paths = checkpoints.run(jobs, executor, f"Surveying {split} candidates")
        for candidate, path in zip(batch, paths, strict=True):
            if isinstance(verdict := read_verdict(path), str):
                dropped[verdict] += 1
            else:
                found[candidate] = verdict
        tried += len(batch)
    if size and not found:
        reasons = "; ".join(f"{count} because {reason}" for reason, count in dropped.most_common())
        raise InputError(f"The {split} split has no landmark: all {tried} candidates were dropped ({reasons}).")
    if len(found) < size:
        logger.warning("The %s split has only %d of the %d landmarks asked for.", split, len(found), size)
    return found
