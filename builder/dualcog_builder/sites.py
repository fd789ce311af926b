"""The endless row of candidates that a seed stands for, and each one's place in its world."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import zip_longest

from dualcog_builder.settings import QUALITIES, Quality, Settings
from dualcog_sim.clearance import Airspace
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import CATEGORIES, Scene, Thing
from dualcog_sim.seeds import Dice, Value, dealt, dice_for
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

    @property
    def scene_number(self) -> int:
        return self.number // (len(_LOOKS) * _CANDIDATES_PER_SCENE) * len(_LOOKS) + self.number % len(_LOOKS)

    @property
    def scene_name(self) -> str:
        setting, night = _LOOKS[self.number % len(_LOOKS)]
        return f"{setting}-{'night' if night else 'day'}-s{self.settings.seed}-{self.split}{self.scene_number}"

    def world(self) -> "World":
        with _loading:
            return _world(self.scene_name, *_LOOKS[self.number % len(_LOOKS)])

    def site(self) -> "Site":
        world, place = self.world(), self.number // len(_LOOKS) % _CANDIDATES_PER_SCENE
        things = _by_turns(world.scene.things, first_category=2 * self.scene_number)
        if place >= len(things):
            raise Dropped("its scene has no more landmarks")
        return Site(self, world, things[place])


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

    @property
    def quality(self) -> Quality:
        return QUALITIES[self.candidate.settings.quality]

    def dice(self, *purpose: object) -> Dice:
        return dice_for(self.world.scene.name, self.thing.instance_id, *purpose)

    def deal(self, values: Sequence[Value], *purpose: object, every: int = 1) -> Value:
        """A fair draw that also comes out even over the build, if one in `every` candidates draws for this purpose."""
        return dealt(
            values, self.candidate.number // every, self.candidate.settings.seed, self.candidate.split, *purpose
        )


_loading = threading.Lock()


@lru_cache(maxsize=len(_LOOKS))
def _world(name: str, setting: str, night: bool) -> World:
    return World(procedural_scene(name, setting=setting, night=night))


def _by_turns(things: Sequence[Thing], first_category: int) -> list[Thing]:
    """The categories take turns, so that eight landmarks can show all eight."""
    first = first_category % len(CATEGORIES)
    queues = [[thing for thing in things if thing.category == name] for name in CATEGORIES[first:] + CATEGORIES[:first]]
    return [thing for turn in zip_longest(*queues) for thing in turn if thing]
