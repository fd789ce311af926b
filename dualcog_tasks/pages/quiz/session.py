"""One person's progress through a quiz, and the file in which it is saved."""

import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from dualcog_tasks._io.journal import Journal
from dualcog_tasks.analysis.runs.quiz_file import SKIPPED, Plan, Save, SavedQuiz, is_quiz_file, read_quiz
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.quizzed import QUIZ_FORMAT, SUFFIX, leave_note
from dualcog_tasks.errors import InputError
from dualcog_tasks.pages.quiz.answers import checked_answer
from dualcog_tasks.pages.quiz.draw import Quiz
from dualcog_tasks.pages.quiz.view import clip_length_s, item_view
from dualcog_tasks.run.messages import Request

# These do not bear on what is asked. A task's digest tells its items, wherever they have moved.
_FREE_TO_CHANGE = {"ids", "data", "dataset", "package", "format", "switches", "task_version"}


class QuizSession:
    """Shows a quiz's items and saves the answers.

    Items are addressed by their number in the quiz, from 1, because their ids can give the answer away.
    """

    def __init__(self, quiz: Quiz, journal: Journal, saved: SavedQuiz | None) -> None:
        self.plan = saved.plan if saved else quiz.plan
        self.path = journal.path
        self._items = quiz.items
        self._journal = journal
        self._saves = dict(saved.saves) if saved else {}
        self._has_file = saved is not None
        self._request = lru_cache(maxsize=4)(quiz.request)  # the page fetches each frame apart
        self._lock = threading.RLock()

    @property
    def done(self) -> int:
        """How many items have been answered or skipped."""
        return len(self._saves)

    @property
    def last_saved_at(self) -> str | None:
        """The time of the latest answer or skip, in ISO 8601, or None if there is none."""
        with self._lock:
            return max((save.saved_at for save in self._saves.values()), default=None)

    def tally(self) -> str:
        """Return a line for the terminal, with the file and how many items are done."""
        return f"{self.path}: {self.done} of {len(self._items)} items done."

    def states(self) -> list[str]:
        """Return "open", "skipped" or "answered" for each item, in order."""
        saves = [self._saves.get(item.id) for item in self._items]
        return ["open" if save is None else "skipped" if save.output == SKIPPED else "answered" for save in saves]

    def request(self, number: int) -> Request:
        with self._lock:
            return self._request(self._item(number))

    def view(self, number: int) -> dict[str, Any]:
        """Return what the page shows of an item, with the person's last answer to it if there is one."""
        item = self._item(number)
        save = self._saves.get(item.id)
        given = json.loads(save.output) if save and save.output != SKIPPED else None
        return item_view(item.question, self.request(number)) | {"given": given}

    def save(self, number: int, fields: dict[str, Any] | None, seconds: float) -> None:
        """Validate an answer and write it to the disk. `fields` is None for a skip, and `seconds` is the time spent."""
        item, output = self._item(number), SKIPPED
        if fields is not None:
            length_s = clip_length_s(item.question, self.request(number))
            output = checked_answer(fields, item.question, length_s or 0).to_text()
        with self._lock:
            earlier_s = self._saves[item.id].seconds if item.id in self._saves else 0
            now = datetime.now(UTC).isoformat(timespec="seconds")
            save = Save(id=item.id, output=output, seconds=round(earlier_s + seconds, 2), saved_at=now)
            self._append(save)
            self._saves[item.id] = save

    def _append(self, save: Save) -> None:
        if not self._has_file:  # only now, so that a quiz that was merely opened binds nobody to its settings
            self._journal.append(self.plan.model_dump())
            self._has_file = True
        elif not self._journal.path.exists():
            raise InputError(f"{self._journal.path}: has been moved or deleted; put it back, and save again")
        self._journal.append(save.model_dump())

    def _item(self, number: int) -> Item:
        """Return the item with this number, or refuse if an earlier one is neither answered nor skipped."""
        if not 1 <= number <= len(self._items):
            raise InputError(f"there is no item {number}; the quiz has {len(self._items)}")
        # Open items are not scored, so passing over the hard ones would raise the score.
        if "open" in (earlier := self.states()[: number - 1]):
            raise InputError(f"answer or skip item {earlier.index('open') + 1} first")
        return self._items[number - 1]


def default_path(name: str) -> Path:
    """Return the file for a person's quiz when --out is not given."""
    return Path(re.sub(r"[^\w-]+", "_", name) + SUFFIX)


def saved_quiz(path: Path) -> SavedQuiz | None:
    """Return the quiz in `path`, or None if a new one can begin there. Any other file is refused."""
    if path.exists() and not is_quiz_file(path) and not (path.is_file() and path.stat().st_size == 0):
        raise InputError(f"{path}: exists and is not a quiz's file; choose another with --out")
    return read_quiz(path)


@contextmanager
def open_session(quiz: Quiz, path: Path) -> Iterator[QuizSession]:
    """Start the quiz in `path`, or resume the one that is there, and tell its dataset that it is needed."""
    journal = Journal(path, QUIZ_FORMAT)
    with journal.sole_writer():
        saved = saved_quiz(path)
        if saved and (differences := _differences(saved.plan, quiz.plan)):
            raise InputError(
                f"{path}: holds a quiz with {'; '.join(differences)}. "
                "Repeat its settings to resume it, or start another with --out or --name."
            )
        session = QuizSession(quiz, journal, saved)
        (data,) = {of_task.data for of_task in quiz.plan.tasks.values()}
        note = leave_note(data, session.plan.quiz_id, path, session.plan.digests)
        try:
            yield session
        finally:
            if note and not session.done:
                note.unlink(missing_ok=True)


def _differences(saved: Plan, asked: Plan) -> list[str]:
    """Return, in words, each setting in which the saved quiz differs from the one that is asked for."""
    pairs: list[tuple[str, object, object]] = [
        ("--name", saved.name, asked.name),
        ("--seed", saved.seed, asked.seed),
        ("--items", len(saved.ids), len(asked.ids)),
        ("--task", ",".join(saved.tasks), ",".join(asked.tasks)),
    ]
    differences = []
    for task in (task for task in saved.tasks if task in asked.tasks):
        then, now = (plan.tasks[task].model_dump(exclude=_FREE_TO_CHANGE) for plan in (saved, asked))
        if then.pop("digest") != now.pop("digest"):
            differences.append(f"other data (it began on {saved.tasks[task].data}, whose digest differs)")
        names = ["video"] if then.get("video") != now["video"] else now  # the settings of frames follow from it
        pairs += [(f"--{name}" if name in ("video", "frames") else name, then.get(name), now[name]) for name in names]
    differences += [f"{name} {before}, not {after}" for name, before, after in pairs if before != after]
    if not differences and saved.ids != asked.ids:
        differences.append("other items than this dualcog draws")
    return list(dict.fromkeys(differences))
