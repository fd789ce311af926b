"""The rewards: the ideal reply earns the most, and hedging does not pay."""

import json
from itertools import combinations
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.errors import InputError
from dualcog_tasks.rewards import answer_reward, box_reward, format_reward, interval_reward
from tests.support.commands import ideal

pytestmark = pytest.mark.quick

REWARDS = (format_reward, answer_reward, box_reward, interval_reward)
IMAGE, FLIGHT, SEEN = "rel_position", "flight_behavior", "visibility"
LETTERS = "ABCDEFGHIJ"
few = settings(max_examples=60)


def earned(reward, task, reply, gold, **columns):
    texts = [each.to_text() if isinstance(each, Answer) else each for each in (reply, gold)]
    (value,) = reward(completions=texts[:1], task=[task], answer=texts[1:], **columns)
    return value


def flown(**times):
    return Answer(events=tuple(Event(letter, tuple(intervals)) for letter, intervals in times.items()))


def seen(*intervals):
    return Answer(count=len(intervals), intervals=intervals)


@st.composite
def boxes(draw, largest=1000):
    width, height = draw(st.integers(20, largest)), draw(st.integers(20, largest))
    x, y = draw(st.integers(0, 1000 - width)), draw(st.integers(0, 1000 - height))
    return x / 1000, y / 1000, (x + width) / 1000, (y + height) / 1000


def timelines(fewest=0):
    edges = st.lists(st.integers(0, 300), min_size=2 * fewest, max_size=10, unique=True).map(sorted)
    return edges.map(lambda times: tuple((a / 10, b / 10) for a, b in zip(times[::2], times[1::2], strict=False)))


ANSWERS = {
    IMAGE: st.builds(lambda letter, box: Answer((letter,), box), st.sampled_from("ABCD"), boxes()),
    FLIGHT: st.dictionaries(st.sampled_from(LETTERS), timelines(1), min_size=1, max_size=5).map(lambda t: flown(**t)),
    SEEN: timelines().map(lambda intervals: seen(*intervals)),
}
KEYS = "answer_option_id answer_option_ids bbox_xyxy_norm answers option_id intervals_sec".split()
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["A", "b", "", "1", 10**400]),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.sampled_from([*KEYS, "visible_count", "visible_intervals_sec"]), inner, max_size=3)
    ),
    max_leaves=12,
)


@few
@given(st.data(), st.sampled_from(list(ANSWERS)))
def test_the_ideal_reply_earns_everything_and_no_other_does(draws, task):
    gold, other = draws.draw(ANSWERS[task]), draws.draw(ANSWERS[task])
    best, values = ([earned(reward, task, reply, gold) for reward in REWARDS] for reply in (gold, other))
    assert best == ([1, 1, 1, None] if task == IMAGE else [1, 1, None, 1])
    assert all(0 <= value <= 1 for value in values if value is not None)
    assert (values == best) == (other == gold or (task == FLIGHT and {*other.events} == {*gold.events}))


def test_the_ideal_reply_to_every_stored_item_earns_everything(data):
    texts, tasks = [ideal(item) for item in data.items], [item.task for item in data.items]
    options = [[{"id": option.id} for option in item.question.options] for item in data.items]
    for reward in REWARDS:
        assert {*reward(texts, task=tasks, answer=texts, options=options)} - {None} == {1}


@pytest.mark.parametrize(
    ("task", "gold"),
    [
        (IMAGE, Answer(("A",))),
        (IMAGE, Answer(("A", "C"), (0.1, 0.1, 0.2, 0.2))),
        (SEEN, seen((3.0, 3.0))),
        (SEEN, seen((3.0, 3.0), (5.0, 9.0))),
        (FLIGHT, flown(A=[], B=[(2.0, 2.0)], C=[(1.0, 4.0)])),
    ],
)
def test_the_release_s_odd_answers_earn_everything_too(task, gold):
    assert {earned(reward, task, gold, gold) for reward in REWARDS} - {None} == {1}


@settings(max_examples=120)
@given(st.data(), st.sampled_from(list(ANSWERS)), st.text() | JSON.map(json.dumps))
def test_no_reply_raises_or_leaves_the_range(draws, task, reply):
    gold = draws.draw(ANSWERS[task])
    assert all(value is None or 0 <= value <= 1 for value in (earned(r, task, reply, gold) for r in REWARDS))


