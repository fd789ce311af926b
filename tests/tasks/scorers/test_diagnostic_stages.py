"""What each stage of the diagnostic reading must get right. The replies here are model-written and model-labelled."""

import pytest

from dualcog_tasks.data.answer import Answer, Event
from tests.support.replies import DRAFT, FLIGHT, GOOD, IMAGE, MEANT, SIGHTING, B, read, with_box

pytestmark = pytest.mark.quick

TWICE = Answer(count=2, intervals=((1.5, 4), (7, 9.25)))


def assert_read(text, letters, box, **options):
    assert read(IMAGE, text, **options).answer == Answer(tuple(letters), box and pytest.approx(box, abs=1e-3))


@pytest.mark.parametrize(
    "call",
    [
        '<tool_call>{"name":"image_zoom_in_tool","arguments":{"bbox_2d":[100,120,600,700]}}</tool_call>',
        "<tool_call><function=look><parameter=bbox>[100, 120, 600, 700]</parameter></function></tool_call>",
        '<tool_call>{"name":"look","arguments":{"bbox_2d":[100,120,600,700]',
        '{"type":"function","function":{"name":"detect","parameters":{"box":[0.1,0.1,0.6,0.7]}}}',
        '[TOOL_CALLS][{"name":"magnifier","arguments":{"region":[0.1,0.1,0.6,0.7]}}]',
        '{"action":"zoom_in","bbox":[0.1,0.1,0.6,0.7]}',
        "```python\nimage.crop((100, 120, 600, 700))\n```",
        "```tool_code\nprint(look(box=[100, 120, 600, 700]))\n```",
        "I will zoom in on the region [100, 120, 600, 700].",
    ],
)
def test_the_box_of_a_tool_call_is_not_the_landmarks(call):
    assert_read(call, "", None, model="qwen3-vl")
    assert_read(f"Answer: C\n{call}", "C", None, model="qwen3-vl")


def test_an_answer_after_a_call_or_handed_in_through_one_is_read():
    assert_read('<tool_call>{"name":"zoom","arguments":{"bbox":[1,2,30,40]}}</tool_call>' + GOOD, "C", MEANT)
    assert_read(f'<tool_call>{{"name":"submit_answer","arguments":{GOOD}}}</tool_call>', "C", MEANT)
    assert_read(f'{{"name":"crop sprayer","option":"C","bbox":{B}}}', "C", MEANT)


@pytest.mark.parametrize(
    ("text", "box"),
    [
        ('C <points x1="21.0" y1="30.2" x2="47.5" y2="36.1" alt="vans">vans</points>', None),
        ("Answer: C. I see it at the points (210, 300), (470, 360).", None),
        ("Answer: C <point>[[210, 300], [470, 360]]</point>", None),
        ('{"answer_option_id":"C","point_coords":[[210,300],[470,360]]}', None),
        ("Answer: C. Its corner points are (100, 300), (350, 800).", MEANT),
    ],
)
def test_points_are_no_box_unless_they_are_its_corners(text, box):
    assert_read(text, "C", box, model="qwen3-vl")


@pytest.mark.parametrize(
    "text",
    [
        f"thought\nPerhaps {DRAFT}, but no door shows.```json\n{GOOD}\n```",
        f"thought\nFirst try: {DRAFT}\nThe door is hidden.\nC {B}",
        f"analysisWe could say {DRAFT}.assistantfinal{GOOD}",
        f"<think>{DRAFT}</think>{GOOD}</think><|im_end|>",
        f"{DRAFT}</think>hm {DRAFT}</think>{GOOD}",
        f"{GOOD} The porch is on the",
        "C\n<|begin_of_box|>[0.1, 0.3, 0.35, 0.8]<|end_of_box|>",
    ],
)
def test_thinking_and_tags_are_removed_and_the_answer_is_not(text):
    assert_read(text, "C", MEANT)


