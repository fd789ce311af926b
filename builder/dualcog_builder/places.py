"""A user's scenes and models, read once and named by their content, so that a job can carry them in a few bytes."""

import hashlib
import pickle
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from rich.console import Console

from dualcog_sim.places.districts import districts_of
from dualcog_sim.places.source import Source, place_name
from dualcog_sim.scene import Scene
from dualcog_sim.seeds import rng_for, shuffled
from dualcog_sim.worlds.guests import Guests
from dualcog_tasks._io.files import atomic_file
from dualcog_tasks.errors import InputError

Content = TypeVar("Content", Scene, Guests)
Keep = Callable[[str], Path]
"""Gives the path under which a file is kept with the build's finished jobs."""


@dataclass(frozen=True)
class Parcel(Generic[Content]):
    """A worker on another machine has no `copy`, and reads the user's file itself."""

    digest: str
    copy: Path = field(repr=False, compare=False)
    original: Path = field(repr=False, compare=False)
    read: Callable[[], Content] = field(repr=False, compare=False)

    def opened(self) -> Content:
        if self.copy.exists():
            with self.copy.open("rb") as file:
                content: Content = pickle.load(file)
            return content
        if not self.original.exists() or _digest(content := self.read()) != self.digest:
            raise InputError(f"{self.original}: a worker lacks it, or reads it differently; copy it to every machine")
        return content


@dataclass(frozen=True, slots=True)
class Spot:
    """One thing of a user's scene."""

    scene: Parcel[Scene]
    scene_name: str
    district: int
    instance_id: int
    has_twin: bool  # its description fits a neighbour too


@dataclass(frozen=True, slots=True)
class Place:
    source: Source
    name: str
    digest: str
    notes: tuple[str, ...]
    spots: tuple[Spot, ...]  # the most promising first


def read_places(sources: Sequence[Source], seed: int, keep: Keep) -> Iterator[Place]:
    from dualcog_sim.places.reading import read_place

    names = [place_name(source.path) for source in sources]
    for source, name in zip(sources, names, strict=True):
        if names.count(name) > 1:
            raise InputError(f"{source.path}: another SCENE is called {name} too; give it once, or rename one")
    for source, name in zip(sources, names, strict=True):
        Console(stderr=True, highlight=False, markup=False).print(f"Reading {name}")
        scene = read_place(source, name)
        parcel = _wrapped(scene, source.path, partial(read_place, source.absolute(), name), keep)
        yield Place(source, name, parcel.digest, scene.notes, tuple(_spots(scene, parcel, seed)))


def read_guests(folder: Path, keep: Keep) -> Parcel[Guests]:
    from dualcog_sim.places.meshes.assets import read_assets

    return _wrapped(read_assets(folder), folder, partial(read_assets, folder.absolute()), keep)


def _spots(scene: Scene, parcel: Parcel[Scene], seed: int) -> list[Spot]:
    """A district at a time, since each takes a while to set up. Twins and things without a front come last."""
    rng, ranked = rng_for("spots", scene.name, seed), []
    for district in sorted(districts_of(scene), key=lambda district: -len(district.things)):
        uses = Counter(thing.description for thing in district.things)
        for thing in shuffled(rng, district.things):
            spot = Spot(parcel, scene.name, district.number, thing.instance_id, uses[thing.description] > 1)
            ranked.append(((spot.has_twin, thing.symmetry != 1), spot))
    return [spot for _, spot in sorted(ranked, key=lambda entry: entry[0])]


def _wrapped(content: Content, original: Path, read: Callable[[], Content], keep: Keep) -> Parcel[Content]:
    digest = _digest(content)
    with atomic_file(copy := keep(f"{digest}.scene")) as file:
        pickle.dump(content, file, pickle.HIGHEST_PROTOCOL)
    return Parcel(digest, copy, original.absolute(), read)


def _digest(content: object) -> str:
    digest, todo = hashlib.sha256(), [content]
    while todo:
        value = todo.pop()
        if isinstance(value, np.ndarray):
            digest.update(np.ascontiguousarray(value).ravel().data)
        elif isinstance(value, tuple):
            todo += value
        elif is_dataclass(value):
            todo += [getattr(value, column.name) for column in fields(value)]
        else:
            digest.update(repr(value).encode())
    return digest.hexdigest()[:12]
