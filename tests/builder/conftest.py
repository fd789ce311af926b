"""One tiny build of a city model, which the tests of the review share."""

import shutil

import pytest

from dualcog_builder.jobs.job import BuildJob
from tests.builder.reviewing import rebuild
from tests.support.commands import run
from tests.support.places import write_city
from tests.support.server import Say


@pytest.fixture(scope="package")
def hamlet_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own place")
    write_city(folder / "hamlet.city.json")
    done = run(
        "dualcog", "build", "hamlet.city.json", "--landmarks", 2, "--quality", "small", "--workers", 1, cwd=folder
    )
    assert "Colours are invented" in done.stdout
    return folder


@pytest.fixture
def out(hamlet_folder, monkeypatch):
    """The build, unreviewed. Surveying or rendering anything again, except for a moved front, fails the test."""
    do = BuildJob.__call__
    monkeypatch.setattr(
        BuildJob, "__call__", lambda job: do(job) if job.turn else pytest.fail("a finished job was redone")
    )
    if (review := hamlet_folder / "uav-dualcog/review").exists():
        shutil.rmtree(review)
        rebuild(review.parent)
    return review.parent


@pytest.fixture
def model(server, monkeypatch):
    """Call it with the replies for the landmarks, in the order of asking."""
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    monkeypatch.setenv("LOCAL_BASE_URL", f"{server.url}/v1")

    def answering(*replies):
        left = list(replies)
        server.script = lambda body: left.pop(0) if len(body["messages"][0]["content"]) == 5 else Say("grey")
        return server

    return answering
