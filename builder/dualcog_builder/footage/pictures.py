"""What a photo's file says about itself: its size, its turn, its lens and where it was taken."""

import hashlib
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from dualcog_sim.geometry import Point, as_point
from dualcog_tasks._io.documents import located
from dualcog_tasks._io.limits import MAX_IMAGE_BYTES, MAX_PIXELS
from dualcog_tasks._io.parallel import map_with_progress
from dualcog_tasks.errors import InputError, Problems

MIN_SIDE_PX = 64
_QUARTERS = {6: 1, 3: 2, 8: 3}  # by EXIF orientation
_FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
_UNIT_MM = {2: 25.4, 3: 10.0, 4: 1.0}
_MOST_PROBLEMS = 10

Fix = tuple[float, float, float]
"""Latitude and longitude in degrees, and a height in metres, which is NaN if it is not known."""


@dataclass(frozen=True, slots=True)
class Picture:
    """A photo or a video's frame, before it has a pose."""

    name: str
    path: Path
    digest: str
    width: int
    height: int
    quarters: int = 0  # clockwise turns that make its pixels upright
    other_quarters: int = 0  # those that make them the pixels that another program may have read
    device: str = ""  # pictures with the same device, size and focal length share a lens
    focal_px: float | None = None
    position_m: Point | None = None  # east, north and up from any origin; up may be NaN


def read_pictures(paths: Mapping[str, Path]) -> list[Picture]:
    """Read the headers of these files, by name. GPS positions become metres from the middle of them all."""
    problems = Problems()
    with warnings.catch_warnings(action="ignore"):  # Pillow warns of odd EXIF, and of sizes that are refused here
        read = map_with_progress(lambda name: _read(name, paths[name]), paths, "Reading photos", problems)
    if problems:
        more = [f"and {len(problems) - _MOST_PROBLEMS} more photos"] if len(problems) > _MOST_PROBLEMS else []
        raise InputError(*problems[:_MOST_PROBLEMS], *more)
    fixes = {name: fix for name, (_, fix) in read.items() if fix}
    positions = dict(zip(fixes, _in_metres(list(fixes.values())), strict=True))
    return [replace(picture, position_m=positions.get(name)) for name, (picture, _) in read.items()]


def _read(name: str, path: Path) -> tuple[Picture, Fix | None]:
    with located(path):
        try:
            if path.stat().st_size > MAX_IMAGE_BYTES:
                raise InputError(f"is over the limit of {MAX_IMAGE_BYTES / 1e6:g} MB for a photo")
            with Image.open(path) as image:
                (width, height), is_tiff, tags = image.size, image.format == "TIFF", _tags(image)
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except Image.DecompressionBombError:
            width, height = MAX_PIXELS, MAX_PIXELS
        except (OSError, ValueError, SyntaxError) as error:
            cause = getattr(error, "strerror", None) or "it is empty, damaged or of another format"
            raise InputError(f"cannot be read as a photo ({cause}); copy it again, or remove it") from error
        if width * height > MAX_PIXELS:
            raise InputError(f"is over the limit of {MAX_PIXELS:,} pixels; reduce the photos, and keep their EXIF")
        if min(width, height) < MIN_SIDE_PX:
            raise InputError(f"has only {width} x {height} pixels; remove it")
    main, gps = tags
    turn = _QUARTERS.get(main.get(Base.Orientation, 1), 0)
    quarters = (0, -turn % 4) if is_tiff else (turn, turn)  # Pillow turns a TIFF as it reads it
    device = " ".join(str(main.get(tag, "")) for tag in (Base.Make, Base.Model, Base.FocalLength)).strip()
    return Picture(name, path, digest, width, height, *quarters, device, _focal_px(main, width, height)), _fix(gps)


def _tags(image: Image.Image) -> tuple[dict[int, Any], dict[int, Any]]:
    """The photo's own EXIF tags and its GPS tags. Damaged EXIF counts as none."""
    try:
        exif = image.getexif()
        return {**exif, **exif.get_ifd(IFD.Exif)}, exif.get_ifd(IFD.GPSInfo)
    except (OSError, ValueError, SyntaxError, TypeError, KeyError):
        return {}, {}


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, ZeroDivisionError):
        return math.nan


def _focal_px(tags: Mapping[int, Any], width: int, height: int) -> float | None:
    """The focal length that EXIF gives, at the file's size. Its own sizes may be those of a larger original."""
    long_px, original_px = max(width, height), max(_number(tags.get(tag)) for tag in (0xA002, 0xA003))
    per_mm = _number(tags.get(Base.FocalPlaneXResolution)) / _UNIT_MM.get(tags.get(0xA210, 2), math.nan)
    by_sensor = _number(tags.get(Base.FocalLength)) * per_mm * long_px / (original_px or math.nan)
    # The equivalent length refers to the sensor's diagonal. A 16:9 picture is a 4:3 sensor without top and bottom.
    diagonal_px = math.hypot(width, height) if long_px < 1.6 * min(width, height) else 1.25 * long_px
    by_equivalent = _number(tags.get(Base.FocalLengthIn35mmFilm)) * diagonal_px / _FULL_FRAME_DIAGONAL_MM
    return next((focal for focal in (by_equivalent, by_sensor) if 0.2 < focal / long_px < 20), None)


def _fix(gps: Mapping[int, Any]) -> Fix | None:
    def degrees(tag: int, side_tag: int, negative: str) -> float:
        parts = value if isinstance(value := gps.get(tag), tuple) and value else (value,)
        angle = sum(_number(part) / 60**place for place, part in enumerate(parts))
        return -abs(angle) if str(gps.get(side_tag, "")).upper().startswith(negative) else angle

    latitude = degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef, "S")
    longitude = degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef, "W")
    if not (abs(latitude) <= 90 and abs(longitude) <= 360 and (latitude or longitude)):  # 0, 0 means no fix
        return None
    sign = -1 if gps.get(GPS.GPSAltitudeRef) in (1, b"\x01") else 1
    return latitude, longitude, sign * _number(gps.get(GPS.GPSAltitude))


def _in_metres(fixes: Sequence[Fix]) -> list[Point]:
    from pyproj import Proj

    if not fixes:
        return []
    latitudes, longitudes, heights = np.array(fixes).T
    middle = np.lexsort((longitudes, latitudes))[len(fixes) // 2]
    flat = Proj(proj="aeqd", lat_0=latitudes[middle], lon_0=longitudes[middle], ellps="WGS84")
    return [as_point(row) for row in np.column_stack([*flat(longitudes, latitudes), heights])]
