"""The built-in sample, and `dualcog demo`."""

from dualcog_builder.planning.candidates import Candidate
from dualcog_builder.planning.survey import survey
from dualcog_builder.settings import Settings
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.loading import SAMPLE_FOLDER, load_data
from dualcog_tasks.tasks import TASKS
from tests.support.commands import ideal, run
from tests.support.worlds import items_of

WARNING = "not the leaderboard's. Run `dualcog import official`"


def said(done):
    return " ".join((done.stdout + done.stderr).split())


def test_the_sample_is_the_default_and_is_small_sound_and_balanced():
    data = load_data()
    assert data.name == "sample"
    assert {item.task for item in data.items} == set(TASKS)
    assert read_card(SAMPLE_FOLDER).origin.details["recipe"] == "balanced"
    assert sum(path.stat().st_size for path in SAMPLE_FOLDER.rglob("*")) <= 6_000_000


def test_the_sample_is_what_the_builder_makes_today():
    facts = read_card(SAMPLE_FOLDER).origin.details
    settings = Settings(facts["seed"], facts["recipe"], facts["quality"])
    landmarks = [survey(Candidate(settings, "test", number).site()) for number in range(facts["landmarks"]["test"])]

    def asked(items):
        return sorted((item.question.system_prompt, item.question.prompt, ideal(item)) for item in items)

    assert asked(load_data().items) == asked(items_of(landmarks, "balanced")), "remake it: see docs/building.md"


def test_the_demo_runs_a_model_and_writes_a_report_that_warns(tmp_path, server):
    env = {"LOCAL_API_KEY": "none", "LOCAL_BASE_URL": f"{server.url}/v1"}
    done = run("dualcog", "demo", "--model", "openai-api/local/tiny", "--out", "tiny.html", cwd=tmp_path, env=env)
    assert len(server.requests) == len(load_data().items)
    assert WARNING in said(done)
    assert all(task in done.stdout for task in TASKS)
    assert "tiny" in (page := (tmp_path / "tiny.html").read_text())
    assert "built-in sample" in page
    refusal = run("dualcog", "demo", "--model", "nonsense", cwd=tmp_path, ok=False).stderr
    assert refusal.startswith("error: --model nonsense")
