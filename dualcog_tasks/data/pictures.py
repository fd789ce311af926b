"""Shrink and encode images in the way that the official runner does before it sends them."""

import hashlib
import io
from pathlib import Path

import PIL
from PIL import Image, features

from dualcog_tasks._io.documents import read_limited
from dualcog_tasks._io.files import cache_dir, cache_key, write_atomically
from dualcog_tasks._io.limits import MAX_IMAGE_BYTES, MAX_PIXELS
from dualcog_tasks.data.item import Size
from dualcog_tasks.errors import InputError

MAX_SIZE: Size = (640, 480)
JPEG_QUALITY = 80
RESAMPLING = Image.Resampling.LANCZOS
_CODE = cache_key(Path(__file__).read_bytes())


def encoding_inputs() -> tuple[object, ...]:
    """Return all that decides an encoded image's bytes besides the image itself, for the keys of caches."""
    return MAX_SIZE, JPEG_QUALITY, RESAMPLING, PIL.__version__, features.version("libjpeg_turbo"), _CODE


def sent_size(size: Size, longest: int | None = None) -> Size:
    """Return the size at which an image is sent: scaled down to fit MAX_SIZE or the `longest` side, and never up."""
    width, height = (longest, longest) if longest else MAX_SIZE
    scale = min(width / size[0], height / size[1], 1)
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def check_pixels(size: Size) -> None:
    """Refuse an image or a frame of more than MAX_PIXELS."""
    if size[0] * size[1] > MAX_PIXELS:
        raise InputError(f"is {size[0]}x{size[1]}, over the limit of {MAX_PIXELS:,} pixels")


def encode_image(image: Image.Image, longest: int | None = None) -> bytes:
    """Return the JPEG that is sent: shrunk to `sent_size`, without padding or cropping, so that boxes stay true."""
    image = image.convert("RGB")
    if (size := sent_size(image.size, longest)) != image.size:
        image = image.resize(size, RESAMPLING)
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return jpeg.getvalue()


def as_sent(stored: bytes, longest: int | None = None) -> bytes:
    """Return the JPEG that is sent for a dataset's image. Most are stored just so, and are not encoded again."""
    image = Image.open(io.BytesIO(stored))
    return (
        stored
        if image.size == sent_size(image.size) == sent_size(image.size, longest)
        else encode_image(image, longest)
    )


def is_full_size(size: Size) -> bool:
    """Whether an image is larger than the protocol sends it."""
    return sent_size(size) != size


def encode_image_file(path: Path) -> Path:
    """Encode an image file and return the JPEG's path in the cache, where other tasks and imports reuse it."""
    original = read_limited(path, MAX_IMAGE_BYTES, "an image")
    cached = cache_dir("images") / f"{cache_key(hashlib.sha256(original).hexdigest(), encoding_inputs())}.jpg"
    if not cached.exists():
        try:
            image = Image.open(io.BytesIO(original))
            check_pixels(image.size)
            jpeg = encode_image(image)
        except Image.DecompressionBombError as error:
            raise InputError(f"is over the limit of {MAX_PIXELS:,} pixels") from error
        except PIL.UnidentifiedImageError as error:
            raise InputError("corrupt image (not a known image format)") from error
        except (OSError, ValueError, SyntaxError) as error:
            raise InputError(f"corrupt image ({error})") from error
        write_atomically(cached, jpeg)
    return cached


def image_size(jpeg: bytes) -> Size:
    return Image.open(io.BytesIO(jpeg)).size
