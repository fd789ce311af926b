"""Images as the official runner sends them."""

import hashlib
import io
from pathlib import Path

import PIL
from PIL import Image

from dualcog_tasks.data.item import Size
from dualcog_tasks.errors import InputError
from dualcog_tasks.files import cache_dir, write_atomically

MAX_SIZE: Size = (640, 480)
JPEG_QUALITY = 80


def sent_size(size: Size) -> Size:
    scale = min(MAX_SIZE[0] / size[0], MAX_SIZE[1] / size[1], 1)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def encode_image(image: Image.Image) -> bytes:
    """Shrink to fit MAX_SIZE, without padding or cropping, so that fractional boxes stay true."""
    image = image.convert("RGB")
    if (size := sent_size(image.size)) != image.size:
        image = image.resize(size, Image.Resampling.LANCZOS)
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return jpeg.getvalue()


def encode_image_file(path: Path) -> Path:
    """Encode a file into the cache, where other tasks and a repeated import find it."""
    try:
        original = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from error
    cached = cache_dir(f"images-pillow-{PIL.__version__}") / f"{hashlib.sha256(original).hexdigest()}.jpg"
    if not cached.exists():
        try:
            jpeg = encode_image(Image.open(io.BytesIO(original)))
        except PIL.UnidentifiedImageError as error:
            raise InputError("corrupt image (not a known image format)") from error
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(f"corrupt image ({error})") from error
        write_atomically(cached, jpeg)
    return cached


def image_size(jpeg: bytes) -> Size:
    return Image.open(io.BytesIO(jpeg)).size
