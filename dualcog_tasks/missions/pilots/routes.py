"""Plan paths around what a drone cannot fly over: no-fly zones, and whatever reaches the ceiling."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from dualcog_sim.clearance import Airspace
from dualcog_sim.geometry import Array
from dualcog_tasks.missions.mission import Briefing, Zone

HEADROOM_M = 1.5
_CELL_M = 4.0
_MOST_CELLS = 150  # along each side
_ZONE_MARGIN_M = 5
_AROUND = np.array([(0, 0), (3, 0), (-3, 0), (0, 3), (0, -3)])


class Router:
    """Plans level paths that stay inside a mission's geofence, under its ceiling and out of `zones`."""

    def __init__(self, mission: Briefing, airspace: Airspace, zones: Sequence[Zone], drone: int = 0) -> None:
        self._mission, self._airspace, self._zones = mission, airspace, zones
        self.home = np.array(mission.starts[drone].at[:2])

    def safe_height_m(self, start: Array, end: Array) -> float:
        """Return a height at which the straight line from `start` to `end` clears everything under it."""
        return float(self._floors_m(_line(start, end)).max()) + HEADROOM_M

    def next_corner(self, start: Array, end: Array) -> Array:
        """Return the furthest point of the shortest path to `end` that can be reached in a straight line."""
        if not self.is_barred(_line(start, end), leeway_m=3).any():
            return end
        way = self._way(start, end)
        return np.asarray(
            next((point for point in way[::-1] if not self.is_barred(_line(start, point), 3).any()), way[0])
        )

    def is_barred(self, points: Array, leeway_m: float = 0) -> Array:
        """Return which points are closed to the drone. `leeway_m` narrows the margins of zones and the geofence."""
        mission = self._mission
        barred = self._floors_m(points) + HEADROOM_M > mission.ground_m + mission.ceiling_m
        barred |= np.linalg.norm(points - self.home, axis=1) > mission.range_m - _ZONE_MARGIN_M + leeway_m
        for zone in self._zones:
            barred |= np.linalg.norm(points - zone.at, axis=1) < zone.radius_m + _ZONE_MARGIN_M - leeway_m
        return np.asarray(barred)

    def _floors_m(self, points: Array) -> Array:
        return np.asarray(self._airspace.floor_m(points[:, None] + _AROUND).max(1))

    def _way(self, start: Array, end: Array) -> Array:
        """Return the cheapest path on a grid, by Dijkstra's algorithm.

        Barred cells are costly but not closed, so that a drone which the wind has pushed into one finds its way out.
        """
        half_m = math.dist(start, end) / 2 + 90
        side = min(_MOST_CELLS, int(2 * half_m / _CELL_M))
        steps = np.linspace(-half_m, half_m, side)
        cells = np.dstack(np.meshgrid(steps, steps, indexing="ij")).reshape(-1, 2) + (start + end) / 2
        weights, number = np.where(self.is_barred(cells), 200.0, 1.0), np.arange(side * side).reshape(side, side)
        pairs = ((number[1:], number[:-1]), (number[:, 1:], number[:, :-1]))
        diagonals = ((number[1:, 1:], number[:-1, :-1]), (number[1:, :-1], number[:-1, 1:]))
        ours, theirs = (np.concatenate([pair[end].ravel() for pair in (*pairs, *diagonals)]) for end in (0, 1))
        costs = np.linalg.norm(cells[ours] - cells[theirs], axis=1) * (weights[ours] + weights[theirs])
        first, last = (int(np.linalg.norm(cells - point, axis=1).argmin()) for point in (start, end))
        graph = coo_array((costs, (ours, theirs)), (side * side,) * 2)
        _, towards_end = dijkstra(graph, directed=False, indices=last, return_predecessors=True)
        way = [first]
        while way[-1] != last:
            way.append(int(towards_end[way[-1]]))
        return np.vstack([cells[way[2:]], end])


def _line(start: Array, end: Array) -> Array:
    return np.linspace(start, end, int(math.dist(start, end) / 1.5) + 2)
