"""A scene's file, and what its user says about it. This module is light enough for the command line to import."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from dualcog_sim.errors import SceneError

Up = Literal["x", "y", "z", "-x", "-y", "-z"]
UPRIGHT: dict[Up, tuple[tuple[int, int, int], ...]] = {
    "x": ((0, 0, 1), (1, 0, 0), (0, 1, 0)),
    "y": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "z": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "-x": ((0, 0, -1), (1, 0, 0), (0, -1, 0)),
    "-y": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
    "-z": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
}
"""For each axis that may point up, the rotation by which a file's row vectors are multiplied to have z up."""
Crop = tuple[float, float, float, float]
"""West, south, east and north, in the file's own coordinates."""

UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "us-ft": 1200 / 3937}
SCAN_FORMAT = 1
MAX_POINTS = 30_000_000
MAX_CLOUD_KM2 = 4
MAX_TRIANGLES = 4_000_000
MAX_GAUSSIANS = 8_000_000
MAX_MESH_BYTES = 500_000_000
MAX_WIDTH_M = 20_000


@dataclass(frozen=True, slots=True)
class NamedLandmark:
    """An entry of a user's `landmarks.yaml`. It has a 3D box, or boxes in two or more photos, or both.

    A box in a photo is left, top, right and bottom as fractions of the stored pixels. It replaces the one that would
    be computed for that photo, and None leaves the photo out.
    """

    name: str
    description: str = ""
    category: str = ""
    centre_m: tuple[float, float, float] | None = None
    size_m: tuple[float, float, float] | None = None  # along its facing, across it, and up
    facing_deg: float | None = None  # counterclockwise from +x
    boxes: tuple[tuple[str, tuple[float, float, float, float] | None], ...] = ()  # by the photo's name
    front_in: str = ""  # a photo that shows its front; it outranks `facing_deg`


@dataclass(frozen=True, slots=True)
class FootageOptions:
    """What a user says about a footage folder."""

    flight_height_m: float | None = None  # above the ground; it gives the scale where there is no GPS
    segmenter: str | None = None  # a Segment Anything model that outlines the landmarks
    geometry: Path | None = None  # a cloud, mesh or splat of the same place, if it is not in the folder
    offset_m: tuple[float, float, float] = (0, 0, 0)  # added to the poses, it gives the geometry's coordinates
    is_paired: bool = False


@dataclass(frozen=True, slots=True)
class Source:
    """A scene's file or folder, with the options that say how to read it."""

    path: Path
    unit_m: float | None = None  # by default the file's own, or else a metre
    up: Up | None = None
    crop: Crop | None = None
    thin: int = 1  # one point in so many is kept
    simulated: bool = False  # a simulator takes the pictures, so nothing may be invented
    landmarks: tuple[NamedLandmark, ...] = ()  # if there are any, no others are looked for
    footage: FootageOptions = FootageOptions()

    def absolute(self) -> "Source":
        return replace(self, path=self.path.absolute())

    def error(self, problem: str) -> SceneError:
        """A `SceneError` that names the file, for the caller to raise."""
        return SceneError(f"{self.path}: {problem}")

    def scale_note(self, known_m: float | None = None, height_m: float | None = None) -> str:
        """A note on the units used, or "" if they are known to be metres. The arguments are the file's own."""
        if self.unit_m is None and known_m is None:
            return "The file names no unit, so metres were assumed."
        unit_m = self.unit_m or known_m or 1
        if height_m and not math.isclose(height_m, unit_m, rel_tol=1e-4):
            return f"One unit of the file is {unit_m:.4g} m on the ground, and {height_m:.4g} m in height."
        return "" if math.isclose(unit_m, 1) else f"One unit of the file is {unit_m:.4g} m."


def place_name(path: Path) -> str:
    """A scene's name: that of its file or folder, without suffixes or odd characters."""
    path = path.resolve().parent if path.name == "meta.json" else path.resolve()
    stem = (
        path.name if path.is_dir() else re.sub(r"(\.city|\.compressed|\.copc|\.semantic_lidar)?\.\w+$", "", path.name)
    )
    return re.sub(r"[^\w-]+", "-", stem).strip("-") or "scene"


def parse_units(units: str | None) -> float | None:
    """Parse `--units`, which is a unit's name or a number, into metres per unit."""
    if units is None or units.lower() in UNITS_M:
        return UNITS_M.get(str(units).lower())
    if not 0 < (unit_m := _number(units)) < math.inf:
        raise SceneError(f"--units {units}: give {', '.join(UNITS_M)}, or the number of metres in one unit")
    return unit_m


def parse_crop(text: str | None) -> Crop | None:
    """Parse `--crop`, which is `west,south,east,north`."""
    if text is None:
        return None
    ends = [_number(part) for part in text.split(",")]
    if len(ends) != 4 or not (ends[0] < ends[2] and ends[1] < ends[3]):
        raise SceneError(f"--crop {text}: give four numbers, west,south,east,north, with the smaller ones first")
    return ends[0], ends[1], ends[2], ends[3]


def parse_offset(text: str | None) -> tuple[float, float, float]:
    """Parse `--offset`, which is `x,y,z`."""
    parts = [_number(part) for part in (text or "0,0,0").split(",")]
    if len(parts) != 3 or not all(map(math.isfinite, parts)):
        raise SceneError(f"--offset {text}: give three numbers, x,y,z, in metres")
    return parts[0], parts[1], parts[2]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def crop_advice(west: float, south: float, east: float, north: float, share: float) -> str:
    """A `--crop` flag that keeps this share of the area, around its middle."""
    x, y, half = (west + east) / 2, (south + north) / 2, math.sqrt(share) / 2
    across, along = (east - west) * half, (north - south) * half
    return f"--crop={x - across:.0f},{y - along:.0f},{x + across:.0f},{y + along:.0f}"


@contextmanager
def reporting_damage(path: Path, form: str) -> Iterator[None]:
    """Report an exception as a `SceneError` that calls the file damaged.

    The catch is broad because the format libraries raise nearly every type of exception on a damaged file.
    """
    try:
        yield
    except (SceneError, PermissionError):
        raise
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise SceneError(f"{path}: truncated or damaged {form} ({cause}); copy or export it again") from error
