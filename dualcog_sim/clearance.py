"""A height map of where a drone may safely fly."""

import numpy as np
from scipy.ndimage import maximum_filter

from dualcog_sim.compiled import compiled
from dualcog_sim.geometry import Array
from dualcog_sim.scene import Scene

CLEARANCE_M = 2


class Airspace:
    """The free space above a scene, on a 1 m grid. To be safe, it leaves out the space under bridges and trees."""

    def __init__(self, scene: Scene) -> None:
        self._corner = np.subtract(scene.center, (scene.radius_m, scene.radius_m, 0))
        side = int(2 * scene.radius_m)
        tops = np.full((side, side), -np.inf)
        _raise_to(tops, scene.mesh.triangles - self._corner)
        _raise_to(tops, (scene.points.positions - self._corner)[:, None])
        for part in scene.splats:  # a drone may pass through haze
            _raise_to(tops, (part.corners[part.opacities > 0.5] - self._corner)[:, None])
        if scene.known_area:
            west, south, east, north = np.subtract(scene.known_area, np.tile(self._corner[:2], 2))
            x, y = np.ogrid[:side, :side]
            tops[(x < west) | (x + 1 > east) | (y < south) | (y + 1 > north)] = np.inf
        self._tops = (tops + self._corner[2]).astype(np.float32)
        self._floor = maximum_filter(tops, 2 * CLEARANCE_M + 1) + CLEARANCE_M + self._corner[2]

    def floor_m(self, positions: Array) -> Array:
        """The lowest safe height under or over each position; infinite outside the scene."""
        return self._look_up(self._floor, positions)

    def top_m(self, positions: Array) -> Array:
        """The height of the highest surface in the same square metre, or a little more on a slope."""
        return self._look_up(self._tops, positions)

    def _look_up(self, heights: Array, positions: Array) -> Array:
        cells = np.floor(positions[..., :2] - self._corner[:2]).astype(int)
        inside = ((cells >= CLEARANCE_M) & (cells < len(self._floor) - CLEARANCE_M)).all(-1)
        x, y = np.moveaxis(cells.clip(0, len(self._floor) - 1), -1, 0)
        return np.where(inside, heights[x, y], np.inf)

    def is_clear(self, positions: Array) -> bool:
        """Whether every position is at or above the lowest safe height."""
        return bool((positions[..., 2] >= self.floor_m(positions)).all())


@compiled
def _raise_to(tops: Array, primitives: Array) -> None:
    """Raise each cell of `tops` to the top of every triangle or point whose bounding box touches it."""
    for corners in primitives:
        low_x = low_y = np.inf
        high_x = high_y = top = -np.inf
        for corner in range(len(corners)):
            x, y = corners[corner, 0], corners[corner, 1]
            low_x, high_x, low_y, high_y = min(low_x, x), max(high_x, x), min(low_y, y), max(high_y, y)
            top = max(top, corners[corner, 2])
        for column in range(max(0, int(np.floor(low_x))), min(len(tops), int(np.floor(high_x)) + 1)):
            for row in range(max(0, int(np.floor(low_y))), min(len(tops), int(np.floor(high_y)) + 1)):
                tops[column, row] = max(tops[column, row], top)
