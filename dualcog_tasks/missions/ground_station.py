"""A drone's flight as a QGroundControl plan, whose items are MAVLink commands."""

from itertools import pairwise
from typing import Any

from pyproj import Proj

from dualcog_tasks.missions import weather
from dualcog_tasks.missions.actions import LEVEL_MPS
from dualcog_tasks.missions.mission import compass_deg
from dualcog_tasks.missions.record import Record, start_pose

Json = dict[str, Any]
_WAYPOINT, _RETURN, _LAND, _TAKE_OFF, _GIMBAL, _PHOTOGRAPH = 16, 20, 21, 22, 205, 2000
_NO_PLACE, _ABOVE_HOME = 2, 3  # frames
_PX4, _QUADROTOR, _AIMED_BY_MAVLINK = 12, 2, 2


def plan_of(record: Record, latitude: float, longitude: float) -> Json:
    """Return the plan of one drone's flight. The ground under the first drone's start is put at that place."""
    mission, items, level = (
        record.mission,
        list[Json](),
        Proj(proj="aeqd", lat_0=latitude, lon_0=longitude, ellps="WGS84"),
    )

    def placed(at: tuple[float, ...]) -> list[float]:
        east_m, north_m = at[:2] - mission.origin[:2]
        return [round(degrees, 8) for degrees in level(east_m, north_m, inverse=True)[::-1]]

    def add(command: int, *params: float | None, frame: int = _NO_PLACE) -> None:
        item = {"type": "SimpleItem", "autoContinue": True, "command": command, "doJumpId": len(items) + 1}
        items.append(item | {"frame": frame, "params": [*params, *[0] * (7 - len(params))]})

    def go(command: int, pose: tuple[float, ...], hold_s: float = 0) -> None:
        height_m = round(pose[2] - mission.ground_m, 2) * (command != _LAND)
        add(command, hold_s, 0, 0, round(compass_deg(pose[3]), 1), *placed(pose), height_m, frame=_ABOVE_HOME)
        items[-1] |= {"Altitude": height_m, "AltitudeMode": 1, "AMSLAltAboveTerrain": None}

    def tilt(pitch_deg: float) -> None:
        add(_GIMBAL, pitch_deg, 0, 0, 0, 0, 0, _AIMED_BY_MAVLINK)

    go(_TAKE_OFF, start := start_pose(mission, record.drone))
    tilt(start[4])
    for (before, _), (pose, step) in pairwise([(start, None), *((step.pose, step) for step in record.steps)]):
        assert step
        action = step.action
        if action and action.name == "land":
            go(_LAND, pose)
        elif (hold_s := action.value if action and action.name == "hover" else 0) or pose[:4] != before[:4]:
            go(_WAYPOINT, pose, hold_s)
        if (pitch_deg := step.photo.pitch_deg if step.photo and mission.controls == "basic" else pose[4]) != before[4]:
            tilt(pitch_deg)
        if step.photo:
            add(_PHOTOGRAPH, 0, 0, 1)
    if items[-1]["command"] != _LAND:
        add(_RETURN)
    fences = [
        (start, mission.range_m, True),
        *((z.at, z.radius_m, False) for z in weather.zones_at(mission, record.time_s)),
    ]
    circles = [
        {"circle": {"center": placed(at), "radius": r}, "inclusion": inside, "version": 1} for at, r, inside in fences
    ]
    vehicle = {"firmwareType": _PX4, "vehicleType": _QUADROTOR, "cruiseSpeed": LEVEL_MPS, "hoverSpeed": LEVEL_MPS}
    return {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "dualcog",
        "mission": {"version": 2, **vehicle, "plannedHomePosition": [*placed(start), 0], "items": items},
        "geoFence": {"version": 2, "circles": circles, "polygons": []},
        "rallyPoints": {"version": 2, "points": []},
    }
