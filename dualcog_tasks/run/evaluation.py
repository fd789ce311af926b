"""One task with its options and data: all that a host needs in order to run it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dualcog_tasks.data.frames import cached_frames, sample_frames
from dualcog_tasks.data.item import Item, Media, Question
from dualcog_tasks.data.pictures import JPEG_QUALITY, MAX_SIZE, as_sent
from dualcog_tasks.datasets.loading import Data, load_data
from dualcog_tasks.datasets.rows import digest
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.examples import Examples
from dualcog_tasks.run.log_keys import RECORD_FORMAT
from dualcog_tasks.run.messages import Request, build_request
from dualcog_tasks.run.options import FILTERS, Options, parse_options, protocol_warning
from dualcog_tasks.run.probes import original_id, probed_items
from dualcog_tasks.run.prompt_template import PromptTemplate
from dualcog_tasks.run.switches import digest_of, read_rows
from dualcog_tasks.tasks import PROTOCOL, TASKS


class Evaluation:
    """One task, ready to run: its `options`, its `items`, the `settings` to record and the request for each item."""

    def __init__(self, task: str, values: Mapping[str, Any]) -> None:
        """Check the options and all of the data, and raise one InputError that names everything wrong."""
        problems = Problems()
        self.spec = TASKS[task]
        self.options = parse_options(values, problems)
        with problems.collect():
            self._data = _load(task, self.options)
            self.items = probed_items(self._data.items_at(self.options.image_size), self.options.probe)
            self._check_image_size(self._data)
        with problems.collect():
            self.switches = read_rows(self.options.switches)
        with problems.collect():
            self._template = PromptTemplate(Path(self.options.prompt)) if self.options.prompt else None
        problems.check()
        self._originals = {item.id: item for item in self._data.items}
        self._examples = Examples(task, self.options, self.items) if self.options.shots else None
        shown = self._examples.used if self._examples else []
        if self._examples:
            self._check_image_size(self._examples.data)
        for item in (*self.items, *shown):  # a template may fail on some items only
            self.posed(item)
        self._example_request = cache(self._example)
        self.settings = self._settings()
        self.warnings = self._data.warnings + protocol_warning(self.settings)
        if reason := self.spec.unfit_probes.get(self.options.probe):
            self.warnings.append(
                f"probe={self.options.probe} does not apply to {task}, as {reason}. It runs unchanged."
            )

    @property
    def sends_native_video(self) -> bool:
        return bool(self.settings["video"] == "native")

    def posed(self, item: Item) -> Question:
        """An item's question as it is sent, which the option `prompt` may reword. Scoring uses the item's own."""
        return self._template.reworded(item) if self._template else item.question

    def request(self, item: Item) -> Request:
        """The request for one of `items`, with its examples, and its pictures or clip unless the probe is "blind"."""
        request = self._request(item, self._data, self._originals[original_id(item.id)])
        if not self._examples:
            return request
        shown = [
            (self._example_request(one), self.spec.reply_text(one.question, one.answer))
            for one in self._examples.of(item)
        ]
        return replace(request, examples=tuple(shown))

    def _example(self, item: Item) -> Request:
        assert self._examples
        return self._request(item, self._examples.data, item)

    def _request(self, item: Item, data: Data, original: Item) -> Request:
        settings, question = self.settings, self.posed(item)
        if self.options.probe == "blind":
            return build_request(question, Media())
        sampling = {"fps": settings["fps"], "longest": settings["image_size"]}
        return request_for(replace(item, question=question), data, settings["frames"], original, **sampling)

    def _check_image_size(self, data: Data) -> None:
        """Refuse an `image_size` that the requests would not have, since the run would be named after it."""
        size = self.options.image_size
        if not size or self.options.probe == "blind":
            return
        if self.spec.medium == "video" and self.options.video == "native":
            raise InputError(f"image_size={size}: a clip that is sent whole keeps its size; use video=frames")
        largest = max(side for item in data.items for sides in data.stored_sizes(item) for side in sides)
        if size > largest:
            raise InputError(
                f"image_size={size}: no picture in {data.name} is over {largest} pixels, and none is enlarged. "
                "`dualcog import --full-size` keeps the release's originals."
            )

    def _settings(self) -> dict[str, Any]:
        """The settings that every result records: the options, versions and digests.

        Those that have no bearing on the task are None.
        """
        options = self.options
        has_video = self.spec.medium == "video" and options.probe != "blind"
        has_frames = has_video and options.video == "frames"
        longest = options.image_size if options.probe != "blind" else None
        width, height = (longest, longest) if longest else MAX_SIZE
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
            "category": list(options.category) or None,
            "probe": "none" if options.probe in self.spec.unfit_probes else options.probe,
            "images": f"JPEG of quality {JPEG_QUALITY}, at most {width}x{height}",
            "image_size": longest,
            "prompt": self._template and self._template.name,
            "prompt_template": self._template and self._template.text,
            "shots_data": self._examples and self._examples.data.name,
            "examples": self._examples and self._examples.digest,
            "draw_seed": options.draw_seed if options.subset or options.shots else None,
            "video": options.video if has_video else None,
            "frames": options.frames if has_frames and not options.fps else None,
            "fps": options.fps if has_frames else None,
            "frame_spacing": ("from 0 s on" if options.fps else "even, first to last") if has_frames else None,
        }


def named_tasks(names: str | Iterable[str], problems: Problems, flag: str) -> list[str]:
    """The tasks in a user's list, whose entries may hold several with commas. Unknown ones go to `problems`."""
    listed = [name.strip() for entry in ([names] if isinstance(names, str) else names) for name in entry.split(",")]
    named = [name.lower().removeprefix("dualcog_tasks/").removeprefix("uav_dualcog_") for name in listed]
    problems += [f"{flag}{name}: no such task; choose from {', '.join(TASKS)}" for name in named if name not in TASKS]
    return [task for task in TASKS if task in named]


