"""`rel_position`: on which side of the landmark is the drone?"""

from dualcog_tasks.image.base import ImageFacts, ImageTask

_GUESSED_FRONT = " What is called its front need not look like one, so go by the side that image 1 is said to show."


class RelPosition(ImageTask):
    name, official_id, version = "rel_position", "self_where", 2
    asks, state, pair = "which side of the landmark the drone is on", "self", "rel_position"
    subject = r"\b(?:I|I'm|you|we|drone|UAV|camera|my position)\b"

    def wording(self, facts: ImageFacts) -> str:
        return (
            "Image 2 was taken from elsewhere. On which side of the landmark are you in image 2? Sides are the "
            "landmark's own, as a driver's left and right are a car's."
        ) + _GUESSED_FRONT * facts.front_guessed
