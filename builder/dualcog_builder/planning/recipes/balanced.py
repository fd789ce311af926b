"""The balanced recipe, on which a model that ignores the pictures scores no better than chance.

Every set of options is drawn so that each member is equally likely to be the right one, whatever the text says.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product

import numpy as np

from dualcog_builder.landmarks.moves import APPROACH, COMPOSITES, DEPART, MANOEUVRES, FlightSpec, Move
from dualcog_builder.landmarks.records import FlightPlan, ImageQuestion, LandmarkView, Leg, side_bearing_deg
from dualcog_builder.planning.candidates import CandidateSite
from dualcog_builder.planning.options import drawn_options
from dualcog_builder.planning.quality import sharp_from_m
from dualcog_builder.planning.views import eye_at, first_good_view, is_occlusion_due
from dualcog_sim.camera import Camera, focal_length_px
from dualcog_sim.seeds import Rng, pick, shuffled
from dualcog_tasks.data.directions import DIRECTIONS, IN_VIEW

_TRIES = 60
_STEEP_TRIES = 40  # to see over the neighbours in a real street
_OFF_HEADING_DEG = ((17, 30), (-3, 3), (-30, -17))  # well apart from the 10 degrees that the prompt names
_CAN_MISS_THE_LANDMARK = (DEPART, "circular_orbit", "spiral_orbit", "sky_rise")


def ring_cameras(site: CandidateSite, side: str) -> Iterator[Camera]:
    """Yield cameras at random heights and distances, aimed off centre so that the bounding box cannot be guessed."""
    rng = site.rng("ring", side)
    for elevations_deg in [(12, 40)] * _TRIES + [(40, 55)] * _STEEP_TRIES * site.is_real:
        camera = _aimed(site, rng, side_bearing_deg(site.thing, side), rng.uniform(*elevations_deg), span=(0.17, 0.5))
        yield _turned(camera, rng.uniform(-26, 26), rng.uniform(-18, 18))


def image_questions(site: CandidateSite, views: dict[str, LandmarkView], difficulty: str) -> list[ImageQuestion]:
    """Return one question for each image task, with the right answer and its letter balanced over the split.

    The sides among the options are a quarter turn apart or more, and never the side that the reference shows.
    """
    cardinal = difficulty == "4way"
    references = DIRECTIONS[:: 2 if cardinal else 1]
    reference = site.stratified(references, "reference", difficulty)
    start = DIRECTIONS.index(reference)
    turns_deg = (90, 180, -90) if cardinal else (45, 135, -135, -45)
    sides = {DIRECTIONS[(start + turn_deg // 45) % 8]: turn_deg for turn_deg in turns_deg}

    # Each reference is stratified on its own, or some sides would by chance be right more often than others.
    options, gold = drawn_options(site, list(sides), "rel_position", difficulty, reference, every=len(references))
    questions = [ImageQuestion("rel_position", difficulty, reference, (gold,), options, gold)]
    options, gold = drawn_options(site, list(sides), "future_view", difficulty, reference, every=len(references))
    turn_deg = sides[gold] * (pick(site.rng("half turn"), (1, -1)) if sides[gold] == 180 else 1)
    questions.append(ImageQuestion("future_view", difficulty, reference, options, options, gold, turn_deg))
    for task in ("landmark_direction", "action_decision"):
        options, gold = drawn_options(site, IN_VIEW[difficulty], task, difficulty)
        cameras = _observers(site, site.rng(task, difficulty), _OFF_HEADING_DEG[IN_VIEW[difficulty].index(gold)])
        name = site.view_name(f"{task} {difficulty}")
        occluded = is_occlusion_due(site, [views[question.answer_view] for question in questions], difficulty)
        reason = "no view fits a question of direction"
        views[name] = first_good_view(site, cameras, reason, occluded=occluded, look_alikes=site.ranges.look_alikes)
        questions.append(ImageQuestion(task, difficulty, reference, (name,), options, gold))
    return questions


def flight_specs(site: CandidateSite) -> tuple[FlightSpec, FlightSpec]:
    """Return an atomic and a composite flight, with manoeuvres and counts of sightings balanced over the split."""
    rng = site.rng("programmes")  # the word is part of the seed
    kind, tracks = site.stratified(list(product(MANOEUVRES, (True, False))), "manoeuvre")
    unseen = not tracks and kind in _CAN_MISS_THE_LANDMARK
    count = 0 if unseen else site.stratified((1, 1, 1, 2, 2, 2, 3), "atomic sightings")
    atomic = FlightSpec("atomic", (Move(kind, tracks, _coin(rng)),), sightings=count)

    main = site.stratified(list(COMPOSITES), "composite")
    moves = [*main_part(main, rng), *(Move(kind, _coin(rng), _coin(rng)) for kind in (APPROACH, DEPART))]
    order = pick(rng, [order for order in permutations(moves) if _laps_are_near(order)])
    count = site.stratified((1, 2, 3, 4, 4, 5), "composite sightings")
    return atomic, FlightSpec("composite", order, main, count, brief=True)


def leg_label(leg: Leg) -> str:
    """Return the manoeuvre's label without measurements, since nobody can tell 40 m from 50 m by eye."""
    return leg.move.label()