@pytest.mark.parametrize(
    ("text", "letters"),
    [
        (f"As a start, {DRAFT}. The porch in the first picture lies next to a", ""),
        (f"{DRAFT} But the porch is hidden, which", ""),
        ("Let me see. The answer is A. Then again the porch sits low", ""),
        ("Let me look at the porch. Answer: left", "C"),
        ("Hmm, the gable shows. So I am on the left", "C"),
        ("Let's see. The answer is a", "A"),
    ],
)
def test_a_reply_without_a_stop_reason_is_cut_only_if_it_breaks_off(text, letters):
    assert_read(text, letters, None)


@pytest.mark.parametrize(
    "text",
    [
        "C, at (x_center, y_center, width, height) = (0.225, 0.55, 0.25, 0.5)",
        "C [0.225, 0.55, 0.25, 0.5] in YOLO format",
        "C. Box (left, top, width, height): 0.1, 0.3, 0.25, 0.5",
        "C. Box (top, left, bottom, right): 0.3, 0.1, 0.8, 0.35",
        "C. Box [xmin, xmax, ymin, ymax]: [0.1, 0.35, 0.3, 0.8]",
        '{"box_format":"cxcywh","answer_option_id":"C","bbox":[0.225,0.55,0.25,0.5]}',
        '{"answer_option_id":"C","bbox":[300,100,800,350],"order":"ymin,xmin,ymax,xmax","scale":1000}',
        '{"answer_option_id":"C","box":{"coords":[64,144,224,384],"units":"px"}}',
        '{"answer_option_id":"C","bbox":[128,288,448,768],"unit":"pixels","image_size":[1280,960]}',
        with_box([0.1, 0.3, 0.25, 0.5]) + "\nNote: the box is [x, y, w, h].",
        "Coordinates are in pixels of the 1280x960 image.\n" + with_box([128, 288, 448, 768]),
        with_box([10, 30, 35, 80]) + " (values in percent)",
        with_box([100, 300, 350, 800]) + " It is normalised to 0-1000, not in pixels.",
        with_box([100, 300, 350, 800]) + " The tower is about 240 pixels tall.",
        f"As [x, y, w, h] it is [0.1, 0.3, 0.25, 0.5], which gives\n{GOOD}",
    ],
)
@pytest.mark.parametrize("model", ["qwen3-vl", "claude"])
def test_a_stated_layout_or_scale_beats_the_models_habit(text, model):
    assert_read(text, "C", MEANT, model=model)


def test_numbers_that_do_not_fit_their_stated_scale_are_not_read():
    assert_read(with_box([100, 300, 350, 800]) + " These are pixel coordinates.", "C", None, model="qwen3-vl")


@pytest.mark.parametrize(
    "text",
    [
        '{"visible_count":2,"visible_intervals_sec":[["0:01:500","0:04:000"],["0:07:000","0:09:250"]]}',
        "00:00:01:500 - 00:00:04:000\n00:00:07:000 - 00:00:09:250",
        "0:01,500 to 0:04,000 and 0:07,000 to 0:09,250",
        "Seen 1,5-4,0 s and 7,0-9,25 s.",
        '{"count":2,"time_unit":"milliseconds","intervals":[{"start":1500,"end":4000},{"start":7000,"end":9250}]}',
        '{"count":2,"intervals":[[1500,4000],[7000,9250]]}\nAll times are in milliseconds.',
        "Intervals (ms): 1500-4000, 7000-9250",
        "From frame 3 (1.5 s) to frame 8 (4 s), and from frame 14 (7 s) to frame 19 (9.25 s).",
        "Frames: 3-8, 14-19. That is 1.5-4 s and 7-9.25 s.",
        "Time frame: 1.5-4, 7-9.25",
        '{"0-1.5":"not visible","1.5-4":"visible","4-7":false,"7-9.25":true}',
        '{"visible_count":2,"interval":[1.5,4],"interval":[7,9.25]}',
        '{"visible_intervals_sec":[[1.5,4],[7,9.25],[1.5,4],[7,9.25]]}',
        '{"visible_count":2,"visible_intervals_sec":[[1.5,4],[7,9.25],[21,24],[27,29],[31,',
    ],
)
def test_times_are_read_in_the_units_that_the_reply_gives(text):
    assert read(SIGHTING, text).answer == TWICE


