"""The record of how a dataset was built, which goes into its card."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from statistics import fmean, median
from typing import Any

from dualcog_builder.jobs.versions import code_fingerprint
from dualcog_builder.landmarks.records import FPS, Landmark
from dualcog_builder.landmarks.rendered import RenderedLandmark
from dualcog_builder.planning.places import Place
from dualcog_builder.planning.quality import is_poor
from dualcog_builder.ranges import NAMED_RANGES
from dualcog_builder.recipe_file import file_fields
from dualcog_builder.settings import Settings
from dualcog_sim.render.flaws import Flaws
from dualcog_tasks.datasets.card import Origin
from dualcog_tasks.tasks import TASKS
from dualcog_tasks.video.flight_behavior import FlightBehavior
from dualcog_tasks.video.visibility import Visibility

CANARY = "dualcog-canary-8e9bae87-1e8d-4773-8e9e-f943f7f3392a"
"""A string in every built dataset's card, by which a training corpus can be searched for leaked datasets."""


def origin_of(
    settings: Settings,
    sizes: Mapping[str, int],
    places: Sequence[Place],
    entries: Sequence[RenderedLandmark],
    dropped: Counter[str],
) -> Origin:
    """Return the build's settings, and statistics of its landmarks, flights and review."""
    ready = [entry for entry in entries if not entry.is_withheld]
    things = [entry.landmark.thing for entry in ready]
    flights = [flight for entry in ready for flight in entry.landmark.flights]
    details = {
        "seed": settings.seed,
        "recipe": settings.recipe,
        "recipe_file": file_fields(settings.recipe, settings.ranges),
        "has_own_ranges": settings.ranges != NAMED_RANGES[settings.recipe],
        "quality": settings.quality,
        "version": version("dualcog_tasks"),
        "code": code_fingerprint(),
        "canary": CANARY,
        "asked": dict(sizes),
        "landmarks": {split: sum(entry.split == split for entry in ready) for split in sizes},
        "train": asdict(settings.train),
        "dropped": dict(sorted(dropped.items())),
        "kinds": len({thing.kind for thing in things}),
        "categories": _counted(thing.category for thing in things),
        "mean_clip_s": round(fmean([len(flight.poses) for flight in flights] or [0]) / FPS, 1),
        "sightings": _counted(str(len(flight.sightings)) for flight in flights),
        "measured": _measured([entry.landmark for entry in ready]),
        "places": [_facts(place, ready, settings) for place in places],
        "photographed": sum(entry.landmark.is_photographed for entry in ready),
        "paired": any(entry.landmark.is_paired for entry in ready),
        "flight_log": list(settings.flight_log.notes if settings.flight_log else ()),
        "simulator": settings.simulator and settings.simulator.partition(":")[0],
        "assets": bool(settings.assets),
        "labelled_by": _counted(thing.labelled_by for thing in things),
        "fronts_guessed": sum(thing.front_guessed for thing in things),
        "symmetric": sum(thing.symmetry != 1 for thing in things),
        "review": {
            "kept": sum(entry.verdict == "keep" for entry in ready),
            "dropped": sum(entry.verdict == "drop" for entry in entries),
            "waiting": _counted(entry.doubt for entry in entries if entry.doubt and entry.verdict != "drop"),
        },
    }
    towns = f"procedural worlds of seed {settings.seed}"
    return Origin("build", ", ".join(place.name for place in places) or towns, details)


def _measured(landmarks: Sequence[Landmark]) -> dict[str, dict[str, int]]:
    """Count how often what a recipe aims for came about, each as `of` so many."""
    views = [one.views[question.answer_view] for one in landmarks for question in one.questions]
    flights = [flight for one in landmarks for flight in one.flights]
    found = {
        "image items with the landmark out of view": [view.box is None for view in views],
        "targets that are a quarter hidden or more": [view.share <= 0.75 for view in views if view.box],
        "image items with look-alikes in view": [view.look_alikes > 0 for view in views],
        "clips that are hard by the official formula": [flight.difficulty == "hard" for flight in flights],
        "clips in which the landmark is occluded": [dict(f.measures).get("occluded_s", 0) >= 0.5 for f in flights],
    }
    return {name: {"count": sum(flags), "of": len(flags)} for name, flags in found.items() if flags}


def _facts(place: Place, entries: Sequence[RenderedLandmark], settings: Settings) -> dict[str, Any]:
    """Return what the card says of a user's scene. It leaves out the path, and where on Earth footage was taken."""
    crop, thin, own = place.source.crop, place.source.thin, [e for e in entries if e.landmark.scene == place.name]
    is_footage = any(found.is_photographed for found in place.objects)
    cuts = f"It was cropped to {crop}." * bool(crop and not is_footage), f"One point in {thin} was kept." * (thin > 1)
    notes = (*cuts, *place.notes, *(_left_out(own, settings) if is_footage else ()), *_flaws(own, settings))
    return {"name": place.name, "digest": place.digest, "notes": list(filter(None, notes))}


def _left_out(entries: Sequence[RenderedLandmark], settings: Settings) -> Iterator[str]:
    """Yield the notes on the questions that footage did not support."""
    landmarks, tasks = [entry.landmark for entry in entries], settings.ranges.tasks
    flights = [flight for landmark in landmarks for flight in landmark.flights]
    made = Counter(question.task for landmark in landmarks for question in landmark.questions)
    made.update({Visibility.name: len(flights), FlightBehavior.name: sum(bool(flight.legs) for flight in flights)})
    rounds = sum(settings.train.rounds if entry.split == "train" else 1 for entry in entries)
    wanted = {task: 2 * (rounds if TASKS[task].medium == "image" else len(entries)) for task in tasks}
    if short := [f"{task} {count - made[task]} of {count}" for task, count in wanted.items() if made[task] < count]:
        yield f"**Questions that the footage does not support with a margin were left out:** {', '.join(short)}."
    if landmarks:
        yield f"On average, photos show {fmean(len(one.sides) for one in landmarks):.1f} of a landmark's eight sides."
    if flights:
        yield "Its clips are cut from one video, so those of different landmarks may overlap."


def _flaws(entries: Sequence[RenderedLandmark], settings: Settings) -> Iterator[str]:
    """Yield the notes on the holes and blur in the views of a cloud or a splat."""
    flaws = [view.flaws for entry in entries for view in entry.landmark.views.values()]
    if any(one != Flaws() for one in flaws):
        holes, blur_px = median(one.holes for one in flaws), median(one.blur_px for one in flaws)
        yield f"The median rendered view has {holes:.0%} of holes, and {blur_px:g} pixels of blur on its landmark."
    if refused := sum(entry.landmark.poor_views for entry in entries):
        yield f"{refused} views of its landmarks were dropped for their holes or blur."
    if settings.keeps_poor_views and (poor := sum(map(is_poor, flaws))):
        yield f"**{poor} of its {len(flaws)} rendered views are poor**, with large holes or much blur, and were kept."


def _counted(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items()))
