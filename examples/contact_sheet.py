"""One item of each task on one picture: python examples/contact_sheet.py DATA OUT.jpg [LANDMARK_NUMBER]"""

import io
import itertools
import sys
import textwrap

from PIL import Image, ImageDraw, ImageFont

from dualcog_tasks.data.frames import sample_frames
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.loading import Data, load_data
from dualcog_tasks.tasks import TASKS

TILE, CAPTION_PX, GAP_PX = (300, 225), 92, 16
FONT = ImageFont.load_default(14)
ROWS = (
    ("rel_position", "landmark_direction", "action_decision"),
    ("future_view",),
    ("flight_behavior",),
    ("visibility",),
)


def pictures(data: Data, item: Item) -> list[tuple[Image.Image, str]]:
    media = data.media(item)
    shown = [(jpeg, f"image {number}") for number, jpeg in enumerate(media.images, 1)]
    if media.video:
        shown += [(frame.jpeg, f"{frame.time_s} s") for frame in sample_frames(media.video, 11)[1::2]]
    tiles = [(Image.open(io.BytesIO(jpeg)).resize(TILE, Image.Resampling.LANCZOS), name) for jpeg, name in shown]
    if item.answer.box:
        place = TASKS[item.task].boxed_picture("ABCD".index(item.answer.option_ids[0]))
        box = [value * TILE[index % 2] for index, value in enumerate(item.answer.box)]
        ImageDraw.Draw(tiles[place][0]).rectangle(box, outline="cyan", width=2)
    return tiles


def caption(item: Item) -> str:
    labels = {option.id: option.label.split(", with")[0] for option in item.question.options}
    spans = [(event.intervals[0], labels[event.option_id]) for event in item.answer.events]
    spans += [(interval, "in view") for interval in item.answer.intervals]
    answers = [labels[letter] for letter in item.answer.option_ids]
    answers += [f"{name}, {start}-{end} s" for (start, end), name in sorted(spans)]
    answer = "; ".join(answers) or "never in view"
    return f"{item.task}: {item.question.prompt.splitlines()[0]}  Answer: {answer}."


def panel(data: Data, item: Item) -> Image.Image:
    tiles = pictures(data, item)
    picture = Image.new("RGB", (len(tiles) * TILE[0], CAPTION_PX + TILE[1]), "white")
    draw = ImageDraw.Draw(picture)
    lines = textwrap.wrap(caption(item), int(picture.width / 6.6))
    draw.text((4, CAPTION_PX - 4 - 17 * len(lines)), "\n".join(lines), "black", FONT, spacing=3)
    for column, (tile, name) in enumerate(tiles):
        picture.paste(tile, (column * TILE[0], CAPTION_PX))
        draw.text((column * TILE[0] + 5, CAPTION_PX + 3), name, "white", FONT, stroke_width=2, stroke_fill=0)
    return picture


def main(source: str, out: str, first: str = "0") -> None:
    data = load_data(source)
    sheet = Image.new("RGB", (6 * TILE[0] + 2 * GAP_PX, len(ROWS) * (CAPTION_PX + TILE[1])), "white")
    turn = itertools.count(int(first))
    for row, tasks in enumerate(ROWS):
        left = 0
        for task in tasks:
            of_task = [item for item in data.items if item.task == task]
            landmarks = list(dict.fromkeys(item.cluster for item in of_task))
            landmark = landmarks[next(turn) % len(landmarks)]
            items = [item for item in of_task if item.cluster == landmark]
            picture = panel(data, items[0 if task == "flight_behavior" else -1])  # an atomic flight, or else `8way`
            sheet.paste(picture, (left, row * picture.height))
            left += picture.width + GAP_PX
    sheet.save(out, quality=80)


if __name__ == "__main__":
    main(*sys.argv[1:])
