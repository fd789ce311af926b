"""A recipe decides where cameras stand, what is flown, and which options are offered."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from dualcog_builder.flights.moves import Programme
from dualcog_builder.recipes import balanced, paper
from dualcog_builder.records import Flight, ImageQuestion, Leg, View
from dualcog_builder.settings import RecipeName
from dualcog_builder.sites import Site
from dualcog_sim.camera import Camera
from dualcog_sim.seeds import Rng


class Recipe(Protocol):
    def ring_cameras(self, site: Site, side: str) -> Iterator[Camera]:
        """Cameras to try for one side, best first."""

    def image_questions(self, site: Site, views: dict[str, View], difficulty: str) -> list[ImageQuestion]:
        """One for each image task. `views` holds the ring, and gains the views that they need."""

    def programmes(self, site: Site) -> tuple[Programme, Programme]:
        """An atomic flight and a composite one."""

    def leg_label(self, leg: Leg) -> str: ...

    def composite_label(self, flight: Flight) -> str: ...

    def distractors(self, flight: Flight, scene_flights: Sequence[Flight], rng: Rng) -> list[str]: ...


RECIPES: dict[RecipeName, Recipe] = {"balanced": balanced, "paper": paper}
