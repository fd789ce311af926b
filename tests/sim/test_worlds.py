import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from dualcog_builder.planning.views import eye_at
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import OrientedBox, turn_about_z
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import CATEGORIES, Scene, Surface
from dualcog_sim.worlds.kinds import KINDS
from dualcog_sim.worlds.shapes import MAIN
from dualcog_sim.worlds.town import procedural_scene
from dualcog_tasks.scorers.diagnostic.vocabulary import direction_in


@pytest.fixture(scope="module", params=["urban", "rural"])
def scene(request):
    return procedural_scene("worlds", setting=request.param, night=False)


def test_a_world_has_every_category_and_descriptions_that_differ(scene):
    assert {thing.category for thing in scene.things} == set(CATEGORIES)
    assert len({thing.kind for thing in scene.things}) >= 40
    assert len({thing.description for thing in scene.things}) == len(scene.things)


def test_a_world_has_roads_a_river_fields_and_relief(scene):
    assert {Surface.ROAD, Surface.WATER, Surface.CROPS} <= set(scene.mesh.surfaces.tolist())
    roads = scene.mesh.triangles[scene.mesh.surfaces == Surface.ROAD].reshape(-1, 3)
    assert np.ptp(roads[abs(roads[:, :2]).max(1) < 280, 2]) > 2


def test_each_box_is_tight_and_lies_along_the_facing(scene):
    for thing in scene.things:
        corners = scene.mesh.triangles[scene.mesh.instance_ids == thing.instance_id].reshape(-1, 3)
        local = (corners - thing.box.center) @ turn_about_z(-thing.facing_deg)
        model = next(kind.mesh for kind in KINDS if kind.name == thing.kind).triangles.reshape(-1, 3)
        assert local == pytest.approx(model - (model.min(0) + model.max(0)) / 2, abs=1e-6)
        assert 2 * local.max(0) == pytest.approx(thing.box.size)


def test_the_name_decides_the_world():
    same, other = (procedural_scene(name, setting="urban", night=False) for name in ("worlds", "other"))
    assert same.things == procedural_scene("worlds", setting="urban", night=False).things != other.things


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_a_kind_looks_different_from_each_side_and_shows_its_colour(kind):
    box = OrientedBox.around(kind.mesh.triangles, 0)
    # Each triangle's id is its colour, so the comparison is free of light and shade.
    colour_ids = kind.mesh.colours.astype(np.int32) @ (1, 256, 65536) + 1
    mesh = replace(kind.mesh, instance_ids=colour_ids)
    renderer = Renderer(Scene("kind", mesh))
    eyes = [eye_at(np.array(box.center), bearing, 25, 1.5 * box.diagonal_m) for bearing in range(0, 360, 90)]
    views = [renderer.instance_ids(Camera.aimed(eye, box.center, (200, 150))) for eye in eyes]
    for first, second in combinations(views, 2):
        assert np.count_nonzero(first != second) > 0.08 * np.count_nonzero(first | second)
    assert all((view == np.dot(MAIN.colour, (1, 256, 65536)) + 1).any() for view in views)
    for colour in kind.colours:
        assert direction_in(kind.described(colour)) is None
        assert colour in kind.described(colour)
        assert not re.search(r"\ba [aeiou]", kind.described(colour))
