"""Measure how poor a view of a point cloud or a splat is."""

from dataclasses import dataclass, replace

import numpy as np

from dualcog_sim.camera import Camera, Intrinsics
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import Thing

WIDTH_PX = 640
"""Blur is given in the pixels of a picture of this width."""
_SMEARED_PX = 12
_MEASURED_PX = 160


@dataclass(frozen=True, slots=True)
class Flaws:
    """What is wrong with a view. A scene of triangles has no flaws."""

    holes: float = 0  # the share of the picture that shows ground where the data has none
    smeared: float = 0  # the share that shows points or Gaussians over 12 pixels wide
    blur_px: float = 0  # the median width of the landmark's points or Gaussians


def flaws_of(renderer: Renderer, camera: Camera, thing: Thing) -> Flaws:
    """Measure a view, on a small rendering of it."""
    scale = _MEASURED_PX / camera.width
    lens = Intrinsics(*(scale * value for value in camera.lens))
    small = replace(camera, width=_MEASURED_PX, height=round(scale * camera.height), intrinsics=lens)
    depths_m, instance_ids, widths_m = renderer.grain(small)
    widths_px = widths_m / depths_m * lens.fx * WIDTH_PX / _MEASURED_PX
    is_hole = np.zeros(depths_m.shape, bool)
    if gaps := renderer.scene.gaps:
        is_bare = np.isfinite(depths_m) & (widths_m == 0) & (instance_ids == 0)
        is_hole[is_bare] = gaps.hold(small.unproject(np.where(is_bare, depths_m, 0))[is_bare])
    own = widths_px[instance_ids == thing.instance_id]
    holes, smeared = (round(float(mask.mean()), 3) for mask in (is_hole, widths_px > _SMEARED_PX))
    return Flaws(holes, smeared, round(float(np.median(own)), 1) if len(own) else 0)
