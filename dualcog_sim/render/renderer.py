"""The built-in rasteriser: it draws a scene, and measures how much of an object a camera sees."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image

from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array
from dualcog_sim.render import lighting, raster
from dualcog_sim.render.chunks import Chunks
from dualcog_sim.render.shading import shade
from dualcog_sim.render.textures import atlas
from dualcog_sim.scene import Mesh, Scene, Sky, Thing, TimeOfDay

Window = tuple[int, int, int, int]
"""Left, top, width and height in pixels."""
FAR_M = 1e6
_TO_CENTRES = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
_AFFINE_ROW = np.array([[0.0, 0.0, 0.0, 1.0]])
_FOG_M = 300  # with less visibility than this, there is no blue sky
_SHADOW_STEPS = np.iinfo(np.uint16).max


@dataclass(frozen=True, slots=True)
class Rendering:
    """The colour image, depth image and instance mask of one view."""

    rgba: Array  # (height, width, 4) uint8
    depth_m: Array  # along the camera's axis; infinite for the sky
    instance_ids: Array


@dataclass(frozen=True, slots=True)
class Sight:
    """How much of one thing a camera sees, counted on the instance mask at the camera's own resolution."""

    pixels: int = 0
    share: float = 0.0  # of the pixels that it would cover in this picture if nothing stood before it
    box: tuple[float, float, float, float] | None = None  # around the visible pixels, as fractions from the top left


