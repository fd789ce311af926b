"""The official reading and formulas, on cases whose values follow from the protocol."""

import math
import subprocess
import sys

import pytest

from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.run.summary import flatten, summarize
from dualcog_tasks.scorers.official import count_and_intervals, option_and_box, options_and_intervals, read_official
from dualcog_tasks.scorers.reply import Reply
from tests.support.items import behavior_item, image_item, score, visibility_item

RIGHT = '{"answer_option_id":"B","bbox_xyxy_norm":[0.4,0.35,0.6,0.68]}'


@pytest.mark.parametrize(
    ("text", "letters", "box"),
    [
        ('```json\n{"answer_option_id":" c ","bbox_xyxy_norm":["0.5",0.6,0.1,true]}\n```', "C", (0.1, 0.6, 0.5, 1)),
        ('{"answer_option_id":"B","bbox_xyxy_norm":[400,350,600,680]}', "B", (1, 1, 1, 1)),
        ('{"answer_option_ids":"dbd","answer_option_id":"A","bbox_xyxy_norm":[NaN,0,-1,1]}', "DB", (0, 0, 1, 1)),
        ('{"answer_option_ids":3,"answer_option_id":"b"}', "", None),
        ("Option: a tall one. BBox: (0.1, 0.2, 0.3, 4", "A", (0.1, 0.2, 0.3, 1)),
        ("<think>A {maybe}</think>" + RIGHT, "AB", None),
        ("答案是B。", "", None),
    ],
)
def test_image_reading_keeps_the_official_quirks(text, letters, box):
    assert read_official(text, option_and_box).answer == Answer(tuple(letters), box)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '{"visible_count":2.9,"visible_intervals_sec":[[5,1],{"end":2},[1],["x",2]]}',
            Answer(count=2, intervals=((1, 5), (0, 2))),
        ),
        ('{"visible_count":"2.0","intervals_sec":[[0,1]]}', Answer(intervals=((0, 1),))),
        ('{"visible_count":-1,"visible_intervals_sec":null,"intervals_sec":[[0,1]]}', Answer()),
        ('{draft} ```json\n{"visible_count":true}\n``` {more}', Answer(count=1)),
        ('{draft} {"visible_count":1}', Answer()),
    ],
)
def test_visibility_reading_keeps_the_official_quirks(text, expected):
    assert read_official(text, count_and_intervals).answer == expected


def test_behavior_falls_back_to_bare_options():
    assert read_official('{"answers":[],"answer_option_ids":["c","C","C"]}', options_and_intervals).answer.events == (
        Event("c"),
        Event("C"),
    )


@pytest.mark.parametrize(
    "part", ['"keyframes":1', '"targets":[{"visible_count":"x"}]', '"keyframes":[{"bbox_xyxy_norm":2}]']
)
def test_a_malformed_unscored_part_fails_the_sample(part):
    assert read_official('{"visible_count":1,' + part + "}", count_and_intervals).failed


def test_wrong_options_are_free_once_one_is_right():
    reply = '{"answers":[{"option_id":"A","intervals_sec":[[0,20]]},{"option_id":"C","intervals_sec":[[0,10]]}]}'
    metrics = score(behavior_item(C=[(0, 10)]), reply).official.metrics
    assert (metrics["atomic_f1"], metrics["atomic_f1_50"], metrics["composite_acc"]) == (1, 1, None)


def test_a_wrong_option_with_the_right_times_earns_the_temporal_credit():
    metrics = score(
        behavior_item(C=[(0, 10)]), '{"answers":[{"option_id":"D","intervals_sec":[[0,8]]}]}'
    ).official.metrics
    assert (metrics["atomic_f1"], metrics["atomic_f1_50"], metrics["atomic_mtiou"]) == (0, 1, 0.8)


def test_a_composite_option_on_an_atomic_flight_enters_the_composite_denominator():
    metrics = score(behavior_item(C=[(0, 10)]), '{"answers":[{"option_id":"G"}]}').official.metrics
    assert (metrics["composite_acc"], metrics["composite_mtiou"]) == (0, None)


