"""Find the regions of a picture that may be the landmark, and describe each by a few numbers."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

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
    shrunk,
)
from dualcog_tasks.scorers.overlap import HIT

_SCALE = np.array([WIDTH, HEIGHT, WIDTH, HEIGHT], np.float32)
_GRID = 10  # a region's colours are sampled at so many points each way
_PER_THRESHOLD = 4


@dataclass(frozen=True, slots=True)
class Regions:
    """The regions of one picture, and cues of the picture as a whole. The first feature is a guess at each's merit."""

    boxes: Floats
    features: Floats
    viewpoints: Floats  # for each region, the cues that hint at the side from which it is seen
    layout: Floats  # a row for each cue, and a column for each strip of the picture from left to right
    cues: Floats  # the first is how far right of the middle the matching or salient pixels lie, on average


def regions_of(jpeg: bytes, palette: Palette | None) -> Regions:
    """Propose and describe regions: by the palette's colours or, without one, by salience alone."""
    rgb = shrunk(jpeg)
    bins = colour_bins(rgb)
    present = histograms(bins)
    maps = saliences(rgb, bins, present)
    stands_out = maps[0] * (0.4 + 0.6 * maps[1])
    if palette:
        matches = palette.matches(bins, present)
        main = matches.mean(0)
        # A landmark's other sides have colours that the reference lacks, so matches grow into what stands out nearby.
        near = ndimage.uniform_filter(main, 11).clip(0)
        grown = np.maximum(main / (main.max() + 1e-6), stands_out * np.sqrt(near / (near.max() + 1e-6)))
        sources, maps = [*matches, grown, stands_out], np.concatenate([matches, maps, grown[None]])
    else:
        main = maps[1] * np.sqrt((maps[0] + maps[2]) / 2)  # rarity alone would favour the mixed pixels of edges
        sources = [maps[0], maps[1], maps[2], stands_out]
    edges = np.unique(np.vstack([_blobs(source) for source in sources]), axis=0)
    boxes = (edges / _SCALE).astype(np.float32)
    texture = np.abs(np.gradient(rgb.sum(-1, dtype=np.float32) / (rgb.mean() + 20)))
    columns = [*_contents(np.concatenate([main[None], maps, texture]), main, edges), *_shapes(boxes)]
    weights = (main**2).sum(0)
    cues = [
        weights @ np.linspace(-0.5, 0.5, WIDTH) / (weights.sum() + 1e-9),
        main.max(),
        main.mean(),
        *rgb.mean((0, 1)) / 255,
    ]
    viewpoints = [columns[-3], *_lighting(rgb, boxes)]
    if palette:
        columns += (likeness := _likeness(palette, rgb, bins, boxes))
        known = _lighting(palette.rgb, np.array([palette.box], np.float32))
        (x, y, side, light), (x0, y0, side0, light0) = viewpoints[1:], known
        # The shadow turns about the landmark as far as the camera does, and the other way.
        viewpoints += [x * x0 + y * y0, x * y0 - y * x0, side * side0, side * light0 - light * side0]
        viewpoints += [np.abs(light - light0), np.abs(likeness[0]), *likeness[1:], likeness[2] - likeness[3]]
        whole = [*np.sqrt(palette.whole * present).sum(1), *_shift(palette.rgb, rgb)]
        viewpoints += [np.full(len(boxes), value) for value in whole]
        cues += palette.box
    features = np.array(columns, np.float32).T
    # Pictures differ in light and clutter, so it also matters how a region compares with the others of its picture.
    compared = np.hstack([features[:, : 3 + len(maps)], features[:, -3:]])
    features = np.hstack([features, compared / (np.abs(compared).max(0) + 1e-6)])
    layout = np.array([main, texture.sum(0), stands_out])
    strips = layout.reshape(len(layout), 2, HEIGHT // 2, 5, WIDTH // 5).mean((2, 4)).reshape(-1, 5)
    return Regions(boxes, features, np.array(viewpoints, np.float32).T, strips, np.array(cues, np.float32))


def overlaps(boxes: Floats, others: Floats) -> Floats:
    """The IoU of each of `boxes` with each of `others`."""
    shared = (np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])).clip(0)
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(-1)[:, None] + (others[:, 2:] - others[:, :2]).prod(-1)
    return np.asarray(shared.prod(-1) / np.maximum(areas - shared.prod(-1), 1e-9))