@pytest.mark.parametrize(
    "text",
    [
        "It appears twice, in frames 3 to 8 and 14 to 19.",
        "It appears twice: frames [[3, 8], [14, 19]]",
        '{"visible_count":2,"intervals":[[3,8],[14,19]],"unit":"frames"}',
        '{"visible_count":2,"intervals":[[3,8],[14,19]]} These numbers are frame indices.',
        '{"visible_count":2,"visible_intervals_sec":[["00:01:50","00:04:00"],["00:07:00","00:09:25"]]}',
    ],
)
def test_numbers_that_are_not_seconds_give_no_interval(text):
    assert read(SIGHTING, text).answer == Answer(count=2)


@pytest.mark.parametrize(
    "text",
    [
        '{"timeline":{"0s-2.5s":"A","2.5s-9s":"circle around the landmark in a clockwise direction"}}',
        '[{"time":"0-2.5","caption":"A. fly toward the landmark for about 60 meters"},{"time":"2.5-9","event":"C"}]',
        '{"answers":[{"option_id":"A","intervals_sec":[[0,2.5],[0,2.5]]},{"option_id":"C","intervals_sec":[[2.5,9]]}]}',
        '{"answers":[{"option_id":"A","start":0,"end":2500},{"option_id":"C","start":2500,"end":9000}],"unit":"ms"}',
    ],
)
def test_manoeuvres_keep_their_times(text):
    assert read(FLIGHT, text).answer.events == (Event("A", ((0, 2.5),)), Event("C", ((2.5, 9),)))


def test_rival_values_under_one_key_are_not_read_and_a_repeated_one_is():
    assert_read(f'{{"answer_option_id":"C","box":{B},"box":[0.6,0.6,0.8,0.7]}}', "C", None)
    assert_read('{"answer_option_id":"A","answer_option_id":"C"}', "", None)
    assert_read(f'{{"answer_option_id":"C","box":{B},"box":{B}}}', "C", MEANT)
    assert read(SIGHTING, '{"visible_count":1,"visible_count":2}').answer == Answer()


@pytest.mark.parametrize(
    ("text", "letters"),
    [
        ("The drone sees the left side (C), since the porch has moved to the front.", "C"),
        ("The view is most consistent with option C because no door shows.", "C"),
        ("This is not the front (option A). It is the left (option C).", "C"),
        ("We are viewing the house from the left.", "C"),
        ("The drone sees the left (option A).", ""),
        ("The door shows in option A, and the gable in option C.", ""),
        ("If the door showed, it would be option A.", ""),
        ("It might be option C.", ""),
        ("It is option A or C.", ""),
    ],
)
def test_an_option_named_in_passing_counts_if_it_is_the_only_one(text, letters):
    assert_read(text, letters, None)


@pytest.mark.parametrize(
    "text",
    [
        f'[{{"bbox_2d":{B},"label":"C. Left"}}]',
        '{"answer_option_id":"C","bbox_xyxy_norm":[0.1,0.3,0.35,0.8"]}',
        GOOD.replace('"C"', '"<|begin_of_box|>C<|end_of_box|>"'),
        with_box(f"<|begin_of_box|>{B}<|end_of_box|>"),
        GOOD.replace("answer_option_id", "answer_opton_id"),
        f"* **Drone position:** Left\n* **Box:** {B}",
        f"option=C; bbox={B}",
        '{"answer_option_id":"C","bbox_xyxy_norm":{"box_2d":[300,100,800,350]}}',
        "Answer: C\n| Edge | At |\n|--|--|\n| Left | 0.1 |\n| Top | 0.3 |\n| Right | 0.35 |\n| Bottom | 0.8 |",
        "Answer: C. It runs from pixel (64, 144) to pixel (224, 384).",
        f"Assistant: Left\n{B}",
        "C. It starts at x = 64, y = 144, with a width of 160 pixels and a height of 240 pixels.",
    ],
)
def test_slips_in_the_form_of_an_image_answer_are_mended(text):
    assert_read(text, "C", MEANT)


