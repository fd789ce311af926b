"""The diagnostic reading of image tasks. The replies here are model-written and model-labelled."""

import json
from dataclasses import replace

import pytest

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import lettered
from dualcog_tasks.scorers.reply import Reply
from tests.support.items import BOX, image_item
from tests.support.release import IMAGE_SYSTEM
from tests.support.replies import DRAFT, GOOD, IMAGE, MEANT, B, read, with_box

pytestmark = pytest.mark.quick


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
    ("task", "text", "letters"),
    [
        ("landmark_direction", " The landmark is in front of the bus shelter.", ""),
        ("landmark_direction", "It is to the left of a tall tower.", ""),
        ("landmark_direction", "The landmark is in front of the drone.", "A"),
        ("landmark_direction", "The landmark is to the left of me, next to the edge of the road.", "C"),
        ("action_decision", "Fly to the left of the school.", ""),
        ("rel_position", "I am in front of the bus shelter.", "A"),
        ("future_view", " The landmark is Image 3.", "B"),
        ("future_view", "The landmark is Image 1.", ""),
        ("future_view", "I do not think it is Image 3.", ""),
        ("future_view", "The landmark in Image 3 is a tower.", ""),
    ],
)
def test_a_sentence_answers_only_the_question_that_was_asked(task, text, letters):
    options = lettered(f"Image {n}" for n in range(2, 6)) if task == "future_view" else IMAGE.question.options
    item = replace(IMAGE, question=replace(IMAGE.question, task=task, options=options))
    assert read(item, text).answer.option_ids == tuple(letters)
