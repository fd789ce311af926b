"""The third stage: a landmark's items."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from dualcog_builder import prompts
from dualcog_builder.media import marked_name
from dualcog_builder.recipes import Recipe
from dualcog_builder.records import FPS, Flight, ImageQuestion, Landmark
from dualcog_sim.seeds import rng_for, shuffled
from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.item import Item, Option, Question
from dualcog_tasks.image.prompts import system_prompt as image_system_prompt
from dualcog_tasks.video.prompts import system_prompt as video_system_prompt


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
    shows_pictures = asked.task == "future_view"
    options = _lettered([f"Image {n}" for n in range(2, 2 + len(asked.options))] if shows_pictures else asked.options)
    prompt = prompts.image_prompt(
        asked, landmark.thing.description, options, front_guessed=landmark.thing.front_guessed
    )
    question = Question(asked.task, image_system_prompt(asked.task), prompt, options)
    answer = Answer((options[asked.options.index(asked.gold)].id,), landmark.views[asked.boxed_view].box)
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
    options = _lettered(shuffled(rng, [*flown, *recipe.distractors(flight, scene_flights, rng)]))
    prompt = prompts.behavior_prompt(flight, landmark.thing.description, options)
    events = tuple(Event(option.id, (flown[option.label],)) for option in options if option.label in flown)
    return _video_question("flight_behavior", flight, prompt, options), Answer(events=events)


def _visibility(landmark: Landmark, flight: Flight) -> tuple[Question, Answer]:
    question = _video_question("visibility", flight, prompts.visibility_prompt(landmark.thing.description))
    return question, Answer(count=len(flight.sightings), intervals=flight.sightings)


def _video_question(task: str, flight: Flight, prompt: str, options: tuple[Option, ...] = ()) -> Question:
    return Question(task, video_system_prompt(task), prompt, options, duration_s=len(flight.poses) / FPS)


def _lettered(labels: Sequence[str]) -> tuple[Option, ...]:
    return tuple(map(Option, ascii_uppercase, labels))


def _item(landmark: Landmark, variant: str, question: Question, answer: Answer, difficulty: str, side: str) -> Item:
    return Item(
        id=f"{landmark.scene}_{landmark.id}_{question.task}_{variant}",
        question=question,
        answer=answer,
        scene=landmark.scene,
        landmark=landmark.id,
        category=landmark.thing.category,
        difficulty=difficulty,
        pair="" if question.kind == "image" else f"{landmark.scene}/{landmark.id}/{variant}",
        reference_box=landmark.views[side].box,
    )
