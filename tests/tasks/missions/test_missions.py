"""Seeded and written missions, in Inspect, in Gymnasium and in the report."""

import json
import re
import threading
import warnings

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from inspect_ai import eval as run_eval
from inspect_ai._util.error import PrerequisiteError
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.solver import solver

import dualcog_tasks.missions.env  # noqa: F401 - registers it
from dualcog_tasks.analysis import commands
from dualcog_tasks.analysis.flights.runs import read_flight_runs
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.inspect.missions.cockpit import cockpit_of
from dualcog_tasks.hosts.inspect.registry import mission
from dualcog_tasks.missions.arena import arena_for
from dualcog_tasks.missions.commands import missions as write_seeded
from dualcog_tasks.missions.families import FAMILIES
from dualcog_tasks.missions.files import read_missions
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.generation import briefed
from dualcog_tasks.missions.options import MissionOptions
from dualcog_tasks.missions.pilots.reference import PILOTS, fly
from dualcog_tasks.missions.scoring.scores import score_flight
from dualcog_tasks.missions.specs import CONDITIONS, spec_for
from tests.support import ROOT
from tests.support.commands import ideal, write_predictions
from tests.support.pages import chromium, visiting
from tests.support.places import write_city
from tests.support.server import Say

pytestmark = pytest.mark.xdist_group("missions")
MARKUP = '</script><img src=x onerror="document.title=1">'
WRITTEN = """\
id: errand
world: {town: mission-s0-0}
start: {at: [0, 0], heading_deg: 90}
budget: {steps: 14}
goals:
  - {skill: go_to, at: [60, 0]}
"""


def scores_of(spec, pilot):
    fly(flight := Flight(mission := briefed(spec), arena_for(mission.world)), pilot)
    return score_flight(flight.record).numbers


@pytest.fixture(scope="module")
def specs():
    """In two towns, to save making all ten."""
    return [spec_for(family, 0, number, ()) for family in FAMILIES for number in (0, 1, 10, 11, 20, 21)]


def test_the_expert_succeeds_and_the_others_do_not(specs):
    assert {name for spec in specs for name in spec.conditions} == set(CONDITIONS)
    rates = {pilot: sum(scores_of(spec, pilot)["success"] for spec in specs) / len(specs) for pilot in PILOTS}
    assert rates["expert"] >= 0.95
    assert max(rates["random"], rates["idle"]) <= 0.05


def test_flying_straight_through_the_balloons_fails():
    spec = spec_for("avoid", 0, 0, ["day"])
    flight = Flight(briefed(spec), arena_for(spec.world))
    assert sum(flight.act({"action": "forward", "value": 30}).collided for _ in range(4)) >= 3


def test_the_reference_mission_is_as_defined():
    for number in (0, 1, 10, 11):
        river = briefed(spec_for("river", 0, number, ()))
        (goal,), land = river.goals, arena_for(river.world).land
        aside_m = {name: abs(t.center[1] - land.river_y(t.center[0])) for name, t in river.targets.items()}
        assert 3 <= len(goal.targets) <= 5
        assert max(aside_m[name] for name in goal.targets) < 13 < min(aside_m[name] for name in goal.decoys)
        assert (river.controls, river.budget.seconds, river.id) == ("basic", 300, f"river-s0-{number}-day")
    assert len({spec.world for spec in MissionOptions.parse({"family": "river"}).specs()}) == 10


def test_conditions_change_nothing_else():
    plain, hard = (briefed(spec_for("patrol", 0, 0, chosen)) for chosen in (["day"], ["night", "fog", "wind", "noise"]))
    assert plain.conditions != hard.conditions
    assert hard.model_copy(update={"id": plain.id, "conditions": plain.conditions}) == plain


def test_seeded_missions_can_be_written_and_read_again(tmp_path):
    write_seeded(out := tmp_path / "all.yaml", count=9)
    assert read_missions(out) == [briefed(spec) for spec in MissionOptions.parse({"missions": 9}).specs()]
    with pytest.raises(InputError, match="--overwrite"):
        write_seeded(out)


