"""Print one item's request, and save its files and a sheet with the gold evidence."""

import difflib
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont, ImageOps

from dualcog_tasks._io.files import atomic_files, check_writable
from dualcog_tasks.analysis.terminal import say
from dualcog_tasks.data.frames import sample_frames
from dualcog_tasks.data.item import Item
from dualcog_tasks.data.pictures import image_size
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.messages import File, Request
from dualcog_tasks.run.options import parse_options
from dualcog_tasks.run.probes import original_id
from dualcog_tasks.tasks import TASKS

_SHEET, _OUR_FILE = "gold.png", re.compile(r"sent-\d+\.(jpg|mp4)|gold\.png")
_GOLD, _CAPTION_PX, _SHEET_PX, _FRAMES_OF_A_WHOLE_CLIP = "#00e060", 22, 1920, 16


def show_item(name: str, values: Mapping[str, Any], out: Path | None) -> None:
    """Print the request of the item or task `name` under the options `values`, and save its files in `out`."""
    evaluation, item = _find(name, values)
    out = out or Path("shown", re.sub(r"[^\w-]+", "_", item.id)[:200])
    check_writable(out)
    request = evaluation.request(item)
    for warning in evaluation.warnings:
        say(f"warning: {warning}", stderr=True)
    given = "".join(f", {option}={value}" for option, value in values.items() if option != "data")
    say(f"{item.id} ({item.task}) of {evaluation.settings['data']}{given}")
    files: dict[str, bytes] = {}
    for role, parts in (("system", (request.system,)), *request.turns()):
        say(f"\n--- {role} ---")
        for part in parts:
            if isinstance(part, File):
                path = f"sent-{len(files) + 1:02}.{'mp4' if part.is_video else 'jpg'}"
                files[path] = part.content
                kind = "clip" if part.is_video else "picture, {}x{}".format(*image_size(part.content))
                part = f"[{kind}: {path}]"
            say(part)
    say(f"\n--- not sent: the gold answer ---\n{TASKS[item.task].reply_text(item.question, item.answer)}\n")
    if request.files():
        files[_SHEET] = _gold_sheet(item, request)
    with atomic_files() as open_file:
        for path, content in files.items():
            with open_file(out / path) as file:
                file.write(content)
    for stale in (path for path in out.glob("*") if _OUR_FILE.fullmatch(path.name) and path.name not in files):
        stale.unlink()
    drawn = f" {_SHEET} has the gold evidence in green." * (_SHEET in files)
    say(f"Wrote {len(files)} file(s) to {out}.{drawn}" if files else "No picture is sent.")


def _find(name: str, values: Mapping[str, Any]) -> tuple[Evaluation, Item]:
    """The evaluation of the named item's task, and the item as that asks it."""
    if name in TASKS:
        evaluation = Evaluation(name, values)
        return evaluation, evaluation.items[0]
    problems = Problems()
    options = parse_options(values, problems)
    problems.check()
    data = load_data(options.data, media=False)
    tasks = {item.id: item.task for item in data.items}
    if original_id(name) not in tasks:
        close = difflib.get_close_matches(name, tasks, 1)
        hint = f"did you mean {close[0]}?" if close else f"give an id or one of {', '.join(TASKS)}"
        raise InputError(f"{data.name}: has no item {name}; {hint}")
    evaluation = Evaluation(tasks[original_id(name)], values)
    if not (item := next((item for item in evaluation.items if name in (item.id, original_id(item.id))), None)):
        raise InputError(f"{name}: a run with these options would not ask it")
    return evaluation, item


def _gold_sheet(item: Item, request: Request) -> bytes:
    """A PNG of the item's own pictures. The gold box is drawn in, and a frame inside a gold interval has a border."""
    files, times_s = request.files(), request.frame_times_s
    frames = [(time_s, file.content) for time_s, file in zip(times_s, files, strict=False)]
    if files[0].is_video:
        frames = [(frame.time_s, frame.jpeg) for frame in sample_frames(files[0].content, _FRAMES_OF_A_WHOLE_CLIP)]
    stills = [file.picture() for file in files[len(times_s) :] if not file.is_video]
    tiles = [(picture, f"image {number}") for number, picture in enumerate(stills, 1)]
    gold, letters = item.answer, [option.id for option in item.question.options]
    if gold.box and (place := TASKS[item.task].boxed_picture(letters.index(gold.option_ids[0]))) is not None:
        picture = stills[place]
        box = [value * picture.size[axis % 2] for axis, value in enumerate(gold.box)]
        ImageDraw.Draw(picture).rectangle(box, outline=_GOLD, width=max(2, picture.width // 200))
        tiles[place] = picture, f"image {place + 1}: gold {', '.join(gold.option_ids)}"
    spans = [("in view", span) for span in gold.intervals]
    spans += [(event.option_id, span) for event in gold.events for span in event.intervals]
    for time_s, jpeg in frames:
        picture = Image.open(io.BytesIO(jpeg)).convert("RGB")
        if names := dict.fromkeys(name for name, (start, end) in spans if start <= time_s <= end):
            whole = 0, 0, picture.width - 1, picture.height - 1
            ImageDraw.Draw(picture).rectangle(whole, outline=_GOLD, width=max(2, picture.width // 50))
        tiles.append((picture, f"{round(time_s, 2)} s  {', '.join(names)}"))
    return _tiled(tiles, 6 if frames else 3)


def _tiled(tiles: list[tuple[Image.Image, str]], most_columns: int) -> bytes:
    """A PNG of captioned pictures in rows."""
    columns = min(len(tiles), most_columns)
    width = max(160, min(_SHEET_PX // columns, max(picture.width for picture, _ in tiles)))
    fitted = [ImageOps.contain(picture, (width - 4, width - 4)) for picture, _ in tiles]
    height = _CAPTION_PX + max(picture.height for picture in fitted)
    sheet = Image.new("RGB", (columns * width, -(-len(tiles) // columns) * height), "white")
    font = ImageFont.load_default(15)
    for number, (picture, (_, caption)) in enumerate(zip(fitted, tiles, strict=True)):
        left, top = number % columns * width, number // columns * height
        sheet.paste(picture, (left, top + _CAPTION_PX))
        ImageDraw.Draw(sheet).text((left + 2, top + 3), caption, "black", font)
    png = io.BytesIO()
    sheet.save(png, "PNG")
    return png.getvalue()
