"""The people who take one command's quiz in turn. Each has a name, and a file of their own."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dualcog_tasks.analysis.terminal import say
from dualcog_tasks.errors import InputError
from dualcog_tasks.pages.quiz.draw import draw_quiz
from dualcog_tasks.pages.quiz.session import QuizSession, default_path, open_session, saved_quiz


@dataclass(slots=True)
class People:
    """Opens each person's session with the command's settings. The sessions stay open until `stack` closes."""

    stack: ExitStack
    options: Mapping[str, Any]
    tasks: Sequence[str]
    count: int
    seed: int
    folder: Path
    sessions: dict[str, QuizSession] = field(default_factory=dict)

    def session_of(self, name: str, path: Path | None = None) -> QuizSession:
        """Start or resume the quiz of `name`, in `path` or else in a file of `folder` that is named after them."""
        if name not in self.sessions:
            path = path or self.folder / default_path(name)
            for other in self.sessions.values():
                if other.path.resolve() == path.resolve():
                    raise InputError(f"{path}: is the file of {other.plan.name}; choose another name")
            saved = saved_quiz(path)
            began = saved.plan if saved else None
            quiz = draw_quiz(self.options, self.tasks, count=self.count, seed=self.seed, name=name, began=began)
            self.sessions[name] = self.stack.enter_context(open_session(quiz, path))
            for warning in quiz.warnings:
                say(f"warning: {warning}", stderr=True)
            say(self.sessions[name].tally())
        return self.sessions[name]
