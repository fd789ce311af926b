"""What holds for any reply and any manifest. The fuzzer and the seeded property tests share these checks."""

import json
import math

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.datasets.manifest import read_manifest
from dualcog_tasks.datasets.rows import item_to_row
from dualcog_tasks.errors import Problems
from dualcog_tasks.scorers.official import read_official
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.tasks import TASKS
from tests.support.items import behavior_item, image_item, score, visibility_item

ITEMS = (
    image_item(),
    behavior_item(C=[(0, 9)], G=[(0, 20)]),
    visibility_item((0, 2), (5, 5)),
    image_item(open_ended=True),
)
MODELS = ("", "qwen2.5-vl-7b", "gemini-3-pro", "deepseek-vl2")


def stored(value):
    """Raises for what no log can hold: NaN, or half a surrogate pair."""
    return json.dumps(value, allow_nan=False, ensure_ascii=False).encode()


def check_official(text, item):
    reading = read_official(Reply(text).text, TASKS[item.task].reader.official)
    stored(reading.answer.to_json())
    assert all(0 <= value <= 1 for value in TASKS[item.task].item_metrics(item, reading).values() if value is not None)


def check_diagnostic(text, item, model="", truncated=False):
    scored = score(item, Reply(text, truncated=truncated), model=model)
    stored(scored.to_json())
    assert all(0 <= value <= 1 for value in [scored.grounded, *scored.diagnostic.metrics.values()] if value is not None)
    answer = Answer.from_json(scored.diagnostic.answer)
    assert answer.chosen_ids <= {option.id for option in item.question.options}
    assert answer.box is None or (0 <= answer.box[0] <= answer.box[2] <= 1 and 0 <= answer.box[1] <= answer.box[3] <= 1)
    times = [*answer.intervals, *(interval for event in answer.events for interval in event.intervals)]
    assert all(start <= end < math.inf for start, end in times)


def check_manifest(content, path):
    """Each row is refused by name, or gives an item that can be stored and whose own answer scores."""
    path.write_bytes(content)
    problems = Problems()
    entries = read_manifest(path, "m.json", problems)
    assert all(problem.startswith("m.json") for problem in problems)
    for entry in entries:
        item = entry.item
        stored([item_to_row(item), entry.images, entry.videos])
        text = item.answer.to_text()
        assert Answer.from_text(text) == item.answer
        scored = score(item, text)
        stored(scored.to_json())
        assert scored.official.metrics.get("count_acc", 1) == 1
