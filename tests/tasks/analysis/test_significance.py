"""Paired tests, intervals, epochs and pooled people."""

import json
import random
import shutil

import numpy as np
import pytest
from scipy import stats

from dualcog_tasks.analysis.report.comparisons import comparison_section
from dualcog_tasks.analysis.report.rows import all_rows
from dualcog_tasks.analysis.report.scores import score_section
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.analysis.significance import interval, sign_flip_p, verdicts
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.pages.quiz.session import open_session
from dualcog_tasks.run.summary import chance_estimate, task_estimates
from dualcog_tasks.scorers.estimates import mean
from dualcog_tasks.tasks import TASKS
from tests.support.commands import dualcog, ideal, write_predictions
from tests.support.items import score
from tests.support.quiz import quiz_of
from tests.support.release import write_release
from tests.support.server import Say


def gain(values):
    return mean((str(landmark), value) for landmark, value in enumerate(values))


def table(section, title):
    found = next(table for table in section.tables if table.title == title)
    return {
        row.labels[-1]: dict(zip((name for _, name in found.columns), row.cells, strict=True)) for row in found.rows
    }


def test_the_p_value_is_that_of_scipys_exact_tests():
    values = np.array([0.5, -0.2, 0.9, 0.4, 0.0, 0.7, -0.1, 0.3, 0.6])
    exact = stats.permutation_test((values,), np.mean, permutation_type="samples").pvalue
    assert sign_flip_p(gain(values)) == pytest.approx(exact)
    for wins, losses in ((6, 0), (15, 5), (30, 14), (70, 40)):
        exact = stats.binomtest(wins, wins + losses).pvalue
        assert exact * 0.99 <= sign_flip_p(gain([1] * wins + [-1] * losses + [0] * 9)) <= exact * 1.15
    assert sign_flip_p(gain([0] * 30)) == 1


def test_holm_corrects_for_the_number_of_tests_and_few_items_are_named():
    found = verdicts([gain([1] * 8), gain([1] * 4), gain([1] * 7), gain([1, -1] * 10)])
    assert [verdict.corrected_p for verdict in found] == pytest.approx([4 / 128, 2 / 8, 3 / 64, 1])
    assert list(map(str, found)) == [
        "significant",
        "too few items to tell: 4 landmarks, and the test needs 8",
        "significant",
        "not significant",
    ]


def test_landmarks_that_all_agree_get_the_exact_binomial_interval():
    assert interval(gain([1] * 4)) == pytest.approx(tuple(stats.binomtest(4, 4).proportion_ci()))
    assert interval(gain([0] * 10)) == pytest.approx(tuple(stats.binomtest(0, 10).proportion_ci()))


@pytest.mark.parametrize("task", TASKS)
def test_chance_is_what_random_answers_earn(data, task):
    spec, rng, items = TASKS[task], random.Random(0), [item for item in data.items if item.task == task]
    scores = [score(item, spec.random_answer(item.question, rng).to_text()) for item in items * 150]
    earned = task_estimates(task, scores, "official")[spec.headline].value
    assert chance_estimate(task, items).value == pytest.approx(earned, abs=0.04)


@pytest.mark.parametrize(("landmarks", "verdict"), [(2, "too few items to tell: 2 landmarks"), (8, "significant")])
def test_a_gap_of_100_points_is_significant_or_says_why_not(tmp_path, landmarks, verdict):
    items = load_data(
        str(write_release(tmp_path, landmarks, media=False)), ["rel_position", "visibility"], media=False
    ).items
    outputs = {"bad": dict.fromkeys((item.id for item in items), ""), "good": {item.id: ideal(item) for item in items}}
    runs = score_runs(
        [write_predictions(tmp_path / f"{name}.jsonl", one) for name, one in outputs.items()], str(tmp_path)
    )
    row = table(comparison_section(runs), "Overall difference, official")["good minus bad"]
    assert (row["difference"].value, row["tasks"].value, row["p"].value) == (1, 2, 2 / 2**landmarks)
    assert row["verdict"].text.startswith(verdict) and row["difference"].bold == (landmarks == 8)
    assert row["difference"].interval[0] < 1


def test_epochs_show_their_spread(in_inspect, server, data, tmp_path):
    replies = iter([ideal(data.items[0]), "", ideal(data.items[0])])
    server.script = lambda body: Say(next(replies))
    in_inspect(epochs=3, max_connections=1)
    row = table(score_section(score_runs([tmp_path / "logs"])), "Spread between epochs")["mock"]
    assert [row[name].value for name in ("epochs", "lowest", "highest", "std. dev.")] == pytest.approx(
        [3, 0, 1, 3**-0.5]
    )
    assert "standard deviation 57.7" in dualcog("score", tmp_path / "logs").stdout


def test_people_pool_into_one_row_in_which_each_weighs_the_same(dataset, tmp_path):
    dataset = shutil.copytree(dataset, tmp_path / "data")  # a quiz leaves a note in it
    for name, count in (("ada", 1), ("bo", 2), ("cy", 4)):
        quiz = quiz_of(dataset, "rel_position", count=count, name=name)
        with open_session(quiz, tmp_path / f"{name}.quiz.jsonl") as session:
            for number, item in enumerate(quiz.items, 1):
                session.save(number, item.answer.to_json() if number == 1 else None, 1.0)
    rows = all_rows(score_runs([tmp_path]))
    assert [run.name for run in rows[:4]] == ["human, mean of 3 people", "ada", "bo", "cy"]
    cells = [found["acc"] for found in table(score_section(rows), "Image tasks, official").values()]
    assert [cell.shown for cell in cells[:4]] == ["58.3", "100.0", "50.0", "25.0"] and cells[0].interval
    assert not cells[1].bold  # the best person does not stand for people
    assert list(table(comparison_section(rows), "Overall difference, official")) == [
        "human, mean of 3 people minus dualcog/blind"
    ]
    (pool,) = json.loads(dualcog("score", tmp_path, "--json").stdout)["people"]
    assert pool["tasks"]["rel_position"]["stderr"]["official"]["acc"] == pytest.approx(stats.sem([1, 0.5, 0.25]))
