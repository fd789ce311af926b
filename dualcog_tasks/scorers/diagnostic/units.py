"""What a reply says of its own numbers: the scale and layout of a box, and the unit of its times."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from dualcog_tasks.data.item import Size

_SCALES = {
    "pixels": r"pixels?|px|abs(?:olute)?|像素",
    "thousandths": r"(?:0 ?(?:-|–|to|,|\.\.) ?)?1000|thousandths|per.?mille",
    "percent": r"percent(?:ages?)?|0 ?(?:-|–|to|,|\.\.) ?100",
}
_TIME_UNITS = {
    "ms": r"ms|msecs?|milli(?:s|seconds?)|毫秒",
    "min": r"mins?|minutes?",
    "other": r"frames?|normali[sz]ed|fractions?|percent(?:ages?)?",
}
_X, _Y = r"(?:x ?(?:min|[01])?|left)", r"(?:y ?(?:min|[01])?|top)"
_EXTENT = r"w(?:idth)?,? ?(?:and )?h(?:eight)?"
_CENTRE = r"(?:c|cent(?:er|re) ?)x,? ?(?:c|cent(?:er|re) ?)y|x ?c(?:ent(?:er|re))?,? ?y ?c(?:ent(?:er|re))?"
_LAYOUTS = {
    "cxcywh": rf"(?:{_CENTRE}),? ?{_EXTENT}|yolo|cent(?:er|re)(?: point)?(?:,| and|-) ?(?:size|{_EXTENT})",
    "xywh": rf"(?<!center )(?<!centre ){_X},? ?{_Y},? ?{_EXTENT}|coco|ltwh",
    "yxyx": rf"yxyx|{_Y}, ?{_X}, ?(?:y ?(?:max|[12])|bottom)",
    "xxyy": rf"xxyy|{_X}, ?(?:x ?(?:max|[12])|right), ?{_Y}",
    "xyxy": rf"xyxy|ltrb|{_X}, ?{_Y}, ?(?:x ?(?:max|[12])|right)",
}
# Patterns around a unit's word. In a label the word is enough. In prose it must be said of the answer's numbers.
_IN_A_LABEL = r"(?<![a-z\d.])(?:{0})(?![a-z\d])"
_SAID_OF_A_BOX = (
    r"(?:\b(?:in|as|to|are|is|using|on an?) |\()(?:[a-z]+ )?[\[(]?(?:{0})(?![a-z\d]| (?:tall|wide|high))"
    r"|(?<![a-z\d.])(?:{0})[\])]?[ -]?(?:coord|values|units|space|scale|grid|range|format|b?box|坐标)"
)
_SAID_OF_TIMES = (
    r"\b(?:times?|timestamps|values|numbers|intervals|units?|these|they)(?: \w+){{0,2}}?(?::| are| is| in)"
    r"(?: given)?(?: in)? (?:{0})\b(?! ?\d)|\((?:in )?(?:{0})\)"
)
_DENIED = re.compile(r"(?:\bnot|n't|rather than|instead of|\bfrom)(?: \w+)? ?\Z")
_SIZE = re.compile(r"(?<![\d.])(\d{3,4}) ?[x×] ?(\d{3,4})(?: ?(?:px|pixels?))? (?:image|frame|picture|resolution)")
UNIT_KEY = re.compile(r"format|units?$|scale|layout|order|(?:box|coord).*(?:type|mode|system|space)", re.IGNORECASE)
"""The key of a JSON field that describes other fields' numbers."""


@dataclass(frozen=True, slots=True)
class Units:
    """Each field is None where the reply says nothing, or says two things."""

    scale: str | None = None
    layout: str | None = None
    size: Size | None = None  # of the image in which pixels are counted
    time: str | None = None

    def __or__(self, weaker: "Units") -> "Units":
        return Units(*(getattr(self, name) or getattr(weaker, name) for name in self.__slots__))


NO_UNITS = Units()


def units_in_label(label: str) -> Units:
    """The units that a short text names, such as a JSON key or the words next to a box."""
    return _units(label, _IN_A_LABEL, _IN_A_LABEL)


def units_in_prose(prose: str) -> Units:
    """The units that sentences give for the answer, as in "these are pixel coordinates"."""
    return _units(prose, _SAID_OF_A_BOX, _SAID_OF_TIMES)


def units_in_fields(value: Any) -> Units:
    """The units that the fields of a JSON value give, as in {"bbox_format": "xywh"} or {"unit": "ms"}."""
    labels = list(_unit_labels(value, depth=4))
    return units_in_label("; ".join(labels)) if labels else NO_UNITS


def _unit_labels(value: Any, depth: int) -> Iterator[str]:
    # A list's entries have no key, so only those that nest can hold a label.
    nested = () if isinstance(value, dict) else [("", one) for one in value or () if isinstance(one, (dict, list))]
    for key, inner in value.items() if isinstance(value, dict) else nested:
        if isinstance(inner, str | int) and UNIT_KEY.search(key):
            yield str(inner)[:80]
        elif isinstance(inner, list) and len(inner) == 2 and re.fullmatch(r"(?:image|img).?size|resolution", key):
            yield f"{inner[0]}x{inner[1]} image"
        elif depth and isinstance(inner, dict | list):
            yield from _unit_labels(inner, depth - 1)


def _units(text: str, around_scale: str, around_time: str) -> Units:
    text = text.lower().replace("_", " ")
    size = _SIZE.search(text)
    return Units(
        _only_one(_SCALES, around_scale, text),
        _only_one(_LAYOUTS, _IN_A_LABEL, text),
        (int(size[1]), int(size[2])) if size and int(size[1]) and int(size[2]) else None,
        _only_one(_TIME_UNITS, around_time, text),
    )


def _only_one(words: Mapping[str, str], around: str, text: str) -> str | None:
    """The name whose words the text uses without denying them, if there is exactly one such name."""
    named = {
        name
        for name, pattern in words.items()
        for match in re.finditer(around.format(pattern), text)
        if not _DENIED.search(text, max(0, match.start() - 24), match.start())
    }
    return named.pop() if len(named) == 1 else None
