"""What a guesser can get from the balanced recipe, at full size but without drawing the pictures."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from statistics import fmean

import pytest

from dualcog_builder.planning.candidates import Candidate, Dropped
from dualcog_builder.planning.survey import survey
from dualcog_builder.settings import QuestionSet, Settings
from dualcog_tasks.analysis.audit.auditing import audit_data
from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.datasets.loading import Data
from dualcog_tasks.tasks import TASKS
from dualcog_tasks.video.flight_behavior import is_composite
from tests.support.worlds import items_of, surveyed


def audit(landmarks, recipe="balanced", kinds=("image",)):
    items = [item for item in items_of(landmarks, recipe) if TASKS[item.task].answer_form in kinds]
    return audit_data(Data("built", items))["tasks"]


def informed_guess(item):
    """What one who knows the recipe earns by ticking both inspections, or else everything, for most of the clip."""
    options, duration_s = item.question.options, item.question.duration_s
    ticked = [option for option in options if is_composite(option.label)] or options
    events = tuple(Event(option.id, ((0.25 * duration_s, 0.8 * duration_s),)) for option in ticked)
    return TASKS[item.task].grounded(answer=Answer(events=events), gold=item.answer)


def test_image_tasks_cannot_be_guessed():
    landmarks, settings = [], Settings(11, quality="small", train=QuestionSet(video=False))
    for number in range(520):
        with suppress(Dropped):
            landmarks.append(survey(Candidate(settings, "train", number).site()))
    for entry in audit(landmarks).values():
        assert entry["n"] >= 1000
        assert entry["chance"]["acc"] <= 1 / 3 + 1e-9
        for name in ("commonest label", "text classifier"):
            cell = entry["strategies"][name]["acc"]
            assert cell["value"] <= cell["chance"] + 3 * cell["stderr"]
        for name in ("best constant box", "copied reference box"):
            assert entry["strategies"][name]["bbox50"]["value"] <= 0.15
        assert "copied prompt example" not in entry["strategies"]
    for question in (question for landmark in landmarks for question in landmark.questions):
        if question.task in ("rel_position", "future_view"):
            places = {DIRECTIONS.index(side) for side in question.options}
            assert question.reference not in question.options
            assert not any((place + 1) % 8 in places for place in places)


@pytest.mark.xdist_group("surveyed")
def test_video_tasks_cannot_be_guessed():
    landmarks = [landmark for _, landmark in surveyed("balanced", 104)]
    for entry in audit(landmarks, kinds=("behavior", "visibility")).values():
        assert entry["n"] >= 200
        assert max(cells["grounded"]["value"] for cells in entry["strategies"].values()) <= 0.25
        assert max(entry["whole_clip"].values()) < 0.5
    informed = [informed_guess(item) for item in items_of(landmarks, "balanced") if item.task == "flight_behavior"]
    assert fmean(informed) <= 0.24
    flights = [flight for landmark in landmarks for flight in landmark.flights]
    counts = Counter(len(flight.sightings) for flight in flights)
    assert all(0.05 < counts[count] / len(flights) < 0.4 for count in range(5))
    places = {
        [leg.move.kind for leg in flight.legs].index("gradual_approach") for flight in flights if flight.composite
    }
    assert places == {0, 1, 2, 3}


@pytest.mark.xdist_group("surveyed")
def test_the_same_audit_finds_the_shortcuts_of_the_paper_recipe():
    landmarks = [replace(landmark, flights=()) for _, landmark in surveyed("paper", 20)]
    assert audit(landmarks, "paper")["rel_position"]["strategies"]["best constant box"]["bbox50"]["value"] > 0.4
