"""Properties of the diagnostic reading, and the notes on a whole run."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Option, Question
from dualcog_tasks.run.summary import summarize
from dualcog_tasks.scorers.diagnostic.reading import read_diagnostic
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.tasks import TASKS
from tests.support.commands import lines
from tests.support.items import BOX, behavior_item, image_item, score, visibility_item
from tests.support.replies import FLIGHT, IMAGE, SIGHTING, with_box

pytestmark = pytest.mark.quick


@pytest.mark.parametrize("name", ["vectors/wild.jsonl", "faults/replies.jsonl"])
def test_the_wild_replies_read_as_meant(shared, name):
    cases = lines(shared / name)
    assert cases
    for case in cases:
        task = {"image": "rel_position", "behavior": "flight_behavior"}.get(case["kind"], "visibility")
        labels = case.get("options") or dict.fromkeys("ABCD" if case["kind"] == "image" else "ABCDEFGH", "")
        question = Question(
            task, options=tuple(map(Option, labels, labels.values())), duration_s=case["context"].get("duration_sec")
        )
        answer = read_diagnostic(
            Reply(case["output"]), question, TASKS[task].reader, model=case["model_family"] or ""
        ).answer
        meant = Answer.from_json(case["meant"])
        assert answer == replace(meant, box=meant.box and pytest.approx(meant.box, abs=0.001)), case["id"]


@pytest.mark.parametrize("tag", ["<think>", "<reasoning>"])
def test_an_unclosed_think_block_is_truncated_and_earns_no_diagnostic_credit(tag):
    scored = score(IMAGE, tag + IMAGE.answer.to_text())
    assert (scored.status, scored.diagnostic.metrics["acc"], scored.grounded) == ("truncated", 0, 0)


def test_a_run_in_thousandths_is_named_as_such():
    scores = [score(IMAGE, with_box("[400,350,600,680]"))] * 14 + [score(IMAGE, with_box(list(BOX)))]
    (note,) = summarize("rel_position", scores)["notes"]
    assert note.startswith("93% of boxes were in 0-1000")
    assert summarize("rel_position", scores[-1:])["notes"] == []


@pytest.mark.parametrize(
    ("boxes", "named"),
    [
        ([[100, 200, 300, 400]] * 3 + [[500, 400, 800, 900]] * 3, "box_format=thousandths"),
        ([[100, 200, 300, 400], [300, 100, 630, 470]] * 3, "box_format=pixels"),
        ([[10, 20, 30, 40], [30, 10, 93, 87]] * 3, "box_format=percent"),
        ([[100, 200, 300, 400]], "If you know"),
    ],
)
def test_a_whole_run_can_show_the_convention_that_single_boxes_do_not(boxes, named):
    assert named in summarize("rel_position", [score(IMAGE, with_box(box)) for box in boxes])["notes"][-1]


NUMBERS = st.one_of(
    st.floats(0, 1), st.integers(-2, 1100), st.floats(), st.sampled_from(["1", "0:02", "x", None, True])
)
LETTERS = st.sampled_from([*"ABCDEHZ", "b", " C", "Left", "", None, 1, ["A"]])
PAIRS = st.one_of(
    st.lists(st.one_of(st.lists(NUMBERS, min_size=2, max_size=2), st.lists(NUMBERS, max_size=3)), max_size=3), NUMBERS
)
EVENTS = st.lists(st.fixed_dictionaries({"option_id": LETTERS}, optional={"intervals_sec": PAIRS}), max_size=3)
OBJECTS = st.one_of(
    st.fixed_dictionaries(
        {}, optional={"answer_option_id": LETTERS, "bbox_xyxy_norm": st.lists(NUMBERS, min_size=3, max_size=5)}
    ),
    st.fixed_dictionaries(
        {"answer_option_id": LETTERS, "bbox_xyxy_norm": st.lists(st.floats(0, 1), min_size=4, max_size=4)}
    ),
    st.fixed_dictionaries({"answers": EVENTS}, optional={"keyframes": NUMBERS}),
    st.fixed_dictionaries({}, optional={"visible_count": NUMBERS, "visible_intervals_sec": PAIRS, "targets": NUMBERS}),
).map(json.dumps)
SCRAPS = st.sampled_from(
    ["```json", "```", "<think>", "</think>", "Answer: B", "{", "}", " 0-3 s ", "[1,2,3,4]", "twice", "Final "]
)
REPLIES = st.one_of(OBJECTS, st.lists(st.one_of(OBJECTS, SCRAPS, st.text(max_size=8)), max_size=4).map("".join))


@given(REPLIES)
def test_a_reply_that_needs_no_repair_or_abstention_reads_the_same_both_ways(text):
    for item in (IMAGE, FLIGHT, SIGHTING):
        scored = score(item, text)
        if not scored.diagnostic.repairs and not scored.diagnostic.abstentions:
            assert scored.diagnostic.answer == scored.official.answer
        json.dumps(scored.to_json(), allow_nan=False)


@given(REPLIES, st.sampled_from(["", "gemini", "qwen2.5-vl"]))
def test_changing_the_gold_never_changes_a_reading(text, model):
    others = (image_item("D", None), behavior_item(A=[(1, 2)], G=[(0, 20)]), visibility_item())
    for item, other in zip((IMAGE, FLIGHT, SIGHTING), others, strict=True):
        first, second = score(item, text, model=model), score(other, text, model=model)
        assert (first.official.answer, first.status) == (second.official.answer, second.status)
        assert replace(first.diagnostic, metrics={}) == replace(second.diagnostic, metrics={})


def test_failures_cut_replies_and_copies_are_said_plainly():
    copy = '{"answer_option_id":"A","bbox_xyxy_norm":[0.1,0.2,0.3,0.4]}'
    failed, cut, copied = summarize("rel_position", [score(IMAGE, text) for text in (None, "<think>", copy, copy)])[
        "notes"
    ]
    assert failed.startswith("1 of 4 requests failed") and cut.startswith("25% of replies were cut")
    assert copied.startswith("50% of replies copied")
