"""The third stage: a landmark's items."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from dualcog_builder.media import marked_name
from dualcog_builder.recipes import Recipe
from dualcog_builder.records import FPS, Flight, ImageQuestion, Landmark
from dualcog_sim.camera import FOV_DEG
from dualcog_sim.seeds import rng_for, shuffled
from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.item import Item, Question
from dualcog_tasks.image.base import ImageFacts, ImageTask
from dualcog_tasks.tasks import TASKS
from dualcog_tasks.video.flight_behavior import FlightBehavior
from dualcog_tasks.video.visibility import Visibility


@dataclass(frozen=True, slots=True)
class Draft:
    """An item, and the names of its files among its landmark's media."""

    item: Item
    images: tuple[str, ...]
    clip: str | None = None

    @property
    def name(self) -> str:
        return item_name(self.item)

    @property
    def parts(self) -> tuple[str, ...]:
        """What a reviewer can reject to be rid of it."""
        return (self.name, self.clip) if self.clip else (self.name,)


def item_name(item: Item) -> str:
    """Its task and variant: the part of its id that an edited label leaves alone."""
    return item.id.removeprefix(f"{item.scene}_{item.landmark}_").rpartition("_")[0]


def draft_items(landmark: Landmark, recipe: Recipe, scene_flights: Sequence[Flight]) -> Iterator[Draft]:
    """Ids end in a hash of the plan and the prompt, so replies to one build never pass for replies to another."""
    plan = repr(landmark)
    for draft in _drafts(landmark, recipe, scene_flights):
        stamp = hashlib.sha256(f"{plan}{draft.item.question.prompt}".encode()).hexdigest()[:6]
        yield replace(draft, item=replace(draft.item, id=f"{draft.item.id}_{stamp}"))


def _drafts(landmark: Landmark, recipe: Recipe, scene_flights: Sequence[Flight]) -> Iterator[Draft]:
    asked: Counter[tuple[str, str]] = Counter()
    for each in landmark.questions:
        asked[each.task, each.difficulty] += 1
        yield _image_item(landmark, each, asked[each.task, each.difficulty])
    side = max((question.reference for question in landmark.questions), key=lambda side: landmark.views[side].pixels)
    for flight in landmark.flights:
        for question, answer in (_behavior(landmark, flight, recipe, scene_flights), _visibility(landmark, flight)):
            item = _item(landmark, flight.name, question, answer, flight.difficulty, side)
            yield Draft(item, (marked_name(side),), flight.name)


def _image_item(landmark: Landmark, asked: ImageQuestion, number: int) -> Draft:
    task, thing, place = cast(ImageTask, TASKS[asked.task]), landmark.thing, asked.options.index(asked.gold)
    facts = thing.description, asked.reference, asked.options, asked.difficulty
    question = task.question(ImageFacts(*facts, FOV_DEG, asked.clockwise_deg, thing.front_guessed))
    answer = Answer((question.options[place].id,), landmark.views[asked.boxed_view].box)
    variant = f"{asked.difficulty}_{number}" if number > 1 else asked.difficulty
    item = _item(landmark, variant, question, answer, asked.difficulty, asked.reference)
    return Draft(item, (marked_name(asked.reference), *asked.views))


def _behavior(
    landmark: Landmark, flight: Flight, recipe: Recipe, scene_flights: Sequence[Flight]
) -> tuple[Question, Answer]:
    rng = rng_for(landmark.scene, landmark.id, "options", flight.name)
    flown = {recipe.leg_label(leg): leg.interval for leg in flight.legs}
    if flight.composite:
        flown[recipe.composite_label(flight)] = flight.legs[0].interval[0], flight.legs[-1].interval[1]
    labels = shuffled(rng, [*flown, *recipe.distractors(flight, scene_flights, rng)])
    description, duration_s = landmark.thing.description, len(flight.poses) / FPS
    question = FlightBehavior().question(description, duration_s, labels, composite=bool(flight.composite))
    events = tuple(Event(option.id, (flown[option.label],)) for option in question.options if option.label in flown)
    return question, Answer(events=events)


def _visibility(landmark: Landmark, flight: Flight) -> tuple[Question, Answer]:
    question = Visibility().question(landmark.thing.description, len(flight.poses) / FPS)
    return question, Answer(count=len(flight.sightings), intervals=flight.sightings)


def _item(landmark: Landmark, variant: str, question: Question, answer: Answer, difficulty: str, side: str) -> Item:
    return Item(
        id=f"{landmark.scene}_{landmark.id}_{question.task}_{variant}",
        question=question,
        answer=answer,
        scene=landmark.scene,
        landmark=landmark.id,
        category=landmark.thing.category,
        difficulty=difficulty,
        pair="" if TASKS[question.task].medium == "image" else f"{landmark.scene}/{landmark.id}/{variant}",
        reference_box=landmark.views[side].box,
    )
