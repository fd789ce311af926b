"""How a drone moves, and how a reply becomes an action."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualcog_sim.camera import Camera
from dualcog_sim.obstacles import clearances_m
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import Points
from dualcog_sim.worlds.props import prop_mesh
from dualcog_tasks.missions.actions import Action, parse_action
from dualcog_tasks.missions.arena import Arena
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.record import Record
from tests.support.missions import flight_of, flown, harbour
from tests.support.worlds import ship_scene

pytestmark = pytest.mark.xdist_group("flying")


@pytest.mark.parametrize(
    ("script", "position", "heading", "seconds"),
    [
        ("forward 10", (10, 0, 20), 90, 2),
        ("backward 5", (-5, 0, 20), 90, 1),
        ("left 10", (0, 10, 20), 90, 2),
        ("right 10", (0, -10, 20), 90, 2),
        ("up 5, down 10", (0, 0, 15), 90, 6),
        ("turn_left 90, forward 10", (0, 10, 20), 0, 5),
        ("turn_right 180, turn_right 90, hover 2, tilt -20, photograph", (0, 0, 20), 0, 14),
    ],
)
def test_moves_and_their_times(script, position, heading, seconds):
    flown(flight := flight_of(), script)
    now = flight.instruments()
    assert (now.position, now.heading_deg, flight.record.time_s) == (position, heading, seconds)


def test_a_thin_wall_stops_the_drone_and_a_bridge_does_not():
    flight = flight_of(at=(0, 80, 20), heading_deg=0)
    numbers = flown(flight, "forward 18.5, forward 30, backward 10").numbers
    assert [(step.near_miss, step.collided) for step in flight.record.steps[:2]] == [(True, False), (False, True)]
    assert 99.25 <= flight.record.steps[1].pose[1] <= 99.5
    assert numbers["collisions"] == 1
    under = flown(flight := flight_of(at=(0, -85, 6), heading_deg=180), "forward 30").numbers
    assert (flight.pose[1], under["collisions"], under["near_misses"]) == (-115, 0, 0)


def test_clearance_is_to_faces_edges_corners_and_points():
    path = np.array([(0, 0, 7.5), (-4, 0, 7), (-4, 4.1, 7), (0, 50, 30)], float)
    assert clearances_m(harbour().renderer, path, 4) == pytest.approx([1.5, 2**0.5, 3**0.5, 4], abs=0.01)
    tree = Points(np.array([[0.0, 50, 28]]), np.zeros((1, 3), np.uint8), np.zeros(1, np.int32), 1.0)
    scene = ship_scene()
    assert clearances_m(Renderer(type(scene)("tree", scene.mesh, points=tree)), path, 4)[3] == pytest.approx(1.5)


def test_a_balloon_hits_only_if_it_is_there_at_the_time():
    balloon = {"name": "b", "shape": "balloon", "at": (-40, -20, 15), "route": [(-40, 60, 15)], "speed_mps": 5}
    assert flown(flight_of(props=[balloon]), "forward 30").numbers["collisions"] == 1
    assert flown(flight_of(props=[balloon]), "hover 4, forward 30").numbers["collisions"] == 0
    flight = flight_of(props=[balloon], tilt_deg=0)
    reds = [int(flight.frame()[240, 320, 0]) - int(flight.frame()[240, 320, 2])]
    flown(flight, "hover 4")
    assert reds[0] < 0 < 80 < int(flight.frame()[240, 320, 0]) - int(flight.frame()[240, 320, 2])


def test_props_are_drawn_as_if_they_were_in_the_scene_and_leave_it_as_it_was():
    scene, prop = ship_scene(), prop_mesh("truck", "yellow").placed((-6, 1, 0), 30).named(7)
    camera, bare = Camera.aimed(np.array([-14.0, -9, 12]), (0, 0, 0), (160, 120)), harbour().renderer
    baked = Renderer(ship_scene(prop)).render(camera)
    staged = bare.with_props(prop).render(camera)
    assert (staged.instance_ids == baked.instance_ids).all()
    assert set(np.unique(staged.instance_ids)) == {0, scene.things[0].instance_id, 7}
    assert 7 not in bare.instance_ids(camera)


def test_wind_moves_the_drone_and_noise_only_its_readings():
    flown(windy := flight_of(conditions={"wind_mps": (0, 0.5)}), "forward 10, hover 4")
    assert windy.instruments().position == (10, 3, 20)
    flown(noisy := flight_of(conditions={"noise_m": 2}), "forward 10")
    assert noisy.pose[:3] == (-50, 0, 20)
    assert noisy.instruments() == noisy.instruments()
    assert 0 < np.linalg.norm(np.subtract(noisy.instruments().position, (10, 0, 20))) < 10


def test_night_is_darker_and_fog_hides_the_distance():
    day, night, fog = (
        flight_of(tilt_deg=-10, conditions=weather).frame()[..., :3].astype(float)
        for weather in ({}, {"night": True}, {"visibility_m": 20})
    )
    assert night.mean() < 0.6 * day.mean()
    assert fog[:300].std((0, 1)).mean() < 0.4 * day[:300].std((0, 1)).mean()


@dataclass(frozen=True)
class FlatBackend:
    """Fills each picture with one colour, whose channels are the camera's height, the fog and the props' position."""

    visibility_m: float = 0
    props_y: float = 0

    def colours(self, camera):
        colour = np.rint([camera.position[2], self.visibility_m, self.props_y, 255])
        return np.full((camera.height, camera.width, 4), colour, np.uint8)

    def under(self, sky):
        return replace(self, visibility_m=sky.visibility_m)

    def with_props(self, props):
        return replace(self, props_y=(props.triangles[..., 1].min() + props.triangles[..., 1].max()) / 2)


def test_another_back_end_gives_the_pictures_and_changes_no_score():
    balloon = {"name": "b", "shape": "balloon", "at": (40, 10, 15), "route": [(40, 80, 15)], "speed_mps": 2}
    usual = flight_of({"skill": "search", "target": "ship"}, props=[balloon], conditions={"visibility_m": 70})
    flight = Flight(usual.mission, Arena(harbour().scene, harbour().landmarks, backend=FlatBackend()))
    assert (flight.frame() == (20, 70, 10, 255)).all()
    script = "up 5, forward 30, forward 30, photograph, done"
    assert (score := flown(flight, script)) == flown(usual, script)
    assert (score.numbers["success"], flight.record) == (1, usual.record)
    assert (flight.frame() == (25, 70, 10 + 2 * 16, 255)).all()


def test_budgets_end_a_flight_and_an_invalid_action_costs_a_step():
    flight = flight_of(budget={"steps": 2})
    flight.act("Let me think.")
    assert (flight.instruments().steps_left, flight.record.time_s) == (1, 1)
    assert "not a valid action: no JSON object" in flight.instruments().feedback
    assert flown(flight, "hover 1").failures[-1] == "out of budget"
    with pytest.raises(RuntimeError, match="out of steps"):
        flight.act(Action("done"))
    flown(flight := flight_of(budget={"seconds": 3}), "forward 30")
    assert (flight.record.ending, flight.pose[0]) == ("out of time", -45)
    flown(flight := flight_of(budget={"seconds": 1}), "photograph")
    assert flight.record.steps[0].photo is None
    flown(flight := flight_of(budget={"seconds": 5}), "land")
    assert flight.record.ending == "out of time"


def test_a_record_comes_back_whole():
    flown(flight := flight_of(), "forward 30, forward 30, photograph, sing, land")
    assert Record.from_json(flight.record.to_json()) == flight.record


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ('{"reason": "go", "action": "forward", "value": 12}', Action("forward", 12)),
        ('```json\n{"Action": "Turn Left", "degrees": "45 degrees"}\n```', Action("turn_left", 45)),
        ("{'action': 'move_up', 'value': 3,}", Action("up", 3)),
        ('<think>{"action": "land"}</think>{"action": "done"}', Action("done")),
        ('Not {"action": "land"} but {"action": "tilt", "value": 0}', Action("tilt", 0)),
        ('{"reason": "a {brace}", "action": "report", "value": 0}', Action("report", 0)),
        ('<think>{"action": "land"}', None),
        ('{"action": "forward", "value": 2', None),
        ('{"action": "forward"}', None),
        ('{"action": "forward", "value": -5}', None),
        ('{"action": "forward", "value": 31}', None),
        ('{"action": "forward", "value": true}', None),
        ('{"action": "forward", "value": NaN}', None),
        ('{"action": "report", "value": 2.5}', None),
        ('{"reason": "<one sentence>", "action": "<name>", "value": <number>}', None),
        ('{"action": ["done"]}', None),
        pytest.param('{"action":' * 50_000, None, id="nested"),
    ],
)
def test_replies_are_read_or_explained(reply, action):
    choice = parse_action(reply, "full")
    assert (choice.action, bool(choice.error)) == (action, action is None)
    assert len(choice.error) < 250


def test_the_basic_controls_are_fixed():
    assert parse_action('{"action": "forward"}', "basic").action == Action("forward", 10)
    assert "always 10" in parse_action('{"action": "forward", "value": 30}', "basic").error
    assert "choose from forward, turn_left, up" in parse_action('{"action": "turn_right"}', "basic").error


@given(st.lists(st.sampled_from(['{"action":', '"up"', '"value":', "1e999", "9" * 5000, "}", "[", ",", "\ud800", '"'])))
def test_no_reply_raises(parts):
    choice = parse_action("".join(parts), "full")
    assert (choice.action is None) == bool(choice.error)
    assert "\ud800" not in choice.error + choice.reason
