"""The list of tasks."""

from dualcog_tasks.image.action_decision import ActionDecision
from dualcog_tasks.image.future_view import FutureView
from dualcog_tasks.image.landmark_direction import LandmarkDirection
from dualcog_tasks.image.rel_position import RelPosition
from dualcog_tasks.task import Task
from dualcog_tasks.video.flight_behavior import FlightBehavior
from dualcog_tasks.video.visibility import Visibility

_ALL: list[Task] = [
    RelPosition(),
    FutureView(),
    LandmarkDirection(),
    ActionDecision(),
    FlightBehavior(),
    Visibility(),
]
TASKS = {task.name: task for task in _ALL}
PAPER_TASKS = {name: task for name, task in TASKS.items() if task.official_id}
"""Those of UAV-DualCog itself. The paper's means and the leaderboard are of these alone."""

PROTOCOL = "uav-dualcog@2ce147a"
"""The commit of the official code whose reading and formulas the official score reproduces."""

RELEASE_ITEMS_PER_TASK = 1024
RELEASE_SCENES = frozenset(f"env_{number}" for number in (7, 8, 9, 10, 11, 13, 16, 17, 20, 21, 23, 24))
