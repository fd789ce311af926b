"""Rules that turn free words into a direction or a kind of manoeuvre."""

import re
from collections.abc import Callable, Sequence

from dualcog_tasks.data.item import Option
from dualcog_tasks.errors import InputError

_AXES = (
    {"Front": r"front|forwards?|ahead|straight", "Back": r"back|backwards?|behind|rear"},
    {"Left": r"left(?:wards?)?", "Right": r"right(?:wards?)?(?! (?:ahead|behind|in front))"},
)
# In order: "spiral orbit" is a spiral and "move away while rising" a departure, whatever else they say.
MANOEUVRES = {
    "spiral orbit": r"spiral|heli(?:x|cal)|corkscrew",
    "figure-eight orbit": r"figure.?(?:of.)?(?:8|eight)|lemniscate",
    "square orbit": r"square|rectang|box.?(?:shaped|pattern)",
    "triangular orbit": r"triang",
    "mapping pass": r"\bmap|back.and.forth|lawn.?mower|s-shaped|zig.?zag|raster|\bgrid|\blanes?\b|\bscan",
    "comet sweep": r"comet|ellip|oval|curved pass|\bsweep",
    "circular orbit": r"circl|circular|orbit|around|\blap\b",
    "departure": r"\baway\b|depart|retreat|reced|\bleav|pull(?:ing|s|ed)? back|back(?:ing|s|ed)? off",
    "approach": r"toward|approach|closer|clos(?:e|es|ing) in",
    "rise": r"\bris(?:e|es|ing)\b|\brose\b|ascen|climb|upward|\bup\b|gain(?:ing|s|ed)? (?:altitude|height)",
}


def direction_in(text: str) -> str | None:
    """The direction that the words name, such as "Front-Left". None if they name none, or two opposite ones."""
    text = text.lower().replace("_", " ")
    named = [[name for name, words in axis.items() if re.search(rf"\b(?:{words})\b", text)] for axis in _AXES]
    return None if any(len(names) > 1 for names in named) else "-".join(n for names in named for n in names) or None


def known_option(label: str, name_in: Callable[[str], str | None], options: Sequence[Option]) -> str:
    """The id of the option that the rule `name_in` finds in a label."""
    if (name := name_in(label)) is None:
        raise InputError(f"no rule knows its answer {label!r}")
    return next(option.id for option in options if option.label == name)


def manoeuvre_in(text: str) -> str | None:
    """The first key of `MANOEUVRES` whose pattern the words match, or None."""
    text = text.lower().replace("_", " ")
    return next((name for name, words in MANOEUVRES.items() if re.search(words, text)), None)