@pytest.mark.parametrize("reply", ["", "I cannot tell.", "[" * 50_000, '{"a":' * 50_000, "9" * 9000, "\ud800"])
def test_a_reply_without_an_answer_earns_nothing(reply):
    for task, gold in ((IMAGE, Answer(("B",), (0, 0, 1, 1))), (SEEN, seen()), (FLIGHT, flown(A=[(0, 1)]))):
        assert {earned(reward, task, reply, gold) for reward in REWARDS} == {0, None}


@pytest.mark.parametrize(("right", "offered"), [(1, 10), (5, 10), (1, 8), (5, 8), (4, 8)])
def test_ticking_everything_earns_less_than_a_blind_guess(right, offered):
    def ticking(letters):  # with perfect times, which is the most that a hedger could hope for
        return flown(**{letter: [(LETTERS.index(letter), LETTERS.index(letter) + 1)] for letter in letters})

    gold = ticking(LETTERS[:right])
    for reward in (answer_reward, interval_reward):
        guesses = [earned(reward, FLIGHT, ticking(guess), gold) for guess in combinations(LETTERS[:offered], right)]
        assert earned(reward, FLIGHT, ticking(LETTERS[:offered]), gold) < fmean(guesses)


def test_several_letters_to_an_image_earn_nothing():
    gold = Answer(("A",), (0.1, 0.1, 0.2, 0.2))
    assert earned(answer_reward, IMAGE, Answer(tuple("ABCD"), gold.box), gold) == 0
    assert earned(answer_reward, IMAGE, "A or B or C or D", gold) == 0


@few
@given(timelines(1), timelines(1))
def test_each_extra_interval_halves_the_reward(gold, extras):
    both = (*gold, *extras)
    assert earned(interval_reward, SEEN, seen(*both), seen(*gold)) == 0.5 ** len(extras)
    assert earned(interval_reward, FLIGHT, flown(A=both), flown(A=gold)) == 0.5 ** len(extras)
    assert earned(interval_reward, FLIGHT, flown(A=gold, B=extras), flown(A=gold)) == 0.5 ** len(extras)


@few
@given(timelines(1), st.lists(timelines(1).map(lambda times: times[0]), min_size=2, max_size=12))
def test_listing_many_intervals_earns_no_more_than_picking_one_of_them(gold, listed):
    picks = [earned(interval_reward, SEEN, seen(interval), seen(gold[0])) for interval in listed]
    assert earned(interval_reward, SEEN, seen(*listed), seen(gold[0])) <= fmean(picks) + 1e-12


@few
@given(boxes(largest=300))
def test_a_whole_picture_box_earns_less_than_a_neighbouring_miss(box):
    x1, y1, x2, y2 = box
    step = (x2 - x1) * (1 if x1 < 0.4 else -1)
    gold, beside = Answer(("A",), box), Answer(("A",), (x1 + step, y1, x2 + step, y2))
    assert earned(box_reward, IMAGE, Answer(("A",), (0, 0, 1, 1)), gold) < 0.1 < earned(box_reward, IMAGE, beside, gold)


@pytest.mark.parametrize(
    ("box", "value"),
    [
        ((0.2, 0.2, 0.4, 0.4), (1 / 7 - 2 / 9 + 1) / 2),
        ((0.3, 0.1, 0.5, 0.3), 0.5),
        ((0.7, 0.1, 0.9, 0.3), 0.25),
        ((0.0, 0.0, 1.0, 1.0), 0.52 * 0.1),
        ((0.2, 0.2, 0.2, 0.2), 0),
        ((64, 48, 192, 144), 0),  # pixels, which the official score cannot count
        (None, 0),
    ],
)
def test_box_values_worked_out_by_hand(box, value):
    assert earned(box_reward, IMAGE, Answer(("B",), box), Answer(("A",), (0.1, 0.1, 0.3, 0.3))) == pytest.approx(value)


