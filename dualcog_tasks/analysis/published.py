"""The scores that the benchmark's authors have published."""

from importlib.resources import files
from statistics import fmean
from typing import Any

import yaml

from dualcog_tasks.tasks import PAPER_TASKS, PROTOCOL

SOURCE = (
    "The authors' export of June 2026 (github.com/SmartDianLab/UAV-DualCog, web/data/icra27/revision_snapshot.json at "
    "5a2aa5c2), less the runs in it that look failed. Their other exports give other numbers for the same models, and "
    "this one may come from later code than the protocol here."
)
HUMANS = {
    "human-observed": "People, as observed (7 people, on a small sample of items)",
    "human-augmented": "People, AUGMENTED (7 real questionnaires plus 23 resampled from the best two)",
}
_FORMAT = 1


def mean_accuracy(values: list[float | None]) -> float:
    """What the leaderboard is sorted by: the mean of a row's accuracies, which are every third of its values."""
    return fmean(value or 0 for value in values[::3])


def published_scores(medium: str) -> dict[str, list[float | None]]:
    """Each model's scores on a medium's tasks as fractions, in the order of the tasks' metrics, the best first."""
    listed = yaml.safe_load(files(__package__).joinpath("published.yaml").read_text("utf-8"))[medium]
    rows = {HUMANS.get(name, name): [v if v is None else v / 100 for v in values] for name, values in listed.items()}
    return dict(sorted(rows.items(), key=lambda row: -mean_accuracy(row[1])))


def published_json() -> dict[str, Any]:
    """The scores by medium, model, task and metric, as `dualcog leaderboard --json` prints them."""
    found: dict[str, Any] = {"format": _FORMAT, "source": SOURCE, "protocol": PROTOCOL, "image": {}, "video": {}}
    for medium in ("image", "video"):
        tasks = [task for task in PAPER_TASKS.values() if task.medium == medium]
        for model, values in published_scores(medium).items():
            left = (value if value is None else round(value, 6) for value in values)
            found[medium][model] = {task.name: {metric.name: next(left) for metric in task.metrics} for task in tasks}
    return found
