"""Candidates for landmarks: the sequence that a seed or a user's scenes give, and where each stands in its world."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import zip_longest

from dualcog_builder.planning.places import ContentRef, Place, SceneObject
from dualcog_builder.ranges import Ranges
from dualcog_builder.settings import QUALITIES, Quality, QuestionSet, Settings
from dualcog_sim.camera import Camera
from dualcog_sim.clearance import Airspace
from dualcog_sim.footage.footage import LabelledFootage
from dualcog_sim.places.districts import districts_of
from dualcog_sim.render.splats import renderer_of
from dualcog_sim.scene import CATEGORIES, Scene, Thing
from dualcog_sim.seeds import Rng, Value, rng_for, stratified
from dualcog_sim.worlds.assets import Assets
from dualcog_sim.worlds.town import procedural_scene
from dualcog_sim.worlds.yards import YARDS, Yard, yard_scene

_TOWN_STYLES = (("urban", False), ("rural", False), ("urban", True), ("rural", True))
_CANDIDATES_PER_SCENE = 44


class Dropped(Exception):
    """A candidate cannot be used. The message is the reason, and the build counts each reason."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """An object that may become a landmark, known by its number in a split. It is small, and loads its world itself.

    Consecutive numbers lie in different scenes, so that even a small build has town and country, day and night.
    """

    settings: Settings
    split: str
    number: int
    assets: ContentRef[Assets] | None = None
    target: SceneObject | None = None  # without one, it stands in a procedural town
    scene_names: tuple[str, ...] = ()  # all the user's scenes, so that builds of other scenes get other answers

    @property
    def question_set(self) -> QuestionSet:
        return self.settings.train if self.split == "train" else QuestionSet()

    @property
    def has_yard(self) -> bool:
        """Whether it stands among look-alikes. A user's scene is left as it is, and so has none."""
        return not self.target and self.settings.ranges.look_alikes[1] > 0

    @property
    def _per_scene(self) -> int:
        """How many candidates each town supplies."""
        return (
            YARDS if self.has_yard else _CANDIDATES_PER_SCENE * len(self.settings.ranges.categories) // len(CATEGORIES)
        )

    @property
    def scene_number(self) -> int:
        """The number of its procedural town within its split."""
        turn, style = divmod(self.number, len(_TOWN_STYLES))
        return turn // self._per_scene * len(_TOWN_STYLES) + style

    @property
    def scene_name(self) -> str:
        """The name of the user's scene, or of the procedural town. A town's name is also its seed."""
        setting, night = _TOWN_STYLES[self.number % len(_TOWN_STYLES)]
        sort = "yards" if self.has_yard else "night" if night else "day"
        town = f"{setting}-{sort}-s{self.settings.seed}-{self.split}{self.scene_number}"
        return self.target.scene_name if self.target else town

    @property
    def world_key(self) -> tuple[str, int]:
        """A value that is equal for candidates in the same world."""
        return self.scene_name, self.target.district if self.target else 0

    def world(self, turn: int = 0) -> "LoadedWorld":
        """Load its town, or its district of a user's scene. The last few are kept in memory.

        If its front is painted, `turn` moves the paint by so many eighths of a turn clockwise.
        """
        with _loading:
            if self.target:
                turns = ((self.target.instance_id, turn),) if turn else ()
                return _district(self.target.scene, self.target.district, turns)
            categories = self._categories if self.has_yard else None
            return _town(self.scene_name, *_TOWN_STYLES[self.number % len(_TOWN_STYLES)], self.assets, categories)

    @property
    def _categories(self) -> tuple[str, ...]:
        """The recipe's categories, from another one in each town, so that eight landmarks can show all eight."""
        names = self.settings.ranges.categories
        first = 2 * self.scene_number % len(names)
        return names[first:] + names[:first]

    def site(self) -> "CandidateSite":
        """Load its world and find its object there. Raises `Dropped` if its town has too few objects."""
        world, place = self.world(), self.number // len(_TOWN_STYLES) % self._per_scene
        if self.target:
            return CandidateSite(self, world, world.scene.things[self.target.instance_id - 1])
        things = list(world.yards) if self.has_yard else _in_order(world.scene.things, self._categories)
        if place >= len(things):
            raise Dropped("its scene has no more landmarks")
        return CandidateSite(self, world, things[place])


def town_candidates(settings: Settings, split: str, size: int, assets: ContentRef[Assets] | None) -> list[Candidate]:
    """Return candidates in procedural towns, with enough to spare for `size` of them to pass the survey."""
    return [Candidate(settings, split, number, assets) for number in range(3 * size + 20)]


