"""The video labels, worked out a second way: from the stored poses, and from a ray caster."""

from itertools import groupby, product

import numpy as np
import pytest
from scipy.spatial import cKDTree

from dualcog_builder.landmarks.moves import COMPOSITES, MANOEUVRES, FlightSpec, Move
from dualcog_builder.planning.flights.planner import plan_flight
from dualcog_builder.planning.flights.sightings import runs_of
from dualcog_builder.planning.recipes import RECIPES
from dualcog_tasks.run.scoring import score_reply
from dualcog_tasks.scorers.diagnostic.vocabulary import manoeuvre_in
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.video.flight_behavior import is_composite
from tests.support.commands import ideal
from tests.support.rays import RayCaster
from tests.support.worlds import block, items_of, ship_scene, site_in, surveyed

pytestmark = pytest.mark.xdist_group("surveyed")
both_recipes = pytest.mark.parametrize("recipe", ["balanced", "paper"])


def flights(recipe):
    return [(site, flight) for site, landmark in surveyed(recipe, 20) for flight in landmark.flights]


def turns_deg(steps):
    return np.diff(np.unwrap(np.degrees(np.arctan2(steps[:, 1], steps[:, 0])), period=360))


def shape_of(path):
    """Name a path around the origin from its geometry alone."""
    steps, radii = np.diff(path, axis=0), np.hypot(*path[:, :2].T)
    length, climb = np.linalg.norm(steps, axis=1).sum(), path[-1, 2] - path[0, 2]
    if np.linalg.norm(path[-1] - path[0]) > 0.999 * length:
        return "rise" if climb > 0.85 * length else "approach" if radii[-1] < radii[0] else "departure"
    turns = turns_deg(steps[np.hypot(*steps[:, :2].T) > 0.1])
    if min(turns.clip(0).sum(), -turns.clip(max=0).sum()) > 100:
        return "figure-eight orbit" if np.linalg.norm(path[-1] - path[0]) < 0.1 else "mapping pass"
    if climb > 5:
        return "spiral orbit"
    ratio = radii.min() / radii.max()
    ratios = {"circular orbit": 1, "square orbit": 0.707, "triangular orbit": 0.5, "comet sweep": 0.31}
    return next(name for name, expected in ratios.items() if abs(ratio - expected) < 0.03)


def check_labels(site, flight):
    poses = np.array(flight.poses) - (*site.thing.box.center, 0, 0)
    resting = np.ones(len(poses) - 1, bool)
    for leg in flight.legs:
        first, last = (round(10 * time_s) for time_s in leg.interval)
        resting[first:last] = False
        path, (yaw, pitch), label = poses[first : last + 1, :3], poses[first : last + 1, 3:].T, leg.move.label()
        assert manoeuvre_in(label) == manoeuvre_in(leg.move.label(leg.figures)) == shape_of(path)
        assert not is_composite(leg.move.label(leg.figures))
        swept = turns_deg(path).sum()
        if "clockwise" in label:
            assert (swept > 0) == ("counterclockwise" in label)
        measured = {
            "arc_deg": abs(swept),
            "distance_m": np.linalg.norm(path[-1] - path[0]),
            "rise_m": np.diff(path[:, 2]).sum(),
        }
        for name in measured.keys() & leg.figures.keys():
            assert leg.figures[name] == pytest.approx(measured[name], abs=0.6)
        if "sides" in leg.figures:
            assert abs(swept) == pytest.approx(leg.figures["sides"] * (90 if "square" in label else 120), abs=1)
        wanted = -path if "following" in label else np.gradient(path, axis=0)
        off = (np.degrees(np.arctan2(wanted[:, 1], wanted[:, 0])) - yaw + 180) % 360 - 180
        assert abs(off[2:-2]).max() < 4
        if "following" in label:
            assert pitch == pytest.approx(np.degrees(np.arctan2(-path[:, 2], np.hypot(*path[:, :2].T))), abs=0.5)
    assert abs(np.diff(poses[:, :3], axis=0)[resting]).sum() < 0.01


