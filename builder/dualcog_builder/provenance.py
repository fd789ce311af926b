"""What a built dataset says of how it was made: the facts on its card, and the table of its landmarks."""

from collections import Counter
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from statistics import fmean
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from dualcog_builder.checkpoints import read_files
from dualcog_builder.jobs import VERDICT, code_fingerprint
from dualcog_builder.records import FPS, RECORD_FORMAT, Landmark
from dualcog_builder.settings import Settings
from dualcog_builder.sites import Candidate
from dualcog_tasks.data.card import Origin
from dualcog_tasks.scorers.diagnostic.vocabulary import DIRECTIONS

CANARY = "dualcog-canary-8e9bae87-1e8d-4773-8e9e-f943f7f3392a"
"""The same in every build, so that a training corpus can be searched for it."""

_SCHEMA = pa.schema(
    {
        "format": pa.int32(),
        **dict.fromkeys(("split", "scene", "landmark", "record"), pa.string()),
        "ring": pa.list_(pa.binary()),
    }
)


def origin_of(
    settings: Settings, sizes: Mapping[str, int], found: Mapping[Candidate, Landmark], dropped: Counter[str]
) -> Origin:
    things = [landmark.thing for landmark in found.values()]
    flights = [flight for landmark in found.values() for flight in landmark.flights]
    details = {
        "seed": settings.seed,
        "recipe": settings.recipe,
        "quality": settings.quality,
        "version": version("dualcog_tasks"),
        "code": code_fingerprint(),
        "canary": CANARY,
        "asked": {split: size for split, size in sizes.items() if size},
        "landmarks": dict(Counter(candidate.split for candidate in found)),
        "dropped": dict(sorted(dropped.items())),
        "kinds": len({thing.kind for thing in things}),
        "categories": dict(sorted(Counter(thing.category for thing in things).items())),
        "mean_clip_s": round(fmean(len(flight.poses) for flight in flights) / FPS, 1),
        "sightings": dict(sorted(Counter(str(len(flight.sightings)) for flight in flights).items())),
    }
    return Origin("build", f"procedural worlds of seed {settings.seed}", details)


def write_landmarks(found: Mapping[Candidate, Landmark], archives: Mapping[Candidate, Path], file: BinaryIO) -> None:
    with pq.ParquetWriter(file, _SCHEMA, compression="zstd", write_statistics=False) as writer:
        for candidate, landmark in found.items():
            row = {"format": RECORD_FORMAT, "split": candidate.split, "scene": landmark.scene, "landmark": landmark.id}
            row |= {"record": VERDICT.dump_json(landmark).decode(), "ring": read_files(archives[candidate], DIRECTIONS)}
            writer.write_table(pa.Table.from_pylist([row], _SCHEMA))
