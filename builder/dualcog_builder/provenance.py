"""What a built dataset's card says of how it was made."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from statistics import fmean
from typing import Any

from dualcog_builder.entries import Entry
from dualcog_builder.jobs import code_fingerprint
from dualcog_builder.places import Place
from dualcog_builder.records import FPS
from dualcog_builder.settings import Settings
from dualcog_tasks.datasets.card import Origin

CANARY = "dualcog-canary-8e9bae87-1e8d-4773-8e9e-f943f7f3392a"
"""The same in every build, so that a training corpus can be searched for it."""


def origin_of(
    settings: Settings,
    sizes: Mapping[str, int],
    places: Sequence[Place],
    entries: Sequence[Entry],
    dropped: Counter[str],
) -> Origin:
    ready = [entry for entry in entries if not entry.is_withheld]
    things = [entry.landmark.thing for entry in ready]
    flights = [flight for entry in ready for flight in entry.landmark.flights]
    details = {
        "seed": settings.seed,
        "recipe": settings.recipe,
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


def _facts(place: Place) -> dict[str, Any]:
    source = place.source
    cuts = [
        f"It was cropped to {source.crop}." if source.crop else "",
        f"One point in {source.thin} was kept." * (source.thin > 1),
    ]
    return {"name": place.name, "digest": place.digest, "notes": [*filter(None, cuts), *place.notes]}


def _counted(names: Iterable[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items()))
