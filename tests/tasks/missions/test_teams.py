"""Teams of drones: their flight, their scores, their pilots and the `team_mission` task."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from inspect_ai import eval as run_eval
from inspect_ai.model import ModelOutput, ModelUsage, get_model

from dualcog_tasks.analysis.flights.runs import read_flight_runs
from dualcog_tasks.analysis.report.replay import replay_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.inspect.registry import team_mission
from dualcog_tasks.missions.actions import Action, parse_orders
from dualcog_tasks.missions.arena import arena_for
from dualcog_tasks.missions.families import TEAM_FAMILIES, VARIANTS
from dualcog_tasks.missions.files import chosen_missions, read_missions
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.generation import briefed
from dualcog_tasks.missions.options import MissionOptions, TeamOptions
from dualcog_tasks.missions.pilots.reference import fly, new_flight
from dualcog_tasks.missions.record import FLIGHT_KEY, Record
from dualcog_tasks.missions.reflying import check_record
from dualcog_tasks.missions.scoring.scores import score_flight
from dualcog_tasks.missions.specs import spec_for
from tests.support.missions import flight_of, marker

BOTH = {"skill": "photograph", "targets": ["a", "b"], "what": "the markers"}
MARKERS = [marker("a", -40, 0), marker("b", -30, 30)]


def team_of(*goals, mate=(-60, 30, 20), heading=90, tilt=-90, radio=None, **more):
    team = {"starts": [{"at": mate, "heading_deg": heading, "tilt_deg": tilt}], **(radio or {})}
    return flight_of(*goals, team=team, **more)


def flown(flight, *scripts):
    """Each drone flies its script, such as "forward 30", and then says done."""
    left = [[words.split() for words in script.split(",") if words] for script in scripts]
    while due := flight.due:
        name, *value = left[due[0].drone].pop(0) if left[due[0].drone] else ["done"]
        due[0].act(Action(name, *map(float, value)))
    return score_flight(flight.record)


def test_drones_fly_at_the_same_time_and_pool_their_finds():
    numbers = flown(team_of(BOTH, props=MARKERS), "forward 20, photograph", "forward 30, photograph, hover 5").numbers
    assert [numbers[name] for name in ("success", "makespan_s", "flight_s", "path_m", "steps")] == [1, 8, 13, 50, 7]
    half = flown(team_of(BOTH, props=MARKERS), "forward 20, photograph", "").numbers
    assert (half["progress"], half["makespan_s"]) == (0.5, None)


def test_a_drone_cannot_act_ahead_of_the_others():
    (flight := team_of()).act(Action("hover", 5))
    with pytest.raises(RuntimeError, match="still flying"):
        flight.act(Action("hover", 5))


@pytest.mark.parametrize(("aside_m", "collisions", "too_near"), [(0, 2, 2), (3, 0, 2), (6, 0, 0)])
def test_drones_that_meet_within_a_step_collide(aside_m, collisions, too_near):
    flight = team_of({"skill": "go_to", "at": (-30, 0)}, {"skill": "avoid"}, mate=(-30, aside_m, 20), heading=270)
    numbers = flown(flight, "forward 30", "forward 30").numbers
    assert (numbers["collisions"], numbers["separation_violations"]) == (collisions, too_near)
    assert numbers["success"] == (not collisions)


def test_crossing_a_path_later_is_duplicated_work_and_no_violation():
    same = flown(team_of(mate=(-70, 0, 20)), "forward 30, forward 30, forward 30", "forward 30, forward 30, forward 30")
    apart = flown(team_of(), "forward 30, forward 30", "forward 30, forward 30")
    assert same.numbers["duplicated_work"] == pytest.approx(0.46, abs=0.03)
    assert (same.numbers["separation_violations"], apart.numbers["duplicated_work"]) == (0, 0)


def test_drones_see_one_another():
    ahead, behind = (team_of(mate=(x, 0, 20), tilt_deg=0).frame() for x in (-54, -66))
    assert np.array_equal(behind, flight_of(tilt_deg=0).frame())
    assert (ahead != behind).any(2).sum() > 200


@pytest.mark.parametrize(
    ("radio", "is_heard"), [({"loss": 0}, True), ({"loss": 1}, False), ({"loss": 0, "radio_m": 29}, False)]
)
def test_a_message_has_a_range_and_can_be_lost(radio, is_heard):
    first, second = team_of(radio={"control": "peers"} | radio).team
    first.act({"action": "hover", "value": 2, "message": "I take the north"})
    assert second.instruments().messages == ()  # both decide at the same moment
    second.act(Action("hover", 1))
    assert second.instruments().messages == ("drone 1, 1 s ago: I take the north",) * is_heard


def test_a_drone_fails_in_mid_action_and_the_others_are_told():
    first, second = team_of(events=[{"kind": "failure", "after_s": 3, "drone": 1}]).team
    assert (first.act(Action("forward", 30)).pose[0], first.record.ending) == (-45, "failed")
    second.act(Action("hover", 2))
    assert second.instruments().notices == ()
    second.act(Action("hover", 2))
    assert "Drone 1 has failed" in second.instruments().notices[0]


@pytest.mark.parametrize(("second", "success"), [("photograph", 1), ("hover 4, photograph", 0), ("", 0)])
def test_two_sides_must_be_photographed_together(second, success):
    goal = {"skill": "two_sides", "target": "ship", "sides": ["west", "east"]}
    flight = team_of(goal, at=(-18, 0, 12), tilt_deg=-30, mate=(18, 0, 12), heading=270, tilt=-30)
    assert flown(flight, "photograph", second).numbers["success"] == success


def test_orders_are_read_by_the_drones_number():
    reply = '[{"drone": "Drone 3", "action": "up", "value": 5}, {"drone": 1, "action": "done"}, {"action": "land"}]'
    orders = parse_orders(reply, [0, 1, 2], "full")
    assert [order.action for order in orders.values()] == [Action("done"), None, Action("up", 5)]
    assert '"drone": 2' in orders[1].error
    assert parse_orders('{"action": "land"}', [4], "full")[4].action == Action("land")


@pytest.mark.parametrize("family", [*TEAM_FAMILIES, *VARIANTS])
def test_the_expert_flies_what_the_blind_pilot_cannot(family):
    conditions = ["failure"] if family in TEAM_FAMILIES else ["wind_turn", "position_loss"]
    mission = briefed(spec_for(family, 0, 0, conditions, drones=3 if family in TEAM_FAMILIES else 1))
    assert mission.events
    fly(flight := new_flight(mission, arena := arena_for(mission.world)), "expert")
    numbers = score_flight(flight.record).numbers
    assert numbers["success"] == 1
    assert (
        (numbers.get("speed_up") or 0) > 1 if family in ("area_search", "inspections") else not numbers.get("speed_up")
    )
    check_record(Record.from_json(json.loads(json.dumps(flight.record.to_json()))))
    fly(blind := Flight(mission, arena), "blind")
    assert score_flight(blind.record).numbers["success"] == 0


@pytest.mark.parametrize(
    ("pilot", "family", "number"), [("blind", "patrol", 0), ("sighted", "search", 0), ("sighted", "land", 1)]
)
def test_the_pilots_without_ground_truth_can_succeed(pilot, family, number):
    mission = briefed(spec_for(family, 0, number, ["day"]))
    fly(flight := Flight(mission, arena_for(mission.world)), pilot)
    assert score_flight(flight.record).numbers["success"] == 1


@pytest.mark.parametrize(
    ("kind", "given", "cause"),
    [
        (TeamOptions, {"drones": 9}, "drones=9"),
        (TeamOptions, {"drones": 1, "family": "two_sides"}, "takes 2 drones"),
        (TeamOptions, {"loss": 0.5}, "control=peers"),
        (TeamOptions, {"family": "river"}, "choose from area_search"),
        (MissionOptions, {"battery_wh": 5}, "dynamics=inertia"),
        (MissionOptions, {"latency": -1}, "latency=-1"),
        (MissionOptions, {"latency": "measured", "pilot": "expert"}, "calls no model"),
        (MissionOptions, {"conditions": "failure"}, "unknown value"),
        (MissionOptions, {"simulator": "airsim://127.0.0.1:1"}, "its scan"),
    ],
)
def test_bad_options_are_refused(kind, given, cause):
    with pytest.raises(InputError, match=cause):
        kind.parse(given)


TEAM_FILE = """\
id: pair
world: {town: mission-s0-0}
budget: {steps: 2}
start: {at: [0, 0, 60]}
goals: [{skill: go_to, at: [0, 20]}]
team:
  starts:
    - {at: [20, 0, 60]}
