"""`dualcog build`, run as a user would."""

import base64
import io
import json
import os
import shutil
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import av
import datasets
import psutil
import pyarrow.parquet as pq
import pytest
from distributed import Client

from dualcog_builder.jobs import job
from dualcog_builder.jobs.cache import job_cache_for
from dualcog_builder.landmarks.rendered import RenderedLandmark, read_survey
from dualcog_builder.pipeline import build as pipeline
from dualcog_builder.planning.candidates import Candidate, Dropped
from dualcog_builder.settings import Settings
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.export.exporting import export_split
from dualcog_tasks.tasks import TASKS
from tests.support.commands import PATIENCE_S, dualcog, run
from tests.support.pages import chromium

pytestmark = pytest.mark.xdist_group("build")
BUILD = ("dualcog", "build", "--seed", "3", "--landmarks", "2", "--train-landmarks", "1", "--quality", "small")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    done = run(*BUILD, "--workers", 2, cwd=folder)
    assert "Wrote 36 items to uav-dualcog" in done.stdout
    assert "dropped" in done.stdout
    return folder / "uav-dualcog"


@contextmanager
def started(program, *arguments, **options):
    command = [Path(sys.executable).with_name(program), *map(str, arguments)]
    with psutil.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                process.kill()


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def finished_jobs(cache):
    return [path for path in cache.glob("builds/*/*") if not path.name.startswith(".")]


def test_it_loads_with_the_schema_of_an_import(built, dataset, tmp_path):
    test, train = (list(split["scene"]) for split in datasets.load_dataset(str(built), cache_dir=tmp_path).values())
    assert (len(test), len(train)) == (24, 12)
    assert set(test).isdisjoint(train)
    ours, theirs = (pq.read_schema(folder / read_card(folder).shards[0].path) for folder in (built, dataset))
    assert ours.equals(theirs, check_metadata=True)
    items = load_data(str(built)).items
    assert [sum(item.task == task for item in items) for task in TASKS] == [4] * 6


def test_the_card_and_the_landmark_table_say_how_it_was_made(built):
    card = read_card(built)
    text = (built / "README.md").read_text()
    assert all(
        fact in text for fact in ("| Seed | 3 |", "`balanced`", "| Version | 0.", "dualcog-canary-", "Mean clip")
    )
    rows = pq.read_table(built / card.tables[0]).to_pylist()
    assert [(row["format"], len(row["ring"])) for row in rows] == [(3, 8)] * 3
    record = json.loads(rows[0]["record"])
    assert record["views"]["Back-Left"]["camera"].keys() == {
        "position",
        "yaw_deg",
        "pitch_deg",
        "width",
        "height",
        "fov_deg",
    }
    assert record["thing"]["symmetry"] == 1


def test_clips_have_their_stated_length_and_play_in_a_browser(built):
    data = load_data(str(built), ["visibility"])
    item, clip = data.items[0], data.media(data.items[0]).video
    with av.open(io.BytesIO(clip)) as container:
        assert [frame.time for frame in container.decode(video=0)][-1] == pytest.approx(item.question.duration_s - 0.1)
    with chromium() as browser:
        page = browser.new_page()
        page.set_content(
            f'<video muted autoplay src="data:video/mp4;base64,{base64.b64encode(clip).decode()}"></video>'
        )
        page.wait_for_function("document.querySelector('video').currentTime > 0.5")
        shown = page.evaluate("(v => [v.videoWidth, v.duration])(document.querySelector('video'))")
    assert shown == pytest.approx([320, item.question.duration_s], abs=0.11)


def test_one_worker_killed_and_resumed_gives_the_same_dataset(built, tmp_path, monkeypatch):
    cache, out = tmp_path / "cache", tmp_path / "out"
    monkeypatch.setenv("DUALCOG_CACHE", str(cache))
    with started(*BUILD, "--workers", 1, "--out", out) as build:
        wait_for(lambda: any(path.read_bytes().startswith(b"PK") for path in finished_jobs(cache)))
        build.suspend()  # so that it cannot finish before it is killed
        with pytest.raises(InputError, match="another build is writing it"):
            dualcog(*BUILD[1:], "--out", out)
        workers = build.children()
        build.kill()
    wait_for(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))
    assert not out.exists()
    assert "Rendering landmarks: 3, of which" in run(*BUILD, "--workers", 1, "--out", out).stderr
    assert read_card(out) == read_card(built)
    shutil.rmtree(out)  # its finished jobs go when the next build starts
    assert finished_jobs(cache)
    with pytest.raises(InputError, match="stop"), job_cache_for(tmp_path / "other"):
        raise InputError("stop")
    assert not finished_jobs(cache)


