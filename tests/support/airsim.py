"""A stand-in for AirSim: its RPC protocol on loopback, with pictures from our renderer.

It shares no pose arithmetic with the client, so that a wrong sign cannot cancel. Quaternions are (w, x, y, z).
"""

import math
import socket
import socketserver
import threading
from contextlib import suppress

import msgpack
import numpy as np

from dualcog_sim.camera import Camera
from dualcog_sim.render.renderer import Renderer

SCENE, DEPTH, SEGMENTATION = 0, 1, 5
LEVEL = (1.0, 0.0, 0.0, 0.0)
XYZ, WXYZ = ("x_val", "y_val", "z_val"), ("w_val", "x_val", "y_val", "z_val")
POSE = {"position": dict.fromkeys(XYZ, float), "orientation": dict.fromkeys(WXYZ, float)}
REQUEST = {"camera_name": str, "image_type": int, "pixels_as_float": bool, "compress": bool}
SIGNATURES = {
    "simGetVehiclePose": [str],
    "simSetVehiclePose": [POSE, bool, str],
    "simGetImages": [[REQUEST], str, bool],
    "simGetCameraInfo": [str, str, bool],
    "simSetCameraFov": [str, float, str, bool],
}


def product(a, b):
    return (
        a[0] * b[0] - np.dot(a[1:], b[1:]),
        *(a[0] * np.array(b[1:]) + b[0] * np.array(a[1:]) + np.cross(a[1:], b[1:])),
    )


def turned(q, vector):
    return np.array(product(product(q, (0, *vector)), (q[0], -q[1], -q[2], -q[3]))[1:])


def fits(value, form):
    if isinstance(form, dict):
        return isinstance(value, dict) and value.keys() == form.keys() and all(fits(value[k], form[k]) for k in form)
    if isinstance(form, list):
        return isinstance(value, list) and all(fits(item, form[0]) for item in value)
    return type(value) is form


def named(keys, values):
    return dict(zip(keys, map(float, values), strict=True))


