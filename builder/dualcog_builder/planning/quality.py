"""Keep the cameras of a point cloud or a splat where its pictures are good."""

from functools import lru_cache

import numpy as np

from dualcog_builder.landmarks.records import FlightPlan
from dualcog_builder.planning.candidates import CandidateSite, LoadedWorld
from dualcog_sim.camera import Camera, focal_length_px
from dualcog_sim.render.flaws import WIDTH_PX, Flaws, flaws_of
from dualcog_sim.scene import Thing

POOR = "its views have too many holes or too much blur (--keep-poor-views keeps them)"
WORST = Flaws(holes=0.15, smeared=0.15, blur_px=4)
_FRAMES, _POOR_SHARE = 12, 1 / 3  # of a clip, so many are measured, and so many may be poor


def is_poor(flaws: Flaws) -> bool:
    return flaws.holes > WORST.holes or flaws.smeared > WORST.smeared or flaws.blur_px > WORST.blur_px


def measured_flaws(site: CandidateSite, camera: Camera) -> Flaws | None:
    """Return the view's flaws, or None if it is too poor to be used. The site counts those."""
    if not site.world.scene.gaps:
        return Flaws()
    flaws = flaws_of(site.world.renderer, camera, site.thing)
    if is_poor(flaws) and not site.candidate.settings.keeps_poor_views:
        site.poor_cameras.add(camera)
        return None
    return flaws


def are_frames_poor(site: CandidateSite, flight: FlightPlan) -> bool:
    """Whether too many of a clip's frames are poor, judged by a few."""
    if not site.world.scene.gaps:
        return False
    sampled = flight.cameras()[:: len(flight.poses) // _FRAMES + 1]
    return sum(not measured_flaws(site, camera) for camera in sampled) > _POOR_SHARE * len(sampled)


def sharp_from_m(site: CandidateSite) -> float:
    """The distance from which the landmark's points or Gaussians look small enough. It is 0 for triangles."""
    if not site.world.scene.gaps or site.candidate.settings.keeps_poor_views:
        return 0
    depth_m = _grain_m(site.world, site.thing) * focal_length_px(WIDTH_PX) / WORST.blur_px
    return depth_m and 1.1 * depth_m + site.thing.box.diagonal_m / 4


@lru_cache(maxsize=1)
def _grain_m(world: LoadedWorld, thing: Thing) -> float:
    """The median width of the points or Gaussians that the landmark shows from above."""
    camera = Camera.aimed(np.add(thing.box.center, (0, 0, 2 * thing.box.diagonal_m)), thing.box.center, (160, 120))
    _, instance_ids, widths_m = world.renderer.grain(camera)
    return float(np.median(own)) if len(own := widths_m[instance_ids == thing.instance_id]) else 0
