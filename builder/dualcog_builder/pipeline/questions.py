"""Turn a landmark's plan into items, each with its question and ground truth."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from dualcog_builder.landmarks.records import FPS, FlightPlan, Landmark
from dualcog_builder.landmarks.rendered import marked_name, twin_name
from dualcog_builder.pipeline.factors import clip_factors, image_factors
from dualcog_builder.pipeline.item_ids import plan_text
from dualcog_builder.planning.recipes import Recipe
from dualcog_sim.seeds import rng_for, shuffled
from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.item import PICTURES, RENDERED, Item, Question
from dualcog_tasks.image.base import ImageFacts, ImageTask
from dualcog_tasks.tasks import TASKS
from dualcog_tasks.video.flight_behavior import FlightBehavior
from dualcog_tasks.video.visibility import Visibility


@dataclass(frozen=True, slots=True)
class PlannedItem:
    """An item, and the names of its pictures and clip in its landmark's archive."""

    item: Item
    images: tuple[str, ...]
    clip: str = ""


def plan_items(landmark: Landmark, recipe: Recipe, scene_flights: Sequence[FlightPlan]) -> Iterator[PlannedItem]:
    """Yield the landmark's items. `scene_flights` are all the flights of its scene, which may supply distractors.

    Each id ends in a hash of the plan and the prompt, so replies to one build never pass for replies to another.
    """
    plan = plan_text(landmark)
    for planned in (*_image_items(landmark), *_video_items(landmark, recipe, scene_flights)):
        if planned.item.task in landmark.skipped_tasks:
            continue
        suffix = hashlib.sha256(f"{plan}{planned.item.question.prompt}".encode()).hexdigest()[:6]
        for one in _with_twin(planned) if landmark.is_paired else [planned]:
            yield replace(one, item=replace(one.item, id=f"{one.item.id}_{suffix}"))


def _with_twin(real: PlannedItem) -> list[PlannedItem]:
    """The item, and the same question and answer on pictures that were rendered from the same cameras."""
    item, (reference, *others) = real.item, real.images
    twin = replace(item, id=f"{item.id}_{RENDERED}", pair=item.pair and f"{item.pair}_{RENDERED}")
    images = marked_name(twin_name(reference.removesuffix(marked_name("")))), *map(twin_name, others)
    return [
        replace(real, item=replace(item, factors={**item.factors, PICTURES: "real"})),
        PlannedItem(
            replace(twin, factors={**item.factors, PICTURES: RENDERED}), images, real.clip and twin_name(real.clip)
        ),
    ]


def _image_items(landmark: Landmark) -> Iterator[PlannedItem]:
    thing, counts = landmark.thing, Counter[tuple[str, str]]()
    for asked in landmark.questions:
        task, place = cast(ImageTask, TASKS[asked.task]), asked.options.index(asked.gold)
        facts = thing.description, asked.reference, asked.options, asked.difficulty
        view = landmark.views[asked.answer_view]
        varied_light = view.weather.light != landmark.views[asked.reference_view].weather.light
        more = asked.clockwise_deg, thing.front_guessed, asked.surroundings, varied_light
        question = task.question(ImageFacts(*facts, view.camera.fov_deg, *more))
        answer = Answer((question.options[place].id,), view.box)
        number = counts[asked.task, asked.difficulty] = counts[asked.task, asked.difficulty] + 1
        variant = f"{asked.difficulty}_{number}" if number > 1 else asked.difficulty
        item = _item(landmark, variant, question, answer, asked.difficulty, asked.reference_view)
        yield PlannedItem(
            replace(item, factors=image_factors(landmark, asked)), (marked_name(asked.reference_view), *asked.views)
        )


def _video_items(landmark: Landmark, recipe: Recipe, scene_flights: Sequence[FlightPlan]) -> Iterator[PlannedItem]:
    """Yield two items for each flight, or one if no manoeuvre is named. Their picture is the largest reference."""
    references = [one.reference for one in landmark.questions if one.reference in landmark.views] or landmark.sides
    side = max(references, key=lambda side: landmark.views[side].pixels)
    for flight in landmark.flights:
        behavior = [_behavior(landmark, flight, recipe, scene_flights)] if flight.legs else []
        for question, answer in (*behavior, _visibility(landmark, flight)):
            item = _item(landmark, flight.name, question, answer, flight.difficulty, side)
            yield PlannedItem(replace(item, factors=clip_factors(landmark, flight)), (marked_name(side),), flight.name)


def _behavior(
    landmark: Landmark, flight: FlightPlan, recipe: Recipe, scene_flights: Sequence[FlightPlan]
) -> tuple[Question, Answer]:
    """Ask which manoeuvres were flown and when. The options are the true labels shuffled among distractors."""
    rng = rng_for(landmark.scene, landmark.id, "options", flight.name)
    flown = {leg.move.label() if flight.offered else recipe.leg_label(leg): leg.interval for leg in flight.legs}
    if flight.composite:
        flown[recipe.composite_label(flight)] = flight.legs[0].interval[0], flight.legs[-1].interval[1]
    wrong = [move.label() for move in flight.offered] or recipe.distractors(flight, scene_flights, rng)
    labels = shuffled(rng, [*flown, *wrong])
    description, duration_s = landmark.thing.description, len(flight.poses) / FPS
    question = FlightBehavior().question(description, duration_s, labels, composite=bool(flight.composite))
    events = tuple(Event(option.id, (flown[option.label],)) for option in question.options if option.label in flown)
    return question, Answer(events=events)


def _visibility(landmark: Landmark, flight: FlightPlan) -> tuple[Question, Answer]:
    question = Visibility().question(landmark.thing.description, len(flight.poses) / FPS)
    return question, Answer(count=len(flight.sightings), intervals=flight.sightings)


def _item(landmark: Landmark, variant: str, question: Question, answer: Answer, difficulty: str, side: str) -> Item:
    """Make an item whose id still lacks its hash. `side` names its reference picture."""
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
