"""`search`: find a described landmark near the start, and photograph it."""

import numpy as np

from dualcog_sim.seeds import pick
from dualcog_tasks.missions.family import Family, MissionLayout, Site
from dualcog_tasks.missions.goals import Search


def draw(site: Site) -> MissionLayout:
    """Pick a landmark, and start 50 to 85 m from it."""
    thing = pick(site.rng, site.landmarks())
    spot = site.near(np.array(thing.box.center), 50, 85)
    goal = Search(skill="search", target=thing.description)
    return MissionLayout(site.start(spot), (goal,), "It is within 90 m of the start.")


# A no-fly zone on the way would point at what is to be found.
FAMILY = Family(draw, excluded_conditions=("no_fly",))
