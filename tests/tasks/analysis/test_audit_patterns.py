"""The audit's parts, on items without a gold box, on four of eight directions, and on clips that repeat."""

import random
from dataclasses import replace

import numpy as np
import pytest

from dualcog_tasks.analysis.audit import patterns, repeats
from dualcog_tasks.analysis.audit.auditing import audit_data
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import Item, Question, lettered
from dualcog_tasks.datasets.loading import Data

AHEAD = {"Front-Left": 0.05, "Front": 0.45, "Front-Right": 0.85}


def asked(number, labels, gold, box=None, prompt=""):
    question = Question("landmark_direction", prompt=prompt, options=lettered(labels))
    answer = Answer(("ABCD"[labels.index(gold)],), box)
    return Item(f"item{number}", question, answer, landmark=str(number // 2), difficulty="8way")


@pytest.fixture(scope="module")
def fair():
    """Each item offers four of the eight directions, and only a landmark that lies ahead has a box."""
    rng, items = random.Random(1), []
    for number in range(240):
        gold, top = rng.choice(labels := rng.sample(DIRECTIONS, 4)), rng.uniform(0, 0.9)
        box = (AHEAD[gold], top, AHEAD[gold] + 0.1, top + 0.1) if gold in AHEAD else None
        items.append(asked(number, labels, gold, box))
    return items


def test_items_without_a_box_get_a_grounded_score_of_their_own_and_are_no_shortcut(fair):
    audit, boxed = audit_data(Data("fair", fair)), sum(item.answer.box is not None for item in fair)
    entry = audit["tasks"]["landmark_direction"]
    cells = entry["strategies"]["text classifier and constant box"]
    assert cells["grounded"]["chance"] == pytest.approx((1 - boxed / 240) / 4, abs=0.002)
    assert (cells["grounded"]["n"], cells["grounded_boxed"]["n"], entry["boxed"]) == (240, boxed, boxed)
    assert cells["grounded_boxed"]["value"] < 0.1 < cells["grounded"]["value"]
    assert f"{240 - boxed} items have no gold box" in entry["notes"][0]
    assert (entry["label_from_box"], audit["duplicates"], audit["findings"]) == (1, {}, [])


def test_a_task_may_have_no_box_at_all(fair):
    entry = audit_data(Data("fair", [item for item in fair if not item.answer.box]))["tasks"]["landmark_direction"]
    assert entry["label_from_box"] is None
    assert entry["strategies"]["text classifier and constant box"]["grounded_boxed"]["value"] is None


def test_the_box_need_only_tell_the_offered_options_apart():
    sets = [("Front", "Back"), ("Front-Left", "Back"), ("Front-Right", "Back")]
    assert patterns.label_from_box([asked(n, sets[n % 3], sets[n % 3][0], (0, 0, 1, 1)) for n in range(30)]) == 1


def test_an_option_is_never_right_only_beyond_luck():
    labels, prompt = DIRECTIONS[:4], "Seen from its Right side. Directions are with Front ahead."
    items = [asked(n, labels, labels[(0, 1, 3)[n % 3]], prompt=prompt) for n in range(30)]
    assert not list(patterns.never_right(items[:21]))
    assert list(patterns.never_right(items)) == [
        "at 8way, these are offered but never right: Right",
        "the option that the question itself names is never right (30 cases)",
    ]


def test_clips_repeat_if_they_are_one_file_or_share_frames():
    rng = np.random.default_rng(0)
    clips = {name: rng.integers(10, 240, (8, 6, 8, 3)) for name in "abcdefgh"}
    clips["b"][:4] = clips["a"][4:] + rng.integers(-1, 2, (4, 6, 8, 3))  # encoded again
    clips["c"][:4] = clips["d"][:4] = 200  # only sky
    clips["e"][:4] = clips["f"][:4] = clips["e"][0]  # one place where both hover
    items = [Item(name, Question("visibility"), Answer(count=0), video_sha256=name) for name in clips]
    items[-1] = replace(items[-1], video_sha256="g")
    assert repeats.repeated_clips(items, clips) == ["a", "b", "g", "h"]
    assert repeats.repeated_clips(items, {}) == ["g", "h"]
    assert repeats.still_share([clips["a"], clips["e"]]) == 3 / 16
