"""A dataset of any size with distinct media of the release's weight, and an instant server."""

import io
from pathlib import Path

import av
import numpy as np
from PIL import Image

from dualcog_tasks.data.item import Item, Media
from dualcog_tasks.data.pictures import encode_image
from dualcog_tasks.datasets.card import Origin
from dualcog_tasks.datasets.manifest import entry_from_row
from dualcog_tasks.datasets.rows import with_media_facts
from dualcog_tasks.datasets.writer import write_dataset
from dualcog_tasks.tasks import TASKS
from tests.support.release import image_rows, video_rows
from tests.support.server import LoopbackHandler, LoopbackServer

REPLIES = {
    "image": '{"answer_option_id":"B","bbox_xyxy_norm":[0.41,0.33,0.58,0.67]}',
    "behavior": '{"answers":[{"option_id":"B","intervals_sec":[[0.0,2.3]]},'
    '{"option_id":"G","intervals_sec":[[2.4,9.2]]}]}',
    "visibility": '{"visible_count":2,"visible_intervals_sec":[[0.0,2.5],[7.6,12.2]]}',
}
_DISTINCT_CLIPS = 8


def items(per_task: int) -> list[Item]:
    names = [f"{number}_1" for number in range(per_task // 2)]
    rows = [row for name in names for level in ("4way", "8way") for row in image_rows("env_1", name, level)]
    rows += [row for name in names for composite in (False, True) for row in video_rows("env_1", name, composite)]
    return [entry_from_row(row).item for row in rows]


def _texture(seed: int) -> Image.Image:
    """About 55 kB as JPEG, like a view of the release."""
    noise = np.random.default_rng(seed).integers(0, 255, (48, 64, 3), dtype=np.uint8)
    return Image.fromarray(noise).resize((640, 480), Image.Resampling.BICUBIC)


def _clip(seed: int) -> bytes:
    """19 s at 1 Mbit/s, the release's mean."""
    file, pixels = io.BytesIO(), np.asarray(_texture(seed))
    with av.open(file, "w", format="mp4") as container:
        stream = container.add_stream("libx264", rate=10, options={"preset": "ultrafast", "nal-hrd": "cbr"})
        stream.width, stream.height, stream.pix_fmt, stream.bit_rate = 640, 480, "yuv420p", 1_000_000
        for number in range(190):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(pixels, number**2 // 9, 1), "rgb24")))
        container.mux(stream.encode())
    return file.getvalue()


def write_workload(folder: Path, per_task: int) -> None:
    pictures = [encode_image(_texture(seed)) for seed in range(16)]
    clips = [_clip(seed) for seed in range(_DISTINCT_CLIPS)]
    listed = items(per_task)
    numbers = {item.id: number for number, item in enumerate(listed)}

    def media(item: Item) -> Media:
        number, is_image = numbers[item.id], TASKS[item.task].answer_form == "image"
        count = 5 if item.task == "future_view" else 1 + is_image
        # Bytes after a JPEG's end are ignored by decoders, and keep any host from storing equal images once.
        images = tuple(pictures[(number + n) % 16] + f"{number}/{n}".encode() for n in range(count))
        return Media(images, None if is_image else clips[number // 2 % _DISTINCT_CLIPS])

    stored = [with_media_facts(item, media(item)) for item in listed]
    write_dataset(folder, {"test": stored}, media, Origin("import", "benchmark"))


class _Instant(LoopbackHandler):
    def do_POST(self) -> None:
        body = self.body()
        kind = "visibility" if b"visible_count" in body[:600] else "behavior" if b"answers" in body[:600] else "image"
        choice = {"index": 0, "message": {"role": "assistant", "content": REPLIES[kind]}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        self.server.requests += 1
        self.server.bytes += len(body)
        self.reply(
            {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
        )


def instant_server() -> LoopbackServer:
    server = LoopbackServer(_Instant)
    server.requests = server.bytes = 0
    return server