def _blobs(strength: Floats) -> Integers:
    """The pixel boxes of the heaviest connected patches of a map, at several thresholds and with gaps bridged."""
    found = [(WIDTH // 4, HEIGHT // 4, 3 * WIDTH // 4, 3 * HEIGHT // 4)]
    smooth = ndimage.uniform_filter(strength, 3)
    for share, reach in ((0.2, 1), (0.35, 1), (0.55, 1), (0.7, 1), (0.5, 5)):
        is_strong = smooth > share * smooth.max()
        bridged = ndimage.maximum_filter(is_strong, reach) if reach > 1 else is_strong
        labels, count = ndimage.label(bridged)
        labels *= is_strong
        mass = np.bincount(labels[is_strong], strength[is_strong] ** 2, count + 1)[1:]
        slices = ndimage.find_objects(labels)
        for rows, columns in (slices[n] for n in np.argsort(-mass, kind="stable")[:_PER_THRESHOLD]):
            found.append((columns.start, rows.start, columns.stop, rows.stop))
    return np.array(found)


def _contents(maps: Floats, main: Floats, edges: Integers) -> list[np.ndarray]:
    """For each box: its merit, each map's mean inside it and around it, and the maps along each of its four sides."""
    table = np.zeros((len(maps), HEIGHT + 1, WIDTH + 1), np.float32)
    table[:, 1:, 1:] = maps.cumsum(1).cumsum(2)

    def summed(x1: Integers, y1: Integers, x2: Integers, y2: Integers) -> tuple[np.ndarray, np.ndarray]:
        x1, x2, y1, y2 = x1.clip(0, WIDTH), x2.clip(0, WIDTH), y1.clip(0, HEIGHT), y2.clip(0, HEIGHT)
        sums = table[:, y2, x2] - table[:, y1, x2] - table[:, y2, x1] + table[:, y1, x1]
        return sums, np.maximum((x2 - x1) * (y2 - y1), 1)

    x1, y1, x2, y2 = edges.T
    dx, dy = 2 + (x2 - x1) // 3, 2 + (y2 - y1) // 3
    (inside, area), (wider, wider_area) = summed(x1, y1, x2, y2), summed(x1 - dx, y1 - dy, x2 + dx, y2 + dy)
    mean, around = inside / area, (wider - inside) / np.maximum(wider_area - area, 1)
    off_centre = np.hypot((x1 + x2) / WIDTH - 1, (y1 + y2) / HEIGHT - 1)
    merit = (mean[0] - around[0]).clip(0) * np.minimum(area, 1500) ** 0.35 * (1 - 0.4 * off_centre)
    strips = (x1 - dx, y1, x1, y2), (x1, y1 - dy, x2, y1), (x2, y1, x2 + dx, y2), (x1, y2, x2, y2 + dy)
    sides = [row for strip in strips for row in (np.divide(*summed(*strip)) / (mean + 0.01))[[0, -6, -3, -1]]]
    return [merit, inside[0] / (main.sum() + 1e-6), *(mean - around), *mean, *(around / (mean + 0.01)), *sides]


def _shapes(boxes: Floats) -> list[np.ndarray]:
    """For each box: its place, its size and proportions, and how many other boxes agree with it."""
    x1, y1, x2, y2 = boxes.T
    size, shape = np.sqrt((x2 - x1) * (y2 - y1)), np.log((x2 - x1) / (y2 - y1))
    border = np.minimum(np.minimum(x1, y1), 1 - np.maximum(x2, y2))
    agreeing = (overlaps(boxes, boxes) >= HIT).sum(1)
    return [np.abs(x1 + x2 - 1), y1 + y2, y2 - y1, x2 - x1, size, shape, border, agreeing]


def _sampled(picture: np.ndarray, boxes: Floats) -> np.ndarray:
    """The values on a grid within each box. The picture's last two axes are its rows and columns."""
    steps = (np.arange(_GRID) + 0.5) / _GRID
    x1, y1, x2, y2 = (boxes * _SCALE).T[..., None]
    columns, rows = (x1 + steps * (x2 - x1)).astype(int), (y1 + steps * (y2 - y1)).astype(int)
    return picture[..., rows[:, :, None], columns[:, None, :]]


def _lighting(rgb: Pixels, boxes: Floats) -> list[np.ndarray]:
    """For each box: the way (x, y) that its shadow falls, how much lighter its right half is, and how light it is."""
    light = np.log(rgb.max(-1) + np.float32(10))
    inside = _sampled(light, boxes)
    x1, _, x2, y2 = boxes.T
    reach = np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(1))
    foot = np.array([x1 - 0.7 * reach, y2 - 0.75 * reach, x2 + 0.7 * reach, y2 + 0.35 * reach]).T
    ground = _sampled(light, foot.clip(0, 0.999))
    steps = np.linspace(-1, 1, _GRID)
    is_ground = (np.abs(steps) > 0.45) | (steps[:, None] > 0.4)
    shade = (np.median(ground, (1, 2), keepdims=True) - ground - 0.15).clip(0, 0.4) * is_ground
    way = np.array([(shade * steps).sum((1, 2)), (shade * steps[:, None]).sum((1, 2))])
    sideways, lightness = (inside * steps).mean((1, 2)), inside.mean((1, 2)) - np.median(light[::4, ::4])
    return [*way / (np.hypot(*way) + 0.5), sideways, lightness]


def _likeness(palette: Palette, rgb: Pixels, bins: Integers, boxes: Floats) -> list[np.ndarray]:
    """For each box, how like the reference's box it is: in proportions, in pattern, and in its mix of colours."""
    x1, y1, x2, y2 = palette.box
    shape = np.log((boxes[:, 2] - boxes[:, 0]) / (boxes[:, 3] - boxes[:, 1]) * (y2 - y1) / (x2 - x1))
    seen = _sampled(np.moveaxis(rgb, -1, 0), boxes).astype(np.float32)
    known = _sampled(np.moveaxis(palette.rgb, -1, 0), np.array([palette.box], np.float32)).astype(np.float32)
    # An orbit keeps what is above what, and from the opposite side much is mirrored.
    rows = _correlation(seen.mean(-1, keepdims=True), known.mean(-1, keepdims=True))
    same, mirrored = _correlation(seen, known), _correlation(seen, known[..., ::-1])
    mixes = []
    for own, sampled in zip(palette.own, _sampled(bins, boxes).reshape(len(bins), len(boxes), -1), strict=True):
        places = sampled + BINS * np.arange(len(boxes))[:, None]
        counts = np.bincount(places.ravel())[places]
        mixes.append(np.sqrt(own[sampled] / counts).sum(1) / _GRID)  # the Bhattacharyya coefficient
    return [shape, rows, same, mirrored, *mixes]


def _correlation(seen: Floats, known: Floats) -> Floats:
    """The correlation of each patch with one known patch. The axes are channel, patch, row and column."""
    a, b = (patches - patches.mean((2, 3), keepdims=True) for patches in (seen, known))
    return np.asarray((a * b).sum((0, 2, 3)) / np.sqrt((a * a).sum((0, 2, 3)) * (b * b).sum() + 1))


def _shift(before: Pixels, after: Pixels) -> tuple[float, float]:
    """How far sideways the upper half of one picture must move to fit the other's best, and how well it then fits."""
    first, second = (np.log(rgb[: HEIGHT // 2].mean(0) + 10) for rgb in (before, after))
    first, second = first - first.mean(0), second - second.mean(0)
    fits = np.sum([np.correlate(a, b, "full") for a, b in zip(second.T, first.T, strict=True)], axis=0)
    return float(fits.argmax() / WIDTH - 1), float(fits.max() / np.sqrt((first**2).sum() * (second**2).sum() + 1e-6))
