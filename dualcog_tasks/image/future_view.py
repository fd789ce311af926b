"""`future_view`: which of several pictures does the drone see after an orbit? The options are those pictures."""

from collections.abc import Collection

from dualcog_tasks.data.item import Media, Option, lettered
from dualcog_tasks.image.base import ImageFacts, ImageTask


class FutureView(ImageTask):
    name, official_id, version = "future_view", "self_what", 2
    asks, state, pair = "which view follows an orbit", "self", "future_view"
    options_are_pictures, unfit_probes = True, {"open": "its options are pictures"}
    pictures = "The other images are candidate views. Give the landmark's box in the candidate that you choose."

    def wording(self, facts: ImageFacts) -> str:
        sense = "clockwise" if facts.clockwise_deg > 0 else "counterclockwise"
        return (
            f"From where image 1 was taken you fly {abs(facts.clockwise_deg)} degrees {sense} around the landmark, as "
            "seen from above; your distance, height and aim may change too. Which of the other images do you then see?"
        )

    def options(self, choices: Collection[str]) -> tuple[Option, ...]:
        return lettered(f"Image {number}" for number in range(2, 2 + len(choices)))

    def boxed_picture(self, place: int) -> int:
        return 1 + place

    def rotated_media(self, media: Media, step: int) -> Media:
        reference, *candidates = media.images
        return Media((reference, *candidates[step:], *candidates[:step]))
