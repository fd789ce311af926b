"""`land`: land on the one pad of three that is free."""

import math

import numpy as np

from dualcog_sim.seeds import shuffled
from dualcog_tasks.missions.family import Family, MissionLayout, Site, way_words, xy
from dualcog_tasks.missions.goals import LandOn
from dualcog_tasks.missions.mission import Prop


def draw(site: Site) -> MissionLayout:
    """Put three pads on open ground, and crates on two of them."""
    hub = site.middle()
    pads = [site.near(hub, 0, 50, lambda spot: site.is_open(spot, 7))]
    for _ in range(2):
        pads.append(site.near(hub, 0, 50, lambda p: site.is_open(p, 7) and all(math.dist(p, q) > 20 for q in pads)))
    pads = shuffled(site.rng, pads)
    middle = np.mean(pads, axis=0)
    spot = site.near(middle, 55, 85, lambda spot: all(math.dist(spot, pad) > 30 for pad in pads))
    places = [(*xy(pad), site.top_m(pad, 5)) for pad in pads]
    props = [Prop(name=f"pad {n}", shape="pad", colour="green", at=place) for n, place in enumerate(places, 1)]
    props += [Prop(name=f"crates {n}", shape="crates", at=place) for n, place in enumerate(places[1:], 2)]
    goal = LandOn(skill="land", target="pad 1", what="the one green landing pad that has nothing standing on it")
    spread_m = 10 * math.ceil(max(math.dist(middle, pad) for pad in pads) / 10)
    hint = f"There are three pads, within {spread_m} m of a point {way_words(spot, middle)} of the start."
    return MissionLayout(site.start(spot), (goal,), hint, tuple(props))


# A no-fly zone on the way would point at what is to be found.
FAMILY = Family(draw, excluded_conditions=("no_fly",))
