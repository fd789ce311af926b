"""A build: survey candidates until there are enough landmarks, render them, settle their labels, write the dataset."""

from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from dualcog_builder.assembly import assemble
from dualcog_builder.checkpoints import Checkpoints, checkpoints_for, read_doubt
from dualcog_builder.entries import Entry
from dualcog_builder.finding import find_landmarks
from dualcog_builder.jobs import Job, code_fingerprint
from dualcog_builder.places import read_guests, read_places
from dualcog_builder.preflight import check_first
from dualcog_builder.provenance import origin_of
from dualcog_builder.recipes import RECIPES
from dualcog_builder.records import Landmark
from dualcog_builder.review.decisions import DecisionLog
from dualcog_builder.review.outcomes import reviewed
from dualcog_builder.settings import Settings
from dualcog_builder.sites import Candidate, place_candidates, town_candidates
from dualcog_builder.workers import local_workers
from dualcog_sim.places.source import Source
from dualcog_tasks.datasets.card import Card


def build(
    out: Path,
    settings: Settings,
    sizes: Mapping[str, int],
    workers: AbstractContextManager[Executor],
    *,
    sources: Sequence[Source] = (),
    describer: str | None = None,
    overwrite: bool = False,
) -> Card:
    """`sizes` is the number of landmarks in each split. `sources` make the first that has any, and towns all else."""
    sizes = {split: size for split, size in sizes.items() if size}
    check_first(out, settings, sources, describer, overwrite)
    with checkpoints_for(out) as checkpoints:
        places = list(read_places(sources, settings.seed, checkpoints.keep))
        guests = read_guests(settings.assets, checkpoints.keep) if settings.assets else None
        rows = {split: town_candidates(settings, split, size, guests) for split, size in sizes.items()}
        if places:
            first = next(iter(sizes))
            rows[first] = place_candidates(settings, first, places)
        found, dropped = dict[Candidate, Landmark](), Counter[str]()
        with workers as executor:
            for split, size in sizes.items():
                found |= find_landmarks(rows[split], size, dropped, checkpoints, executor)
            with local_workers(1) if settings.simulator else nullcontext(executor) as painters:  # it has one camera
                entries = _rendered(found, checkpoints, painters)
        if describer:
            from dualcog_builder.describing import described  # Inspect is slow to import

            entries = described(entries, describer, out)
        entries = reviewed(entries, DecisionLog(out))
        return assemble(out, RECIPES[settings.recipe], entries, origin_of(settings, sizes, places, entries, dropped))


def _rendered(found: Mapping[Candidate, Landmark], checkpoints: Checkpoints, painters: Executor) -> list[Entry]:
    jobs = [Job(code_fingerprint(), *entry) for entry in found.items()]
    archives = checkpoints.run(jobs, painters, "Rendering landmarks")
    return [
        Entry(whose.split, landmark, archive, bool(whose.spot and whose.spot.has_twin), read_doubt(archive))
        for (whose, landmark), archive in zip(found.items(), archives, strict=True)
    ]