def evaluations_of(tasks: Sequence[str], values: Mapping[str, Any]) -> dict[str, Evaluation]:
    """An evaluation for each of `tasks` or, if there are none, for each task that the data has."""
    problems, found = Problems(), {}
    if not tasks:
        loaded = load_data(parse_options(values, problems).data, media=False)
        tasks = [task for task in TASKS if any(item.task == task for item in loaded.items)]
        problems += [f"{loaded.name}: has no test items"] * (not tasks)
    for task in tasks:
        with problems.collect():
            found[task] = Evaluation(task, values)
    problems.check()
    return found


def request_for(
    item: Item,
    data: Data,
    frame_count: int | None,
    original: Item | None = None,
    *,
    fps: float | None = None,
    longest: int | None = None,
) -> Request:
    """Build an item's request with its media, for evaluation and for training data alike.

    A clip is sent as `frame_count` frames or at `fps`, and whole if both are None. `longest` limits the pictures'
    longest side. An item that a probe has changed takes the media of its `original`.
    """
    original, as_frames, frames = original or item, bool(frame_count or fps), []
    if as_frames and original.video_sha256:
        frames = cached_frames(original.video_sha256, frame_count, fps=fps, longest=longest)
    media = TASKS[item.task].rotated_media(data.media(original, video=not frames), item.rotation)
    if as_frames and media.video:
        frames = sample_frames(media.video, frame_count, fps=fps, longest=longest)
    if longest or data.stored_sizes(original) != original.question.image_sizes:
        media = replace(media, images=tuple(as_sent(image, longest) for image in media.images))
    return build_request(item.question, media, frames)


def _load(task: str, options: Options) -> Data:
    """Load the task's items that the options select. It raises InputError if there are none."""

    def select(items: Sequence[Item]) -> list[Item]:
        try:
            return options.select(items) if items else []
        except InputError as error:
            raise InputError(*(f"{task}: {problem}" for problem in error.problems)) from error

    data = load_data(options.data, [task], media=options.probe != "blind", select=select)
    if not data.items:
        filters = [name for name in FILTERS if getattr(options, name)]
        filtered = f" of that {' and '.join(filters)}" if len(filters) > 1 else ""
        raise InputError(f"{data.name}: has no {task} items{filtered}")
    return data
