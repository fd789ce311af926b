"""Take pictures in AirSim: move a vehicle's camera to each view, and check that the picture was taken from there."""

import logging
import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any

import numpy as np
from PIL import Image

from dualcog_sim.backends.address import Address
from dualcog_sim.backends.airsim import pictures
from dualcog_sim.backends.airsim.poses import Pose
from dualcog_sim.backends.airsim.rpc import Connection, Refused
from dualcog_sim.backends.airsim.settings import ADVICE, OPTIONS, ImageType
from dualcog_sim.backends.interface import Backend, BlackPicture
from dualcog_sim.camera import Camera
from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.render.renderer import Rendering

_TOLERANCE_M = 0.02
_TOLERANCE_DEG = 0.05  # under half a pixel at 640x480
_TRIES = 4  # a multirotor takes its new pose only on a later tick
_JUMP_M = 5.0  # more than a flight covers between two frames
_BLACK = 3  # of 255, which allows for dithering


def connect(address: str) -> AbstractContextManager[Backend]:
    """Check the address at once, and return a context that connects, and puts the vehicle back on leaving."""
    return _connected(Address.parse(address, OPTIONS))


@contextmanager
def _connected(address: Address) -> Iterator[Backend]:
    with closing(Connection(address)) as connection:
        simulator = AirSim(address, connection)
        try:
            yield simulator
        finally:
            simulator.restore()


