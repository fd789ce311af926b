"""Media in the forms that lmms-eval's models take: images as PIL objects, clips as paths."""

import hashlib
import io

from PIL import Image

from dualcog_tasks.files import cache_dir, write_atomically
from dualcog_tasks.messages import File


def clip_path(clip: File) -> str:
    path = cache_dir("clips") / f"{hashlib.sha256(clip.content).hexdigest()}.mp4"
    if not path.exists():
        write_atomically(path, clip.content)
    return str(path)


def visual(file: File) -> Image.Image | str:
    return clip_path(file) if file.is_video else Image.open(io.BytesIO(file.content)).convert("RGB")
