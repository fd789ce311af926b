"""Find the items, pictures and clips that repeat others, and so are less independent than they look."""

import io
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image
from sklearn.neighbors import NearestNeighbors

from dualcog_tasks.analysis.audit.patterns import gold_labels
from dualcog_tasks.data.answer import Box
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.loading import Data

_THUMBNAIL = (160, 120)
_SAME_FRAME = 1.5
"""Two frames are the same if their thumbnails differ by less, in levels of 255 (RMS). Encoding again does less."""
_FLAT_FRAME = 6  # a frame whose thumbnail varies less, such as one of the sky, may be from any clip
_REPEATED_SHARE = 0.25


def duplicates(items: Sequence[Item]) -> dict[str, int]:
    """Count the items that repeat another, by the tasks involved.

    Two items repeat if they share their whole answer and their pictures (or, without media, their landmark).
    Without media an answer needs a box or a time for that, as two different items may well share an option or a count.
    """
    groups = defaultdict(list)
    for item in items:
        if not (item.media_sha256 or item.answer.box or item.answer.events or item.answer.intervals):
            continue
        labels = item.question.labels
        events = frozenset((labels[event.option_id], event.intervals) for event in item.answer.events)
        answer = (
            *sorted(gold_labels(item)),
            item.answer.box,
            events,
            item.answer.count,
            item.answer.intervals,
        )
        groups[item.media_sha256 or (item.cluster, item.question.duration_s), answer].append(item.task)
    counts: Counter[str] = Counter()
    for tasks in groups.values():
        if len(tasks) > 1:
            counts[" and ".join(dict.fromkeys(tasks))] += len(tasks)
    return dict(counts)


def reference_repeats(items: Sequence[Item], data: Data) -> dict[str, int]:
    """Count the candidate pictures that show the reference picture again, and how many of those are right."""

    def thumbnail(jpeg: bytes) -> np.ndarray:
        image = Image.open(io.BytesIO(jpeg))
        image.draft("RGB", _THUMBNAIL)
        return np.asarray(image.convert("RGB").resize(_THUMBNAIL), dtype=np.int16)

    def within(box: Box, margin: int) -> np.ndarray:
        x1, y1, x2, y2 = (round(value * _THUMBNAIL[index % 2]) for index, value in enumerate(box))
        rows, columns = np.ogrid[: _THUMBNAIL[1], : _THUMBNAIL[0]]
        return np.asarray(
            (x1 - margin <= columns) & (columns < x2 + margin) & (y1 - margin <= rows) & (rows < y2 + margin)
        )

    cases = []
    for item in items:
        reference, *candidates = map(thumbnail, data.media(item).images)
        box = item.reference_box or (0, 0, 0, 0)
        regions = within(box, -3), ~within(box, 3)  # the landmark and its surroundings, without the red line
        for option, candidate in zip(item.question.options, candidates, strict=False):
            differs = np.abs(candidate - reference).max(-1) > 12
            if all(differs[region].sum() <= 0.02 * region.sum() for region in regions):
                cases.append(option.id in item.answer.chosen_ids)
    return {"candidates": len(cases), "right": sum(cases)}


def repeated_clips(items: Sequence[Item], thumbnails: Mapping[str, np.ndarray]) -> list[str]:
    """The ids of those of one task's items whose clip another item shows too.

    It is the same file or, judged by the `thumbnails` of each item's frames, a quarter or more of the same frames.
    """
    files = Counter(item.video_sha256 for item in items)
    repeated = {item.id for item in items if item.video_sha256 and files[item.video_sha256] > 1}
    others = [item.id for item in {item.video_sha256 or item.id: item for item in items}.values()]
    frames = {item_id: _telling_frames(thumbnails[item_id]) for item_id in others if item_id in thumbnails}
    owners = np.array([item_id for item_id, rows in frames.items() for _ in rows])
    if len(owners):
        rows = np.vstack(list(frames.values()))
        near = NearestNeighbors(radius=_SAME_FRAME * rows.shape[1] ** 0.5).fit(rows).radius_neighbors(rows)[1]
        shared = Counter(owner for owner, found in zip(owners, near, strict=True) if (owners[found] != owner).any())
        repeated |= {str(owner) for owner, n in shared.items() if n >= max(2, _REPEATED_SHARE * len(frames[owner]))}
    return [item.id for item in items if item.id in repeated]


def still_share(thumbnails: Sequence[np.ndarray]) -> float:
    """The share of the clips' frames that show the same as the frame before, as in a hover."""
    return float(np.concatenate([_are_still(of_clip) for of_clip in thumbnails]).mean())


def _are_still(thumbnails: np.ndarray) -> np.ndarray:
    changes = np.diff(thumbnails.reshape(len(thumbnails), -1).astype(np.float32), axis=0)
    return np.concatenate([[False], np.sqrt((changes**2).mean(1)) < _SAME_FRAME])


def _telling_frames(thumbnails: np.ndarray) -> np.ndarray:
    """A clip's thumbnails as rows, without the flat ones and those of a hover."""
    is_telling = (thumbnails.std((1, 2)).mean(-1) > _FLAT_FRAME) & ~_are_still(thumbnails)
    return np.asarray(thumbnails.reshape(len(thumbnails), -1)[is_telling], np.float32)