@pytest.mark.parametrize(
    ("task", "reply", "gold", "values"),
    [
        (FLIGHT, flown(A=[(5, 9)], B=[(0, 4)]), flown(A=[(0, 4)], B=[(5, 9)]), (1, 0)),
        (FLIGHT, flown(A=[(0, 3)]), flown(A=[(0, 4)], B=[(5, 9)]), (0.5, 0.375)),
        (FLIGHT, flown(A=[(0, 4)], C=[]), flown(A=[(0, 4)]), (0.5, 0.5)),
        (SEEN, seen((3, 9)), seen((0, 4), (5, 9)), (0, 1 / 3)),
        (SEEN, seen(), seen((0, 4)), (0, 0)),
        (SEEN, Answer(count=0, intervals=((0, 4),)), seen(), (1, 0)),
    ],
)
def test_video_values_worked_out_by_hand(task, reply, gold, values):
    assert [earned(reward, task, reply, gold) for reward in (answer_reward, interval_reward)] == pytest.approx(values)


GOOD = {
    IMAGE: '{"answer_option_id":"B","bbox_xyxy_norm":[0.1,0.2,0.3,1]}',
    FLIGHT: '{"answers":[{"option_id":"B","intervals_sec":[[0.1,2]]}]}',
    SEEN: '{"visible_count":1,"visible_intervals_sec":[[0.1,2]]}',
}


@pytest.mark.parametrize("task", GOOD)
def test_format_takes_any_spacing_and_nothing_around_the_object(task):
    good = GOOD[task]
    assert earned(format_reward, task, f" {json.dumps(json.loads(good), indent=2, sort_keys=True)}\n", good) == 1
    wrapped = ["```json\n{}\n```", "Here: {}", "{} Done.", "<think>Hm.</think>{}", "[{}]"]
    changed = [("0.1", "NaN"), ("0.1", '"0.1"'), ("0.1", "true"), ("0.1", "-1"), ("0.1", "5"), ("0.1,", ""), ('"', "'")]
    replies = [*(form.format(good) for form in wrapped), *(good.replace(*change) for change in changed)]
    replies += [good * 2, f'{good[:-1]},"why":1}}', f"{good[:-1]},{good[1:]}"]
    assert [reply for reply in replies if earned(format_reward, task, reply, good)] == []


@pytest.mark.parametrize(
    ("task", "old", "new"),
    [
        (IMAGE, '"B"', '"b"'),
        (IMAGE, '"B"', '"E"'),
        (IMAGE, '"B"', '["B"]'),
        (IMAGE, "[0.1,0.2,0.3,1]", "null"),
        (FLIGHT, '"B"', '"circle"'),
        (FLIGHT, '{"option_id":"B","intervals_sec":[[0.1,2]]}', ""),
        (SEEN, ":1,", ":1.5,"),
        (SEEN, ":1,", ":true,"),
        (SEEN, ",2]", ",Infinity]"),
    ],
)
def test_format_refuses_values_of_the_wrong_kind(task, old, new):
    assert earned(format_reward, task, GOOD[task].replace(old, new), GOOD[task]) == 0


def test_format_knows_the_letters_on_offer():
    assert earned(format_reward, IMAGE, GOOD[IMAGE], GOOD[IMAGE], options=[[{"id": "A", "label": "Front"}]]) == 0


def test_thinking_is_not_the_answer():
    wrong = GOOD[IMAGE].replace('"B"', '"C"')
    assert earned(answer_reward, IMAGE, f"<think>{wrong}</think>{GOOD[IMAGE]}", GOOD[IMAGE]) == 1
    assert earned(answer_reward, IMAGE, f"<think>{GOOD[IMAGE]}", GOOD[IMAGE]) == 0


def test_chat_messages_and_other_datasets_rows():
    good = GOOD[SEEN]
    completions = [
        [{"role": "assistant", "content": good}],
        [{"role": "assistant", "content": [{"type": "text", "text": good}]}, {"role": "tool", "content": "3"}],
        [{"role": "assistant", "content": None, "tool_calls": []}],
        [{"role": "assistant", "content": [{"type": "reasoning", "text": good}]}],
        [],
        "4",
    ]
    columns = {"task": [SEEN] * 5 + ["sums"], "answer": [good] * 5 + ["4"], "prompts": [], "trainer_state": None}
    for reward in (format_reward, answer_reward, interval_reward):
        assert reward(completions=completions, **columns) == [1, 1, 0, 0, 0, None]


@pytest.mark.parametrize("answers", [["B"], ["{}"], [None], []])
def test_a_bad_answer_column_is_an_error_and_no_reward(answers):
    with pytest.raises(InputError, match="`answer`"):
        answer_reward(["B"], task=[IMAGE], answer=answers)
