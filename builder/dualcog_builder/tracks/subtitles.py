"""Read the SRT subtitles that DJI drones write beside a video, in their five dialects."""

import math
import re

import numpy as np
import srt

from dualcog_builder.tracks.track import LogColumns
from dualcog_sim.geometry import Array
from dualcog_tasks.errors import InputError

_NUMBER = r"\s*([-+]?\d+(?:\.\d+)?)"
# Each pattern also asks for what follows the number, so that one which is cut off is not read.
_LATITUDE, _LONGITUDE = rf"\blatitude\s*:{_NUMBER}\s*[\],]", rf"\blongt?itude\s*:{_NUMBER}\s*[\],]"
_PAIR = rf"\b(?:GPS|RTK)\s*\({_NUMBER}\s*,{_NUMBER}\s*[,)]"
_LATITUDE_FIRST = r"\bGPS\s*\([^()]{0,80}\dM\)"  # the third number is a height, and no count of satellites
_HEIGHTS = (  # each has its own zero
    rf"\b(?:rel_alt\s*:|BAROMETER\s*[:(]|Hb\s*:|H(?=\s)){_NUMBER}[m\s\])]",
    rf"\b(?:abs_alt|altitude)\s*:{_NUMBER}[\s\]]",
)
_HEADING = rf"\b(?:gb_yaw\s*:|G\.PRY\s*\([^,()]*,[^,()]*,){_NUMBER}"
_PITCH = rf"\b(?:gb_pitch\s*:|G\.PRY\s*\(){_NUMBER}"
_TIME_RANGE = re.compile(r"\d\s*-+>\s*\d")
_LONGEST_CUE_CHARS = 5000


def read_subtitles(text: str) -> LogColumns:
    """Return a record for each cue, at the time in the video at which the cue starts."""
    cues, notes = _cues(text), []
    texts = [cue.content for cue in cues]
    flat = np.column_stack([_numbers(_LONGITUDE, texts), _numbers(_LATITUDE, texts)])
    pairs = np.column_stack([_numbers(_PAIR, texts, group) for group in (1, 2)])
    if (has_pair := ~np.isnan(pairs[:, 0])).any():
        # Nothing in a cue says which comes first, and the wrong order would mirror the flight.
        is_reversed = bool(re.search(_LATITUDE_FIRST, text, re.IGNORECASE))
        is_reversed ^= bool((abs(pairs[has_pair, 0 if is_reversed else 1]) > 90).mean() > 0.5)
        flat[has_pair] = pairs[has_pair, :: -1 if is_reversed else 1]
        notes.append(f"Its GPS values were read with the {'latitude' if is_reversed else 'longitude'} first.")
    if np.isnan(flat).all() and not re.search(r"GPS|latitude", text, re.IGNORECASE):
        raise InputError(f"has no position in any of its {len(cues):,} cues; use the flight's log, as Airdata CSV")
    heights = min((_numbers(pattern, texts) for pattern in _HEIGHTS), key=lambda found: int(np.isnan(found).sum()))
    return LogColumns(
        np.array([cue.start.total_seconds() for cue in cues]),
        np.column_stack([flat, heights]),
        headings_deg=_numbers(_HEADING, texts),
        pitches_deg=_numbers(_PITCH, texts),
        has_video_clock=True,
        notes=notes,
    )


def _cues(text: str) -> list[srt.Subtitle]:
    """Return the cues. Lines above the first one are skipped."""
    text = "\n".join(line.strip() for line in text.splitlines())
    if not (first := _TIME_RANGE.search(text)):
        raise InputError(
            "has no time ranges, such as 00:00:01,000 --> 00:00:02,000; give the SRT as the drone wrote it"
        )
    start = text.rfind("\n", 0, first.start()) + 1
    try:
        cues = list(srt.parse(text[start:]))
    except (srt.SRTParseError, OverflowError, ValueError) as error:
        line = text.count("\n", 0, start + getattr(error, "expected_start", 0)) + 1
        raise InputError(f"line {line}: is cut off, or is not a subtitle") from error
    if long := next((cue for cue in cues if len(cue.content) > _LONGEST_CUE_CHARS), None):
        raise InputError(f"the cue at {long.start} is too long for a drone's; the time ranges after it may be damaged")
    return cues


def _numbers(pattern: str, texts: list[str], group: int = 1) -> Array:
    """The number that the pattern finds in each text, or NaN."""
    search = re.compile(pattern, re.IGNORECASE).search
    return np.array([float(found[group]) if (found := search(text)) else math.nan for text in texts])
