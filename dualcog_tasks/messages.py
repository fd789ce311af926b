"""The request for one question, in a form that belongs to no host."""

import base64
from dataclasses import dataclass

from dualcog_tasks.data.item import Media, Question
from dualcog_tasks.video.frames import sample_frames
from dualcog_tasks.video.prompts import REFERENCE_CAPTION, frame_caption, frames_legend


@dataclass(frozen=True, slots=True)
class File:
    mime: str
    content: bytes

    @property
    def is_video(self) -> bool:
        return self.mime == "video/mp4"

    def base64(self) -> str:
        return base64.b64encode(self.content).decode()

    def data_url(self) -> str:
        return f"data:{self.mime};base64,{self.base64()}"


@dataclass(frozen=True, slots=True)
class Request:
    """A system message and the parts of one user message, the question's text first."""

    system: str
    parts: tuple[str | File, ...]
    frame_times_s: tuple[float, ...] = ()

    def as_one_text(self) -> str:
        """For models that take a single text and a plain list of files."""
        legend = [frames_legend(self.frame_times_s)] if self.frame_times_s else []
        return "\n\n".join([self.system, str(self.parts[0]), *legend])

    def files(self) -> list[File]:
        return [part for part in self.parts if isinstance(part, File)]


def build_request(question: Question, media: Media, frames: int | None) -> Request:
    """With `frames` a clip is sent as that many captioned frames; without, as the MP4 itself."""
    images = tuple(File("image/jpeg", image) for image in media.images)
    # The official runner strips the system prompt of video tasks only.
    system = question.system_prompt if question.kind == "image" else question.system_prompt.strip()
    if media.video is None:
        return Request(system, (question.prompt, *images))
    if frames is None:
        return Request(system, (question.prompt, File("video/mp4", media.video), *images))
    sampled = sample_frames(media.video, frames)
    captioned: list[str | File] = []
    for frame in sampled:
        captioned += [frame_caption(frame.time_s), File("image/jpeg", frame.jpeg)]
    parts = (question.prompt, *captioned, REFERENCE_CAPTION, *images)
    return Request(system, parts, tuple(frame.time_s for frame in sampled))
