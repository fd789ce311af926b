"""Clips from a video. No real one comes with its log, so this one is rendered."""

import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import av
import numpy as np
import pytest

from dualcog_builder.footage.frames import VideoFile, positioned, start_in
from dualcog_builder.landmark_file import read_landmarks
from dualcog_builder.landmarks.moves import APPROACH, DEPART, Move
from dualcog_builder.pipeline import build as pipeline
from dualcog_builder.planning.footage.moves import move_about, offered_beside
from dualcog_builder.review.build_review import BuildReview
from dualcog_builder.settings import Settings
from dualcog_builder.tracks.manoeuvres import LINE, Manoeuvre
from dualcog_builder.tracks.reading import read_track
from dualcog_sim.geometry import OrientedBox
from dualcog_sim.places.source import Source
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from tests.support.footage import flight, town, write_video


@pytest.fixture(scope="module")
def true(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / "orbit", log=True)


def test_the_orbit_and_the_sighting_have_their_true_times_and_the_clip_is_level(true, tmp_path):
    source = Source(true.folder, landmarks=read_landmarks(true.folder / "landmarks.yaml"))
    pipeline.build(tmp_path, Settings(quality="small"), {"test": 1}, ThreadPoolExecutor(1), sources=[source])
    data, (clip,) = load_data(str(tmp_path)), BuildReview(tmp_path).rows[0].landmark.flights
    behavior, visibility = (next(i for i in data.items if i.task == task) for task in ("flight_behavior", "visibility"))
    (event,) = behavior.answer.events
    assert behavior.question.labels[event.option_id] == Move("circular_orbit", True, True).label()
    assert set(behavior.question.labels.values()) == {
        Move("circular_orbit", True, way).label() for way in (True, False)
    }
    np.testing.assert_allclose(np.add(event.intervals[0], clip.start_s), (4, 16), atol=0.6)
    cameras = flight()[round(10 * clip.start_s) :][: len(clip.poses)]
    cameras = [replace(one, width=320, height=180, roll_deg=0.0, fov_deg=clip.fov_deg) for one in cameras]
    seen = np.flatnonzero([town().sight(camera, true.things[0]).pixels > 20 for camera in cameras])
    np.testing.assert_allclose(visibility.answer.intervals, [seen[[0, -1]] / 10], atol=0.3)
    with av.open(io.BytesIO(data.media(behavior).video)) as container:
        frames = [np.asarray(frame.to_image().reduce(4), float) for frame in container.decode(video=0)]
    assert len(frames) == len(cameras)
    errors = [np.abs(frames[80] - town().still(cameras[number]).reduce(4)).mean() for number in (78, 80, 82)]
    assert errors[1] < min(6, errors[0], errors[2])


def test_a_log_gives_the_frames_their_positions_or_says_that_it_cannot(true, tmp_path):
    video, track = VideoFile.read(true.folder / "flight.mp4"), read_track(true.folder / "flight.SRT")
    times_s = video.regular_times()
    pictures = positioned(video.pictures(times_s), times_s, track, start_in(track, video, tmp_path))
    wanted = np.array([true.cameras[picture.name].position for picture in pictures])
    np.testing.assert_allclose([picture.position_m for picture in pictures], wanted - wanted[0], atol=0.3)
    assert video.times_of(pictures[10:14]) == {picture.name: times_s[picture.name] for picture in pictures[10:14]}
    (log := tmp_path / "log.csv").write_text("time,east,north,up\n" + "".join(f"{n},{n},0,9\n" for n in range(90)))
    with pytest.raises(InputError, match=r"log.csv: does not tell when flight.mp4 began"):
        start_in(read_track(log), video, log)


@pytest.mark.parametrize(
    ("start", "end", "yaw_deg", "wanted"),
    [
        ((-100, 0), (-40, 0), 0, Move(APPROACH, True)),
        ((40, 0), (100, 0), 0, Move(DEPART, False)),
        ((40, 0), (100, 0), 180, Move(DEPART, True)),
        ((40, 0), (100, 0), 90, None),  # the camera neither follows nor looks ahead
        ((-100, 0), (60, 0), 0, None),  # it passes over the landmark
        ((-100, 90), (-40, 90), 0, None),  # it flies past, far to one side
    ],
)
def test_a_line_is_named_only_if_it_clearly_nears_or_leaves_the_landmark(start, end, yaw_deg, wanted):
    poses = np.linspace((*start, 20, yaw_deg, -18), (*end, 20, yaw_deg, -18), 50)
    assert move_about(Manoeuvre(LINE, (0, 5), poses[:, :3]), poses, OrientedBox((0, 0, 0), (9, 9, 9), 0)) == wanted


def test_options_are_mirror_images_and_never_a_camera_mode_that_may_be_true_too():
    flown, orbit = Move(APPROACH, True), Move("circular_orbit", False, True)
    wanted = {Move(DEPART, True), orbit, replace(orbit, clockwise=False)}
    assert set(offered_beside(flown, [orbit, Move(APPROACH, False), flown])) == wanted
