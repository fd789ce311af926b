"""An AirSim settings file for dualcog. The user passes it to the level, so their own settings are never touched."""

import json
from enum import IntEnum

from dualcog_sim.backends.address import Address
from dualcog_sim.camera import FOV_DEG

OPTIONS = "vehicle", "camera"  # what an address's query may hold, besides `timeout`
ADVICE = "start the level with -settings=FILE, where FILE comes from `dualcog scan ADDRESS --write-settings FILE`"


class ImageType(IntEnum):
    """AirSim's numbers for the kinds of picture that dualcog asks for."""

    SCENE = 0
    DEPTH_PLANAR = 1
    SEGMENTATION = 5


# Colour is taken at twice the size, to smooth its edges. Depths and labels must not be blended.
_SIZES = {ImageType.SCENE: (1280, 960), ImageType.DEPTH_PLANAR: (640, 480), ImageType.SEGMENTATION: (640, 480)}


def settings_text(address: str) -> str:
    """Return the JSON settings with which a level listens on this address's port and takes the right pictures."""
    captures = [
        {"ImageType": kind, "Width": width, "Height": height, "FOV_Degrees": FOV_DEG, "MotionBlurAmount": 0}
        for kind, (width, height) in _SIZES.items()
    ]
    settings = {
        "SettingsVersion": 1.2,
        "SimMode": "ComputerVision",  # no physics, so the camera stays where it is put
        "ViewMode": "NoDisplay",
        "LocalHostIp": "127.0.0.1",  # otherwise AirSim takes commands from the whole network
        "ApiServerPort": Address.parse(address, OPTIONS).port,
        "CameraDefaults": {"CaptureSettings": captures},
    }
    return json.dumps(settings, indent=2) + "\n"
