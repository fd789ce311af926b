"""A build of the same seed keeps its item ids, on which stored replies and reviews depend."""

import hashlib
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from dualcog_builder.jobs.job import BuildJob
from dualcog_builder.landmarks.rendered import SURVEY_RESULT, RenderedLandmark
from dualcog_builder.pipeline.item_ids import plan_text
from dualcog_builder.planning.candidates import place_candidates
from dualcog_builder.planning.places import read_places
from dualcog_builder.settings import Settings
from dualcog_sim.camera import Intrinsics
from dualcog_sim.places.source import Source
from tests.support.places import write_city
from tests.support.worlds import items_of, surveyed, surveyed_for_training


def rounded(value):
    """The record without what depends on the processor's vector instructions: last bits, and a flight's timing."""
    if hasattr(value, "sightings"):
        legs = tuple(replace(leg, interval=(1.0, 2.0)) for leg in value.legs)
        value = replace(value, legs=legs, sightings=((0.0, 1.0),), difficulty="easy", poses=(value.poses[0][:3],))
    if is_dataclass(value):
        return replace(value, **{f.name: rounded(getattr(value, f.name)) for f in fields(value)})
    if isinstance(value, dict):
        return {name: rounded(each) for name, each in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(rounded, value))
    return round(value, 6) + 0.0 if isinstance(value, float) else value


@pytest.mark.parametrize(
    ("recipe", "split", "first", "digest"),
    [
        ("balanced", "test", "urban-day-s5-test0_001_rel_position_4way_6b20ee", "a4edd43d29fa"),
        ("balanced", "train", "urban-day-s5-train0_003_rel_position_4way_1f6156", "29412bef3fcf"),
        ("paper", "test", "urban-day-s5-test0_001_rel_position_4way_340c4b", "7967774f775d"),
        ("paper", "train", "urban-day-s5-train0_003_rel_position_4way_7a6c2d", "77bc05585b3a"),
    ],
)
def test_the_ids_of_a_seed(recipe, split, first, digest):
    landmarks = [landmark for _, landmark in surveyed(recipe, 6)] if split == "test" else surveyed_for_training(recipe)
    ids = [item.id for item in items_of(rounded(list(landmarks)), recipe)]
    assert (ids[0], hashlib.sha256(" ".join(ids).encode()).hexdigest()[:12]) == (first, digest)


def test_the_ids_of_a_users_scene_before_and_after_a_review_turns_it(tmp_path):
    (place,) = read_places([Source(write_city(tmp_path / "hamlet.city.json"))], 0, tmp_path.joinpath)
    candidates = place_candidates(Settings(quality="small"), "test", [place])[:2]
    landmarks = [SURVEY_RESULT.validate_json(BuildJob(candidate)()) for candidate in candidates]
    turned = [RenderedLandmark("test", each, Path()).facing(each.thing.facing_deg - 90).landmark for each in landmarks]
    ids = [sorted(item.id for item in items_of(rounded(each), "balanced")) for each in (landmarks, turned)]
    assert ids[0][0] == "hamlet_NL.house.1_action_decision_4way_39ca01"
    digests = [hashlib.sha256(" ".join(each).encode()).hexdigest()[:12] for each in ids]
    assert digests == ["c08291b14694", "c8a6725bdfbe"]


def in_other_classes(value):
    """The same values, in records of another class that has one more field."""
    if is_dataclass(value):
        return SimpleNamespace(new=1, **{f.name: in_other_classes(getattr(value, f.name)) for f in fields(value)})
    if isinstance(value, dict):
        return {name: in_other_classes(each) for name, each in value.items()}
    return tuple(map(in_other_classes, value)) if isinstance(value, tuple) else value


def test_ids_do_not_depend_on_the_classes_that_hold_a_plan():
    _, landmark = surveyed("balanced", 6)[0]
    assert plan_text(in_other_classes(landmark)) == plan_text(landmark)


@pytest.mark.parametrize("change", [{"roll_deg": 5.0}, {"intrinsics": Intrinsics(300.0, 310.0, 200.0, 150.0)}])
def test_a_cameras_roll_or_intrinsics_give_other_ids(change):
    _, landmark = surveyed("balanced", 6)[0]
    front = landmark.views["Front"]
    other = replace(landmark, views=landmark.views | {"Front": replace(front, camera=replace(front.camera, **change))})
    ours, others = ({item.id for item in items_of([each], "balanced")} for each in (landmark, other))
    assert ours.isdisjoint(others)
