"""One tiny build of a city model, which the tests of the review share."""

import shutil

import anyio
import pytest

from dualcog_builder.jobs.job import BuildJob
from dualcog_builder.pipeline import describing
from tests.support.commands import run
from tests.support.places import write_city
from tests.support.server import Say

_MADE = "uav-dualcog", "cache"
_TURNED = {}  # the results of jobs by their keys, since several tests move a front alike


@pytest.fixture(scope="package")
def hamlet_folder(tmp_path_factory):
    """It holds the city model, and in `as built` the dataset with its cache."""
    folder = tmp_path_factory.mktemp("own place")
    write_city(folder / "hamlet.city.json")
    flags = "--landmarks", 2, "--quality", "small", "--workers", 1
    done = run("dualcog", "build", "hamlet.city.json", *flags, cwd=folder, env={"DUALCOG_CACHE": str(folder / "cache")})
    assert "Colours are invented" in done.stdout
    for name in _MADE:
        shutil.copytree(folder / name, folder / "as built" / name)
    return folder


@pytest.fixture
def out(hamlet_folder, monkeypatch):
    """The build, unreviewed. Surveying or rendering anything again, except for a moved front, fails the test."""

    def only_a_moved_front(job, do=BuildJob.__call__):
        if not job.turn:
            pytest.fail("a finished job was redone")
        if job.key not in _TURNED:
            _TURNED[job.key] = do(job)
        return _TURNED[job.key]

    monkeypatch.setattr(BuildJob, "__call__", only_a_moved_front)
    monkeypatch.setenv("DUALCOG_CACHE", str(hamlet_folder / "cache"))
    for name in _MADE:
        shutil.rmtree(hamlet_folder / name, ignore_errors=True)
        shutil.copytree(hamlet_folder / "as built" / name, hamlet_folder / name)
    return hamlet_folder / "uav-dualcog"


@pytest.fixture
def model(server, monkeypatch):
    """Call it with the replies for the landmarks, in the order of asking."""
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    monkeypatch.setenv("LOCAL_BASE_URL", f"{server.url}/v1")
    turn = anyio.Lock()

    async def in_turn(*arguments, ask=describing._ask):  # requests that are sent together arrive in any order
        async with turn:
            return await ask(*arguments)

    monkeypatch.setattr(describing, "_ask", in_turn)

    def answering(*replies):
        left = list(replies)
        server.script = lambda body: left.pop(0) if len(body["messages"][0]["content"]) == 5 else Say("grey")
        return server

    return answering
