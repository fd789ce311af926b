"""`flight_behavior`: which manoeuvres were flown, and when?

An option is *atomic*, a single manoeuvre, or *composite*, an inspection made of several. Each level has its metrics.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from random import Random
from string import ascii_uppercase
from typing import Any

from dualcog_tasks.data.answer import Answer, Event, Interval
from dualcog_tasks.data.item import Item, Question, lettered, option_lines
from dualcog_tasks.scorers.credit import PER_EXTRA, matched
from dualcog_tasks.scorers.diagnostic import behavior
from dualcog_tasks.scorers.diagnostic.notes import Reader
from dualcog_tasks.scorers.diagnostic.vocabulary import MANOEUVRES, known_option, manoeuvre_in
from dualcog_tasks.scorers.grounded import f1_of_tallies, tally
from dualcog_tasks.scorers.metrics import Metric, Row, f1_metric, temporal_values
from dualcog_tasks.scorers.official import options_and_intervals
from dualcog_tasks.scorers.reply import Reading
from dualcog_tasks.scorers.schema import are_intervals, are_letters
from dualcog_tasks.video.base import VideoTask, random_times

_COMPOSITE_WORDS = ("inspection", "survey", "mission", "multi-landmark", "surface mapping")
_RELEASE_EXAMPLE = Answer(events=(Event("A", ((0.0, 1.2),)), Event("C", ((3.4, 5.0),))))
_OPEN_SYSTEM_PROMPT = (
    "You are a drone watching the video of your own flight near a landmark. Name each manoeuvre in a few words "
    "that give the shape of its path. Reply with one JSON object and nothing else, in this form:\n"
    '{"answers":[{"action":"<words>","intervals_sec":[[<start>,<end>]]}]}\n'
    "Times are seconds from the start of the video."
)


class FlightBehavior(VideoTask):
    name, official_id, version = "flight_behavior", "self_instance_recognition_joint", 2
    asks, state, answer_form, letters = "which manoeuvres were flown, and when", "self", "behavior", ascii_uppercase
    metrics = (
        *(Metric("composite_acc"), f1_metric("composite_f1_50"), Metric("composite_mtiou")),
        *(f1_metric("atomic_f1"), f1_metric("atomic_f1_50"), Metric("atomic_mtiou")),
    )
    headline, overlap = "atomic_f1", "atomic_mtiou"
    has_strict_score = True
    reader = Reader(options_and_intervals, behavior.from_json, behavior.from_prose, _RELEASE_EXAMPLE)
    form = (
        '{"answers":[{"option_id":"<letter>","intervals_sec":[[<start>,<end>]]}]}\n'
        "Give one entry for each option that was flown."
    )

    def question(self, description: str, duration_s: float, labels: Sequence[str], *, composite: bool) -> Question:
        asked = (
            "You flew one inspection, made of several manoeuvres. Choose the inspection and each of its manoeuvres, "
            "and give the start and end of each. The inspection lasts from its first manoeuvre to its last."
            if composite
            else "You flew one manoeuvre. Choose it, and give its start and end."
        )
        prompt = (
            f"The landmark is the {description}. It need not be in view. {asked} Hovering and turning on the spot are "
            "not manoeuvres. Senses of rotation are as seen from above. A camera that follows the landmark keeps it "
            f"in the middle of the picture.\nOptions:\n{option_lines(lettered(labels))}"
        )
        return Question(self.name, self.system_prompt, prompt, lettered(labels), duration_s=duration_s)

    def follows_schema(self, fields: dict[str, Any], *, letters: Collection[str], gold: Answer) -> bool:
        events = fields.get("answers")
        if len(fields) != 1 or not isinstance(events, list) or not all(map(_is_event, events)):
            return False
        return are_letters([event["option_id"] for event in events], letters)

    def official_values(self, item: Item, reading: Reading) -> Row:
        return _level_values("composite", item, reading) | _level_values("atomic", item, reading)

    def grounded(self, *, answer: Answer, gold: Answer) -> float:
        claimed, flown = _by_option(answer.events), _by_option(gold.events)
        tallies = [tally(claimed.get(option_id), times) for option_id, times in flown.items()]
        return f1_of_tallies([(0, _extra_claims(claimed, flown)), *tallies])

    def answer_credit(self, *, answer: Answer, gold: Answer) -> float:
        chosen, right = answer.chosen_ids, gold.chosen_ids
        return len(chosen & right) / max(1, len(right)) * PER_EXTRA ** len(chosen - right)

    def interval_credit(self, *, answer: Answer, gold: Answer) -> float:
        claimed, flown, overlaps = _by_option(answer.events), _by_option(gold.events), []
        extras = _extra_claims(claimed, flown)
        for option_id, times in flown.items():
            found, more = matched(claimed.get(option_id, ()), times)
            overlaps += found or [float(option_id in claimed)]  # without a gold interval the option alone decides
            extras += more if found else 0
        return sum(overlaps) / max(1, len(overlaps)) * PER_EXTRA**extras

    def random_answer(self, question: Question, rng: Random) -> Answer:
        option, (start, end) = rng.choice(question.options), random_times(question, 2, rng)
        return Answer(events=(Event(option.id, ((start, end),)),))

    def chance(self, item: Item) -> Row:
        labels = item.question.labels
        flown = sum(not is_composite(labels[option_id]) for option_id in item.answer.chosen_ids)
        return {"atomic_precision": flown / len(labels), "atomic_recall": bool(flown) / len(labels)}

    def opened(self, item: Item) -> Item:
        # A composite's name cannot be guessed without the list, so only manoeuvres are asked for.
        options, labels = lettered(MANOEUVRES), item.question.labels
        atomic = [event for event in item.answer.events if not is_composite(labels[event.option_id])]
        flown = _by_option(
            [Event(known_option(labels[e.option_id], manoeuvre_in, options), e.intervals) for e in atomic]
        )
        events = tuple(Event(option_id, _joined(times)) for option_id, times in sorted(flown.items()))
        prompt = "Which manoeuvres did you fly in this video, and when?"
        question = replace(item.question, system_prompt=_OPEN_SYSTEM_PROMPT, prompt=prompt, options=options)
        return replace(item, question=replace(question, open_ended=True), answer=Answer(events=events))

    def in_words(self, question: Question, answer: Answer) -> dict[str, Any]:
        labels = question.labels
        return {"answers": [{"action": labels[e.option_id], "intervals_sec": e.intervals} for e in answer.events]}


@lru_cache(maxsize=4096)
def is_composite(label: str) -> bool:
    """Whether an option names a whole inspection, by the official code's test."""
    return any(word in label.lower() for word in _COMPOSITE_WORDS)


