"""The audit and the built-in models, on made-up items with and without the official generator's shortcuts."""

import json
import random
from dataclasses import replace

import pytest

from dualcog_tasks.analysis.audit.auditing import audit_data
from dualcog_tasks.analysis.baselines.guesses import random_answer
from dualcog_tasks.analysis.baselines.models import baseline_replies
from dualcog_tasks.datasets.importer import import_release
from dualcog_tasks.datasets.loading import Data, load_data
from tests.support.commands import run
from tests.support.release import COLOURS, jpeg, put, write_release


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return load_data(str(write_release(tmp_path_factory.mktemp("large"), landmarks=512, media=False)), media=False)


@pytest.fixture(scope="module")
def audit(large):
    return audit_data(large)


def cell(audit, task, strategy, metric):
    return audit["tasks"][task]["strategies"][strategy][metric]


def test_it_finds_that_gold_directions_take_three_values(audit):
    found = cell(audit, "landmark_direction", "text classifier", "acc")
    assert (found["value"], found["chance"]) == (pytest.approx(0.476, abs=0.04), 0.25)
    assert set(audit["tasks"]["action_decision"]["distributions"]["label, 4way"]) == {"Left", "Front", "Right"}


def test_it_finds_the_other_shortcuts(audit):
    findings = "\n".join(audit["findings"])
    for expected in (
        "rel_position: the option that the question itself names is never right",
        "rel_position: 'best constant box' scores bbox50 100.0%",
        "future_view: 'copied reference box' scores bbox50 100.0%",
        "landmark_direction: at 4way, these are offered but never right: Back",
        "landmark_direction: the place of the gold box gives the label",
        "landmark_direction and action_decision: 2048 items repeat one another",
        "flight_behavior: 'tick everything' scores",
        "flight_behavior: 100% of composite intervals are the whole clip",
        "visibility: 'many intervals' scores mtiou",
    ):
        assert expected in findings
    assert cell(audit, "flight_behavior", "text classifier", "composite_acc")["value"] > 0.95  # its steps give it away
    assert "future_view: 'text classifier'" not in findings


def test_it_finds_nothing_where_there_is_nothing(large):
    items = [replace(item, answer=random_answer(item, seed=77)) for item in large.items if item.task == "rel_position"]
    findings = audit_data(Data("fair", items))["findings"]
    assert not [finding for finding in findings if "acc" in finding or "never right" in finding or "repeat" in finding]


def test_the_blind_model_never_learns_from_the_landmark_that_it_answers(large):
    items = [item for item in large.items if item.task == "landmark_direction"][:80]
    target = items[0].cluster
    changed = [replace(item, answer=random_answer(item, 5)) if item.cluster == target else item for item in items]
    before, after = baseline_replies("blind", items), baseline_replies("blind", changed)
    assert [before[item.id] for item in items if item.cluster == target] == [
        after[item.id] for item in items if item.cluster == target
    ]


def test_the_random_model_does_not_depend_on_order(large):
    items = list(large.items[:8])
    assert baseline_replies("random", items) == baseline_replies("random", random.Random(1).sample(items, 8))


def test_the_command_finds_a_candidate_that_repeats_the_reference(release, tmp_path):
    put(next(release.rglob("view_4.jpg")), jpeg(COLOURS[0]))
    run("dualcog", "import", release, cwd=tmp_path)
    assert (
        json.loads(run("dualcog", "audit", "--json", "--blind", cwd=tmp_path).stdout)["tasks"]["future_view"][
            "reference_repeats"
        ]["candidates"]
        == 2
    )
    assert "best constant box" in run("dualcog", "audit", "uav-dualcog", "--blind", cwd=tmp_path).stdout


def test_in_the_official_fixture_only_the_four_view_landmark_repeats_its_reference(shared, tmp_path):
    import_release(str(shared / "official-fixture"), tmp_path)
    entry = audit_data(load_data(str(tmp_path), ["future_view"]))["tasks"]["future_view"]
    assert entry["reference_repeats"] == {"candidates": 2, "right": 0}