class Renderer:
    """The built-in `Backend`, which draws one scene on the CPU. Threads may share it."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        # Relative to the centre, because float32 is too coarse for map coordinates.
        mesh, points = scene.mesh, scene.points
        self._triangles = Chunks.of(mesh.triangles - scene.center, mesh.instance_ids)
        self._points = Chunks.of((points.positions - scene.center)[:, None], points.instance_ids, points.size_m)
        self._instance_ids = np.concatenate(
            [np.zeros(1, np.int32), self._triangles.instance_ids, self._points.instance_ids]
        )
        self._corners: dict[Thing, Array] = {}
        self._holding: dict[int, tuple[Array, Array]] = {}
        self._props: Chunks | None = None
        self._by_time: dict[TimeOfDay, Renderer] = {}

    @property
    def chunks(self) -> tuple[Chunks, Chunks]:
        """The scene's triangles and its points, relative to its centre."""
        return self._triangles, self._points

    def under(self, sky: Sky) -> "Renderer":
        """A renderer of the same scene with this sky's night and fog. The sun stays put, so shadows are shared."""
        clone = self._clone()
        clone.scene = replace(self.scene, sky=replace(self.scene.sky, night=sky.night, visibility_m=sky.visibility_m))
        if sky.night != self.scene.sky.night:
            del clone._materials
        return clone

    def at(self, time: TimeOfDay) -> "Renderer":
        """A renderer of the same scene at this time of day. Each time has its own shadows, so it is made once."""
        if time == self.scene.sky.time_of_day:
            return self
        if time not in self._by_time:
            relit = copy.copy(self)
            relit.scene, relit._by_time = replace(self.scene, sky=self.scene.sky.at(time)), {}
            for name in ("_materials", "_shadows"):
                vars(relit).pop(name, None)
            self._by_time[time] = relit
        return self._by_time[time]

    def with_props(self, props: Mesh) -> "Renderer":
        """A renderer of the scene and a few more triangles, made cheaply. They are plain, and cast no shadow."""
        clone = self._clone()
        clone._props = Chunks.of(props.triangles - self.scene.center, props.instance_ids)
        clone._instance_ids = np.concatenate([self._instance_ids, clone._props.instance_ids])
        flat = lighting.flat_materials(replace(self.scene, mesh=props), clone._props.order)
        of_triangles, of_points, patterns = self._materials
        clone._materials = of_triangles, np.concatenate([of_points, flat]), patterns  # they are shaded as points are
        return clone

    def _clone(self) -> "Renderer":
        """A shallow copy that shares the materials and the shadow map, which are computed first."""
        clone = copy.copy(self)
        clone._materials, clone._shadows, clone._corners, clone._by_time = self._materials, self._shadows, {}, {}
        return clone

    def render(self, camera: Camera) -> Rendering:
        """Return the colour image, depth image and instance mask of the camera's view."""
        view = self._view(camera)
        keys = self._draw(camera, view)
        return Rendering(self._shade(view, keys), raster.depths_of(keys), raster.instances_of(keys, self._instance_ids))

    def colours(self, camera: Camera) -> Array:
        """The `rgba` of `render` alone."""
        view = self._view(camera)
        return self._shade(view, self._draw(camera, view))

    def depths_m(self, camera: Camera) -> Array:
        """The `depth_m` of `render` alone."""
        return raster.depths_of(self._draw(camera, self._view(camera)))

    def instance_ids(self, camera: Camera) -> Array:
        """The `instance_ids` of `render` alone."""
        return raster.instances_of(self._draw(camera, self._view(camera)), self._instance_ids)

    def grain(self, camera: Camera) -> tuple[Array, Array, Array]:
        """Each pixel's depth and instance id, and the width in metres of its point or Gaussian, or else 0."""
        keys, first = self._draw(camera, self._view(camera)), len(self._triangles.order)
        is_point = ((keys & 0xFFFFFFFF) > first) & ((keys & 0xFFFFFFFF) <= first + len(self._points.order))
        return (
            raster.depths_of(keys),
            raster.instances_of(keys, self._instance_ids),
            is_point * self.scene.points.size_m,
        )

    def still(self, camera: Camera) -> Image.Image:
        """An anti-aliased picture: four samples to a pixel."""
        large = camera.enlarged(2)
        view = self._view(large)
        rgba = self._shade(view, self._draw(large, view), soft=True)
        return Image.frombuffer("RGBX", (large.width, large.height), rgba, "raw", "RGBX", 0, 1).reduce(2).convert("RGB")

    def sight(self, camera: Camera, thing: Thing) -> Sight:
        """Measure how much of the thing the camera sees.

        The result is what the instance mask of `render` would give, but only the window around the thing is drawn.
        """
        projection = camera.projection()
        window, far_m = self._window(camera, projection, thing)
        left, top, width, height = window
        if width <= 0 or height <= 0:
            return Sight()
        view = self._view(camera, projection)
        if not (alone := self._pixels_alone(camera, view, window, thing.instance_id)):
            return Sight()
        mask = self._instances_in(camera, view, window, far_m) == thing.instance_id
        columns, rows = np.flatnonzero(mask.any(0)) + left, np.flatnonzero(mask.any(1)) + top
        if not len(rows):
            return Sight()
        pixels = int(np.count_nonzero(mask))
        x1, x2, y1, y2 = int(columns[0]), int(columns[-1]) + 1, int(rows[0]), int(rows[-1]) + 1
        box = x1 / camera.width, y1 / camera.height, x2 / camera.width, y2 / camera.height
        return Sight(pixels, min(1.0, pixels / alone), box)

    def _pixels_alone(self, camera: Camera, view: Array, window: Window, instance_id: int) -> int:
        return int(np.count_nonzero(self._draw(camera, view, window, only=instance_id)))

    def _instances_in(self, camera: Camera, view: Array, window: Window, far_m: float) -> Array:
        return raster.instances_of(self._draw(camera, view, window, far_m), self._instance_ids)

    def _margin_m(self, thing: Thing) -> float:
        """By how much what is drawn of a thing may be wider than its box, which holds only the centres of points."""
        return 0.01 + (2 * self.scene.points.size_m if len(self.scene.points.positions) else 0)

    def _window(self, camera: Camera, projection: Array, thing: Thing) -> tuple[Window, float]:
        """The part of the picture that can show the thing, and the depth beyond which nothing can hide it."""
        if thing not in self._corners:
            self._corners[thing] = thing.box.grown(self._margin_m(thing) / 2).corners()
        across, down, depths = ((self._corners[thing] - camera.position) @ projection.T).T.tolist()
        (left, right), (top, bottom) = _extent(across, depths, camera.width), _extent(down, depths, camera.height)
        return (left, top, right - left, bottom - top), max(depths)

    def _view(self, camera: Camera, projection: Array | None = None) -> Array:
        """The 3x4 projection of positions relative to the scene's centre, with pixel centres at whole numbers."""
        view = np.empty((3, 4))
        view[:, :3] = turned = _TO_CENTRES @ (camera.projection() if projection is None else projection)
        view[:, 3] = turned @ np.subtract(self.scene.center, camera.position)
        return view

    def _draw(
        self,
        camera: Camera,
        view: Array,
        window: Window | None = None,
        far_m: float = FAR_M,
        only: int = raster.EVERYTHING,
    ) -> Array:
        """Rasterise the picture, or a window of it, and return the keys that `raster` describes."""
        left, top, width, height = window = window or (0, 0, camera.width, camera.height)
        keys = raster.blank_keys(width, height)
        mesh, points = self._triangles, self._points
        if only == raster.EVERYTHING:
            of_mesh, of_points = (
                raster.chunks_in_view(part.spheres, view, *window, far_m).nonzero()[0]
                if len(part.order)
                else part.order
                for part in (mesh, points)
            )
        else:
            if only not in self._holding:
                self._holding[only] = mesh.holding(only), points.holding(only)
            of_mesh, of_points = self._holding[only]
        target = view, left, top, keys
        raster.draw_triangles(mesh.corners, mesh.instance_ids, of_mesh, only, 0, self.scene.two_sided, *target)
        if len(of_points):
            size = self.scene.points.size_m * camera.lens.fx, self.scene.points.size_m * camera.lens.fy
            raster.draw_points(points.corners, points.instance_ids, of_points, only, len(mesh.order), size, *target)
        if props := self._props:
            every, first = np.arange(len(props.corners)), len(mesh.order) + len(points.order)
            raster.draw_triangles(props.corners, props.instance_ids, every, only, first, False, *target)
        return keys

    @cached_property
    def _materials(self) -> tuple[Array, Array, Array]:
        scene = self.scene
        return (
            lighting.triangle_materials(scene, self._triangles.order),
            lighting.point_materials(scene, self._points.order),
            atlas(scene.sky.night, scene.pictures),
        )

    @cached_property
    def _shadows(self) -> tuple[Array, tuple[Array, Array]]:
        """The sun's projection, and the shadow map: its depths as uint16, with their offset and scale.

        The map is stored in tiles of 4 rows and 8 columns, each a cache line, since a picture crosses it at any angle.
        """
        sun, radius_m = lighting.sun_camera(self.scene), self.scene.radius_m
        nearest_m, steps_per_m = (lighting.SUN_DISTANCE_RADII - 3) * radius_m, _SHADOW_STEPS / (6 * radius_m)
        tiles = np.empty((sun.height // 4, sun.width // 8, 4, 8), np.uint16)
        for top in range(0, sun.height, 256):  # in strips, to keep the memory small
            strip = raster.depths_of(self._draw(sun, self._view(sun), (0, top, sun.width, 256)))
            steps = ((strip - np.float32(nearest_m)) * np.float32(steps_per_m)).clip(0, _SHADOW_STEPS).astype(np.uint16)
            tiles[top // 4 : (top + 256) // 4] = steps.reshape(-1, 4, sun.width // 8, 8).swapaxes(1, 2)
        return self._view(sun), (tiles.ravel(), np.array([nearest_m, steps_per_m]))

    def _shade(self, view: Array, keys: Array, soft: bool = False) -> Array:
        sky, (sun_view, shadows) = self.scene.sky, self._shadows
        rays = np.linalg.inv(np.concatenate([view, _AFFINE_ROW]))
        light = lighting.light_of(sky)
        colours = np.array([light.horizon, light.horizon if sky.visibility_m < _FOG_M else light.zenith], np.float64)
        pixels = shade(keys, rays[:3], sun_view @ rays, *self._materials, *shadows, colours, sky.visibility_m, soft)
        return pixels.view(np.uint8).reshape(*keys.shape, 4)


def _extent(scaled: list[float], depths: list[float], size: int) -> tuple[int, int]:
    """The pixels along one axis that a convex shape can reach, from its corners' coordinates times their depths."""
    corners = list(zip(scaled, depths, strict=True))
    if max(depths) <= 0 or max(scaled) < 0 or all(value > size * depth for value, depth in corners):
        return 0, 0
    if min(depths) <= 0:
        return 0, size
    places = [value / depth for value, depth in corners]
    return int(max(0, min(places) - 1)), int(min(size, max(places) + 2))
