"""`avoid`: reach a point under a low ceiling, past three drifting balloons."""

import math

import numpy as np

from dualcog_sim.seeds import pick
from dualcog_tasks.missions.actions import LEVEL_MPS
from dualcog_tasks.missions.family import Family, MissionLayout, NoRoom, Site, bearing_deg, unit_vector, xy
from dualcog_tasks.missions.goals import Avoid, GoTo
from dualcog_tasks.missions.mission import Prop

_BALLOON_RADIUS_M = 5


def draw(site: Site) -> MissionLayout:
    """Lay three balloons across a straight route, each timed to meet a drone that flies straight on."""
    spot = site.near(site.middle(), 0, 60)
    end = site.near(spot, 130, 160)
    start, bearing = site.start(spot, end, tilt_deg=-10), bearing_deg(spot, end)
    height_m = start.at[2] - _BALLOON_RADIUS_M
    balloons = []
    for number, share in enumerate((0.25, 0.5, 0.75), 1):
        crossing, speed_mps = spot + share * (end - spot), round(site.rng.uniform(1, 2), 1)
        aside = unit_vector(bearing + pick(site.rng, (90, -90))) * speed_mps * math.dist(spot, crossing) / LEVEL_MPS
        ends = crossing + aside, crossing - aside
        if max(site.top_m(place, 7) for place in np.linspace(*ends, 12)) > height_m - 1:
            raise NoRoom
        at, turning = ((*xy(place), round(height_m, 1)) for place in ends)
        balloons.append(
            Prop(
                name=f"balloon {number}", shape="balloon", colour="orange", at=at, route=(turning,), speed_mps=speed_mps
            )
        )
    goals = GoTo(skill="go_to", at=xy(end)), Avoid(skill="avoid")
    return MissionLayout(start, goals, "Large orange balloons drift across the way.", tuple(balloons))


# The balloons are timed for one route, flown at once, so neither a detour nor a late instruction fits.
FAMILY = Family(draw, settings={"ceiling_m": 33}, excluded_conditions=("no_fly", "change"))
