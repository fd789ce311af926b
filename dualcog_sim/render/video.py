"""Encode frames as an H.264 clip that a browser can play."""

import io
from collections.abc import Iterable

import av
import numpy as np

from dualcog_sim.compiled import compiled_leaf
from dualcog_sim.geometry import Array

# Otherwise the bytes depend on the number of threads and, with AVX-512, differ from run to run.
_REPEATABLE = "threads=1:cpu-independent=1"
_BT601 = "colorprim=bt709:transfer=iec61966-2-1:colormatrix=smpte170m"


def encode_clip(frames: Iterable[Array], size: tuple[int, int], fps: int, preset: str, tuning: str) -> bytes:
    """Encode RGBA frames as MP4, with the same bytes each time.

    `preset` and `tuning` are x264's preset and parameters.
    """
    width, height = size
    assert not height % 4, "PyAV would misplace the planes"
    clip = io.BytesIO()
    with av.open(clip, "w", format="mp4") as container:
        options = {"preset": preset, "x264-params": f"{tuning}:{_REPEATABLE}:{_BT601}"}
        stream = container.add_stream("libx264", rate=fps, options=options, width=width, height=height)
        assert isinstance(stream, av.VideoStream)
        planes = np.empty((height * 3 // 2, width), np.uint8)
        luma, chroma = planes[:height], planes[height:].reshape(2, height // 2, -1)
        frame = av.VideoFrame.from_numpy_buffer(planes, format="yuv420p")  # no copy: it shows what `planes` holds
        for number, rgba in enumerate(frames):
            _to_yuv420(rgba.view(np.uint32).reshape(height, width), luma, chroma)
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return clip.getvalue()


@compiled_leaf
def _to_yuv420(pixels: Array, luma: Array, chroma: Array) -> None:
    """Convert RGBA to BT.601 YUV at limited range. FFmpeg's own conversion takes nearly as long as the encoding."""
    for y in range(luma.shape[0]):
        for x in range(luma.shape[1]):
            pixel = pixels[y, x]
            luma[y, x] = 66 * (pixel & 255) + 129 * (pixel >> 8 & 255) + 25 * (pixel >> 16 & 255) + 4224 >> 8
    for y in range(chroma.shape[1]):
        upper, lower, blueness, redness = pixels[2 * y], pixels[2 * y + 1], chroma[0, y], chroma[1, y]
        for x in range(chroma.shape[2]):
            a, b, c, d = upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1]
            outer = (a & 0xFF00FF) + (b & 0xFF00FF) + (c & 0xFF00FF) + (d & 0xFF00FF)
            red, blue = outer & 0xFFFF, outer >> 16
            green = (a & 0xFF00) + (b & 0xFF00) + (c & 0xFF00) + (d & 0xFF00) >> 8
            blueness[x] = -38 * red - 74 * green + 112 * blue + 131584 >> 10
            redness[x] = 112 * red - 94 * green - 18 * blue + 131584 >> 10
