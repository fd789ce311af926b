"""`action_decision`: which way must the drone fly to reach the landmark?"""

from dualcog_tasks.image.base import THE_DRONE, ImageFacts, ImageTask, heading_note


class ActionDecision(ImageTask):
    name, official_id, version = "action_decision", "env_how", 2
    asks, state, pair = "which way to fly to reach the landmark", "environment", "future_view"
    subject, origin = r"\b(?:fly|move)\b", THE_DRONE

    def wording(self, facts: ImageFacts) -> str:
        return f"You are where image 2 was taken. Which way must you fly to reach the landmark? {heading_note(facts)}"
