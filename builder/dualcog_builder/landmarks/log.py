"""The log of a review's decisions, and their sum for each landmark."""

import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from dualcog_builder.landmarks.decisions import FORMAT, Decision, Labels, plan_hash, review_folder
from dualcog_builder.landmarks.records import Landmark
from dualcog_sim.scene import REVIEWER, Thing
from dualcog_tasks._io.journal import Journal
from dualcog_tasks.errors import InputError

_SAME_PLACE_M = 2


@dataclass(slots=True)
class LandmarkReview:
    """The sum of all decisions about one landmark, in which later ones override earlier ones."""

    verdict: str = ""
    is_keep_lapsed: bool = False  # it was kept, but with other pictures or another description
    facing_deg: float | None = None
    labels: Labels | None = None
    labelled_by: str = REVIEWER
    ruled: dict[str, Decision] = field(default_factory=dict)  # the last on each flight or item, by its name
    standing: list[Decision] = field(default_factory=list)  # verdicts, fronts and labels, oldest first
    undone: list[Decision] = field(default_factory=list)  # in the order of undoing

    @property
    def rulings(self) -> dict[str, str]:
        """The last ruling on each flight or item, whatever pictures it was about."""
        return {name: decision.ruling for name, decision in self.ruled.items()}

    def ruling_on(self, name: str, thing: Thing, media_sha256: str = "") -> str:
        """The ruling that holds for this flight or item, given the landmark's front and the item's media, or ""."""
        if not (decision := self.ruled.get(name)):
            return ""
        shows_other_views = decision.shown_facing_deg is not None and thing.eighths_to(decision.shown_facing_deg)
        return "" if shows_other_views or decision.pictures not in ("", media_sha256) else decision.ruling

    def applied_to(self, thing: Thing) -> Thing:
        """Return `thing` with the review's labels, if it has any."""
        return self.labels.given_to(thing, self.labelled_by) if self.labels else thing

    def pending(self, built: Thing) -> Thing:
        """Return a build's object with the labels and the facing that the next build will give it."""
        thing = built
        for decision in self.undone:  # the build may have applied them
            if decision.earlier_labels and decision.labels == Labels.of(thing):
                thing = replace(thing, **decision.earlier_labels.model_dump())
            if (earlier := decision.earlier_front) and not thing.eighths_to(decision.facing_deg or 0):
                thing = _facing(thing, earlier.facing_deg, earlier.front_guessed)
        return self.applied_to(thing if self.facing_deg is None else _facing(thing, self.facing_deg, False))


class DecisionLog:
    """The decisions about the build in `out`, read from and appended to `review/decisions.jsonl`."""

    def __init__(self, out: Path) -> None:
        self.journal = Journal(review_folder(out) / "decisions.jsonl", FORMAT)
        self._decisions: dict[tuple[str, str], list[Decision]] = defaultdict(list)
        self._used: set[int] = set()
        for line, record in self.journal.read():
            try:
                decision = Decision.model_validate(record)
            except ValidationError as error:
                cause = f"{'.'.join(map(str, error.errors()[0]['loc']))}: {error.errors()[0]['msg']}"
                raise InputError(f"{self.journal.path}, line {line}: {cause}; mend or remove that line") from error
            self._decisions[decision.scene, decision.landmark].append(decision)

    def add(self, decision: Decision) -> None:
        """Record a decision. It is on the disk when this returns."""
        self.journal.append(decision.model_dump(mode="json", exclude_defaults=True) | {"at": decision.at})
        self._decisions[decision.scene, decision.landmark].append(decision)

    def review_of(self, landmark: Landmark, ring_hash: str = "", newest_format: int = FORMAT) -> LandmarkReview:
        """Sum up the decisions about this landmark, ignoring those made for another position or another plan.

        A keep counts only if it was about the pictures of `ring_hash`, and about this description or one that the
        reviewer has edited. Decisions of a format above `newest_format` are left out, except that they still undo.
        """
        review, last = self._sorted(landmark), None
        for decision in (decision for decision in review.standing if decision.format <= newest_format):
            if decision.verdict is not None:
                review.verdict, last = decision.verdict, decision
            if decision.facing_deg is not None:
                review.facing_deg = decision.facing_deg
            if decision.labels:
                review.labels, review.labelled_by = decision.labels, decision.labelled_by
        if last:
            is_reworded = last.shown_description not in ("", review.pending(landmark.thing).description)
            if last.pictures not in ("", ring_hash) or (is_reworded and not review.labels):
                review.verdict, review.is_keep_lapsed = "", True
        return review

    def unused(self) -> int:
        """The number of decisions that applied to none of the landmarks passed to `review_of` so far."""
        return sum(map(len, self._decisions.values())) - len(self._used)

    def _sorted(self, landmark: Landmark) -> LandmarkReview:
        """Sort the landmark's decisions into rulings, those that stand, and those that were undone."""
        review = LandmarkReview()
        for decision in self._decisions.get((landmark.scene, landmark.id), ()):
            is_elsewhere = math.dist(decision.place, landmark.thing.box.center) > _SAME_PLACE_M
            if is_elsewhere or (decision.part and decision.plan != plan_hash(landmark)):
                continue
            self._used.add(id(decision))
            if decision.undo and review.standing:
                review.undone.append(review.standing.pop())
            if decision.earlier_front:
                _tie_approvals(review, decision.earlier_front.facing_deg)
            if decision.part:
                review.ruled[decision.part] = decision
            if decision.verdict is not None or decision.facing_deg is not None or decision.labels:
                review.standing.append(decision)
        return review


def _tie_approvals(review: LandmarkReview, facing_deg: float) -> None:
    """Tie approvals of format 1, which name no pictures, to the front that the landmark has had until now."""
    for name, decision in review.ruled.items():
        if decision.ruling == "approve" and not decision.pictures and decision.shown_facing_deg is None:
            review.ruled[name] = decision.model_copy(update={"shown_facing_deg": facing_deg})


def _facing(thing: Thing, facing_deg: float, is_guess: bool) -> Thing:
    return replace(thing, box=replace(thing.box, yaw_deg=facing_deg), front_guessed=is_guess)
