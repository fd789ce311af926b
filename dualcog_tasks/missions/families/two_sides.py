"""`two_sides`: two drones photograph a landmark from opposite sides, at the same time."""

import numpy as np

from dualcog_sim.seeds import pick
from dualcog_tasks.missions.family import Family, MissionLayout, Site
from dualcog_tasks.missions.goals import TwoSides
from dualcog_tasks.missions.mission import Budget


def draw(site: Site) -> MissionLayout:
    """Pick a landmark and two opposite sides: its own, or compass points if its front is only a guess."""
    thing = pick(site.rng, site.landmarks(with_front=True))
    pairs = [("north", "south"), ("east", "west")] if thing.front_guessed else [("front", "back"), ("left", "right")]
    goal = TwoSides.model_validate({"skill": "two_sides", "target": thing.description, "sides": pick(site.rng, pairs)})
    start = site.start(site.near(np.array(thing.box.center), 55, 85))
    return MissionLayout(start, (goal,), "It is within 90 m of drone 1's start.", (), site.starts_around(start))


FAMILY = Family(draw, {"budget": Budget(steps=60, seconds=300)}, excluded_conditions=("no_fly",), least_drones=2)
