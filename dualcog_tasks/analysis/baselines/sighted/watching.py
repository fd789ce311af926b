"""Answer `visibility`: count and time the runs of frames in which the object is found."""

from collections.abc import Sequence

import numpy as np

from dualcog_tasks.analysis.baselines.sighted.clips import Sightings, are_within, frame_edges_s, in_context
from dualcog_tasks.analysis.baselines.sighted.learning import forest, predicted
from dualcog_tasks.analysis.baselines.sighted.pixels import Floats
from dualcog_tasks.analysis.baselines.text_model import folds
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Item

_SURE, _LIKELY = 0.62, 0.45


def sighting_answers(items: Sequence[Item], tracks: Sequence[Sightings]) -> list[Answer]:
    """Learn from other landmarks' clips which frames show the landmark, and answer each item from its frames."""
    rows, answers = [_frame_rows(track) for track in tracks], dict[int, Answer]()
    seen = [are_within(track, item.answer.intervals) for item, track in zip(items, tracks, strict=True)]
    for known, asked in folds(items):
        if len(known):
            model = forest([rows[n] for n in known], [seen[n] for n in known], leaf=3)
            odds = predicted(model, [rows[n] for n in asked])
        else:
            odds = [rows[n][:, 0] for n in asked]
        answers |= {n: _sightings(tracks[n], of_frames) for n, of_frames in zip(asked, odds, strict=True)}
    return [answers[n] for n in range(len(items))]


def _frame_rows(track: Sightings) -> Floats:
    """A row of features for each frame. The first is the object's plainness, as a share of the most in this clip."""
    cues = track.presence
    low, high = np.percentile(cues, (10, 90), axis=0)
    shares = np.hstack([cues / (np.abs(cues).max(0) + 1e-6), (cues - low) / (high - low + 1e-6)], dtype=np.float32)
    return np.hstack([in_context(shares[:, :2]), shares[:, 2:], cues, track.motion[:, 5:10]])


def _sightings(track: Sightings, odds: np.ndarray) -> Answer:
    """The runs of likely frames that hold a sure one. Two thresholds keep a doubtful frame from changing the count."""
    changes, edges_s = np.flatnonzero(np.diff(odds > _LIKELY, prepend=False, append=False)), frame_edges_s(track)
    runs = [(first, after) for first, after in changes.reshape(-1, 2) if odds[first:after].max() > _SURE]
    intervals = tuple((round(float(edges_s[first]), 2), round(float(edges_s[after]), 2)) for first, after in runs)
    return Answer(count=len(intervals), intervals=intervals)
