"""The six tasks."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["image", "behavior", "visibility"]
"""The shape of a task's answer: option and box, options with intervals, or count and intervals."""


@dataclass(frozen=True, slots=True)
class TaskSpec:
    name: str
    official_id: str
    kind: Kind
    state: Literal["self", "environment"]
    asks: str
    version: int = 2  # raise it with any change that could move the task's scores

    @property
    def medium(self) -> Literal["image", "video"]:
        return "image" if self.kind == "image" else "video"


TASKS = {
    spec.name: spec
    for spec in (
        TaskSpec("rel_position", "self_where", "image", "self", "which side of the landmark the drone is on"),
        TaskSpec("future_view", "self_what", "image", "self", "which view follows an orbit"),
        TaskSpec(
            "landmark_direction",
            "env_where",
            "image",
            "environment",
            "where the landmark lies from the heading",
        ),
        TaskSpec("action_decision", "env_how", "image", "environment", "which way to fly to reach the landmark"),
        TaskSpec(
            "flight_behavior",
            "self_instance_recognition_joint",
            "behavior",
            "self",
            "which manoeuvres were flown, and when",
        ),
        TaskSpec(
            "visibility",
            "env_visibility_reasoning",
            "visibility",
            "environment",
            "how often and when the landmark is seen",
        ),
    )
}

PROTOCOL = "uav-dualcog@2ce147a"
"""The commit of the official code whose reading and formulas the official score reproduces."""

RELEASE_ITEMS_PER_TASK = 1024
RELEASE_SCENES = frozenset(f"env_{number}" for number in (7, 8, 9, 10, 11, 13, 16, 17, 20, 21, 23, 24))
