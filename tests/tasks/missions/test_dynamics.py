"""Latency, inertia, energy and conditions that change in flight, on paths that can be worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dualcog_tasks.errors import InputError
from dualcog_tasks.missions import prompts, reflying
from dualcog_tasks.missions.actions import Action
from dualcog_tasks.missions.power import HOVER_W
from dualcog_tasks.missions.record import Record, camera_at
from tests.support.missions import flight_of, flown, harbour, marker


def told(flight):
    return prompts.situation(flight.instruments(), flight.record.steps, prompts.AgentMemory())


def test_a_flight_without_the_new_options_is_stored_as_format_1():
    flown(flight := flight_of(), "forward 30, done")
    stored = flight.record.to_json()
    assert stored["format"] == 1
    assert not {"mates", "drone"} & stored.keys()
    assert not {"latency", "dynamics", "events", "team"} & stored["mission"].keys()
    assert not {"waited_s", "via", "lean", "energy_wh"} & stored["steps"][0].keys()


def test_the_wind_goes_on_while_the_drone_holds_for_a_decision():
    flight = flight_of(latency=2, conditions={"wind_mps": (0, 1)})
    step = flight.act(Action("forward", 10))
    assert (step.time_s, step.waited_s, step.pose[:2]) == (4, 2, (-50, 4))
    assert flight.record.pose_at(2)[:2] == pytest.approx((-60, 2))
    assert "Each decision takes 2 s" in prompts.system_prompt(flight.mission)


def test_a_decision_that_outlasts_the_budget_is_never_flown():
    flight = flight_of(latency=8, budget={"seconds": 5})
    step = flight.act(Action("photograph"))
    assert (step.time_s, step.photo, flight.record.ending) == (5, None, "out of time")


def test_measured_latencies_are_flown_again_exactly(monkeypatch):
    monkeypatch.setattr(reflying, "arena_for", lambda _: harbour())
    flight = flight_of(latency="measured", dynamics="inertia", conditions={"wind_mps": (0.5, 0)})
    for latency_s, action in ((0.4, Action("forward", 20, brake=False)), (1.7, Action("left", 5)), (0, Action("done"))):
        flight.act(action, latency_s)
    reflying.check_record(record := Record.from_json(flight.record.to_json()))
    record.steps[1] = replace(record.steps[1], waited_s=0.1)
    with pytest.raises(InputError, match=r"step 2 .* does not lead where"):
        reflying.check_record(record)


def test_inertia_takes_the_time_that_its_limits_give():
    """A move at full speed loses v/a + a/j to speeding up and braking."""
    step = flight_of(dynamics="inertia").act(Action("forward", 30))
    assert step.time_s == pytest.approx(30 / 5 + 5 / 3 + 3 / 8, abs=0.002)
    assert step.pose[0] == pytest.approx(-30, abs=0.7)


def test_a_drone_that_does_not_brake_leans_and_overshoots():
    flight = flight_of(dynamics="inertia", tilt_deg=0)
    step = flight.act('{"action": "forward", "value": 20, "brake": false}')
    assert flight.instruments().speed_mps == 5
    assert camera_at(step.pose, lean=step.lean).pitch_deg < -5
    assert flight.act(Action("hover", 3)).pose[0] - step.pose[0] == pytest.approx(5.1, abs=0.7)
    assert camera_at(step.pose, lean=(0, 10)).roll_deg == pytest.approx(10)


@pytest.mark.parametrize(("tilt_deg", "lean"), [(-35, (12, -7)), (-90, (3, 4)), (-90, (-5, 0)), (20, (-15, 9))])
def test_a_leaning_camera_is_turned_as_scipy_turns_it(tilt_deg, lean):
    camera = camera_at((0, 0, 0, 130, tilt_deg), lean=lean)
    turned = Rotation.from_euler("ZYX", (camera.yaw_deg, -camera.pitch_deg, camera.roll_deg), degrees=True)
    wanted = Rotation.from_euler("ZYX", (130, *lean), degrees=True) * Rotation.from_euler("Y", -tilt_deg, degrees=True)
    assert turned.approx_equal(wanted, atol=0.01, degrees=True)


def test_hovering_drains_the_rotors_and_the_computer():
    bare, laden = (flown(flight_of(dynamics="inertia", computer_w=watts), "hover 10") for watts in (0, 36))
    assert bare.numbers["energy_wh"] == pytest.approx(HOVER_W / 360, rel=0.01)
    assert laden.numbers["energy_wh"] - bare.numbers["energy_wh"] == pytest.approx(0.1, abs=1e-4)
    assert "energy_wh" not in flown(flight_of(), "hover 10").numbers


def test_an_empty_battery_ends_the_flight():
    flight = flight_of(dynamics="inertia", battery_wh=HOVER_W / 240)  # for 15 s
    flight.act(Action("hover", 10))
    assert "Battery: 33." in told(flight)
    score = flown(flight, "hover 10")
    assert (flight.record.ending, score.failures) == ("out of battery", ("out of battery",))
    assert flight.record.time_s == pytest.approx(15, abs=0.2)


@pytest.mark.parametrize("event", [{"kind": "fog", "visibility_m": 10, "over_s": 1}, {"kind": "dusk"}])
def test_fog_and_dusk_change_the_picture_when_they_come(event):
    flight = flight_of(events=[event | {"after_s": 5}], tilt_deg=-20)
    first = flight.frame().astype(int)
    flight.act(Action("hover", 4))
    assert np.array_equal(flight.frame(), first)
    flight.act(Action("hover", 4))
    assert np.abs(flight.frame() - first).mean() > 5


def test_a_wind_turns_evenly():
    flight = flight_of(
        conditions={"wind_mps": (1, 0)}, events=[{"kind": "wind", "after_s": 2, "over_s": 4, "wind_mps": (0, 1)}]
    )
    assert flight.act(Action("hover", 10)).pose[:2] == pytest.approx((-56, 6))


def test_a_lost_position_keeps_its_last_reading():
    flight = flight_of(events=[{"kind": "position_loss", "after_s": 2, "seconds": 5}])
    flight.act(Action("forward", 20))
    assert flight.instruments().position[0] == pytest.approx(10)
    assert "position is lost" in told(flight)
    flight.act(Action("forward", 20))
    assert flight.instruments().position[0] == pytest.approx(40)


def test_a_late_zone_is_announced_and_leaves_time_to_get_out():
    late = {"events": [{"kind": "no_fly", "after_s": 3, "at": (-60, 0), "radius_m": 10}]}
    flight = flight_of(**late)
    assert "Do not fly" not in told(flight) + prompts.system_prompt(flight.mission)
    flight.act(Action("hover", 5))
    assert "Do not fly within 10 m of x=0, y=0, from 8 seconds" in told(flight)
    assert flown(flight, "forward 20, hover 10").numbers["geofence_violations"] == 0
    assert flown(flight_of(**late), "hover 10, hover 10").numbers["geofence_violations"] == 1


def test_a_wrong_number_is_not_put_down_to_the_budget():
    count = {"skill": "count", "targets": ["a"], "what": "markers"}
    score = flown(flight_of(count, props=[marker("a", -60, 0)], budget={"steps": 2}), "report 4, hover 1")
    assert score.failures[0] == "reported the wrong number"
    assert "out of budget" not in score.failures


def test_a_report_from_before_a_change_of_orders_names_no_failure():
    count = {"skill": "count", "targets": ["a"], "what": "markers"}
    more = {"props": [marker("a", -60, 0)], "change": {"after_s": 3, "goals": [count]}, "budget": {"steps": 4}}
    assert flown(flight_of(**more), "report 4, hover 5, hover 1, hover 1").failures == ("out of budget",)
    assert flown(flight_of(**more), "report 1, hover 5, report 4, done").failures[0] == "reported the wrong number"


def test_an_avoid_goal_can_name_many_things():
    goals = {"skill": "go_to", "at": (-30, 0)}, {"skill": "avoid", "targets": ["a", "b"], "what": "them", "within_m": 8}
    for aside_m, is_kept in ((9, True), (7, False)):
        score = flown(flight_of(*goals, props=[marker("a", -50, 20), marker("b", -45, aside_m)]), "forward 30, done")
        assert (score.numbers["success"], "came too near" in score.failures) == (is_kept, not is_kept)
