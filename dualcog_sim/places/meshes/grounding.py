"""Crop a mesh, bring it to metres near the origin, and put ground under it."""

from collections.abc import Sequence

import numpy as np

from dualcog_sim.geometry import Array, as_point, bounds_of
from dualcog_sim.places.contents import Piece
from dualcog_sim.places.source import MAX_TRIANGLES, MAX_WIDTH_M, Source, crop_advice
from dualcog_sim.places.terrain import underlay
from dualcog_sim.scene import Mesh


class Cropper:
    """Applies `--crop` and the units to a file's triangles. It refuses a file that is empty or over the limits."""

    def __init__(self, source: Source, objects: Sequence[Array], unit_m: float, height_m: float | None = None) -> None:
        """`objects` are triangles in the file's units, with z up. `height_m` is the unit of z, if it has its own."""
        self._crop, self._units_m = source.crop, np.array([unit_m, unit_m, height_m or unit_m])
        if not (objects := [corners for corners in objects if len(corners)]):
            raise source.error("it holds no surfaces; export it again with its faces")
        if not all(np.isfinite(corners).all() for corners in objects):
            raise source.error("a vertex is not a finite number; export it again")
        inside = [part for corners in objects if len(part := corners[self.kept(corners, whole=False)])]
        low, high = bounds_of(inside or objects)
        if not inside:
            raise source.error(
                f"--crop lies outside it; it covers {low[0]:.0f},{low[1]:.0f},{high[0]:.0f},{high[1]:.0f}"
            )
        count, width_m = sum(map(len, inside)), ((high - low) * self._units_m).max()
        if count > MAX_TRIANGLES or (width_m > MAX_WIDTH_M and not source.crop):
            share = min(MAX_TRIANGLES / count, (MAX_WIDTH_M / width_m) ** 2) / 2
            crop = crop_advice(low[0], low[1], high[0], high[1], share)
            raise source.error(
                f"{count:,} triangles over {width_m:,.0f} m are past the limits of {MAX_TRIANGLES:,} and "
                f"{MAX_WIDTH_M:,} m. Keep a part with {crop}, or if it is not in metres, pass --units"
            )
        self.origin = as_point(np.floor(low * self._units_m))

    def kept(self, triangles: Array, *, whole: bool) -> Array:
        """A mask of the triangles that reach into the crop. A `whole` object is kept or left out by its centre."""
        if self._crop is None or not len(triangles):
            return np.ones(len(triangles), bool)
        low, high = triangles[..., :2].min(1), triangles[..., :2].max(1)
        if whole:
            low[:] = high[:] = (low.min(0) + high.max(0)) / 2
        return np.asarray((high >= self._crop[:2]).all(1) & (low <= self._crop[2:]).all(1))

    def local(self, triangles: Array) -> Array:
        """Convert from the file's coordinates to metres from `origin`."""
        return np.asarray(triangles * self._units_m - self.origin)

    @staticmethod
    def ground(pieces: Sequence[Piece], scenery: Sequence[Mesh]) -> Mesh:
        """A ground mesh that lies just under all the objects and scenery."""
        boxes = [piece.bounds[None] for piece in pieces]
        boxes += [np.stack([mesh.triangles.min(1), mesh.triangles.max(1)], 1) for mesh in scenery]
        return underlay(*np.concatenate([*boxes] or [np.zeros((1, 2, 3))]).transpose(1, 0, 2))
