"""A build from a user's scene, described by a model and reviewed in a browser."""

import io
import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dualcog_builder.landmarks.decisions import plan_hash
from dualcog_builder.landmarks.table import LandmarkTable
from dualcog_builder.pipeline import build as pipeline
from dualcog_builder.planning.places import read_places
from dualcog_builder.review.build_review import BuildReview
from dualcog_builder.review.routes import review_app
from dualcog_builder.settings import Settings
from dualcog_sim.geometry import wrapped_deg, yaw_pitch_deg
from dualcog_sim.places.source import Source
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.loading import SAMPLE_FOLDER, load_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.tasks import TASKS
from tests.builder.reviewing import MODEL, card_text, decide, proposal, rebuild
from tests.support.commands import dualcog
from tests.support.pages import chromium, client, serving, visiting
from tests.support.places import write_city
from tests.support.server import Say

pytestmark = pytest.mark.xdist_group("review")
MARKUP = '<img src=x onerror="document.title=1"> shed'


def test_a_scene_gives_all_six_tasks_and_a_card_that_owns_up(out):
    items = load_data(str(out)).items
    assert [sum(item.task == task for item in items) for task in TASKS] == [4] * 6
    assert all(item.scene == "hamlet" and item.landmark.startswith("NL.house.") for item in items)
    assert all(fact in card_text(out) for fact in ("Colours are invented", "front was guessed", "license: other"))
    assert "Boxes come from points" not in card_text(out)
    assert str(out.parent) not in card_text(out)
    with pytest.raises(InputError, match=r"another origin \(build of hamlet\)"):
        pipeline.build(out, Settings(), {"test": 1}, ThreadPoolExecutor(1))


def test_a_review_by_keyboard_survives_a_kill_and_is_applied(out):
    before = load_data(str(out)).items
    dropped, kept = (row.landmark.id for row in BuildReview(out).rows)
    with serving("review", out, "--no-open") as served, chromium() as browser, visiting(browser, served.url) as tab:
        tab.wait_for_selector(".ring img")
        tab.keyboard.press("d")
        tab.wait_for_selector("#landmarks .drop + [aria-current]")
        tab.keyboard.press("e")
        tab.wait_for_selector("[name=description]:focus")
        tab.keyboard.type(MARKUP)
        tab.keyboard.press("Enter")
        tab.wait_for_selector("text=edited in review")
        assert tab.inner_text("#stage h1") == MARKUP
        tab.keyboard.press("ArrowDown")
        tab.wait_for_selector(".map polyline")
        assert tab.evaluate("new Promise(done => document.querySelector('video').ontimeupdate = () => done(true))")
        for key in "raar":  # the atomic flight, the composite one, and two items; no key waits for the last
            tab.keyboard.press(key)
        tab.wait_for_selector("#parts button:nth-child(6)[aria-current]")
        assert tab.title() == "dualcog review"
        with pytest.raises(InputError, match="another dualcog command"):
            dualcog("review", out, "--no-open")
        served.process.kill()
    with (out / "review/decisions.jsonl").open("a") as log:
        log.write('{"format": 1, "scene": "ham')
    after = rebuild(out).items
    assert {item.landmark for item in after} == {kept}
    assert len(after) == 12 - 2 - 1
    assert not any(item.pair.endswith("atomic") for item in after)
    assert all(MARKUP in item.question.prompt for item in after)
    assert {item.id for item in before}.isdisjoint(item.id for item in after)
    assert "1 more dropped; 1 of its items were approved and 3 more rejected" in card_text(out)

    assert BuildReview(out).rows[0].landmark.id == dropped  # still there to be taken back
    assert decide(out, 0, verdict="").status_code == 200
    assert [item for item in rebuild(out).items if item.landmark == dropped] == [
        i for i in before if i.landmark == dropped
    ]


