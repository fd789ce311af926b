"""The row of candidates that a seed or a user's scenes stand for, and each one's place in its world."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import zip_longest

from dualcog_builder.places import Parcel, Place, Spot
from dualcog_builder.settings import QUALITIES, Quality, Settings, Syllabus
from dualcog_sim.clearance import Airspace
from dualcog_sim.places.districts import districts_of
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import CATEGORIES, Scene, Thing
from dualcog_sim.seeds import Rng, Value, rng_for, stratified
from dualcog_sim.worlds.guests import Guests
from dualcog_sim.worlds.town import procedural_scene

_LOOKS = (("urban", False), ("rural", False), ("urban", True), ("rural", True))
_CANDIDATES_PER_SCENE = 44


class Dropped(Exception):
    """A candidate cannot be used. The message is the reason, and the build counts them."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """Neighbouring numbers lie in different scenes, so that even a small build has town and country, day and night."""

    settings: Settings
    split: str
    number: int
    guests: Parcel[Guests] | None = None
    spot: Spot | None = None  # without one, it stands in a procedural town
    deck: tuple[str, ...] = ()  # the user's scenes, so that builds of other scenes get other answers

    @property
    def syllabus(self) -> Syllabus:
        return self.settings.syllabus(self.split)

    @property
    def scene_number(self) -> int:
        return self.number // (len(_LOOKS) * _CANDIDATES_PER_SCENE) * len(_LOOKS) + self.number % len(_LOOKS)

    @property
    def scene_name(self) -> str:
        setting, night = _LOOKS[self.number % len(_LOOKS)]
        town = f"{setting}-{'night' if night else 'day'}-s{self.settings.seed}-{self.split}{self.scene_number}"
        return self.spot.scene_name if self.spot else town

    @property
    def world_key(self) -> tuple[str, int]:
        return self.scene_name, self.spot.district if self.spot else 0

    def world(self) -> "World":
        with _loading:
            if self.spot:
                return _district(self.spot.scene, self.spot.district)
            return _town(self.scene_name, *_LOOKS[self.number % len(_LOOKS)], self.guests)

    def site(self) -> "Site":
        world, place = self.world(), self.number // len(_LOOKS) % _CANDIDATES_PER_SCENE
        if self.spot:
            return Site(self, world, world.scene.things[self.spot.instance_id - 1])
        things = _in_order(world.scene.things, first_category=2 * self.scene_number)
        if place >= len(things):
            raise Dropped("its scene has no more landmarks")
        return Site(self, world, things[place])


def town_candidates(settings: Settings, split: str, size: int, guests: Parcel[Guests] | None) -> list[Candidate]:
    return [Candidate(settings, split, number, guests) for number in range(3 * size + 20)]


def place_candidates(settings: Settings, split: str, places: Sequence[Place]) -> list[Candidate]:
    spots = [spot for turn in zip_longest(*(place.spots for place in places)) for spot in turn if spot]
    deck = tuple(place.name for place in places)
    return [Candidate(settings, split, number, spot=spot, deck=deck) for number, spot in enumerate(spots)]


class World:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.renderer = scene, Renderer(scene)

    @cached_property
    def airspace(self) -> Airspace:
        return Airspace(self.scene)


@dataclass(frozen=True, slots=True)
class Site:
    candidate: Candidate
    world: World
    thing: Thing
    round: int = 0
    rounds: int = 1

    def each_round(self) -> list["Site"]:
        """The same place, with other rng and the next cards for each round of image questions."""
        rounds = self.candidate.syllabus.rounds
        return [replace(self, round=number, rounds=rounds) for number in range(rounds)]

    def view_name(self, purpose: str) -> str:
        return f"{purpose} {self.round + 1}" if self.round else purpose

    @property
    def quality(self) -> Quality:
        return QUALITIES[self.candidate.settings.quality]

    @property
    def is_real(self) -> bool:
        return self.candidate.spot is not None

    def rng(self, *purpose: object) -> Rng:
        seed = (self.candidate.settings.seed,) * self.is_real  # a town has it in its name
        later = ("round", self.round) if self.round else ()
        return rng_for(self.world.scene.name, self.thing.instance_id, *seed, *later, *purpose)

    def deal(self, values: Sequence[Value], *purpose: object, every: int = 1) -> Value:
        """A fair draw that also comes out even over the build, if one in `every` candidates draws for this purpose."""
        whose = self.candidate
        turn = whose.number * self.rounds + self.round
        return stratified(values, turn // every, whose.settings.seed, whose.split, *whose.deck, *purpose)


_loading = threading.Lock()


@lru_cache(maxsize=len(_LOOKS))
def _town(name: str, setting: str, night: bool, guests: Parcel[Guests] | None) -> World:
    return World(procedural_scene(name, setting=setting, night=night, guests=guests.opened() if guests else None))


@lru_cache(maxsize=1)
def _district(parcel: Parcel[Scene], number: int) -> World:
    scene = _scene(parcel)
    return World(districts_of(scene)[number].of(scene))


@lru_cache(maxsize=1)
def _scene(parcel: Parcel[Scene]) -> Scene:
    return parcel.opened()


def _in_order(things: Sequence[Thing], first_category: int) -> list[Thing]:
    """A user's models, and then ours. Our categories take turns, so that eight landmarks can show all eight."""
    guests = [t for t in things if t.source_id and not (t.category == "vegetation" and t.front_guessed)]
    first, ours = first_category % len(CATEGORIES), [thing for thing in things if not thing.source_id]
    queues = [[thing for thing in ours if thing.category == name] for name in CATEGORIES[first:] + CATEGORIES[:first]]
    return sorted(guests, key=lambda t: t.symmetry) + [
        thing for turn in zip_longest(*queues) for thing in turn if thing
    ]