"""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEAM_FILE.replace("[20, 0", "[2, 0"), "line 8.* within 5 m of drone 1"),
        (TEAM_FILE + "  loss: 2\n", "line 9"),
        (TEAM_FILE + "events: [{kind: failure, after_s: 3, drone: 3}]", "line 9.* only 2 drone"),
        (TEAM_FILE.partition("team:")[0], "fly it as `mission`"),
    ],
)
def test_a_bad_team_file_is_refused_with_its_line(tmp_path, text, cause):
    (path := tmp_path / "team.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_missions(path, of_teams=True)


def test_the_manuals_team_can_be_flown(tmp_path):
    manual = (Path(__file__).parents[3] / "docs" / "teams.md").read_text()
    (path := tmp_path / "team.yaml").write_text(re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    (mission,) = chosen_missions(TeamOptions.parse({"file": path, "dynamics": "inertia", "battery_wh": 5}))
    fly(flight := Flight(mission, arena_for(mission.world)), "expert")
    assert (score_flight(flight.record).numbers["success"], flight.record.mates[0].ending) == (1, "failed")
    with pytest.raises(InputError, match="a battery has no effect"):
        chosen_missions(TeamOptions.parse({"file": path, "battery_wh": 5}))


def flown_by(tmp_path, answer, **options):
    (path := tmp_path / "team.yaml").write_text(TEAM_FILE)

    def output(messages, *_):
        found = ModelOutput.from_content("mockllm/model", answer("\n".join(message.text for message in messages)))
        return found.model_copy(update={"usage": ModelUsage(input_tokens=900)})

    model = get_model("mockllm/model", custom_outputs=output)
    (log,) = run_eval(team_mission(file=str(path), **options), model, log_dir=str(tmp_path / "logs"), display="none")
    return log, Record.from_json(log.samples[0].metadata[FLIGHT_KEY])


def test_one_call_commands_all_drones_that_wait(tmp_path):
    def answer(text):
        waiting = re.search(r'with its "drone": ([\d, ]+)', text)[1].split(",")
        return json.dumps([{"drone": int(n), "action": "forward", "value": 10 * int(n)} for n in waiting])

    log, record = flown_by(tmp_path, answer, latency="measured")
    assert [one.steps[-1].pose[1] for one in record.team] == [20, 40]
    assert len(record.calls) == 3
    assert [one.steps[0].waited_s for one in record.team] == [record.calls[0].seconds] * 2
    assert {"makespan_s", "messages", "separation_violations"} <= log.results.scores[0].metrics.keys()
    (run,), _ = read_flight_runs([tmp_path / "logs"], refly=True)
    replay = json.loads(replay_data([run], 2_000_000, []))
    assert [step["drone"] for step in replay["flights"][0]["steps"]].count(1) == 3
    assert "You command every drone" in replay["prompts"][0][2]


def test_one_peers_failed_request_does_not_lose_the_others_flight(tmp_path):
    heard = []

    def answer(text):
        heard.append("Message from drone 2" in text)
        if "You pilot drone 2" in text and "Your last actions" in text:
            raise ValueError("the server is gone")
        is_first = "You pilot drone 1" in text
        return json.dumps({"action": "forward", "value": 10 if is_first else 5, "message": "hello"})

    log, record = flown_by(tmp_path, answer, control="peers", loss=0)
    assert [(len(one.steps), one.ending) for one in record.team] == [(2, "out of steps"), (1, "")]
    assert "the server is gone" in record.mates[0].error
    assert heard == [False, False, False, True]
    assert log.results.scores[0].metrics["success"].value == 1
    (run,), _ = read_flight_runs([tmp_path / "logs"], refly=True)
    assert "ended at a failed request" in " ".join(run.warnings)
