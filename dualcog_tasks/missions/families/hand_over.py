"""`hand_over`: a team follows a truck that drives out of one drone's geofence and into another's."""

import numpy as np

from dualcog_tasks.missions import rules
from dualcog_tasks.missions.families.track import TRUCK_MPS, truck_on_the_roads
from dualcog_tasks.missions.family import Family, MissionLayout, NoRoom, Site, xy
from dualcog_tasks.missions.goals import Follow
from dualcog_tasks.missions.mission import MOST_DRONES, Budget, Start

_FOLLOWED_S, _RANGE_M, _MARGIN_M, _LAYER_M = 100, 100, 10, 5.5
_LAST_TURN_S = 25  # before the end


def draw(site: Site) -> MissionLayout:
    """Post the odd drones at the truck's start and the even ones near its end, each at a height of its own."""
    behind, truck = truck_on_the_roads(site, _FOLLOWED_S)
    goal, first = (
        Follow(skill="follow", target="truck", seconds=_FOLLOWED_S),
        site.start(behind, np.array(truck.at), 28, -70),
    )
    route = truck.places_at(np.arange(_FOLLOWED_S))[:, :2]
    ways = np.abs(np.diff(route[:-_LAST_TURN_S], axis=0)).argmax(1)
    if np.count_nonzero(np.diff(ways)) < 2:  # or the second post would give the route away
        raise NoRoom
    posts = np.array([behind, site.near(route[-20], 15, 60)])
    distances_m = np.linalg.norm(route[:, None] - posts, axis=2)
    alone = (distances_m < _RANGE_M + goal.within_m).mean(0).max()
    if distances_m.min(1).max() > _RANGE_M - _MARGIN_M or alone >= rules.FOLLOWED_SHARE:
        raise NoRoom
    others = tuple(
        Start(at=(*xy(posts[n % 2]), round(first.at[2] + n * _LAYER_M, 1)), heading_deg=first.heading_deg, tilt_deg=-70)
        for n in range(1, MOST_DRONES)
    )
    if site.top_m(posts[1], 6) > first.at[2] - 4:
        raise NoRoom
    hint = f"It starts just ahead of drone 1, and drives along the roads at {TRUCK_MPS:g} m/s."
    hint += " The time runs from the start."
    return MissionLayout(first, (goal,), hint, (truck,), others)


FAMILY = Family(
    draw,
    {"range_m": _RANGE_M, "ceiling_m": 80, "budget": Budget(steps=60, seconds=120)},
    needs_town=True,
    is_urban=True,  # rural roads have too few crossings
    excluded_conditions=("no_fly",),
    least_drones=2,
)
