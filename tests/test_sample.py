"""The built-in sample, and `dualcog demo`."""

from dualcog_tasks.data.card import read_card
from dualcog_tasks.data.loading import SAMPLE_FOLDER, load_data
from dualcog_tasks.tasks import TASKS
from tests.support.commands import run

WARNING = "not the leaderboard's. Run `dualcog import official`"


def said(done):
    return " ".join((done.stdout + done.stderr).split())


def test_the_sample_is_the_default_and_is_small_sound_and_balanced():
    data = load_data()
    assert data.name == "sample"
    assert {item.task for item in data.items} == set(TASKS)
    assert read_card(SAMPLE_FOLDER).origin.details["recipe"] == "balanced"
    assert sum(path.stat().st_size for path in SAMPLE_FOLDER.rglob("*")) <= 6_000_000


def test_the_demo_writes_a_report_that_warns(tmp_path):
    done = run("dualcog", "demo", cwd=tmp_path)
    assert WARNING in said(done)
    assert all(task in done.stdout for task in TASKS)
    assert "built-in sample" in (tmp_path / "report.html").read_text()
    assert WARNING in said(run("dualcog", "score", "logs", cwd=tmp_path))


def test_the_demo_takes_a_model(tmp_path, server):
    env = {"LOCAL_API_KEY": "none", "LOCAL_BASE_URL": f"{server.url}/v1"}
    run("dualcog", "demo", "--model", "openai-api/local/tiny", "--out", "tiny.html", cwd=tmp_path, env=env)
    assert len(server.requests) == len(load_data().items)
    assert "tiny" in (tmp_path / "tiny.html").read_text()
    refusal = run("dualcog", "demo", "--model", "nonsense", cwd=tmp_path, ok=False).stderr
    assert refusal.startswith("error: --model nonsense")


def test_both_hosts_and_the_audit_warn_of_the_sample(tmp_path):
    for command in (
        ("inspect", "eval", "dualcog_tasks/rel_position", "--model", "dualcog/random", "--display", "plain"),
        ("lmms-eval", "--tasks", "uav_dualcog_rel_position", "--model", "dualcog_random"),
        ("dualcog", "audit"),
    ):
        assert "built-in sample" in said(run(*command, cwd=tmp_path))
