"""Rate each pixel of a picture: how well it matches a landmark's colours, and how much it stands out."""

import io
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from dualcog_tasks.data.answer import Box

Floats = NDArray[np.float32]
Integers = NDArray[np.intp]
Pixels = NDArray[np.uint8]

WIDTH, HEIGHT = 160, 120
"""Every picture is shrunk to this size. A JPEG decodes to it in a millisecond."""

_LEVELS = 32  # of red, green and blue
_SHAPE = (6, 15, 15)  # of a colour histogram: brightness, and two axes of chromaticity
BINS = int(np.prod(_SHAPE))
_SHORTEST_SIDE_PX = 6
_MIDDLE: Box = (0.3, 0.3, 0.7, 0.7)


def shrunk(jpeg: bytes) -> Pixels:
    """Decode a picture at WIDTH x HEIGHT, as rows of RGB pixels."""
    image = Image.open(io.BytesIO(jpeg))
    image.draft("RGB", (WIDTH, HEIGHT))
    return np.asarray(image.convert("RGB").resize((WIDTH, HEIGHT), Image.Resampling.BOX))


def red_box(picture: Image.Image) -> Box | None:
    """Find the red rectangle that is drawn in an RGB picture, and return what it encloses. None if there is none."""
    red, green, blue = (np.asarray(band, np.float32) for band in picture.split())
    # Shrinking and JPEG mix a thin line with what lies beside it, so it is only sure to be redder than that.
    redness = red - (2 * green + blue) / 3
    beside = [ndimage.grey_opening(redness, size) for size in ((1, 11), (11, 1))]
    ridge = redness - np.minimum(*beside)
    is_red = (ridge > 18) | (red - np.maximum(green, blue) > 150)
    purity = is_red * (ridge + 0.1 * (redness + 256))
    labels, _ = ndimage.label(is_red)
    best, found = 0.0, None
    for rows, columns in ndimage.find_objects(labels):
        if min(rows.stop - rows.start, columns.stop - columns.start) >= _SHORTEST_SIDE_PX:
            merit, (x1, y1, x2, y2) = _best_outline(purity[rows, columns])
            if merit > best:
                best, found = merit, (columns.start + x1, rows.start + y1, columns.start + x2, rows.start + y2)
    width, height = picture.size
    return found and (found[0] / width, found[1] / height, found[2] / width, found[3] / height)


def _best_outline(purity: Floats) -> tuple[float, tuple[int, int, int, int]]:
    """The rectangle of red lines in a patch, which red things may touch or fill: its merit, and its inner edges."""

    def lines(along: Floats) -> Integers:
        """The rows that are most like a thin line: redder than the rows on either side."""
        padded = np.pad(along.sum(1), 4)
        ridge = 2 * padded[4:-4] - padded[:-8] - padded[8:]
        peaks = np.flatnonzero(ridge == ndimage.maximum_filter1d(ridge, 5))
        return peaks[np.argsort(-ridge[peaks], kind="stable")[:6]]

    best, found = 0.0, (0, 0, 0, 0)
    rows, columns = lines(purity), lines(purity.T)
    for y1, y2 in ((a, b) for a in rows for b in rows if b - a >= _SHORTEST_SIDE_PX):
        for x1, x2 in ((a, b) for a in columns for b in columns if b - a >= _SHORTEST_SIDE_PX):
            sides = purity[y1, x1:x2], purity[y2, x1:x2], purity[y1:y2, x1], purity[y1:y2, x2]
            if all(np.count_nonzero(side) > 0.8 * len(side) for side in sides):
                merit = min(float(side.mean()) for side in sides) * (x2 - x1 + y2 - y1) ** 0.1
                if merit > best:
                    best, found = merit, (int(x1) + 2, int(y1) + 2, int(x2) - 1, int(y2) - 1)
    return best, found


@cache
def _bin_tables() -> tuple[Integers, Integers]:
    """Each RGB colour's bin in a histogram of exact colours, and in one of hues, which shade and fog leave alone."""
    red, green, blue = (np.indices((_LEVELS,) * 3).reshape(3, -1) + 0.5) / _LEVELS
    value = np.maximum(red, np.maximum(green, blue))
    chroma = np.array([red - (green + blue) / 2, (green - blue) * 0.866]) / (value + 0.06)
    saturation = np.maximum(np.hypot(*chroma), 1e-6)

    def binned(brightness: np.ndarray, radius: np.ndarray) -> Integers:
        axes = [brightness, *(chroma / saturation * radius + 1) / 2]
        places = [np.clip(axis * count, 0, count - 1).astype(int) for axis, count in zip(axes, _SHAPE, strict=True)]
        return np.asarray(np.ravel_multi_index(places, _SHAPE))

    return binned(value**0.8, saturation), binned(0.3 + 0.3 * value, np.tanh(3 * saturation))