def _level_values(level: str, item: Item, reading: Reading) -> Row:
    """The official values of one level, or none if neither the reply nor the ground truth has an option of it."""
    labels = item.question.labels
    composite_ids = {option_id for option_id, label in labels.items() if is_composite(label)}

    def of_level(events: Sequence[Event]) -> list[Event]:
        return [event for event in events if (event.option_id in composite_ids) == (level == "composite")]

    gold, offered = of_level(item.answer.events), of_level(reading.answer.events)
    gold_labels = {labels[event.option_id] for event in gold}
    # Officially, wrong options cost nothing once one option of the level is right.
    predicted = [event for event in offered if labels.get(event.option_id) in gold_labels] or offered
    if not gold and not predicted:
        return {}
    row: Row
    if level == "composite":
        row = {"composite_acc": float(bool(gold and predicted and gold[0].option_id == predicted[0].option_id))}
    else:
        gold_ids, ids = {event.option_id for event in gold}, {event.option_id for event in predicted}
        common = len(gold_ids & ids)
        row = {"atomic_precision": common / max(1, len(ids)), "atomic_recall": common / max(1, len(gold_ids))}
    if not reading.failed:
        pooled = ([interval for event in events for interval in event.intervals] for events in (predicted, gold))
        row |= temporal_values(f"{level}_", *pooled)
    return row


def _by_option(events: Sequence[Event]) -> dict[str, list[Interval]]:
    pooled: dict[str, list[Interval]] = {}
    for event in events:
        pooled.setdefault(event.option_id, []).extend(event.intervals)
    return pooled


def _extra_claims(claimed: dict[str, list[Interval]], flown: Collection[str]) -> int:
    """How many intervals are claimed for options that were not flown. Such an option counts at least once."""
    return sum(max(1, len(times)) for option_id, times in claimed.items() if option_id not in flown)


def _is_event(event: Any) -> bool:
    is_whole = isinstance(event, dict) and event.keys() == {"option_id", "intervals_sec"}
    return is_whole and are_intervals(event["intervals_sec"])


def _joined(intervals: Sequence[Interval], gap_s: float = 0.15) -> tuple[Interval, ...]:
    """Merge intervals that touch: two laps that differ only in where the camera points are one manoeuvre in words."""
    joined: list[Interval] = []
    for start, end in sorted(intervals):
        if joined and start - joined[-1][1] <= gap_s:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return tuple(joined)
