"""A rendered landmark on its way into the dataset, with what a model and a reviewer have said of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dualcog_builder.checkpoints import read_files
from dualcog_builder.records import Landmark
from dualcog_sim.geometry import OrientedBox
from dualcog_sim.scene import Thing
from dualcog_tasks.data.directions import DIRECTIONS


@dataclass(frozen=True, slots=True)
class Entry:
    split: str
    landmark: Landmark
    archive: Path
    has_twin: bool = False
    doubt: str = ""  # why it waits for review
    verdict: str = ""  # a reviewer's: keep or drop
    turn: int = 0  # how many places round the rendered ring its front lies
    approved: frozenset[str] = frozenset()  # its flights and items, by `Draft.name`
    rejected: frozenset[str] = frozenset()

    @property
    def is_withheld(self) -> bool:
        return self.verdict == "drop" or bool(self.doubt)

    def files(self, names: Sequence[str]) -> tuple[bytes, ...]:
        return read_files(self.archive, [self._as_rendered(name) for name in names])

    def with_thing(self, thing: Thing) -> "Entry":
        return replace(self, landmark=replace(self.landmark, thing=thing))

    def facing(self, bearing_deg: float) -> "Entry":
        """The ring is renamed, and its questions keep their words, so nothing is rendered again and chance is even."""
        thing, views = self.landmark.thing, self.landmark.views
        turn = thing.eighths_to(bearing_deg)
        box = OrientedBox.around(thing.box.corners(), thing.facing_deg - 45 * turn) if turn else thing.box
        turned = replace(self, turn=turn)
        views = {name: views[turned._as_rendered(name)] for name in views}
        return replace(
            turned, landmark=replace(self.landmark, thing=replace(thing, box=box, front_guessed=False), views=views)
        )

    def _as_rendered(self, name: str) -> str:
        side, space, rest = name.partition(" ")
        return f"{DIRECTIONS[(DIRECTIONS.index(side) + self.turn) % 8]}{space}{rest}" if side in DIRECTIONS else name
