"""One task with its options and data: all that a host needs in order to run it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from dualcog_tasks.data.frames import cached_frames, sample_frames
from dualcog_tasks.data.item import Item, Media
from dualcog_tasks.data.pictures import JPEG_QUALITY, MAX_SIZE
from dualcog_tasks.datasets.loading import Data, load_data
from dualcog_tasks.datasets.rows import digest
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.messages import Request, build_request
from dualcog_tasks.run.options import Options, parse_options
from dualcog_tasks.run.probes import original_id, probed_items
from dualcog_tasks.run.switches import digest_of, read_rows
from dualcog_tasks.tasks import PROTOCOL, TASKS

RECORD_FORMAT = 2
"""The version of what the hosts store under the key "dualcog"."""


class Evaluation:
    """One task, ready to run: its `options`, its `items`, the `settings` to record and the request for each item."""

    def __init__(self, task: str, values: Mapping[str, Any]) -> None:
        """Check the options and all of the data, and raise one InputError that names everything wrong."""
        problems = Problems()
        self.spec = TASKS[task]
        self.options = parse_options(values, problems)
        with problems.collect():
            self._data = _load(task, self.options)
            self.items = probed_items(self._data.items, self.options.probe)
        with problems.collect():
            self.switches = read_rows(self.options.switches)
        problems.check()
        self._originals = {item.id: item for item in self._data.items}
        self.settings = self._settings()
        self.warnings = self._data.warnings
        if reason := self.spec.unfit_probes.get(self.options.probe):
            self.warnings.append(
                f"probe={self.options.probe} does not apply to {task}, as {reason}. It runs unchanged."
            )

    @property
    def sends_native_video(self) -> bool:
        return bool(self.settings["video"] == "native")

    def request(self, item: Item) -> Request:
        """The request for one of `items`, with its pictures or clip unless the probe is "blind"."""
        if self.options.probe == "blind":
            return build_request(item.question, Media())
        return request_for(item, self._data, self.settings["frames"], self._originals[original_id(item.id)])

    def _settings(self) -> dict[str, Any]:
        """The settings that every result records: the options, versions and digests.

        Those that have no bearing on the task are None.
        """
        options = self.options
        has_video = self.spec.medium == "video" and options.probe != "blind"
        return asdict(options) | {
            "format": RECORD_FORMAT,
            "package": version("dualcog_tasks"),
            "protocol": PROTOCOL,
            "task": self.spec.name,
            "task_version": self.spec.version,
            "data": self._data.name,
            "dataset": self._data.digest,
            "digest": digest(self._data.items),
            "switches": digest_of(self.switches),
            "difficulty": list(options.difficulty),
            "scene": list(options.scene),
            "probe": "none" if options.probe in self.spec.unfit_probes else options.probe,
            "images": f"JPEG of quality {JPEG_QUALITY}, at most {MAX_SIZE[0]}x{MAX_SIZE[1]}",
            "video": options.video if has_video else None,
            "frames": options.frames if has_video and options.video == "frames" else None,
            "frame_spacing": "even, first to last" if has_video and options.video == "frames" else None,
        }


def request_for(item: Item, data: Data, frame_count: int | None, original: Item | None = None) -> Request:
    """Build an item's request with its media, for evaluation and for training data alike.

    A clip is sent as `frame_count` frames, or whole if that is None. An item that a probe has changed takes the media
    of its `original`.
    """
    original = original or item
    frames = cached_frames(original.video_sha256, frame_count) if frame_count and original.video_sha256 else []
    media = TASKS[item.task].rotated_media(data.media(original, video=not frames), item.rotation)
    if frame_count and media.video:
        frames = sample_frames(media.video, frame_count)
    return build_request(item.question, media, frames)


def _load(task: str, options: Options) -> Data:
    """Load the task's items of the chosen difficulties and scenes. It raises InputError if there are none."""

    def select(items: Sequence[Item]) -> list[Item]:
        try:
            return options.select(items) if items else []
        except InputError as error:
            raise InputError(*(f"{task}: {problem}" for problem in error.problems)) from error

    data = load_data(options.data, [task], media=options.probe != "blind", select=select)
    if not data.items:
        filtered = " of that difficulty and scene" if options.difficulty and options.scene else ""
        raise InputError(f"{data.name}: has no {task} items{filtered}")
    return data