def test_a_detections_label_is_no_option_unless_it_is_written_as_one():
    for label in ("A red tower", "left wing"):
        assert_read(f'[{{"bbox_2d":{B},"label":"{label}"}}]', "", MEANT)


@pytest.mark.parametrize(
    "text",
    [
        "B: 0-2 s; 7-9 s\nD: 2-7 s",
        '[("B", 0, 2), ("D", 2, 7), ("B", 7, 9)]',
        '<a id="B"><t start="0" end="2"/><t start="7" end="9"/></a>\n<a id="D"><t start="2" end="7"/></a>',
        "0-2 s: B; 2-7 s: D; 7-9 s: B",
        "option,start_s,end_s\nB,0,2\nD,2,7\nB,7,9",
        '{"timeline":[{"t":"0-2","action":"B"},{"t":"2-7","action":"D"},{"t":"7-9","action":"B"}]}',
        "**B** runs 0-2 s and 7-9 s. **D** runs 2-7 s. There is no sign of A or C.",
        Answer(
            events=tuple(Event(one, {"B": ((0, 2), (7, 9)), "D": ((2, 7),)}.get(one, ())) for one in "ABCDEFGH")
        ).to_text(),
    ],
)
def test_only_the_options_that_a_reply_claims_are_chosen(text):
    assert read(FLIGHT, text).answer.events == (Event("B", ((0, 2), (7, 9))), Event("D", ((2, 7),)))


@pytest.mark.parametrize(
    "text",
    [
        "| When | In view? |\n|--|--|\n| 0-1.5 s | No |\n| 1.5-4 s | Yes |\n| 4-7 s | No |\n| 7-9.25 s | Yes |",
        "| Start | End | Visible |\n|--|--|--|\n| 1.5 | 4 | yes |\n| 4 | 7 | no |\n| 7 | 9.25 | yes |",
        "It appears at the 1.5-second mark and leaves at the 4-second mark. It comes back at 7 s, until 9.25 s.",
        "From **1.5 s** until **4 s**, and from **7 s** until **9.25 s**.",
        "From approx. 1.5 s to approx. 4 s, and from ~7 s to ~9.25 s.",
        "Start, End\n1.5, 4\n0:07, 0:09.25",
        "<count>2</count><t_start>1.5</t_start><t_end>4</t_end><start>7</start><end>9.25</end>",
    ],
)
def test_tables_and_phrases_keep_their_meaning(text):
    assert read(SIGHTING, text).answer == TWICE


@pytest.mark.parametrize(
    ("text", "letters"),
    [
        *((f"{words} C.", "C") for words in ("La respuesta es", "Réponse :", "Die Antwort ist", "정답:", "因此选")),
        ("答えはCです。", "C"),
        ("La respuesta no es C.", ""),
        ("因此不选C。", ""),
        ("<reply><option>C</option></reply>", "C"),
        ("<option>B</option><option>C</option>", ""),
        ("Answer(answer_option_id='C')", "C"),
        ("The answer is C's neighbour.", ""),
        ("A. Front ❌\nB. Front-Left ❌\nC. Left ✅", "C"),
        ("A. Front ✅\nB. Front-Left ❌\nC. Left ✅", ""),
        ("A. Front: no door.\nC. Left: the tower.\n### Conclusion\n**C**", "C"),
        ("Conclusion: B is too far round.", ""),
    ],
)
def test_an_option_is_announced_in_other_languages_and_notations(text, letters):
    assert_read(text, letters, None)


def test_fields_inside_a_schema_or_beside_their_confidence_are_read():
    assert_read(f'{{"type":"object","properties":{GOOD}}}', "C", MEANT)
    assert_read(f'{{"answer_option_id":{{"value":"C","confidence":0.8}},"bbox_xyxy_norm":{{"value":{B}}}}}', "C", MEANT)
    assert_read('{"type":"object","properties":{"answer_option_id":{"type":"string","enum":["A","B"]}}}', "", None)


def test_a_bare_number_is_a_count():
    assert read(SIGHTING, " 2.").answer == Answer(count=2)
