"""What the image tasks share: the answer is one option and the landmark's bounding box."""

import re
from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Any, ClassVar

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.directions import DIRECTIONS, IN_VIEW
from dualcog_tasks.data.item import NULL_BOX, Item, Option, Question, around_options, lettered, option_lines
from dualcog_tasks.scorers.diagnostic import image
from dualcog_tasks.scorers.diagnostic.notes import Reader
from dualcog_tasks.scorers.diagnostic.vocabulary import direction_in, known_option
from dualcog_tasks.scorers.metrics import Metric, Row
from dualcog_tasks.scorers.official import option_and_box
from dualcog_tasks.scorers.overlap import HIT, box_iou
from dualcog_tasks.scorers.reply import Reading
from dualcog_tasks.scorers.schema import are_letters, is_box
from dualcog_tasks.task import Task

_ROLE = "You are a drone with a forward camera. Image 1 is a reference view in which a red box marks a landmark."
THE_DRONE = r"\b(?:drone|UAV|camera|heading|viewer|observer|position)"
_BOX = (
    '"bbox_xyxy_norm":[<left>,<top>,<right>,<bottom>]}\n'
    "The four numbers are fractions of the image's width and height, from 0 to 1, measured from its top left."
)
_OR_NULL = f" If the landmark is not in image 2, {NULL_BOX}."


@dataclass(frozen=True, slots=True)
class ImageFacts:
    """What a builder knows of the pictures that it asks about."""

    description: str  # of the landmark
    reference: str  # the side that the reference picture shows
    choices: tuple[str, ...]
    difficulty: str
    fov_deg: float
    clockwise_deg: int = 0  # how far the drone is to orbit
    front_guessed: bool = False  # nobody has said which side is the landmark's front
    surroundings: bool = False  # the answer follows from what stands around the landmark, not from its place alone
    varied_light: bool = False


