"""The units of a LAS file, which its header gives as WKT or as GeoTIFF keys."""

import re
from contextlib import suppress
from pathlib import Path

import laspy
import numpy as np
import pyproj
from laspy.vlrs.known import GeoDoubleParamsVlr, GeoKeyDirectoryVlr, WktCoordinateSystemVlr

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.places.projections import MapUnits, height_unit_m, map_units, not_flat

_MODEL, _LEVEL_UNIT, _LEVEL_UNIT_SIZE, _HEIGHT_SYSTEM, _HEIGHT_UNIT = 1024, 3076, 3077, 4096, 4099  # GeoTIFF's keys
_GEOGRAPHIC, _GEOCENTRIC, _USER_DEFINED = 2, 3, 32767  # and their values
_DOUBLES = 34736  # the record that holds the values that are not whole
# Many surveys put their vertical system inside the projected one, where PROJ skips it.
_WKT_HEIGHT_UNIT = re.compile(r'VERT_?CS\[.*?UNIT\["[^"]*",\s*(\d+\.?\d*)', re.DOTALL)
_REMEDY = "pdal translate IN OUT reprojection --filters.reprojection.out_srs=EPSG:<UTM zone>"


def las_units(path: Path, header: laspy.LasHeader, box: Array) -> MapUnits | None:
    """The file's units, or None if its header does not say. `box` is the lowest and highest corner of its points."""
    records = [*header.vlrs, *(header.evlrs or ())]
    wkt = "".join(record.string for record in records if isinstance(record, WktCoordinateSystemVlr)).strip("'\" ")
    keys = {} if wkt and header.global_encoding.wkt else _geo_keys(records)
    level_m = keys.get(_LEVEL_UNIT_SIZE) or _unit_m(path, keys.get(_LEVEL_UNIT))
    # Surveys in feet often name the metric system of their datum, and correct it with the unit's key.
    height_m = _unit_m(path, keys.get(_HEIGHT_UNIT)) or _system_height_m(path, keys.get(_HEIGHT_SYSTEM))
    height_m = float(stated[1]) if (stated := _WKT_HEIGHT_UNIT.search(wkt)) else height_m
    try:
        crs = header.parse_crs()
    except pyproj.exceptions.CRSError as error:
        if not level_m and (wkt or keys):
            raise SceneError(f"{path}: its coordinate system is not a known one; pass --units") from error
        crs = None
    if crs is not None and not crs.is_geographic and len(crs.axis_info) > 1:
        return map_units(path, crs, tuple(box.mean(0)[:2]), remedy=_REMEDY, level_m=level_m, height_m=height_m)
    # A map of the user's own names only the geographic system that it is based on, so the numbers must decide.
    in_degrees = np.abs(box[:, :2]).max() <= 360 and np.ptp(box[:, :2], axis=0).max() < 1
    if keys.get(_MODEL) == _GEOCENTRIC or (in_degrees and (crs is not None or keys.get(_MODEL) == _GEOGRAPHIC)):
        raise not_flat(path, "by its GeoTIFF keys" if crs is None else crs.name, _REMEDY)
    height_m = height_m or (None if crs is None else height_unit_m(path, crs))
    if not level_m and height_m not in (None, 1):
        raise SceneError(f"{path}: its heights are in units of {height_m:.4g} m, but x and y have none; pass --units")
    return MapUnits(level_m, height_m or level_m) if level_m else None


def _geo_keys(records: list[laspy.VLR]) -> dict[int, float]:
    """The values of the numeric GeoTIFF keys among a header's records."""
    doubles = [double.value for r in records if isinstance(r, GeoDoubleParamsVlr) for double in r.doubles]
    keys = [key for record in records if isinstance(record, GeoKeyDirectoryVlr) for key in record.geo_keys]
    return {key.id: key.value_offset for key in keys if not key.tiff_tag_location} | {
        key.id: doubles[key.value_offset]
        for key in keys
        if key.tiff_tag_location == _DOUBLES and key.value_offset < len(doubles)
    }


def _unit_m(path: Path, code: float | None) -> float | None:
    """Metres in the unit that has this EPSG code, or None if the code is left undefined."""
    if not code or code == _USER_DEFINED:
        return None
    for unit in pyproj.get_units_map("EPSG", "linear", allow_deprecated=True).values():
        if unit.code == str(code):
            return unit.conv_factor
    raise SceneError(f"{path}: its header gives {code} as a unit, which is no EPSG unit of length; pass --units")


def _system_height_m(path: Path, code: float | None) -> float | None:
    """Metres per unit of the vertical system with this EPSG code. Older files give a datum's code, which has none."""
    with suppress(pyproj.exceptions.CRSError):
        return height_unit_m(path, pyproj.CRS.from_epsg(int(code))) if code else None
    return None
