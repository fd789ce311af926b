"""The audit's baselines beside the geometric solver, on a build of towns: python -m benchmarks.headroom DATA"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks.solver import evidence_of, solve
from dualcog_builder.landmarks.records import Landmark
from dualcog_builder.landmarks.table import LandmarkTable
from dualcog_builder.pipeline.questions import plan_items
from dualcog_builder.planning.candidates import town_candidates
from dualcog_builder.planning.recipes import RECIPES
from dualcog_builder.ranges import Ranges
from dualcog_builder.settings import Settings
from dualcog_sim.render.renderer import Renderer
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.card import read_card


def solved(renderer: Renderer, landmark: Landmark) -> Iterator[tuple[Item, bool]]:
    """Yield each image item of the landmark, and whether the solver gets it right."""
    for planned in plan_items(landmark, RECIPES["hard"], ()):
        if not planned.clip:
            item, cameras = planned.item, [landmark.views[n.removesuffix(" marked")].camera for n in planned.images]
            evidence = evidence_of(cameras, list(map(renderer.depths_m, cameras)), item.reference_box)
            yield item, (solve(item.question, evidence),) == item.answer.option_ids


def solver_results(folder: Path) -> dict[str, list[bool]]:
    """Whether the solver is right on each image item of the test split, by task. It generates the towns again."""
    card, results = read_card(folder), defaultdict(list)
    facts = card.origin.details
    settings = Settings(facts["seed"], facts["recipe"], facts["quality"], custom_ranges=Ranges(**facts["recipe_file"]))
    towns = {one.scene_name: one for one in town_candidates(settings, "test", facts["asked"]["test"], None)}
    rows = [row for name in card.tables for row in LandmarkTable(folder / name).rows if row.split == "test"]
    for row in sorted(rows, key=lambda row: row.landmark.scene):
        for item, is_right in solved(towns[row.landmark.scene].world().renderer, row.landmark):
            results[item.task].append(is_right)
            if not is_right:
                print(f"the solver misses {item.id}", file=sys.stderr)
    return results


def main(folder: str) -> None:
    print({task: (sum(r), len(r)) for task, r in solver_results(Path(folder)).items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
