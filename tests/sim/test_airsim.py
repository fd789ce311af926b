"""The AirSim back end and `dualcog scan`, against a stand-in on loopback."""

import io
import json
import math
import socket
from dataclasses import replace

import numpy as np
import pytest

from dualcog_builder.scan import cloud as scan_cloud
from dualcog_builder.scan.command import scan
from dualcog_builder.scan.grid import Grid
from dualcog_builder.scan.views import scan_level
from dualcog_sim.backends.connecting import connect
from dualcog_sim.backends.interface import BlackPicture
from dualcog_sim.camera import Camera, Intrinsics
from dualcog_sim.errors import SceneError
from dualcog_sim.render.renderer import Renderer
from dualcog_tasks.errors import InputError
from tests.support.airsim import DEPTH, LEVEL, SCENE, SEGMENTATION, StandIn
from tests.support.commands import run
from tests.support.worlds import block, ship_scene

SIZE = 64, 48
VIEW = Camera((14.0, 9.0, 8.0), -140.0, -15.0, *SIZE)
HALF = math.sqrt(0.5)
ASKEW = (0.5, -0.3, 0.2), (HALF * 0.96, HALF * 0.28, -HALF * 0.28, HALF * 0.96)  # looks right, and 33 degrees down


@pytest.fixture(scope="module")
def renderer():
    """The ship, and a tower to its north-west whose foot is buried."""
    return Renderer(ship_scene(block((8, 12), (14, 18), (-9, 10)).named(700)))


@pytest.fixture
def sim(renderer):
    with StandIn(renderer, SIZE) as running:
        yield running


