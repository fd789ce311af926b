"""Recognise a reply which says that the landmark is out of view, and so has no box."""

import re
from typing import Any

from dualcog_tasks.scorers.diagnostic.fields import finite, plain

_NULL_WORDS = frozenset({"", "null", "none", "nil", "na", "nobox"})
_ADVERB = r"(?:\w{3,12}ly |even )?"
_PICTURE = r"(?:(?:the|this|my|our|your) )?(?:(?:current|second|camera's) )?(?:field of )?(?:image|picture|view|frame)"
NULL_LABEL = re.compile(
    r"(?<![a-z])b?box\w{0,12}+[\s*\"'`:=]{1,8}+(?:is )?(?:null\b|none\b|n/a\b|\[ ?\])", re.IGNORECASE
)
"""A box that prose gives as null: "Box: null", "the bbox is none"."""
# "no bounding box", "not visible", "out of view", "outside image 2", "I cannot see the tower in image 2".
_UNSEEN = re.compile(
    r"(?<![a-z])(?:no (?:bounding )?b?box"
    rf"|(?:not|\w{{2,5}}n't|cannot|no longer) {_ADVERB}(?:be )?(?:visible|seen|(?:\w{{4,8}} )?(?:with)?in {_PICTURE})"
    rf"|(?:out of|outside(?: of)?) (?:sight|{_PICTURE})|off.?(?:screen|frame)"
    r"|(?:cannot|can't|unable to|do not|don't) see (?:it|the (?:landmark|target)"
    rf"|the (?:[\w-]{{1,20}} ){{1,6}}?in {_PICTURE}))(?![a-z])|不可见|看不到|不在(?:画面|视野|图)",
    re.IGNORECASE,
)


def means_no_box(value: Any) -> bool:
    """Whether the JSON value of a box says that there is none, as do null, [], "none" and [0, 0, 0, 0]."""
    if isinstance(value, str):
        return plain(value) in _NULL_WORDS or bool(_UNSEEN.search(value) and not re.search(r"\d, ?\d", value))
    if isinstance(value, list):
        return all(entry is None or entry == "null" for entry in value) or _is_filler(value)
    return value is None or value is False or value == {}


def _is_filler(values: list[Any]) -> bool:
    """Whether the values are four zeros or four times -1, which stand in for a box that does not exist."""
    return len(values) == 4 and set(map(finite, values)) in ({0}, {-1})


def without_unseen(prose: str) -> str:
    """The prose with each statement that the landmark is out of view blanked out.

    The later rules would take its "not" or "cannot" for a denial of the answer, or for a refusal.
    """
    return _UNSEEN.sub(lambda match: " " * len(match[0]), prose)
