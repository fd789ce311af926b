"""Check AirSim's image responses, and resize them to a camera's size."""

from typing import Any

import numpy as np
from PIL import Image

from dualcog_sim.backends.airsim.rpc import text_of
from dualcog_sim.backends.airsim.settings import ADVICE, ImageType
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array

_SKY_M = 5000  # the sky is a far dome or the largest 16-bit float, never infinity
_PALETTE_SIZE = 256
_NO_OBJECT = 0x37B539, 0x39B537  # the colour that AirSim lists for object id 0, read as RGB and as BGR
_AGAIN = "see the level's log, and try again"


class Unusable(Exception):
    """A picture from AirSim cannot be used. The message says why, and what to try."""


def colour_picture(response: Any, camera: Camera) -> Image.Image:
    picture = Image.fromarray(_rgb(response, camera))
    return picture.resize((camera.width, camera.height), Image.Resampling.BOX)


def depths_m(response: Any, camera: Camera) -> Array:
    """Return the depth image in metres, with infinity for the sky."""
    depths = _shaped(np.array(response["image_data_float"], np.float32), 1, response, camera)[..., 0]
    if not (depths > 0).all():
        raise Unusable(f"the depth picture holds values that are no distances; {_AGAIN}")
    if depths.max() == 1:
        raise Unusable("the depth picture is cut off at 1, so it is not in metres; try another build of the level")
    depths = _sampled(depths, camera)
    return np.where(depths < _SKY_M, depths, np.float32(np.inf))


def labels(response: Any, camera: Camera) -> Array:
    """Return each pixel's instance id: its segmentation colour as 0xRRGGBB, which needs no copy of AirSim's palette."""
    red, green, blue = np.moveaxis(_sampled(_rgb(response, camera), camera).astype(np.int32), -1, 0)
    packed = red << 16 | green << 8 | blue
    if len(np.unique(packed)) > _PALETTE_SIZE:
        raise Unusable(f"the segmentation picture is blurred or noisy: it has over {_PALETTE_SIZE} colours; {ADVICE}")
    return np.where(np.isin(packed, _NO_OBJECT), 0, packed)


def _rgb(response: Any, camera: Camera) -> Array:
    return _shaped(np.frombuffer(response["image_data_uint8"], np.uint8), 3, response, camera)[..., ::-1]


def _shaped(values: Array, channels: int, response: Any, camera: Camera) -> Array:
    """Reshape a response's values to (height, width, channels). Refuse an empty, truncated or wrongly sized picture."""
    width, height, message = response["width"], response["height"], text_of(response["message"])
    name = f"the {ImageType(response['image_type']).name.lower().replace('_', ' ')} picture"
    if message or not (width and height and len(values)):
        raise Unusable(f"{name} is empty ({message or 'no reason given'}); {_AGAIN}")
    if len(values) != width * height * channels:
        # Four channels are refused too, as their order cannot be told from the reply.
        raise Unusable(f"{name} has {len(values)} values, not {width}x{height}x{channels}; try another AirSim version")
    if width * camera.height != height * camera.width or width < camera.width:
        needed = f"{camera.width}x{camera.height} or larger in the same proportions"
        raise Unusable(f"{name} is {width}x{height} and must be {needed}; {ADVICE}")
    return values.reshape(height, width, channels)


def _sampled(values: Array, camera: Camera) -> Array:
    """Shrink to the camera's size by nearest neighbour, because a blend of two depths or labels would be neither."""
    step = len(values) / camera.height
    rows, columns = (((np.arange(count) + 0.5) * step).astype(int) for count in (camera.height, camera.width))
    return values.take(rows, axis=0).take(columns, axis=1)
