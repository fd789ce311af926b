"""Split a splat into its ground, the objects that stand on it, and what is left."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import binary_closing, binary_erosion, binary_fill_holes
from scipy.spatial import KDTree

from dualcog_sim.geometry import Array, as_point
from dualcog_sim.places.clouds import voxels
from dualcog_sim.places.clouds.cloud import Cloud
from dualcog_sim.places.clouds.ground import Ground
from dualcog_sim.places.contents import Contents, Piece
from dualcog_sim.places.naming import guess_from
from dualcog_sim.places.rasters import Raster, groups
from dualcog_sim.places.source import MAX_CLOUD_KM2, Source, place_name
from dualcog_sim.places.splats.reading import read_splats, usual_up
from dualcog_sim.places.terrain import underlay
from dualcog_sim.scene import Gaps, Splats

_SOLID = 0.3  # the opacity from which a Gaussian counts as a surface
_CELLS = 64  # along the core's width, at least
_ON_GROUND = 0.03  # of that width, up to `_ON_GROUND_M`
_ON_GROUND_M = 0.6
_LEAST_OPEN = 0.25  # of the footprint must be bare ground, or the capture is of one object
_LEAST_GAUSSIANS, _MOST_OBJECTS, _STRAY_CELLS = 100, 500, 4
_IF_EMPTY = "Splats record no unit and no up. Name the landmarks in landmarks.yaml if they touch each other."


def splat_contents(source: Source) -> Contents:
    """Read a splat, and cluster what stands above its ground into objects."""
    if source.thin > 1 or source.simulated:
        raise source.error("--thin and --simulator are for point clouds, and this is a splat")
    up, unit_m = source.up or usual_up(source.path), source.unit_m or 1
    splats = _cropped(read_splats(source.path, up, unit_m), source)
    low, high = core_bounds(splats)
    if (high - low)[:2].prod() > MAX_CLOUD_KM2 * 1e6:
        raise source.error(f"it covers more than the limit of {MAX_CLOUD_KM2} km2; pass --crop or --units")
    splats = splats.placed(as_point(-low))
    is_ground, labels = _segmented(splats, high - low)
    pieces = [*_pieces(splats, labels, source, is_alone=not is_ground.any())]
    rest = Piece("", "", "vegetation", (splats.rows((labels == 0) & ~is_ground),))  # a plant is never a landmark
    notes = [
        source.scale_note(),
        "" if source.up else f"A splat records no up, so {up} was assumed. If it hangs or lies, pass --up.",
        "The land beyond the capture is invented.",
        "**Boxes come from Gaussians**, whose edges are soft: a pixel belongs to the one that makes it half opaque.",
    ]
    land = underlay(np.array([(0, 0, -0.02 * (high - low)[2])]), (high - low)[None])
    pieces += [rest] * bool(len(rest.shapes[0].corners))
    ground = (splats.rows(is_ground),) * bool(is_ground.any())
    return Contents(
        as_point(low), pieces, land, True, notes, if_empty=_IF_EMPTY, splats=ground, gaps=_gaps(ground, high - low)
    )


def core_bounds(splats: Splats) -> Array:
    """The lowest and highest corner of the capture without its floaters and its far background."""
    step = 1 + len(splats.means) // 200_000
    solid = splats.rows(slice(None, None, step))
    points = solid.corners[solid.opacities >= min(_SOLID, np.median(solid.opacities))]
    low, high = np.percentile(points, (2, 98), axis=0)
    near = points[((points >= low - 0.5 * (high - low)) & (points <= high + 0.5 * (high - low))).all(1)]
    return np.asarray(np.percentile(near, (0.02, 99.98), axis=0) + np.array([[0], [1e-6]]))


def _cropped(splats: Splats, source: Source) -> Splats:
    if not source.crop:
        return splats
    flat = splats.corners[:, :2] / splats.scale
    if not (kept := ((flat >= source.crop[:2]) & (flat <= source.crop[2:])).all(1)).any():
        covered = ",".join(f"{end:.3g}" for end in core_bounds(splats)[:, :2].ravel() / splats.scale)
        raise source.error(f"--crop lies outside it; it covers {covered}")
    return splats.rows(np.asarray(kept))


def _segmented(splats: Splats, size_m: Array) -> tuple[Array, Array]:
    """Return a mask of the ground, and for each Gaussian the number of its object, or 0."""
    cell_m = min(1.0, size_m[:2].max() / _CELLS)  # a small capture is measured as if it were a larger one
    cells, size = splats.corners / cell_m, size_m / cell_m
    is_near = ((cells > -0.05 * size) & (cells < 1.05 * size)).all(1)
    solid = cells[is_near & (splats.opacities >= min(_SOLID, np.median(splats.opacities)))].clip(0, size)
    ground = Ground.under(Cloud((0, 0, 0), solid, np.zeros(len(solid), np.uint8), False), size[:2])
    low = min(_ON_GROUND * size[:2].max(), _ON_GROUND_M / cell_m)
    tops = Raster.over(solid, 2, size[:2]).highest(solid[:, 2] - ground.at(solid))
    if (tops < 2 * low).sum() < _LEAST_OPEN * tops.size or size[2] > 1.2 * size[:2].max():
        return np.zeros(len(cells), bool), np.asarray(is_near, np.int32)
    is_ground, labels = cells[:, 2] - ground.at(cells) < low, np.zeros(len(cells), np.int32)
    if len(above := np.flatnonzero(is_near & ~is_ground)):
        labels[above] = _clusters(cells[above] + 0.05 * size, splats.opacities[above] >= _SOLID)
    counts = np.bincount(labels)
    is_kept = counts >= max(min(_LEAST_GAUSSIANS, len(cells) / 100), *np.sort(counts[1:])[::-1][_MOST_OBJECTS:][:1], 10)
    return is_ground, _with_strays(cells, labels * is_kept[labels], is_near & ~is_ground)


def _with_strays(cells: Array, labels: Array, may_join: Array) -> Array:
    """Give each stray Gaussian to an object close by. The few large ones of a smooth surface touch no other."""
    known, strays = np.flatnonzero(labels), np.flatnonzero(may_join & (labels == 0))
    if len(known):
        known = known[voxels.one_per_voxel(cells[known] - cells[known].min(0), 1)]
        nearest = KDTree(cells[known]).query(cells[strays], distance_upper_bound=_STRAY_CELLS)[1]
        labels[strays] = np.append(labels[known], 0)[nearest]
    return labels


def _clusters(cells: Array, is_solid: Array) -> Array:
    """Cluster the solid Gaussians. A faint one joins the solid ones of its own cell, so that haze links nothing."""
    cells = cells / max(1, 1.5 * voxels.spacing_m(cells[is_solid]))
    keys = np.unique(cells.astype(np.int64) @ (1 << 40, 1 << 20, 1), return_inverse=True)[1]
    of_cell = np.zeros(keys.max() + 1, np.int32)
    if is_solid.any():
        of_cell[keys[is_solid]] = voxels.clusters(cells[is_solid], 1)
    return np.asarray(of_cell[keys])


def _gaps(ground: tuple[Splats, ...], size_m: Array) -> Gaps:
    """All within the rim of the capture's ground. The invented land shows there only through a hole."""
    cell_m = size_m[:2].max() / _CELLS
    raster = Raster.over(ground[0].corners if ground else np.zeros((0, 3)), cell_m, size_m[:2])
    return Gaps(np.zeros(2), cell_m, binary_erosion(binary_fill_holes(binary_closing(raster.counts() > 0))))


def _pieces(splats: Splats, labels: Array, source: Source, *, is_alone: bool) -> Iterator[Piece]:
    """Yield the objects. One that is the whole capture is named after its file."""
    for number, rows in enumerate(groups(labels).values(), 1):
        guess = guess_from(name := place_name(source.path) if is_alone else f"object-{number}")
        yield Piece(name, guess.kind, guess.category, (splats.rows(rows),))
