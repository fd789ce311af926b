"""What scanning and building ask of whatever draws the pictures."""

from typing import Protocol

from PIL import Image

from dualcog_sim.camera import Camera
from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.render.renderer import Rendering


class Backend(Protocol):
    """Each method gives the view of exactly that camera, at its size, or raises `SceneError`."""

    def render(self, camera: Camera) -> Rendering:
        """Colours, depths and the back end's own labels, which are 0 for the sky and for what has none."""

    def colours(self, camera: Camera) -> Array:
        """A frame of a clip, as contiguous uint8 RGBA."""

    def still(self, camera: Camera) -> Image.Image:
        """The best RGB picture that it can make."""


class BlackPicture(SceneError):
    """Either the capture failed or the camera is inside something. Only the caller can find out which."""