def test_the_manuals_example_can_be_flown(tmp_path):
    manual = (ROOT / "docs/writing-missions.md").read_text()
    (path := tmp_path / "mine.yaml").write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    assert [scores_of(written, "expert")["total"] for written in read_missions(path)] == [1]


def test_missions_in_a_users_scene(tmp_path):
    specs = MissionOptions.parse({"scene": write_city(tmp_path / "hamlet.city.json"), "missions": 6}).specs()
    assert [scores_of(spec, "expert")["success"] for spec in specs] == [1] * 6
    (path := tmp_path / "mine.yaml").write_text(
        "id: 1\nworld: {scene: hamlet.city.json}\nstart: {at: [870000, 6618000]}\n"
        "goals: [{skill: search, target: NL.house.2}]"
    )
    assert scores_of(read_missions(path)[0], "expert")["recall"] == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("skill: go_to", "skill: dance", "line 6: goals: .*'dance'"),
        ("at: [60, 0]", "at: [60, 0], within: 3", "line 6: goals.go_to.within: Extra"),
        ("at: [60, 0]", "target: pink locomotive", "line 6: goals: .*neither a prop nor a landmark; try 'pink steam"),
        ("at: [60, 0]", "at: [600, 0]", "line 6: goals: it lies 600 m from the start"),
        ("steps: 14", "steps: -1", "line 4: budget.steps: .*greater"),
        ("at: [0, 0]", "at: [0, 0, -30]", "line 3: start.at: it is not in free air"),
        ("at: [0, 0]", "at: [9000, 0]", "line 3: start.at: it lies outside the world"),
        ("{steps: 14}", "{steps: 14", r"line 5: .*from line 4"),
        ("budget", "id", "line 4: `id` is given twice"),
        ("budget: {steps: 14}", "format: 3", "line 4: format: 3 is newer"),
        ("town: mission-s0-0", "scene: gone.laz", "line 2: world.scene: .*gone.laz: no such file"),
        ("go_to, at: [60, 0]", "avoid", "line 5: goals: doing nothing would meet them"),
        ("id: errand", f"{WRITTEN}---\nid: errand", "line 8: id: another mission is called"),
        ("errand", "!!python/object/apply:print [1]", "line 1: could not determine a constructor"),
    ],
)
def test_a_bad_file_names_its_line(tmp_path, old, new, cause):
    (path := tmp_path / "bad.yaml").write_text(WRITTEN.replace(old, new))
    with pytest.raises(InputError, match=f"bad.yaml, {cause}"):
        read_missions(path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"family": "rivers"}, "choose from search"),
        ({"pilot": "ace"}, "'idle', 'blind' or 'sighted'"),
        ({"mision": 3}, "unknown option"),
        ({"missions": 0}, "missions=0"),
        ({"file": "a.yaml", "seed": 1}, "seed: has no effect"),
        ({"scene": "a.laz", "family": "river"}, "needs a town's river"),
        ({"scene": "a.laz"}, "a.laz: no such file"),
    ],
)
def test_bad_options_are_refused_before_any_flight(options, cause):
    with pytest.raises(PrerequisiteError, match=cause):
        mission(**options)


def test_the_environment_passes_gymnasiums_check_and_pays_the_total():
    env = gymnasium.make("dualcog/Mission-v0", render_mode="rgb_array", missions=9).unwrapped
    with warnings.catch_warnings(action="error"):
        check_env(env)
    env.reset(options={"mission": 1})
    for action in PILOTS["expert"](env.flight):
        observation, reward, ended, ran_out, info = env.step(action)
        if ended or ran_out:
            break
    assert (reward, ended, info["scores"]["success"], observation in env.observation_space) == (1, True, 1, True)


