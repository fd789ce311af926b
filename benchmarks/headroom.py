"""The audit's baselines beside the geometric solver, on a build of towns: python -m benchmarks.headroom DATA"""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from statistics import fmean, median

from benchmarks.solver import evidence_of, solve
from dualcog_builder.landmarks.records import Landmark
from dualcog_builder.landmarks.table import LandmarkTable
from dualcog_builder.pipeline.questions import plan_items
from dualcog_builder.planning.candidates import town_candidates
from dualcog_builder.planning.recipes import RECIPES
from dualcog_builder.ranges import Ranges
from dualcog_builder.settings import Settings
from dualcog_sim.render.renderer import Renderer
from dualcog_tasks.analysis.audit.auditing import audit_data, load_for_audit
from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.tasks import TASKS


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


def knowing_the_recipe(items: list[Item]) -> float:
    """The grounded score on `flight_behavior` of the best guess that ticks all options of a sort, at its usual time.

    The sorts are the inspections and the single manoeuvres. Each one's time is the median of the gold intervals.
    """
    best = 0.0
    for chosen in (lambda label: "inspection" in label, lambda label: "straight line" in label, lambda label: True):
        scores = []
        for _, group in groupby(sorted(items, key=is_composite), is_composite):
            scores += ticking(list(group), chosen)
        best = max(best, fmean(scores))
    return best


def commonest_counts(items: list[Item]) -> float:
    """The `count_acc` of giving the commonest count of the short clips, or of the long ones, as fitted to these."""
    middle_s = fmean(item.question.duration_s for item in items)
    counts = [Counter(i.answer.count for i in items if (i.question.duration_s > middle_s) == long) for long in (0, 1)]
    return sum(max(found.values(), default=0) for found in counts) / len(items)


def is_composite(item: Item) -> bool:
    return len(item.answer.events) > 1


def ticking(items: list[Item], chosen: Callable[[str], bool]) -> Iterator[float]:
    """Yield each item's grounded score for ticking the chosen options, or all if it offers none of them."""
    events = [(item.question.labels[e.option_id], e.intervals[0]) for item in items for e in item.answer.events]
    spans = [span for label, span in events if chosen(label)] or [span for _, span in events]
    usual = tuple(map(median, zip(*spans, strict=True)))
    for item in items:
        ticked = [option for option in item.question.options if chosen(option.label)] or item.question.options
        answer = Answer(events=tuple(Event(option.id, (usual,)) for option in ticked))
        yield TASKS[item.task].grounded(answer=answer, gold=item.answer)


def cell(entry: dict, names: Iterable[str], metric: str) -> str:
    """The best score of these strategies, and for an accuracy its distance from chance in standard errors."""
    cells = [entry["strategies"][name][metric] for name in names if metric in entry["strategies"][name]]
    best = max(cells, key=lambda found: found["value"])
    if metric.startswith("grounded"):
        return f"{best['value']:.1%}"
    error = max(best["stderr"], (best["chance"] * (1 - best["chance"]) / best["n"]) ** 0.5)
    return f"{best['value']:.1%} ({(best['value'] - best['chance']) / error:+.1f})"


def main(folder: str) -> None:
    data, unseen = load_for_audit(folder)
    audit, solver = audit_data(data, unseen), solver_results(Path(folder))
    print("| Task | Score | Chance | Best blind | Colour | Salient | Solver |\n|---|---|---|---|---|---|---|")
    for task, entry in audit["tasks"].items():
        blind = [name for name in entry["strategies"] if not name.startswith("dualcog/")]
        for metric in (m for m in (TASKS[task].headline, "grounded", "grounded_boxed") if m in entry["chance"]):
            scores = [cell(entry, names, metric) for names in (blind, ["dualcog/colour"], ["dualcog/salient"])]
            solved = f"{fmean(solver[task]):.1%}" if metric == "acc" else ""
            print(f"| `{task}` | {metric} | {entry['chance'][metric]:.1%} | {' | '.join(scores)} | {solved} |")
    flights = [item for item in data.items if item.task == "flight_behavior"]
    print(f"Knowing the recipe earns {knowing_the_recipe(flights):.1%} grounded on flight_behavior.")
    sightings = [item for item in data.items if item.task == "visibility"]
    print(f"Knowing the commonest counts earns {commonest_counts(sightings):.1%} count_acc on visibility.")
    print(*audit["findings"] or ["The audit finds no shortcut."], sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