def test_a_cluster_that_loses_a_worker_gives_the_same_dataset(built, tmp_path):
    contact, cache = tmp_path / "scheduler.json", tmp_path / "cache"
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", contact
    worker = "dask", "worker", *local, "--nthreads", 1, "--no-nanny"
    with started("dask", "scheduler", "--port", 0, *local), started(*worker) as doomed, started(*worker):
        address = json.loads(wait_for(lambda: contact.exists() and contact.read_text()))["address"]
        env = os.environ | {"DUALCOG_CACHE": str(cache)}
        with Client(address, timeout=PATIENCE_S, set_as_default=False) as cluster:
            cluster.wait_for_workers(2, PATIENCE_S)
            with started(*BUILD, "--scheduler", address, "--out", tmp_path / "out", env=env) as build:
                wait_for(lambda: len(finished_jobs(cache)) >= 3 and all(cluster.processing().values()))
                doomed.send_signal(signal.SIGKILL)  # in the middle of a job
                assert build.wait(PATIENCE_S) == 0
    assert read_card(tmp_path / "out") == read_card(built)


def test_it_refuses_to_replace_what_is_not_a_build(dataset, built, release, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for command, out, cause in (
        (BUILD[1:], tmp_path, "not a dualcog dataset"),
        (BUILD[1:], tmp_path / "notes.txt/out", "can be written to"),
        (BUILD[1:], dataset, "another origin"),
        (("import", release), built, "another origin"),
    ):
        with pytest.raises(InputError, match=cause):
            dualcog(*command, "--out", out)


def test_a_build_that_falls_short_says_so(tmp_path, monkeypatch, caplog):
    def survey_only_the_first(site, survey=job.survey):
        if site.candidate != Candidate(Settings(3, quality="small"), "test", 0):
            raise Dropped("it is too plain")
        return survey(site)

    monkeypatch.setattr(job, "survey", survey_only_the_first)
    card = pipeline.build(tmp_path / "out", Settings(3, quality="small"), {"test": 2}, ThreadPoolExecutor(1))
    assert "only 1 of the 2 landmarks" in caplog.text
    assert card.origin.details["dropped"] == {"it is too plain": 25}
    assert "short of the 2 asked for" in (tmp_path / "out/README.md").read_text()
    with pytest.raises(InputError, match=r"no landmark.*23 because it is too plain"):
        pipeline.build(tmp_path / "none", Settings(3, "paper"), {"test": 1}, ThreadPoolExecutor(1))


def test_an_image_only_train_split_alone_exports(tmp_path):
    flags = "--landmarks 0 --train-landmarks 1 --train-rounds 3 --train-image-only --quality small --workers 1"
    assert "Wrote 24 items" in dualcog("build", *flags.split(), cwd=tmp_path).stdout
    assert "up to 24 image items and no video items" in (tmp_path / "uav-dualcog/README.md").read_text()
    record = export_split(str(tmp_path / "uav-dualcog"), tmp_path / "out")
    assert record["items"] == {task: 6 for task, spec in TASKS.items() if spec.medium == "image"}


def test_a_worker_with_other_code_is_refused():
    with pytest.raises(InputError, match="another version"):
        job.BuildJob(Candidate(Settings(), "test", 0), versions={"dualcog": "0" * 12})()


def test_a_damaged_result_is_named_and_forgotten(tmp_path):
    for read in (read_survey, lambda path: RenderedLandmark("test", None, path).files(["Front"])):
        (path := tmp_path / "job").write_bytes(b'{"scene": "ur')
        with pytest.raises(InputError, match="job: this finished job was damaged"):
            read(path)
        assert not path.exists()


def test_a_bad_or_silent_scheduler_is_named(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        causes = {"127.0.0.1": "tcp://HOST:PORT", f"127.0.0.1:{silent.getsockname()[1]}": "no Dask scheduler answers"}
        for address, cause in causes.items():
            env = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
            error = run(*BUILD, "--scheduler", address, cwd=tmp_path, env=env, ok=False).stderr
            assert cause in error
            assert "Traceback" not in error
