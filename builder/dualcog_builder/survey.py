"""The first stage: decide whether a candidate makes a landmark, and plan its views, questions and flights."""

from contextlib import suppress
from itertools import product

from dualcog_builder.flights.planner import plan_flight
from dualcog_builder.recipes import RECIPES
from dualcog_builder.records import Landmark
from dualcog_builder.sites import Dropped, Site
from dualcog_builder.views import first_good_view
from dualcog_tasks.data.directions import DIRECTIONS

DIFFICULTIES = ("4way", "8way")


def survey(site: Site) -> Landmark:
    recipe, thing, scene = RECIPES[site.candidate.settings.recipe], site.thing, site.world.scene
    # A user's things are few, so these come last among them, and the card or the review deals with them.
    if not thing.source_id and thing.symmetry != 1:
        raise Dropped("it has no single front")
    if not thing.source_id and sum(other.description == thing.description for other in scene.things) > 1:
        raise Dropped("its description fits another thing too")
    reason = "a side of it is hidden, or too small in the picture"
    views = {side: first_good_view(site, recipe.ring_cameras(site, side), reason) for side in DIRECTIONS}
    first, *later = site.each_round()
    questions = [question for level in DIFFICULTIES for question in recipe.image_questions(first, views, level)]
    for again, level in product(later, DIFFICULTIES):
        with suppress(Dropped):  # or many rounds would drop nearly every landmark of a crowded scene
            questions += recipe.image_questions(again, views, level)
    programmes = recipe.programmes(site) if site.candidate.syllabus.video else ()
    flights = tuple(plan_flight(site, programme) for programme in programmes)
    return Landmark(scene.name, thing, views, tuple(dict.fromkeys(questions)), flights)
