"""The interface of a back end, which the built-in `Renderer` and each simulator implement."""

from typing import Protocol

from PIL import Image

from dualcog_sim.camera import Camera
from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.render.renderer import Rendering


class Backend(Protocol):
    """Anything that draws a camera's view.

    Each method gives the view of exactly that camera, at its size, or raises `SceneError`. A back end that cannot
    honour a camera's roll or intrinsics raises too, and never draws another view in its place.
    """

    def render(self, camera: Camera) -> Rendering:
        """Return colours, depths and the back end's own instance ids, which are 0 for the sky and the unlabelled."""

    def colours(self, camera: Camera) -> Array:
        """Return one video frame, as contiguous uint8 RGBA."""

    def still(self, camera: Camera) -> Image.Image:
        """Return an RGB picture of the best quality that the back end can make."""


class BlackPicture(SceneError):
    """A picture came back black: the capture failed, or the camera is inside something.

    The caller must find out which.
    """