@pytest.fixture
def flying(tmp_path, server, monkeypatch):
    """Fly the written mission with the loopback model, which gives these replies and then the last again."""
    monkeypatch.setenv("LOCAL_API_KEY", "none")
    (path := tmp_path / "errand.yaml").write_text(WRITTEN)

    def fly_with(*replies, model="tiny", options=None, **settings):
        left = [reply if isinstance(reply, Say) else Say(json.dumps(reply)) for reply in replies]
        server.script = lambda body: left.pop(0) if len(left) > 1 else left[0]
        task, folder = mission(file=str(path), **options or {}), str(tmp_path / "logs")
        settings |= {"model_base_url": f"{server.url}/v1", "max_retries": 0}
        (log,) = run_eval(task, model=f"openai-api/local/{model}", log_dir=folder, display="none", **settings)
        return log, {name: metric.value for name, metric in log.results.scores[0].metrics.items()}

    return fly_with


FORWARD, DONE = {"action": "forward", "value": 30, "reason": MARKUP}, {"action": "done"}


def last_text(request):
    return request["messages"][-1]["content"][-1]["text"]


def test_a_model_flies_by_json_and_its_costs_are_counted(flying, server, monkeypatch):
    threads, frame = set(), Flight.frame
    monkeypatch.setattr(Flight, "frame", lambda flight: threads.add(threading.current_thread()) or frame(flight))
    log, metrics = flying(Say("Off we go!"), FORWARD, FORWARD, DONE)
    assert (metrics["success"], metrics["invalid_actions"], metrics["flight_s"]) == (1, 1, 13)
    assert (metrics["model_calls"], metrics["input_tokens"], metrics["output_tokens"]) == (4, 3100, 80)
    assert metrics["bytes_sent"] == pytest.approx(sum(len(json.dumps(body)) for body in server.requests), rel=0.02)
    assert [json.dumps(body).count("data:image/jpeg") for body in server.requests] == [1, 2, 3, 3]
    assert "not a valid action" in last_text(server.requests[1])
    assert "x=60.0, y=0.0, z=25.0. Heading: 90" in last_text(server.requests[3])
    assert "Left: 11 steps and 227 seconds" in last_text(server.requests[3])
    assert threads and threading.main_thread() not in threads
    kept = read_eval_log(log.location, resolve_attachments=True).samples[0].model_dump_json()
    assert ("Left: 14 steps" in kept, "You pilot a drone" in kept, "data:image" in kept) == (True, True, False)


def test_plan_memory_reflection_and_mode_keep_the_context_bounded(flying, server):
    options = {"plan": True, "memory": True, "reflect": True, "mode": "thinking", "frames": 2}
    reply = {"waypoints": [[0, 1], {"x": 0, "y": 50}, "junk"], "action": "right", "value": 10, "reason": "x" * 9000}
    _, metrics = flying(reply, model="Qwen3.5-4B", options=options)
    assert (metrics["steps"], metrics["model_calls"]) == (14, 14 + 1 + 2)
    assert all(body["chat_template_kwargs"] == {"enable_thinking": True} for body in server.requests)
    text = last_text(server.requests[-1])
    assert all(
        part in text for part in ("waypoints: (0, 50)", "180 m away, at heading 0", "Places visited", "reflection")
    )
    assert len(text) < 1500
    assert max(len(body["messages"]) for body in server.requests) == 2


def test_a_failed_request_or_a_limit_ends_a_flight_where_it_is(flying, tmp_path):
    _, metrics = flying(FORWARD, Say("gone", status=400))
    assert (metrics["success"], metrics["progress"], metrics["failed_requests"]) == (0, 0.5, 1)
    _, metrics = flying(FORWARD, model="other", token_limit=600)
    assert (metrics["progress"], metrics["failed_requests"]) == (0.5, 0)
    failed, limited = read_flight_runs([tmp_path / "logs"])[0]
    assert "ended at a failed request" in failed.warnings[0]
    assert "left unfinished" in limited.warnings[0]