def segmentation_colours(ids):
    """Object 0, which includes the sky, has AirSim's colour. The others only have to differ."""
    colours = np.stack([ids % 256, ids // 256 % 256, np.full_like(ids, 200)], axis=-1)
    return np.where(ids[..., None] == 0, (55, 181, 57), colours).astype(np.uint8)


class Crash(Exception):
    """The level dies, and the connection with it."""


class StandIn:
    """`with StandIn(scene) as sim` serves at `sim.address`. `scene` may be a `Renderer`, to share its preparation.

    An `old` build has no `external` argument, and sends pixels as a string. `fault` may be changed at any time:
    late, falling, gimbal, fixed lens, black, empty, short, rgba, no pictures, no pose, noisy labels, zero depth,
    unit depth, error, cut, silent, babble.
    """

    def __init__(self, scene, size=(640, 480), *, mount=((0.5, 0.1, -0.2), LEVEL), old=False, fault=None):
        self.renderer = scene if isinstance(scene, Renderer) else Renderer(scene)
        self.sizes = dict.fromkeys((SCENE, DEPTH, SEGMENTATION), size)
        self.fovs = dict.fromkeys(self.sizes, 90.0)
        self.mount, self.old, self.fault = mount, old, fault
        self.pose = self.drawn_pose = (3.0, -12.0, -1.0), (0.8, 0.0, 0.0, 0.6)  # of the vehicle, north-east-down
        self.calls = []

    def __enter__(self):
        self._clients = []
        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), lambda client, *_: self._serve(client))
        self.address = f"airsim://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        for client in self._clients:
            with suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)
        self._server.server_close()

    def _serve(self, client):
        self._clients.append(client)
        requests = msgpack.Unpacker()
        with suppress(Crash, OSError):
            while received := client.recv(1 << 16):
                requests.feed(received)
                for kind, number, method, arguments in requests:
                    assert kind == 0
                    self.calls.append(method)
                    reply = [1, number, *self._answer(method, arguments)]
                    packed = msgpack.packb(reply, use_single_float=True, use_bin_type=not self.old)
                    if self.fault == "cut":
                        return client.sendall(packed[: len(packed) // 2])
                    client.sendall({"silent": b"", "babble": b"HTTP/1.1 400 Bad Request\r\n"}.get(self.fault, packed))

    def _answer(self, method, arguments):
        if method not in SIGNATURES:
            return f"rpclib: no function {method}", None
        forms = SIGNATURES[method]
        if self.old and forms[-1] is bool:
            forms = forms[:-1]
        if len(arguments) != len(forms):
            return f"rpclib: {method} got an invalid number of arguments", None
        if not all(map(fits, arguments, forms)):
            return f"rpclib: {method} threw std::bad_cast", None
        *arguments, vehicle = arguments[:-1] if forms[-1] is bool and arguments[-1] is False else arguments
        if vehicle not in ("", "drone_1") or self.fault == "error":
            return f"rpclib: {method} threw: no vehicle {vehicle}", None
        try:
            return None, getattr(self, method)(*arguments)
        except LookupError as error:
            return f"rpclib: {method} threw: {error}", None

    def simGetVehiclePose(self):
        return {"position": named(XYZ, self.drawn_pose[0]), "orientation": named(WXYZ, self.drawn_pose[1])}

    def simSetVehiclePose(self, pose, ignore_collision):
        assert ignore_collision
        north, east, down = (pose["position"][key] for key in XYZ)
        fall_m = 0.3 if self.fault == "falling" else 0
        self.pose = (north, east, down + fall_m), tuple(pose["orientation"][key] for key in WXYZ)
        if self.fault != "late":
            self.drawn_pose = self.pose

    def simSetCameraFov(self, camera, fov_deg):
        self._find(camera, Crash)
        if self.fault != "fixed lens":
            self.fovs = dict.fromkeys(self.fovs, fov_deg)

    def simGetCameraInfo(self, camera):
        self._find(camera, Crash)
        (position, turn), (width, height) = self._camera_pose(), self.sizes[SCENE]
        scale = 1 / math.tan(math.radians(self.fovs[SCENE]) / 2)
        matrix = [
            [0.0, scale, 0.0, 0.0],
            [0.0, 0.0, -scale * width / height, 0.0],
            [0.0, 0.0, 0.0, 10.0],
            [-1.0, 0.0, 0.0, 0.0],
        ]
        pose = {"position": named(XYZ, position), "orientation": named(WXYZ, turn)}
        return {"pose": pose, "fov": 90.0, "proj_mat": {"matrix": matrix}}  # `fov` is the window's, and stays

    def simGetImages(self, requests):
        frames = {}
        responses = [self._image(frames, **request) for request in requests]
        self.drawn_pose = self.pose
        return [] if self.fault == "no pictures" else responses

    def _find(self, camera, failure):
        if camera not in ("", "0", "front_center", "front_0"):
            raise failure("map::at")

    def _camera_pose(self):
        (position, turn), (offset, tilt) = self.drawn_pose, self.mount
        return position + turned(turn, offset), LEVEL if self.fault == "gimbal" else product(turn, tilt)

    def _image(self, frames, camera_name, image_type, pixels_as_float, compress):
        self._find(camera_name, LookupError)
        assert not compress and pixels_as_float == (image_type == DEPTH)
        (north, east, down), turn = self._camera_pose()
        forward, right, below = (turned(turn, axis) for axis in np.eye(3))
        roll = math.atan2(right[2], below[2]) if abs(right[2]) > 1e-4 else 0.0
        right, below = right * math.cos(roll) - below * math.sin(roll), below * math.cos(roll) + right * math.sin(roll)
        yaw_deg, pitch_deg = np.degrees([math.atan2(right[0], right[1]), math.atan2(-forward[2], below[2])])
        lens = *self.sizes[image_type], self.fovs[image_type]
        camera = Camera((north, -east, -down), yaw_deg, pitch_deg, *lens, roll_deg=math.degrees(roll))
        if camera not in frames:
            frames[camera] = self.renderer.render(camera)
        values = self._values(frames[camera], image_type).ravel()
        values = {"empty": values[:0], "short": values[:-3]}.get(self.fault, values)
        return {
            "image_data_uint8": b"" if pixels_as_float else values.tobytes(),
            "image_data_float": values.tolist() if pixels_as_float else [],
            "camera_position": None if self.fault == "no pose" else named(XYZ, (north, east, down)),
            "camera_orientation": named(WXYZ, turn),
            "camera_name": camera_name,
            "time_stamp": len(self.calls),
            "message": "",
            "pixels_as_float": pixels_as_float,
            "compress": compress,
            "width": camera.width,
            "height": camera.height,
            "image_type": image_type,
        }

    def _values(self, frame, image_type):
        if image_type == DEPTH:
            farthest = {"zero depth": 0, "unit depth": 1}.get(self.fault, 65504)
            return np.minimum(frame.depth_m, farthest).astype(np.float16)
        if image_type == SEGMENTATION:
            noise = np.arange(frame.depth_m.size).reshape(frame.depth_m.shape)
            return segmentation_colours(noise if self.fault == "noisy labels" else frame.instance_ids)[..., ::-1]
        if self.fault == "rgba":
            return frame.rgba
        return frame.rgba[..., [2, 1, 0]] * np.uint8(self.fault != "black")
