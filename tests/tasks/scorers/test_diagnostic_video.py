"""The diagnostic reading of video tasks. The replies here are model-written and model-labelled."""

from dataclasses import replace

import pytest

from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.item import Option
from tests.support.release import VISIBILITY_SYSTEM
from tests.support.replies import FLIGHT, SIGHTING, read

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "text",
    [
        "{'answers': [{'option_id': 'a', 'intervals_sec': [(0, 2.5)]}, {'option_id': 'C', 'intervals_sec': "
        "[(3, 69)]}]}",
        '{"answers":[{"option_id":"A","intervals_sec":[0,2.5]},{"option_id":"C","intervals_sec":["0:03-1:09"]}]}',
        '{"actions":[{"option":"A","start":"0 s","end":"2500 ms"},{"id":"C","start_time":3,"end_time":"1 min 9 s"}]}',
        '{"answer_option_ids":["A","C"],"intervals_sec":[[0,2.5],[3,69]]}',
        '{"answers":[["A",0,2.5],["C",[3,69]]]}',
        '{"A":[[0,2.5]],"B":[],"C":{"start":3,"end":69}}',
        '{"option_id":"A","intervals_sec":[[0,2.5]]}\n{"option_id":"C","intervals_sec":[[3,69]]}',
        '{"answers":[{"option_id":"fly toward the landmark for about 60 meters","time":"0-2.5s"},'
        '{"option_id":"C. circle around the landmark","intervals_sec":[[00:03, 01:09]]}]}',
        '{"answers":[{"option_id":"A","intervals_sec":[[0,2.5]]},{"option_id":"C","intervals_sec":[[3,69]]},{"opt',
        "00:00-00:02.5: A\n00:03-01:09: C",
        "| Option | Start | End |\n|--|--|--|\n| A | 0 | 2.5 |\n| C | 3 | 69 |",
        "Options A and C, at 0-2.5 s and 3-69 s respectively.",
        "Option A for the first 2.5 seconds.\nOption C\n- Start: 3 s\n- End: 69 s",
        '{"answers":[{"option_id":"A","intervals_sec":[[0,2.5]],"option_id":"C","intervals_sec":[[3,69]]}]}',
        '[{"option_id":"A","start":0,"duration":2.5},{"option_id":"B","present":false},'
        '{"option_id":"C","segments":[[3,69]]},{"option_id":"C","segments":[[3,69]]}]',
        "A: 0-2.5 s\nC: 3-69 s",
        "- **A** (0s to 2.5s)\n- **C** (0:03 – 1:09)\nOption E was not flown.",
        "From 0 to 2.5 seconds it flies A, and between 3 and 69 seconds option C.",
        "A. fly toward the landmark for about 60 meters\n   Time: [0, 2.5]\nC. circle around\n   Time: [3, 69]",
        "选项A：0秒到2.5秒；选项C：3秒到69秒。",
    ],
)
def test_behavior_replies_read_as_meant(text):
    reading = read(FLIGHT, text)
    assert reading.answer.events == (Event("A", ((0, 2.5),)), Event("C", ((3, 69),)))
    assert reading.repairs


@pytest.mark.parametrize(
    ("text", "events"),
    [
        ("The answer is B and D.", [Event("B"), Event("D")]),
        (" A. fly toward the landmark for about 60 meters", [Event("A")]),
        ("(G) An inspection mission that circles one landmark.", [Event("G")]),
        ('{"answers":["B","D"]}', [Event("B"), Event("D")]),
        ('{"answers":[{"option_id":"B","intervals_sec":[[0,1', [Event("B")]),
        ('{"answers":[{"option_id":"B","frame_range":[0,50]}]}', [Event("B")]),
        ("Option D throughout the entire video.", [Event("D", ((0, 20),))]),
        ("A drone circles a tower for 0-9 s.", []),
        ("A 9-second clip of 3-4 towers.", []),
        ("Option C, 0-9 s. Sorry, it is option D, 0-9 s.", []),
        ("No video came. Please upload the 0-20 s clip, and I will pick from B to H.", []),
        ("It is C or D, from 0 to 9 s.", []),
        ("A. fly toward the landmark for about 60 meters\nB. fly toward the landmark for about 70 meters", []),
        ('{"answers":[{"option_id":"circle around the landmark","intervals_sec":[[0,9]]}]}', []),
        (
            '{"answers":[{"option_id":"A","intervals_sec":[[0.0,1.2]]},{"option_id":"C","intervals_sec":[[3.4,5.0]]}]}',
            [],
        ),
    ],
)
def test_behavior_reads_no_more_than_was_said(text, events):
    assert list(read(FLIGHT, text).answer.events) == events