def place_candidates(settings: Settings, split: str, places: Sequence[Place]) -> list[Candidate]:
    """Return a candidate for every object in a user's scenes, taking from each scene in turn."""
    targets, names = _interleaved(place.objects for place in places), tuple(place.name for place in places)
    return [Candidate(settings, split, number, None, target, names) for number, target in enumerate(targets)]


class LoadedWorld:
    """A scene with its renderer, its map of free air, its yards by their landmarks, and any real footage of it."""

    def __init__(self, scene: Scene, yards: Sequence[Yard] = (), footage: LabelledFootage | None = None) -> None:
        self.scene, self.renderer, self.footage = scene, renderer_of(scene), footage
        self.yards = {yard.landmark: yard for yard in yards}
        self.emblems = {number: emblem for yard in yards for number, emblem in yard.emblems.items()}

    @cached_property
    def airspace(self) -> Airspace:
        return Airspace(self.scene)


@dataclass(frozen=True, slots=True)
class CandidateSite:
    """A candidate with its world loaded and its object found: all that planning needs, random streams included."""

    candidate: Candidate
    world: LoadedWorld
    thing: Thing
    round: int = 0  # of image questions; each has its own random streams
    rounds: int = 1  # stays 1 for flights, which are drawn once for each candidate
    poor_cameras: set[Camera] = field(default_factory=set, compare=False)  # those refused for holes or blur so far

    def view_name(self, purpose: str) -> str:
        """A name for a view that differs from round to round."""
        return f"{purpose} {self.round + 1}" if self.round else purpose

    @property
    def quality(self) -> Quality:
        return QUALITIES[self.candidate.settings.quality]

    @property
    def ranges(self) -> Ranges:
        return self.candidate.settings.ranges

    @property
    def yard(self) -> Yard | None:
        return self.world.yards.get(self.thing)

    @property
    def is_real(self) -> bool:
        """Whether it is in a user's scene, and not in a procedural town."""
        return self.candidate.target is not None

    def rng(self, *purpose: str | int) -> Rng:
        """A random stream of this object and round. Only plain values may name it, since their text is the seed."""
        seed = (self.candidate.settings.seed,) * self.is_real  # a town has it in its name
        later = ("round", self.round) if self.round else ()
        return rng_for(self.world.scene.name, self.thing.instance_id, *seed, *later, *purpose)

    def stratified(self, values: Sequence[Value], *purpose: str, every: int = 1) -> Value:
        """Draw one of the values at random, in such a way that each comes equally often over the whole split.

        Give `every` if only one in so many candidates draws for this purpose.
        """
        whose = self.candidate
        turn = whose.number * self.rounds + self.round
        return stratified(values, turn // every, whose.settings.seed, whose.split, *whose.scene_names, *purpose)


_loading = threading.Lock()


@lru_cache(maxsize=len(_TOWN_STYLES))
def _town(
    name: str, setting: str, night: bool, assets: ContentRef[Assets] | None, yards_of: tuple[str, ...] | None
) -> LoadedWorld:
    """Generate a town. It has yards if the categories of their landmarks are given."""
    models = assets.opened() if assets else None
    if yards_of:
        return LoadedWorld(*yard_scene(name, setting=setting, night=night, categories=yards_of, assets=models))
    return LoadedWorld(procedural_scene(name, setting=setting, night=night, assets=models))


@lru_cache(maxsize=1)
def _district(ref: ContentRef[Scene | LabelledFootage], number: int, turns: tuple[tuple[int, int], ...]) -> LoadedWorld:
    content = _opened(ref)
    scene, footage = (content, None) if isinstance(content, Scene) else (content.scene, content)
    return LoadedWorld(districts_of(scene)[number].of(scene, dict(turns)), footage=footage)


_opened = lru_cache(maxsize=1)(ContentRef[Scene | LabelledFootage].opened)


def _in_order(things: Sequence[Thing], categories: Sequence[str]) -> list[Thing]:
    """Return a town's objects of these categories in the order in which to survey them.

    A user's assets come first, and then the built-in ones, whose categories take turns.
    """
    unwanted = set(CATEGORIES) - set(categories)
    assets = [t for t in things if t.source_id and not (t.category == "vegetation" and t.front_guessed)]
    ours = [thing for thing in things if not thing.source_id]
    queues = [[thing for thing in ours if thing.category == name] for name in categories]
    return sorted((t for t in assets if t.category not in unwanted), key=lambda t: t.symmetry) + _interleaved(queues)


def _interleaved(queues: Iterable[Sequence[Value]]) -> list[Value]:
    """The first of each queue, then the second of each, and so on."""
    return [value for turn in zip_longest(*queues) for value in turn if value]
