"""The hard recipe: its labels, what makes it hard, and the proof that its pictures settle its answers."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from benchmarks.headroom import solved
from dualcog_builder.landmarks.records import FlightPlan, Leg
from dualcog_builder.landmarks.rendered import RenderedLandmark
from dualcog_builder.pipeline.questions import plan_items
from dualcog_builder.planning.candidates import Candidate, CandidateSite, Dropped
from dualcog_builder.planning.recipes import hard
from dualcog_builder.planning.survey import survey
from dualcog_builder.settings import Settings
from dualcog_sim.geometry import wrapped_deg
from dualcog_sim.seeds import rng_for
from dualcog_sim.worlds import yards
from dualcog_tasks.data.directions import DIRECTIONS
from tests.builder.test_image_labels import bearing_deg, gold_label, side_of
from tests.support.rays import RayCaster
from tests.support.worlds import block, ship_scene, site_in

SETTINGS = Settings(5, "hard", "small")


@pytest.fixture(scope="module")
def found():
    """Pairs of a site and its landmark, from one urban and one rural town."""
    pairs = []
    for number in (town + 4 * place for town in (0, 1) for place in range(6)):
        with suppress(Dropped):
            pairs.append((site := Candidate(SETTINGS, "test", number).site(), survey(site)))
    assert len(pairs) >= 9
    return pairs


def shown(landmark):
    """Each image item with its reference, its other views, and the one that holds the answer."""
    for planned in plan_items(landmark, hard, ()):
        if not planned.clip:
            item, (reference, *others) = (
                planned.item,
                [landmark.views[n.removesuffix(" marked")] for n in planned.images],
            )
            yield item, reference, others, others[int(gold_label(item)[-1]) - 2 if len(others) > 1 else 0]


def off_label_deg(item, landmark, camera):
    """How far the landmark's direction is from the one that the item's answer names."""
    clockwise_deg = camera.yaw_deg - bearing_deg(camera.position, landmark.thing.box.center)
    return abs(wrapped_deg(clockwise_deg - 45 * DIRECTIONS.index(gold_label(item))))


def check_labels(landmark):
    centre = landmark.thing.box.center
    for item, reference, others, answer in shown(landmark):
        assert f"from its {side_of(landmark.thing, reference.camera)} side" in item.question.prompt
        assert (item.reference_box, item.answer.box) == (reference.box, answer.box)
        if item.task == "rel_position":
            assert gold_label(item) == side_of(landmark.thing, answer.camera)
        elif item.task == "future_view":
            degrees, counter = re.search(r"(\d+) degrees (counter)?clockwise", item.question.prompt).groups()
            end_deg = bearing_deg(centre, reference.camera.position) + int(degrees) * (1 if counter else -1)
            misses = sorted(abs(wrapped_deg(bearing_deg(centre, view.camera.position) - end_deg)) for view in others)
            assert abs(wrapped_deg(bearing_deg(centre, answer.camera.position) - end_deg)) == misses[0] < 5.1
            assert 39 < misses[1] < 51  # a near miss, with a margin
        elif item.task == "landmark_direction":
            assert off_label_deg(item, landmark, answer.camera) < (22.1 if item.difficulty == "4way" else 8.1)


def test_labels_follow_from_the_stored_cameras(found):
    for _, landmark in found:
        assert len(list(plan_items(landmark, hard, ()))) == 12
        check_labels(landmark)


@pytest.mark.parametrize("eighths", [1, 4])
def test_they_still_do_when_a_review_moves_the_front(found, eighths):
    landmark = found[0][1]
    turned = RenderedLandmark("test", landmark, Path()).facing(landmark.thing.facing_deg - 45 * eighths).landmark
    check_labels(turned)
    assert [pictures for _, *pictures in shown(turned)] == [pictures for _, *pictures in shown(landmark)]


def test_a_solver_without_poses_finds_the_answers(found):
    results = [is_right for site, landmark in found[::2] for _, is_right in solved(site.world.renderer, landmark)]
    assert len(results) >= 40
    assert fmean(results) >= 0.95


def test_the_solver_does_not_agree_with_wrong_labels(found):
    site, landmark = found[0]
    asked = [question for question in landmark.questions if len(question.views) == 1]
    wrong = tuple(replace(q, gold=next(option for option in q.options if option != q.gold)) for q in asked)
    assert not any(is_right for _, is_right in solved(site.world.renderer, replace(landmark, questions=wrong)))


def test_boxes_and_their_absence_match_a_ray_caster(found):
    for site, landmark in found[:2]:
        mesh = site.world.scene.mesh
        caster, alone = RayCaster(mesh), RayCaster(mesh, only=landmark.thing.instance_id)
        for item, _, _, view in shown(landmark):
            _, share, box = caster.sight(view.camera, alone)
            assert view.box is None if box is None else view.box == pytest.approx(box, abs=1.1 / view.camera.height)
            assert item.factors.get("hidden", 1) == pytest.approx(1 - share, abs=0.02)


def test_the_views_are_as_hard_as_the_recipe_says(found):
    rows = [(landmark, *row) for _, landmark in found for row in shown(landmark)]
    hidden = [1 - view.share for *_, view in rows if view.box]
    assert max(hidden) <= 0.7
    assert 0.2 < fmean(share >= 0.25 for share in hidden) < 0.45
    directions = [item for _, item, *_ in rows if item.task == "landmark_direction"]
    assert fmean(item.answer.box is None for item in directions) > 0.5
    assert all(item.question.allows_null_box for item in directions)
    assert {item.factors["weather"] for _, item, *_ in rows} == {"clear", "fog", "blur"}
    for _, item, reference, others, _ in rows:
        assert not (reference.weather.fog_m or reference.weather.blur)
        assert reference.weather.light not in [view.weather.light for view in others]
        assert all(view.look_alikes >= (1 if item in directions else 3) for view in others)
    decisions = [row for row in rows if row[1].task == "action_decision"]
    direct = [
        off_label_deg(item, landmark, view.camera) < (45 if item.difficulty == "4way" else 22.5)
        for landmark, item, *_, view in decisions
    ]
    assert fmean(direct) <= 0.5
    assert min(item.factors["margin_m"] for _, item, *_ in decisions) >= 2


def test_only_its_emblem_tells_the_landmark_from_its_twins(found):
    for yard in found[0][0].world.yards.values():
        plain, _, emblem = yard.landmark.description.partition(", topped by ")
        assert len(yard.twins) >= 4
        assert all(twin.description.startswith(plain) and not twin.description.endswith(emblem) for twin in yard.twins)
        assert {one.description.split()[-2] for one in yard.look_alikes} == {emblem.split()[1]}  # the emblems' colour


@pytest.mark.parametrize("room", [0, 3])
def test_a_block_with_no_room_for_twins_is_no_yard(monkeypatch, room):
    add, placed = yards._add_object, Counter()

    def crowded(town, ground, *model):
        placed[ground] += 1
        return None if len(placed) == 1 and placed[ground] > room else add(town, ground, *model)

    monkeypatch.setattr(yards, "_add_object", crowded)
    monkeypatch.setattr(yards, "YARDS", 2)
    assert len(yards.yard_scene("crowded", setting="rural", night=False, categories=["vehicle"])[1]) == 1


def test_the_first_move_goes_round_a_wall():
    """The ship stands in a pen whose only gate is in the north, so from the south nobody may fly straight at it."""
    walls = [((-16, -15), (-16, 16)), ((15, 16), (-16, 16)), ((-16, 16), (-16, -15))]
    site = site_in(ship_scene(*(block(x, y, (0, 3)) for x, y in walls)), "hard")
    detours = 0
    for number in range(6):
        views, numbered = {}, replace(site, candidate=replace(site.candidate, number=number), round=number)
        question = hard.action_decision(numbered, views, "8way", False)
        camera = views[question.views[0]].camera
        x, y, _ = camera.position
        corner = (0, 0) if y > 16 and abs(x) < 0.9 * y else (np.sign(x) * 17, 17 if abs(x) > 17 else -17)
        corner = corner if max(abs(x), abs(y)) > 16 else (0, 0)
        detours += corner != (0, 0)
        move_deg = camera.yaw_deg - 45 * DIRECTIONS.index(question.gold)
        assert abs(wrapped_deg(move_deg - bearing_deg((x, y), corner))) < 22.5
    assert detours >= 3


def test_clips_have_their_drawn_length_shake_and_many_sightings(found):
    flights = [flight for _, landmark in found for flight in landmark.flights]
    for flight in flights:
        least_s, most_s = SETTINGS.ranges.composite_s if flight.composite else SETTINGS.ranges.atomic_s
        assert least_s <= len(flight.poses) / 10 <= most_s
        assert len(set(flight.poses)) == len(flight.poses)
    assert 0.15 < fmean(flight.difficulty == "hard" for flight in flights) < 0.45
    assert fmean(dict(flight.measures)["occluded_s"] >= 0.5 for flight in flights) > 0.15
    assert fmean(dict(flight.measures)["look_alikes"] for flight in flights) > 3


def test_the_options_of_a_flight_tell_nothing_of_what_was_flown(found):
    """Every list names the same manoeuvres, and each sense and camera mode is right as often as it is offered."""
    world, offered, right, lists = found[0][0].world, Counter(), Counter(), set()
    for number in range(1500):
        thing = replace(found[0][0].thing, instance_id=number)
        for spec in hard.flight_specs(CandidateSite(Candidate(SETTINGS, "test", number), world, thing)):
            legs = tuple(Leg(move, {}, (0, 1)) for move in spec.moves)
            flight = FlightPlan(spec.name, spec.composite, legs, (), "", (1, 1), ())
            flown = [*map(hard.leg_label, legs), *([hard.composite_label(flight)] if spec.composite else [])]
            labels = flown + hard.distractors(flight, (), rng_for(number))
            assert len(set(labels)) == len(labels) <= 26
            lists.add(tuple(sorted(label.partition(",")[0] for label in labels)))
            offered.update((spec.name, label) for label in labels)
            right.update((spec.name, label) for label in flown)
    assert len(lists) == 2
    for (name, label), count in offered.items():
        chance = 1 / 20 if name == "atomic" else 1 / 2 if "straight line" in label else 1 / 5
        assert abs(right[name, label] / count - chance) < 4 * (chance * (1 - chance) / count) ** 0.5
