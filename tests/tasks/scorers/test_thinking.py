"""A thought that the token limit cut off earns nothing, except from the official score."""

import pytest

from dualcog_tasks.rewards import answer_reward, box_reward, format_reward, with_stop_reason
from dualcog_tasks.run.summary import summarize
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.scorers.thinking import shows_thinking
from tests.support.checkpoints import tokenizer
from tests.support.commands import ideal
from tests.support.items import score
from tests.support.replies import IMAGE, SIGHTING

pytestmark = pytest.mark.quick

GOOD, LETTER = ideal(IMAGE), IMAGE.answer.option_ids[0]
COLUMNS = {"task": [IMAGE.task], "answer": [GOOD]}
DRAFTS = [
    f"Okay, my first guess is {GOOD}. The chimney in the reference sits on the",
    f"The roof suggests {GOOD}.",
    f"{GOOD} But the door is on the other side of the",
    f"The answer is {LETTER}. Wait, the porch should be on the",
    f"1. The tower is tall. So far: {GOOD}\n2. Now the",
    f"A tall tower, so I would write {GOOD[:-9]}",
    f"<think>It could be <answer>{GOOD}</answer>, unless the door is on the",
    f"<think>Left.</think>{GOOD}<think>Or is it the other side of the",
    f"先看屋顶 {GOOD} 再看",
]


@pytest.mark.parametrize("text", DRAFTS)
def test_a_draft_earns_nothing_and_the_official_score_stays(text):
    cut, whole = score(IMAGE, Reply(text, truncated=True)), score(IMAGE, Reply(text))
    assert (cut.diagnostic.metrics["acc"], cut.grounded, cut.is_cut_thought) == (0, 0, True)
    assert cut.official == whole.official
    for reward in (answer_reward, box_reward, format_reward):
        assert reward([text], truncated=[True], **COLUMNS) == [0]


@pytest.mark.parametrize(
    "reply",
    [
        Reply(GOOD[:-9], truncated=True),
        Reply(f"```json\n{GOOD}\n```\n" * 3 + GOOD[:12], truncated=True),
        Reply(f"{GOOD}\nThe porch faces away from the", truncated=True),
        Reply(f"Answer: {LETTER}. The porch faces away from the", truncated=True),
        Reply(f"Maybe A, but wait.</think>{GOOD[:-9]}", truncated=True),
        Reply(f"From the roof: {GOOD[:-9]}", truncated=True, reasoned=True),
    ],
)
def test_an_answer_that_is_cut_after_it_was_given_still_counts(reply):
    scored = score(IMAGE, reply)
    assert (scored.diagnostic.metrics["acc"], scored.is_cut_thought) == (1, False)


def test_cut_thoughts_are_counted_with_the_flag_that_helps():
    draft = Reply(f"I saw it once, I think: {ideal(SIGHTING)} and then", truncated=True)
    summary = summarize("visibility", [score(SIGHTING, draft), *[score(SIGHTING, ideal(SIGHTING))] * 99])
    (note,) = summary["notes"]
    assert summary["cut_thoughts"] == 1 and "--max-tokens" in note and "max_new_tokens" in note


def test_without_a_stop_reason_a_reward_goes_by_the_end_of_the_text():
    assert answer_reward([DRAFTS[0]], **COLUMNS) == [0]
    assert answer_reward([f"The roof says {GOOD}. That is all."], **COLUMNS) == [1]


def test_with_stop_reason_reads_it_from_the_last_token():
    pytest.importorskip("transformers")
    words, text = tokenizer(), DRAFTS[1]
    reward, tokens = with_stop_reason(answer_reward, words), words.encode(text)
    earned = [reward([text], completion_ids=[ids], **COLUMNS) for ids in (tokens, [*tokens, words.eos_token_id])]
    assert (earned, reward.__name__) == ([[0], [1]], "answer_reward")


@pytest.mark.parametrize(
    ("text", "thought"),
    [("B", False), ("<think>\n\n</think>B", False), ("</think>B", False), ("<think>", False), ("x</think>B", True),
     ("<think>x", True), ("[THINK]x[/THINK]B", True)],
)  # fmt: skip
def test_only_a_block_with_something_in_it_shows_thinking(text, thought):
    assert shows_thinking(Reply(text)) == thought


def test_a_run_that_mostly_gives_no_answer_says_so():
    (note,) = summarize("rel_position", [score(IMAGE, "The pink building is in a different position.")])["notes"]
    assert note.startswith("100% of replies held no answer")
