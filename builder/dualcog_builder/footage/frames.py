"""Take frames of a video as pictures, find the times of posed ones, and give them positions from a flight log."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import av
import numpy as np
from PIL import Image

from dualcog_builder.footage.pictures import Picture
from dualcog_builder.tracks.track import LONGEST_GAP_S, Track
from dualcog_sim.footage.video import decoded, frames_at
from dualcog_sim.footage.views import stored_pixels
from dualcog_sim.geometry import as_point
from dualcog_sim.places.source import reporting_damage
from dualcog_tasks._io.files import atomic_file, cache_dir
from dualcog_tasks._io.limits import MAX_PIXELS
from dualcog_tasks._io.progress import tracked
from dualcog_tasks.errors import InputError

MAX_VIDEO_S = 900
_STEP_S = 0.5
_THUMBNAIL = (48, 32)
_SAME_FRAME = 4  # levels of 255, by which the thumbnails of a frame and its copy may differ
_SAME_LENGTH_S = 3


@dataclass(frozen=True, slots=True)
class VideoFile:
    """What a video's file says about itself."""

    path: Path
    digest: str
    duration_s: float
    rate: float  # frames a second
    size: tuple[int, int]

    @classmethod
    def read(cls, path: Path) -> "VideoFile":
        with reporting_damage(path, "video"), av.open(str(path)) as container:
            stream = container.streams.video[0]
            duration_s, size = (container.duration or 0) / av.time_base, (stream.width, stream.height)
            rate = float(stream.average_rate or stream.guessed_rate or 30)
        if duration_s > MAX_VIDEO_S or size[0] * size[1] > MAX_PIXELS:
            limits = f"{MAX_VIDEO_S // 60} minutes and {MAX_PIXELS:,} pixels"
            raise InputError(f"{path}: is over the limits of {limits} for a video; cut out the part that you need")
        with path.open("rb") as file:
            return cls(path, hashlib.file_digest(file, "sha256").hexdigest(), duration_s, rate, size)

    def regular_times(self) -> dict[str, float]:
        """The frames to solve: their times, by names that hold their numbers."""
        numbers = np.unique(np.arange(0, self.duration_s - 1.5 / self.rate, _STEP_S) * self.rate // 1).astype(int)
        return {f"frame_{number:06}.jpg": number / self.rate for number in numbers.tolist()}

    def numbered_times(self, names: Sequence[str]) -> dict[str, float]:
        """The time of each name that ends in the number of a frame, counted from 0."""
        numbers = {name: int(found[-1]) for name in names if (found := re.findall(r"\d+", Path(name).stem))}
        times_s = {name: number / self.rate for name, number in numbers.items()}
        if len(set(times_s.values())) < max(2, len(names)) or max(times_s.values()) > self.duration_s:
            raise InputError(
                f"{self.path}: the poses do not name its frames. End each name in the frame's number, counted from 0 "
                "(frame_000120.jpg), or put the posed frames into images/"
            )
        if max(times_s.values()) < 0.5 * self.duration_s and max(numbers.values()) <= len(names):
            raise InputError(f"{self.path}: the poses' names count the posed frames only; put those into images/")
        return dict(sorted(times_s.items(), key=lambda entry: entry[1]))

    def pictures(self, times_s: Mapping[str, float]) -> list[Picture]:
        """The frames at these rising times, which are kept as JPEGs in the cache."""
        folder = cache_dir("video-frames") / self.digest[:32]
        paths = {name: folder / f"{time_s:.3f}.jpg" for name, time_s in times_s.items()}
        if missing := [name for name, path in paths.items() if not path.exists()]:
            frames = frames_at(self.path, [times_s[name] for name in missing])
            for name, frame in zip(tracked(missing, "Reading the video"), frames, strict=True):
                with atomic_file(paths[name]) as file:
                    frame.to_image().save(file, "JPEG", quality=95)  # type: ignore[no-untyped-call]
        return [Picture(name, path, f"{self.digest}@{path.stem}", *self.size) for name, path in paths.items()]

    def times_of(self, pictures: Sequence[Picture]) -> dict[str, float]:
        """The time of each picture that is a frame of the video, found by how it looks."""
        times_s, frames = [], []
        for time_s, frame in decoded(self.path):
            times_s.append(time_s)
            frames.append(frame.reformat(*_THUMBNAIL, "rgb24", interpolation="AREA").to_ndarray().ravel())
        looks, found = np.array(frames, np.int16), dict[float, str]()
        for picture in pictures:
            small = Image.fromarray(stored_pixels(picture.path, 256)).resize(_THUMBNAIL, Image.Resampling.BOX)
            differences = np.abs(looks - np.asarray(small).ravel()).mean(1)
            # In a hover many frames look alike, and each picture takes the next of them.
            alike = np.flatnonzero(differences <= min(_SAME_FRAME, differences.min() + 0.05))
            latest_s = max(found, default=-1.0)
            if later := [times_s[row] for row in alike if times_s[row] > latest_s] or [times_s[r] for r in alike]:
                found.setdefault(later[0] if len(alike) < 3 else _spaced(later, sorted(found)), picture.name)
        return {name: time_s for time_s, name in sorted(found.items())}


def _spaced(choices_s: Sequence[float], earlier_s: Sequence[float]) -> float:
    """The choice that best keeps the usual step between the earlier times."""
    step_s = float(np.median(np.diff(earlier_s))) if len(earlier_s) > 1 else _STEP_S
    return min(choices_s, key=lambda time_s: abs(time_s - (earlier_s[-1] + step_s if earlier_s else 0)))


def positioned(
    pictures: Sequence[Picture], times_s: Mapping[str, float], track: Track, start_s: float
) -> list[Picture]:
    """Give the frames their positions in the log, in which the video begins at `start_s`."""

    def position(time_s: float) -> tuple[float, float, float] | None:
        if np.abs(track.times_s - time_s).min() > LONGEST_GAP_S / 2:
            return None
        return as_point(np.array([np.interp(time_s, track.times_s, axis) for axis in track.positions_m.T]))

    return [
        replace(one, position_m=position(start_s + times_s[one.name])) if one.name in times_s else one
        for one in pictures
    ]


def start_in(track: Track, video: VideoFile, log: Path) -> float:
    """The time in the log at which the video begins. Raises `InputError` if the log does not tell."""
    if track.has_video_clock:
        return 0
    spans = track.recordings or ((0, float(track.times_s[-1])),)
    if len(fitting := [start for start, end in spans if abs(end - start - video.duration_s) < _SAME_LENGTH_S]) != 1:
        lengths = ", ".join(f"{end - start:.0f}" for start, end in spans)
        raise InputError(
            f"{log}: does not tell when {video.path.name} began: that lasts {video.duration_s:.0f} s, and the log "
            f"has spans of {lengths} s. Use the drone's SRT, or a CSV with a video_time column"
        )
    return fitting[0]
