"""Builds from photos that were rendered with roll and distortion, so that every label can be checked."""

import io
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from dualcog_builder.landmark_file import read_landmarks
from dualcog_builder.pipeline import build as pipeline
from dualcog_builder.review.build_review import BuildReview, ReviewChange
from dualcog_builder.review.routes import review_app
from dualcog_builder.settings import Settings
from dualcog_sim.geometry import wrapped_deg, yaw_pitch_deg
from dualcog_sim.places.source import FootageOptions, Source
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.scorers.overlap import box_iou
from dualcog_tasks.tasks import TASKS
from tests.support.commands import dualcog, ideal, write_predictions
from tests.support.footage import orbit, town, write_footage, write_town_cloud
from tests.support.pages import client

ON_THE_MAP = np.array([576_700.0, 5_188_100.0, 0.0])
CAMERAS = {"size": (640, 480), "arc_deg": 225.0, "roll_deg": 12.0}


def build(folder, out, count=2, keeps_poor_views=False, **options):
    source = Source(folder, landmarks=read_landmarks(folder / "landmarks.yaml"), footage=FootageOptions(**options))
    settings = Settings(quality="small", keeps_poor_views=keeps_poor_views)
    pipeline.build(out, settings, {"test": count}, ThreadPoolExecutor(1), sources=[source])
    return out


@pytest.fixture(scope="module")
def true(tmp_path_factory):
    """Photos with GPS, whose poses and landmarks are in a map's coordinates."""
    folder, frame = tmp_path_factory.mktemp("footage") / "park", (1.0, np.eye(3), ON_THE_MAP)
    return write_footage(folder, orbit(11, **CAMERAS), frame=frame, distortion=-0.06, gps=True, landmarks=3)


@pytest.fixture(scope="module")
def out(true):
    return build(true.folder, true.folder.with_name("out"), 3)


def in_town(true, landmark, view):
    """The view's camera and the landmark's object, in the town that the photos show."""
    thing = next(one for one in true.things if one.description == landmark.thing.description)
    return replace(view.camera, position=true.cameras[view.photo].position), thing


def test_pictures_are_level_pinhole_views_and_boxes_fit_the_objects(true, out):
    data, rows = load_data(str(out)), {row.landmark.id: row.landmark for row in BuildReview(out).rows}
    assert {item.task for item in data.items} == {task for task in TASKS if TASKS[task].medium == "image"}
    overlaps = []
    for item in data.items:
        landmark = rows[item.landmark]
        view = next(view for view in landmark.views.values() if view.box == item.answer.box)
        camera, thing = in_town(true, landmark, view)
        place = [option.id for option in item.question.options].index(item.answer.option_ids[0])
        shown = Image.open(io.BytesIO(data.media(item).images[TASKS[item.task].boxed_picture(place)]))
        assert (camera.roll_deg, dict(shown.getexif())) == (0, {})
        assert np.abs(np.asarray(shown.reduce(4), float) - town().still(camera).reduce(4)).mean() < 3
        overlaps.append(box_iou(item.answer.box, town().sight(camera, thing).box))
    assert (min(overlaps) > 0.55, np.median(overlaps) > 0.75) == (True, True)


def test_answers_follow_from_the_true_cameras_with_a_margin(true, out):
    for landmark in (row.landmark for row in BuildReview(out).rows):
        for asked in landmark.questions:
            start, _ = in_town(true, landmark, landmark.views[asked.reference_view])
            end, thing = in_town(true, landmark, landmark.views[asked.answer_view])
            first, last = (yaw_pitch_deg(np.subtract(one.position, thing.box.center))[0] for one in (start, end))
            assert start.position != end.position
            assert abs(wrapped_deg(thing.facing_deg - first - 45 * DIRECTIONS.index(asked.reference))) < 32
            left_deg, x = wrapped_deg(last + 180 - end.yaw_deg), end.project(np.array(thing.box.center))[0][0]
            aside_deg = math.degrees(math.atan((end.width / 2 - x) / end.lens.fx))
            if asked.task == "rel_position":
                turns = {(DIRECTIONS.index(side) - DIRECTIONS.index(asked.reference)) % 8 for side in asked.options}
                assert turns == {-turn % 8 for turn in turns}
                assert abs(wrapped_deg(thing.facing_deg - last - 45 * DIRECTIONS.index(asked.gold))) < 32
            elif asked.task == "future_view":
                assert abs(wrapped_deg(first - last - asked.clockwise_deg)) < 5
            elif asked.gold == "Front":
                assert max(abs(left_deg), abs(aside_deg)) < 5
            else:
                assert min(np.multiply((left_deg, aside_deg), 1 if "Left" in asked.gold else -1)) > 12


def test_the_prompt_names_the_field_of_view_of_its_own_picture(out):
    views = {view.box: view for row in BuildReview(out).rows for view in row.landmark.views.values()}
    asked = [item for item in load_data(str(out)).items if TASKS[item.task].state == "environment"]
    assert asked
    assert all(f" {views[item.answer.box].camera.fov_deg:g} degrees wide" in item.question.prompt for item in asked)


