"""The questions in words. Their examples hold placeholders and no numbers, so a copy earns nothing."""

from collections.abc import Sequence

from dualcog_builder.records import Flight, ImageQuestion
from dualcog_sim.camera import FOV_DEG
from dualcog_tasks.data.directions import IN_VIEW
from dualcog_tasks.data.item import Option, option_lines

_HEADING = f" Image 2 is {FOV_DEG:g} degrees wide, and your heading is its middle."
_AHEAD = " Front means that the landmark's centre is within 10 degrees of your heading; further off is {0} or {2}."
_IMAGE_QUESTIONS = {
    "rel_position": "Image 2 was taken from elsewhere. On which side of the landmark are you in image 2? Sides are the "
    "landmark's own, as a driver's left and right are a car's.",
    "future_view": "From where image 1 was taken you fly {degrees} degrees {sense} around the landmark, as seen from "
    "above; your distance, height and aim may change too. Which of the other images do you then see?",
    "landmark_direction": "In which direction does the landmark lie from you in image 2?" + _HEADING,
    "action_decision": "You are where image 2 was taken. Which way must you fly to reach the landmark?" + _HEADING,
}
_GUESSED_FRONT = " What is called its front need not look like one, so go by the side that image 1 is said to show."


def image_prompt(
    question: ImageQuestion, description: str, options: Sequence[Option], *, front_guessed: bool = False
) -> str:
    sense = "clockwise" if question.clockwise_deg > 0 else "counterclockwise"
    asked = _IMAGE_QUESTIONS[question.task].format(degrees=abs(question.clockwise_deg), sense=sense)
    if front_guessed and question.task == "rel_position":
        asked += _GUESSED_FRONT
    # Where other directions are on offer too, as in the paper, the rule would strike them out for a guesser.
    if set(question.options) == set(IN_VIEW[question.difficulty]) and asked.endswith(_HEADING):
        asked += _AHEAD.format(*IN_VIEW[question.difficulty])
    return (
        f"Image 1 shows the landmark, the {description}, from its {question.reference} side. {asked}\n"
        f"Choose one option and give the landmark's box.\n{_listed(options)}"
    )


def behavior_prompt(flight: Flight, description: str, options: Sequence[Option]) -> str:
    asked = (
        "You flew one inspection, made of several manoeuvres. Choose the inspection and each of its manoeuvres, and "
        "give the start and end of each. The inspection lasts from its first manoeuvre to its last."
        if flight.composite
        else "You flew one manoeuvre. Choose it, and give its start and end."
    )
    return (
        f"The landmark is the {description}. It need not be in view. {asked} Hovering and turning on the spot are not "
        "manoeuvres. Senses of rotation are as seen from above. A camera that follows the landmark keeps it in the "
        f"middle of the picture.\n{_listed(options)}"
    )


def visibility_prompt(description: str) -> str:
    return (
        f"The landmark is the {description}. How many separate times is it in view in the video, and from when to "
        "when? It may never be. A part of it counts. Ignore glimpses and interruptions of less than half a second."
    )


def _listed(options: Sequence[Option]) -> str:
    return f"Options:\n{option_lines(options)}"
