"""What the video tasks share: a clip of the drone's own flight, and an answer with time intervals."""

from random import Random
from typing import ClassVar

from dualcog_tasks.data.item import Question
from dualcog_tasks.task import Task

_TYPICAL_DURATION_S = 20.0


class VideoTask(Task):
    medium, evidence_failure = "video", "temporal tracking"

    form: ClassVar[str]  # the answer's JSON, with placeholders, and how to fill it in

    @property
    def system_prompt(self) -> str:
        return (
            "You are a drone watching the video of your own flight. A reference image follows the video; its red "
            "box marks a landmark.\nReply with one JSON object and nothing else, in this form:\n"
            f"{self.form} Times are seconds from the start of the video."
        )

    def system_text(self, question: Question) -> str:
        return question.system_prompt.strip()  # as the official runner does, for video tasks only


def duration_s(question: Question) -> float:
    """The clip's length, or a typical one where the data does not tell it."""
    return question.duration_s or _TYPICAL_DURATION_S


def random_times(question: Question, count: int, rng: Random) -> list[float]:
    return sorted(round(rng.uniform(0, duration_s(question)), 3) for _ in range(count))