def composite_label(flight: FlightPlan) -> str:
    return COMPOSITES[str(flight.composite)]


def distractors(flight: FlightPlan, scene_flights: Sequence[FlightPlan], rng: Rng) -> list[str]:
    """Return wrong options that are drawn just as the right ones were, so that their text gives nothing away.

    The options then form five pairs of opposites, or two whole composites. With the official eight options, choosing
    them all would earn nearly a quarter of the grounded score.
    """
    if flight.composite is None:
        flown = flight.legs[0].move
        kinds = shuffled(rng, [kind for kind in MANOEUVRES if kind != flown.kind])[:4]
        others = [Move(kind, _coin(rng), _coin(rng)) for kind in kinds]
        return [move.label() for move in (*others, *map(Move.opposite, (flown, *others)))]
    other = pick(rng, [kind for kind in COMPOSITES if kind != flight.composite])
    opposites = [leg.move.opposite() for leg in flight.legs if leg.move.kind != flight.composite]
    return [COMPOSITES[other], *(move.label() for move in (*main_part(other, rng), *opposites))]


def _observers(site: CandidateSite, rng: Rng, to_the_left_deg: tuple[float, float]) -> Iterator[Camera]:
    """Yield cameras that see the landmark to the left of their heading, by an angle in this range."""
    for _ in range(_TRIES):
        camera = _aimed(site, rng, site.thing.facing_deg + rng.uniform(0, 360), rng.uniform(8, 30), (0.11, 0.4))
        yield _turned(camera, -rng.uniform(*to_the_left_deg), rng.uniform(-18, 18))


def _aimed(
    site: CandidateSite, rng: Rng, bearing_deg: float, elevation_deg: float, span: tuple[float, float]
) -> Camera:
    """Return a camera aimed at the landmark, whose diagonal fills a share of the picture's width within `span`.

    A recipe file's distance replaces that. From a coarse capture, the camera stays far enough for a sharp picture.
    """
    box, size = site.thing.box, site.quality.still_size
    share = math.exp(rng.uniform(*np.log(span)))
    distance_m = box.diagonal_m * focal_length_px(size[0]) / (share * size[0])
    if site.ranges.distance:
        distance_m = box.diagonal_m * math.exp(rng.uniform(*np.log(site.ranges.distance)))
    if distance_m < (least_m := sharp_from_m(site)):
        distance_m = least_m * rng.uniform(1, 1.3)
    return Camera.aimed(eye_at(np.array(box.center), bearing_deg, elevation_deg, distance_m), box.center, size)


def _turned(camera: Camera, left_deg: float, up_deg: float) -> Camera:
    return replace(camera, yaw_deg=camera.yaw_deg + left_deg, pitch_deg=camera.pitch_deg + up_deg)


def _coin(rng: Rng) -> bool:
    return bool(rng.integers(2))


def main_part(kind: str, rng: Rng) -> list[Move]:
    """The two laps of a composite flight, one in each camera mode."""
    return [Move(kind, tracks, _coin(rng)) for tracks in (False, True)]


def _laps_are_near(order: Sequence[Move]) -> bool:
    """Whether the laps are flown near the landmark. Before the approach or after leaving they are wide and slow."""
    kinds = [move.kind for move in order]
    return kinds.index(DEPART) - kinds.index(APPROACH) in (-1, len(order) - 1)