@pytest.mark.parametrize("side", ["Right", "Back-Left"])
def test_a_new_front_renames_the_views_and_the_answers_follow(out, side):
    old = BuildReview(out).rows[0]
    assert decide(out, 0, front=side).json()["front"] == DIRECTIONS.index(side)
    data, digest = rebuild(out), read_card(out).digest
    new = BuildReview(out).rows[0]
    pictures, landmark = new.table.pictures(new.number), new.landmark
    assert landmark.views["Front"] == old.landmark.views[side]
    for place, name in enumerate(DIRECTIONS):
        bearing_deg = yaw_pitch_deg(np.subtract(landmark.views[name].camera.position, landmark.thing.box.center))[0]
        assert wrapped_deg(landmark.thing.facing_deg - 45 * place - bearing_deg) == pytest.approx(0, abs=0.1)
    for item in (item for item in data.items if (item.landmark, item.task) == (landmark.id, "rel_position")):
        (gold,) = (option.label for option in item.question.options if option.id in item.answer.option_ids)
        marked, query = data.media(item).images
        assert (query, item.answer.box) == (pictures[gold], landmark.views[gold].box)
        reference = next(name for name in DIRECTIONS if f"its {name} side" in item.question.prompt)
        plain, boxed = (np.asarray(Image.open(io.BytesIO(jpeg)), float) for jpeg in (pictures[reference], marked))
        assert np.median(abs(plain - boxed)) == 0
    warned = {item.landmark for item in data.items if "need not look like one" in item.question.prompt}
    assert warned == {BuildReview(out).rows[1].landmark.id}
    assert "guessed** for 1 " in card_text(out)
    assert decide(out, 0, front="Front").json()["front"] == 0  # confirming it turns nothing twice
    rebuild(out)
    assert read_card(out).digest == digest


def test_bad_changes_and_requests_are_refused_and_not_logged(out):
    app, other = client(review_app(BuildReview(out))), BuildReview(out).rows[1].landmark.thing.description
    labels = {"category": "building", "kind": "hut", "description": "hut"}
    for change in (
        {"verdict": "maybe"},
        {"front": "Top"},
        {"undo": True, "verdict": "drop"},
        {"part": "atomic", "ruling": "approve"},
        {"part": "../x", "ruling": "reject"},
        {"labels": labels | {"category": "spaceship"}},
        {"labels": labels | {"description": " "}},
        {"labels": labels | {"description": f"The {other.upper()}."}},
    ):
        assert app.post("/api/landmarks/0", json=change).status_code == 400
    assert app.post("/api/landmarks/0", json={"verdict": "drop"}, headers={"Origin": "null"}).status_code == 403
    for path in ("/api/landmarks/-1", "/media/0/views/record", "/media/0/items/0/9", "/%2e%2e/routes.py", "/README.md"):
        assert app.get(path).status_code == 404
    assert not (out / "review/decisions.jsonl").exists()


def test_a_decision_never_falls_on_another_thing(out, caplog):
    decide(out, 0, verdict="drop")
    log = out / "review/decisions.jsonl"
    decision = json.loads(log.read_text())
    log.write_text(json.dumps(decision | {"place": [0, 0, 0]}) + "\n")
    assert len(rebuild(out).items) == 24
    assert "1 decisions are about other landmarks" in caplog.text
    log.write_text(json.dumps(decision | {"verdict": "bin"}) + "\n")
    with pytest.raises(InputError, match=r"decisions.jsonl, line 1: verdict"):
        rebuild(out)


def test_a_build_from_before_maps_opens_and_an_import_is_refused(tmp_path, dataset):
    shutil.copytree(SAMPLE_FOLDER, tmp_path / "old")
    assert not LandmarkTable(tmp_path / "old" / read_card(SAMPLE_FOLDER).tables[0]).has_maps
    shown = decide(tmp_path / "old", 3, verdict="keep").json()
    assert (shown["verdict"], len(shown["items"]), shown["map"]) == ("keep", 12, None)
    with pytest.raises(InputError, match="is an import"):
        BuildReview(dataset)


def test_a_worker_without_the_copy_reads_the_scene_itself_and_refuses_another(tmp_path):
    path = write_city(tmp_path / "hamlet.json")
    (place,) = read_places([Source(path)], 0, lambda name: tmp_path / name)
    ref = pickle.loads(pickle.dumps(place.objects[0].scene))
    ref.copy.unlink()
    assert len(ref.opened().things) == 3
    path.write_text(path.read_text().replace("NL.house", "BE.house"))
    with pytest.raises(InputError, match="copy it to every machine"):
        ref.opened()


def test_a_model_labels_landmarks_once_and_the_card_says_so(out, model):
    server = model(proposal("A tall\nblue barn."), proposal("low red barn"))
    for calls in (1 + 2, 1 + 2 + 1):
        prompts = [item.question.prompt for item in rebuild(out, describer=MODEL).items]
        assert len(server.requests) == calls
        assert sum("the tall blue barn" in prompt for prompt in prompts) == 12
    assert f"2 **model-labelled** by `{MODEL}`" in card_text(out)


