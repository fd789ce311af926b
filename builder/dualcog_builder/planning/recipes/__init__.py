"""A recipe decides where cameras stand, what is flown, and which options are offered."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from dualcog_builder.landmarks.moves import FlightSpec
from dualcog_builder.landmarks.records import FlightPlan, ImageQuestion, LandmarkView, Leg
from dualcog_builder.planning.candidates import CandidateSite
from dualcog_builder.planning.recipes import balanced, hard, paper
from dualcog_builder.ranges import RecipeName
from dualcog_sim.camera import Camera
from dualcog_sim.seeds import Rng


class Recipe(Protocol):
    """The functions that each recipe's module defines."""

    def ring_cameras(self, site: CandidateSite, side: str) -> Iterator[Camera]:
        """Yield cameras to try for one of the landmark's eight sides, best first."""

    def image_questions(
        self, site: CandidateSite, views: dict[str, LandmarkView], difficulty: str
    ) -> list[ImageQuestion]:
        """Return one question for each image task. `views` holds the eight sides, and gains any others needed."""

    def flight_specs(self, site: CandidateSite) -> tuple[FlightSpec, FlightSpec]:
        """Return what to fly: one atomic flight and one composite flight."""

    def leg_label(self, leg: Leg) -> str:
        """Return the text of the option for one manoeuvre."""

    def composite_label(self, flight: FlightPlan) -> str:
        """Return the text of the option for a composite flight as a whole."""

    def distractors(self, flight: FlightPlan, scene_flights: Sequence[FlightPlan], rng: Rng) -> list[str]:
        """Return the texts of the wrong options for a flight."""


RECIPES: dict[RecipeName, Recipe] = {"hard": hard, "balanced": balanced, "paper": paper}
