"""The fuzzer's checks on seeded input, and the cases that it found."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dualcog_tasks.datasets.manifest import entry_from_row
from dualcog_tasks.errors import InputError
from tests.fuzz.properties import ITEMS, MODELS, check_diagnostic, check_manifest, check_official
from tests.support.release import image_rows, video_rows

ROWS = [*image_rows("s", "1", "4way"), *video_rows("s", "1", True)]
KEYS = st.sampled_from(
    "answer_option_id answer_option_ids bbox_xyxy_norm answers option_id intervals_sec visible_count "
    "visible_intervals_sec start end targets keyframes box_2d label image".split()
)
ODD = st.sampled_from(["A", "c", "", "\ud800", "\0", "1:05", "²", None, True, 0, -1, 0.5, 10**400, 5e-324, 1e308])
VALUES = st.recursive(
    ODD | st.floats(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
REPLIES = st.dictionaries(KEYS, VALUES, max_size=3).map(json.dumps)


@settings(max_examples=100)
@given(REPLIES, st.integers(0, 80), st.sampled_from(MODELS))
@example('{"answers":[{"option_id":"C\\ud800"}]}', 0, "")
def test_any_reply_gets_storable_scores_in_range(text, cut, model):
    for item in ITEMS:
        for reply in (text, text[:cut]):
            check_official(reply, item)
            check_diagnostic(reply, item, model, truncated=reply != text)


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "manifest.json"


@settings(max_examples=100)
@given(st.sampled_from(sorted({key for row in ROWS for key in row})), VALUES)
def test_any_row_is_refused_by_name_or_can_be_stored_and_scored(manifest, key, value):
    check_manifest(json.dumps({"samples": [row | {key: value} for row in ROWS]}).encode(), manifest)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("prompt_text", "a\ud800"),
        ("choice_options", [{"option_id": "A", "label": "\udc00"}]),
        ("fps", 5e-324),
        ("frame_count", 10**400),
    ],
    ids=["prompt", "label", "fps", "frames"],
)
def test_a_value_that_no_dataset_can_hold_is_named(key, value):
    with pytest.raises(InputError, match=f"^{key}"):
        entry_from_row(ROWS[4] | {key: value})
