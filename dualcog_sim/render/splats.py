"""The renderer of a scene that has Gaussian splats. They are blended over its triangles and points."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array
from dualcog_sim.render import gaussians, lighting, raster
from dualcog_sim.render.renderer import FAR_M, Renderer, Rendering, Window
from dualcog_sim.scene import Scene, Sky, Splats, Thing

_ALL_LAYERS, _TO_THE_MEDIAN = 1e-4, 0.5  # how little must show through before a pixel is finished
_NO_EYE = np.zeros(0)


def renderer_of(scene: Scene) -> Renderer:
    """The renderer that can draw this scene."""
    return SplatRenderer(scene) if scene.splats else Renderer(scene)


class SplatRenderer(Renderer):
    """A pixel's depth and instance are those of the Gaussian at which it becomes half opaque.

    Splats keep the light of their capture, tinted for dusk and night. They cast no shadow.
    """

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        spheres = [(*(centre - scene.center), radius_m) for centre, radius_m in map(_sphere, scene.splats)]
        self._spheres = np.ascontiguousarray(np.transpose(spheres))

    def render(self, camera: Camera) -> Rendering:
        return self._over(super().render(camera), camera)

    def colours(self, camera: Camera) -> Array:
        return self.render(camera).rgba

    def depths_m(self, camera: Camera) -> Array:
        behind_m = super().depths_m(camera)
        return np.asarray(np.minimum(behind_m, self.layers(camera, behind_m)[gaussians.MEDIAN_DEPTH]))

    def instance_ids(self, camera: Camera) -> Array:
        return self._instances_in(camera, self._view(camera), (0, 0, camera.width, camera.height), FAR_M)

    def grain(self, camera: Camera) -> tuple[Array, Array, Array]:
        behind_m, instance_ids, widths_m = super().grain(camera)
        planes = self.layers(camera, behind_m)
        depths_m = np.minimum(behind_m, planes[gaussians.MEDIAN_DEPTH])
        is_own = planes[gaussians.CLEAR] <= 0.5
        widths_m[is_own] = 1e-6 + 2 * planes[gaussians.SPREAD][is_own] * depths_m[is_own] / camera.lens.fx
        return depths_m, _instances(planes, instance_ids), widths_m

    def still(self, camera: Camera) -> Image.Image:
        large = camera.enlarged(2)
        keys = self._draw(large, view := self._view(large))
        behind = Rendering(self._shade(view, keys, soft=True), raster.depths_of(keys), np.zeros(keys.shape, np.int32))
        return Image.fromarray(self._over(behind, large).rgba[..., :3]).reduce(2)

    def layers(self, camera: Camera, behind_m: Array | None = None, *, whole: bool = False) -> Array:
        """The splats alone, as the planes that `gaussians` names. Colour is right only if they are blended `whole`."""
        window = 0, 0, camera.width, camera.height
        behind_m = np.full((camera.height, camera.width), np.inf, np.float32) if behind_m is None else behind_m
        return self._blended(camera, self._view(camera), window, behind_m, whole=whole)

    def _over(self, behind: Rendering, camera: Camera) -> Rendering:
        """Blend the splats over a rendering of the rest of the scene, whose colours are changed in place."""
        planes, sky = self.layers(camera, behind.depth_m, whole=True), self.scene.sky
        haze, depth_m = np.array(lighting.light_of(sky).horizon, np.float32), planes[gaussians.MEDIAN_DEPTH]
        gaussians.composite(planes, _tint(sky), haze, sky.visibility_m, behind.rgba)
        return Rendering(behind.rgba, np.minimum(behind.depth_m, depth_m), _instances(planes, behind.instance_ids))

    def _margin_m(self, thing: Thing) -> float:
        own = (part for part in self.scene.splats if part.instance_id == thing.instance_id)
        reaches_m = (part.scale * np.sqrt(part.variances.max()) for part in own)
        return super()._margin_m(thing) + 0.1 * thing.box.diagonal_m + 3 * float(max(reaches_m, default=0))

    def _pixels_alone(self, camera: Camera, view: Array, window: Window, instance_id: int) -> int:
        mask = self._draw(camera, view, window, only=instance_id) != 0
        if any(part.instance_id == instance_id for part in self.scene.splats):
            behind_m = np.full(mask.shape, np.inf, np.float32)
            mask |= self._blended(camera, view, window, behind_m, only=instance_id)[gaussians.CLEAR] <= 0.5
        return int(np.count_nonzero(mask))

    def _instances_in(self, camera: Camera, view: Array, window: Window, far_m: float) -> Array:
        keys = self._draw(camera, view, window, far_m)
        planes = self._blended(camera, view, window, raster.depths_of(keys), far_m)
        return _instances(planes, raster.instances_of(keys, self._instance_ids))

    def _blended(
        self,
        camera: Camera,
        view: Array,
        window: Window,
        behind_m: Array,
        far_m: float = FAR_M,
        only: int = raster.EVERYTHING,
        whole: bool = False,
    ) -> Array:
        in_view = raster.chunks_in_view(self._spheres, view, *window, far_m)
        parts = [part for part, is_in in zip(self.scene.splats, in_view, strict=True) if is_in]
        parts = [part for part in parts if only in (raster.EVERYTHING, part.instance_id)]
        rows, bounds = self._projected(parts, camera, view, window, far_m, whole)
        least_clear = _ALL_LAYERS if whole else _TO_THE_MEDIAN
        return gaussians.blend(rows, bounds, gaussians.nearest_first(rows), behind_m, least_clear)

    def _projected(
        self, parts: Sequence[Splats], camera: Camera, view: Array, window: Window, far_m: float, in_colour: bool
    ) -> tuple[Array, Array]:
        most, count, size = sum(len(part.means) for part in parts), 0, (camera.width, camera.height)
        rows, bounds = np.empty((most, gaussians.COLUMNS), np.float32), np.empty((most, 4), np.int16)
        for part in parts:
            own = np.column_stack([view[:, :3] @ part.turn.T, view @ (*(part.shift - self.scene.center), 1)])
            eye = np.linalg.solve(part.turn.T, camera.position - part.shift) if in_colour else _NO_EYE
            count = gaussians.project(part.arrays, part.instance_id, own, eye, size, window, far_m, rows, bounds, count)
        return rows[:count], bounds[:count]


def _sphere(part: Splats) -> tuple[Array, float]:
    """The centre and radius of a sphere that holds all of the part's Gaussians."""
    low, high = part.means.min(0), part.means.max(0)
    radius = np.linalg.norm(high - low) / 2 + 3.4 * np.sqrt(part.variances.max())
    return (low + high) / 2 @ part.turn + part.shift, float(radius * part.scale)


def _instances(planes: Array, behind: Array) -> Array:
    return np.where(planes[gaussians.CLEAR] <= 0.5, planes[gaussians.INSTANCE].astype(np.int32), behind)


def _tint(sky: Sky) -> Array:
    """The factors for red, green and blue by which this sky's light differs from daylight."""
    now, day = (lighting.light_of(one) for one in (sky, sky.at("day")))
    strengths = (np.add(light.ambient, light.floodlight) + np.multiply(light.sun, 0.6) for light in (now, day))
    return np.asarray(np.divide(*strengths), np.float32)