@pytest.mark.parametrize(
    "text",
    [
        '{"visible_count":"two","visible_intervals_sec":["0s-2.5s","7s-12s"]}',
        '{"count":2.0,"segments":[{"start":0,"end":2.5,"bbox":[1,2,3,4]},{"from":"0:07","to":"0:12"}]}',
        '{"visible_intervals_sec":[[0,2.5],[12,7]]}',
        '{"visible_count":2,"visible_intervals_ms":[[0,2500],[7000,12000]]}',
        '{"targets":[{"visible_count":2,"visible_intervals_sec":[[0,2.5],[7,12]]}]}',
        '[{"start_sec":0,"end_sec":2.5},{"start_sec":7,"end_sec":12}]',
        '{"visible_count":2,"visible_intervals_sec":[[0,2.5],[7,12]],"keyframes":3}',
        "[[0, 2.5], [7, 12]]",
        "0-2.5 s: visible\n2.5-7 s — fully occluded\n7-12 s: visible",
        "Count: 2\n00:00:00,000 --> 00:00:02,500\n00:00:07,000 --> 00:00:12,000",
        "It is seen from 0 to 2.5 s, hidden by trees from 2.5 to 7 s. It reappears at 7 s and stays until 12 s.",
        '{"visible_count":2,"visible_intervals_sec":[0,2.5],[7,12]}',
        '{"hidden_intervals":[[2.5,7]],"start_times":[0,7],"end_times":[2.5,12]}',
        '[{"start":0,"end":2.5,"visible":true},{"start":2.5,"end":7,"visible":false},{"start":7,"end":12}]',
        "visible_count: 2\nvisible_intervals_sec: [[0, 2.5], [7, 12]]",
        "It is visible from 0 to 2.5 s, hidden from 2.5 to 7 s, and visible again from 7 to 12 s.",
        "The landmark appears two times.\n1. 00:00 - 00:02.5\n2. 00:07 - 00:12",
        "It appears at 0 s and disappears at 2.5 s. It appears again at 7 s and leaves the frame at 12 s.",
        "The video lasts from 0 to 20 s. The tower is seen once from 0-2.5 s and once more from 7-12 s.",
    ],
)
def test_visibility_replies_read_as_meant(text):
    reading = read(SIGHTING, text)
    assert reading.answer == Answer(count=2, intervals=((0, 2.5), (7, 12)))
    assert reading.repairs


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The landmark is never visible.", Answer(count=0)),
        ('{"visible_intervals_sec":[]}', Answer(count=0)),
        ("It appears 3 times.", Answer(count=3)),
        ("The landmark is visible throughout the entire video.", Answer(count=1, intervals=((0, 20),))),
        ('{"visible_count":3,"visible_intervals_sec":[[0,2]]}', Answer(count=3, intervals=((0, 2),))),
        ('{"visible_intervals_sec":[[0,2],[5,', Answer(intervals=((0, 2),))),
        ('{"visible_count":3,"visible_intervals_sec":[[0.0,9.1],[17.7,26.8]]}', Answer(count=3)),
        ('{"visible_count":2,"visible_intervals_sec":[[0.0,9.1],[17.7,26.8]]}', Answer()),
        ('{"visible_count":1', Answer()),
        ('{"visible_count":-1}', Answer()),
        ('{"error":"no video","notes":[]}', Answer()),
        ("It does not appear in the video until later.", Answer()),
        ("I watched it from 0 to 20 s, and it is never visible.", Answer(count=0)),
        ("It is seen once, from 1 to 4 s. The dome at 8-9 s is not it.", Answer(count=1)),
        ("It is visible throughout, except between 7 and 11 s.", Answer()),
        ("How often is it visible between 0 and 20 seconds?", Answer()),
        ("The video shows a road with 5 to 10 cars.", Answer()),
        ("It appears 2 or 3 times.", Answer()),
        ("It is visible in frames 3-9.", Answer()),
        ("I cannot see the video, so the landmark is not visible.", Answer()),
    ],
)
def test_visibility_reads_no_more_than_was_said(text, expected):
    item = replace(SIGHTING, question=replace(SIGHTING.question, system_prompt=VISIBILITY_SYSTEM))
    assert read(item, text).answer == expected


@pytest.mark.parametrize(
    ("text", "letters"),
    [
        ("I: 0-2 s\nJ: 3-9 s", "IJ"),
        ("Option I was flown from 0 to 2 s, and J from 3 to 9 s.", "IJ"),
        ("I. fly away, 0-2 s", "I"),
        ("The answer is B, I and J.", "BIJ"),
        ('{"answers": "I, J"}', "IJ"),
        ("I flew J from 3 to 9 s.", "J"),
        ("Here I’m flying J from 3 to 9 s, and I kept to B from 10 to 12 s.", "JB"),
        ("H or I: 3-9 s", ""),
    ],
)
def test_the_ninth_and_tenth_options_are_read_and_the_pronoun_is_not(text, letters):
    options = (*FLIGHT.question.options, Option("I", "fly away"), Option("J", "fly lanes"))
    item = replace(FLIGHT, question=replace(FLIGHT.question, options=options))
    assert "".join(event.option_id for event in read(item, text).answer.events) == letters
