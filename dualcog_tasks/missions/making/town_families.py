"""The families of missions that need a town's river or its roads."""

import math
from itertools import pairwise

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_sim.seeds import pick, shuffled
from dualcog_sim.worlds.land import WATER_LEVEL_M, Land
from dualcog_tasks.missions.making.families import Draft
from dualcog_tasks.missions.making.site import NoRoom, Site, xy
from dualcog_tasks.missions.mission import Budget, Count, Follow, Photograph, Prop

_RIVER_M, _BANK_M = 200, 170
_APART_M = 16  # over twice the reach of a find, so that no photograph can be of two
_TRIES = 300
_TRUCK_MPS, _FOLLOWED_S = 3.0, 60


def river(site: Site) -> Draft:
    """The reference mission."""
    reach = _Reach(site, _RIVER_M)
    markers = [reach.on_water() for _ in range(site.rng.integers(3, 6))]
    decoys = [reach.on_bank(3, 19, 28) for _ in range(site.rng.integers(3, 6))]
    props = [Prop(name=f"marker {n}", shape="marker", at=(*xy(at), WATER_LEVEL_M)) for n, at in enumerate(markers, 1)]
    props += [Prop(name=f"decoy {n}", shape="marker", at=(*xy(at), site.top_m(at))) for n, at in enumerate(decoys, 1)]
    names = [prop.name for prop in props]
    what = "the red pollution markers that float on the river"
    goal = Photograph(
        skill="photograph", targets=tuple(names[: len(markers)]), decoys=tuple(names[len(markers) :]), what=what
    )
    hint = f"There are 3 to 5, {reach.words}. Those on land are decoys: photograph none. Say done at the end."
    more = {"controls": "basic", "budget": Budget(steps=300, seconds=300)}
    return Draft(site.start(reach.at(0), reach.at(30), 30, -60), (goal,), hint, tuple(props), more)


def report(site: Site) -> Draft:
    reach, facing = _Reach(site, _BANK_M), int(site.rng.integers(1, 6))
    props, by_facing = [], {True: list[str](), False: list[str]()}
    for number, faces_it in enumerate(shuffled(site.rng, [n < facing for n in range(6)]), 1):
        at = reach.on_bank(4.5, 20, 34)
        is_north = bool(at[1] > reach.land.river_y(at[0]))
        spot, heading_deg = (*xy(at), site.top_m(at)), 180 * (is_north == faces_it)
        props.append(Prop(name=f"cabin {number}", shape="cabin", colour="purple", at=spot, heading_deg=heading_deg))
        by_facing[faces_it].append(props[-1].name)
    what = "the purple cabins whose white porch faces the river"
    goal = Count(skill="count", targets=tuple(by_facing[True]), decoys=tuple(by_facing[False]), what=what)
    hint = f"Six cabins stand on its banks, {reach.words}."
    return Draft(site.start(reach.at(0)), (goal,), hint, tuple(props))


def track(site: Site) -> Draft:
    """The truck drives from crossing to crossing, and never straight back."""
    land = _land(site)
    roads = land.roads(0), land.roads(1)
    way = [np.array([site.rng.integers(len(axis)) for axis in roads])]
    corners = [np.array([roads[0][way[0][0]], roads[1][way[0][1]]])]
    while sum(math.dist(*leg) for leg in pairwise(corners)) < _TRUCK_MPS * (_FOLLOWED_S + 30):
        onward = [way[-1] + step for step in ((1, 0), (-1, 0), (0, 1), (0, -1))]
        onward = [at for at in onward if (at >= 0).all() and (at < [len(axis) for axis in roads]).all()]
        way.append(pick(site.rng, [at for at in onward if len(way) < 2 or (at != way[-2]).any()]))
        corners.append(np.array([roads[0][way[-1][0]], roads[1][way[-1][1]]]))
    places = np.vstack([np.linspace(a, b, int(math.dist(a, b) / 8), endpoint=False) for a, b in pairwise(corners)])
    places = places[site.rng.integers(1, max(2, int(math.dist(*corners[:2]) / 8) - 3)) :]
    behind, *stops = ((*xy(place), round(max(0.06, float(land.height_m(*place))), 2)) for place in places)
    truck = Prop(
        name="truck", shape="truck", colour="yellow", at=stops[0], route=tuple(stops[1:]), speed_mps=_TRUCK_MPS
    )
    start = site.start(np.array(behind[:2]), np.array(stops[0]), 30, -70)
    goal = Follow(skill="follow", target="truck", seconds=_FOLLOWED_S)
    hint = f"It is just ahead of you, and drives along the roads at {_TRUCK_MPS:g} m/s. The time runs from the start."
    return Draft(start, (goal,), hint, (truck,), {"range_m": 350})


class _Reach:
    """A stretch of the river, and the places taken along it."""

    def __init__(self, site: Site, length_m: int) -> None:
        self.site, self.land, self.length_m = site, _land(site), length_m
        self.sense = pick(site.rng, (1, -1))
        self.first_x = self.sense * site.rng.uniform(20 - self.land.extent_m, self.land.extent_m - length_m - 20)
        self.words = f"within the {length_m} m of it to the {'east' if self.sense > 0 else 'west'} of the start"
        self._taken: list[Array] = []

    def at(self, along_m: float, aside_m: float = 0) -> Array:
        x = self.first_x + self.sense * along_m
        return np.array([x, float(self.land.river_y(x)) + aside_m])

    def on_water(self) -> Array:
        for _ in range(_TRIES):
            spot = self.at(self.site.rng.uniform(25, self.length_m), self.site.rng.uniform(-7, 7))
            if self.site.top_m(spot, 7) < 0 and self._takes(spot):  # clear of bridges and boats
                return spot
        raise NoRoom

    def on_bank(self, radius_m: float, least_m: float, most_m: float) -> Array:
        for _ in range(_TRIES):
            aside_m = pick(self.site.rng, (1, -1)) * self.site.rng.uniform(least_m, most_m)
            spot = self.at(self.site.rng.uniform(25, self.length_m), aside_m)
            if self.site.is_open(spot, radius_m) and self._takes(spot):
                return spot
        raise NoRoom

    def _takes(self, spot: Array) -> bool:
        if is_free := all(math.dist(spot, other) > _APART_M for other in self._taken):
            self._taken.append(spot)
        return is_free


def _land(site: Site) -> Land:
    if site.arena.land is None:
        raise NoRoom
    return site.arena.land
