"""One benchmark item: a question, its answer and, kept apart, its media."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase

from dualcog_tasks.data.answer import Answer, Box
from dualcog_tasks.errors import InputError

DEFAULT_FRAMES = 32
"""How many frames of a clip a model is sent."""
ROTATION_MARK = "#rotation"
"""Joins an item's id and its rotation."""
NULL_BOX = "give null as its box"
"""The words by which a prompt allows the answer that the landmark is out of view. Stored items rely on them."""

Size = tuple[int, int]
"""Width and height in pixels."""
PICTURES, RENDERED = "pictures", "rendered"
"""The factor that the items of a paired build have, and its value for the rendered twin of a real item."""
Factors = Mapping[str, float | str | bool]
"""What was measured of an item that may make it harder, such as `{"distance_m": 48.5, "light": "dusk"}`."""


@dataclass(frozen=True, slots=True)
class Option:
    """One choice of a multiple-choice question, such as Option("A", "Front")."""

    id: str
    label: str


def lettered(labels: Iterable[str]) -> tuple[Option, ...]:
    """Options with the ids A, B, C and so on. There can be 26 at most."""
    return tuple(Option(ascii_uppercase[place], label) for place, label in enumerate(labels))


def option_lines(options: Sequence[Option]) -> str:
    """Return the options as a prompt lists them, one "A. label" on each line. Probes find and replace these lines."""
    return "\n".join(f"{option.id}. {option.label}" for option in options)


@dataclass(frozen=True, slots=True)
class Question:
    """What an item asks, without its answer. Requests are built and replies are read from this alone."""

    task: str
    system_prompt: str = ""
    prompt: str = ""
    options: tuple[Option, ...] = ()
    image_sizes: tuple[Size, ...] = ()  # as sent; empty for items loaded without their media
    duration_s: float | None = None
    open_ended: bool = False  # the options are hidden from the model, which answers in words

    @property
    def labels(self) -> dict[str, str]:
        """Each option's label, by its id."""
        return {option.id: option.label for option in self.options}

    @property
    def allows_null_box(self) -> bool:
        """Whether the prompts say that the landmark may be out of view, and that its box is then null."""
        return NULL_BOX in self.system_prompt or NULL_BOX in self.prompt


def around_options(question: Question) -> tuple[str, str]:
    """The parts of the prompt before and after the lines of its options."""
    before, lines, after = question.prompt.rpartition(option_lines(question.options))
    if question.prompt and not lines:
        raise InputError("its prompt does not list the options as lines of the form 'A. <label>'")
    return before, after


@dataclass(frozen=True, slots=True)
class Item:
    """One benchmark item: its question, its ground truth, and the labels by which results are grouped."""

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
    factors: Factors = field(default_factory=dict, hash=False)  # only built items have them

    @property
    def task(self) -> str:
        return self.question.task

    @property
    def cluster(self) -> str:
        """The item's landmark. Standard errors group by it, because items of one landmark are not independent."""
        return f"{self.scene}/{self.landmark}" if self.landmark else self.id


@dataclass(frozen=True, slots=True)
class Media:
    """An item's images, the reference first, and the MP4 clip of a video task.

    The images are the very JPEGs that are sent, except in a full-size import, which keeps the larger originals.
    """

    images: tuple[bytes, ...] = ()
    video: bytes | None = None
