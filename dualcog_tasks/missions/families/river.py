"""`river`: photograph the markers on a river, and not the decoys on land. It is the reference mission."""

from collections.abc import Sequence
from functools import partial

from dualcog_sim.worlds.land import WATER_LEVEL_M
from dualcog_tasks.missions.family import Family, MissionLayout, RiverStretch, Site, xy
from dualcog_tasks.missions.goals import Photograph
from dualcog_tasks.missions.judge import GoalResult
from dualcog_tasks.missions.mission import Budget, Prop
from dualcog_tasks.missions.record import Record

_STRETCH_M = 200
_RECALL_WEIGHT, _EFFICIENCY_WEIGHT = 0.7, 0.3


def draw(site: Site) -> MissionLayout:
    """Put three to five markers on the water, and three to five decoys on the banks."""
    stretch = RiverStretch(site, _STRETCH_M)
    markers = [stretch.on_water() for _ in range(site.rng.integers(3, 6))]
    decoys = [stretch.on_bank(3, 19, 28) for _ in range(site.rng.integers(3, 6))]
    afloat = [Prop(name=f"marker {n}", shape="marker", at=(*xy(at), WATER_LEVEL_M)) for n, at in enumerate(markers, 1)]
    ashore = [Prop(name=f"decoy {n}", shape="marker", at=(*xy(at), site.top_m(at))) for n, at in enumerate(decoys, 1)]
    targets, others = (tuple(prop.name for prop in props) for props in (afloat, ashore))
    what = "the red pollution markers that float on the river"
    goal = Photograph(skill="photograph", targets=targets, decoys=others, what=what)
    hint = f"There are 3 to 5, {stretch.words}. Those on land are decoys: photograph none. Say done at the end."
    return MissionLayout(site.start(stretch.at(0), stretch.at(30), 30, -60), (goal,), hint, (*afloat, *ashore))


def score(record: Record, results: Sequence[GoalResult], *, as_written: bool = False) -> float | None:
    """Return the weighted sum of recall and efficiency, or None if the flight has no targets or no expert baseline.

    Efficiency is targets found per second, relative to the expert's rate. With `as_written` it counts all targets,
    found or not, as the mission was first specified. That version pays most for quitting at once.
    """
    finds = [result.finds for result in results if result.finds]
    if not finds or not record.par:
        return None
    found, targets = sum(len(each.times_s) for each in finds), sum(each.targets for each in finds)
    experts_rate = targets / (record.par.time_s + 1)
    efficiency = min(1.0, (targets if as_written else found) / (record.time_s + 1) / experts_rate)
    return round(_RECALL_WEIGHT * found / targets + _EFFICIENCY_WEIGHT * efficiency, 12)


FAMILY = Family(
    draw,
    settings={"controls": "basic", "budget": Budget(steps=300, seconds=300)},
    needs_town=True,
    excluded_conditions=("no_fly", "change"),  # the river fixes the route
    default_condition="day",  # as the reference mission is defined
    metrics={"score": score, "score_as_written": partial(score, as_written=True)},
)
