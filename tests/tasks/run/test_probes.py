import json

import pytest

from dualcog_tasks.analysis.baselines.models import baseline_replies
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.summary import summarize
from dualcog_tasks.scorers.diagnostic.vocabulary import direction_in, manoeuvre_in
from dualcog_tasks.tasks import TASKS
from tests.support.commands import ideal, lines
from tests.support.items import score


@pytest.fixture
def probed(dataset):
    return lambda task, probe, **options: Evaluation(task, {"data": dataset, "probe": probe, **options})


@pytest.mark.parametrize("task", TASKS)
def test_blind_sends_the_text_alone(probed, task):
    evaluation = probed(task, "blind")
    assert evaluation.request(evaluation.items[0]).parts == (evaluation.items[0].question.prompt,)


@pytest.mark.parametrize("task", ["rel_position", "flight_behavior"])
def test_shuffled_moves_the_gold_with_its_label(probed, task):
    items = probed(task, "shuffled").items
    assert len(items) == 16
    assert len({item.question.prompt for item in items[:4]}) == 4

    def gold_lines(item):
        ids = [*item.answer.option_ids, *(event.option_id for event in item.answer.events)]
        return {line[3:] for line in item.question.prompt.splitlines() if line[:1] in ids and line[1:3] == ". "}

    assert all(gold_lines(item) == gold_lines(items[0]) != set() for item in items[:4])
    knowing = summarize(task, [score(item, ideal(item)) for item in items])
    stubborn = summarize(task, [score(item, '{"answer_option_id":"A"}') for item in items])
    assert (knowing["consistency"], knowing["grounded"], stubborn["consistency"]) == (1, 1, 0)


def test_shuffled_moves_the_candidate_pictures(probed):
    evaluation = probed("future_view", "shuffled")
    first = evaluation.items[:4]
    assert sorted(item.answer.option_ids[0] for item in first) == list("ABCD")
    assert len({evaluation.request(item).files()[1 + "ABCD".index(item.answer.option_ids[0])] for item in first}) == 1
    assert len({evaluation.request(item).files()[0] for item in first}) == 1


def test_open_hides_the_options_and_scores_words(probed, data):
    item = probed("rel_position", "open").items[0]
    original = next(other for other in data.items if other.id == item.id)
    label = next(option.label for option in original.question.options if option.id in original.answer.option_ids)
    assert (
        "A." not in item.question.prompt
        and "option" not in (item.question.prompt + item.question.system_prompt).lower()
    )
    right = score(item, json.dumps({"answer": f"on its {label.lower()} side", "bbox_xyxy_norm": item.answer.box}))
    assert (right.grounded, right.official, right.status, right.diagnostic.repairs) == (1, None, "parsed", ())
    assert score(item, ideal(item)).diagnostic.metrics["acc"] == 0  # a letter means nothing here
    assert summarize("rel_position", [right])["official"]["acc"] is None


def test_open_flights_are_scored_by_kind_of_manoeuvre(probed):
    item = probed("flight_behavior", "open", difficulty="medium").items[0]
    shape = next(option.label for option in item.question.options if option.id == item.answer.events[0].option_id)
    said = {"closing in": [0, 2], f"one {shape}": [2, 10], "backing off": [10, 13]}
    reply = {"answers": [{"action": words, "intervals_sec": [times]} for words, times in said.items()]}
    assert score(item, json.dumps(reply)).grounded == 1


@pytest.mark.parametrize("task", ["action_decision", "flight_behavior"])
def test_the_built_in_models_answer_open_questions_in_words(probed, task):
    items = probed(task, "open").items
    replies = baseline_replies("blind", items)
    assert {score(item, replies[item.id]).status for item in items} == {"parsed"}


def test_a_probe_that_does_not_apply_is_said_and_not_recorded_as_run(probed):
    evaluation = probed("visibility", "shuffled")
    assert (evaluation.settings["probe"], len(evaluation.items)) == ("none", 4)
    assert "does not apply" in evaluation.warnings[0]


def test_one_difficulty_setting_can_serve_both_media_but_a_typo_cannot(probed):
    assert [len(probed(task, "none", difficulty="4way,easy").items) for task in ("rel_position", "visibility")] == [
        2,
        2,
    ]
    for value in ("4way", "easy,hrad"):
        with pytest.raises(InputError, match="no such value"):
            probed("visibility", "none", difficulty=value)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("ahead and to the left", "Front-Left"),
        ("REAR_RIGHT", "Back-Right"),
        ("right behind me", "Back"),
        ("left or right", None),
    ],
)
def test_directions_in_words(words, expected):
    assert direction_in(words) == expected


def test_the_rules_know_every_official_manoeuvre(shared):
    vectors = lines(shared / "vectors/video-vectors.jsonl")
    named = {
        (vector["sample"]["set_id"], manoeuvre_in(vector["sample"]["answer_items"][0]["label"]))
        for vector in vectors
        if vector["sample"].get("set_id", "").startswith("atomic_")
    }
    assert len(named) == len(dict(named)) == len(set(dict(named).values()) - {None}) == 10, named
