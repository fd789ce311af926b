"""A landmark with its rendered files, and the readers of the cached job results that it is made from."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from dualcog_builder.landmarks.log import LandmarkReview
from dualcog_builder.landmarks.records import ImageQuestion, Landmark
from dualcog_sim.geometry import OrientedBox
from dualcog_sim.scene import Thing
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.errors import InputError
from dualcog_tasks.tasks import TASKS

SURVEY_RESULT: TypeAdapter[Landmark | str] = TypeAdapter(Landmark | str)
"""What a survey job returns: a landmark, or the reason why the candidate was dropped."""
DOUBT = "doubt"
"""The file in a render job's archive that says why the landmark needs a review. Most archives have none."""


@dataclass(frozen=True, slots=True)
class RenderedLandmark:
    """A landmark, the zip archive of its pictures and clips, and what a model or a reviewer has said about it."""

    split: str
    landmark: Landmark
    archive: Path
    is_ambiguous: bool = False  # its description fits a neighbour too
    doubt: str = ""  # why it waits for review
    ring_hash: str = ""  # of its sides as first rendered, so that a keep outlasts the repainting of a moved front
    turn: int = 0  # eighths of a turn clockwise from the front as rendered to the front that a reviewer chose
    review: LandmarkReview = field(default_factory=LandmarkReview)

    @property
    def verdict(self) -> str:
        """A reviewer's keep or drop, if there is one."""
        return self.review.verdict

    @property
    def is_withheld(self) -> bool:
        """Whether it stays out of the dataset, because it was dropped in review or waits for one."""
        return self.verdict == "drop" or bool(self.doubt)

    def files(self, names: Sequence[str]) -> tuple[bytes, ...]:
        """Read these pictures or clips from the archive. Sides are named from the landmark's present front."""
        with _deleting_if_damaged(self.archive), zipfile.ZipFile(self.archive) as archive:
            return tuple(archive.read(self._as_rendered(name)) for name in names)

    def with_thing(self, thing: Thing) -> "RenderedLandmark":
        """A copy whose landmark has the labels and bounding box of `thing`."""
        return replace(self, landmark=replace(self.landmark, thing=thing))

    def facing(self, bearing_deg: float) -> "RenderedLandmark":
        """A copy whose front is the side nearest to this bearing.

        The eight views are renamed and the questions keep their words, so nothing is rendered again and the answers
        stay balanced. A question on the surroundings, or on photos, keeps its pictures and names their sides anew.
        """
        thing, views = self.landmark.thing, self.landmark.views
        turned = replace(self, turn=thing.eighths_to(bearing_deg))
        box = OrientedBox.around(thing.box.corners(), thing.facing_deg - 45 * turned.turn) if turned.turn else thing.box
        thing, names = replace(thing, box=box, front_guessed=False), dict.fromkeys((*DIRECTIONS, *views))
        views = {name: views[old] for name in names if (old := turned._as_rendered(name)) in views}
        questions = tuple(
            _renamed(one, turned.turn) if one.surroundings or one.own_reference else one
            for one in self.landmark.questions
        )
        return replace(turned, landmark=replace(self.landmark, thing=thing, views=views, questions=questions))

    def _as_rendered(self, name: str) -> str:
        """The name that a view had when it was rendered, before a reviewer chose another front."""
        side, space, rest = name.partition(" ")
        return f"{DIRECTIONS[(DIRECTIONS.index(side) + self.turn) % 8]}{space}{rest}" if side in DIRECTIONS else name


def _renamed(question: ImageQuestion, turn: int) -> ImageQuestion:
    """The question with the names that its sides have once the front has moved by `turn` eighths clockwise."""

    def renamed(side: str) -> str:
        return DIRECTIONS[(DIRECTIONS.index(side) - turn) % 8]

    if TASKS[question.task].state == "self":  # the others' options are directions from the drone
        question = replace(question, options=tuple(map(renamed, question.options)), gold=renamed(question.gold))
    return replace(question, reference=renamed(question.reference))


def marked_name(side: str) -> str:
    """The name of this side's picture with the landmark's bounding box drawn in red."""
    return f"{side} marked"


def twin_name(name: str) -> str:
    """The name of the rendered twin of a real picture or clip."""
    return f"{name} rendered"


def read_survey(path: Path) -> Landmark | str:
    """Read a survey job's result: a landmark, or the reason why the candidate was dropped."""
    with _deleting_if_damaged(path):
        return SURVEY_RESULT.validate_json(path.read_bytes())


def read_doubt(path: Path) -> str:
    """Read from a render job's archive why the landmark needs a review, or return "" if it needs none."""
    with _deleting_if_damaged(path), zipfile.ZipFile(path) as archive:
        return archive.read(DOUBT).decode() if DOUBT in archive.namelist() else ""


@contextmanager
def _deleting_if_damaged(path: Path) -> Iterator[None]:
    """Delete a cached result that cannot be read and report it, so that the next build redoes its job."""
    try:
        yield
    except (ValidationError, zipfile.BadZipFile, FileNotFoundError) as error:
        path.unlink(missing_ok=True)
        raise InputError(f"{path}: this finished job was damaged; run the same command again to redo it") from error
