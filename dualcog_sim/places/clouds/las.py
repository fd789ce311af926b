"""LAS and LAZ tiles, read as one cloud."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import laspy
import numpy as np

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array, bounds_of
from dualcog_sim.places.clouds.cloud import BATCH, Cloud, Columns, check_count, gather_cloud
from dualcog_sim.places.clouds.las_units import las_units
from dualcog_sim.places.projections import MapUnits
from dualcog_sim.places.source import MAX_WIDTH_M, UPRIGHT, Crop, Source, reporting_damage

_SAMPLE = 1000  # points in a row
_MOST_PADDING = 4096  # bytes


def read_las(source: Source, files: Sequence[Path]) -> Cloud:
    """Read LAS or LAZ tiles as one cloud. The count is first checked from the headers, to spare a long wait."""
    if not (headers := {path: header for path in files if (header := _header(path)).point_count}):
        raise source.error("it holds no points")
    if not source.crop:
        stated = _area(bounds_of([np.array([header.mins, header.maxs]) for header in headers.values()]), source)
        check_count(source, sum(h.point_count for h in headers.values()), stated if stated[0] < stated[2] else None)
    boxes = {path: _box(path) for path in headers}
    whole = _area(bounds_of(list(boxes.values())), source)
    shares = {path: share for path, box in boxes.items() if (share := _share_inside(_area(box, source), source.crop))}
    if not shares:
        raise source.error(f"--crop lies outside it; it covers {','.join(f'{value:.0f}' for value in whole)}")
    check_count(source, sum(headers[path].point_count * shares[path] for path in shares), _overlap(whole, source.crop))
    known = None if source.unit_m else _common(source, {p: las_units(p, headers[p], boxes[p]) for p in shares})
    level_m, height_m = known or (source.unit_m or 1.0,) * 2
    batches = (batch for path in shares for batch in _batches(path))
    notes = [source.scale_note(*known or ())]
    return gather_cloud(source, batches, (level_m, level_m, height_m), named=True, notes=notes)


def _header(path: Path) -> laspy.LasHeader:
    """Read a tile's header. Refuse one that counts fewer points than the file holds, as when its writer was stopped."""
    with reporting_damage(path, "LAS file"), laspy.open(path) as reader:
        header = reader.header
    end = header.start_of_waveform_data_packet_record or header.start_of_first_evlr or path.stat().st_size
    spare = end - header.offset_to_point_data - header.point_count * header.point_format.size
    if spare > _MOST_PADDING and not (header.are_points_compressed and header.point_count):
        raise SceneError(f"{path}: its header counts {header.point_count:,} points, but it holds more; export it again")
    return header


def _box(path: Path) -> Array:
    """The lowest and highest corner of a tile: its header's, unless that is vast or misses a sampled point."""
    with reporting_damage(path, "LAS file"), laspy.open(path) as reader:
        header, samples = reader.header, []
        for start in np.unique(np.linspace(0, max(0, header.point_count - _SAMPLE), 3, dtype=int)).tolist():
            reader.seek(start)
            points = reader.read_points(_SAMPLE)
            samples.append(np.column_stack([points.x, points.y, points.z]))
    sample, slack = np.concatenate(samples), 2 * np.abs(header.scales)
    low, high = box = np.array([header.mins, header.maxs])
    if ((low - slack <= sample) & (sample <= high + slack)).all() and (high - low).max() < MAX_WIDTH_M:
        return box
    return bounds_of([bounds_of([batch["positions"]]) for batch in _batches(path)])


def _batches(path: Path) -> Iterator[Columns]:
    with reporting_damage(path, "LAS file"), laspy.open(path) as reader:
        names, count = set(reader.header.point_format.dimension_names), 0
        instance = next((name for name in sorted(names) if name.lower() in ("instance_id", "instance")), None)
        for points in reader.chunk_iterator(BATCH):
            count += len(points)
            batch = {
                "positions": np.column_stack([points.x, points.y, points.z]),
                "classes": np.where(np.asarray(points.withheld), 7, points.classification).astype(np.uint8),
                "intensity": np.array(points.intensity),
            }
            if "red" in names:
                batch["colours"] = np.column_stack([points.red, points.green, points.blue])
            if instance:
                batch["instances"] = np.array(points[instance], np.int64)
            yield batch
        if count != reader.header.point_count:
            raise EOFError(f"it ends after {count:,} of {reader.header.point_count:,} points")


def _common(source: Source, tiles: dict[Path, MapUnits | None]) -> MapUnits | None:
    """The units of the tiles that name any. Refuse tiles that disagree."""
    known = {path: units for path, units in tiles.items() if units}
    first = next(iter(known), None)
    for path, units in known.items():
        if first and not np.allclose(units, known[first], 0.01):
            raise source.error(f"{first.name} and {path.name} have different units; make each its own SCENE")
    return known[first] if first else None


def _area(box: Array, source: Source) -> Crop:
    """The ground that a box covers, as `--crop` would give it."""
    low, high = np.sort(box @ np.array(UPRIGHT[source.up or "z"]), axis=0)
    return low[0], low[1], high[0], high[1]


def _overlap(area: Crop, crop: Crop | None) -> Crop:
    crop = crop or area
    return max(area[0], crop[0]), max(area[1], crop[1]), min(area[2], crop[2]), min(area[3], crop[3])


def _share_inside(area: Crop, crop: Crop | None) -> float:
    west, south, east, north = _overlap(area, crop)
    whole = (area[2] - area[0]) * (area[3] - area[1])
    return max(0, east - west) * max(0, north - south) / whole if whole > 0 else 1
