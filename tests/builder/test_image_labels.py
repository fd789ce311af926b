"""The image labels, worked out a second way: from stored cameras, from a ray caster, and from colours."""

import io
import re
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from dualcog_builder.jobs.media import render_media
from dualcog_builder.landmarks.decisions import item_name
from dualcog_builder.pipeline.questions import plan_items
from dualcog_builder.planning.candidates import Dropped
from dualcog_builder.planning.recipes import RECIPES
from dualcog_builder.planning.survey import survey
from dualcog_sim.geometry import turn_about_z
from dualcog_sim.worlds.shapes import across
from dualcog_tasks.tasks import TASKS
from tests.support.rays import RayCaster
from tests.support.worlds import block, items_of, ship_scene, site_in, surveyed, surveyed_for_training

pytestmark = pytest.mark.xdist_group("surveyed")
both_recipes = pytest.mark.parametrize("recipe", ["balanced", "paper"])


def side_of(thing, camera):
    ahead, left, _ = np.subtract(camera.position, thing.box.center) @ turn_about_z(-thing.facing_deg)
    least = 0.3 * np.hypot(ahead, left)
    words = {"Front": ahead > least, "Back": ahead < -least, "Left": left > least, "Right": left < -least}
    return "-".join(word for word, applies in words.items() if applies)


def bearing_deg(source, target):
    return np.degrees(np.arctan2(target[1] - source[1], target[0] - source[0]))


def gold_label(item):
    return next(option.label for option in item.question.options if option.id in item.answer.option_ids)


def image_drafts(landmark, recipe):
    return [draft for draft in plan_items(landmark, RECIPES[recipe], landmark.flights) if not draft.clip]


@both_recipes
def test_directions_follow_from_the_stored_cameras(recipe):
    for landmark in [*(landmark for _, landmark in surveyed(recipe, 20)), *surveyed_for_training(recipe)]:
        thing = landmark.thing
        for draft in image_drafts(landmark, recipe):
            item, (reference, *others) = draft.item, [landmark.views[n.removesuffix(" marked")] for n in draft.images]
            shown = others[int(gold_label(item)[-1]) - 2 if item.task == "future_view" else 0]
            assert f"from its {side_of(thing, reference.camera)} side" in item.question.prompt
            assert (item.reference_box, item.answer.box) == (reference.box, shown.box)
            if item.task == "rel_position":
                assert gold_label(item) == side_of(thing, shown.camera)
            elif item.task == "future_view":
                degrees, counter = re.search(r"(\d+) degrees (counter)?clockwise", item.question.prompt).groups()
                end = bearing_deg(thing.box.center, reference.camera.position) + int(degrees) * (1 if counter else -1)
                misses = [(bearing_deg(thing.box.center, v.camera.position) - end + 180) % 360 - 180 for v in others]
                assert [abs(miss) < 1 for miss in misses] == [view is shown for view in others]
            else:
                left = (bearing_deg(shown.camera.position, thing.box.center) - shown.camera.yaw_deg + 180) % 360 - 180
                side = ("" if item.difficulty == "4way" else "Front-") + ("Left" if left > 0 else "Right")
                assert gold_label(item) == ("Front" if abs(left) < 10 else side)
                assert abs(abs(left) - 10) > 4


@both_recipes
def test_more_rounds_give_more_items_that_all_differ(recipe):
    for landmark in surveyed_for_training(recipe):
        drafts = list(plan_items(landmark, RECIPES[recipe], ()))
        assert 24 < len(drafts) <= 32
        assert {TASKS[draft.item.task].answer_form for draft in drafts} == {"image"}
        assert len({item_name(draft.item) for draft in drafts}) == len(drafts)
        assert len({(d.item.difficulty, d.item.question.prompt, d.images) for d in drafts}) == len(drafts)


