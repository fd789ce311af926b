"""The units of length that a map's coordinate system implies."""

import math
from pathlib import Path
from typing import NamedTuple

import pyproj

from dualcog_sim.errors import SceneError

_SCALED = ("merc", "webmerc", "stere")  # PROJ's names for the maps that keep shapes, but not sizes
_MOST_STRETCH, _MOST_SKEW = 0.02, 0.05


class MapUnits(NamedTuple):
    """Metres on the ground for one unit of a file, along the map and upwards."""

    level_m: float
    height_m: float


def map_units(
    path: Path,
    crs: pyproj.CRS,
    middle: tuple[float, float],
    *,
    remedy: str,
    level_m: float | None = None,
    height_m: float | None = None,
) -> MapUnits:
    """The units of a file in this system, near the point `middle`. Refuse a system that is no flat, true map.

    `level_m` and `height_m` are units that the file states apart from its system. `remedy` is a command that
    reprojects the file.
    """
    if crs.is_geographic or crs.is_geocentric or (crs.is_vertical and not crs.is_compound):
        raise not_flat(path, crs.name, remedy)
    own_m = crs.axis_info[0].unit_conversion_factor
    level_m = level_m or own_m
    x, y = (value * level_m / own_m for value in middle)
    if not (stretch := _stretch(crs, x, y)):
        raise SceneError(f"{path}: its map ({crs.name}) distorts shapes here; reproject it, as with `{remedy}`")
    return MapUnits(level_m / stretch, height_unit_m(path, crs) or height_m or level_m)


def height_unit_m(path: Path, crs: pyproj.CRS) -> float | None:
    """Metres per unit of the system's vertical axis, or None if it has none. Refuse one that measures depth."""
    if any(axis.direction == "down" for axis in crs.axis_info):
        raise SceneError(f"{path}: its coordinates ({crs.name}) are depths; export it with heights")
    return next((axis.unit_conversion_factor for axis in crs.axis_info if axis.direction == "up"), None)


def not_flat(path: Path, name: str, remedy: str) -> SceneError:
    """The error for coordinates that are degrees, or are measured from the centre of the earth."""
    return SceneError(f"{path}: its coordinates ({name}) are not those of a flat map; reproject it, as with `{remedy}`")


def _stretch(crs: pyproj.CRS, x: float, y: float) -> float | None:
    """The factor by which the map enlarges lengths here (Mercator: 1.5 at 48 degrees). None if it bends shapes."""
    if not crs.is_projected:
        return 1
    try:
        projection = pyproj.Proj(crs.to_2d())
        factors = projection.get_factors(*projection(x, y, inverse=True))
    except pyproj.exceptions.ProjError:
        return 1
    if not math.isfinite(stretch := float(factors.meridional_scale)):
        return 1
    if projection.name in _SCALED:
        return stretch if abs(stretch - 1) > _MOST_STRETCH else 1
    return None if factors.tissot_semimajor > (1 + _MOST_SKEW) * factors.tissot_semiminor else 1
