"""Read a flight log of any format. The format is told by the content, since logs get renamed."""

import re
from importlib.util import find_spec
from pathlib import Path

from dualcog_builder.tracks.autopilots import read_dataflash, read_ulog
from dualcog_builder.tracks.tables import read_table
from dualcog_builder.tracks.track import LogColumns, Track, track_of
from dualcog_tasks._io.documents import located, read_limited, text_and_encoding
from dualcog_tasks.errors import InputError

MAX_TEXT_LOG_BYTES = 100_000_000
MAX_AUTOPILOT_LOG_BYTES = 1_000_000_000
_FORMATS = "DJI SRT, Airdata or plain CSV, PX4 ULog, or ArduPilot .bin or .log"
_HEAD_BYTES = 4096


def read_track(path: Path) -> Track:
    """Return the track in a flight log, or raise an `InputError` that names the file and the cause."""
    if not all(map(find_spec, ("srt", "pyulog", "pymavlink"))):
        raise InputError(f'{path}: a flight log needs the footage extra. In the clone, run: pip install ".[footage]"')
    with located(path):
        return track_of(_columns(path))


def _columns(path: Path) -> LogColumns:
    from dualcog_builder.tracks.subtitles import read_subtitles  # which imports a library of the extra

    if path.exists() and not path.is_file():
        raise InputError(f"is not a file; give one flight log: {_FORMATS}")
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})") from error
    if head.startswith((b"ULog", b"\xa3\x95", b"FMT,")):
        if path.stat().st_size > MAX_AUTOPILOT_LOG_BYTES:
            raise InputError(f"is over the limit of {MAX_AUTOPILOT_LOG_BYTES / 1e6:,g} MB for an autopilot's log")
        return read_ulog(path) if head.startswith(b"ULog") else read_dataflash(path, is_text=head.startswith(b"FMT,"))
    # Only numbers and the names of columns are read, so a wrong guess at the encoding does no harm.
    text, _ = text_and_encoding(read_limited(path, MAX_TEXT_LOG_BYTES, "a flight log in SRT or CSV"))
    if not (text := text.rstrip("\0")).strip():  # a drone that loses power leaves zeros at the end
        raise InputError("is empty")
    if "\0" in text[:_HEAD_BYTES]:
        raise InputError(f"is not {_FORMATS}; export a workbook, or the flight record of a DJI app, as CSV")
    is_srt = path.suffix.lower() == ".srt" or re.search(r"\d --> \d", text[:_HEAD_BYTES])
    return read_subtitles(text) if is_srt else read_table(text)
