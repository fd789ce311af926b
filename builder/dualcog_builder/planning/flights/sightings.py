"""Decide in which frames a landmark counts as visible. A sighting is an unbroken run of such frames."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from dualcog_builder.landmarks.records import FPS
from dualcog_builder.planning.framing import from_camera, in_picture
from dualcog_sim.camera import focal_length_px
from dualcog_sim.geometry import Array, OrientedBox
from dualcog_sim.render.renderer import Sight
from dualcog_tasks.data.frames import sampled_indices
from dualcog_tasks.data.item import DEFAULT_FRAMES, Size

FrameRange = tuple[int, int]
"""The first and the last frame."""

MIN_AREA = 0.0003  # of the frame: 92 pixels at 640x480
MIN_SHARE = 0.2
FLICKER_FRAMES = FPS // 2


def is_seen(sights: Sequence[Sight], size: Size, strictness: float = 1) -> Array:
    """Whether each frame shows enough of the landmark. `strictness` scales both thresholds."""
    least_pixels = strictness * MIN_AREA * size[0] * size[1]
    return np.array([sight.pixels >= least_pixels and sight.share >= strictness * MIN_SHARE for sight in sights])


def runs_of(seen: Array) -> list[FrameRange]:
    """Return the sightings. Gaps shorter than FLICKER_FRAMES are bridged, and then shorter runs are dropped."""
    edges = np.flatnonzero(np.diff(seen, prepend=False, append=False)).tolist()
    runs: list[FrameRange] = []
    for first, after in zip(edges[::2], edges[1::2], strict=True):
        if runs and first - runs[-1][1] - 1 < FLICKER_FRAMES:
            first = runs.pop()[0]
        runs.append((first, after - 1))
    return [(first, last) for first, last in runs if last - first + 1 >= FLICKER_FRAMES]


def survives_sampling(seen: Array) -> bool:
    """Whether the frames that a model gets by default show as many sightings as the whole clip."""
    indices, runs = sampled_indices(len(seen), DEFAULT_FRAMES), runs_of(seen)
    return bool(np.diff(seen[indices], prepend=False, append=False).sum() == 2 * len(runs))


def is_clear_cut(sights: Sequence[Sight], size: Size) -> bool:
    """Whether the count of sightings is the same at a quarter and at double the thresholds, and after sampling."""
    seen = is_seen(sights, size)
    runs = runs_of(seen)
    if not runs:
        return not any(sight.pixels for sight in sights)
    counts = {len(runs_of(is_seen(sights, size, strictness))) for strictness in (0.25, 2)}
    return counts == {len(runs)} and survives_sampling(seen)


def in_frame(poses: Array, box: OrientedBox, size: Size) -> Array:
    """Whether the landmark is roughly in the picture at each pose: a quick `is_seen` that ignores occlusion."""
    aside, up, depth = from_camera(poses, np.array(box.center))
    reach, slack_m = depth / (2 * focal_length_px(size[0])), 0.3 * box.diagonal_m
    return np.asarray((abs(aside) < reach * size[0] + slack_m) & (abs(up) < reach * size[1] + slack_m))


def occluded_s(sights: Sequence[Sight], framed: Array) -> float:
    """For how long the landmark is in the frame and at least half hidden. `framed` says where its centre is inside."""
    return sum(is_in and sight.share <= 0.5 for sight, is_in in zip(sights, framed.tolist(), strict=True)) / FPS


def centred(poses: Array, box: OrientedBox, size: Size) -> Array:
    """Whether the landmark's centre is well inside the picture at each pose."""
    across, up, _ = in_picture(poses, np.array(box.center), size)
    return np.asarray(np.maximum(abs(across), abs(up)) < 0.9)


def difficulty(sights: Sequence[Sight], runs: Sequence[FrameRange]) -> str:
    """Return easy, medium or hard by the official formula.

    Long clips, many sightings, and a landmark that is small or seldom seen make a flight harder.
    """
    boxes = [sight.box for first, last in runs for sight in sights[first : last + 1] if sight.box]
    area = fmean((x2 - x1) * (y2 - y1) for x1, y1, x2, y2 in boxes) if boxes else 0
    prominence = (len(boxes) / len(sights) + area) / 2
    score = 0.3 * min(1, (len(sights) - 1) / FPS / 80) + 0.35 * min(1, len(runs) / 8) + 0.35 * (1 - prominence)
    return "easy" if score < 0.35 else "medium" if score < 0.68 else "hard"
