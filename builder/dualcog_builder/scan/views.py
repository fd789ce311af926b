"""Take the depth pictures of a scan from any back end, and turn them into points."""

import logging
import math

import numpy as np

from dualcog_builder.scan.cloud import ScanCloud
from dualcog_builder.scan.grid import Grid
from dualcog_sim.backends.interface import Backend, BlackPicture
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Point
from dualcog_sim.render.renderer import Rendering
from dualcog_tasks._io.progress import progress
from dualcog_tasks.errors import InputError

_YAWS_DEG = range(0, 360, 60)
_PITCH_DEG = -20.0
_CLEAR_M = 2.0  # anything nearer may be the vehicle itself
_RANGE_SPACINGS = 3  # depth coarsens with distance, and what is farther has nearer poses


def scan_level(backend: Backend, grid: Grid, size: tuple[int, int] = (640, 480)) -> ScanCloud:
    """Return the point cloud seen from the grid's poses, in pictures of this size."""
    scanner = _Scanner(backend, grid, size)
    columns = grid.columns()
    with progress("Scanning columns of poses", len(columns)) as advance:
        for x, y in columns:
            scanner.descend(x, y)
            advance()
    if scanner.black_views:
        logging.getLogger(__name__).warning("black views, left out as inside something: %d", scanner.black_views)
    if not len(scanner.cloud):
        raise InputError("the scan found nothing; --bounds are metres from the vehicle's start, with z up")
    return scanner.cloud


class _Scanner:
    def __init__(self, backend: Backend, grid: Grid, size: tuple[int, int]) -> None:
        self._backend, self._grid, self._size = backend, grid, size
        self._lit_camera: Camera | None = None
        self.cloud, self.black_views = ScanCloud(grid), 0

    def descend(self, x: float, y: float) -> None:
        """Look down and around from each height of a column, from the top.

        It stops above the first roof or ground, since from below one sees the buried parts of objects.
        """
        floor_m = -math.inf
        for z in self._grid.heights():
            if z < floor_m + _CLEAR_M:
                return
            below = self._look((x, y, z), 0.0, -90.0)
            if below is None:
                return
            height, width = below.depth_m.shape
            floor_m = max(floor_m, z - float(below.depth_m[height // 2, width // 2]))
            for yaw_deg in _YAWS_DEG:
                self._look((x, y, z), yaw_deg, _PITCH_DEG)

    def _look(self, position: Point, yaw_deg: float, pitch_deg: float) -> Rendering | None:
        """Add the points of one view to the cloud. Return the view, or None if it is black, as inside an object."""
        camera = Camera(position, yaw_deg, pitch_deg, *self._size)
        try:
            frame = self._backend.render(camera)
        except BlackPicture:
            if self._lit_camera is None:
                raise
            self._backend.colours(self._lit_camera)  # raises too if the simulator is at fault, and not the place
            self.black_views += 1
            return None
        self._lit_camera = camera
        usable = (frame.depth_m >= _CLEAR_M) & (frame.depth_m <= _RANGE_SPACINGS * self._grid.spacing_m)
        points = camera.unproject(np.where(usable, frame.depth_m, 0))[usable]
        self.cloud.add(points, frame.rgba[usable], frame.instance_ids[usable])
        return frame
