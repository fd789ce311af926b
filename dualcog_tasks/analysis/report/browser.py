"""The data of the report's item browser, which shows each item with its pictures and every run's reply."""

import base64
import gzip
import json
import zlib
from collections.abc import Sequence
from typing import Any

from dualcog_tasks.analysis.report.failures import failure_class, is_right, what_was_chosen
from dualcog_tasks.analysis.report.previews import Previews
from dualcog_tasks.analysis.report.scores import is_baseline
from dualcog_tasks.analysis.rescoring import Result, ScoredRun
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.loading import Data
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.probes import original_id
from dualcog_tasks.run.summary import READINGS
from dualcog_tasks.tasks import TASKS

_PLAIN_BYTES = 2_000_000
_REPLY_CHARS = (20_000, 2000, 600, 200)
_MOST_INTERVALS = 60
_ITEM_OVERHEAD_BYTES = 48  # an item's entry in the list of previews


def browser_data(runs: Sequence[ScoredRun], budget_bytes: int) -> tuple[dict[str, str], list[str]]:
    """The browser's two blocks of JSON ("items" and "previews"), and notes on what had to be left out.

    To stay within the budget, it first shortens the replies, and then keeps only every nth item.
    """
    places: dict[tuple[str, str, str], int] = {}
    items: list[tuple[Item, Data]] = []
    answered = []
    for number, run in enumerate(runs):
        for result in run.results:
            of_task = run.tasks[result.item.task]
            place = places.setdefault((of_task.digest, result.item.id, result.item.question.prompt), len(items))
            if place == len(items):
                items.append((result.item, of_task.data))
            answered.append((number, place, result))
    notes = []
    attempts = [(chars, 1) for chars in _REPLY_CHARS] + [(_REPLY_CHARS[-1], 2**power) for power in range(1, 12)]
    text_bytes = sum(len(result.response.reply.text or "") for _, _, result in answered)
    for chars, step in attempts[text_bytes > 4 * budget_bytes :]:
        entries = [_entry(run, place, result, chars) for run, place, result in answered if place % step == 0]
        listed = [_item(item) if place % step == 0 else None for place, (item, _) in enumerate(items)]
        names = {"runs": [run.name for run in runs], "baselines": list(map(is_baseline, runs))}
        text = _embedded(names | {"items": listed, "entries": entries})
        if len(text) <= budget_bytes // 2:
            break
    if step > 1:
        notes.append(f"The item browser holds one item in {step}, to keep the page small. The tables count them all.")
    shown = {place: entry for place, entry in enumerate(items) if place % step == 0}
    left = budget_bytes - len(text) - _ITEM_OVERHEAD_BYTES * len(shown)
    return {"items": text, "previews": _previews(shown, left, notes)}, notes


def script_json(value: object) -> str:
    """The value as JSON that is safe inside a script element."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _embedded(value: object) -> str:
    """`script_json` or, if that is large, the JSON string of its gzip in base64."""
    text = script_json(value)
    packed = len(text) >= _PLAIN_BYTES
    return f'"{base64.b64encode(gzip.compress(text.encode(), 4, mtime=0)).decode()}"' if packed else text


def _item(item: Item) -> dict[str, Any]:
    """What the browser shows of an item: its question, options and gold answer."""
    question = item.question
    facts = {name: getattr(item, name) for name in ("id", "task", "scene", "category", "difficulty")}
    return facts | {
        "prompt": question.prompt.partition("\nA. ")[0].strip().removesuffix("Options:").strip(),
        "options": question.labels,
        "candidates": TASKS[item.task].options_are_pictures,
        "duration": question.duration_s,
        "gold": item.answer.to_json(),
        "unseen": question.allows_null_box and not item.answer.box,
        "factors": list(item.factors.items()),
    }


def _entry(run: int, place: int, result: Result, chars: int) -> dict[str, Any]:
    """What the browser shows of one run's reply to the item at `place`. The reply is cut to `chars` characters."""
    reply, score, overlap = result.response.reply, result.score, TASKS[result.item.task].overlap
    ids, count = what_was_chosen(result)
    text = f"[request failed] {reply.error}" if reply.text is None else reply.text
    if len(text) > chars:
        text = f"{text[: chars // 2]}\n[... {len(text) - chars} characters left out ...]\n{text[-chars // 2 :]}"
    return {
        "run": run,
        "item": place,
        "reply": text,
        "status": score.status,
        "notes": [*score.diagnostic.repairs, *score.diagnostic.abstentions],
        "failure": failure_class(result) or "no failure",
        "right": is_right(result),
        "chose": ",".join(sorted(ids)) or count,
        "iou": {name: _bounded(one.metrics[overlap]) for name in READINGS if (one := getattr(score, name))},
        "unseen": score.says_unseen,
        "grounded": round(score.grounded, 2),
        "official": _bounded(score.official and score.official.answer),
        "diagnostic": _bounded(score.diagnostic.answer),
    }


def _bounded(value: Any) -> Any:
    """A copy of a JSON value with its lists and strings cut short, and its numbers rounded."""
    if isinstance(value, dict):
        return {key: _bounded(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_bounded(inner) for inner in value[:_MOST_INTERVALS]]
    return round(value, 3) if isinstance(value, float) else value[:20] if isinstance(value, str) else value


def _previews(items: dict[int, tuple[Item, Data]], budget_bytes: int, notes: list[str]) -> str:
    """The JSON of as many items' previews as fit the budget. It adds to `notes` if some are left out."""
    previews = Previews(budget_bytes, picture_width=480 if len(items) <= 300 else 320)
    sources: dict[tuple[str, str], tuple[Data, dict[str, Item]] | None] = {}
    places = {}
    # Landmark by landmark, in an order that favours no scene, since a landmark's items share pictures.
    for place, (item, data) in sorted(items.items(), key=lambda entry: zlib.crc32(entry[1][0].cluster.encode())):
        if previews.is_full:
            break
        if (data.name, item.task) not in sources:
            sources[data.name, item.task] = _with_media(data, item.task, notes)
        if source := sources[data.name, item.task]:
            media = TASKS[item.task].rotated_media(source[0].media(source[1][original_id(item.id)]), item.rotation)
            if found := previews.add(media):
                places[place] = found
    if 0 < len(places) < len(items):
        notes.append(f"{len(places)} of {len(items)} items have their pictures in the page, to keep it under 25 MB.")
    return json.dumps({"urls": previews.urls, "items": places}, separators=(",", ":"))


def _with_media(data: Data, task: str, notes: list[str]) -> tuple[Data, dict[str, Item]] | None:
    """A task's data with its media, and its items by id. If the media are missing, add a note and give None."""
    try:
        loaded = data.with_media(task)
    except InputError as error:
        notes.append(f"{task} is shown without pictures: {error.problems[0]}")
        return None
    return loaded, {item.id: item for item in loaded.items}
