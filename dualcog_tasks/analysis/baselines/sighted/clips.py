"""Describe each frame of a clip by a few numbers: how plainly the object shows, where, and how the view moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from dualcog_tasks.analysis.baselines.sighted.pixels import (
    BINS,
    HEIGHT,
    WIDTH,
    Floats,
    Integers,
    Palette,
    Pixels,
    colour_bins,
    histograms,
    saliences,
)

_POOL = 4  # maps are averaged over cells of so many pixels each way
_ROWS, _COLUMNS = HEIGHT // _POOL, WIDTH // _POOL


@dataclass(frozen=True, slots=True)
class Sightings:
    """One row of cues for each frame of a clip. The first cue of `presence` is a guess at how plain the object is."""

    times_s: Floats
    presence: Floats
    motion: Floats


def tracks_of(times_s: Sequence[float], rgb: Pixels, palette: Palette) -> tuple[Sightings, Sightings]:
    """Follow the palette's colours through the frames, and also whatever is most salient."""
    # One light serves the whole clip, so the frames are binned as one tall picture.
    bins = colour_bins(rgb.reshape(-1, WIDTH, 3)).reshape(-1, len(rgb), HEIGHT, WIDTH)
    present = histograms(bins[..., ::3, ::3])
    halved = (slice(None, None, 2),) * 2
    salient = [saliences(rgb[n][halved], bins[:, n][:, *halved], present) for n in range(len(rgb))]
    standing_out = _pooled(np.stack(salient, 1))
    standing_out = np.concatenate([standing_out[:1] * standing_out[1:2], standing_out])
    matches = _pooled(palette.matches(bins, present))
    matches = np.concatenate([matches.mean(0, keepdims=True), matches])
    view, times = _view_motion(rgb), np.array(times_s, np.float32)
    tracks = []
    for maps, known in ((matches, palette), (standing_out, None)):
        strengths, places = _peaks(maps)
        columns = [strengths, places] + ([_mixes(known, bins, places)] if known else [])
        tracks.append(
            Sightings(times, np.hstack(columns, dtype=np.float32), np.hstack([places, view], dtype=np.float32))
        )
    return tracks[0], tracks[1]


def _pooled(maps: Floats) -> Floats:
    *leading, height, width = maps.shape
    cells = maps.reshape(*leading, _ROWS, height // _ROWS, width).mean(-2)
    return np.asarray(cells.reshape(*leading, _ROWS, _COLUMNS, width // _COLUMNS).mean(-1))


def _peaks(maps: Floats) -> tuple[np.ndarray, np.ndarray]:
    """For each frame: the height of each map's peak at three sizes, and the place and size of the first map's peak."""
    blurred = [ndimage.uniform_filter(maps, (0, 0, size, size)) for size in (3, 7)]
    strengths = np.vstack([*(layer.max((2, 3)) for layer in (*blurred, maps)), (maps**2).mean((2, 3)) ** 0.5]).T
    merit = blurred[0][0] + blurred[1][0]
    rows, columns = np.unravel_index(merit.reshape(len(merit), -1).argmax(1), merit.shape[1:])
    x, y = (columns + 0.5) / _COLUMNS - 0.5, (rows + 0.5) / _ROWS - 0.5
    size = np.sqrt((maps[0] > 0.5 * maps[0].max((1, 2), keepdims=True)).mean((1, 2)))
    middle = merit[:, _ROWS // 3 : -_ROWS // 3, 2 * _COLUMNS // 5 : -2 * _COLUMNS // 5].max((1, 2))
    return strengths, np.array([x, y, np.abs(x), size, middle / (merit.max() + 1e-6)]).T


def _mixes(palette: Palette, bins: Integers, places: np.ndarray) -> np.ndarray:
    """For each frame, how like the landmark's the mix of colours around the peak is, in a small and a large window."""
    mixes = []
    for frame, (x, y) in enumerate(((places[:, :2] + 0.5) * (WIDTH, HEIGHT)).astype(int)):
        windows = [bins[:, frame, max(0, y - half) : y + half, max(0, x - half) : x + half] for half in (4, 12)]
        mixes.append(
            [
                np.sqrt(own * np.bincount(window.ravel(), minlength=BINS) / window.size).sum()
                for of_size in windows
                for own, window in zip(palette.own, of_size, strict=True)
            ]
        )
    return np.array(mixes)


def _view_motion(rgb: Pixels) -> np.ndarray:
    """For each frame: how much changed since the last, how far each part of it moved, and how its detail is spread."""
    grey = np.log(rgb.sum(-1, dtype=np.float32) + 30)
    previous = np.concatenate([grey[:1], grey[:-1]])
    columns = [np.abs(grey - previous).mean((1, 2)) / (grey.std() + 1e-6)]
    detail = np.abs(np.diff(grey, axis=2)).reshape(len(grey), 4, -1).mean(2)
    columns += [*(detail / (detail.mean() + 1e-6)).T]
    top, bottom, left, right = slice(HEIGHT // 2), slice(HEIGHT // 2, None), slice(WIDTH // 2), slice(WIDTH // 2, None)
    shifts = [_shifts(previous[:, *part], grey[:, *part]) for part in ((top,), (bottom,), (top, left), (top, right))]
    # Turning moves near and far things alike, and flying does not.
    return np.array([*columns, *np.vstack(shifts), *(shifts[0] - shifts[1])[:2], *(shifts[2] - shifts[3])[:2]]).T


def _shifts(before: Floats, after: Floats) -> np.ndarray:
    """How far each picture moved across and down, and how surely, by phase correlation."""
    _, height, width = after.shape
    window = np.outer(np.hanning(height), np.hanning(width)).astype(np.float32) ** 0.5
    first, second = (fft.rfft2((grey - grey.mean((1, 2), keepdims=True)) * window) for grey in (before, after))
    cross = second * first.conj()
    fits = fft.irfft2(cross / (np.abs(cross) ** 0.7 + 1e-9), (height, width)).reshape(len(after), -1)
    down, across = np.unravel_index(fits.argmax(1), (height, width))
    across, down = (across + width // 2) % width - width // 2, (down + height // 2) % height - height // 2
    return np.array([np.arcsinh(across), np.arcsinh(down), fits.max(1) / (fits.std(1) + 1e-9) / 10])


def in_context(cues: Floats) -> Floats:
    """Each frame's cues, followed by those of the frame before and of the frame after."""
    padded = np.pad(cues, ((1, 1), (0, 0)), "edge")
    return np.hstack([cues, padded[:-2], padded[2:]])


def frame_edges_s(track: Sightings) -> Floats:
    """The times at which one frame gives way to the next, with the clip's start and end."""
    times = track.times_s
    return np.concatenate([times[:1], (times[1:] + times[:-1]) / 2, times[-1:]])


def are_within(track: Sightings, intervals: Sequence[tuple[float, float]]) -> np.ndarray:
    """Whether each frame lies in one of the intervals."""
    return np.array([any(start - 0.01 <= time <= end + 0.01 for start, end in intervals) for time in track.times_s])
