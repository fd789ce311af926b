"""Read the logs of the PX4 and ArduPilot autopilots, through their makers' libraries."""

import io
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from dualcog_builder.tracks.track import LogColumns
from dualcog_sim.geometry import Array
from dualcog_tasks.errors import InputError, naming_errors

_FIX_3D = 3
_BODY = "Its headings are the aircraft's, and not the camera's."


def read_ulog(path: Path) -> LogColumns:
    """Return the positions that PX4's estimator held to be valid, without the jumps at which it reset itself."""
    from pyulog import ULog

    with _quietly("PX4"), path.open("rb") as file:
        log = ULog(file, ["vehicle_local_position", "vehicle_attitude"])
        topics = {topic.name: topic.data for topic in log.data_list if topic.multi_id == 0}
        if not (local := topics.get("vehicle_local_position")):
            raise InputError("has no position (vehicle_local_position); it may be cut off")
        times_s, valid = local["timestamp"] / 1e6, (local["xy_valid"] > 0) & (local["z_valid"] > 0)
        if not valid.any():
            raise InputError(f"has no fix: none of its {len(valid):,} records has a valid horizontal position")
        north, east, down = (
            local[axis] - _resets(local, counter, delta, valid)
            for axis, counter, delta in (("x", "xy", "xy[0]"), ("y", "xy", "xy[1]"), ("z", "z", "z"))
        )
        first, headings_deg = valid.argmax(), None
        reference = (
            (float(local["ref_lat"][first]), float(local["ref_lon"][first])) if local["xy_global"][first] else None
        )
        if attitude := topics.get("vehicle_attitude"):
            w, x, y, z = (attitude[f"q[{part}]"].astype(float) for part in range(4))
            yaws = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
            headings_deg = _angles_at(times_s, attitude["timestamp"] / 1e6, np.degrees(yaws))
    notes = [_BODY] * (headings_deg is not None) + ["Damaged parts of it were skipped."] * log.file_corruption
    notes += ["It is the log of a simulation."] * ("SITL" in str(log.msg_info_dict.get("ver_hw")))
    places = np.where(valid[:, None], np.column_stack([east, north, -down]), math.nan)
    return LogColumns(times_s, places, False, reference, headings_deg, notes=notes)


def _resets(local: dict[str, Array], counter: str, delta: str, valid: Array) -> Array:
    """The sum, at each record, of the jumps that the estimator made along one axis since its first valid position."""
    if (counts := local.get(f"{counter}_reset_counter")) is None:
        return np.zeros(len(valid))
    is_reset = (np.diff(counts, prepend=counts[0]) != 0) & (np.arange(len(valid)) > valid.argmax())
    return np.cumsum(np.where(is_reset, local[f"delta_{delta}"], 0), dtype=float)


def read_dataflash(path: Path, *, is_text: bool) -> LogColumns:
    """Return the positions of ArduPilot's estimator or, if the log has none, the first receiver's 3D fixes."""
    from pymavlink import DFReader

    records = defaultdict[str, list[dict[str, Any]]](list)
    with _quietly("ArduPilot"):
        with (DFReader.DFReader_text if is_text else DFReader.DFReader_binary)(str(path)) as log:
            while (message := log.recv_match(type=["GPS", "POS", "ATT"])) is not None:
                records[message.get_type()].append(message.to_dict())
        if not (rows := records["POS"] or [row for row in records["GPS"] if not row.get("I")]):
            raise InputError("has no position (no POS or GPS record); it may be cut off")
        times_s, headings_deg = _boot_times_s(rows), None
        # The old GPS record's RelAlt comes from the barometer, which is far steadier than the receiver's height.
        height = "RelAlt" if "RelAlt" in rows[0] else "Alt"
        places = np.array([(row["Lng"], row["Lat"], row[height]) for row in rows], float)
        places[[row.get("Status", _FIX_3D) < _FIX_3D for row in rows]] = math.nan
        if attitudes := records["ATT"]:
            headings_deg = _angles_at(times_s, _boot_times_s(attitudes), np.array([row["Yaw"] for row in attitudes]))
    return LogColumns(times_s, places, headings_deg=headings_deg, notes=[_BODY] * bool(attitudes))


def _boot_times_s(rows: list[dict[str, Any]]) -> Array:
    """The time since the autopilot started. In an old GPS record that is T, and TimeMS is the time of the week."""
    name = next(name for name in ("TimeUS", "T", "TimeMS") if name in rows[0])
    return np.array([row[name] / (1e6 if name == "TimeUS" else 1e3) for row in rows])


def _angles_at(times_s: Array, logged_s: Array, angles_deg: Array) -> Array:
    return np.asarray(np.interp(times_s, logged_s, np.unwrap(angles_deg, period=360)))


@contextmanager
def _quietly(maker: str) -> Iterator[None]:
    """Keep the library from printing a line for each damaged record, and word whatever it raises."""
    problem = f"is cut off or damaged, and cannot be read as a log of {maker}"
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), naming_errors(problem):
        yield
