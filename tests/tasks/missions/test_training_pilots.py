"""The environments, saved flights, exported flights, plans and other worlds."""

import json

import datasets
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test
from typer.testing import CliRunner

from dualcog_sim.errors import SceneError
from dualcog_tasks.analysis.flights.runs import read_flight_runs
from dualcog_tasks.cli import app
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions import prompts, simulators
from dualcog_tasks.missions.actions import parse_action
from dualcog_tasks.missions.arena import arena_for
from dualcog_tasks.missions.briefing import brief
from dualcog_tasks.missions.env import MissionEnv
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.ground_station import plan_of
from dualcog_tasks.missions.mission import Mission, World
from dualcog_tasks.missions.pilots.expert import expert
from dualcog_tasks.missions.team_env import parallel_env
from tests.sim.test_splats import write_yard
from tests.support.airsim import StandIn
from tests.support.missions import flight_of, flown, harbour, marker


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def test_the_team_environment_passes_pettingzoos_test():
    env = parallel_env(drones=3, missions=1, control="peers", reward="dense")
    parallel_api_test(env, num_cycles=30)
    observations, _ = env.reset(seed=0)
    assert all(env.observation_space(agent).contains(seen) for agent, seen in observations.items())
    observations, *_ = env.step({f"drone_{n}": {"action": "hover", "value": n} for n in (1, 2, 3)})
    assert [seen["ready"] for seen in observations.values()] == [1, 0, 0]
    with pytest.raises(ValueError, match="drone_1 is ready"):
        env.step({})


def test_an_environment_tells_what_a_model_is_told():
    env = MissionEnv(family="patrol", missions=1, conditions="no_fly")
    env.reset()
    seen, mission = env.step("no idea")[0], env.flight.mission
    assert env.observation_space.contains(seen)
    assert seen["rules"] in prompts.system_prompt(mission)
    assert seen["feedback"].startswith("That was not a valid action")
    assert seen["limits"].tolist() == [70, 250, 0, 0]
    assert seen["no_fly"][0] == pytest.approx([*(mission.no_fly[0].at - mission.origin[:2]), 12])


def test_dense_rewards_add_up_and_a_saved_flight_is_scored_reported_and_planned(tmp_path):
    env, rewards = MissionEnv(family="patrol", missions=1, conditions="day", reward="dense"), []
    env.reset()
    pilot = expert(env.flight)
    while not env.flight.is_over:
        rewards.append(env.step(next(pilot))[1])
    assert sum(rewards) == pytest.approx(1)
    assert max(rewards) < 0.5
    path = env.save(tmp_path / "flights", "mine")
    scored = json.loads(run("score", path.parent, "--json", "--refly"))
    assert (scored["model"], scored["missions"]["metrics"]["success"]["value"]) == ("mine", 1)
    run("report", path.parent, "--out", tmp_path / "report.html")
    assert "patrol-s0-0-day" in (tmp_path / "report.html").read_text()
    assert "| pilot=blind | 100" in (tmp_path / "report.tables.md").read_text()
    run("plan", path, "--home", "47.4,8.5", "--out", tmp_path / "my.plan")
    assert json.loads((tmp_path / "my.plan").read_text())["mission"]["plannedHomePosition"] == [47.4, 8.5, 0]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 2}))
    with pytest.raises(InputError, match="newer than this dualcog"):
        read_flight_runs([path])


def test_a_plan_has_the_route_in_degrees():
    flown(
        flight := flight_of(no_fly=[{"at": (-60, 50), "radius_m": 9}]),
        "forward 30, tilt -45, photograph, left 20, land",
    )
    plan = plan_of(flight.record, 60, 10)
    items = plan["mission"]["items"]
    assert [item["command"] for item in items] == [22, 205, 16, 205, 2000, 16, 21]
    # At 60 degrees north, a degree is 111,412 m of latitude and 55,800 m of longitude.
    assert items[5]["params"][3:] == pytest.approx([90, 60 + 20 / 111_412, 10 + 30 / 55_800, 20], abs=1e-7)
    assert [(one["inclusion"], one["circle"]["radius"]) for one in plan["geoFence"]["circles"]] == [
        (True, 250),
        (False, 9),
    ]


def test_the_experts_flights_are_exported_from_towns_of_their_own(tmp_path):
    run("export", "--missions", 1, "-T", "family=land", "-T", "frames=2", "--out", tmp_path / "sft")
    rows = datasets.load_dataset(str(tmp_path / "sft"), "sft", split="train")
    assert set(rows["scene"]) == {"training-s0-0"}
    assert [len(rows[n]["images"]) for n in range(3)] == [1, 2, 2]
    assert rows[0]["prompt"][1]["content"][-1]["text"].endswith(prompts.ACTION_REQUEST)
    assert parse_action(rows[-1]["completion"][0]["content"][0]["text"], "full").action.name == "land"


def test_a_drone_sees_and_hits_a_splat(tmp_path):
    write_yard(tmp_path / "yard.ply", step_m=0.25)
    arena = arena_for(world := World(scene=str(tmp_path / "yard.ply"), unit_m=1, up="z"))
    red = min(arena.landmarks, key=lambda thing: thing.box.center[0])
    x, y, z = red.box.center
    start, goal = {"at": (x, y - 8, z), "tilt_deg": 0}, {"skill": "go_to", "at": (x, y + 9)}
    flight = Flight(brief(Mission(id="yard", world=world, start=start, goals=[goal]), arena), arena)
    middle = flight.frame()[240, 320].astype(int)
    assert middle[0] > 2 * max(middle[1:3])
    step = flight.act('{"action": "forward", "value": 16}')
    assert step.collided
    assert step.pose[1] == pytest.approx(y - 1.5, abs=0.6)


def test_a_simulator_draws_the_flight_with_the_props_added(monkeypatch):
    monkeypatch.setattr(simulators, "arena_for", lambda _: harbour())
    own = flight_of(props=[marker("a", -60, 0)])
    with StandIn(harbour().renderer.at("dusk")) as simulator:
        arena = simulators.arena_with(own.mission.world, simulator.address)
        theirs, ours = Flight(own.mission, arena).frame().astype(int), own.frame()
        with pytest.raises(SceneError, match="its own light"):
            Flight(flight_of(conditions={"night": True}).mission, arena).frame()
    assert np.abs(theirs - ours)[235:245, 315:325].max() <= 2
    assert np.abs(theirs - ours)[:100].mean() > 5
