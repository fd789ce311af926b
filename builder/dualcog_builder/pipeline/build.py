"""Run a build: survey candidates until there are enough landmarks, render and label them, and write the dataset."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from dualcog_builder.jobs.cache import JobCache, job_cache_for
from dualcog_builder.jobs.job import BuildJob
from dualcog_builder.jobs.workers import local_workers
from dualcog_builder.landmarks.decisions import review_folder, ring_hash
from dualcog_builder.landmarks.log import DecisionLog
from dualcog_builder.landmarks.outcomes import reviewed
from dualcog_builder.landmarks.records import Landmark
from dualcog_builder.landmarks.rendered import RenderedLandmark, read_doubt, read_survey
from dualcog_builder.pipeline.assembly import assemble
from dualcog_builder.pipeline.provenance import origin_of
from dualcog_builder.planning.candidates import Candidate, place_candidates, town_candidates
from dualcog_builder.planning.places import load_assets, read_places
from dualcog_builder.planning.quality import POOR
from dualcog_builder.planning.recipes import RECIPES
from dualcog_builder.settings import Settings
from dualcog_sim.backends.connecting import connect
from dualcog_sim.places.source import Source, place_name
from dualcog_tasks._io.files import check_writable
from dualcog_tasks.datasets.card import Card, Origin, read_card
from dualcog_tasks.datasets.writer import check_replaceable
from dualcog_tasks.errors import InputError

logger = logging.getLogger(__name__)
_ADVICE = (
    " A landmark must be seen from all sides and have free air around it. Check --units and --up, or widen --crop."
)
_FOOTAGE_ADVICE = " A landmark must lie whole and unhidden in several slanting photos; see docs/footage.md."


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
    """Build a dataset in `out` and return its card.

    `sizes` is the number of landmarks in each split. The first split that has any takes them from `sources`, if
    given, and the others from procedural towns. `describer` names the model that labels unlabelled landmarks.
    Whatever can be refused is checked first, since the work may take hours.
    """
    sizes = {split: size for split, size in sizes.items() if size}
    _check_output(out, sources, overwrite)
    if settings.simulator:
        with connect(settings.simulator):
            pass
    if describer:
        from dualcog_builder.pipeline import describing  # Inspect is slow to import

        describing.check_model(describer)
    with job_cache_for(out) as cache:
        places = list(read_places(sources, settings.seed, cache.keep))
        assets = load_assets(settings.assets, cache.keep) if settings.assets else None
        candidates = {split: town_candidates(settings, split, size, assets) for split, size in sizes.items()}
        if places:
            first = next(iter(sizes))
            candidates[first] = place_candidates(settings, first, places)
        found, dropped = dict[Candidate, Landmark](), Counter[str]()
        with workers as executor:
            for split, size in sizes.items():
                found |= _find_landmarks(candidates[split], size, dropped, cache, executor)
            with local_workers(1) if settings.simulator else nullcontext(executor) as renderers:  # it has one camera
                entries = _render(found, cache, renderers)
            entries = describing.described(entries, describer, out) if describer else entries
            entries = _repainted(reviewed(entries, DecisionLog(out)), found, cache, executor)
        return assemble(out, RECIPES[settings.recipe], entries, origin_of(settings, sizes, places, entries, dropped))


def _check_output(out: Path, sources: Sequence[Source], overwrite: bool) -> None:
    """Refuse a folder that cannot be written, holds another kind of dataset, or has a damaged review log.

    Without `overwrite`, a build of towns replaces only a build of towns, and a build of a user's scenes replaces only
    one that shares a scene with it.
    """
    check_writable(out)
    holds_only_a_review = out.is_dir() and list(out.iterdir()) == [review_folder(out)]
    if not (overwrite or holds_only_a_review):
        check_replaceable(out, Origin("build", ""), ())
        if card := read_card(out):
            earlier = {place["name"] for place in card.origin.details.get("places", ())}
            if (earlier or sources) and earlier.isdisjoint(place_name(source.path) for source in sources):
                problem = f"holds a dataset of another origin (build of {card.origin.source})"
                raise InputError(f"{out}: {problem}; choose another --out, or pass --overwrite")
    DecisionLog(out)


def _find_landmarks(
    candidates: Sequence[Candidate], size: int, dropped: Counter[str], cache: JobCache, executor: Executor
) -> dict[Candidate, Landmark]:
    """Return the first `size` candidates that pass the survey, and count in `dropped` why others failed.

    No more are surveyed than are needed, so the counts are the same whatever the number of workers.
    """
    found, tried, split = dict[Candidate, Landmark](), 0, candidates[0].split
    while batch := candidates[tried : tried + size - len(found)]:
        paths = cache.run([BuildJob(candidate) for candidate in batch], executor, f"Surveying {split} candidates")
        for candidate, result in zip(batch, map(read_survey, paths), strict=True):
            if isinstance(result, str):
                dropped[result] += 1
            else:
                found[candidate] = result
        tried += len(batch)
    if not found:
        reasons = "; ".join(f"{count} because {reason}" for reason, count in dropped.most_common())
        files = ", ".join(dict.fromkeys(str(c.target.scene.original) for c in candidates if c.target))
        subject = f"{files}: no usable landmark" if files else f"The {split} split has no landmark"
        is_footage = any(one.target and one.target.is_photographed for one in candidates)
        advice = "" if not files or POOR in dropped else _FOOTAGE_ADVICE if is_footage else _ADVICE
        raise InputError(f"{subject}: all {tried} candidates were dropped ({reasons}).{advice}")
    if len(found) < size:
        logger.warning("The %s split has only %d of the %d landmarks asked for.", split, len(found), size)
    return found


def _render(found: Mapping[Candidate, Landmark], cache: JobCache, executor: Executor) -> list[RenderedLandmark]:
    archives = cache.run([BuildJob(*pair) for pair in found.items()], executor, "Rendering landmarks")
    entries = [
        RenderedLandmark(c.split, landmark, archive, bool(c.target and c.target.is_ambiguous), read_doubt(archive))
        for (c, landmark), archive in zip(found.items(), archives, strict=True)
    ]
    return [replace(entry, ring_hash=ring_hash(entry.files(entry.landmark.sides))) for entry in entries]


def _repainted(
    entries: Sequence[RenderedLandmark], found: Mapping[Candidate, Landmark], cache: JobCache, executor: Executor
) -> list[RenderedLandmark]:
    """Render again each landmark whose painted front a reviewer moved, so that its pictures show the new front."""
    jobs = {
        row: BuildJob(candidate, landmark, entry.turn)
        for row, (entry, (candidate, landmark)) in enumerate(zip(entries, found.items(), strict=True))
        if entry.turn and candidate.target and candidate.target.has_painted_front
    }
    paths = cache.run(list(jobs.values()), executor, "Painting moved fronts") if jobs else []
    archives = dict(zip(jobs, paths, strict=True))
    return [replace(entry, archive=archives.get(row, entry.archive)) for row, entry in enumerate(entries)]