def test_nothing_tells_where_on_earth_it_is_and_the_card_owns_up(out):
    landmarks, card = [row.landmark for row in BuildReview(out).rows], (out / "README.md").read_text()
    assert all(np.abs(view.camera.position).max() < 500 for one in landmarks for view in one.views.values())
    assert not any(secret in card for secret in ("5767", "51881", "33.5", "70.25", str(out.parent)))
    for fact in ("Faces and number plates are not blurred", "Boxes are estimates", "flight_behavior 6 of 6"):
        assert fact in card
    assert "pictures are rendered" not in card and "give away its direction" in card and "part of a circle" in card


def test_a_new_front_renames_the_sides_and_keeps_the_pictures(true, out, tmp_path):
    before, copy = load_data(str(out)).items, shutil.copytree(out, tmp_path / "out")
    opened = BuildReview(copy)
    row = next(row for row in opened.rows if any(one.task == "rel_position" for one in row.landmark.questions))
    ring = client(review_app(opened)).get(f"/api/landmarks/{opened.key(row)}").json()["ring"]
    assert [side["side"] for side in ring if side["box"]] == row.landmark.sides != list(DIRECTIONS)
    opened.decide(row, ReviewChange(front="Right"))
    after = load_data(str(build(true.folder, copy, 3))).items
    assert [item.media_sha256 for item in after] == [item.media_sha256 for item in before]
    pairs = [pair for pair in zip(before, after, strict=True) if pair[0].landmark == row.landmark.id]
    old, new = (DIRECTIONS.index(item.question.labels[item.answer.option_ids[0]]) for item in pairs[0])
    assert (pairs[0][0].task, (old - new) % 8) == ("rel_position", 2)


@pytest.fixture(scope="module")
def with_cloud(true, tmp_path_factory):
    folder = shutil.copytree(true.folder, tmp_path_factory.mktemp("paired") / "park")
    write_town_cloud(folder / "cloud.las", true, ON_THE_MAP + 1000)
    return folder


def test_a_paired_build_has_twins_and_its_report_gives_the_gap(with_cloud, tmp_path):
    out = build(with_cloud, tmp_path / "out", 3, True, is_paired=True, offset_m=(1000, 1000, 1000))
    data = load_data(str(out))
    twins = {item.id.replace("_rendered", ""): item for item in data.items if item.factors["pictures"] == "rendered"}
    real = [item for item in data.items if item.factors["pictures"] == "real"]
    assert len(real) == len(twins) > 6
    for item in real:
        assert (twins[item.id].question, twins[item.id].answer) == (item.question, item.answer)
        ours, theirs = (Image.open(io.BytesIO(data.media(one).images[1])).reduce(20) for one in (item, twins[item.id]))
        assert 0.5 < np.corrcoef(np.ravel(ours), np.ravel(theirs))[0, 1] < 0.999
    lucky = real[0].landmark  # the model fails on all real pictures but this landmark's
    outputs = {
        i.id: ideal(i) if i.factors["pictures"] == "rendered" or i.landmark == lucky else "?" for i in data.items
    }
    dualcog("report", write_predictions(tmp_path / "m.jsonl", outputs), "--data", out, "--out", tmp_path / "r.html")
    tables, share = (tmp_path / "r.tables.md").read_text(), np.mean([item.landmark == lucky for item in real])
    cells = next(line for line in tables.splitlines() if line.startswith("| all tasks")).split(" | ")
    assert [cell.split()[0] for cell in cells[3:]] == [
        f"{len(real)}",
        f"{100 * share:.1f}",
        "100.0",
        f"{100 * share - 100:.1f}",
    ]
    assert (" to " in cells[-1], "pool real items and their rendered twins" in tables) == (True, True)
    assert "It is paired" in (out / "README.md").read_text()


def test_geometry_in_another_frame_is_refused(with_cloud, tmp_path):
    with pytest.raises(InputError, match=r"cloud.las.*--offset"):
        build(with_cloud, tmp_path / "out", is_paired=True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--paired"], "needs a cloud, mesh or splat"),
        (["--recipe", "hard"], "footage keeps its own cameras"),
        (["--flight-height", "0"], "metres above the ground"),
        (["--offset", "1,2"], "three numbers"),
        (["--landmark-file", "none.yaml"], "none.yaml: no such file"),
    ],
)
def test_flags_that_cannot_work_are_refused(true, tmp_path, flags, message):
    with pytest.raises(Exception, match=message):
        dualcog("build", true.folder, *flags, cwd=tmp_path)


def test_photos_without_landmarks_point_to_the_review(true, tmp_path):
    folder = shutil.copytree(true.folder, tmp_path / "bare", ignore=shutil.ignore_patterns("*.yaml"))
    with pytest.raises(InputError, match="Draw them with `dualcog review"):
        dualcog("build", folder, cwd=tmp_path)
