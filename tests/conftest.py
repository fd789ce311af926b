import gc
import os
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings
from inspect_ai.model._model import active_model_context_var
from tqdm import tqdm

from dualcog_tasks.datasets.card import Origin
from dualcog_tasks.datasets.importer import import_release
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.datasets.rows import with_media_facts
from dualcog_tasks.datasets.writer import write_dataset
from tests.support.checkpoints import write_checkpoint
from tests.support.hosts import in_inspect, in_lmms  # noqa: F401
from tests.support.release import jpeg, write_release
from tests.support.server import ModelServer
from tests.support.speed import quicken_inspect

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=400, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def isolated(tmp_path_factory):
    """No test reads the user's settings, fills their caches or reaches past this machine."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("DUALCOG_", "INSPECT_", "HF_"))]:
            patch.delenv(name)
        for name in ("DUALCOG_CACHE", "HF_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
            patch.setenv(name, str(home / name))
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.delenv("SSL_CERT_FILE", raising=False)  # each new HTTP client would parse all its certificates
        patch.setenv("SSL_CERT_DIR", str(home))
        patch.setenv("COLUMNS", "300")
        patch.chdir(home)
        quicken_inspect(patch)
        yield


@pytest.fixture(autouse=True)
def without_earlier_models(monkeypatch):
    """Inspect keeps the last run's model active, and hands out again any model that it has made."""
    active_model_context_var.set(None)
    monkeypatch.setattr("inspect_ai.model._model._models", {})


@pytest.fixture(autouse=True)
def without_open_progress_bars():
    """An interrupted run leaves its bar open, and collecting one can deadlock with wandb's lock on stderr."""
    yield
    for bar in list(tqdm._instances):
        bar.close()


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the third-party test data is not beside this checkout")
    return SHARED


@pytest.fixture(scope="session")
def pristine_release(tmp_path_factory, isolated):
    return write_release(tmp_path_factory.mktemp("source") / "release")


@pytest.fixture
def release(pristine_release, tmp_path):
    """A copy to break."""
    return shutil.copytree(pristine_release, tmp_path / "release")


@pytest.fixture(scope="session")
def dataset(pristine_release, tmp_path_factory):
    out = tmp_path_factory.mktemp("work") / "uav-dualcog"
    import_release(str(pristine_release), out)
    return out


@pytest.fixture(scope="session")
def data(dataset):
    return load_data(str(dataset))


@pytest.fixture(scope="session")
def with_train(data, tmp_path_factory):
    """The test dataset, with a copy of its items as a train split. So half of those show an item's own landmark."""
    out, originals = tmp_path_factory.mktemp("work") / "with-train", {item.id: item for item in data.items}

    def media(item):
        found = data.media(originals[item.id.removeprefix("train_")])
        return (
            replace(found, images=(*found.images[:-1], jpeg((9, 9, 9), (640, 480)))) if "train_" in item.id else found
        )

    train = [replace(item, id=f"train_{item.id}", video_sha256="") for item in data.items]
    train = [replace(with_media_facts(item, media(item)), video_sha256="") for item in train]
    write_dataset(out, {"test": data.items, "train": train}, media, Origin("import", "test"))
    return out


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    """Gives the folder of a tiny checkpoint of an architecture. Its name tells nothing of that."""
    pytest.importorskip("trl")

    @cache
    def made(kind, **options):
        return write_checkpoint(tmp_path_factory.mktemp("step") / "Flash", kind, **options)  # GLM's class reads "Flash"

    return made


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


def pytest_configure():
    gc.set_threshold(100_000)  # the hosts and torch are millions of objects, and the collector would keep visiting them


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give one xdist worker all the tests that use a module's fixtures, so that each is made once."""
    for item in items:
        scopes = {definitions[-1].scope for definitions in item._fixtureinfo.name2fixturedefs.values()}
        if "module" in scopes and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Tests log names that are not UTF-8, and an xdist worker dies on sending those."""
    report = yield
    report.sections = [(title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections]
    return report
