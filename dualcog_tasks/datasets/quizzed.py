"""Keep the versions of a dataset that people's quizzes were drawn from. A person cannot be run again, as a model can.

A quiz leaves a note in its dataset's folder. Before the dataset is replaced, the notes tell whether a copy must stay.
"""

import json
import logging
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from dualcog_tasks._io.files import atomic_files, write_atomically
from dualcog_tasks._io.journal import Journal
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets import rows
from dualcog_tasks.datasets.card import CARD, Card, read_card
from dualcog_tasks.datasets.reader import StoredDataset
from dualcog_tasks.errors import InputError, Problems

logger = logging.getLogger(__name__)

QUIZ_FORMAT = 1
"""The version of a quiz's file, and of its note."""
SUFFIX = ".quiz.jsonl"
KEPT_FOLDER = "kept-for-quizzes"
_NOTES_FOLDER = ".quizzes"


class _TaskNote(BaseModel):
    digest: str


class _QuizNote(BaseModel):
    """Where a quiz is saved, and which data it asks. The first line of a quiz's file has these fields but `path`."""

    format: int = QUIZ_FORMAT
    path: str
    tasks: dict[str, _TaskNote]


def leave_note(data: str, quiz_id: str, path: Path, digests: Mapping[str, str]) -> Path | None:
    """Record in the dataset `data` that the quiz at `path` asks its tasks, and return the note's file.

    Only a dataset in a folder can be replaced, so other data gets no note.
    """
    if not Path(data).is_absolute() or not read_card(Path(data)):
        return None
    note = Path(data, _NOTES_FOLDER, f"{quiz_id}.jsonl")
    tasks = {task: _TaskNote(digest=digest) for task, digest in digests.items()}
    try:
        write_atomically(note, json.dumps(_QuizNote(path=str(path.absolute()), tasks=tasks).model_dump()) + "\n")
    except OSError as error:
        logger.warning(
            "%s: cannot be written to (%s), so a rebuild may not know of this quiz. Keep a copy of the dataset.",
            data,
            error.strerror,
        )
        return None
    return note


def kept_versions(data: str) -> list[str]:
    """Return the folders of the earlier versions that the dataset `data` keeps."""
    return [str(card.parent) for card in sorted(Path(data).expanduser().glob(f"{KEPT_FOLDER}/*/{CARD}"))]


def keep_for_quizzes(out: Path, new_items: Sequence[Item]) -> None:
    """Warn of the quizzes whose items in `out` are about to give way to `new_items`, and keep a copy for them."""
    card = None
    with suppress(InputError):  # nothing can be scored against a dataset with a broken card
        card = read_card(out)
    if card is None or not (affected := _affected(out, card, new_items)):
        return
    kept = out / KEPT_FOLDER / card.digest
    logger.warning(
        "%s is about to be replaced, which changes the items of %d quiz(zes): %s. The present version is kept in %s, "
        "where `dualcog quiz`, `score` and `report` find it. Do not delete it while you need them.",
        out,
        len(affected),
        ", ".join(affected),
        kept,
    )
    with atomic_files() as open_file:
        for name in (*card.paths, CARD):
            if (out / name).is_file():  # a lost file may be why the dataset is made again
                with (out / name).open("rb") as source, open_file(kept / name) as copy:
                    shutil.copyfileobj(source, copy)


def _affected(out: Path, card: Card, new_items: Sequence[Item]) -> list[str]:
    """Return the paths of the quizzes that the dataset in `out` can score, and one with `new_items` cannot."""
    notes, unreadable = _known_quizzes(out)
    tasks = {task for note in notes for task in note.tasks}
    old, new = _digests(StoredDataset(out, card, tasks, Problems()).items, tasks), _digests(new_items, tasks)

    def fits(note: _QuizNote, digests: Mapping[str, str]) -> bool:
        return all(rows.same_data(of_task.digest, digests[task]) for task, of_task in note.tasks.items())

    paths = {note.path for note in notes if fits(note, old) and not fits(note, new)}
    return [*sorted(paths), *(f"perhaps {path}, which cannot be read" for path in unreadable)]


def _digests(items: Sequence[Item], tasks: Collection[str]) -> dict[str, str]:
    return {task: rows.digest(item for item in items if item.task == task) for task in tasks}


def _known_quizzes(out: Path) -> tuple[list[_QuizNote], list[Path]]:
    """Return the quizzes that may be of the dataset in `out`, and the files that cannot be read.

    A quiz may have left no note, so those in the working folder and beside the dataset count too.
    """
    nearby = {path for folder in (Path.cwd(), out.absolute().parent) for path in folder.glob(f"*{SUFFIX}")}
    notes, unreadable = [], []
    for path in sorted(filter(Path.is_file, {*nearby, *out.glob(f"{_NOTES_FOLDER}/*.jsonl")})):
        try:
            for _, first in Journal(path, QUIZ_FORMAT).read()[:1]:
                notes.append(_QuizNote.model_validate({"path": str(path)} | first))
        except (InputError, OSError, ValidationError):
            unreadable.append(path)
    return notes, unreadable
