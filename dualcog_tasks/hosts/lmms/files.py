"""Requests in the forms that lmms-eval's models take: images as PIL objects, clips as paths."""

import hashlib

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


def as_messages(request: Request, source_key: str = "url") -> list[Message]:
    """A request as chat messages, with each file under `source_key`: "url" for lmms-eval, "image" for transformers."""
    content = [
        text_part(part)
        if isinstance(part, str)
        else {"type": "video" if part.is_video else "image", source_key: visual(part)}
        for part in request.parts
    ]
    return [{"role": "system", "content": [text_part(request.system)]}, {"role": "user", "content": content}]
