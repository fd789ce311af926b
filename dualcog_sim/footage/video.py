"""A video with the poses of some of its frames, and level pinhole frames cut out of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import av
import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation, RotationSpline

from dualcog_sim.camera import Camera
from dualcog_sim.footage.photo import PosedPhoto
from dualcog_sim.footage.views import warped
from dualcog_sim.geometry import Array
from dualcog_sim.places.source import reporting_damage

LONGEST_STEP_S = 1.1
_WIDEST_STEP_DEG = 35


@dataclass(frozen=True, slots=True)
class Video:
    """A video's file, and those of its frames that have a pose."""

    digest: str
    times_s: tuple[float, ...]  # rising
    frames: tuple[PosedPhoto, ...]
    path: Path = field(compare=False)

    def photos_at(self, times_s: Array) -> list[PosedPhoto | None]:
        """The camera at each time, between the posed frames. It is None where those are too far apart to tell."""
        rotations, known_s = Rotation.from_matrix([frame.rotation for frame in self.frames]), np.array(self.times_s)
        steps_deg = np.degrees((rotations[1:] * rotations[:-1].inv()).magnitude())
        is_short = (np.diff(known_s) <= LONGEST_STEP_S) & (steps_deg <= _WIDEST_STEP_DEG)
        before = (np.searchsorted(known_s, times_s, "right") - 1).clip(0, len(is_short) - 1)
        is_known = is_short[before] & (known_s[0] <= times_s) & (times_s <= known_s[-1])
        positions = PchipInterpolator(known_s, [frame.camera.position for frame in self.frames])(times_s)
        turned = RotationSpline(known_s, rotations.inv())(times_s).inv().as_matrix()
        return [
            replace(frame := self.frames[number], camera=frame.lens.placed(rotation, position)) if known else None
            for number, rotation, position, known in zip(before, turned, positions, is_known, strict=True)
        ]

    def level_frames(self, times_s: Array, cameras: Sequence[Camera]) -> Iterator[Array]:
        """Yield what each pinhole camera sees at its time, as RGBA. The camera's pose must be known then."""
        frames = (frame.to_ndarray(format="rgba") for frame in frames_at(self.path, times_s.tolist()))
        for photo, pixels, camera in zip(self.photos_at(times_s), frames, cameras, strict=True):
            assert photo
            yield np.ascontiguousarray(warped(photo, pixels, camera))


def decoded(path: Path, from_s: float = 0) -> Iterator[tuple[float, av.VideoFrame]]:
    """Yield each frame after its time from the first, beginning at or before `from_s`."""
    with reporting_damage(path, "video"), av.open(str(path)) as container:
        stream = container.streams.video[0]
        stream.thread_type, first = "AUTO", stream.start_time or 0
        assert stream.time_base
        container.seek(first + int(from_s / stream.time_base), stream=stream)
        for frame in container.decode(stream):
            yield float(((frame.pts or 0) - first) * stream.time_base), frame


def frames_at(path: Path, times_s: Sequence[float]) -> Iterator[av.VideoFrame]:
    """Yield the frame that is nearest to each of these rising times."""
    frames = decoded(path, max(0, times_s[0] - 0.2))
    this, following = next(frames), next(frames, None)
    for time_s in times_s:
        while following and abs(following[0] - time_s) <= abs(this[0] - time_s):
            this, following = following, next(frames, None)
        yield this[1]