@pytest.mark.parametrize(
    ("doubtful", "reason", "kept"),
    [
        (proposal("hut", confidence=0.3), "not confident", 200),
        (proposal("red barn"), "fits another thing", 200),
        (proposal("hut", category="dwelling"), "category is unknown", 400),
        (proposal("hut", confidence="NaN"), "could not be read", 200),
        (Say("It is a nice house."), "could not be read", 200),
    ],
)
def test_a_doubtful_label_waits_for_review(out, model, doubtful, reason, kept):
    model(doubtful, proposal("low red barn"))
    assert len(rebuild(out, describer=MODEL).items) == 12
    assert reason in BuildReview(out).rows[0].doubt
    assert reason in card_text(out)
    assert decide(out, 0, verdict="keep").status_code == kept
    assert len(rebuild(out, describer=MODEL).items) == (24 if kept == 200 else 12)


def test_when_all_wait_the_review_still_opens(out, model):
    model(proposal("barn"), proposal("The barn"))
    shutil.rmtree(out)
    with pytest.raises(InputError, match=r"2 wait because another landmark has the same.*dualcog review"):
        rebuild(out, describer=MODEL)
    assert decide(out, 0, labels={"category": "other", "kind": "hut", "description": "hut"}).status_code == 200
    with pytest.raises(InputError, match=r"2 wait because it was held back \(another landmark has the same"):
        rebuild(out, describer=MODEL)
    assert [decide(out, number, verdict="keep").status_code for number in (0, 1)] == [200, 200]
    assert len(rebuild(out, describer=MODEL).items) == 24
    assert "1 **model-labelled**" in card_text(out)


def test_a_keep_does_not_pass_to_labels_that_a_model_gives_later(out, model, caplog):
    decide(out, 0, verdict="keep")
    model(proposal("hut", confidence=0.3), proposal("low red barn"))
    assert len(rebuild(out, describer=MODEL).items) == 12
    assert "1 landmarks were kept with other pictures or labels" in caplog.text


def test_a_keep_outlasts_its_own_new_front_but_not_other_pictures(out, model):
    model(proposal("hut", confidence=0.3), proposal("low red barn"))
    rebuild(out, describer=MODEL)
    decide(out, 0, verdict="keep", front="Back")
    assert len(rebuild(out, describer=MODEL).items) == 24
    assert decide(out, 0).json()["verdict"] == "keep"
    log = out / "review/decisions.jsonl"
    log.write_text(log.read_text().replace(BuildReview(out).rows[0].ring_hash, "0" * 16))
    assert len(rebuild(out, describer=MODEL).items) == 12
    assert decide(out, 0).json()["verdict"] == ""


def test_a_log_of_format_1_keeps_its_effect(out, model):
    model(proposal("hut", confidence=0.3), proposal("low red barn"))
    rebuild(out, describer=MODEL)
    landmark = BuildReview(out).rows[0].landmark
    about = {"format": 1, "scene": "hamlet", "landmark": landmark.id, "place": landmark.thing.box.center}
    lines = [
        {"labels": {"category": "building", "kind": "shed", "description": "shed"}},  # an edit alone ended the wait
        {"part": "rel_position_4way", "plan": plan_hash(landmark), "ruling": "approve"},
        {"part": "rel_position_8way", "plan": plan_hash(landmark), "ruling": "reject"},
    ]
    (out / "review/decisions.jsonl").write_text("".join(json.dumps(about | line) + "\n" for line in lines))
    assert len(rebuild(out, describer=MODEL).items) == 23
    assert "1 of its items were approved" in card_text(out)
    decide(out, 0, front="Back")
    assert len(rebuild(out, describer=MODEL).items) == 23
    assert read_card(out).origin.details["review"]["items_approved"] == 0


def test_a_stored_review_of_format_2_opens():
    opened = BuildReview(Path(__file__).parents[1] / "frozen/v2")
    (row,) = opened.rows
    review, thing = opened.review(row), opened.thing(row)
    assert (review.verdict, thing.description, thing.front_guessed) == ("drop", "hut", True)
    assert review.rulings == {"rel_position_4way": "approve", "rel_position_8way": "reject"}
    assert len(row.table.pictures(row.number)) == 9


def test_a_bad_model_stops_at_its_trial_call_and_a_failed_batch_keeps_its_replies(out, model):
    server = model()
    server.script = lambda body: Say("no such key", status=401)
    with pytest.raises(InputError, match=r"trial call failed .*no such key"):
        rebuild(out, describer=MODEL)
    assert len(server.requests) == 1
    with pytest.raises(InputError, match="--describe nonsense: the trial call failed"):
        rebuild(out, describer="nonsense")
    model(proposal("blue barn"), Say("gone", status=404), proposal("red barn"))
    with pytest.raises(InputError, match="1 of 2 calls failed"):
        rebuild(out, describer=MODEL)
    assert len(rebuild(out, describer=MODEL).items) == 24
