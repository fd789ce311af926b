"""The request for one question, in a form that belongs to no host."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pybase64
from PIL import Image

from dualcog_tasks.data.frames import Frame
from dualcog_tasks.data.item import Media, Question
from dualcog_tasks.tasks import TASKS

Role = Literal["user", "assistant"]
_REFERENCE_CAPTION = "Reference image (not a frame of the video):"


@dataclass(frozen=True, slots=True)
class File:
    """A picture or a clip in a request, as its MIME type and its bytes."""

    mime: str
    content: bytes

    @property
    def is_video(self) -> bool:
        return self.mime == "video/mp4"

    @property
    def pixels(self) -> int:
        """A picture's width times its height, or 0 for a clip."""
        if self.is_video:
            return 0
        width, height = Image.open(io.BytesIO(self.content)).size
        return width * height

    def picture(self) -> Image.Image:
        return Image.open(io.BytesIO(self.content)).convert("RGB")

    def base64(self) -> str:
        return pybase64.b64encode_as_string(self.content)  # the standard encoder is a tenth of a run's CPU time

    def data_url(self) -> str:
        return f"data:{self.mime};base64,{self.base64()}"


@dataclass(frozen=True, slots=True)
class Request:
    """A system message and the parts of one user message, the question's text first.

    Each of its `examples` goes between the two, as a user's message and the assistant's answer to it.
    """

    system: str
    parts: tuple[str | File, ...]
    frame_times_s: tuple[float, ...] = ()
    examples: tuple[tuple["Request", str], ...] = ()

    def turns(self) -> list[tuple[Role, tuple[str | File, ...]]]:
        """The role and the parts of each message after the system's."""
        turns: list[tuple[Role, tuple[str | File, ...]]] = []
        for example, answer in self.examples:
            turns += [("user", example.parts), ("assistant", (answer,))]
        return [*turns, ("user", self.parts)]

    def as_one_text(self) -> str:
        """All its text, with the frames' times in place of captions, for models that take a plain list of files."""
        times = ", ".join(f"{round(time_s, 2)} s" for time_s in self.frame_times_s)
        legend = times and (
            f"The first {len(self.frame_times_s)} images are frames of the video, in order, at these times: {times}. "
            "The reference image follows them and is not a frame of the video."
        )
        return "\n\n".join(filter(None, [self.system, str(self.parts[0]), legend]))

    def files(self) -> list[File]:
        return [part for part in self.parts if isinstance(part, File)]

    def pixels(self) -> int:
        """The total pixels of all its pictures. The frames of a clip have one size, so only the first is opened."""
        files, frames = self.files(), len(self.frame_times_s)
        own = (frames and frames * files[0].pixels) + sum(file.pixels for file in files[frames:])
        return own + sum(example.pixels() for example, _ in self.examples)


def build_request(question: Question, media: Media, frames: Sequence[Frame] = ()) -> Request:
    """Put a question and its media together as a request.

    A clip is sent as its `frames`, each captioned with its time, or as the MP4 itself if none are given.
    """
    images = tuple(File("image/jpeg", image) for image in media.images)
    system = TASKS[question.task].system_text(question)
    if not frames:
        clip = [File("video/mp4", media.video)] if media.video else []
        return Request(system, (question.prompt, *clip, *images))
    captioned: list[str | File] = []
    for frame in frames:
        captioned += [f"Video frame at {round(frame.time_s, 2)} s:", File("image/jpeg", frame.jpeg)]
    parts = (question.prompt, *captioned, _REFERENCE_CAPTION, *images)
    return Request(system, parts, tuple(frame.time_s for frame in frames))
