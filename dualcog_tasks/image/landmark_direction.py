"""`landmark_direction`: where does the landmark lie, from the drone's heading?"""

from dualcog_tasks.data.item import NULL_BOX
from dualcog_tasks.image.base import THE_DRONE, ImageFacts, ImageTask, heading_note

_MAY_BE_UNSEEN = f" The landmark may be outside image 2. If it is, place it by what both images show, and {NULL_BOX}."


class LandmarkDirection(ImageTask):
    name, official_id, version = "landmark_direction", "env_where", 2
    asks, state, pair = "where the landmark lies from the heading", "environment", "rel_position"
    subject, origin = r"\b(?:landmark|it|target)\b", THE_DRONE
    may_be_unseen = True

    def wording(self, facts: ImageFacts) -> str:
        asked = f"In which direction does the landmark lie from you in image 2? {heading_note(facts)}"
        return asked + _MAY_BE_UNSEEN * facts.surroundings
