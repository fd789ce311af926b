"""Small worlds whose labels can be worked out by hand, and landmarks surveyed without rendering."""

from dataclasses import replace
from functools import cache

from dualcog_builder.pipeline.questions import plan_items
from dualcog_builder.planning.candidates import Candidate, CandidateSite, Dropped, LoadedWorld
from dualcog_builder.planning.recipes import RECIPES
from dualcog_builder.planning.survey import survey
from dualcog_builder.settings import QuestionSet, Settings
from dualcog_sim.geometry import OrientedBox
from dualcog_sim.scene import Mesh, Scene, Thing
from dualcog_sim.worlds.shapes import Model, Paint, across

RED, GREEN, BLUE, GREY = (Paint(colour) for colour in ((230, 0, 0), (0, 230, 0), (0, 0, 230), (150, 150, 150)))


def block(x, y, z, paint=GREY):
    model = Model()
    model.box(x, y, z, paint)
    return model.mesh()


def ship_scene(*scenery):
    """A cube that faces +x with a blue bow, and, as on a ship, is red to port (its left) and green to starboard."""
    ship = Mesh.joined(
        [
            block(across(3), across(3), (0, 6)),
            block((3, 3.1), across(3), (0, 6), BLUE),
            block(across(3), (3, 3.1), (0, 6), RED),
            block(across(3), (-3.1, -3), (0, 6), GREEN),
        ]
    ).named(1)
    thing = Thing(1, "other", "ship", "ship", OrientedBox.around(ship.triangles, 0))
    return Scene("ship", Mesh.joined([block(across(400), across(400), (-1, 0)), ship, *scenery]), (thing,))


def site_in(scene, recipe="balanced", number=0, **changes):
    candidate = Candidate(Settings(recipe=recipe, quality="small"), "test", number)
    return CandidateSite(candidate, LoadedWorld(scene), replace(scene.things[0], **changes))


@cache
def surveyed(recipe, count):
    """Pairs of a site and its landmark."""
    found = []
    for number in range(count):
        site = Candidate(Settings(5, recipe, "small"), "test", number).site()
        try:
            found.append((site, survey(site)))
        except Dropped:
            continue
    assert len(found) > 0.8 * count
    return found


@cache
def surveyed_for_training(recipe):
    settings = Settings(5, recipe, "small", train=QuestionSet(rounds=4, video=False))
    return [survey(Candidate(settings, "train", number).site()) for number in (0, 4, 8)]


def items_of(landmarks, recipe):
    flights = [flight for landmark in landmarks for flight in landmark.flights]
    return [draft.item for landmark in landmarks for draft in plan_items(landmark, RECIPES[recipe], flights)]