class ImageTask(Task):
    """A new image task needs `name`, `asks`, `state` and `wording`."""

    medium, answer_form, letters = "image", "image", "ABCD"
    metrics = Metric("acc"), Metric("bbox50"), Metric("miou")
    headline, overlap, evidence_failure = "acc", "miou", "grounding"

    pictures: ClassVar[str] = "Image 2 is what your camera sees now. Give the landmark's box in image 2."
    subject: ClassVar[str] = ""  # a pattern for what a sentence must be about, if its direction is to be the answer
    origin: ClassVar[str] = ""  # a pattern for what that direction must be taken from, if the sentence names it

    @abstractmethod
    def wording(self, facts: ImageFacts) -> str:
        """The question itself, which stands between the landmark's description and the options."""

    def options(self, choices: Collection[str]) -> tuple[Option, ...]:
        return lettered(choices)

    def question(self, facts: ImageFacts) -> Question:
        """The whole question. Its example holds placeholders and no numbers, so that a copy earns nothing."""
        options = self.options(facts.choices)
        light = "The images were taken at different times of day. " * facts.varied_light
        wording = self.wording(facts)
        allows_null = NULL_BOX in wording
        prompt = (
            f"Image 1 shows the landmark, the {facts.description}, from its {facts.reference} side. {light}"
            f"{wording}\nChoose one option and give the landmark's box{', or null' * allows_null}.\n"
            f"Options:\n{option_lines(options)}"
        )
        # In the system prompt too, which gives the form of the reply, and which a log keeps with its item.
        return Question(self.name, self.system_prompt + _OR_NULL * allows_null, prompt, options)

    @property
    def system_prompt(self) -> str:
        form = 'Reply with one JSON object and nothing else, in this form:\n{"answer_option_id":"<letter>",'
        return f"{_ROLE} {self.pictures}\n{form}{_BOX}"

    @cached_property
    def reader(self) -> Reader:
        example = Answer(option_ids=("A",), box=(0.1, 0.2, 0.3, 0.4))
        readers = option_and_box, image.from_json, image.from_prose
        return Reader(*readers, example, True, self.options_are_pictures, self.subject, self.origin)

    def follows_schema(self, fields: dict[str, Any], *, letters: Collection[str], gold: Answer) -> bool:
        # An official item may have several right letters, or no box.
        chosen = fields.get("answer_option_ids") if len(gold.option_ids) > 1 else [fields.get("answer_option_id")]
        box = fields.get("bbox_xyxy_norm", ())
        return len(fields) == 2 and are_letters(chosen, letters) and (is_box(box) or (box is None and not gold.box))

    def official_values(self, item: Item, reading: Reading) -> Row:
        answer, gold = reading.answer, item.answer
        row: Row = {"acc": self.answer_credit(answer=answer, gold=gold)}
        if gold.box:
            iou = box_iou(answer.box, gold.box) if answer.box else 0.0
            row |= {"bbox50": float(iou >= HIT), "miou": iou}
        return row

    def grounded(self, *, answer: Answer, gold: Answer) -> float:
        located = gold.box is None or (answer.box is not None and box_iou(answer.box, gold.box) >= HIT)
        return located * self.answer_credit(answer=answer, gold=gold)

    def answer_credit(self, *, answer: Answer, gold: Answer) -> float:
        return float(set(answer.option_ids) == set(gold.option_ids))

    def random_answer(self, question: Question, rng: Random) -> Answer:
        option = rng.choice(question.options)
        (x1, x2), (y1, y2) = (sorted(round(rng.uniform(0, 1), 3) for _ in range(2)) for _ in range(2))
        return Answer(option_ids=(option.id,), box=(x1, y1, x2, y2))

    def chance(self, item: Item) -> Row:
        return {"acc": (len(item.answer.option_ids) == 1) / len(item.question.options)}

    def is_whole(self, answer: Answer, *, says_unseen: bool = False) -> bool:
        return bool(answer.option_ids and (answer.box or says_unseen))

    def boxed_picture(self, place: int) -> int:
        return 1

    def opened(self, item: Item) -> Item:
        options, labels = lettered(DIRECTIONS), item.question.labels
        stem = re.sub(r"\s*Options:\s*$", "", around_options(item.question)[0])
        prompt = re.sub(r"(?:Select|Choose) one option|Give a letter", "Name the direction", stem)
        is_cardinal = item.difficulty == "4way"
        ways = "one of the four main directions" if is_cardinal else "one of eight directions, diagonals included"
        system = (
            f"{_ROLE} {self.pictures}\nAnswer in your own words, with {ways}. "
            f'Reply with one JSON object and nothing else:\n{{"answer":"<direction>",{_BOX}'
            f"{_OR_NULL * item.question.allows_null_box}"
        )
        gold = tuple(known_option(labels[old], direction_in, options) for old in item.answer.option_ids)
        question = replace(item.question, system_prompt=system, prompt=prompt, options=options, open_ended=True)
        return replace(item, question=question, answer=replace(item.answer, option_ids=gold))

    def in_words(self, question: Question, answer: Answer) -> dict[str, Any]:
        return {"answer": question.labels[answer.option_ids[0]], "bbox_xyxy_norm": answer.box}


def heading_note(facts: ImageFacts) -> str:
    """The sentences that tell how directions are measured from the drone's heading."""
    note = f"Image 2 is {facts.fov_deg:g} degrees wide, and your heading is its middle."
    if facts.surroundings:
        apart_deg = 90 if facts.difficulty == "4way" else 45
        return f"{note} Directions are as on a map, {apart_deg} degrees apart with Front ahead; choose the nearest."
    left, _, right = in_view = IN_VIEW[facts.difficulty]
    if set(facts.choices) != set(in_view):  # as in the paper; the rule would strike the others out for a guesser
        return note
    rule = f"Front means that the landmark's centre is within 10 degrees of your heading; further off is {left} or"
    return f"{note} {rule} {right}."
