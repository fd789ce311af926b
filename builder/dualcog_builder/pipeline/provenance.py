"""The record of how a dataset was built, which goes into its card."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from statistics import fmean
from typing import Any

from dualcog_builder.jobs.versions import code_fingerprint
from dualcog_builder.landmarks.records import FPS, Landmark
from dualcog_builder.landmarks.rendered import RenderedLandmark
from dualcog_builder.planning.places import Place
from dualcog_builder.ranges import NAMED_RANGES
from dualcog_builder.recipe_file import file_fields
from dualcog_builder.settings import Settings
from dualcog_tasks.datasets.card import Origin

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
        "places": [_facts(place) for place in places],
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


def _facts(place: Place) -> dict[str, Any]:
    """Return what the card says of a user's scene. It leaves out the path, which may be private."""
    crop, thin = place.source.crop, place.source.thin
    cuts = f"It was cropped to {crop}." * bool(crop), f"One point in {thin} was kept." * (thin > 1)
    return {"name": place.name, "digest": place.digest, "notes": [*filter(None, cuts), *place.notes]}


def _counted(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items()))
