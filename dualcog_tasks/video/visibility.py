"""`visibility`: how often, and when, is the landmark in view?"""

from collections.abc import Collection
from random import Random
from typing import Any

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Item, Question
from dualcog_tasks.scorers.credit import PER_EXTRA, matched
from dualcog_tasks.scorers.diagnostic import visibility
from dualcog_tasks.scorers.diagnostic.notes import Reader
from dualcog_tasks.scorers.grounded import f1_of_tallies, tally
from dualcog_tasks.scorers.metrics import Metric, Row, f1_metric, temporal_values
from dualcog_tasks.scorers.official import count_and_intervals
from dualcog_tasks.scorers.reply import Reading
from dualcog_tasks.scorers.schema import are_intervals
from dualcog_tasks.video.base import VideoTask, random_times

_RELEASE_EXAMPLE = Answer(count=2, intervals=((0.0, 9.1), (17.7, 26.8)))
_COUNTS_GUESSED = 5  # from 0


class Visibility(VideoTask):
    name, official_id, version = "visibility", "env_visibility_reasoning", 2
    asks, state, answer_form = "how often and when the landmark is seen", "environment", "visibility"
    unfit_probes = {"shuffled": "it has no options", "open": "it is open-ended already"}
    metrics, headline, overlap = (Metric("count_acc"), f1_metric("f1_50"), Metric("mtiou")), "count_acc", "mtiou"
    reader = Reader(count_and_intervals, visibility.from_json, visibility.from_prose, _RELEASE_EXAMPLE)
    form = (
        '{"visible_count":<number>,"visible_intervals_sec":[[<start>,<end>]]}\n'
        "Give one interval for each time that the landmark is in view, and an empty list if it never is."
    )

    def question(self, description: str, duration_s: float) -> Question:
        prompt = (
            f"The landmark is the {description}. How many separate times is it in view in the video, and from when to "
            "when? It may never be. A part of it counts. Ignore glimpses and interruptions of less than half a second."
        )
        return Question(self.name, self.system_prompt, prompt, duration_s=duration_s)

    def follows_schema(self, fields: dict[str, Any], *, letters: Collection[str], gold: Answer) -> bool:
        count, intervals = fields.get("visible_count"), fields.get("visible_intervals_sec")
        return len(fields) == 2 and type(count) is int and count >= 0 and are_intervals(intervals)

    def official_values(self, item: Item, reading: Reading) -> Row:
        answer, gold = reading.answer, item.answer
        return {"count_acc": float(answer.count == gold.count), **temporal_values("", answer.intervals, gold.intervals)}

    def grounded(self, *, answer: Answer, gold: Answer) -> float:
        return f1_of_tallies([tally(answer.intervals, gold.intervals)]) if answer.count == gold.count else 0.0

    def answer_credit(self, *, answer: Answer, gold: Answer) -> float:
        return float(answer.count == gold.count)

    def interval_credit(self, *, answer: Answer, gold: Answer) -> float:
        overlaps, extras = matched(answer.intervals, gold.intervals)
        if not overlaps:  # never visible
            return float(answer.count == gold.count and not extras)
        return sum(overlaps) / len(overlaps) * PER_EXTRA**extras

    def random_answer(self, question: Question, rng: Random) -> Answer:
        times = random_times(question, 2 * rng.randrange(_COUNTS_GUESSED), rng)
        return Answer(count=len(times) // 2, intervals=tuple(zip(times[::2], times[1::2], strict=True)))

    def chance(self, item: Item) -> Row:
        return {"count_acc": (item.answer.count in range(_COUNTS_GUESSED)) / _COUNTS_GUESSED}
