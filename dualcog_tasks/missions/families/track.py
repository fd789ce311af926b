"""`track`: follow a truck along a town's roads."""

import math
from itertools import pairwise

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_sim.seeds import pick
from dualcog_tasks.missions.family import Family, MissionLayout, Site, xy
from dualcog_tasks.missions.goals import Follow
from dualcog_tasks.missions.mission import Prop

TRUCK_MPS, _FOLLOWED_S = 3.0, 60


def draw(site: Site) -> MissionLayout:
    """Start just behind a truck."""
    behind, truck = truck_on_the_roads(site, _FOLLOWED_S)
    start = site.start(behind, np.array(truck.at), 30, -70)
    goal = Follow(skill="follow", target="truck", seconds=_FOLLOWED_S)
    hint = f"It is just ahead of you, and drives along the roads at {TRUCK_MPS:g} m/s. The time runs from the start."
    return MissionLayout(start, (goal,), hint, (truck,))


def truck_on_the_roads(site: Site, seconds: float) -> tuple[Array, Prop]:
    """Route a truck from crossing to crossing, never straight back. Return a place just behind it, and the truck."""
    land = site.land
    roads = land.roads(0), land.roads(1)
    way = [np.array([site.rng.integers(len(axis)) for axis in roads])]
    corners = [np.array([roads[0][way[0][0]], roads[1][way[0][1]]])]
    while sum(math.dist(*leg) for leg in pairwise(corners)) < TRUCK_MPS * (seconds + 30):
        onward = [way[-1] + step for step in ((1, 0), (-1, 0), (0, 1), (0, -1))]
        onward = [at for at in onward if (at >= 0).all() and (at < [len(axis) for axis in roads]).all()]
        way.append(pick(site.rng, [at for at in onward if len(way) < 2 or (at != way[-2]).any()]))
        corners.append(np.array([roads[0][way[-1][0]], roads[1][way[-1][1]]]))
    places = np.vstack([np.linspace(a, b, int(math.dist(a, b) / 8), endpoint=False) for a, b in pairwise(corners)])
    places = places[site.rng.integers(1, max(2, int(math.dist(*corners[:2]) / 8) - 3)) :]
    behind, *stops = ((*xy(place), round(max(0.06, float(land.height_m(*place))), 2)) for place in places)
    truck = Prop(name="truck", shape="truck", colour="yellow", at=stops[0], route=tuple(stops[1:]), speed_mps=TRUCK_MPS)
    return np.array(behind[:2]), truck


# The truck fixes the route and the timing, so neither a detour nor a late instruction fits.
FAMILY = Family(draw, settings={"range_m": 350}, needs_town=True, excluded_conditions=("no_fly", "change"))
