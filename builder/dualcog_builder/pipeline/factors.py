"""Measure the factors of an item: what may make it harder. The report draws accuracy against each."""

import math
from dataclasses import asdict

from dualcog_builder.landmarks.records import FPS, FlightPlan, ImageQuestion, Landmark, Weather
from dualcog_sim.geometry import wrapped_deg
from dualcog_sim.render.flaws import Flaws
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.data.item import Factors
from dualcog_tasks.tasks import TASKS


def image_factors(landmark: Landmark, question: ImageQuestion) -> Factors:
    """The factors of the picture that holds the answer, and those of the question."""
    view = landmark.views[question.answer_view]
    camera = view.camera
    factors: dict[str, float | str | bool] = {
        "distance_m": round(math.dist(camera.position, landmark.thing.box.center), 1),
        "pitch_deg": round(camera.pitch_deg, 1),
        "in_view": view.box is not None,
        "look_alikes": view.look_alikes,
    }
    if view.box:
        factors |= {"hidden": round(1 - view.share, 3), "size": round(view.pixels / camera.width / camera.height, 4)}
    if view.flaws != Flaws():
        factors |= asdict(view.flaws)
    if TASKS[question.task].state == "self":
        eighths = DIRECTIONS.index(question.gold) - DIRECTIONS.index(question.reference)
        factors["turn_deg"] = abs(wrapped_deg(45 * eighths))
    return factors | dict(question.measures) | _weather(landmark, view.weather)


def clip_factors(landmark: Landmark, flight: FlightPlan) -> Factors:
    factors: dict[str, float | str | bool] = {"duration_s": len(flight.poses) / FPS, "sightings": len(flight.sightings)}
    return factors | dict(flight.measures) | _weather(landmark, flight.weather)


def _weather(landmark: Landmark, weather: Weather) -> dict[str, str]:
    air = {"weather": "fog" if weather.fog_m else "blur" if weather.blur else "clear"}
    return air | ({"light": light} if (light := weather.light or landmark.scene_light) else {})
