"""`inspections`: a team divides a list of cabins, each to be photographed from a given side."""

from dualcog_sim.seeds import pick, shuffled
from dualcog_tasks.missions.family import Family, MissionLayout, Site, xy
from dualcog_tasks.missions.goals import Inspect
from dualcog_tasks.missions.mission import Budget, Prop

_RADIUS_M = 100


def draw(site: Site) -> MissionLayout:
    """Put six cabins of different colours around the start, each turned at random."""
    spot = site.near(site.middle(), 0, 40)
    start, colours = site.start(spot), shuffled(site.rng, ["red", "blue", "yellow", "purple", "orange", "pink"])
    others, spots = site.starts_around(start), site.open_spots(spot, len(colours), 45, _RADIUS_M, 6)
    cabins = tuple(
        Prop(
            name=f"{colour} cabin",
            shape="cabin",
            colour=colour,
            at=(*xy(at), site.top_m(at, 3)),
            heading_deg=round(site.rng.uniform(0, 360)),
        )
        for colour, at in zip(colours, spots, strict=True)
    )
    sides = [pick(site.rng, ("north", "east", "south", "west")) for _ in cabins]
    goals = tuple(
        Inspect.model_validate({"skill": "inspect", "target": cabin.name, "side": side})
        for cabin, side in zip(cabins, sides, strict=True)
    )
    return MissionLayout(start, goals, f"All stand within {_RADIUS_M} m of drone 1's start.", cabins, others)


FAMILY = Family(draw, {"budget": Budget(steps=80, seconds=480)}, least_drones=1)