@pytest.fixture
def unanswered():
    """The address of a port that is ours, and where nobody listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"airsim://127.0.0.1:{held.getsockname()[1]}"


def read_pcd(content):
    header, _, body = content.partition(b"DATA binary\n")
    points = np.frombuffer(body, [("xyz", "<f4", 3), ("bgr", "u1", 4), ("class_id", "<u4")])
    return header.decode().splitlines(), points


def scanned(backend, bounds="-20,20,-20,20,-12,18", spacing_m=10):
    file = io.BytesIO()
    scan_level(backend, Grid.parse(bounds, spacing_m=spacing_m, voxel_m=0.5), SIZE).write_pcd(file)
    return read_pcd(file.getvalue())[1]


@pytest.mark.parametrize(
    ("yaw_deg", "pitch_deg", "position", "quaternion"),
    [
        (0, 0, (9.5, -20, -30), (1, 0, 0, 0)),
        (90, 0, (10, -19.5, -30), (HALF, 0, 0, -HALF)),  # our +y is west, a quarter turn to the left
        (0, -90, (10, -20, -30.5), (HALF, 0, -HALF, 0)),
        (90, -90, (10, -20, -30.5), (0.5, -0.5, -0.5, -0.5)),
    ],
)
def test_the_vehicle_stands_half_a_metre_behind_its_camera(renderer, yaw_deg, pitch_deg, position, quaternion):
    with StandIn(renderer, SIZE, mount=((0.5, 0, 0), LEVEL)) as sim, connect(sim.address) as backend:
        backend.still(Camera((10, 20, 30), yaw_deg, pitch_deg, *SIZE))
        assert sim.pose[0] == pytest.approx(position, abs=1e-4)
        assert abs(np.dot(sim.pose[1], quaternion)) == pytest.approx(1)


@pytest.mark.parametrize(
    ("position", "yaw_deg", "channel", "columns"),
    [((0, 13.1, 3), -90, 0, (18, 44)), ((0, -13.1, 3), 90, 1, (19, 45)), ((13.1, 0, 3), 180, 2, (18, 45))],
)
def test_each_side_of_the_ship_has_its_colour_and_distance(sim, position, yaw_deg, channel, columns):
    """The focal length is 44 pixels, so the hull reaches 13.2 from the middle, and its plates just past 13.5."""
    with connect(sim.address) as backend:
        frame = backend.render(Camera(position, yaw_deg, 0, *SIZE))
    assert frame.rgba[24, 32, :3].argmax() == channel
    assert frame.depth_m[24, 20:44] == pytest.approx(10, abs=0.01)  # along the axis, so a wall is level
    assert tuple(np.flatnonzero(frame.instance_ids[24] == frame.instance_ids[24, 32])[[0, -1]]) == columns
    assert (frame.depth_m[0, 32], frame.instance_ids[0, 32], frame.instance_ids[47, 32]) == (np.inf, 0, 0)


@pytest.mark.parametrize("build", [{}, {"old": True}, {"mount": ASKEW}, {"fault": "late"}])
def test_pictures_are_those_of_the_camera_asked_for(renderer, build):
    with StandIn(renderer, SIZE, **build) as sim, connect(sim.address + "?vehicle=drone_1&camera=front_0") as backend:
        for camera in VIEW, replace(VIEW, yaw_deg=-141), replace(VIEW, position=(14, 9, 9), fov_deg=50):
            frame, truth = backend.render(camera), renderer.render(camera)
            assert np.abs(frame.rgba[..., :3].astype(int) - truth.rgba[..., :3]).mean() < 0.1
            assert frame.depth_m == pytest.approx(truth.depth_m, rel=1e-3)
            assert np.array_equal(frame.instance_ids > 0, truth.instance_ids > 0)


def test_a_rolled_camera_rolls_the_vehicle_to_its_right(renderer):
    with StandIn(renderer, SIZE, mount=((0, 0, 0), LEVEL)) as sim, connect(sim.address) as backend:
        backend.still(Camera((10, 20, 30), 0, 0, *SIZE, roll_deg=90))
        assert abs(np.dot(sim.pose[1], (HALF, HALF, 0, 0))) == pytest.approx(1)  # about north, from east to down
        rolled = replace(VIEW, roll_deg=25)
        assert backend.render(rolled).depth_m == pytest.approx(renderer.render(rolled).depth_m, rel=1e-3)


@pytest.mark.parametrize("method", ["render", "still", "colours"])
def test_a_cameras_own_intrinsics_are_refused(sim, method):
    with connect(sim.address) as backend, pytest.raises(SceneError, match="cannot use a camera's own intrinsics"):
        getattr(backend, method)(replace(VIEW, intrinsics=Intrinsics(40, 50, 30, 20)))


def test_larger_captures_are_brought_to_the_cameras_size(sim, renderer):
    sim.sizes = {SCENE: (128, 96), DEPTH: (192, 144), SEGMENTATION: (100, 75)}
    with connect(sim.address) as backend:
        frame, rgba, still = backend.render(VIEW), backend.colours(VIEW), backend.still(VIEW)
    truth = renderer.render(VIEW)
    assert frame.depth_m == pytest.approx(truth.depth_m, rel=1e-3)
    assert len(np.unique(frame.instance_ids)) == 2
    assert np.mean((frame.instance_ids > 0) == (truth.instance_ids > 0)) > 0.99
    assert (rgba.shape, rgba.dtype, rgba.flags.c_contiguous, still.mode) == ((48, 64, 4), np.uint8, True, "RGB")
    assert np.array_equal(rgba[..., :3], still)
    assert np.abs(np.array(still, int) - renderer.still(VIEW)).mean() < 1


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("falling", r"did not reach \(14.0, 9.0, 8.0\), but was 0.30 m and 0.00 degrees off"),
        ("gimbal", "did not reach"),
        ("fixed lens", "field of view is 90.0 degrees, not 72"),
        ("black", "is black"),
        ("empty", "is empty"),
        ("short", "9213 values, not 64x48x3"),
        ("rgba", "12288 values"),
        ("no pictures", "did not send"),
        ("no pose", "not as AirSim's"),
        ("noisy labels", "over 256 colours"),
        ("zero depth", "no distances"),
        ("unit depth", "not in metres"),
        ("error", "simSetCameraFov failed"),
        ("cut", "connection was cut"),
        ("babble", "does not speak"),
    ],
)
def test_a_fault_is_an_error(sim, fault, message):
    with connect(sim.address) as backend:
        sim.fault = fault
        with pytest.raises(SceneError, match=f"^{sim.address}: .*{message}"):
            backend.render(VIEW)


@pytest.mark.parametrize("method", ["still", "colours"])
def test_no_method_returns_a_black_frame(sim, method):
    sim.fault = "black"
    with connect(sim.address) as backend, pytest.raises(BlackPicture):
        getattr(backend, method)(VIEW)


@pytest.mark.parametrize("kind", [SCENE, DEPTH, SEGMENTATION])
@pytest.mark.parametrize("size", [(256, 144), (32, 24)])
def test_a_capture_of_other_proportions_or_too_few_pixels_is_refused(sim, kind, size):
    sim.sizes[kind] = size
    with connect(sim.address) as backend, pytest.raises(SceneError, match=r"must be 64x48 or larger.*--write-settings"):
        backend.render(VIEW)


def test_silence_and_absence_are_errors(sim, unanswered):
    sim.fault = "silent"
    with (
        pytest.raises(SceneError, match=r"no answer to simGetVehiclePose in 0\.1 s"),
        connect(sim.address + "?timeout=0.1"),
    ):
        pass
    with pytest.raises(SceneError, match="cannot connect"), connect(unanswered):
        pass


@pytest.mark.parametrize(("query", "method"), [("camera=nose", "simGetImages"), ("vehicle=kite", "simGetVehiclePose")])
def test_a_wrong_name_does_not_crash_the_level(sim, query, method):
    with pytest.raises(SceneError, match=f"{method} failed"), connect(f"{sim.address}?{query}"):
        pass


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("", "not a simulator's address"),
        ("127.0.0.1:{port}", "not a simulator's address"),
        ("airsim://:{port}", "not a simulator's address"),
        ("airsim://127.0.0.1:{port}x", "not a simulator's address"),
        ("carla://127.0.0.1:{port}", "choose from airsim"),
        ("airsim://127.0.0.1:{port}?drone=1", "unknown option drone"),
        ("airsim://127.0.0.1:{port}?timeout=soon", "timeout must be"),
    ],
)
def test_a_bad_address_is_refused(unanswered, form, message):
    with pytest.raises(SceneError, match=message):
        connect(form.format(port=unanswered.rpartition(":")[2]))


@pytest.mark.parametrize("ending", [BlackPicture, KeyboardInterrupt])
def test_the_level_is_left_as_found_even_after_an_error(sim, ending, monkeypatch):
    def ctrl_c_within_a_reply(connection):
        connection._socket.recv(1)
        monkeypatch.undo()
        raise KeyboardInterrupt

    position, turn = sim.pose
    with pytest.raises(ending), connect(sim.address) as backend:
        backend.still(VIEW)
        sim.fault = "black"
        if ending is KeyboardInterrupt:
            monkeypatch.setattr("dualcog_sim.backends.airsim.rpc.Connection._reply", ctrl_c_within_a_reply)
        backend.still(VIEW)
    assert "simSetCameraFov" in sim.calls
    assert [*sim.pose[0], *sim.pose[1], *sim.fovs.values()] == pytest.approx([*position, *turn, 90, 90, 90], abs=1e-4)


@pytest.mark.parametrize("through_airsim", [False, True])
def test_a_scan_has_each_thing_in_its_place(sim, renderer, through_airsim):
    with connect(sim.address) as backend:
        points = scanned(backend if through_airsim else renderer, spacing_m=14)
    ground, ship, tower = (points[points["class_id"] == number] for number in range(3))
    assert len(ground) + len(ship) + len(tower) == len(points)
    assert np.abs(ground["xyz"][:, 2]).max() < 0.03
    assert np.abs(ground["xyz"]).max() <= 20.25
    for thing, box in (ship, [-3, -3.1, 0, 3.1, 3.1, 6]), (tower, [8, 14, 0, 12, 18, 10]):  # nothing that is buried
        assert [*thing["xyz"].min(0), *thing["xyz"].max(0)] == pytest.approx(box, abs=0.3)
    port = ship[(ship["xyz"][:, 1] > 3.07) & (ship["xyz"][:, 0] < 2.9)]
    assert len(port) > 50
    assert (port["bgr"].argmax(1) == 2).all()
    assert len(np.unique(np.rint(points["xyz"] / 0.5), axis=0)) > 0.999 * len(points)


class Darkened:
    """A back end whose pictures are black wherever `dark(camera, pictures so far)` says."""

    def __init__(self, renderer, dark):
        self.renderer, self.dark, self.count = renderer, dark, 0

    def render(self, camera):
        self.count += 1
        if self.dark(camera, self.count):
            raise BlackPicture("black")
        return self.renderer.render(camera)

    def colours(self, camera):
        return self.render(camera).rgba


def test_a_scan_passes_a_dark_place_but_not_a_simulator_gone_dark(renderer, caplog):
    points = scanned(Darkened(renderer, lambda camera, _: camera.position[:2] == (10, 10)), spacing_m=20)
    assert set(points["class_id"]) == {0, 1, 2}
    assert "inside something: 1" in caplog.text
    for dark in (lambda _, count: count > 9), (lambda *_: True):
        with pytest.raises(BlackPicture):
            scanned(Darkened(renderer, dark), spacing_m=20)


def test_a_scan_of_nothing_or_of_too_much_is_an_error(renderer, monkeypatch):
    with pytest.raises(InputError, match="found nothing"):
        scanned(renderer, "-5,5,-5,5,50,60")
    monkeypatch.setattr(scan_cloud, "MOST_POINTS", 1000)
    with pytest.raises(InputError, match="over 1,000 points"):
        scanned(renderer)


def test_the_command_writes_a_pcd_and_keeps_it_when_a_later_scan_fails(renderer, tmp_path):
    out, bounds = tmp_path / "level.pcd", "-8,8,-8,8,-1,15"
    with StandIn(renderer) as sim:
        done = run("dualcog", "scan", sim.address, "--bounds", bounds, "--out", out)
        header, points = read_pcd(written := out.read_bytes())
        with pytest.raises(InputError, match="--overwrite"):
            scan(sim.address, bounds, out)
        sim.fault = "falling"
        with pytest.raises(SceneError, match="did not reach"):
            scan(sim.address, bounds, out, overwrite=True)
    assert done.stdout == f"Wrote {len(points):,} points to {out} (classes: 1).\n"
    assert header[0] == "# dualcog scan format 1 voxel_m 0.25"
    assert {"VERSION 0.7", "FIELDS x y z rgb class_id", "TYPE F F F U U", f"POINTS {len(points)}"} < set(header)
    assert points["xyz"][points["class_id"] == 1, 2] == pytest.approx(6, abs=0.02)  # from above, only the deck
    assert (list(tmp_path.iterdir()), out.read_bytes()) == ([out], written)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bounds": None}, "give either"),
        ({"bounds": "0,1,0,1"}, "six numbers"),
        ({"bounds": "0,1,0,1,low,high"}, "six numbers"),
        ({"bounds": "0,1,0,1,5,-5"}, "must rise"),
        ({"bounds": "0,1,0,nan,0,inf"}, "must rise"),
        ({"bounds": "-9000,9000,-9000,9000,0,60"}, "720,000 poses"),
        ({"spacing": 0}, "--spacing"),
        ({"voxel": math.nan}, "--voxel"),
    ],
)
def test_bad_flags_are_refused_before_connecting(unanswered, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        scan(unanswered, **{"bounds": "0,1,0,1,0,1", "out": tmp_path / "level.pcd"} | arguments)
    assert not list(tmp_path.iterdir())


def test_the_missing_extra_is_named(unanswered, monkeypatch):
    monkeypatch.setattr("dualcog_tasks.errors.find_spec", lambda _: None)
    with pytest.raises(InputError, match="needs the sim extra"):
        scan(unanswered, "0,1,0,1,0,1")


def test_settings_suit_the_back_end_and_never_replace_a_file(unanswered, sim, tmp_path):
    scan(unanswered, write_settings=(path := tmp_path / "settings.json"))
    settings = json.loads(path.read_text())
    assert (settings["SimMode"], f"airsim://{settings['LocalHostIp']}:{settings['ApiServerPort']}") == (
        "ComputerVision",
        unanswered,
    )
    captures = settings["CameraDefaults"]["CaptureSettings"]
    assert {(capture["FOV_Degrees"], capture["MotionBlurAmount"]) for capture in captures} == {(72, 0)}
    sim.sizes = {capture["ImageType"]: (capture["Width"], capture["Height"]) for capture in captures}
    with connect(sim.address) as backend:
        assert backend.render(replace(VIEW, width=640, height=480)).depth_m.shape == (480, 640)
    path.write_text("mine")
    with pytest.raises(InputError, match="never replaced"):
        scan(unanswered, write_settings=path, overwrite=True)
    assert path.read_text() == "mine"
