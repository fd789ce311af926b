"""A cached result is reused when all its inputs are the same, and only then."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from dualcog_builder.jobs import versions
from dualcog_builder.jobs.cache import job_cache_for
from dualcog_builder.jobs.job import BuildJob
from dualcog_builder.pipeline import describing
from dualcog_builder.planning.candidates import Candidate, place_candidates
from dualcog_builder.planning.places import load_assets, read_places
from dualcog_builder.settings import QuestionSet, Settings
from dualcog_sim.places.meshes import assets
from dualcog_sim.places.source import Source
from dualcog_tasks.errors import InputError
from tests.support.places import write_city
from tests.support.worlds import ship_scene, surveyed


def key(settings, split="train", number=0):
    return BuildJob(Candidate(settings, split, number)).key


def test_each_setting_gives_another_key():
    changes = [{}, {"seed": 1}, {"recipe": "paper"}, {"quality": "small"}, {"simulator": "airsim://127.0.0.1:1"}]
    changes += [{"train": QuestionSet(rounds=2)}, {"train": QuestionSet(video=False)}]
    keys = [key(Settings(**change)) for change in changes] + [key(Settings(), "test"), key(Settings(), number=1)]
    assert len(set(keys)) == len(keys)


def test_a_new_setting_is_in_the_key_even_if_its_repr_hides_it():
    @dataclass(frozen=True)
    class WithSky(Settings):
        sky: Path = field(default=Path("clear"), repr=False)

    assert key(WithSky()) == key(WithSky()) != key(WithSky(sky=Path("fog")))


def test_the_test_split_is_reused_when_the_train_split_changes():
    assert key(Settings(train=QuestionSet(5, video=False)), "test") == key(Settings(), "test")


def test_a_render_job_is_keyed_by_the_whole_landmark():
    site, landmark = surveyed("balanced", 6)[0]
    plans = None, landmark, replace(landmark, flights=landmark.flights[:1])
    assert len({BuildJob(site.candidate, plan).key for plan in plans}) == 3


@pytest.fixture
def installed(monkeypatch):
    """Call it with a library's name to make that library report another version."""
    real = versions.metadata.version

    def upgrade(library):
        monkeypatch.setattr(versions.metadata, "version", lambda name: "99" if name == library else real(name))
        versions.software_versions.cache_clear()

    yield upgrade
    versions.software_versions.cache_clear()


@pytest.mark.parametrize("library", ["numpy", "numba", "pillow", "av", "scipy", "trimesh"])
def test_another_version_of_a_library_gives_another_key_and_is_refused_on_a_worker(installed, library):
    before = BuildJob(Candidate(Settings(), "train", 0))
    installed(library)
    assert key(Settings()) != before.key
    with pytest.raises(InputError, match=f"another version of {library};"):
        before()


def test_the_versions_of_the_codecs_are_found():
    found = versions.software_versions()
    assert found["x264"].startswith("core ")
    assert found["FFmpeg"] and found["jpg"]


@pytest.mark.parametrize("package", ["dualcog_builder", "dualcog_sim", "dualcog_tasks"])
def test_an_edit_to_any_package_changes_the_fingerprint(tmp_path, monkeypatch, package):
    monkeypatch.setattr(versions, "resources", SimpleNamespace(files=tmp_path.joinpath))
    (source := tmp_path / package / "part/module.py").parent.mkdir(parents=True)
    source.write_text("QUALITY = 80")
    before = versions.code_fingerprint.__wrapped__()
    source.write_text("QUALITY = 90")
    assert versions.code_fingerprint.__wrapped__() != before


def test_a_scene_is_keyed_by_its_content_and_not_by_where_it_or_the_cache_lies(tmp_path):
    def scene_key(path):
        places = list(read_places([Source(path)], 0, path.parent.joinpath))
        return BuildJob(place_candidates(Settings(), "test", places)[0]).key

    (tmp_path / "moved").mkdir()
    path = write_city(tmp_path / "hamlet.json")
    moved = Path(shutil.copy(path, tmp_path / "moved"))
    assert scene_key(moved) == scene_key(path)
    moved.write_text(path.read_text().replace("NL.house", "BE.house"))
    assert scene_key(moved) != scene_key(path)


def test_assets_are_keyed_by_their_content_down_to_the_shape_of_a_texture(tmp_path, monkeypatch):
    def assets_key(folder, shape):
        content = replace(ship_scene(), pictures=(np.zeros(shape, np.uint8),))
        monkeypatch.setattr(assets, "read_assets", lambda _: content)
        ref = load_assets(tmp_path / folder, tmp_path.joinpath)
        return BuildJob(Candidate(Settings(assets=tmp_path / folder), "test", 0, ref)).key

    assert assets_key("here", (2, 8, 3)) == assets_key("there", (2, 8, 3)) != assets_key("here", (8, 2, 3))


def test_neither_the_output_folder_nor_the_number_of_workers_is_in_a_key(tmp_path, monkeypatch):
    monkeypatch.setattr(BuildJob, "__call__", lambda _: b"done")
    jobs, names = [BuildJob(Candidate(Settings(), "test", number)) for number in range(3)], []
    for workers in (1, 2):
        with job_cache_for(tmp_path / f"out {workers}") as cache, ThreadPoolExecutor(workers) as executor:
            names.append([path.name for path in cache.run(jobs, executor, "Surveying")])
    assert names[0] == names[1]


def test_a_description_is_keyed_by_model_pictures_and_sampling_and_keeps_its_stored_key(monkeypatch):
    def description_key(model="m", picture=b"jpeg", **config):
        with monkeypatch.context() as patch:
            patch.setattr(describing, "_CONFIG", describing._CONFIG.model_copy(update=config))
            entry = SimpleNamespace(
                landmark=SimpleNamespace(sides=range(8)), files=lambda names: [picture] * len(names)
            )
            return describing._key(model, entry)

    assert description_key() == description_key(timeout=5, max_retries=0) == "a5ec132321b89c3573d600fd"
    changes = {}, {"model": "n"}, {"picture": b"other"}, {"temperature": 1}, {"max_tokens": 50}, {"top_p": 0.5}
    assert len({description_key(**change) for change in changes}) == len(changes)
