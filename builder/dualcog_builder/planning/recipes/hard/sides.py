"""Views of the landmark's sides: the references, and the questions of `rel_position` and `future_view`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

import numpy as np

from dualcog_builder.landmarks.records import ImageQuestion, LandmarkView, side_bearing_deg
from dualcog_builder.planning.candidates import CandidateSite, Dropped
from dualcog_builder.planning.framing import camera_at
from dualcog_builder.planning.options import drawn_options
from dualcog_builder.planning.quality import sharp_from_m
from dualcog_builder.planning.recipes.hard.cameras import Cues, best_cameras, distances, poses_around, shows_landmark
from dualcog_builder.planning.views import first_good_view
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array
from dualcog_sim.seeds import Rng, pick, shuffled
from dualcog_tasks.data.directions import DIRECTIONS

_REFERENCE_DISTANCE = (2.7, 4.7)  # in diagonals: near enough to show the emblem, and far enough for the surroundings
_POSES, _TRIES = 700, 40
# Orbits in eighths of a turn clockwise. Each has its mirror image and a neighbour beside it.
_NEAR_MISSES = ((1, 2, -1, -2), (2, 3, -2, -3), (2, 3, 4, -3), (-2, -3, 4, 3))


def ring_cameras(site: CandidateSite, side: str) -> Iterator[Camera]:
    """Yield cameras that show this side of the landmark with its surroundings. Steeper ones tend to come later."""
    rng = site.rng("ring", side)
    _, poses = reference_poses(site, rng, 90, [side])
    steepness = -poses[:, 4] + rng.uniform(0, 30, len(poses))
    return (camera_at(pose, site.quality.still_size) for pose in poses[np.argsort(steepness)])


def reference_poses(
    site: CandidateSite, rng: Rng, count: int, sides: Sequence[str] = DIRECTIONS
) -> tuple[list[str], Array]:
    """Return random poses for a reference picture, with the landmark off centre, and the side that each shows."""
    shown = [sides[number] for number in rng.integers(len(sides), size=count)]
    bearings_deg = np.array([side_bearing_deg(site.thing, side) for side in shown])
    distances_m = rng.uniform(*_REFERENCE_DISTANCE, count) * max(site.thing.box.diagonal_m, sharp_from_m(site) / 3.5)
    poses = poses_around(site, bearings_deg, rng.uniform(26, 60, count), distances_m)
    poses[:, 3:] += rng.uniform((-26, -14), (26, 14), (count, 2))
    return shown, poses


def rel_position(site: CandidateSite, views: dict[str, LandmarkView], difficulty: str, occluded: bool) -> ImageQuestion:
    """Ask from which side a new view shows the landmark. In `8way` the options may be an eighth of a turn apart."""
    task, sides = "rel_position", DIRECTIONS[:: 2 if difficulty == "4way" else 1]
    options, gold = drawn_options(site, sides, task, difficulty, offered=3 if difficulty == "4way" else 4)
    reference = pick(site.rng(task, difficulty), [side for side in sides if side not in options])
    name = site.view_name(f"{task} {difficulty}")
    views[name] = _side_view(site, gold, name, occluded)
    return ImageQuestion(task, difficulty, reference, (name,), options, gold, surroundings=True)


def future_view(site: CandidateSite, views: dict[str, LandmarkView], difficulty: str, occluded: bool) -> ImageQuestion:
    """Ask which of four new views follows an orbit. The wrong ones are near misses, drawn as the right one is."""
    task, rng = "future_view", site.rng("future_view", difficulty)
    start = DIRECTIONS.index(site.stratified(DIRECTIONS[:: 2 if difficulty == "4way" else 1], task, difficulty))
    if difficulty == "4way":
        turn = site.stratified((2, 4, -2), "orbit", difficulty)
        turns: tuple[int, ...] = (2, 4, -2, turn + pick(rng, (-1, 1)))
    else:
        turns, place = site.stratified(list(product(_NEAR_MISSES, range(4))), "orbit", difficulty)
        turn = turns[place]
    shown = shuffled(rng, [other for other in turns if other != turn])
    shown.insert(site.stratified(range(4), "candidate", difficulty), turn)
    sides = tuple(DIRECTIONS[(start + eighths) % 8] for eighths in shown)
    names = tuple(site.view_name(f"{task} {difficulty} {letter}") for letter in "ABCD")
    views |= {name: _side_view(site, side, name, occluded) for name, side in zip(names, sides, strict=True)}
    turn_deg = 45 * turn * (pick(rng, (1, -1)) if turn == 4 else 1)
    return ImageQuestion(task, difficulty, DIRECTIONS[start], names, sides, sides[shown.index(turn)], turn_deg, True)


def _side_view(site: CandidateSite, side: str, name: str, occluded: bool) -> LandmarkView:
    """Find a view of this side from any distance and height, with the landmark anywhere among its look-alikes."""
    rng = site.rng("side", name)
    cues = Cues.drawn(site, rng)
    for is_low in (occluded, False, False):
        bearings_deg = side_bearing_deg(site.thing, side) + rng.uniform(-5, 5, _POSES)
        elevations_deg = 4 + 54 * rng.random(_POSES) ** (2.5 if is_low else 1)
        poses = poses_around(site, bearings_deg, elevations_deg, distances(site, rng, _POSES))
        poses[:, 3:] += rng.uniform((-32, -22), (32, 16), (_POSES, 2))
        cameras = best_cameras(site, poses[shows_landmark(site, poses)[0]], cues, _TRIES, is_low)
        with suppress(Dropped):
            return first_good_view(site, cameras, "", occluded=is_low, look_alikes=site.ranges.look_alikes)
    raise Dropped("no view shows a side of it among its look-alikes")
