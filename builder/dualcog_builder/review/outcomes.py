"""What the decisions do to a build, and which landmarks must wait for one."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dualcog_builder.entries import Entry
from dualcog_builder.review.decisions import DecisionLog, Review
from dualcog_sim.scene import CATEGORIES, MODEL, Thing

logger = logging.getLogger(__name__)
_FILLERS = {"a", "an", "the", "with", "and"}


def reviewed(entries: Sequence[Entry], log: DecisionLog) -> list[Entry]:
    entries = [_decided(entry, log.review_of(entry.landmark)) for entry in entries]
    if unused := log.unused():
        logger.warning(
            "%s: %d decisions are about other landmarks or flights than this build's.", log.journal.path, unused
        )
    scenes = defaultdict(list)
    for entry in entries:
        scenes[entry.landmark.scene].append(entry.landmark.thing)
    return [
        replace(entry, doubt=flaw(entry.landmark.thing, scenes[entry.landmark.scene]) or _doubt(entry, scenes))
        for entry in entries
    ]


def flaw(thing: Thing, scene_things: Iterable[Thing]) -> str:
    """What keeps a landmark out even if a reviewer keeps it."""
    if thing.category not in CATEGORIES:
        return "its category is unknown"
    if any(_words(other) == _words(thing) for other in scene_things if other.instance_id != thing.instance_id):
        return "another landmark has the same description"
    return ""


def _doubt(entry: Entry, scenes: dict[str, list[Thing]]) -> str:
    if entry.verdict == "keep":
        return ""
    thing = entry.landmark.thing
    others = (other for other in scenes[entry.landmark.scene] if other is not thing)
    is_vague = thing.labelled_by.startswith(MODEL) and any(_is_within(thing, other) for other in others)
    return entry.doubt or "its description fits another thing too" * (entry.has_twin or is_vague)


def _decided(entry: Entry, review: Review) -> Entry:
    entry = entry.with_thing(review.applied_to(entry.landmark.thing))
    if review.facing_deg is not None:
        entry = entry.facing(review.facing_deg)
    approved, rejected = (
        frozenset(part for part, given in review.rulings.items() if given == ruling) for ruling in ("approve", "reject")
    )
    if review.labels:
        entry = replace(entry, doubt="", has_twin=False)
    return replace(entry, verdict=review.verdict, approved=approved, rejected=rejected)


def _is_within(thing: Thing, other: Thing) -> bool:
    """Does the other's description say all that this one's does, in the same order?"""
    rest = iter(_words(other))
    return all(word in rest for word in _words(thing))


def _words(thing: Thing) -> list[str]:
    return [word for word in re.findall(r"\w+", thing.description.lower()) if word not in _FILLERS]
