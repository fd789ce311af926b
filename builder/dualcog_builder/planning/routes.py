"""Plan the shortest way to a landmark for a drone that stays just above the ground, and so passes over nothing.

Lengths scale with `unit_m`, the landmark's diagonal, so that the same rules suit a car and a church.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from dualcog_sim.geometry import Array, wrapped_deg

CELLS_PER_UNIT = 14
_LINKS = ((0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1))  # with their opposites, 16 headings
_BEARINGS_DEG = np.arange(0, 360, 7.5)
_SHORT_MOVE, _LONG_MOVE = 6, 12  # in cells
_LEAST_LOSS = 0.6  # of what a move off the route would lose in the open


@dataclass(frozen=True)
class GroundPlan:
    """A square grid of the ground, indexed by x and then y, with the cells that are blocked and those of the goal."""

    corner: Array  # x and y of the south-west corner
    cell_m: float
    blocked: Array
    goal: Array

    def centres(self) -> Array:
        """The x and y of each cell's centre."""
        return np.asarray(self.corner + (np.moveaxis(np.indices(self.blocked.shape), 0, -1) + 0.5) * self.cell_m)

    def widened(self, cells: float) -> "GroundPlan":
        """The plan of a drone that keeps so many cells further from every obstacle."""
        blocked, goal = (distance_transform_edt(~mask) <= cells for mask in (self.blocked, self.goal))
        return replace(self, blocked=blocked, goal=goal)

    @cached_property
    def _shortest(self) -> tuple[Array, Array]:
        """Each cell's distance from the goal in cells, and the flat index of the next cell on its way there."""
        free, side = np.pad(~self.blocked, 2), len(self.blocked)
        starts, ends, lengths = [], [], []
        for dx, dy in _LINKS:
            linked = np.flatnonzero(~self.blocked & free[2 + dx : 2 + dx + side, 2 + dy : 2 + dy + side])
            starts.append(linked)
            ends.append(linked + dx * side + dy)
            lengths.append(np.full(len(linked), np.hypot(dx, dy)))
        graph = coo_array((np.concatenate(lengths), (np.concatenate(starts), np.concatenate(ends))), (side**2,) * 2)
        goals = np.flatnonzero(self.goal & ~self.blocked)
        distances, onward, _ = dijkstra(graph, False, goals, return_predecessors=True, min_only=True)
        return distances.reshape(side, side), onward

    def cells(self, points: Array) -> tuple[Array, Array]:
        """The indices of the cell that holds each point, or of the nearest at the plan's edge."""
        x, y = np.moveaxis(((points - self.corner) / self.cell_m).astype(int).clip(0, len(self.blocked) - 1), -1, 0)
        return x, y

    def length_m(self, starts: Array) -> Array:
        """The length of the shortest route from each start; infinite if there is none."""
        return np.asarray(self._shortest[0][self.cells(starts)] * self.cell_m)

    def route(self, start: Array) -> Array:
        """The x and y of the cells along the shortest route from one start."""
        cells = [int(np.ravel_multi_index(self.cells(start), self.blocked.shape))]
        while (onward := self._shortest[1][cells[-1]]) >= 0:
            cells.append(onward)
        return np.asarray(self.centres().reshape(-1, 2)[cells])

    def losses_m(self, starts: Array, bearings_deg: Array, cells: int = _LONG_MOVE) -> Array:
        """How much longer the route gets if it begins with a straight move, for each start and each bearing.

        A move that meets an obstacle loses infinitely much. The starts must have routes.
        """
        angles = np.radians(bearings_deg)[:, None, None]
        steps = np.arange(1, cells + 1)[:, None] * self.cell_m * np.concatenate([np.cos(angles), np.sin(angles)], -1)
        left_m = self.length_m(starts[:, None, None] + steps)
        total_m = np.where(np.isinf(left_m).any(-1), np.inf, left_m[..., -1] + cells * self.cell_m)
        return np.asarray(total_m - self.length_m(starts)[:, None])

    def first_bearings_deg(self, starts: Array, cells: int = _SHORT_MOVE) -> Array:
        """The bearing at which the shortest route leaves each start, judged by a straight move of so many cells."""
        return self._best_deg(self.losses_m(starts, _BEARINGS_DEG, cells))

    def clear_bearings_deg(self, starts: Array) -> Array:
        """As `first_bearings_deg`, but NaN where there is no route, or it bends at once, or another is nearly as short.

        A long first move that is a quarter turn or more off the route must lose over half of the landmark's diagonal.
        """
        found, routed = np.full(len(starts), np.nan), np.isfinite(self.length_m(starts))
        best_deg, losses_m = self.first_bearings_deg(starts[routed]), self.losses_m(starts[routed], _BEARINGS_DEG)
        off_deg = abs(wrapped_deg(_BEARINGS_DEG - best_deg[:, None]))
        least_m = (_LEAST_LOSS * _LONG_MOVE * (1 - np.cos(np.radians(off_deg.clip(max=90)))) - 0.5) * self.cell_m
        is_unrivalled = ((losses_m >= least_m) | (off_deg < 40)).all(1)
        is_straight = ((losses_m < 1.5 * self.cell_m) & (off_deg <= 10)).any(1)
        found[routed] = np.where(is_unrivalled & is_straight, best_deg, np.nan)
        return found

    def _best_deg(self, losses_m: Array) -> Array:
        """A mean of the bearings that lose least, which smooths out the grid's steps."""
        best = losses_m.argmin(1)
        off_deg = wrapped_deg(_BEARINGS_DEG - _BEARINGS_DEG[best, None])
        weights = np.exp(-losses_m.clip(0, 30 * self.cell_m) / (0.3 * self.cell_m)) * (abs(off_deg) < 25)
        return np.asarray(_BEARINGS_DEG[best] + (weights * off_deg).sum(1) / weights.sum(1))