def test_failed_flights_leave_only_the_temporal_denominators_and_empty_ones_none():
    item = behavior_item(C=[(0, 10)])
    summary = summarize("flight_behavior", [score(item, None), score(item, ""), score(item, item.answer.to_text())])
    assert summary["official"]["atomic_f1"] == pytest.approx(1 / 3)
    assert summary["official"]["atomic_mtiou"] == 0.5
    assert summary["official"]["composite_acc"] is None
    assert {name: n for name, n in flatten(summary).items() if name.startswith("atomic") and name.endswith("_n")} == {
        "atomic_f1_50_n": 2,
        "atomic_mtiou_n": 2,
    }


def test_f1_is_of_the_means_and_not_a_mean_of_f1s():
    scores = [
        score(visibility_item((0, 2)), '{"visible_count":1,"visible_intervals_sec":[[0,2],[5,6]]}'),
        score(visibility_item((0, 2), (5, 6)), '{"visible_count":1,"visible_intervals_sec":[[0,2]]}'),
    ]
    assert summarize("visibility", scores)["official"] == {"count_acc": 0.5, "f1_50": 0.75, "mtiou": 0.75}


def test_a_null_gold_box_changes_the_scoring_and_not_the_reading():
    scored = score(image_item(box=None), RIGHT)
    assert scored.official.metrics == {"acc": 1, "bbox50": None, "miou": None}
    assert scored.official.answer == score(image_item(), RIGHT).official.answer


def test_errors_stay_in_the_denominator_and_kinds_of_miss_are_counted_apart():
    replies = [RIGHT, RIGHT, None, None, " ", "no idea", Reply('{"answer_', truncated=True), RIGHT.replace("B", "C")]
    summary = summarize("rel_position", [score(image_item(), reply) for reply in replies])
    assert (summary["n"], summary["official"]["acc"]) == (8, 0.25)
    assert summary["replies"] == {"failed": 2, "truncated": 1, "empty": 1, "unparsed": 1, "parsed": 3}


def test_standard_errors_are_clustered_by_landmark():
    def stderr(landmarks):
        scores = [score(image_item(landmark=name), RIGHT if n < 2 else "C") for n, name in enumerate(landmarks)]
        return summarize("rel_position", scores)["stderr"]["official"]["acc"]

    assert stderr("abcd") == pytest.approx(math.sqrt(1 / 12))
    assert stderr("aabb") == pytest.approx(0.5)
    assert stderr("aaaa") is None


ODD_REPLIES = r"""
import time
from tests.support.items import *
pieces = [
    '9', '[', '{', '{"a":', '[{', '```', '```json{ ', '} ', ' ', '\n', 'BBox: ', 'Option ', '<think>',
    '</think>', '"', '\\', '0.1, ', '1:', 'A ', 'Answer: A ', '0-1 s ', '(1,2),', '{"a":1}', '{a:1}',
    '[1,2,3,4] ', 'x1=1 ', 'twice ', '\ud800', '{"answers":[', '{"answer":', 'is at the ', '*', '$',
    '\\boxed{', 'appears at 1 ', 'A\n', '|a|b\n', '?. ', '"{\\"', '{"a":"',
]
openings = [
    (image_item(), ("BBox:", '{"answer_option_id":"B","bbox_xyxy_norm":[')),
    (behavior_item(C=[(0, 1)]), ()),
    (visibility_item((0, 1)), ('{"visible_count":',)),
]
for piece in pieces:
    for item, prefixes in openings:
        for prefix in ("", *prefixes):
            started = time.process_time()
            score(item, prefix + piece * (100_000 // len(piece)))
            assert time.process_time() - started < (1 if piece in "9[" else 3), (prefix, piece, item.task)
for depth in (20, 900):
    nest = "[" * depth + "1" + "]" * depth
    for key in ("answers", "answer_option_id", "bbox_xyxy_norm", "visible_intervals_sec", "visible_count"):
        for item in (image_item(), behavior_item(C=[(0, 1)]), visibility_item((0, 1))):
            score(item, '{"%s":%s}' % (key, nest))
"""


def test_no_odd_or_long_reply_crashes_or_stalls(request):
    # A guard against stalls, not a speed target: work that grows with the square of the length takes a minute here.
    done = subprocess.run(
        [sys.executable, "-c", ODD_REPLIES], cwd=request.config.rootpath, capture_output=True, timeout=300
    )
    assert done.returncode == 0, done.stderr.decode()[-2000:]
