"""Open a build for review, and record the reviewer's decisions."""

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from dualcog_builder.landmarks.decisions import Decision, Judgement, Labels, item_name, plan_hash
from dualcog_builder.landmarks.log import DecisionLog, LandmarkReview
from dualcog_builder.landmarks.outcomes import flaw
from dualcog_builder.landmarks.records import side_bearing_deg
from dualcog_builder.landmarks.table import LandmarkRow, LandmarkTable, withheld_path
from dualcog_sim.scene import MODEL, Thing
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import RENDERED, Item
from dualcog_tasks.datasets.card import CARD, read_card
from dualcog_tasks.datasets.reader import StoredDataset
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.tasks import TASKS


class ReviewChange(Judgement):
    """A request from the review page about one landmark."""

    front: str | None = None  # the side, as this build names it, that is to be the front


class BuildReview:
    """A build that is open for review: its landmarks, withheld ones included, their items, and the log."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._stamp = folder, _stamp(folder)
        card, problems, self.name = read_card(folder), Problems(), folder.resolve().name
        if card and card.origin.kind != "build":
            raise InputError(f"{folder}: is an import, which has no landmarks to review; review a build")
        tables = [path for path in [withheld_path(folder)] if path.exists()]
        tables += [folder / name for name in card.tables] if card else []
        if not tables:
            raise InputError(f"{folder}: is not a build; make one with `dualcog build`")
        rows: dict[tuple[str, str], LandmarkRow] = {}
        for row in (row for path in tables for row in LandmarkTable(path).rows):
            rows.setdefault((row.landmark.scene, row.landmark.id), row)
        self.rows, self.log = list(rows.values()), DecisionLog(folder)
        self.dataset = StoredDataset(folder, card, TASKS, problems, ("test", "train")) if card else None
        problems.check()
        self._items: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for item in self.dataset.items if self.dataset else ():
            self._items[item.scene, item.landmark].append(item)
        self.by_key = {self.key(row): row for row in self.rows}

    def is_rebuilt(self) -> bool:
        """Whether a build has written the folder since it was opened."""
        return _stamp(self.folder) != self._stamp

    def key(self, row: LandmarkRow) -> str:
        """A name for the landmark as this build has it. It changes with its labels, its front and its pictures."""
        landmark, items = row.landmark, [(item.id, item.media_sha256) for item in self.items(row)]
        shown = landmark.scene, landmark.id, landmark.thing, row.ring_hash, plan_hash(landmark), items
        return f"k{hashlib.sha256(ascii(shown).encode()).hexdigest()[:16]}"

    def items(self, row: LandmarkRow) -> list[Item]:
        return self._items[row.landmark.scene, row.landmark.id]

    def review(self, row: LandmarkRow) -> LandmarkReview:
        return self.log.review_of(row.landmark, row.ring_hash)

    def thing(self, row: LandmarkRow) -> Thing:
        """Return the landmark's object with the labels and the facing that the review has given it so far."""
        return self.review(row).pending(row.landmark.thing)

    def flaw(self, row: LandmarkRow, thing: Thing) -> str:
        """Why the landmark cannot be kept with the labels of `thing`, or "" if it can."""
        return flaw(thing, (self.thing(other) for other in self.rows if other.landmark.scene == row.landmark.scene))

    def rulings(self, row: LandmarkRow) -> dict[str, str]:
        """The rulings that hold for the pictures of this build, by the name of a flight or an item."""
        review, media = self.review(row), {item_name(item): item.media_sha256 for item in self.items(row)}
        return {name: review.ruling_on(name, row.landmark.thing, media.get(name, "")) for name in review.ruled}

    def bars(self, row: LandmarkRow) -> dict[str, dict[str, str]]:
        """For each flight and item by name, the rulings that would have no effect on it, each with the reason."""
        review, rulings = self.review(row), self.rulings(row)
        is_turning = row.landmark.thing.eighths_to(self.thing(row).facing_deg)
        turning = "the new front changes its pictures, so build again first" if is_turning else ""
        dropped = "its landmark is dropped" if review.verdict == "drop" else ""
        bars = {name: {"approve": "it is not in this build"} for name in rulings}
        bars |= {flight.name: {"approve": "only a flight's items can be approved"} for flight in row.landmark.flights}
        for item in self.items(row):
            flight = item.pair.rpartition("/")[2].removesuffix(f"_{RENDERED}")
            rejected = "its flight is rejected" if rulings.get(flight) == "reject" else ""
            reasons = {"approve": dropped or rejected or turning, "reject": "" if item.pair else turning}
            bars[item_name(item)] = {ruling: reason for ruling, reason in reasons.items() if reason}
        return bars

    def decide(self, row: LandmarkRow, change: ReviewChange) -> None:
        """Append a change to the log, one line for the landmark and one for a ruling.

        Raises `InputError` if it names no side or part, keeps unusable labels, or would have no effect.
        """
        landmark = row.landmark
        x, y, z = (round(value, 2) for value in landmark.thing.box.center)
        if change.undo and (change.verdict is not None or change.labels or change.front is not None):
            raise InputError("an undo cannot come with a verdict, a front or labels")
        undo = {"undo": True} if change.undo and self.review(row).standing else {}
        own = undo | self._verdict(row, change) | self._labels(row, change) | self._front(row, change)
        for fields in filter(None, (own, self._ruling(row, change))):
            self.log.add(Decision(scene=landmark.scene, landmark=landmark.id, place=(x, y, z), **fields))

    def _verdict(self, row: LandmarkRow, change: ReviewChange) -> dict[str, Any]:
        """The log's fields for a new verdict. A repeated one has none, so that one undo takes it back."""
        if change.verdict in (None, self.review(row).verdict):
            return {}
        shown = {"pictures": row.ring_hash, "shown_description": self.thing(row).description}
        return {"verdict": change.verdict} | (shown if change.verdict == "keep" else {})

    def _labels(self, row: LandmarkRow, change: ReviewChange) -> dict[str, Any]:
        """The log's fields for edited labels, or for a model's labels that are being kept."""
        thing = self.thing(row)
        labels = change.labels or Labels.of(thing)
        is_judged = change.labels or change.verdict == "keep"
        if is_judged and (cause := self.flaw(row, labels.given_to(thing, thing.labelled_by))):
            raise InputError(f"{cause}; edit its labels")
        if labels != Labels.of(thing):
            earlier = Labels.of(thing).model_dump() | {"labelled_by": thing.labelled_by}
            return {"labels": labels, "earlier_labels": earlier}
        if change.verdict == "keep" != self.review(row).verdict and thing.labelled_by.startswith(MODEL):
            # What was kept is these words, whatever a model says next time.
            return {"labels": labels, "labelled_by": thing.labelled_by}
        return {}

    def _front(self, row: LandmarkRow, change: ReviewChange) -> dict[str, Any]:
        """The log's fields for a front that is new, or that confirms a guess."""
        if change.front is None:
            return {}
        if change.front not in DIRECTIONS:
            raise InputError(f"{change.front!r} is not a side")
        thing, facing_deg = self.thing(row), round(side_bearing_deg(row.landmark.thing, change.front) % 360, 2)
        if not (thing.front_guessed or thing.eighths_to(facing_deg)):
            return {}
        earlier = {"facing_deg": round(thing.facing_deg, 2), "front_guessed": thing.front_guessed}
        return {"facing_deg": facing_deg, "earlier_front": earlier}

    def _ruling(self, row: LandmarkRow, change: ReviewChange) -> dict[str, Any]:
        """The log's fields for a ruling, with what ties it to the pictures that were shown."""
        if change.part is None:
            return {}
        if (bars := self.bars(row).get(change.part)) is None:
            raise InputError(f"{change.part!r} is no flight or item of this landmark")
        if reason := bars.get(change.ruling):
            raise InputError(f"cannot {change.ruling} {change.part}: {reason}")
        fields: dict[str, Any] = {"part": change.part, "plan": plan_hash(row.landmark), "ruling": change.ruling}
        item = next((item for item in self.items(row) if item_name(item) == change.part), None)
        if item and change.ruling == "approve":
            fields["pictures"] = item.media_sha256
        elif item and change.ruling == "reject" and not item.pair:
            fields["shown_facing_deg"] = round(row.landmark.thing.facing_deg, 2)
        elif not item and change.ruling == self.rulings(row).get(change.part):
            return {}  # the earlier line knows which views were rejected
        return fields


def _stamp(folder: Path) -> list[int | None]:
    """The times at which a build wrote the card and the withheld landmarks. Every build writes one or both."""
    return [path.stat().st_mtime_ns if path.exists() else None for path in (folder / CARD, withheld_path(folder))]
