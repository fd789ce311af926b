"""The hard recipe, whose items need spatial reasoning: neither the text nor a match of colours gives an answer away.

`sides` plans the two tasks about the drone's own place, `direction` and `decision` one task each, `flights` the clips.
"""

from contextlib import suppress

from dualcog_builder.landmarks.records import ImageQuestion, LandmarkView
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_builder.planning.recipes.balanced import composite_label, leg_label
from dualcog_builder.planning.recipes.hard.decision import action_decision
from dualcog_builder.planning.recipes.hard.direction import landmark_direction
from dualcog_builder.planning.recipes.hard.flights import distractors, flight_specs
from dualcog_builder.planning.recipes.hard.sides import future_view, rel_position, ring_cameras
from dualcog_builder.planning.views import is_occlusion_due

__all__ = ["composite_label", "distractors", "flight_specs", "image_questions", "leg_label", "ring_cameras"]

# Those that can seldom hide the landmark come first, so that the others can make up for them.
_PLANNERS = {
    "action_decision": action_decision,
    "landmark_direction": landmark_direction,
    "rel_position": rel_position,
    "future_view": future_view,
}


def image_questions(site: CandidateSite, views: dict[str, LandmarkView], difficulty: str) -> list[ImageQuestion]:
    """Return one question for each image task.

    A user's scene has few landmarks and was not laid out for these questions, so there one that finds no view is left
    out, and the landmark stays.
    """
    questions: list[ImageQuestion] = []
    for plan in (plan for task, plan in _PLANNERS.items() if task in site.ranges.tasks):
        occluded = is_occlusion_due(site, [views[question.answer_view] for question in questions], difficulty)
        with suppress(*[Dropped] * site.is_real):
            questions.append(plan(site, views, difficulty, occluded))
    return questions
