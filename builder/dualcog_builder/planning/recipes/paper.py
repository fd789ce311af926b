"""The paper recipe: the official rules for cameras, flights and options, with the shortcuts that they allow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dualcog_builder.landmarks.moves import APPROACH, COMPOSITES, DEPART, MANOEUVRES, MAPPING, FlightSpec, Move
from dualcog_builder.landmarks.records import FlightPlan, ImageQuestion, LandmarkView, Leg, side_bearing_deg
from dualcog_builder.planning.candidates import CandidateSite
from dualcog_builder.planning.quality import sharp_from_m
from dualcog_builder.planning.views import eye_at, first_good_view
from dualcog_sim.camera import FOV_DEG, Camera
from dualcog_sim.geometry import wrapped_deg
from dualcog_sim.seeds import Rng, pick, shuffled
from dualcog_tasks.data.directions import DIRECTIONS

_STORED_ORDER = ("Front", "Back", "Left", "Right", "Front-Left", "Front-Right", "Back-Left", "Back-Right")
_RAISES_DEG = (0, 8, 16, 24)
_CORRECTIONS_DEG = (0, -8, 8, -15, 15, -22, 22, -30, 30)
_BEHAVIOR_OPTIONS = 8


def ring_cameras(site: CandidateSite, side: str) -> Iterator[Camera]:
    """Yield cameras aimed at the landmark from the official distance, each higher than the last."""
    box = site.thing.box
    half_fov = math.radians(FOV_DEG / 2)
    out_m = max(9, 2.5 * max(1, max(box.diagonal_m, 1) / 2 / math.sin(half_fov)))
    out_m = max(out_m, 1.2 * sharp_from_m(site))
    aim = np.add(box.center, (0, 0, 0.05 * box.size[2]))
    up_m = min(max(3 + 0.35 * box.size[2] + 0.1 * out_m, 1.8), 18) - 0.05 * box.size[2]
    for raise_deg in _RAISES_DEG:
        elevation_deg = min(max(math.degrees(math.atan2(up_m, out_m)) + raise_deg, 5), 80)
        eye = eye_at(aim, side_bearing_deg(site.thing, side), elevation_deg, math.hypot(out_m, up_m))
        yield Camera.aimed(eye, aim, site.quality.still_size)


def image_questions(site: CandidateSite, views: dict[str, LandmarkView], difficulty: str) -> list[ImageQuestion]:
    """Return one question for each image task. The two environment tasks share a view and an answer."""
    rng, labels = site.rng("questions", difficulty), DIRECTIONS[:: 2 if difficulty == "4way" else 1]
    main = max(DIRECTIONS, key=lambda side: views[side].pixels)  # stands in for a reviewer's clearest view
    reference = main if main in labels else pick(rng, labels)
    others = [side for side in labels if side != reference]

    def options(gold: str) -> tuple[str, ...]:
        return tuple(shuffled(rng, [gold, *shuffled(rng, [label for label in labels if label != gold])[:3]]))

    query, target = pick(rng, others), pick(rng, others)
    candidates = tuple(
        shuffled(rng, [target, *[side for side in _STORED_ORDER if side not in (reference, target)][:3]])
    )
    clockwise_deg = -round(wrapped_deg(45 * (DIRECTIONS.index(reference) - DIRECTIONS.index(target))))
    ring_camera, turn_deg = views[pick(rng, others)].camera, pick(rng, (30, 0, -30))
    turned = (replace(ring_camera, yaw_deg=ring_camera.yaw_deg + turn_deg + change) for change in _CORRECTIONS_DEG)
    name = site.view_name(f"observation {difficulty}")
    views[name] = first_good_view(site, turned, "no view fits a question of direction")
    left_deg = views[name].camera.yaw_deg - ring_camera.yaw_deg
    side = "Right" if left_deg > 0 else "Left"
    direction = "Front" if abs(left_deg) < 0.05 else side if difficulty == "4way" else f"Front-{side}"
    return [
        ImageQuestion("rel_position", difficulty, reference, (query,), options(query), query),
        ImageQuestion("future_view", difficulty, reference, candidates, candidates, target, clockwise_deg),
        ImageQuestion("landmark_direction", difficulty, reference, (name,), options(direction), direction),
        ImageQuestion("action_decision", difficulty, reference, (name,), options(direction), direction),
    ]


def flight_specs(site: CandidateSite) -> tuple[FlightSpec, FlightSpec]:
    """Return one manoeuvre, and a composite that always approaches, flies its laps and departs in that order."""
    rng = site.rng("programmes")  # the word is part of the seed
    kind, main = site.stratified(MANOEUVRES, "manoeuvre"), site.stratified(list(COMPOSITES), "composite")

    def move(kind: str, tracks: bool) -> Move:
        return Move(kind, tracks, clockwise=kind != "comet" and bool(rng.integers(2)))

    laps = [move(main, False)] if main == MAPPING else [move(main, False), move(main, True)]
    return (
        FlightSpec("atomic", (move(kind, tracks=kind not in ("figure8_orbit", MAPPING)),)),
        FlightSpec("composite", (move(APPROACH, True), *laps, move(DEPART, False)), main),
    )


def leg_label(leg: Leg) -> str:
    """Return the manoeuvre's label with its measurements."""
    return leg.move.label(leg.figures)


def composite_label(flight: FlightPlan) -> str:
    """Return the composite's label, with the arc of each lap that has one."""
    arcs = " and ".join(str(leg.figures["arc_deg"]) for leg in flight.legs if "arc_deg" in leg.figures)
    return COMPOSITES[str(flight.composite)] + (f" of {arcs} degrees" if arcs else "")


def distractors(flight: FlightPlan, scene_flights: Sequence[FlightPlan], rng: Rng) -> list[str]:
    """Return labels of the scene's other flights, enough for eight options in all if there are so many."""

    def labels(flight: FlightPlan) -> set[str]:
        return {*map(leg_label, flight.legs), *([composite_label(flight)] if flight.composite else [])}

    pool = sorted({label for other in scene_flights for label in labels(other)} - labels(flight))
    return shuffled(rng, pool)[: _BEHAVIOR_OPTIONS - len(labels(flight))]