def test_a_users_solver_replaces_the_agent(flying, tmp_path):
    @solver
    def straight_on():
        async def solve(state, generate):
            cockpit = cockpit_of(state)
            while not cockpit.is_over:
                view = await cockpit.look()
                await cockpit.act(FORWARD if view.instruments.position[0] < 55 else DONE)
            return state

        return solve

    _, metrics = flying(DONE, solver=straight_on(), epochs=2)
    assert (metrics["success"], "model_calls" in metrics) == (1, False)
    ((found,), _) = read_flight_runs([tmp_path / "logs"])
    assert (len(found.flights), "straight_on" in found.name) == (2, True)


def test_a_log_is_rescored_and_a_changed_one_is_caught_by_flying_it_again(flying, tmp_path, capsys):
    log, metrics = flying(FORWARD, {"action": "photograph"}, DONE, log_format="json")
    capsys.readouterr()  # Inspect's display, if this is the process's first run
    commands.score([tmp_path / "logs"], as_json=True, items=tmp_path / "items.jsonl", refly=True)
    rescored = json.loads(capsys.readouterr().out)["missions"]["metrics"]
    assert all(metrics[name] == found["value"] for name, found in rescored.items() if found)
    assert json.loads((tmp_path / "items.jsonl").read_text())["failures"] == ["stopped early"]
    log = read_eval_log(log.location)
    foreign = log.model_copy(update={"eval": log.eval.model_copy(update={"metadata": {}})})
    write_eval_log(foreign, tmp_path / "logs/another task.eval")
    assert read_flight_runs([tmp_path / "logs"])[1] == []
    flight = log.samples[0].metadata["dualcog_flight"]
    for change, cause in (
        ({"world_digest": "0"}, "no longer the one"),
        ({"format": 3}, "newer"),
        ({"steps": flight["steps"][1:]}, "step 1"),
    ):
        log.samples[0].metadata["dualcog_flight"] = flight | change
        write_eval_log(log)
        with pytest.raises(InputError, match=cause):
            commands.score([tmp_path / "logs"], refly=True)


def test_the_replay_works_in_a_browser_beside_question_scores(flying, tmp_path):
    flying({"action": "down", "value": 30}, {"action": "up", "value": 25}, FORWARD, {"action": "photograph"}, DONE)
    settings = {"task_args": {"pilot": "expert"}, "limit": 1, "display": "none"}
    run_eval("dualcog_tasks/mission", model=None, log_dir=str(tmp_path / "logs"), **settings)
    assert not read_flight_runs([tmp_path / "logs"])[0][1].warnings  # what --limit leaves out is not missing
    replies = {item.id: ideal(item) for item in load_data("sample", ["rel_position"]).items}
    commands.report(
        [tmp_path / "logs", write_predictions(tmp_path / "tiny.jsonl", replies, "tiny")], out=tmp_path / "r.html"
    )
    tables = (tmp_path / "r.tables.md").read_text()
    assert re.search(r"\| tiny \(errand.yaml\) \| tiny \| 0.0 \(.*?\) \| 50.0 \| 100.0 \(.*?\) \| 100.0 ", tables)
    with chromium() as browser, visiting(browser, (tmp_path / "r.html").as_uri()) as tab:
        assert tab.locator("#flight .crash").count() == tab.locator("#flight .photo").count() == 1
        before = tab.get_attribute("#flight .frame img", "src"), tab.get_attribute("#flight .drone", "transform")
        tab.fill("#flight input", "3")
        assert before[0] != tab.get_attribute("#flight .frame img", "src")
        assert before[1] != tab.get_attribute("#flight .drone", "transform")
        assert tab.inner_text("#flight li[aria-current]") == f"forward 30 {MARKUP}"
        tab.select_option("#flight-filters [name=outcome]", "success")
        assert "pilot=expert: search-s0-0" in tab.inner_text("#flight header")
        assert (tab.title(), tab.locator("#cards article").count() > 0) == ("UAV-DualCog report", True)
