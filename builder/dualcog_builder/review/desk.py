"""A build laid out for review: its landmarks, withheld ones included, their items, and the log."""

from collections import defaultdict
from pathlib import Path
from threading import Lock
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from dualcog_builder.landmark_table import LandmarkTable, Row, withheld_path
from dualcog_builder.questions import item_name
from dualcog_builder.review.decisions import Decision, DecisionLog, Labels, plan_stamp
from dualcog_builder.review.outcomes import flaw
from dualcog_builder.views import side_bearing_deg
from dualcog_sim.scene import MODEL, Thing
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.reader import StoredDataset
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.tasks import TASKS


class Change(BaseModel):
    model_config = ConfigDict(extra="forbid")

    verdict: Literal["keep", "drop", ""] | None = None
    front: str | None = None  # the side, as this build names it, that is to be the front
    labels: Labels | None = None
    part: str | None = None
    ruling: Literal["approve", "reject", ""] = ""


class Desk:
    def __init__(self, folder: Path) -> None:
        card, problems, self.name = read_card(folder), Problems(), folder.resolve().name
        if card and card.origin.kind != "build":
            raise InputError(f"{folder}: is an import, which has no landmarks to review; review a build")
        tables = [path for path in [withheld_path(folder)] if path.exists()]
        tables += [folder / name for name in card.tables] if card else []
        if not tables:
            raise InputError(f"{folder}: is not a build; make one with `dualcog build`")
        rows: dict[tuple[str, str], Row] = {}
        for row in (row for path in tables for row in LandmarkTable(path).rows):
            rows.setdefault((row.landmark.scene, row.landmark.id), row)
        self.rows, self.log, self._lock = list(rows.values()), DecisionLog(folder), Lock()
        self.dataset = StoredDataset(folder, card, TASKS, problems, ("test", "train")) if card else None
        problems.check()
        self._items: dict[tuple[str, str], list[Item]] = defaultdict(list)
        for item in self.dataset.items if self.dataset else ():
            self._items[item.scene, item.landmark].append(item)

    def items(self, row: Row) -> list[Item]:
        return self._items[row.landmark.scene, row.landmark.id]

    def thing(self, row: Row) -> Thing:
        return self.log.review_of(row.landmark).applied_to(row.landmark.thing)

    def decide(self, row: Row, change: Change) -> None:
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
                fields |= {"part": change.part, "plan": plan_stamp(landmark), "ruling": change.ruling}
            x, y, z = (round(value, 2) for value in landmark.thing.box.center)
            if any(value is not None for value in fields.values()):
                self.log.add(Decision(scene=landmark.scene, landmark=landmark.id, place=(x, y, z), **fields))

    def _parts(self, row: Row) -> set[str]:
        flights = (flight.name for flight in row.landmark.flights)
        return {*flights, *map(item_name, self.items(row)), *self.log.review_of(row.landmark).rulings}


def _labels_of(thing: Thing) -> Labels:
    return Labels.model_construct(category=thing.category, kind=thing.kind, description=thing.description)
