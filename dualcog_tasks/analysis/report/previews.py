"""Small copies of images and clips for the page, within a budget of bytes."""

import hashlib
import io
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import av
from PIL import Image

from dualcog_tasks.data.item import Media
from dualcog_tasks.run.messages import File

_MOST_CLIPS = 48  # each must be decoded in full, which takes seconds
_CLIP_WIDTH = 320


def _picture(jpeg: bytes, width: int) -> tuple[str, bytes]:
    image = Image.open(io.BytesIO(jpeg))
    image.thumbnail((width, width))
    small = io.BytesIO()
    image.save(small, "WEBP", quality=55, method=2)
    return "image/webp", small.getvalue()


def _clip(mp4: bytes) -> tuple[str, bytes]:
    """A small WebM copy of a clip, with its MIME type. Some builds of Chromium cannot play H.264."""
    small = io.BytesIO()
    with av.open(io.BytesIO(mp4), "r") as source, av.open(small, "w", format="webm") as target:
        original = source.streams.video[0]
        original.thread_type = "AUTO"
        options = {"crf": "46", "b": "0", "deadline": "realtime", "cpu-used": "8"}
        stream: Any = target.add_stream("libvpx-vp9", rate=original.average_rate or Fraction(10), options=options)
        width = min(_CLIP_WIDTH, original.width)
        stream.width, stream.height = width // 2 * 2, max(2, round(original.height * width / original.width / 2) * 2)
        for frame in source.decode(original):
            target.mux(stream.encode(frame.reformat(stream.width, stream.height, "yuv420p")))
        target.mux(stream.encode())
    return "video/webm", small.getvalue()


class Previews:
    """Collects small copies of media as data URLs, each once, until the budget is spent. Clips get about a third."""

    def __init__(self, budget_bytes: int, picture_width: int) -> None:
        self.urls: list[str] = []
        self._left, self._clip_left, self._clips = budget_bytes, budget_bytes // 3, 0
        self._picture_width = picture_width
        self._known: dict[bytes, int] = {}

    @property
    def is_full(self) -> bool:
        return self._left <= 0

    def add(self, media: Media) -> dict[str, object] | None:
        """Add an item's media. Returns the places of its previews in `urls`, or None if they do not fit."""
        clip = None
        if media.video:
            if hashlib.sha1(media.video).digest() not in self._known:
                if self._clips >= _MOST_CLIPS or self._clip_left <= 0:
                    return None
                self._clips += 1
            before = self._left
            clip = self._place(media.video, _clip)
            self._clip_left -= before - self._left
        images = [self._place(image, lambda jpeg: _picture(jpeg, self._picture_width)) for image in media.images]
        return None if None in images or (media.video and clip is None) else {"images": images, "clip": clip}

    def _place(self, content: bytes, shrink: Callable[[bytes], tuple[str, bytes]]) -> int | None:
        """The place in `urls` of one file's preview, which is made if it is new. None if it does not fit."""
        key = hashlib.sha1(content).digest()
        if key not in self._known:
            mime, small = shrink(content)
            url = File(mime, small).data_url()
            self._left -= len(url) + 3
            if self._left < 0:
                return None
            self._known[key] = len(self.urls)
            self.urls.append(url)
        return self._known[key]
