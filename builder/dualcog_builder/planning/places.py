"""Read a user's scenes and assets once, and name them by their content, so that a job carries them in a few bytes."""

import hashlib
import pickle
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from dualcog_builder.footage.folder import is_footage
from dualcog_sim.footage.footage import LabelledFootage
from dualcog_sim.places.districts import districts_of
from dualcog_sim.places.source import Source, place_name
from dualcog_sim.scene import Scene
from dualcog_sim.seeds import rng_for, shuffled
from dualcog_sim.worlds.assets import Assets
from dualcog_tasks._io.files import atomic_file
from dualcog_tasks.errors import InputError

Content = TypeVar("Content")
Keep = Callable[[str], Path]
"""Takes a file's name, and returns its path in the build's cache."""


@dataclass(frozen=True)
class ContentRef(Generic[Content]):
    """A small reference to a scene or a set of assets. Only the hashes of its content are part of a cache key."""

    digest: str  # of the values; the dataset's card shows it
    layout: str  # of the arrays' shapes and types
    copy: Path = field(compare=False)  # a pickle in the build's cache
    original: Path = field(compare=False)
    read: Callable[[], Content] = field(compare=False)

    def opened(self) -> Content:
        """Load the content. A worker on another machine has no `copy`, so it reads the user's file and checks it."""
        if self.copy.exists():
            with self.copy.open("rb") as file:
                content: Content = pickle.load(file)
        elif not self.original.exists() or _hashes(content := self.read()) != (self.digest, self.layout):
            raise InputError(f"{self.original}: a worker lacks it, or reads it differently; copy it to every machine")
        return content


@dataclass(frozen=True, slots=True)
class SceneObject:
    """An object in a user's scene that may become a landmark."""

    scene: ContentRef[Scene | LabelledFootage]
    scene_name: str
    district: int
    instance_id: int
    is_ambiguous: bool  # its description fits a neighbour too
    has_painted_front: bool  # the scene came without colour, so glazing shows which side is the front
    is_photographed: bool = False


@dataclass(frozen=True, slots=True)
class Place:
    """A user's scene that has been read: what the card says of it, and the objects in it."""

    source: Source
    name: str
    digest: str
    notes: tuple[str, ...]
    objects: tuple[SceneObject, ...]  # the most promising first


def read_places(sources: Sequence[Source], seed: int, keep: Keep) -> Iterator[Place]:
    """Read each scene and cache a copy of it. Two scenes of one name are refused before any is read."""
    names = [place_name(source.path) for source in sources]
    for source, name in zip(sources, names, strict=True):
        if names.count(name) > 1:
            raise InputError(f"{source.path}: another SCENE is called {name} too; give it once, or rename one")
    for source, name in zip(sources, names, strict=True):
        print(f"Reading {name}", file=sys.stderr)
        content = _read(source, name)
        ref = _cached(content, source.path, partial(_read, source.absolute(), name), keep)
        notes = (content if isinstance(content, Scene) else content.scene).notes
        yield Place(source, name, ref.digest, notes, _ranked_objects(content, ref, seed))


def _read(source: Source, name: str) -> Scene | LabelledFootage:
    if is_footage(source.path):
        from dualcog_builder.footage.labelling import label_footage  # which needs the footage extra

        return label_footage(source, name)
    from dualcog_sim.places.reading import read_place

    return read_place(source, name)


def load_assets(folder: Path, keep: Keep) -> ContentRef[Assets]:
    """Read a folder of glTF models and splats and cache a copy of them."""
    from dualcog_sim.places.meshes.assets import read_assets

    return _cached(read_assets(folder), folder, partial(read_assets, folder.absolute()), keep)


def _ranked_objects(
    content: Scene | LabelledFootage, ref: ContentRef[Scene | LabelledFootage], seed: int
) -> tuple[SceneObject, ...]:
    """Return the scene's objects in the order in which to survey them.

    Ambiguous and symmetric ones come last. Otherwise they go district by district, since each takes a while to load.
    """
    scene = content if isinstance(content, Scene) else content.scene
    rng, ranked, is_photographed = rng_for("spots", scene.name, seed), [], scene is not content
    glazed = set(np.unique(scene.mesh.instance_ids).tolist() if scene.unpainted else ())
    for district in sorted(districts_of(scene), key=lambda district: -len(district.things)):
        uses = Counter(thing.description for thing in district.things)
        for thing in shuffled(rng, district.things):
            facts = uses[thing.description] > 1, thing.instance_id in glazed, is_photographed
            found = SceneObject(ref, scene.name, district.number, thing.instance_id, *facts)
            ranked.append(((found.is_ambiguous, thing.symmetry != 1), found))
    return tuple(found for _, found in sorted(ranked, key=lambda entry: entry[0]))


def _cached(content: Content, original: Path, read: Callable[[], Content], keep: Keep) -> ContentRef[Content]:
    """Pickle the content into the cache, and return a reference to it."""
    digest, layout = _hashes(content)
    with atomic_file(copy := keep(f"{digest}-{layout}.scene")) as file:
        pickle.dump(content, file, pickle.HIGHEST_PROTOCOL)
    return ContentRef(digest, layout, copy, original.absolute(), read)


def _hashes(content: object) -> tuple[str, str]:
    """Return a hash of all the values in nested dataclasses, tuples and arrays, and one of the arrays' layouts."""
    digest, layout, todo = hashlib.sha256(), hashlib.sha256(), [content]
    while todo:
        if isinstance(value := todo.pop(), np.ndarray):
            digest.update(np.ascontiguousarray(value).ravel().data)
            layout.update(f"{value.dtype}{value.shape}".encode())
        elif isinstance(value, tuple):
            todo += value
        elif is_dataclass(value):
            todo += [getattr(value, column.name) for column in fields(value) if column.compare]
        else:
            digest.update(repr(value).encode())
    return digest.hexdigest()[:12], layout.hexdigest()[:12]
