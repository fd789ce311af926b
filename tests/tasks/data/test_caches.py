"""A changed setting, library or file is never served what the caches hold from before."""

import hashlib
import os
import shutil

import av
import PIL
import pytest
from PIL import Image

from dualcog_tasks._io.files import cache_dir
from dualcog_tasks.data import frames, pictures
from dualcog_tasks.datasets.loading import load_data
from tests.support.release import clock_clip, put

OF_IMAGES = [
    (pictures, "MAX_SIZE", (80, 60)),
    (pictures, "JPEG_QUALITY", 20),
    (pictures, "RESAMPLING", Image.Resampling.NEAREST),
    (pictures, "_CODE", "edited"),
    (PIL, "__version__", "99.0"),
]
OF_CLIPS = [
    (frames, "_CODE", "edited"),
    (av, "__version__", "99.0"),
    (av, "library_versions", av.library_versions | {"libavcodec": (99, 0, 0)}),
]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DUALCOG_CACHE", str(tmp_path / "cache"))


def imports_after_loading(release):
    load_data(str(release), ["rel_position"])
    return len(list(cache_dir("imports").iterdir()))


@pytest.mark.parametrize("change", OF_IMAGES + OF_CLIPS)
def test_frames_are_sampled_again(monkeypatch, change):
    clip = clock_clip(5)
    sampled, clip_sha256 = frames.sample_frames(clip, 2), hashlib.sha256(clip).hexdigest()
    assert frames.cached_frames(clip_sha256, 2) == sampled
    assert not frames.cached_frames(clip_sha256, 3)
    monkeypatch.setattr(*change)
    assert not frames.cached_frames(clip_sha256, 2)


@pytest.mark.parametrize("change", OF_IMAGES)
def test_an_image_is_encoded_again(tmp_path, monkeypatch, change):
    (image := Image.radial_gradient("L").resize((800, 600))).save(path := tmp_path / "image.png")
    before = pictures.encode_image_file(path)
    assert pictures.encode_image_file(path) == before
    monkeypatch.setattr(*change)
    after = pictures.encode_image_file(path)
    assert after != before and after.read_bytes() == pictures.encode_image(image)


@pytest.mark.parametrize("change", OF_IMAGES)
def test_a_release_is_imported_again(pristine_release, monkeypatch, change):
    assert [imports_after_loading(pristine_release) for _ in range(2)] == [1, 1]
    monkeypatch.setattr(*change)
    assert imports_after_loading(pristine_release) == 2


def test_a_change_to_any_piece_of_a_split_archive_counts(pristine_release, tmp_path):
    shutil.make_archive(tmp_path / "whole", "tar", pristine_release)
    content = (tmp_path / "whole.tar").read_bytes()
    put(first := tmp_path / "all.tar.aa", content[:5000])
    put(second := tmp_path / "all.tar.ab", content[5000:])
    assert [imports_after_loading(first) for _ in range(2)] == [1, 1]
    os.utime(second, (0, 0))
    assert imports_after_loading(first) == 2
