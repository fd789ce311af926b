"""Sample evenly spaced frames from a clip, each with the time at which it is shown."""

import hashlib
import io
import zipfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from dualcog_tasks._io.files import atomic_file, cache_dir, cache_key
from dualcog_tasks.data.item import DEFAULT_FRAMES
from dualcog_tasks.data.pictures import check_pixels, encode_image, encoding_inputs
from dualcog_tasks.errors import InputError

_CODE = cache_key(Path(__file__).read_bytes())


@dataclass(frozen=True, slots=True)
class Frame:
    """One sampled frame: its time from the first frame, and the JPEG that a model gets."""

    time_s: float
    jpeg: bytes


def sampled_indices(total: int, count: int) -> list[int]:
    """Return up to `count` evenly spaced indices into `total` frames, from the first to the last."""
    return [int(index) for index in np.linspace(0, total - 1, min(count, total)).round()]


def _cached(clip_sha256: str, sampling: tuple[object, ...]) -> Path:
    """Return the cache file of a clip's frames. Its name depends on every setting and library that shapes them."""
    key = cache_key(clip_sha256, sampling, encoding_inputs(), av.__version__, av.library_versions, _CODE)
    return cache_dir("frames") / f"{key}.zip"


def cached_frames(
    clip_sha256: str, count: int | None, *, fps: float | None = None, longest: int | None = None
) -> list[Frame]:
    """Return the frames that `sample_frames` has cached for this clip and these settings, or an empty list."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(_cached(clip_sha256, (count, fps, longest))) as archive:
        return [Frame(float(name.removesuffix(".jpg")), archive.read(name)) for name in archive.namelist()]
    return []


def sample_frames(
    clip: bytes, count: int | None, *, fps: float | None = None, longest: int | None = None
) -> list[Frame]:
    """Return `count` frames from the first to the last or, with `fps`, that many for each second. None comes twice.

    `longest` limits their longest side. The whole clip is decoded, so a corrupt one is refused. The result is cached,
    because decoding takes far longer than building a request.
    """
    clip_sha256 = hashlib.sha256(clip).hexdigest()
    if frames := cached_frames(clip_sha256, count, fps=fps, longest=longest):
        return frames
    try:
        times_s = _frame_times_s(clip)
        wanted = _indices_at_rate(times_s, fps) if fps else sampled_indices(len(times_s), count or DEFAULT_FRAMES)
        frames = _decode(clip, set(wanted), longest)
    except av.FFmpegError as error:
        raise InputError(f"corrupt video ({error.strerror})") from error
    if len(frames) < len(set(wanted)):
        raise InputError(f"corrupt video (not all of its {len(times_s)} frames decode)")
    # A full or read-only cache must not turn into failed items.
    sampling = count, fps, longest
    with suppress(OSError), atomic_file(_cached(clip_sha256, sampling)) as file, zipfile.ZipFile(file, "w") as archive:
        for frame in frames:
            archive.writestr(f"{frame.time_s!r}.jpg", frame.jpeg)
    return frames


def _indices_at_rate(times_s: Sequence[float], fps: float) -> list[int]:
    """Return the index of the frame that is nearest to each multiple of 1 / `fps`, from 0 to the last frame."""
    since_first = np.array(times_s) - times_s[0]
    due = np.arange(0, since_first[-1] + 1e-6, 1 / fps)
    return [int(index) for index in np.searchsorted((since_first[:-1] + since_first[1:]) / 2, due)]


def _frame_times_s(clip: bytes) -> list[float]:
    """Return the times of a clip's frames without decoding them, and refuse a clip that is cut short or too large."""
    with av.open(io.BytesIO(clip), "r") as container:
        if not container.streams.video:
            raise InputError("corrupt video (no video stream)")
        stream = container.streams.video[0]
        check_pixels((stream.width, stream.height))
        packets = [(p.pts or 0, p.is_discard, p.is_corrupt) for p in container.demux(stream) if p.size]
        if not packets or len(packets) < stream.frames or any(corrupt for *_, corrupt in packets):
            raise InputError(f"corrupt video (it ends after {len(packets)} of {stream.frames} frames)")
        tick_s = float(stream.time_base or 0)
    return sorted(ticks * tick_s for ticks, discarded, _ in packets if not discarded)


def _decode(clip: bytes, wanted: Collection[int], longest: int | None) -> list[Frame]:
    with av.open(io.BytesIO(clip), "r") as container:
        stream = container.streams.video[0]
        stream.codec_context.options = {"err_detect": "explode"}  # else damage is silently painted over
        frames = [
            Frame(frame.time, encode_image(frame.to_image(), longest))  # type: ignore[no-untyped-call]
            for index, frame in enumerate(container.decode(stream))
            if index in wanted
        ]
    return [Frame(round(frame.time_s - frames[0].time_s, 6), frame.jpeg) for frame in frames]
