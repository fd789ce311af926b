"""`area_search`: a team photographs every red marker around its start, and none of the decoys."""

from dualcog_tasks.missions.family import Family, MissionLayout, Site
from dualcog_tasks.missions.goals import Photograph
from dualcog_tasks.missions.mission import Budget

_RADIUS_M, _TARGETS, _DECOYS = 100, 9, 3


def draw(site: Site) -> MissionLayout:
    """Scatter red markers and yellow decoys on open ground."""
    spot = site.near(site.middle(), 0, 40)
    start = site.start(spot, tilt_deg=-60)
    others, spots = site.starts_around(start), site.open_spots(spot, _TARGETS + _DECOYS, 35, _RADIUS_M)
    targets = [site.marker(f"marker {number}", at, "red") for number, at in enumerate(spots[:_TARGETS], 1)]
    decoys = [site.marker(f"decoy {number}", at, "yellow") for number, at in enumerate(spots[_TARGETS:], 1)]
    names, decoy_names = (tuple(prop.name for prop in props) for props in (targets, decoys))
    goal = Photograph(skill="photograph", targets=names, decoys=decoy_names, what="every red marker on the ground")
    hint = f"There are {_TARGETS}, within {_RADIUS_M} m of drone 1's start. The yellow ones are decoys."
    return MissionLayout(start, (goal,), hint, (*targets, *decoys), others)


# A no-fly zone on the way would point at what is to be found.
FAMILY = Family(draw, {"budget": Budget(steps=80, seconds=480)}, excluded_conditions=("no_fly",), least_drones=1)
