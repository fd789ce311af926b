"""The ten manoeuvres and the five composite flights, and their labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

APPROACH, DEPART, MAPPING = "gradual_approach", "gradual_depart", "surface_mapping"

# The label of each manoeuvre, and the measurements that the paper recipe adds to it.
_WORDS = {
    APPROACH: ("fly a straight line that closes in on the landmark", "for about {distance_m} m"),
    DEPART: ("fly a straight line away from the landmark", "for about {distance_m} m, gaining {rise_m} m"),
    "circular_orbit": ("fly a level circle around the landmark", "through {arc_deg} degrees"),
    "spiral_orbit": ("fly a climbing, widening spiral around the landmark", "through {arc_deg} degrees"),
    "square_orbit": ("fly the sides of a square around the landmark", "for {sides} sides"),
    "triangular_orbit": ("fly the sides of a triangle around the landmark", "for {sides} sides"),
    "figure8_orbit": ("fly a figure eight over the landmark", "for {loops} loop"),
    "sky_rise": ("climb steeply, high above the landmark", ""),
    "comet": ("swing in from afar, past the landmark and out again like a comet", "through {arc_deg} degrees"),
    MAPPING: ("fly back-and-forth lanes over the landmark", "in {lanes} lanes across {length_m} m by {width_m} m"),
}
MANOEUVRES = tuple(_WORDS)
HANDED = ("circular_orbit", "spiral_orbit", "square_orbit", "triangular_orbit", "comet")
"""The manoeuvres whose labels say clockwise or counterclockwise."""

# The official score knows a composite by a word such as "inspection".
COMPOSITES = {
    "circular_orbit": "an inspection of the landmark whose main part is flown in circles",
    "spiral_orbit": "an inspection of the landmark whose main part is flown in spirals",
    "square_orbit": "an inspection of the landmark whose main part is flown in squares",
    "triangular_orbit": "an inspection of the landmark whose main part is flown in triangles",
    MAPPING: "an inspection of the landmark whose main part is flown in lanes",
}


@dataclass(frozen=True, slots=True)
class Move:
    """A manoeuvre with its camera mode and its sense of rotation."""

    kind: str
    tracks: bool  # the camera follows the landmark; otherwise it looks along the path
    clockwise: bool = False  # seen from above

    def label(self, figures: Mapping[str, int] | None = None) -> str:
        """The text of its option. If `figures` are given, it includes these measurements of the path."""
        words, with_figures = _WORDS[self.kind]
        parts = [words if figures is None else f"{words} {with_figures.format(**figures)}".strip()]
        if self.kind in HANDED:
            parts.append("clockwise" if self.clockwise else "counterclockwise")
        along = "looking down along the path" if self.kind == MAPPING else "looking along the path"
        return ", ".join([*parts, f"with the camera {'following the landmark' if self.tracks else along}"])

    def opposite(self) -> "Move":
        """The same manoeuvre with the other sense of rotation or, if it has none, the other camera mode."""
        return (
            replace(self, clockwise=not self.clockwise)
            if self.kind in HANDED
            else replace(self, tracks=not self.tracks)
        )


@dataclass(frozen=True, slots=True)
class FlightSpec:
    """The manoeuvres that a flight must have. The planner chooses where it is flown, and how large."""

    name: str
    moves: tuple[Move, ...]
    composite: str | None = None
    sightings: int | None = None  # if given, the drone also hovers and looks about, aiming for this count
    brief: bool = False  # its laps take the shorter of their arcs
    occluded: bool = False  # if it can, it passes where something hides the landmark
    hard: bool = False  # if it can, it is hard by the official formula
    logged: tuple[tuple[float, float, float], ...] = ()  # the real path of its one manoeuvre, a point for each frame
    offered: tuple[Move, ...] = ()  # its wrong options, in place of the recipe's
    seconds: float = 0  # the length of its clip, in place of the recipe's
