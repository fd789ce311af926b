"""`patrol`: pass three waypoints in order, and return to the start."""

import numpy as np

from dualcog_sim.seeds import pick
from dualcog_tasks.missions.family import Family, MissionLayout, Site, bearing_deg, unit_vector, xy
from dualcog_tasks.missions.goals import GoTo
from dualcog_tasks.missions.mission import Budget


def draw(site: Site) -> MissionLayout:
    """Lay three waypoints on a loop that ends at the start."""
    spot = site.near(site.middle(), 0, 60)
    hub, sense = site.near(spot, 45, 65), pick(site.rng, (1, -1))
    bearings = bearing_deg(hub, spot) + sense * (np.array([90, 180, 270]) + site.rng.uniform(-20, 20, 3))
    corners = [site.near(hub + site.rng.uniform(45, 65) * unit_vector(bearing), 0, 1) for bearing in bearings]
    goals = tuple(GoTo(skill="go_to", at=xy(corner), within_m=8) for corner in (*corners, spot))
    return MissionLayout(site.start(spot), goals)


FAMILY = Family(draw, settings={"budget": Budget(steps=50, seconds=300)})
