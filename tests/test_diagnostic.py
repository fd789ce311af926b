"""The diagnostic reading. The replies here are model-written and model-labelled."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.item import Option, Question
from dualcog_tasks.scorers.diagnostic.reading import read_diagnostic
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.scorers.summary import summarize
from tests.support.items import BOX, behavior_item, image_item, score, visibility_item
from tests.support.release import IMAGE_SYSTEM, VISIBILITY_SYSTEM

B = "[0.1, 0.3, 0.35, 0.8]"
MEANT = (0.1, 0.3, 0.35, 0.8)
GOOD = '{"answer_option_id":"C","bbox_xyxy_norm":' + B + "}"
DRAFT = '{"answer_option_id":"A","bbox_xyxy_norm":[0.5,0.5,0.6,0.6]}'
IMAGE, FLIGHT, SIGHTING = image_item(), behavior_item(C=[(0, 9)]), visibility_item((0, 2))


def read(item, text, **options):
    return read_diagnostic(text if isinstance(text, Reply) else Reply(text), item.question, **options)


def with_box(box, key="bbox_xyxy_norm"):
    return f'{{"answer_option_id":"C","{key}":{box}}}'


@pytest.mark.parametrize(
    "text",
    [
        f"Sure! Here you go:\n```JSON\n{GOOD}\n```\nLet me know {{if}} that helps.",
        f"<|begin_of_box|>{GOOD}<|end_of_box|>",
        f"◁think▷{DRAFT} no◁/think▷{GOOD}",
        f"[THINK]{DRAFT}[/THINK]{GOOD}",
        f"<thinking>Answer: A</thinking>\n<answer>{GOOD}</answer>",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|start|>assistant<|channel|>final<|message|>{GOOD}",
        f"<think>{DRAFT}<answer>{GOOD}</answer>",
        f"{GOOD}<think>or maybe {DRAFT}",
        f"{DRAFT}\nActually, I mixed up the sides.\n{GOOD}",
        f"Draft: {DRAFT}\nFinal: {GOOD}",
        f"{GOOD}\n{GOOD}\n{GOOD[:30]}",
        f"{GOOD}\nThe answer is C, not A.",
        GOOD.replace('"C"', '"A"') + "\nWait, that is mirrored. The answer is C.",
        '{"answer_option_id":"C"}\n{"bbox_xyxy_norm":' + B + "}",
        '{"answer_option_id":"C"}\nThe box is ' + B,
        "｛“answer_option_id”：“Ｃ”，“bbox_xyxy_norm”：［0.1，0.3，0.35，0.8］｝",
        "{answer_option_id: C, bbox_xyxy_norm: [0.1 0.3 0.35 0.8],}",
        '{"answer_option_id": "C" "bbox_xyxy_norm": [0.1, 0.3, 0.35, 0.8}',
        '{"answer_option_id":"C", # not A\n"bbox_xyxy_norm":' + B,
        '"answer_option_id": "C", "bbox_xyxy_norm": ' + B + "}",
        f"{{{GOOD}}}",
        f"[{GOOD}]",
        '{"result":{"Option":"(c)","BoundingBox":"0.1, 0.3, 0.35, 0.8"}}',
        '{"answer":{"option_id":"C","label":"Left"},"landmark":{"box":[' + B + "]}}",
        '{"reasoning":"A {door} is at B","answer":"C. Left","reference_bbox":[0,0,1,1],"bbox":' + B + "}",
        '{"answer_option_id":["C"],"bbox_xyxy_norm":{"left":0.1,"top":0.3,"right":0.35,"bottom":0.8}}',
        '{"answer_option_id":"Option C","bbox_xywh":[0.1,0.3,0.25,0.5]}',
        '{"answer":"left","box":{"cx":0.225,"cy":0.55,"w":0.25,"h":0.5}}',
        '{"choice":"left side","x1":0.1,"y1":0.3,"x2":0.35,"y2":0.8}',
        '{"answer_option_id":"C","bbox_xyxy_norm":[10%, 30%, 35%, 80%]}',
        '{"answer_option_id":"C","bbox_xyxy_norm":[0.35,0.8,0.1,0.3]}',
        f"answer_option_id: C\nbbox_xyxy_norm: {B}",
        "answer_option_id: C\nbbox_xyxy_norm:\n  - 0.1\n  - 0.3\n  - 0.35\n  - 0.8",
        f"<answer_option_id>C</answer_option_id><bbox_xyxy_norm>{B}</bbox_xyxy_norm>",
        f"C. Left\n{B}",
        f"C {B}",
        f"(C) {B}.",
        f"Left, {B}",
        f"I considered (A), but no. Final answer: C. Box: {B}",
        f"A tall tower stands here. The best option is **C** (Left), at {B}.",
        f"Option A is wrong. Option C is correct.\nbbox = {B}",
        f"So \\boxed{{C}} with ({B[1:-1]})",
        f"I'd choose option C. In image 1 the box is [0.4, 0.4, 0.6, 0.6]; in image 2 it is {B}.",
        "The drone is on the left side of the landmark: x1=0.1, y1=0.3, x2=0.35, y2=0.8",
        "Answer: C. From (0.1, 0.3) to (0.35, 0.8).",
        "Answer: C, box (x, y, w, h): (0.1, 0.3, 0.25, 0.5)",
        f"正确选项是C，边界框：{B}",
        f"**C** is correct. If the door were in view, the answer would be A. {B}",
        f"Going through each option:\n- A: no\n- C: yes\nAnswer: C {B}",
        f"{DRAFT} On second look, let me fix that: {GOOD}",
        "(C) Left\nx from 0.1 to 0.35, y from 0.3 to 0.8",
        "I lean towards C. Top-left (0.1, 0.3), bottom-right (0.35, 0.8).",
        f"| Field | Value |\n|---|---|\n| Answer | C |\n| Box | {B} |",
        f"In pixels it is (64, 144, 224, 384), so {B}. <CONCLUSION>C</CONCLUSION>",
        '{"answer_opt_id":"C","bbox_xyxy_norm":[64/640, 144/480, 224/640, 384/480]}',
        json.dumps({"response": GOOD}),
        f"**Answer:** C\n\n**Box:** `{B}`",
    ],
)
def test_image_replies_read_as_meant(text):
    reading = read(IMAGE, text)
    assert (reading.answer.option_ids, reading.answer.box) == (("C",), pytest.approx(MEANT))
    assert reading.repairs or text.startswith(GOOD + "<think>")


@pytest.mark.parametrize(
    ("text", "model", "box", "repair"),
    [
        ("C <|box_start|>(400,350),(600,680)<|box_end|>", "", BOX, "box_thousandths"),
        ("C <box>[[100, 300, 350, 400]]</box>", "", (0.1, 0.3, 0.35, 0.4), "box_thousandths"),
        (with_box("[338,100,784,363]", "box_2d"), "", (0.1, 0.338, 0.363, 0.784), "box_y_first"),
        (with_box("[338,100,784,363]"), "gemini-3-flash", (0.338, 0.1, 0.784, 0.363), "box_thousandths"),
        (with_box("[100,300,350,800]"), "", MEANT, "box_thousandths"),
        (with_box("[100,300,350,400]"), "Qwen/Qwen3.5-9B", (0.1, 0.3, 0.35, 0.4), "box_thousandths"),
        (with_box("[161,119,322,238]"), "Qwen2.5-VL-7B", (0.25, 0.25, 0.5, 0.5), "box_pixels"),
        (with_box("[160,120,320,240]"), "claude-sonnet-4-6", (0.25, 0.25, 0.5, 0.5), "box_pixels"),
        (with_box("[160,120,320,240]", "bbox_pixels"), "", (0.25, 0.25, 0.5, 0.5), "box_pixels"),
        ("C: <loc_100><loc_300><loc_350><loc_800>", "", MEANT, "box_thousandths"),
        ("C <loc0256><loc0128><loc0768><loc0512>", "", (0.125, 0.25, 0.5, 0.75), "box_y_first"),
        (with_box("[-0.02,0.3,1.03,0.8]"), "", (0, 0.3, 1, 0.8), "box_bounds"),
    ],
)
def test_box_conventions(text, model, box, repair):
    reading = read(IMAGE, text, model=model)
    assert reading.answer == Answer(("C",), pytest.approx(box))
    assert repair in reading.repairs


def test_pixels_are_those_of_the_image_as_sent_and_fractions_are_left_alone():
    wide = image_item(image_sizes=((640, 480), (640, 360)))
    assert read(wide, with_box("[160,90,320,180]"), box_format="pixels").answer.box == (0.25, 0.25, 0.5, 0.5)
    assert read(wide, GOOD, model="qwen2.5-vl", box_format="pixels").answer.box == MEANT
    assert read(wide, with_box("[300,100,800,350]"), model="claude", box_format="thousandths_yx").answer.box == MEANT


@pytest.mark.parametrize(
    ("text", "letters", "why"),
    [
        (with_box("[100,300,350,400]"), "C", "ambiguous_box"),
        (with_box("[1000,900,2500,2000]"), "C", "ambiguous_box"),
        (with_box("[-1,-1,-1,-1]"), "C", "invalid_box"),
        (with_box("[0.1,0.3,0.35]"), "C", "invalid_box"),
        (with_box("[0.1,0.3,0.35,0.8,0.9]"), "C", "invalid_box"),
        (with_box("[0.1,0.3,0.35,0.")[:-1], "C", "invalid_box"),
        (with_box(f"[{B},[0.5,0.5,0.6,0.6]]"), "C", "ambiguous"),
        (with_box("[0.1,0.2,0.3,0.4]"), "C", "example_copy"),
        ('{"answer_option_id":"A","bbox_xyxy_norm":[0.1,0.2,0.3,0.4]}', "", "example_copy"),
        ('{"answer_option_id":"B', "", "invalid_option"),
        ('{"answer_option_id":"A or C"}', "", "ambiguous"),
        ('{"answer_option_id":"A. Left"}', "", "ambiguous"),
        ('{"answer_option_id":2}', "", "invalid_option"),
        ('{"answer_option_id":"None of the above"}', "", "invalid_option"),
        ('{"answer_option_id":"<letter>","bbox_xyxy_norm":[<left>,<top>,<right>,<bottom>]}', "", "invalid_option"),
        (f"{GOOD}\n{DRAFT}", "", "ambiguous"),
        (f"{GOOD}\nThe answer is A.", "", "ambiguous"),
        (f"<think>It is {GOOD}", "", "unfinished_thinking"),
        (f"<think>{GOOD}</think>", "", "no_answer"),
        (Reply(GOOD, truncated=True, from_reasoning=True), "", "unfinished_thinking"),
        (
            Reply("Let me look closely at it. " * 12 + f"Perhaps {GOOD} but then", truncated=True),
            "",
            "unfinished_thinking",
        ),
        ("A tall tower stands in the middle.", "", "no_answer"),
        ("Image 1 shows the Front facade.", "", "no_answer"),
        ("The landmark is on the left of the image.", "", "no_answer"),
        ("The answer is a matter of perspective.", "", "no_answer"),
        ("The answer is B or C.", "", "ambiguous"),
        ("I don't think the answer is B.", "", "no_answer"),
        ("Option B would show the porch.", "", "no_answer"),
        ("If the door is shown, the answer is A. If not, the answer is C.", "", "no_answer"),
        ("Sorry, I can't help with that. A clearer picture would do.", "", "refusal"),
        (f"I can't see the images. A reply would look like {GOOD}", "", "refusal"),
        (f"{GOOD} Please disregard this, it is another house.", "", "refusal"),
        (f"If that is the door: {DRAFT}\nIf it is instead the gate: {GOOD}", "", "ambiguous"),
        (f"Perhaps {GOOD}. Wait, let me check the", "", "unfinished_thinking"),
        ("None of A, B, C or D is correct.", "", "no_answer"),
        ("Error 503: A server is busy", "", "no_answer"),
    ],
)
def test_it_abstains_and_says_why(text, letters, why):
    reading = read(image_item(system_prompt=IMAGE_SYSTEM), text)
    assert reading.answer == Answer(tuple(letters))
    assert why in reading.abstentions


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


def test_the_wild_replies_read_as_meant(shared):
    cases = [json.loads(line) for line in (shared / "vectors/wild.jsonl").read_text().split("\n") if line]
    assert cases
    for case in cases:
        task = {"image": "rel_position", "behavior": "flight_behavior"}.get(case["kind"], "visibility")
        labels = case.get("options") or dict.fromkeys("ABCD" if case["kind"] == "image" else "ABCDEFGH", "")
        question = Question(
            task, options=tuple(map(Option, labels, labels.values())), duration_s=case["context"].get("duration_sec")
        )
        answer = read_diagnostic(Reply(case["output"]), question, model=case["model_family"] or "").answer
        meant = Answer.from_json(case["meant"])
        assert answer == replace(meant, box=meant.box and pytest.approx(meant.box, abs=0.001)), case["id"]


def test_an_unclosed_think_block_is_truncated_and_earns_no_diagnostic_credit():
    scored = score(IMAGE, "<think>" + IMAGE.answer.to_text("image"))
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