@pytest.mark.parametrize("kind", MANOEUVRES)
def test_each_manoeuvre_is_flown_as_labelled_in_both_modes_and_senses(kind):
    site = site_in(ship_scene())
    for tracks, clockwise in product((True, False), repeat=2):
        check_labels(site, plan_flight(site, FlightSpec("atomic", (Move(kind, tracks, clockwise),))))


@both_recipes
def test_labels_state_what_was_flown(recipe):
    for site, flight in flights(recipe):
        check_labels(site, flight)
        if flight.composite:
            assert is_composite(RECIPES[recipe].composite_label(flight))
    assert {flight.composite for _, flight in flights(recipe)} == {None, *COMPOSITES}
    assert np.mean([len(flight.poses) for _, flight in flights(recipe)]) >= 150


@both_recipes
def test_flights_keep_their_limits_and_their_distance(recipe):
    weights = np.random.default_rng(0).dirichlet((1, 1, 1), 12)
    for site, flight in flights(recipe):
        poses, triangles = np.array(flight.poses), site.world.scene.mesh.triangles
        assert np.linalg.norm(np.diff(poses[:, :3], axis=0), axis=1).max() * 10 <= 25
        assert np.linalg.norm(np.diff(poses[:, :3], 2, axis=0), axis=1).max() * 100 <= 18
        assert abs((np.diff(poses[:, 3:], axis=0) + 180) % 360 - 180).max() * 10 <= 120
        near = triangles[
            ((triangles[:, 0] > poses[:, :3].min(0) - 40) & (triangles[:, 0] < poses[:, :3].max(0) + 40)).all(1)
        ]
        surface = np.vstack([near.reshape(-1, 3), (weights @ near).reshape(-1, 3)])
        assert cKDTree(surface, balanced_tree=False).query(poses[:, :3], distance_upper_bound=3)[0].min() >= 2


def test_sightings_match_a_ray_caster():
    hidden_in_frame = 0
    by_mesh = [(site, flight) for site, flight in flights("balanced") if flight.composite][:2]
    walled = site_in(ship_scene(block((7, 8), (-5, 5), (0, 14))))
    lap = plan_flight(walled, FlightSpec("atomic", (Move("circular_orbit", True), Move("circular_orbit", True))))
    for site, flight in [*by_mesh, (walled, lap)]:
        mesh = site.world.scene.mesh
        caster, alone = RayCaster(mesh), RayCaster(mesh, only=site.thing.instance_id)
        sights = [caster.sight(camera, alone) for camera in flight.cameras()]
        seen = np.array([pixels >= 0.0003 * 320 * 240 and share >= 0.2 for pixels, share, _ in sights])
        assert np.array(runs_of(seen)).ravel() / 10 == pytest.approx(np.ravel(flight.sightings), abs=0.11)
        if flight is lap:
            hidden_in_frame = np.count_nonzero(~seen)
    assert hidden_in_frame > 5  # the camera follows the ship all the time, so only the wall can hide it


@pytest.mark.parametrize(
    ("frames", "runs"),
    [
        ("#####.....#####", [(0, 4), (10, 14)]),
        ("#####....#####", [(0, 13)]),
        ("..####.....", []),
        ("#.#.#......#", [(0, 4)]),
        ("", []),
    ],
)
def test_the_flicker_rule(frames, runs):
    assert runs_of(np.array([frame == "#" for frame in frames], bool)) == runs


@both_recipes
def test_the_answer_column_scores_one(recipe):
    items = items_of([landmark for _, landmark in surveyed(recipe, 20)], recipe)
    assert {len(list(group)) for _, group in groupby(items, lambda item: item.cluster)} == {12}
    for item in items:
        assert score_reply(item=item, reply=Reply(ideal(item))).grounded == 1
        assert score_reply(item=item, reply=Reply(item.question.system_prompt)).grounded == 0
        assert len({option.label for option in item.question.options}) == len(item.question.options)
