"""Give a landmark's pictures and clips their light, fog and blur. Labels do not depend on them."""

import math
from dataclasses import replace

from dualcog_builder.landmarks.records import Landmark, Weather
from dualcog_builder.planning.candidates import CandidateSite
from dualcog_sim.seeds import pick
from dualcog_tasks.data.directions import DIRECTIONS

_FOG = (0.9, 1.5)  # the distance of half contrast, in distances of the landmark
_LEAST_FOG = 4.5  # in diagonals of the landmark, so that what stands around a near one still shows
_BLUR = (0.0012, 0.0019)  # 0.8 to 1.2 pixels of 640


def with_weather(site: CandidateSite, landmark: Landmark) -> Landmark:
    """Return the landmark with weather drawn from the recipe's ranges.

    The eight sides, which serve as references, are clear and share one light. Every other picture and clip has
    another light, if there is one. Clips are never blurred.
    """
    ranges, box = site.ranges, landmark.thing.box
    reference = Weather(site.stratified(ranges.light, "light") if ranges.light else None)
    lights = [light for light in ranges.light or () if light != reference.light]

    def drawn(name: str, distance_m: float, *, is_still: bool) -> Weather:
        rng = site.rng("weather", name)
        air, reach_m = pick(rng, ranges.weather), max(distance_m, _LEAST_FOG * box.diagonal_m)
        fog_m = round(reach_m * rng.uniform(*_FOG)) if air == "fog" else 0
        light = pick(rng, lights) if lights else reference.light
        return Weather(light, fog_m, round(rng.uniform(*_BLUR), 5) if air == "blur" and is_still else 0)

    views = {}
    for name, view in landmark.views.items():
        distance_m = math.dist(view.camera.position, box.center)
        views[name] = replace(view, weather=reference if name in DIRECTIONS else drawn(name, distance_m, is_still=True))
    flights = []
    for flight in landmark.flights:
        farthest_m = max(math.dist(pose[:3], box.center) for pose in flight.poses)
        flights.append(replace(flight, weather=drawn(flight.name, farthest_m, is_still=False)))
    scene_light = None if site.is_real and site.candidate.settings.simulator else site.world.scene.sky.time_of_day
    return replace(landmark, views=views, flights=tuple(flights), scene_light=scene_light)