def colour_bins(rgb: Pixels) -> Integers:
    """Each pixel's bin in three histograms: of its colour, of its hue, and of its colour in neutral light."""
    sample = np.sort(rgb[::3, ::3].reshape(-1, 3), axis=0).astype(np.float32)
    haze, white = sample[len(sample) // 200].min(), sample[-len(sample) // 100]
    gain = 235 / np.maximum((white + white.max()) / 2 - haze, 100)
    neutral = np.clip((rgb - 0.8 * haze) * gain, 0, 255).astype(np.uint8)
    exact, hues = _bin_tables()
    plain = _codes(rgb)
    return np.stack([exact[plain], hues[plain], exact[_codes(neutral)]])


def _codes(rgb: Pixels) -> Integers:
    levels = (rgb >> 3).astype(np.intp)
    return (levels[..., 0] * _LEVELS + levels[..., 1]) * _LEVELS + levels[..., 2]


def histograms(bins: Integers) -> Floats:
    """The smoothed share of the pixels in each bin, for each of the histograms of `colour_bins`."""
    counts = np.array([np.bincount(row.ravel(), minlength=BINS) / max(1, row.size) for row in bins], np.float32)
    smoothed = ndimage.gaussian_filter(counts.reshape(-1, *_SHAPE), (0, 0.5, 0.5, 0.5), truncate=2)
    return np.asarray(smoothed.reshape(-1, BINS))


def looked_up(tables: Floats, bins: Integers) -> Floats:
    """Each pixel's entry in the table of each histogram."""
    return np.stack([table[row] for table, row in zip(tables, bins, strict=True)])


@dataclass(frozen=True, slots=True)
class Palette:
    """The colours of the landmark in a reference picture."""

    box: Box
    rgb: Pixels  # the whole picture
    own: Floats  # histograms of the box, less the colours of the ground that shows around the landmark
    whole: Floats  # histograms of the picture

    @classmethod
    def of(cls, jpeg: bytes, drawn: Box | None = None) -> "Palette":
        """Read the colours inside the red box, which is searched for unless `drawn` gives it, or else in the middle."""
        picture = Image.open(io.BytesIO(jpeg)).convert("RGB")
        found = drawn if drawn and min(drawn) >= 0 and max(drawn) <= 1 else red_box(picture)
        x1, y1, x2, y2 = box = found if found and found[0] < found[2] and found[1] < found[3] else _MIDDLE
        rgb = shrunk(jpeg)
        # The box is cut from the full picture, so that the line's red does not seep in.
        edges = np.array(box) * np.tile(picture.size, 2)
        inset = min(1, *(edges[2:] - edges[:2]) / 4) * np.array([1, 1, -1, -1])
        inside = picture.resize((32, 32), Image.Resampling.NEAREST, tuple(edges + inset))
        xs, ys = (np.arange(WIDTH) + 0.5) / WIDTH, (np.arange(HEIGHT)[:, None] + 0.5) / HEIGHT
        outside = np.maximum(np.maximum(x1 - xs, xs - x2), np.maximum(y1 - ys, ys - y2))
        # Side by side, the two get the same correction for the light.
        both = colour_bins(np.hstack([rgb, np.resize(np.asarray(inside), (HEIGHT, 9, 3))]))
        bins, held = both[:, :, :WIDTH], histograms(both[:, :, WIDTH:])
        around, whole = histograms(bins[:, (outside > 0.015) & (outside < 0.08)]), histograms(bins[:, outside > 0.015])
        own = held * (held / (held + 2 * around + whole + 1e-6)) ** 2
        return cls(box, rgb, own / np.maximum(own.sum(1, keepdims=True), 1e-9), whole)

    def matches(self, bins: Integers, present: Floats) -> Floats:
        """For each histogram, how surely each pixel is the landmark's, from 0 to 1.

        A colour counts for less the more of it is `present` in the picture, as in Swain and Ballard's back-projection.
        """
        odds = self.own / (self.own + 8 * present + 2 * self.whole + 0.004)
        return looked_up(odds.astype(np.float32), bins)


def saliences(rgb: Pixels, bins: Integers, present: Floats) -> Floats:
    """How much each pixel stands out, from 0 to 1: by its colour's rarity, by local contrast, and by saturation."""
    rarity = 1 / (1 + looked_up(present[:2], bins[:2]) / np.array([0.008, 0.015], np.float32)[:, None, None])
    red, green, blue = np.moveaxis(np.sqrt(rgb, dtype=np.float32), -1, 0) / 16
    opponents = np.stack([(red + green + blue) / 5, red - green, (red + green) / 2 - blue])
    contrast = np.sqrt(((opponents - ndimage.uniform_filter(opponents, (0, 31, 41))) ** 2).sum(0))
    vivid = np.hypot(opponents[1], opponents[2])
    return np.stack([rarity.mean(0), np.tanh(2.5 * contrast), rarity[1] * np.tanh(4 * vivid)])
