"""A kind of landmark, and the colours that tell two of a kind apart."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from dualcog_sim.geometry import OrientedBox
from dualcog_sim.scene import Mesh, Thing
from dualcog_sim.worlds.shapes import Colour, Model

COLOURS: dict[str, Colour] = {
    "red": (205, 44, 40),
    "orange": (240, 128, 28),
    "yellow": (244, 208, 44),
    "green": (40, 158, 76),
    "blue": (44, 96, 210),
    "purple": (134, 66, 180),
    "pink": (244, 140, 184),
    "white": (240, 240, 236),
}

Zone = Literal["anywhere", "urban", "rural", "water"]


@dataclass(frozen=True)
class Kind:
    """A built-in kind of landmark: how it is drawn and described, its colours, and where it may stand."""

    name: str
    category: str
    phrase: str  # its description, with {} for the colour
    draw: Callable[[Model], None]
    colours: tuple[str, ...] = tuple(COLOURS)
    zone: Zone = "anywhere"

    def described(self, colour: str) -> str:
        """The description of one in this colour."""
        return re.sub(r"\ba (?=[aeiou])", "an ", self.phrase.format(colour))

    def thing(self, colour: str) -> Thing:
        """The labels of one in this colour, which has no place yet."""
        return Thing(0, self.category, self.name, self.described(colour), OrientedBox((0, 0, 0), (0, 0, 0), 0))

    @cached_property
    def mesh(self) -> Mesh:
        model = Model()
        self.draw(model)
        return model.mesh()
