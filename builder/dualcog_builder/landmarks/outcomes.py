"""Apply a review's decisions to a build's landmarks, and find those that must wait for a decision."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from dualcog_builder.landmarks.log import DecisionLog, LandmarkReview
from dualcog_builder.landmarks.rendered import RenderedLandmark
from dualcog_sim.scene import CATEGORIES, MODEL, Thing

logger = logging.getLogger(__name__)
_FILLERS = {"a", "an", "the", "with", "and"}


def reviewed(entries: Sequence[RenderedLandmark], log: DecisionLog) -> list[RenderedLandmark]:
    """Return the landmarks with the log's decisions applied, and with a `doubt` on each that must wait for review."""
    decided = [_decided(entry, log.review_of(entry.landmark, entry.ring_hash)) for entry in entries]
    if unused := log.unused():
        message = "%s: %d decisions are about other landmarks or flights than this build's."
        logger.warning(message, log.journal.path, unused)
    if lapsed := sum(entry.review.is_keep_lapsed for entry in decided):
        message = "%s: %d landmarks were kept with other pictures or labels, and are undecided."
        logger.warning(message, log.journal.path, lapsed)
    # An edit can remove the cause of a doubt, its neighbour's too. Only a keep ends the wait, except in format 1.
    unedited = [_decided(entry, log.review_of(entry.landmark, newest_format=1)) for entry in entries]
    results = []
    for entry, doubt, earlier in zip(decided, _doubts(decided), _doubts(unedited), strict=True):
        if earlier and not doubt and entry.verdict != "keep":
            doubt = f"it was held back ({earlier}) and has not been kept"
        results.append(replace(entry, doubt=doubt))
    return results


def flaw(thing: Thing, scene_things: Iterable[Thing]) -> str:
    """Return why the landmark's labels cannot be used even if a reviewer keeps it, or "" if they can."""
    if thing.category not in CATEGORIES:
        return "its category is unknown"
    if any(_words(other) == _words(thing) for other in scene_things if other.instance_id != thing.instance_id):
        return "another landmark has the same description"
    return ""


def _doubts(entries: Sequence[RenderedLandmark]) -> list[str]:
    scenes = defaultdict(list)
    for entry in entries:
        scenes[entry.landmark.scene].append(entry.landmark.thing)
    return [_doubt(entry, scenes[entry.landmark.scene]) for entry in entries]


def _doubt(entry: RenderedLandmark, scene_things: Sequence[Thing]) -> str:
    """Return why the landmark must wait for review, or "". Keeping it settles every doubt but a flaw."""
    thing = entry.landmark.thing
    if (cause := flaw(thing, scene_things)) or entry.verdict == "keep":
        return cause
    others = (other for other in scene_things if other is not thing)
    is_vague = thing.labelled_by.startswith(MODEL) and any(_is_within(thing, other) for other in others)
    return entry.doubt or "its description fits another thing too" * (entry.is_ambiguous or is_vague)


def _decided(entry: RenderedLandmark, review: LandmarkReview) -> RenderedLandmark:
    """Return the landmark with its review, and that review's labels and front. New labels clear its doubt's cause."""
    entry = entry.with_thing(review.applied_to(entry.landmark.thing))
    if review.facing_deg is not None:
        entry = entry.facing(review.facing_deg)
    if review.labels:
        entry = replace(entry, doubt="", is_ambiguous=False)
    return replace(entry, review=review)


def _is_within(thing: Thing, other: Thing) -> bool:
    """Whether the other's description has all the words of this one's, in the same order."""
    rest = iter(_words(other))
    return all(word in rest for word in _words(thing))


def _words(thing: Thing) -> list[str]:
    return [word for word in re.findall(r"\w+", thing.description.lower()) if word not in _FILLERS]
