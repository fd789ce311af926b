"""`report`: count the cabins that face the river."""

from dualcog_sim.seeds import shuffled
from dualcog_tasks.missions.family import Family, MissionLayout, RiverStretch, Site, xy
from dualcog_tasks.missions.goals import Count
from dualcog_tasks.missions.mission import Prop

_STRETCH_M = 170


def draw(site: Site) -> MissionLayout:
    """Put six cabins on the banks, of which one to five face the river."""
    stretch, facing = RiverStretch(site, _STRETCH_M), int(site.rng.integers(1, 6))
    props, by_facing = [], {True: list[str](), False: list[str]()}
    for number, faces_it in enumerate(shuffled(site.rng, [n < facing for n in range(6)]), 1):
        at = stretch.on_bank(4.5, 20, 34)
        is_north = bool(at[1] > stretch.land.river_y(at[0]))
        spot, heading_deg = (*xy(at), site.top_m(at)), 180 * (is_north == faces_it)
        props.append(Prop(name=f"cabin {number}", shape="cabin", colour="purple", at=spot, heading_deg=heading_deg))
        by_facing[faces_it].append(props[-1].name)
    what = "the purple cabins whose white porch faces the river"
    goal = Count(skill="count", targets=tuple(by_facing[True]), decoys=tuple(by_facing[False]), what=what)
    hint = f"Six cabins stand on its banks, {stretch.words}."
    return MissionLayout(site.start(stretch.at(0)), (goal,), hint, tuple(props))


# A no-fly zone on the way would point at what is to be found.
FAMILY = Family(draw, needs_town=True, excluded_conditions=("no_fly",))
