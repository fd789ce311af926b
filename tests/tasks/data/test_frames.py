"""The frame sampler and the requests made from it."""

import pytest

from dualcog_tasks._io.files import cache_dir
from dualcog_tasks.data.frames import sample_frames
from dualcog_tasks.data.item import Media, Question
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.messages import build_request
from tests.support.release import clock_clip, jpeg, read_clock

pytestmark = pytest.mark.quick

QUESTION = Question("visibility", " system\n", "prompt")


@pytest.mark.parametrize("fps", [10, 24])
def test_each_caption_matches_the_clock_burnt_into_its_frame(fps):
    parts = build_request(QUESTION, Media((jpeg("white"),)), sample_frames(clock_clip(20 * fps, fps), 16)).parts
    captions, frames = parts[1:-2:2], parts[2:-2:2]
    assert len(frames) == 16
    assert [f"Video frame at {round(read_clock(frame.content) / fps, 2)} s:" for frame in frames] == list(captions)
    assert parts[-2].startswith("Reference image")


def test_a_cap_on_frames_still_reaches_the_end_of_a_long_clip():
    times = [frame.time_s for frame in sample_frames(clock_clip(1000), 8)]
    assert (len(times), times[0], times[-1]) == (8, 0, 99.9)


def test_a_short_clip_gives_each_frame_once():
    assert [read_clock(frame.jpeg) for frame in sample_frames(clock_clip(24), 32)] == list(range(24))


def test_a_damaged_cache_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("DUALCOG_CACHE", str(tmp_path))
    clip = clock_clip(25)
    first = sample_frames(clip, 7)
    (cached,) = cache_dir("frames").glob("*.zip")
    cached.write_bytes(cached.read_bytes()[:-30])
    assert sample_frames(clip, 7) == first


@pytest.mark.parametrize(
    "spoil", [lambda clip: b"", lambda clip: clip[:2000], lambda clip: clip[:1500] + bytes(900) + clip[2400:]]
)
def test_a_corrupt_clip_is_an_error_and_not_a_grey_frame(spoil):
    with pytest.raises(InputError, match="corrupt video"):
        sample_frames(spoil(clock_clip(130)), 4)


def test_native_video_has_the_official_order_and_one_text_has_the_times():
    media = Media((jpeg("white"),), clock_clip(24))
    native = build_request(QUESTION, media)
    assert (native.system, native.parts[0]) == ("system", "prompt")
    assert [file.content for file in native.parts[1:]] == [media.video, media.images[0]]
    text = build_request(QUESTION, media, sample_frames(media.video, 2)).as_one_text()
    assert text.startswith("system\n\nprompt\n\n") and "0.0 s, 2.3 s" in text


def test_sampling_works_where_nothing_can_be_cached(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DUALCOG_CACHE", str(tmp_path / "file"))
    assert len(sample_frames(clock_clip(26), 5)) == 5