class AirSim:
    """A `Backend` that takes pictures with one camera of a running AirSim. Only one thread may use it at a time."""

    def __init__(self, address: Address, connection: Connection) -> None:
        self._name, self._connection = address.text, connection
        self._vehicle = address.options.get("vehicle", "")
        self._camera = address.options.get("camera", "front_center")
        self._external: tuple[bool, ...] = (False,)  # the last argument of camera calls, which older builds lack
        self._fov_deg: float | None = None
        with self._reading():
            self._found_pose = Pose.from_message(**connection.call("simGetVehiclePose", self._vehicle))
            # A picture comes first: a wrong camera name is an error here, but crashes the level in other calls.
            self._last_view = _taken_from(self._first_picture())
            self._vehicle_from_camera = self._last_view.inverse().compose(self._found_pose)
            self._found_fov_deg = self._read_fov_deg()

    def render(self, camera: Camera) -> Rendering:
        with self._reading():
            scene, depth, segmentation = self._capture(camera, *ImageType)
            rgba = np.array(self._lit(scene, camera).convert("RGBA"))
            depth_m = pictures.depths_m(depth, camera)
            return Rendering(rgba, depth_m, np.where(np.isinf(depth_m), 0, pictures.labels(segmentation, camera)))

    def colours(self, camera: Camera) -> Array:
        return np.array(self.still(camera).convert("RGBA"))

    def still(self, camera: Camera) -> Image.Image:
        with self._reading():
            (scene,) = self._capture(camera, ImageType.SCENE)
            return self._lit(scene, camera)

    def restore(self) -> None:
        """Put the vehicle and its field of view back as they were found. A failure is only logged."""
        if self._fov_deg is None or not self._connection.is_open:
            return
        try:
            self._move_vehicle(self._found_pose)
            self._camera_call("simSetCameraFov", self._camera, self._found_fov_deg)
        except SceneError as error:  # it must not hide the error that ended the work, nor undo finished work
            logging.getLogger(__name__).warning("the vehicle and its camera could not be put back: %s", error)

    def _capture(self, camera: Camera, *kinds: ImageType) -> list[Any]:
        """Move to the camera's pose and return one response of each kind, retrying until their poses match it."""
        if camera.intrinsics:
            raise SceneError(f"{self._name}: AirSim cannot use a camera's own intrinsics; give it a field of view")
        self._set_fov(camera.fov_deg)
        view = Pose.of(camera)
        vehicle = view.compose(self._vehicle_from_camera)
        if view.metres_from(self._last_view) > _JUMP_M:
            self._move_vehicle(vehicle)
            self._pictures(ImageType.SCENE)  # thrown away, to give exposure and detail a frame to follow the jump
        self._last_view = view
        for _ in range(_TRIES):
            self._move_vehicle(vehicle)
            responses = self._pictures(*kinds)
            misses = [(view.metres_from(pose), view.degrees_from(pose)) for pose in map(_taken_from, responses)]
            metres, degrees = np.max(misses, axis=0)
            if metres <= _TOLERANCE_M and degrees <= _TOLERANCE_DEG:
                return responses
        raise SceneError(
            f"{self._name}: the camera did not reach {_place(camera)}, but was {metres:.2f} m and {degrees:.2f} "
            f"degrees off; physics, a gimbal, a pause or another client may be the cause, so {ADVICE}"
        )

    def _lit(self, scene: Any, camera: Camera) -> Image.Image:
        """Return the colour picture of a response, or raise `BlackPicture`."""
        picture = pictures.colour_picture(scene, camera)
        if np.max(picture.getextrema()) <= _BLACK:
            raise BlackPicture(
                f"{self._name}: the picture from {_place(camera)} is black; "
                "check that this place is in the open, and that the level has loaded and has a GPU to draw with"
            )
        return picture

    def _set_fov(self, fov_deg: float) -> None:
        """Set the field of view of all image types, and check it.

        The first call sets it even if it looks right, because that of depth and segmentation cannot be read.
        """
        if fov_deg == self._fov_deg:
            return
        self._fov_deg = math.nan  # touched, but not yet confirmed
        self._camera_call("simSetCameraFov", self._camera, float(fov_deg))
        if not abs((actual := self._read_fov_deg()) - fov_deg) <= _TOLERANCE_DEG:
            raise SceneError(f"{self._name}: the field of view is {actual:.1f} degrees, not {fov_deg:g}; {ADVICE}")
        self._fov_deg = fov_deg

    def _read_fov_deg(self) -> float:
        # The reply's own `fov` is that of the window on the screen. The matrix is that of the captured picture.
        across_per_right = self._camera_call("simGetCameraInfo", self._camera)["proj_mat"]["matrix"][0][1]
        return 2 * math.degrees(math.atan2(1, across_per_right))

    def _first_picture(self) -> Any:
        """Take a picture, and learn from it whether this AirSim's camera calls take the `external` argument."""
        try:
            return self._pictures(ImageType.SCENE)[0]
        except Refused as refusal:
            if "invalid number of arguments" not in str(refusal):
                raise
        self._external = ()
        return self._pictures(ImageType.SCENE)[0]

    def _pictures(self, *kinds: ImageType) -> list[Any]:
        common = {"camera_name": self._camera, "compress": False}
        requests = [common | {"image_type": kind, "pixels_as_float": kind == ImageType.DEPTH_PLANAR} for kind in kinds]
        responses = list(self._camera_call("simGetImages", requests))
        if [response["image_type"] for response in responses] != list(kinds):
            raise SceneError(f"{self._name}: the level did not send the pictures asked for; see its log")
        return responses

    def _move_vehicle(self, pose: Pose) -> None:
        ignore_collision = True
        self._connection.call("simSetVehiclePose", pose.to_message(), ignore_collision, self._vehicle)

    def _camera_call(self, method: str, *arguments: object) -> Any:
        return self._connection.call(method, *arguments, self._vehicle, *self._external)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Turn an unusable picture or a malformed reply into a `SceneError` that names the address."""
        try:
            yield
        except pictures.Unusable as error:
            raise SceneError(f"{self._name}: {error}") from None
        except (LookupError, TypeError, ValueError) as error:
            raise SceneError(f"{self._name}: a reply is not as AirSim's ({error!r}); try another version") from error


def _taken_from(response: Any) -> Pose:
    return Pose.from_message(response["camera_position"], response["camera_orientation"])


def _place(camera: Camera) -> str:
    return "({:.1f}, {:.1f}, {:.1f})".format(*camera.position)
