"""Open a build for review, and record the reviewer's decisions."""

from collections import defaultdict
from pathlib import Path
from threading import Lock
from typing import Any

from dualcog_builder.landmarks.decisions import Decision, DecisionLog, Judgement, Labels, item_name, plan_hash
from dualcog_builder.landmarks.outcomes import flaw
from dualcog_builder.landmarks.records import side_bearing_deg
from dualcog_builder.landmarks.table import LandmarkRow, LandmarkTable, withheld_path
from dualcog_sim.scene import MODEL, Thing
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.reader import StoredDataset
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.tasks import TASKS


class ReviewChange(Judgement):
    """A request from the review page about one landmark."""

    front: str | None = None  # the side, as this build names it, that is to be the front


class BuildReview:
    """A build that is open for review: its landmarks, withheld ones included, their items, and the log."""

    def __init__(self, folder: Path) -> None:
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
        self.rows, self.log, self._lock = list(rows.values()), DecisionLog(folder), Lock()
        self.dataset = StoredDataset(folder, card, TASKS, problems, ("test", "train")) if card else None
        problems.check()
        self._items: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for item in self.dataset.items if self.dataset else ():
            self._items[item.scene, item.landmark].append(item)

    def items(self, row: LandmarkRow) -> list[Item]:
        return self._items[row.landmark.scene, row.landmark.id]

    def thing(self, row: LandmarkRow) -> Thing:
        """Return the landmark's object with the labels that the review has given it so far."""
        return self.log.review_of(row.landmark).applied_to(row.landmark.thing)

    def decide(self, row: LandmarkRow, change: ReviewChange) -> None:
        """Append a change to the log. Raises `InputError` if it names no side or part, or keeps unusable labels."""
        with self._lock:
            landmark, thing = row.landmark, self.thing(row)
            fields: dict[str, Any] = {"verdict": change.verdict}
            if change.labels and change.labels != _labels_of(thing):
                thing = change.labels.given_to(thing, thing.labelled_by)
                fields["labels"] = change.labels
            elif change.verdict == "keep" and thing.labelled_by.startswith(MODEL):
                # What was kept is these words, whatever a model says next time.
                fields |= {"labels": _labels_of(thing), "labelled_by": thing.labelled_by}
            neighbours = [self.thing(other) for other in self.rows if other.landmark.scene == landmark.scene]
            if (change.labels or change.verdict == "keep") and (cause := flaw(thing, neighbours)):
                raise InputError(f"{cause}; edit its labels")
            if change.front is not None:
                if change.front not in DIRECTIONS:
                    raise InputError(f"{change.front!r} is not a side")
                fields["facing_deg"] = round(side_bearing_deg(landmark.thing, change.front) % 360, 2)
            if change.part is not None:
                if change.part not in self._parts(row):
                    raise InputError(f"{change.part!r} is no flight or item of this landmark")
                fields |= {"part": change.part, "plan": plan_hash(landmark), "ruling": change.ruling}
            x, y, z = (round(value, 2) for value in landmark.thing.box.center)
            if any(value is not None for value in fields.values()):
                self.log.add(Decision(scene=landmark.scene, landmark=landmark.id, place=(x, y, z), **fields))

    def _parts(self, row: LandmarkRow) -> set[str]:
        """The names of the flights and items that can be ruled on, including those that a ruling has left out."""
        flights = (flight.name for flight in row.landmark.flights)
        return {*flights, *map(item_name, self.items(row)), *self.log.review_of(row.landmark).rulings}


def _labels_of(thing: Thing) -> Labels:
    """The object's labels as they are, without the cleaning and the limits that new labels get."""
    return Labels.model_construct(category=thing.category, kind=thing.kind, description=thing.description)
