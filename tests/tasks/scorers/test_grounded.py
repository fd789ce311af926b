import pytest

from dualcog_tasks.analysis.baselines.guesses import everything
from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.datasets.manifest import entry_from_row
from dualcog_tasks.run.summary import flatten, summarize
from dualcog_tasks.tasks import TASKS
from tests.support.commands import ideal, lines
from tests.support.items import BOX, behavior_item, image_item, score, visibility_item


def flown(**times):
    return Answer(events=tuple(Event(letter, tuple(intervals)) for letter, intervals in times.items()))


@pytest.mark.parametrize(
    ("item", "answer", "expected"),
    [
        (image_item(), Answer(("B",), BOX), 1),
        (image_item(), Answer(("C",), BOX), 0),
        (image_item(), Answer(("B",), (0, 0, 1, 1)), 0),
        (image_item(), Answer(("B",)), 0),
        (image_item(box=None), Answer(("B",)), 1),
        (behavior_item(A=[(0, 4)], C=[(4, 9)]), flown(A=[(0, 4)]), 2 / 3),
        (behavior_item(A=[(0, 4)], C=[(4, 9)]), flown(A=[(4, 9)], C=[(0, 4)]), 0),
        (behavior_item(A=[(0, 4)]), flown(A=[(0, 2)], B=[]), 2 / 3),
        (behavior_item(A=[(0, 4)]), flown(A=[(0, 4), (0, 4)], B=[(0, 1), (2, 3)]), 2 / 5),
        (behavior_item(A=[(0, 4)]), flown(A=[]), 0),
        (behavior_item(A=[], C=[(2, 2)]), flown(A=[(0, 9)], C=[]), 1),
        (visibility_item(), Answer(count=0), 1),
        (visibility_item(), Answer(), 0),
        (visibility_item((0, 2), (5, 9)), Answer(count=1, intervals=((0, 2), (5, 9))), 0),
        (visibility_item((0, 2), (5, 9)), Answer(count=2, intervals=((0, 2), (10, 12))), 0.5),
        (visibility_item((1, 1), (5, 9)), Answer(count=2, intervals=((5, 9),)), 1),
        (visibility_item((1, 1), (5, 9)), Answer(count=2, intervals=((1, 1), (5, 9))), 1),
        (visibility_item((1, 1), (5, 9)), Answer(count=2, intervals=((0, 4), (5, 9))), 2 / 3),
    ],
)
def test_grounded_score(item, answer, expected):
    assert TASKS[item.task].grounded(answer=answer, gold=item.answer) == pytest.approx(expected)


def test_the_answer_column_scores_one_and_a_failed_request_zero(data):
    assert {score(item, ideal(item)).grounded for item in data.items} == {1}
    assert {score(item, None).grounded for item in data.items} == {0}


def check_that_ticking_everything_does_not_pay(all_flights, every=1):
    for steps, flights in ((1, all_flights), (20, all_flights[::every])):  # 20 steps make 210 intervals an option
        scores = [score(item, everything(item, steps).to_text()) for item in flights]
        assert sum(scored.official.metrics["atomic_f1"] for scored in scores) == len(flights)
        assert sum(scored.grounded for scored in scores) / len(flights) <= 0.30


def test_ticking_everything_does_not_pay(data):
    check_that_ticking_everything_does_not_pay([item for item in data.items if item.task == "flight_behavior"])


def test_ticking_everything_does_not_pay_on_the_official_generators_flights(shared):
    rows = [
        {"sample_id": v["id"], "form": v["task"]} | v["sample"] for v in lines(shared / "vectors/video-vectors.jsonl")
    ]
    flights = [entry_from_row(row).item for row in rows if "choice_options" in row]
    check_that_ticking_everything_does_not_pay(flights, every=8)


def test_ticking_more_options_raises_the_grounded_score_but_not_the_strict_one():
    item = behavior_item(A=[(0, 4)], C=[(4, 9)])

    def both(**times):
        summary = summarize("flight_behavior", [score(item, flown(**times).to_text())])
        return flatten(summary)["grounded"], flatten(summary)["grounded_strict"]

    assert both(B=[(0, 4)]) == (0, 0)
    assert both(**dict.fromkeys("ABCDEFGH", ((0, 4),))) == (pytest.approx(0.2), 0)
    assert both(A=[(0, 4)], C=[(4, 9)], D=[]) == (0.8, 0)
    assert both(A=[(0, 4)], C=[(12, 19)]) == (0.5, 0)
    assert both(A=[(0, 4)], C=[(0, 4), (4, 9)]) == (0.8, 0)
    assert both(A=[(0, 3)], C=[(3, 9)]) == (1, 1)
    assert "grounded_strict" not in summarize("rel_position", [score(image_item(), "B")])
