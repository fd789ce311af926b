"""Decide whether a candidate makes a landmark."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

from dualcog_builder.landmarks.records import FlightPlan, ImageQuestion, Landmark, LandmarkView
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_builder.planning.flights import logged
from dualcog_builder.planning.flights.planner import plan_flight
from dualcog_builder.planning.footage.clips import clips_of
from dualcog_builder.planning.footage.questions import image_questions
from dualcog_builder.planning.footage.views import ring_of, shots_of
from dualcog_builder.planning.quality import POOR, sharp_from_m
from dualcog_builder.planning.recipes import RECIPES
from dualcog_builder.planning.views import first_good_view
from dualcog_builder.planning.weather import with_weather
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.tasks import PAPER_TASKS, TASKS

DIFFICULTIES = ("4way", "8way")
# With so many views refused, or none sharp within so many diagonals, their quality is taken for the cause of a failure.
_MANY_POOR, _FAR = 10, 5


def survey(site: CandidateSite) -> Landmark:
    """Plan the candidate's views, questions and flights, or raise `Dropped` with the reason why it cannot be used."""
    try:
        landmark = _photographed(site) if site.world.footage else _rendered(site)
    except Dropped:
        is_coarse = not site.world.footage and sharp_from_m(site) > _FAR * site.thing.box.diagonal_m
        if is_coarse or len(site.poor_cameras) >= (1 if site.world.footage else _MANY_POOR):
            raise Dropped(POOR) from None
        raise
    skipped = tuple(task for task in PAPER_TASKS if task not in site.ranges.tasks)
    return replace(landmark, skipped_tasks=skipped, poor_views=len(site.poor_cameras))


def _rendered(site: CandidateSite) -> Landmark:
    recipe, thing, scene = RECIPES[site.candidate.settings.recipe], site.thing, site.world.scene
    # A user's objects are few, so such ones are kept: they are surveyed last, and the card or the review notes them.
    if not thing.source_id and thing.symmetry != 1:
        raise Dropped("it has no single front")
    if not thing.source_id and sum(other.description == thing.description for other in scene.things) > 1:
        raise Dropped("its description fits another thing too")
    reason = "a side of it is hidden, or too small in the picture"
    views = {side: first_good_view(site, recipe.ring_cameras(site, side), reason) for side in DIRECTIONS}
    specs = logged.flight_specs if site.candidate.settings.flight_log else recipe.flight_specs
    landmark = _asked(site, views, recipe.image_questions, lambda: (plan_flight(site, spec) for spec in specs(site)))
    return with_weather(site, landmark)


def _photographed(site: CandidateSite) -> Landmark:
    assert site.world.footage
    shots = shots_of(site)
    landmark = _asked(site, ring_of(shots), partial(image_questions, shots), partial(clips_of, site))
    return replace(landmark, is_paired=site.world.footage.is_paired)


def _asked(
    site: CandidateSite,
    views: dict[str, LandmarkView],
    ask: Callable[[CandidateSite, dict[str, LandmarkView], str], list[ImageQuestion]],
    fly: Callable[[], Iterable[FlightPlan]],
) -> Landmark:
    """Return the landmark with these views of its sides, and with the questions and flights that the recipe wants."""
    tasks, rounds = site.ranges.tasks, site.candidate.question_set.rounds
    first, *later = (replace(site, round=number, rounds=rounds) for number in range(rounds))
    questions = [question for level in DIFFICULTIES for question in ask(first, views, level)]
    for again, level in product(later, DIFFICULTIES):
        with suppress(Dropped):  # or many rounds would drop nearly every landmark of a crowded scene
            questions += ask(again, views, level)
    questions = [question for question in dict.fromkeys(questions) if question.task in tasks]
    shown = {*DIRECTIONS, *(name for question in questions for name in (question.reference_view, *question.views))}
    views = {name: view for name, view in views.items() if name in shown}
    has_video = site.candidate.question_set.video and any(TASKS[task].medium == "video" for task in tasks)
    flights = tuple(fly() if has_video else ())
    if not (questions or flights):
        raise Dropped("no view fits any of the recipe's questions")
    return Landmark(site.world.scene.name, site.thing, views, tuple(questions), flights)
