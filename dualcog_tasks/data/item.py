"""One benchmark item: a question, its answer and, kept apart, its media."""

from collections.abc import Sequence
from dataclasses import dataclass

from dualcog_tasks.data.answer import Answer, Box
from dualcog_tasks.tasks import TASKS, Kind

ROTATION_MARK = "#rotation"
"""Joins an item's id and its rotation."""

Size = tuple[int, int]
"""Width and height in pixels."""


@dataclass(frozen=True, slots=True)
class Option:
    id: str
    label: str


def option_lines(options: Sequence[Option]) -> str:
    """How a prompt lists its options. The probes find and replace these lines."""
    return "\n".join(f"{option.id}. {option.label}" for option in options)


@dataclass(frozen=True, slots=True)
class Question:
    """The view of an item that has no answer. Messages and readings are made from it alone."""

    task: str
    system_prompt: str = ""
    prompt: str = ""
    options: tuple[Option, ...] = ()
    image_sizes: tuple[Size, ...] = ()  # as sent; empty for items loaded without their media
    duration_s: float | None = None
    open_ended: bool = False  # the options are hidden from the model, which answers in words

    @property
    def kind(self) -> Kind:
        return TASKS[self.task].kind


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    question: Question
    answer: Answer
    scene: str = ""
    landmark: str = ""  # unique within its scene only
    category: str = ""
    difficulty: str = ""
    pair: str = ""  # shared by a self-state item and the environment-state item that goes with it
    reference_box: Box | None = None  # the red box drawn in the reference image
    media_sha256: str = ""
    video_sha256: str = ""  # finds a clip's cached frames without reading the clip
    rotation: int = 0  # under probe=shuffled, how many places the options have moved up

    @property
    def task(self) -> str:
        return self.question.task

    @property
    def cluster(self) -> str:
        """Items of one landmark are not independent, so standard errors group them by this key."""
        return f"{self.scene}/{self.landmark}" if self.landmark else self.id


@dataclass(frozen=True, slots=True)
class Media:
    """JPEG images, reference first, and the MP4 clip of a video task: the very bytes that are sent."""

    images: tuple[bytes, ...] = ()
    video: bytes | None = None
