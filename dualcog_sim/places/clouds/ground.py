"""Find the ground under a cloud, and give it a surface."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

from dualcog_sim.geometry import Array
from dualcog_sim.places import paint
from dualcog_sim.places.clouds.cloud import BUILDING, GROUND, WATER, Cloud
from dualcog_sim.places.rasters import Raster, filled_smoothly
from dualcog_sim.places.terrain import terrain
from dualcog_sim.scene import FIRST_PICTURE, Mesh

_WIDEST_OBJECT_M = 90
_STEP_M = 1.0  # on level ground, what sinks further than this in one round is an object
_MESH_CELLS = 150_000
_PICTURE_SIDE = 2048
_DARK_SOIL, _PALE_SOIL = np.array((98, 100, 98)), np.array((178, 176, 152))


@dataclass(frozen=True, slots=True)
class Ground:
    """The height of the bare ground under a cloud, and where it is water."""

    heights: Array  # on a 1 m grid
    is_water: Array
    was_classified: bool

    @classmethod
    def under(cls, cloud: Cloud, size_m: Array) -> "Ground":
        """Find the ground from the points classed as such or, if there are next to none, from the lowest points."""
        raster, z = Raster.over(cloud.positions, 1, size_m), cloud.positions[:, 2]
        classified = cloud.of_class(GROUND)
        was_classified = classified.mean() > 0.01
        heights = raster.mean(z, classified) if was_classified else _bare_earth(raster, z)
        water_level = _water_level(cloud, raster, np.isnan(heights))
        is_water = ~np.isnan(water_level)
        return cls(_filled_along_slope(np.where(is_water, water_level, heights)), is_water, bool(was_classified))

    def at(self, points: Array) -> Array:
        """The ground's height under each point, interpolated."""
        cells = points[:, :2].T - 0.5
        return np.asarray(ndimage.map_coordinates(self.heights, cells, order=1, mode="nearest"))

    def surface(self, cloud: Cloud, on_ground: Array, spacing_m: float, *, wooded: bool) -> tuple[Mesh, Array]:
        """Return the ground's mesh and its texture."""
        size_m = np.array(self.heights.shape)
        step_m = max(1.5, np.sqrt(size_m.prod() / _MESH_CELLS))
        xs, ys = (np.linspace(0, side, int(side / step_m) + 2) for side in size_m)
        heights = self.at(np.dstack(np.meshgrid(xs, ys, indexing="ij")).reshape(-1, 2)).reshape(len(xs), len(ys))
        picture = self._picture(cloud, on_ground, spacing_m)
        red, green, blue = np.median(picture[::4, ::4], (0, 1)).astype(int).tolist()
        beyond = paint.GRASS.colour if cloud.colours is None else (red, green, blue)
        mesh, inside = terrain(xs, ys, heights, beyond, wooded=wooded)
        mesh.colours[inside], mesh.uv[inside] = 255, mesh.triangles[inside, :, :2] / size_m
        return replace(mesh, surfaces=np.where(inside, FIRST_PICTURE, mesh.surfaces)), picture

    def _picture(self, cloud: Cloud, on_ground: Array, spacing_m: float) -> Array:
        """The ground's texture, from the points' colours or else their LiDAR intensity, which still shows streets."""
        size_m = np.array(self.heights.shape)
        width, height = (size_m / max(1.2 * spacing_m, 0.1)).astype(int).clip(2, _PICTURE_SIDE).tolist()
        raster = Raster(cloud.positions, size_m / (width, height), (width, height))
        if cloud.colours is not None:
            picture = np.dstack([filled_smoothly(raster.mean(channel, on_ground)) for channel in cloud.colours.T])
        else:
            echo = np.zeros(raster.shape)
            if cloud.intensity is not None:
                echo = ndimage.gaussian_filter(filled_smoothly(raster.mean(cloud.intensity, on_ground)), 0.7)
            low, high = np.percentile(echo[::3, ::3], (3, 97))
            paleness = ((echo - low) / (high - low)).clip(0, 1) if high > low else np.full(raster.shape, 0.6)
            picture = _DARK_SOIL + paleness[..., None] * (_PALE_SOIL - _DARK_SOIL)
            cells = np.ix_(*(np.arange(side) * cells // side for side, cells in zip(raster.shape, size_m, strict=True)))
            picture[self.is_water[cells]] = paint.WATER.colour
        return np.ascontiguousarray(picture.transpose(1, 0, 2), np.uint8)


def _bare_earth(raster: Raster, z: Array) -> Array:
    """Estimate the ground's height in each cell, with NaN under objects.

    This is a progressive morphological filter: it opens the surface of lowest points with ever wider windows.
    """
    lowest = raster.lowest(z)
    trend = _trend(lowest)
    surface = filled_smoothly(lowest - trend)
    is_off = surface < ndimage.median_filter(surface, 5, mode="nearest") - 1.5 * _STEP_M  # stray echoes from below
    is_off &= ndimage.uniform_filter(is_off.astype(np.float32), 3) < 0.3  # but not an alley
    surface = np.where(is_off, ndimage.median_filter(surface, 5, mode="nearest"), surface)
    steepness = ndimage.median_filter(ndimage.gaussian_gradient_magnitude(surface, 0.6), 7).clip(0, 1)
    for width in range(3, min(_WIDEST_OBJECT_M, max(surface.shape)), 2):
        shaved = ndimage.grey_opening(surface, (width, width), mode="nearest")
        is_off |= surface - shaved > _STEP_M + steepness
        surface = shaved
    rough = _filled_along_slope(np.where(is_off, np.nan, lowest))
    # On a slope a cell's lowest point lies under its middle, so average all that are near the ground.
    rise_m = np.hypot(*np.gradient(rough)).clip(0, 1) if min(rough.shape) > 1 else 0 * rough
    return raster.mean(z, ~raster.under(is_off) & (z < raster.under(rough + 0.25 + 1.5 * rise_m)))


def _trend(heights: Array) -> Array:
    """Fit a plane to the lower heights, and return its height in every cell."""
    x, y = np.nonzero(~np.isnan(heights))
    step = max(1, len(x) // 20_000)
    terms, z = np.column_stack([x, y, np.ones(len(x))])[::step], heights[x, y][::step]
    low = np.ones(len(z), bool)
    for _ in range(4):
        plane = np.linalg.lstsq(terms[low], z[low])[0]
        low = z - terms @ plane <= np.percentile(z - terms @ plane, 60)
    columns, rows = np.ogrid[: heights.shape[0], : heights.shape[1]]
    return np.asarray(plane[0] * columns + plane[1] * rows + plane[2], np.float32)


def _filled_along_slope(heights: Array) -> Array:
    """Fill the NaNs of a height grid so that they follow its overall slope."""
    trend = _trend(heights)
    return np.asarray(trend + filled_smoothly(heights - trend))


def _water_level(cloud: Cloud, raster: Raster, no_ground: Array) -> Array:
    """The water's height in each cell, with NaN on land.

    Water returns few echoes, so a whole gap in the ground counts as water if some of its points are.
    """
    levels = raster.mean(cloud.positions[:, 2], cloud.of_class(WATER))
    gaps, count = ndimage.label(ndimage.binary_opening(no_ground & (raster.counts(cloud.of_class(BUILDING)) == 0)))
    wet = ~np.isnan(levels) & (gaps > 0)
    echoes, sums = (np.bincount(gaps[wet], weights, count + 1) for weights in (None, levels[wet]))
    return np.asarray(np.where(echoes >= 3, sums / echoes.clip(1), np.nan)[gaps], np.float32)