@both_recipes
def test_boxes_match_a_ray_caster(recipe):
    for site, landmark in surveyed(recipe, 20)[:6]:
        mesh = site.world.scene.mesh
        caster, alone = RayCaster(mesh), RayCaster(mesh, only=landmark.thing.instance_id)
        for view in landmark.views.values():
            pixels, share, box = caster.sight(view.camera, alone)
            assert view.box == pytest.approx(box, abs=1.1 / view.camera.height)
            assert (view.pixels, view.share) == pytest.approx((pixels, share), rel=0.01)
            assert share >= 0.74
            assert pixels >= 0.00195 * view.camera.width * view.camera.height


@both_recipes
def test_left_and_right_in_the_pictures(recipe):
    """The ship is red on its left, green on its right and blue in front."""
    seen = set()
    for number in range(4):
        site = site_in(replace(ship_scene().moved((0, 0, 0), 70 * number), name=str(number)), recipe, number)
        landmark = survey(site)
        files = render_media(site.world.renderer, replace(landmark, flights=()), site.quality)
        for draft in image_drafts(landmark, recipe):
            if draft.item.task == "future_view":
                continue
            rgb = np.asarray(Image.open(io.BytesIO(files[draft.images[1]]))).astype(int)
            gold, (x1, _, x2, _) = gold_label(draft.item), draft.item.answer.box
            if draft.item.task == "rel_position":
                least = 0.1 * landmark.views[gold].pixels
                pure = [
                    np.count_nonzero((rgb[..., n] > 100) & (rgb.sum(-1) - rgb[..., n] < 70)) > least for n in range(3)
                ]
                assert pure == [word in gold for word in ("Left", "Right", "Front")]
            else:
                assert ((x1 + x2 < 0.8), (x1 + x2 > 1.2)) == ("Left" in gold, "Right" in gold)
            seen |= {(draft.item.task == "rel_position", word) for word in gold.split("-")}
    assert {(own, side) for own in (True, False) for side in ("Left", "Right")} <= seen


@both_recipes
def test_turning_and_moving_a_world_changes_no_item(recipe):
    scene = ship_scene(block((14, 15), (-2, 9), (0, 4)))
    here, there = (survey(site_in(world, recipe)) for world in (scene, scene.moved((651_000, 6_862_000, 40), 123)))
    for before, after in zip(items_of([here], recipe), items_of([there], recipe), strict=True):
        assert replace(before.answer, box=None) == replace(after.answer, box=None)
        assert before.question == after.question
        assert (before.answer.box or ()) == pytest.approx(after.answer.box or (), abs=0.004)


def test_the_labels_of_a_town_survive_moving_it():
    site, landmark = surveyed("balanced", 20)[0]
    offset, yaw_deg = (-70_000, 300, -25), 77
    moved = site_in(site.world.scene.moved(offset, yaw_deg)).world
    thing = moved.scene.things[landmark.thing.instance_id - 1]
    for view in landmark.views.values():
        position = tuple(view.camera.position @ turn_about_z(yaw_deg) + offset)
        camera = replace(view.camera, position=position, yaw_deg=view.camera.yaw_deg + yaw_deg)
        assert moved.renderer.sight(camera, thing).box == pytest.approx(view.box, abs=0.004)
        assert side_of(thing, camera) == side_of(landmark.thing, view.camera)


def test_the_paper_recipe_stands_where_the_official_cameras_do():
    site = site_in(ship_scene(), "paper")
    landmark, box = survey(site), site.thing.box
    x, y, z = landmark.views["Left"].camera.position
    out_m = 2.127 * box.diagonal_m
    assert (x, y, z) == pytest.approx((box.center[0], out_m, 3 + 3 + 0.35 * 6 + 0.1 * out_m), abs=0.02)
    by_task = {question.task: question for question in landmark.questions}
    assert by_task["landmark_direction"].views == by_task["action_decision"].views
    assert {len(question.options) for question in landmark.questions} == {4}


def test_unusable_candidates_are_dropped_with_a_reason():
    scene = ship_scene()
    sites = {
        "no single front": site_in(scene, symmetry=4),
        "fits another": site_in(replace(scene, things=scene.things * 2)),
        "hidden": site_in(ship_scene(block((5, 6), across(30), (0, 40)))),
    }
    for reason, site in sites.items():
        with pytest.raises(Dropped, match=reason):
            survey(site)
