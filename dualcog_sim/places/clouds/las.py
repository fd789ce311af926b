"""LAS and LAZ tiles, and the units that their coordinate system implies."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import laspy
import numpy as np
import pyproj

from dualcog_sim.errors import SceneError
from dualcog_sim.places.clouds.cloud import BATCH, Cloud, Columns, check_area, check_count, gather_cloud
from dualcog_sim.places.source import UNITS_M, Crop, Source, reporting_damage

_LEVEL_UNIT_KEY, _HEIGHT_UNIT_KEY = 3076, 4099  # of GeoTIFF
_UNIT_CODES = {9001: UNITS_M["m"], 9002: UNITS_M["ft"], 9003: UNITS_M["us-ft"]}


def read_las(source: Source, files: Sequence[Path]) -> Cloud:
    """Read LAS or LAZ tiles as one cloud. The limits are first checked from the headers, before any point is read."""
    headers = {path: _header(path) for path in files}
    whole = _joined([_bounds(header) for header in headers.values()])
    shares = {path: _share_inside(_bounds(header), source.crop) for path, header in headers.items()}
    if not (tiles := {path: header for path, header in headers.items() if shares[path] and header.point_count}):
        extent = ",".join(f"{value:.0f}" for value in whole)
        raise source.error(f"--crop lies outside it; it covers {extent}" if source.crop else "it holds no points")
    bounds = _overlap(whole, source.crop)
    check_count(source, sum(header.point_count * shares[path] for path, header in tiles.items()), bounds)
    known = None if source.unit_m else _common_units_m(source, tiles)
    level_m, height_m = known or (source.unit_m or 1.0,) * 2
    check_area(source, bounds, level_m)
    batches = (batch for path in tiles for batch in _batches(path))
    return gather_cloud(
        source, batches, (level_m, level_m, height_m), named=True, notes=[source.scale_note(known and level_m)]
    )


def _header(path: Path) -> laspy.LasHeader:
    with reporting_damage(path, "LAS file"), laspy.open(path) as reader:
        return reader.header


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


def _common_units_m(source: Source, tiles: dict[Path, laspy.LasHeader]) -> tuple[float, float] | None:
    """The units of the tiles that name any, as `_units_m` gives them. Refuse tiles that disagree."""
    known = {path: units for path, header in tiles.items() if (units := _units_m(path, header))}
    first = next(iter(known), None)
    for path, units in known.items():
        if first and not np.allclose(units, known[first], 0.01):
            raise source.error(f"{first.name} and {path.name} have different units; make each its own SCENE")
    return known[first] if first else None


def _units_m(path: Path, header: laspy.LasHeader) -> tuple[float, float] | None:
    """Metres per horizontal unit and per vertical unit, or None if the header does not say."""
    directories = header.vlrs.get("GeoKeyDirectoryVlr")
    keys = {key.id: _UNIT_CODES.get(key.value_offset) for directory in directories for key in directory.geo_keys}
    try:
        crs = header.parse_crs()
    except pyproj.exceptions.CRSError:
        crs = None
    in_degrees = np.abs([*header.mins[:2], *header.maxs[:2]]).max() <= 360 and (header.maxs - header.mins)[:2].max() < 1
    if crs is not None and (crs.is_geocentric or (crs.is_geographic and in_degrees)):
        raise SceneError(
            f"{path}: its coordinates ({crs.name}) are not those of a flat map; reproject it, as with "
            "`pdal translate IN OUT reprojection --filters.reprojection.out_srs=EPSG:<UTM zone>`"
        )
    axes = [] if crs is None or crs.is_geographic else [axis.unit_conversion_factor for axis in crs.axis_info]
    if not (level_m := keys.get(_LEVEL_UNIT_KEY) or next(iter(axes), None)):
        return None
    height_m = axes[2] if len(axes) > 2 else keys.get(_HEIGHT_UNIT_KEY) or level_m
    return level_m / (_stretch(crs, header) if axes and crs.is_projected else 1), height_m


def _stretch(crs: pyproj.CRS, header: laspy.LasHeader) -> float:
    """The factor by which a Mercator map enlarges lengths here (1.5 at 48 degrees), or 1 for other maps."""
    try:
        projection = pyproj.Proj(crs.to_2d())
        x, y, _ = (header.mins + header.maxs) / 2
        place = projection(x, y, inverse=True)
        stretch = float(projection.get_factors(*place).meridional_scale)
    except pyproj.exceptions.ProjError:
        return 1
    return stretch if "Mercator" in crs.name and 1.02 < stretch < 10 else 1


def _bounds(header: laspy.LasHeader) -> Crop:
    return header.mins[0], header.mins[1], header.maxs[0], header.maxs[1]


def _joined(areas: Sequence[Crop]) -> Crop:
    west, south, east, north = zip(*areas, strict=True)
    return min(west), min(south), max(east), max(north)


def _overlap(area: Crop, crop: Crop | None) -> Crop:
    crop = crop or area
    return max(area[0], crop[0]), max(area[1], crop[1]), min(area[2], crop[2]), min(area[3], crop[3])


def _share_inside(area: Crop, crop: Crop | None) -> float:
    west, south, east, north = _overlap(area, crop)
    whole = (area[2] - area[0]) * (area[3] - area[1])
    return max(0, east - west) * max(0, north - south) / whole if whole > 0 else 1
