"""Pose files of every kind give the same cameras, in metres with z up. Bad ones are named."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from dualcog_builder.footage import folder as contents
from dualcog_builder.footage.reading import read_footage
from dualcog_sim.errors import SceneError
from dualcog_sim.footage.colmap import colmap
from dualcog_sim.footage.lenses import Lens
from dualcog_sim.footage.views import project
from dualcog_sim.places.source import FootageOptions, Source
from dualcog_tasks.errors import InputError
from tests.support.footage import ASKEW, distorted, orbit, write_footage

BENT = -0.08


def assert_projects_truly(footage, true, scale=1.0):
    points = true.things[0].box.corners()
    for photo in footage.photos:
        wanted = scale * distorted(true.cameras[photo.name], points, BENT)
        np.testing.assert_allclose(project(photo, points)[0], wanted, atol=0.05)


def positions(footage, true):
    pairs = np.array([(photo.camera.position, true.cameras[photo.name].position) for photo in footage.photos])
    return (pairs - pairs.mean(0)).transpose(1, 0, 2)


@pytest.mark.parametrize("poses", ["colmap", "binary", "transforms"])
def test_each_pose_file_gives_the_true_cameras_whatever_the_exif_turn(tmp_path, poses):
    kind = poses.replace("binary", "colmap")
    true = write_footage(tmp_path, orbit(roll_deg=20.0), poses=kind, distortion=BENT, orientation=6)
    if poses == "binary":
        model = colmap().Reconstruction(folder := tmp_path / "sparse" / "0")
        shutil.rmtree(folder)
        model.write_binary(folder.parent)
    footage = read_footage(Source(tmp_path, up="z"))
    assert len(footage.photos) == 8
    assert_projects_truly(footage, true)


def test_smaller_photos_and_those_without_a_pose(tmp_path):
    true = write_footage(tmp_path, distortion=BENT)
    for path in (tmp_path / "images").iterdir():
        Image.open(path).reduce(2).save(path)
    shutil.copy(path, path.with_name("extra.JPG"))
    footage = read_footage(Source(tmp_path))
    assert_projects_truly(footage, true, 0.5)
    assert "Photos that have no pose were left out: 1 of 9." in footage.notes
    Image.open(path).crop((0, 0, 100, 120)).save(path)
    with pytest.raises(InputError, match=rf"{path.name}: has 100 x 120 pixels.*another shape"):
        read_footage(Source(tmp_path))


def test_a_frame_of_the_solvers_choice_is_levelled_without_gps_heights_and_scaled_by_gps(tmp_path):
    errors = np.random.default_rng(0).normal(0, 1, (8, 3)) + np.linspace(-15, 15, 8)[:, None] * (0, 0, 1)
    true = write_footage(tmp_path, orbit(roll_deg=10.0), frame=ASKEW, gps=errors)
    footage = read_footage(Source(tmp_path))
    np.testing.assert_allclose(*positions(footage, true), atol=2)
    assert "Up was found from the ground." in footage.notes


def test_without_gps_the_scale_must_be_given(tmp_path):
    true = write_footage(tmp_path, frame=ASKEW)
    with pytest.raises(InputError, match=r"has no scale.*--flight-height"):
        read_footage(Source(tmp_path))
    height_m = np.median([camera.position[2] for camera in true.cameras.values()]) - np.median(true.points[:, 2])
    ours, theirs = positions(read_footage(Source(tmp_path, footage=FootageOptions(height_m))), true)
    np.testing.assert_allclose(np.linalg.norm(ours, axis=1), np.linalg.norm(theirs, axis=1), rtol=0.05)
    with pytest.raises(InputError, match="degrees from the z axis"):
        read_footage(Source(tmp_path), needs_own_frame=True)


def test_poses_that_contradict_the_gps_are_refused(tmp_path):
    write_footage(tmp_path, frame=ASKEW, gps=np.random.default_rng(1).normal(0, 150, (8, 3)))
    with pytest.raises(InputError, match="the poses do not fit the GPS"):
        read_footage(Source(tmp_path))


def test_bad_pose_files_are_named(tmp_path):
    write_footage(tmp_path, poses="transforms")
    given = json.loads((path := tmp_path / "transforms.json").read_text())
    others = [frame | {"file_path": f"DJI_{n}.jpg"} for n, frame in enumerate(given["frames"])]
    mirrored = [given["frames"][0] | {"transform_matrix": np.diag([-1.0, 1, 1, 1]).tolist()}]
    for frames, cause in (
        (others, "its names do not match the photos"),
        (mirrored, "frame 1.*mirrors"),
        ([], "frames"),
    ):
        path.write_text(json.dumps(given | {"frames": frames}))
        with pytest.raises(InputError, match=f"transforms.json.*{cause}"):
            read_footage(Source(tmp_path))
    write_footage(cut := tmp_path / "cut")
    (cut / "sparse/0/images.txt").write_text("1 0.5 0.5\n")
    with pytest.raises(SceneError, match=r"sparse/0: truncated or damaged COLMAP model"):
        read_footage(Source(cut))


def test_too_many_photos_and_a_damaged_one_are_refused(tmp_path, monkeypatch):
    write_footage(tmp_path)
    (tmp_path / "images" / "photo_03.jpg").write_bytes(b"")
    with pytest.raises(InputError, match=r"photo_03.jpg: cannot be read as a photo"):
        read_footage(Source(tmp_path))
    monkeypatch.setattr(contents, "MAX_PHOTOS", 5)
    with pytest.raises(InputError, match="over the limit of 5 photos"):
        read_footage(Source(tmp_path))


def test_tiles_beside_photos_without_poses_stay_a_point_cloud(tmp_path):
    (tmp_path / "images").mkdir()
    assert contents.is_footage(tmp_path)
    (tmp_path / "model.laz").touch()
    assert not contents.is_footage(tmp_path)


def test_distortion_folds_no_far_point_back_into_the_picture():
    lens = Lens("SIMPLE_RADIAL", (1000.0, 800.0, 600.0, -0.05), 1600, 1200)
    near, folded = lens.pixels(np.array([(0.5, 0, 1), (4.4, 0, 1)]))
    assert (near.tolist(), np.isnan(folded).all()) == ([1293.75, 600], True)


def test_photos_are_solved_once_and_aligned_by_gps(tmp_path, monkeypatch):
    true = write_footage(tmp_path, orbit(6, size=(480, 360), arc_deg=40.0), poses=None, gps=True)
    footage = read_footage(Source(tmp_path))
    np.testing.assert_allclose(*positions(footage, true), atol=1.5)
    for photo in footage.photos:
        camera = true.cameras[photo.name]
        assert (
            abs(photo.camera.pitch_deg - camera.pitch_deg) + abs((photo.camera.yaw_deg - camera.yaw_deg + 9) % 360 - 9)
            < 4
        )
    monkeypatch.setattr("dualcog_builder.footage.solving._reconstruction", None)
    assert read_footage(Source(tmp_path)).photos == footage.photos


def test_photos_that_do_not_overlap_are_refused_with_advice(tmp_path):
    for number in range(3):
        Image.fromarray(np.random.default_rng(number).integers(0, 255, (90, 120, 3), np.uint8)).save(
            tmp_path / f"{number}.png"
        )
    with pytest.raises(InputError, match=r"only 0 of its 3 pictures could be placed.*overlap"):
        read_footage(Source(tmp_path))


@pytest.mark.parametrize(("name", "count"), [("lewis", 52), ("ochota", 46)])
def test_real_photos_keep_the_poses_that_came_with_them(shared, name, count):
    footage = read_footage(Source(folder := shared / "footage" / name))
    table = np.genfromtxt(folder / "poses.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    pitches = {row[0]: row["pitch_deg"] for row in table}
    assert len(footage.photos) == count
    assert all(abs(photo.camera.pitch_deg - pitches[photo.name]) < 0.1 for photo in footage.photos)
