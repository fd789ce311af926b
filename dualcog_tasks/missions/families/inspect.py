"""`inspect`: photograph a landmark from a given side."""

import numpy as np

from dualcog_sim.seeds import pick
from dualcog_tasks.missions.family import Family, MissionLayout, Site, way_words
from dualcog_tasks.missions.goals import Inspect


def draw(site: Site) -> MissionLayout:
    """Pick a landmark and a side: one of its own, or a compass point if its front is only a guess."""
    thing = pick(site.rng, site.landmarks(with_front=True))
    sides = ("north", "east", "south", "west") if thing.front_guessed else ("front", "right", "back", "left")
    goal = Inspect.model_validate({"skill": "inspect", "target": thing.description, "side": pick(site.rng, sides)})
    spot = site.near(center := np.array(thing.box.center), 55, 85)
    return MissionLayout(site.start(spot), (goal,), f"It lies {way_words(spot, center)} of the start.")


FAMILY = Family(draw)
