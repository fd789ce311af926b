"""Cameras with roll and with their own intrinsics, checked against what geometry says they must see."""

import json
from dataclasses import replace

import numpy as np
import pytest
from pydantic import TypeAdapter

from dualcog_sim.camera import Camera, Intrinsics
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import Points, Surface
from dualcog_sim.worlds.shapes import Paint
from tests.support.worlds import block, ship_scene

AHEAD = Camera((0, 0, 0), 0, 0, 200, 100, 90)  # its focal length is 100 pixels, and +y is to its left
LENS = Intrinsics(fx=200, fy=300, cx=70, cy=60)


@pytest.fixture(scope="module")
def renderer():
    """The ship, before a wall of windows whose pattern runs upwards as well as sideways."""
    return Renderer(ship_scene(block((-12, -10), (-15, 15), (0, 14), Paint((200, 180, 150), Surface.WINDOWS))))


@pytest.mark.parametrize(
    ("changes", "pixel"),
    [
        ({}, (120, 40)),
        ({"roll_deg": 90}, (90, 30)),  # with its right side down, what is to the right shows at the top
        ({"roll_deg": 180}, (80, 60)),
        ({"intrinsics": LENS}, (110, 30)),
        ({"intrinsics": LENS, "roll_deg": 90}, (50, 0)),
    ],
)
def test_where_a_point_two_metres_right_and_one_up_is_seen(changes, pixel):
    camera, point = replace(AHEAD, **changes), np.array([10, -2, 1])
    seen, depth = camera.project(point)
    assert (*seen, depth) == pytest.approx((*pixel, 10), abs=1e-9)
    assert camera.enlarged(3).project(point)[0] == pytest.approx(np.multiply(pixel, 3), abs=1e-9)


def test_a_depth_image_of_the_ground_unprojects_onto_the_ground():
    camera = Camera((60, 60, 30), 20, -70, 200, 100, roll_deg=40, intrinsics=LENS)
    heights = camera.unproject(Renderer(ship_scene()).render(camera).depth_m)[..., 2]
    assert np.abs(heights).max() < 0.01


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_quarter_roll_turns_the_picture_with_its_patterns_and_sky(renderer, quarters):
    camera = Camera((14, 4, 7), 190, 8, 160, 160)
    upright, rolled = renderer.render(camera), renderer.render(replace(camera, roll_deg=90 * quarters))
    assert np.isinf(upright.depth_m).mean() > 0.2
    assert np.mean(np.rot90(upright.instance_ids, quarters) != rolled.instance_ids) < 1e-3
    assert np.abs(np.rot90(upright.rgba, quarters).astype(int) - rolled.rgba).mean() < 0.5


def test_a_moved_principal_point_gives_a_crop_of_the_picture(renderer):
    whole = Camera((14, 4, 7), 190, -5, 200, 100, 90)
    part = replace(whole, width=120, height=70, intrinsics=Intrinsics(100, 100, 100 - 60, 50 - 20))
    assert np.abs(np.array(renderer.still(whole), int)[20:90, 60:180] - renderer.still(part)).mean() < 0.5


def test_each_focal_length_scales_its_own_axis():
    """The ship's stern is a square of 6 m, with plates of 0.1 m at its sides, and lies 30 m away."""
    scene, camera = ship_scene(), Camera((-33, 0, 3), 0, 0, 200, 100, intrinsics=LENS)
    assert Renderer(scene).sight(camera, scene.things[0]).box == (49 / 200, 30 / 100, 91 / 200, 90 / 100)
    point = Points(np.array([[-23.0, 0, 3]]), np.zeros((1, 3), np.uint8), np.array([2]), size_m=1)
    rows, columns = np.nonzero(Renderer(replace(scene, points=point)).instance_ids(camera) == 2)
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (60, 79, 45, 74)


def test_roll_and_intrinsics_are_stored_only_when_set():
    stored, special = TypeAdapter(Camera), replace(AHEAD, roll_deg=5.0, intrinsics=LENS)
    assert list(json.loads(stored.dump_json(AHEAD))) == "position yaw_deg pitch_deg width height fov_deg".split()
    assert stored.validate_json(stored.dump_json(special)).lens.fy == 300
    assert [stored.validate_json(stored.dump_json(camera)) for camera in (AHEAD, special)] == [AHEAD, special]
