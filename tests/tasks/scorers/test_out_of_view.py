"""Items whose landmark may be out of view, through the reading, the advice, the probes and the rewards."""

import json
from dataclasses import replace

import pytest

from dualcog_tasks.analysis.report.failures import failure_class
from dualcog_tasks.analysis.rescoring import Result
from dualcog_tasks.analysis.runs.part import Response
from dualcog_tasks.rewards import box_reward, format_reward
from dualcog_tasks.run.probes import probed_items
from dualcog_tasks.run.scoring import ItemScore
from dualcog_tasks.run.summary import summarize
from dualcog_tasks.scorers.reply import Reply
from tests.support.items import BOX, score
from tests.support.surroundings import direction_item

pytestmark = pytest.mark.quick

UNSEEN, SEEN, PLAIN = direction_item(), direction_item(BOX), direction_item(BOX, surroundings=False)


def reply(box, letter="C"):
    return json.dumps({"answer_option_id": letter, "bbox_xyxy_norm": box})


@pytest.mark.parametrize(
    ("text", "repairs"),
    [
        (reply(None), ""),
        *((reply(box), "null_spelling") for box in ([], "null", "None", "not visible", [0] * 4, [-1] * 4, [None] * 4)),
        ("Answer: C\nBBox: null", "prose"),
        ("It is not visible so the answer is C", "prose null_spelling"),
        ('{"answer_option_id": "C"} The tower is out of view.', "surrounding_text null_spelling"),
        (f"I cannot see the red tower in image 2. The walls look like image 1's. {reply(None)}", "surrounding_text"),
        (f"The tree at {list(BOX)} is in both. {reply(None)}", "surrounding_text"),
        (f"{reply(BOX)} Wait, that is another tower. {reply(None)}", "several_answers surrounding_text"),
    ],
)
def test_a_reply_that_says_null_is_whole_whatever_the_gold(text, repairs):
    for item, grounded in ((UNSEEN, 1), (replace(SEEN, answer=replace(SEEN.answer, option_ids=("C",))), 0)):
        scored = score(item, text)
        assert (scored.status, scored.says_unseen, scored.grounded) == ("parsed", True, grounded)
        assert scored.diagnostic.answer == json.loads(reply(None))
        assert (scored.diagnostic.repairs, scored.diagnostic.abstentions) == (tuple(repairs.split()), ())
        assert ItemScore.from_json(json.loads(json.dumps(scored.to_json()))).says_unseen


@pytest.mark.parametrize(
    ("item", "text"),
    [
        (replace(PLAIN, answer=UNSEEN.answer), reply(None)),
        (UNSEEN, '{"answer_option_id": "C"}'),
        (UNSEEN, reply([0.1, 0.2])),
        (UNSEEN, reply([])[:-2]),
        (UNSEEN, reply(None) + reply(BOX)),
        (UNSEEN, f"Answer: C at {list(BOX)}. Box: null"),
        (UNSEEN, "It is not visible."),
    ],
)
def test_a_box_that_is_merely_missing_or_in_doubt_is_not_null(item, text):
    scored = score(item, text)
    assert (scored.status, scored.says_unseen) == ("unparsed", False)


def test_a_remark_on_what_is_not_visible_takes_no_box_away():
    scored = score(SEEN, f"Answer: A {list(BOX)}. Its door is not visible.")
    assert (scored.grounded, scored.says_unseen, scored.diagnostic.repairs) == (1, False, ("prose",))


def test_denominators_and_advice_count_only_the_boxes_that_are_due():
    nulls = [score(replace(UNSEEN, id=f"u{number}"), reply([0] * 4)) for number in range(9)]
    summary = summarize("landmark_direction", [*nulls, score(SEEN, reply([400, 350, 600, 680], "A"), model="qwen3-vl")])
    assert summary["denominators"]["official"] == {"acc": 10, "bbox50": 1, "miou": 1}
    assert (summary["grounded"], summary["replies"]["parsed"], summary["abstentions"]) == (1, 10, {})
    assert summary["notes"] == ["100% of boxes were in 0-1000: miou is 0.0% officially and 100.0% repaired."]
    (note,) = summarize("landmark_direction", [*nulls, score(SEEN, reply([40, 35, 60, 68], "A"))])["notes"]
    assert note.startswith("1 of 1 boxes had no clear scale")


@pytest.mark.parametrize("probe", ["none", "blind", "shuffled", "open"])
def test_every_probe_keeps_the_permission_even_in_a_log_without_the_prompt(probe):
    assert not any(item.question.allows_null_box for item in probed_items([PLAIN], probe))
    for item in probed_items([UNSEEN], probe):
        text = '{"answer": "behind me", "bbox_xyxy_norm": null}' if probe == "open" else item.answer.to_text()
        scored = score(replace(item, question=replace(item.question, prompt="")), text)
        assert (scored.status, scored.grounded, scored.diagnostic.repairs) == ("parsed", 1, ())


@pytest.mark.parametrize(
    ("item", "text", "expected"),
    [
        (UNSEEN, reply(None), None),
        (UNSEEN, reply(None, "A"), "frame: reversed"),
        (SEEN, reply(None, "A"), "grounding"),
        (PLAIN, reply(None, "A"), "format"),
    ],
)
def test_failure_classes(item, text, expected):
    assert failure_class(Result(item, Response("d", Reply(text)), score(item, text))) == expected


@pytest.mark.parametrize(
    ("item", "text", "expected"),
    [
        (UNSEEN, reply(None), [1, 1]),
        (UNSEEN, reply(BOX), [1, 0]),
        (UNSEEN, reply([0] * 4), [1, 0]),
        (UNSEEN, f"{reply(None)} BBox: {list(BOX)}", [0, 0]),
        (UNSEEN, '{"answer_option_id": "C"}', [0, 0]),
        (UNSEEN, "", [0, 0]),
        (SEEN, reply(None), [1, 0]),
        (PLAIN, reply(None), [0, 0]),
    ],
)
def test_rewards_pay_for_null_only_where_it_is_right_and_take_its_form_from_the_prompt(item, text, expected):
    prompt = [{"role": "user", "content": [{"type": "text", "text": item.question.prompt}, {"type": "image"}]}]
    columns = {"task": [item.task], "answer": [item.answer.to_text()], "prompts": [prompt]}
    assert [*format_reward([text], **columns), *box_reward([text], **columns)] == expected
