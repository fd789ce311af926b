"""`navigate`: fly to one landmark and then another, by rough directions."""

import math

import numpy as np

from dualcog_sim.seeds import pick
from dualcog_tasks.missions.family import Family, MissionLayout, Site, way_words
from dualcog_tasks.missions.goals import GoTo


def draw(site: Site) -> MissionLayout:
    """Pick a landmark and, if there is one 50 to 110 m from it, a second."""
    first = pick(site.rng, things := site.landmarks())
    onward = [thing for thing in things if 50 < math.dist(thing.box.center, first.box.center) < 110]
    second = pick(site.rng, onward) if onward else None
    stops = [np.array(thing.box.center) for thing in (first, second) if thing]
    spot = site.near(stops[0], 60, 100, lambda spot: math.dist(spot, stops[-1][:2]) > 55)
    goals = tuple(GoTo(skill="go_to", target=thing.description) for thing in (first, second) if thing)
    hint = f"The {'first' if second else 'place'} lies {way_words(spot, stops[0])} of the start"
    hint += f", and the second {way_words(*stops)} of it." if second else "."
    return MissionLayout(site.start(spot), goals, hint)


FAMILY = Family(draw)
