"""`visual_patrol`: pass over four markers in order. Only their colours are given, so they must be found by sight."""

from dualcog_sim.seeds import shuffled
from dualcog_tasks.missions.family import Family, MissionLayout, Site
from dualcog_tasks.missions.goals import GoTo
from dualcog_tasks.missions.mission import Budget

_RADIUS_M = 75


def draw(site: Site) -> MissionLayout:
    """Put a marker of each colour on open ground around the start."""
    spot = site.near(site.middle(), 0, 60)
    start, colours = site.start(spot), shuffled(site.rng, ["red", "blue", "yellow", "purple"])
    spots = site.open_spots(spot, len(colours), 30, _RADIUS_M)
    props = tuple(site.marker(f"{colour} marker", at, colour) for colour, at in zip(colours, spots, strict=True))
    goals = tuple(GoTo(skill="go_to", target=prop.name, within_m=6) for prop in props)
    return MissionLayout(start, goals, f"The markers lie on the ground within {_RADIUS_M} m of the start.", props)


# A no-fly zone on the way would point at what is to be found.
FAMILY = Family(draw, {"budget": Budget(steps=50, seconds=300)}, excluded_conditions=("no_fly",))
