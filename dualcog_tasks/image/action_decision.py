"""`action_decision`: which way must the drone fly to reach the landmark?"""

from dualcog_tasks.image.base import THE_DRONE, ImageFacts, ImageTask, heading_note

_AROUND_OBSTACLES = (
    "A white dot in it marks the ground straight below you. You must descend to there, and then fly to the "
    "landmark just above the ground: around every wall, tree, building or other object, and never over or under one. "
    "Which way do you set off on the shortest safe route?"
)


class ActionDecision(ImageTask):
    name, official_id, version = "action_decision", "env_how", 2
    asks, state, pair = "which way to fly to reach the landmark", "environment", "future_view"
    subject, origin = r"\b(?:fly|move)\b", THE_DRONE

    def wording(self, facts: ImageFacts) -> str:
        asked = _AROUND_OBSTACLES if facts.surroundings else "Which way must you fly to reach the landmark?"
        return f"You are where image 2 was taken. {asked} {heading_note(facts)}"
