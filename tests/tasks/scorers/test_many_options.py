"""A flight with 26 options, whose letters are also words, shapes and units."""

import pytest

from dualcog_tasks.run.probes import probed_items
from tests.support.items import behavior_item, score
from tests.support.surroundings import long_flight_item

pytestmark = pytest.mark.quick

ITEM = long_flight_item()


def read(item, text):
    events = (score(item, text).diagnostic.answer or {}).get("answers", [])
    return {event["option_id"]: event["intervals_sec"] for event in events}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I from 0 to 4 s and S from 5 to 9 s.", {"I": [[0, 4]], "S": [[5, 9]]}),
        ("I think K from 0 to 4 s. Then Z from 5 to 9 s.", {"K": [[0, 4]], "Z": [[5, 9]]}),
        ("K. fly toward the landmark: 0-4 s", {"K": [[0, 4]]}),
        ('[("K", 0, 4), ("S", 5, 9)]', {"K": [[0, 4]], "S": [[5, 9]]}),
        ("Option T: 0-4 S", {"T": [[0, 4]]}),
        ("K, M and Z", {"K": [], "M": [], "Z": []}),
        ('{"answers": "K, M"}', {"K": [], "M": []}),
        ("K or L from 0 to 4 s", {}),
        ('{"answers": [{"option_id": "K or L", "intervals_sec": [[0, 4]]}]}', {}),
        ("I flew an S shape from 5 to 9 s", {}),
        ("K at T = 0-4 s", {"K": [[0, 4]]}),
    ],
)
def test_the_letters_after_j_are_read_like_the_others(text, expected):
    assert read(ITEM, text) == expected


def test_they_mean_nothing_where_they_are_not_offered():
    assert read(behavior_item(C=[(0, 4)]), "C from 0 to 4 s, heading N or S.") == {"C": [[0, 4]]}


def test_rotations_keep_the_right_labels():
    rotated = probed_items([ITEM], "shuffled")
    assert [item.rotation for item in rotated] == [0, 6, 13, 19]
    assert {score(item, item.answer.to_text()).chosen for item in rotated} == {(8, 18)}
