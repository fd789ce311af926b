"""The official rules for cameras, flights and options, shortcuts included."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dualcog_builder.flights.moves import APPROACH, COMPOSITES, DEPART, MANOEUVRES, MAPPING, Move, Programme
from dualcog_builder.records import Flight, ImageQuestion, Leg, View
from dualcog_builder.sites import Site
from dualcog_builder.views import eye_at, first_good_view, side_bearing_deg
from dualcog_sim.camera import FOV_DEG, Camera
from dualcog_sim.geometry import wrapped_deg
from dualcog_sim.seeds import Rng, pick, shuffled
from dualcog_tasks.data.directions import DIRECTIONS

_STORED_ORDER = ("Front", "Back", "Left", "Right", "Front-Left", "Front-Right", "Back-Left", "Back-Right")
_RAISES_DEG = (0, 8, 16, 24)
_CORRECTIONS_DEG = (0, -8, 8, -15, 15, -22, 22, -30, 30)
_BEHAVIOR_OPTIONS = 8


def ring_cameras(site: Site, side: str) -> Iterator[Camera]:
    box = site.thing.box
    half_fov = math.radians(FOV_DEG / 2)
    out_m = max(9, 2.5 * max(1, max(box.diagonal_m, 1) / 2 / math.sin(half_fov)))
    aim = np.add(box.center, (0, 0, 0.05 * box.size[2]))
    up_m = min(max(3 + 0.35 * box.size[2] + 0.1 * out_m, 1.8), 18) - 0.05 * box.size[2]
    for raise_deg in _RAISES_DEG:
        elevation_deg = min(max(math.degrees(math.atan2(up_m, out_m)) + raise_deg, 5), 80)
        eye = eye_at(aim, side_bearing_deg(site.thing, side), elevation_deg, math.hypot(out_m, up_m))
        yield Camera.aimed(eye, aim, site.quality.still_size)


def image_questions(site: Site, views: dict[str, View], difficulty: str) -> list[ImageQuestion]:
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


def programmes(site: Site) -> tuple[Programme, Programme]:
    rng = site.rng("programmes")
    kind, main = site.deal(MANOEUVRES, "manoeuvre"), site.deal(list(COMPOSITES), "composite")

    def move(kind: str, tracks: bool) -> Move:
        return Move(kind, tracks, clockwise=kind != "comet" and bool(rng.integers(2)))

    laps = [move(main, False)] if main == MAPPING else [move(main, False), move(main, True)]
    return (
        Programme("atomic", (move(kind, tracks=kind not in ("figure8_orbit", MAPPING)),)),
        Programme("composite", (move(APPROACH, True), *laps, move(DEPART, False)), main),
    )


def leg_label(leg: Leg) -> str:
    return leg.move.label(leg.figures)


def composite_label(flight: Flight) -> str:
    arcs = " and ".join(str(leg.figures["arc_deg"]) for leg in flight.legs if "arc_deg" in leg.figures)
    return COMPOSITES[str(flight.composite)] + (f" of {arcs} degrees" if arcs else "")


def distractors(flight: Flight, scene_flights: Sequence[Flight], rng: Rng) -> list[str]:
    def labels(flight: Flight) -> set[str]:
        return {*map(leg_label, flight.legs), *([composite_label(flight)] if flight.composite else [])}

    pool = sorted({label for other in scene_flights for label in labels(other)} - labels(flight))
    return shuffled(rng, pool)[: _BEHAVIOR_OPTIONS - len(labels(flight))]
