"""The one record that every flight log is read into, and the checks that all formats share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from pyproj import Proj

from dualcog_sim.geometry import Array, wrapped_deg
from dualcog_tasks.data.answer import Interval
from dualcog_tasks.errors import InputError

MAX_HOURS = 12
LONGEST_GAP_S = 2.5
_METRES_PER_DEGREE = 111_200
_COARSE_M = 2
_LATE_S = 1  # a sample that is written later than this shows that the clock began again


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """Where a drone was, and when. Only `origin` tells where on Earth that is, so it never goes into a dataset."""

    times_s: Array  # rising; on the video's clock if `has_video_clock`, and else from the log's first record
    positions_m: Array  # east, north and up from the first position; up is NaN if the log has no heights
    resolution_m: float  # the step in which the log writes horizontal positions
    origin: tuple[float, float] | None = field(default=None, repr=False)  # latitude and longitude of the first position
    logged_yaw_deg: Array | None = None  # counterclockwise from east; it can be far off, so no label may rest on it
    logged_pitch_deg: Array | None = None  # of the gimbal; negative looks down
    recordings: tuple[Interval, ...] | None = None  # when the video ran, if the log says
    has_video_clock: bool = False
    notes: tuple[str, ...] = ()  # sentences for the user, with no position in them

    @property
    def has_heights(self) -> bool:
        return not np.isnan(self.positions_m[0, 2])


@dataclass(frozen=True, slots=True, eq=False)
class LogColumns:
    """A log's values as a reader found them, one for each record. NaN stands for a value that is missing."""

    times_s: Array
    places: Array  # longitude and latitude if `in_degrees`, and else metres east and north; then the height in metres
    in_degrees: bool = True
    reference: tuple[float, float] | None = None  # the latitude and longitude from which metres are counted
    headings_deg: Array | None = None  # clockwise from north
    pitches_deg: Array | None = None
    is_recording: Array | None = None
    has_video_clock: bool = False
    notes: Sequence[str] = ()


def track_of(log: LogColumns) -> Track:
    """Return the track of the records that have a fix, or raise `InputError` if there is none."""
    times_s = log.times_s if log.has_video_clock else log.times_s - log.times_s[0]
    _check_clock(times_s)
    rows, notes = _usable_rows(log, times_s)
    flat, origin = log.places[rows, :2], log.reference
    resolution_m = _step(flat) * (_METRES_PER_DEGREE if log.in_degrees else 1)
    if log.in_degrees:
        origin = float(flat[0, 1]), float(flat[0, 0])
        flat = np.column_stack(_map_around(origin)(*flat.T))
    elif origin:
        origin = _map_around(origin)(float(flat[0, 0]), float(flat[0, 1]), inverse=True)[::-1]
    if resolution_m >= _COARSE_M:
        notes.append(f"Its positions come in steps of {resolution_m:.0f} m, which hides small manoeuvres.")
    if gaps := int((np.diff(times_s[rows]) > LONGEST_GAP_S).sum()):
        notes.append(f"Gaps of over {LONGEST_GAP_S} s, across which nothing is named: {gaps}.")
    points = np.column_stack([flat, log.places[rows, 2]])
    headings, pitches = (
        None if angles is None or np.isnan(angles[rows]).all() else angles[rows]
        for angles in (log.headings_deg, log.pitches_deg)
    )
    yaws = None if headings is None else wrapped_deg(90 - headings)
    recordings = None if log.is_recording is None else _intervals(times_s, log.is_recording)
    facts = recordings, log.has_video_clock, (*log.notes, *notes)
    return Track(times_s[rows], points - points[0], resolution_m, origin, yaws, pitches, *facts)


def _check_clock(times_s: Array) -> None:
    latest = np.maximum.accumulate(times_s)
    if (late := np.flatnonzero(latest - times_s > _LATE_S)).size:
        jump = f"from {latest[late[0]]:g} s to {times_s[late[0]]:g} s at record {late[0] + 1}"
        raise InputError(f"its time runs backwards, {jump}; give each flight its own file, in the order of time")
    if not latest[-1] - times_s[0] <= MAX_HOURS * 3600:
        raise InputError(f"lasts longer than the limit of {MAX_HOURS} hours for a flight log; check the unit of time")


def _usable_rows(log: LogColumns, times_s: Array) -> tuple[Array, list[str]]:
    """Return the numbers of the records that have a fix and a new time, and notes on the others."""
    flat, has_height, notes = log.places[:, :2], np.isfinite(log.places[:, 2]), []
    usable = np.asarray(np.isfinite(flat).all(1) & (flat.any(1) | (not log.in_degrees)))  # 0, 0 stands for no fix
    if log.in_degrees and (outside := np.flatnonzero(usable & (abs(flat) > (180, 90)).any(1))).size:
        raise InputError(f"record {outside[0] + 1} is not on Earth; give latitude and longitude in decimal degrees")
    if not usable.any():
        raise InputError(f"has no GPS fix in any of its {len(usable):,} records")
    if not usable.all():
        notes.append(f"Records without a fix were left out: {(~usable).sum():,} of {len(usable):,}.")
    if not (usable & has_height).any():
        notes.append("It has no heights.")
    elif lacking := int((usable & ~has_height).sum()):
        notes.append(f"Records without a height, or with one from another zero, were left out: {lacking:,}.")
        usable &= has_height
    rows = np.flatnonzero(usable)
    rows = rows[np.diff(np.maximum.accumulate(times_s[rows]), prepend=-np.inf) > 0]
    if len(rows) < 2:
        raise InputError("has a position at only one moment; it may be cut off")
    return rows, notes


def _step(values: Array) -> float:
    """The value of the last decimal that is in use."""
    decimals = (count for count in range(9) if np.allclose(values, values.round(count), rtol=0, atol=1e-11))
    return float(10.0 ** -next(decimals, 9))


def _map_around(origin: tuple[float, float]) -> Proj:
    return Proj(proj="aeqd", lat_0=origin[0], lon_0=origin[1], ellps="WGS84")


def _intervals(times_s: Array, flags: Array) -> tuple[Interval, ...]:
    """The times from each record at which the flag comes on to the one at which it is off again."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).clip(max=len(flags) - 1)
    return tuple((start, end) for start, end in times_s[edges].round(3).reshape(-1, 2).tolist())
