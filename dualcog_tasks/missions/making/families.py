"""The families of missions that fit any world. Each is a few skills, and a hint at where their targets are."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dualcog_sim.seeds import pick, shuffled
from dualcog_tasks.missions.actions import LEVEL_MPS
from dualcog_tasks.missions.making.site import NoRoom, Site, bearing_deg, heading, way_words, xy
from dualcog_tasks.missions.mission import Avoid, Budget, Goal, GoTo, Inspect, Land, Prop, Search, Start

_BALLOON_RADIUS_M = 5


@dataclass(frozen=True, slots=True)
class Draft:
    start: Start
    goals: tuple[Goal, ...]
    hint: str = ""
    props: tuple[Prop, ...] = ()
    more: dict[str, Any] = field(default_factory=dict)  # other fields of the mission


def search(site: Site) -> Draft:
    thing = pick(site.rng, site.landmarks())
    spot = site.near(np.array(thing.box.center), 50, 85)
    return Draft(
        site.start(spot), (Search(skill="search", target=thing.description),), "It is within 90 m of the start."
    )


def navigate(site: Site) -> Draft:
    first = pick(site.rng, things := site.landmarks())
    onward = [thing for thing in things if 50 < math.dist(thing.box.center, first.box.center) < 110]
    second = pick(site.rng, onward) if onward else None
    stops = [np.array(thing.box.center) for thing in (first, second) if thing]
    spot = site.near(stops[0], 60, 100, lambda spot: math.dist(spot, stops[-1][:2]) > 55)
    goals = tuple(GoTo(skill="go_to", target=thing.description) for thing in (first, second) if thing)
    hint = f"The {'first' if second else 'place'} lies {way_words(spot, stops[0])} of the start"
    return Draft(site.start(spot), goals, hint + (f", and the second {way_words(*stops)} of it." if second else "."))


def avoid(site: Site) -> Draft:
    """Each balloon is timed to meet a drone that flies straight on."""
    spot = site.near(site.middle(), 0, 60)
    end = site.near(spot, 130, 160)
    start, bearing = site.start(spot, end, tilt_deg=-10), bearing_deg(spot, end)
    height_m = start.at[2] - _BALLOON_RADIUS_M
    balloons = []
    for number, share in enumerate((0.25, 0.5, 0.75), 1):
        crossing, speed_mps = spot + share * (end - spot), round(site.rng.uniform(1, 2), 1)
        aside = heading(bearing + pick(site.rng, (90, -90))) * speed_mps * math.dist(spot, crossing) / LEVEL_MPS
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
    return Draft(start, goals, "Large orange balloons drift across the way.", tuple(balloons), {"ceiling_m": 33})


def inspect(site: Site) -> Draft:
    thing = pick(site.rng, site.landmarks(with_front=True))
    sides = ("north", "east", "south", "west") if thing.front_guessed else ("front", "right", "back", "left")
    goal = Inspect.model_validate({"skill": "inspect", "target": thing.description, "side": pick(site.rng, sides)})
    spot = site.near(center := np.array(thing.box.center), 55, 85)
    return Draft(site.start(spot), (goal,), f"It lies {way_words(spot, center)} of the start.")


def patrol(site: Site) -> Draft:
    """Round a loop, and back to the start."""
    spot = site.near(site.middle(), 0, 60)
    hub, sense = site.near(spot, 45, 65), pick(site.rng, (1, -1))
    bearings = bearing_deg(hub, spot) + sense * (np.array([90, 180, 270]) + site.rng.uniform(-20, 20, 3))
    corners = [site.near(hub + site.rng.uniform(45, 65) * heading(bearing), 0, 1) for bearing in bearings]
    goals = tuple(GoTo(skill="go_to", at=xy(corner), within_m=8) for corner in (*corners, spot))
    return Draft(site.start(spot), goals, more={"budget": Budget(steps=50, seconds=300)})


def land(site: Site) -> Draft:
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
    goal = Land(skill="land", target="pad 1", what="the one green landing pad that has nothing standing on it")
    spread_m = 10 * math.ceil(max(math.dist(middle, pad) for pad in pads) / 10)
    hint = f"There are three pads, within {spread_m} m of a point {way_words(spot, middle)} of the start."
    return Draft(site.start(spot), (goal,), hint, tuple(props))
