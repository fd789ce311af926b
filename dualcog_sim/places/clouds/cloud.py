"""The point cloud that every format is read into, and the one place where it is cropped, thinned and scaled."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from dualcog_sim.geometry import Array, Point, as_point
from dualcog_sim.places.source import MAX_CLOUD_KM2, MAX_POINTS, MAX_WIDTH_M, UPRIGHT, Crop, Source, crop_advice

BATCH = 1_000_000
GROUND, VEGETATION, BUILDING, WATER, BRIDGE, NOISE = (2, 8, 10, 11), (3, 4, 5), 6, 9, (17, 26), (7, 18)
"""The ASPRS classes. 26 is the Dutch survey's, for bridges and other civil works."""
_LEAST_POINTS = 100

Columns = dict[str, Array]
"""`positions`, and any of `classes`, `instances`, `colours` and `intensity`."""


@dataclass(frozen=True, slots=True)
class Cloud:
    """A point cloud in metres, as arrays with one row per point."""

    origin: Point
    positions: Array  # in metres from the origin, and never negative
    classes: Array
    named: bool  # the classes are those of ASPRS
    instances: Array | None = None
    colours: Array | None = None  # uint8
    intensity: Array | None = None
    notes: list[str] = field(default_factory=list)

    def of_class(self, codes: int | tuple[int, ...]) -> Array:
        """A mask of the points in these ASPRS classes. It is all false if the file's classes are not ASPRS's."""
        return np.isin(self.classes, codes) & self.named


def check_count(source: Source, count: float, bounds: Crop | None = None) -> None:
    """Refuse a cloud that has too many points even when thinned. `count` is the number before thinning."""
    if count / source.thin > MAX_POINTS:
        crop = crop_advice(*bounds, 0.9 * MAX_POINTS / count) if bounds else "--crop=WEST,SOUTH,EAST,NORTH"
        raise source.error(
            f"{count:,.0f} points are over the limit of {MAX_POINTS:,}. Keep a part with {crop}, or thin them with "
            f"--thin {math.ceil(count / MAX_POINTS)}"
        )


def _check_area(source: Source, bounds: Crop, unit_m: float) -> None:
    """Refuse a cloud that covers too much ground, and suggest a crop."""
    width_m, depth_m = (bounds[2] - bounds[0]) * unit_m, (bounds[3] - bounds[1]) * unit_m
    share = min(MAX_CLOUD_KM2 * 1e6 / max(width_m * depth_m, 1), (MAX_WIDTH_M / max(width_m, depth_m, 1)) ** 2)
    if share < 1:
        raise source.error(
            f"it covers {width_m:,.0f} by {depth_m:,.0f} m, over the limit of {MAX_CLOUD_KM2} km2. Keep a part with "
            f"{crop_advice(*bounds, share / 4)}, or if it is not in metres, pass --units"
        )


def gather_cloud(source: Source, batches: Iterable[Columns], units_m: Point, *, named: bool, notes: list[str]) -> Cloud:
    """Crop, thin and join batches of points into a `Cloud`, checking the limits as they arrive."""
    kept: list[Columns] = []
    count = 0
    for batch in batches:
        if source.up and source.up != "z":
            batch["positions"] = batch["positions"] @ np.array(UPRIGHT[source.up], float)
        rows = np.flatnonzero(_is_wanted(batch, source.crop, named))
        check_count(source, count + len(rows))
        kept.append({name: column[rows[-count % source.thin :: source.thin]] for name, column in batch.items()})
        count += len(rows)
    if count // source.thin < _LEAST_POINTS:
        advice = "--crop is west,south,east,north in the file's own coordinates" if source.crop else "export it again"
        raise source.error(f"only {count // source.thin} usable points{' inside --crop' * bool(source.crop)}; {advice}")
    names = set.intersection(*map(set, kept))
    columns = {name: np.concatenate([batch.pop(name) for batch in kept]) for name in names}
    positions = columns["positions"]
    low, high = (np.array([end(positions[:, axis]) for axis in range(3)]) for end in (np.min, np.max))
    _check_area(source, (low[0], low[1], high[0], high[1]), units_m[0])
    if (high[2] - low[2]) * units_m[2] > MAX_WIDTH_M:
        raise source.error(f"its heights run from {low[2]:.6g} to {high[2]:.6g}; remove stray points, or pass --units")
    origin = np.floor(low * units_m)
    positions *= units_m
    positions -= origin
    classes = columns.get("classes", np.zeros(len(positions), np.uint8))
    colours, intensity = _eight_bit(columns.get("colours")), columns.get("intensity")
    return Cloud(as_point(origin), positions, classes, named, columns.get("instances"), colours, intensity, notes)


def _is_wanted(batch: Columns, crop: Crop | None, named: bool) -> Array:
    """A mask of the points that are finite, are not classed as noise, and lie inside the crop."""
    x, y, z = batch["positions"].T
    wanted = np.isfinite(x + y + z)
    if named and "classes" in batch:
        wanted &= ~np.isin(batch["classes"], NOISE)
    if crop:
        wanted &= (crop[0] <= x) & (x <= crop[2]) & (crop[1] <= y) & (y <= crop[3])
    return np.asarray(wanted)


def _eight_bit(colours: Array | None) -> Array | None:
    """Convert colours to uint8. Return None if they are missing, mostly black, or all the same."""
    if colours is None:
        return None
    sample = colours[:: max(1, len(colours) // 100_000)]
    if (sample.max(1) == 0).mean() > 0.5 or (sample == sample[0]).all():
        return None
    top = colours.max()
    if top > 255 and colours.dtype == np.uint16:
        return np.asarray(colours >> 8, np.uint8)
    return np.asarray(colours * (255 if top <= 1 else 1 / 257 if top > 255 else 1), np.uint8)
