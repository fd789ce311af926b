"""Requests as chat messages for models in this process: images as PIL objects, clips as paths."""

import hashlib
from typing import Any

from PIL import Image

from dualcog_tasks._io.files import cache_dir, write_atomically
from dualcog_tasks.hosts.templates import Message, text_part
from dualcog_tasks.run.messages import File, Request


def clip_path(clip: File) -> str:
    """The path of a cached copy of the clip, which is written if it is not there yet."""
    path = cache_dir("clips") / f"{hashlib.sha256(clip.content).hexdigest()}.mp4"
    if not path.exists():
        write_atomically(path, clip.content)
    return str(path)


def visual(file: File) -> Image.Image | str:
    """A picture as a PIL image, or a clip as a path."""
    return clip_path(file) if file.is_video else file.picture()


def as_messages(request: Request, source_key: str | None = "url") -> list[Message]:
    """A request as chat messages, with each file under `source_key` or, as transformers has it, under its type."""

    def content(part: str | File) -> dict[str, Any]:
        if isinstance(part, str):
            return text_part(part)
        kind = "video" if part.is_video else "image"
        return {"type": kind, source_key or kind: visual(part)}

    turns = [("system", (request.system,)), *request.turns()]
    return [{"role": role, "content": list(map(content, parts))} for role, parts in turns]
