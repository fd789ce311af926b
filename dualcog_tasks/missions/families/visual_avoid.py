"""`visual_avoid`: find the gap in a ring of balloons, and fly through it to a marker."""

import numpy as np

from dualcog_tasks.missions.family import Family, MissionLayout, NoRoom, Site, unit_vector, way_words, xy
from dualcog_tasks.missions.goals import Avoid, GoTo
from dualcog_tasks.missions.mission import Budget, Prop

_RING_M, _PLACES, _MISSING, _KEEP_M = 50, 20, 2, 12


def draw(site: Site) -> MissionLayout:
    """Ring a marker with balloons so close together that only the one gap lets a drone in."""
    middle = site.near(site.middle(), 0, 40)
    spot, marker = site.near(middle, 80, 95), site.marker("marker", site.open_spots(middle, 1, 10, 28)[0], "red")
    start = site.start(spot, middle, tilt_deg=-15)
    bearings = site.rng.uniform(0, 360) + 360 * np.arange(_MISSING, _PLACES) / _PLACES
    places = [middle + _RING_M * unit_vector(bearing) for bearing in bearings]
    heights_m = [round(max(start.at[2] - 5, site.top_m(place, 6) + 1), 1) for place in places]
    if max(heights_m) > start.at[2] + 15:
        raise NoRoom
    balloons = [
        Prop(name=f"balloon {number}", shape="balloon", colour="orange", at=(*xy(place), height_m))
        for number, (place, height_m) in enumerate(zip(places, heights_m, strict=True), 1)
    ]
    avoid = Avoid(skill="avoid", targets=tuple(p.name for p in balloons), what="the orange balloons", within_m=_KEEP_M)
    hint = f"The marker is inside a ring of balloons, whose middle is {way_words(spot, middle)}. The ring has one gap."
    return MissionLayout(start, (GoTo(skill="go_to", target="marker", within_m=6), avoid), hint, (marker, *balloons))


# A zone or a detour could close the gap, or lead through the ring.
FAMILY = Family(draw, {"budget": Budget(steps=50, seconds=300)}, excluded_conditions=("no_fly", "change"))
