"""One item of each task on one picture: python examples/contact_sheet.py DATA OUT.jpg [LANDMARK_NUMBER]"""

import io
import sys
import textwrap

from PIL import Image, ImageDraw, ImageFont

from dualcog_tasks.data.item import Item
from dualcog_tasks.data.loading import Data, load_data
from dualcog_tasks.tasks import TASKS
from dualcog_tasks.video.frames import sample_frames

TILE, TILES, CAPTION_PX = (320, 240), 5, 46
FONT = ImageFont.load_default(16)


def pictures(data: Data, item: Item) -> list[tuple[Image.Image, str]]:
    media = data.media(item)
    shown = [(jpeg, f"image {number}") for number, jpeg in enumerate(media.images, 1)]
    shown += [(frame.jpeg, f"{frame.time_s} s") for frame in sample_frames(media.video, 9)[1::2]] if media.video else []
    tiles = [(Image.open(io.BytesIO(jpeg)).resize(TILE, Image.Resampling.LANCZOS), name) for jpeg, name in shown]
    if item.answer.box:
        place = 1 + "ABCD".index(item.answer.option_ids[0]) * (item.task == "future_view")
        box = [value * TILE[index % 2] for index, value in enumerate(item.answer.box)]
        ImageDraw.Draw(tiles[place][0]).rectangle(box, outline="cyan", width=2)
    return tiles


def caption(item: Item) -> str:
    labels = {option.id: option.label.split(", with")[0] for option in item.question.options}
    if item.question.kind == "image":
        return f"{item.question.prompt.splitlines()[0]}  Answer: {labels[item.answer.option_ids[0]]}."
    spans = [(labels[event.option_id], event.intervals[0]) for event in item.answer.events]
    spans += [("in view", interval) for interval in item.answer.intervals]
    answer = "; ".join(f"{start}-{end} s: {name}" for name, (start, end) in sorted(spans, key=lambda span: span[1]))
    return f"{item.question.prompt.split('.')[0]}.  Answer: {answer or 'never in view'}."


def main(source: str, out: str, first: str = "0") -> None:
    data = load_data(source)
    landmarks = list(dict.fromkeys(item.cluster for item in data.items))
    sheet = Image.new("RGB", (TILES * TILE[0], len(TASKS) * (TILE[1] + CAPTION_PX)), "white")
    draw = ImageDraw.Draw(sheet)
    for row, task in enumerate(TASKS):
        landmark, top = landmarks[(int(first) + row) % len(landmarks)], row * (TILE[1] + CAPTION_PX)
        item = [item for item in data.items if (item.cluster, item.task) == (landmark, task)][task != "flight_behavior"]
        tiles = pictures(data, item)
        for column, (tile, name) in enumerate(tiles):
            sheet.paste(tile, (column * TILE[0], top + CAPTION_PX))
            draw.text((column * TILE[0] + 5, top + CAPTION_PX + 3), name, "white", FONT, stroke_width=2, stroke_fill=0)
        heading = f"{task}: {TASKS[task].asks}"
        draw.text((6, top + 4), heading, "black", FONT, stroke_width=0.4)
        if len(tiles) == 2:  # there is room beside the pictures
            draw.text((2 * TILE[0] + 16, top + CAPTION_PX + 8), textwrap.fill(caption(item), 110), "black", FONT)
        else:
            draw.text(
                (6, top + 24),
                textwrap.shorten(caption(item).replace("; your distance, height and aim may change too", ""), 235),
                "black",
                ImageFont.load_default(14),
            )
    sheet.save(out, quality=82)


if __name__ == "__main__":
    main(*sys.argv[1:])
