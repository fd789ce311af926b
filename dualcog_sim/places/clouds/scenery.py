"""Segment a point cloud into ground, buildings, other objects, and the scenery that is left."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_opening
from scipy.spatial import KDTree

from dualcog_sim.geometry import Array
from dualcog_sim.places import appearance, paint
from dualcog_sim.places.clouds import roofs, voxels
from dualcog_sim.places.clouds.cloud import BRIDGE, BUILDING, GROUND, VEGETATION, WATER, Cloud
from dualcog_sim.places.clouds.ground import Ground
from dualcog_sim.places.clouds.solids import extruded
from dualcog_sim.places.contents import Contents, Piece
from dualcog_sim.places.named import boxes_of
from dualcog_sim.places.rasters import Raster, groups
from dualcog_sim.places.source import Source
from dualcog_sim.scene import Gaps, Points, Surface

_ON_GROUND_M = 0.3
_LEDGE_M = 2.0  # a lower step in a roof is no wall
_LEAST_POINTS = 50
_MOST_DRAWN = 3_000_000
_LOWEST_CROWN_M = 3.5
_FOLIAGE = np.array((84, 128, 66))
_IF_EMPTY = "Classify its buildings as class 6, or add an instance_id column."


def cloud_contents(cloud: Cloud, source: Source) -> Contents:
    """Segment a cloud into objects and scenery, and give it a textured ground."""
    steps = _Segmenter(cloud, source)
    pieces = [*steps.labelled(), *steps.roofed(), *steps.compact()]
    mesh, picture = steps.ground.surface(cloud, steps.on_ground, steps.spacing_m, wooded=not source.simulated)
    notes = [
        *cloud.notes,
        "" if steps.ground.was_classified else "The ground was found from the lowest points.",
        "Walls are invented: they drop straight from the roofs." if steps.has_extruded else "",
        "" if source.simulated else "The land beyond the data is invented.",
    ]
    has_colour = cloud.colours is not None
    size_m = steps.ground.heights.shape
    shapes = steps.rest(), (picture,), size_m
    return Contents(cloud.origin, pieces, mesh, has_colour, notes, *shapes, _IF_EMPTY, gaps=steps.gaps())


class _Segmenter:
    """Splits a cloud into objects in steps. Each step takes its points from those that are still `free`."""

    def __init__(self, cloud: Cloud, source: Source) -> None:
        self.cloud, self.source, self.has_extruded = cloud, source, False
        positions = cloud.positions
        size_m = np.array([positions[:, 0].max(), positions[:, 1].max()])
        self.ground = Ground.under(cloud, size_m)
        self.height_m = (positions[:, 2] - self.ground.at(positions)).astype(np.float32)
        self.on_ground = (self.height_m < _ON_GROUND_M) | cloud.of_class((*GROUND, WATER))
        self.free = ~self.on_ground
        self.spacing_m = voxels.spacing_m(positions[self.on_ground])
        self.cell_m = float(np.clip(2 * self.spacing_m, 0.6, 4))
        self.raster = Raster.over(positions, self.cell_m, size_m)
        self.voxel_m = self._voxel_m()
        self.labels = self._labels()
        self.is_roof = cloud.of_class(BUILDING)
        self.knows_buildings = bool(self.is_roof.any())
        if source.simulated:
            self.is_roof[:] = False
        elif not self.knows_buildings:
            self.is_roof = roofs.on_roofs(self.raster, self.cell_m, positions[:, 2], self.height_m)
            self.is_roof &= ~cloud.of_class((*VEGETATION, *BRIDGE))

    def labelled(self) -> Iterator[Piece]:
        """Yield the objects that the file labels: its instances, or else the clusters of each non-ASPRS class."""
        for rows in groups(self.labels).values():
            above = rows[self.free[rows]]
            is_plant = self.cloud.named and self._class_of(rows) in VEGETATION
            if len(above) < max(_LEAST_POINTS, 0.3 * len(rows)) or is_plant:
                continue
            given = self.cloud.instances
            name = self._place_of(above) if given is None else f"{self._class_of(rows)}_{given[rows[0]]}"
            heights = self.height_m[above]
            has_walls = (heights < 0.4 * heights.max()).mean() > 0.1
            if not has_walls and self.is_roof[above].mean() > 0.5:
                yield self._solid(above, name)
            else:
                yield self._loose(rows[self.height_m[rows] > -_ON_GROUND_M], name)

    def roofed(self) -> Iterator[Piece]:
        """Yield buildings and bridges, as solids.

        In a cloud without colour each wing of a building is its own object, because paint will show where it ends.
        """
        positions = self.cloud.positions
        for rows in groups(roofs.blocks(self.raster, self.is_roof & self.free)).values():
            is_parted = self.cloud.colours is None
            for wing in roofs.wings(positions[rows], self.cell_m) if is_parted else [np.arange(len(rows))]:
                if len(wing) >= 10:
                    yield self._solid(rows[wing], self._place_of(rows[wing]))
        self.free &= ~self.cloud.of_class(BUILDING)  # the rest are scraps of wall
        for rows in groups(roofs.blocks(self.raster, self.cloud.of_class(BRIDGE) & self.free)).values():
            self.free[rows], name = False, self._place_of(rows)
            deck = paint.muted(extruded(positions[rows], self.cell_m, None), name, windows=False)
            yield Piece(name, "bridge", "transport_infrastructure", (deck,))

    def compact(self) -> Iterator[Piece]:
        """Yield small objects such as cars, if the cloud is dense enough to show them and has no labels."""
        if self.labels.any() or self.spacing_m > 0.2:
            return
        rows = np.flatnonzero(self.free & ~self.cloud.of_class(VEGETATION))
        if not len(rows):
            return
        for members in groups(voxels.clusters(self.cloud.positions[rows], max(0.3, 2 * self.voxel_m))).values():
            heights = self.height_m[rows[members]]
            is_low = heights.max() < _LOWEST_CROWN_M or not (self.knows_buildings or self.cloud.named)
            if len(members) >= 4 * _LEAST_POINTS and heights.min() < 1 and is_low:
                piece = self._loose(rows[members], self._place_of(rows[members]))
                is_green = appearance.colour_name(np.median(piece.shapes[0].colours, 0).tolist()) == "green"
                yield replace(piece, category="vegetation") if is_green else piece

    def rest(self) -> Points:
        """Return the points that no object took, thinned and without strays, to be drawn as scenery."""
        rows = self._thinned(np.flatnonzero(self.free))
        if len(rows):  # a bird would otherwise lift every flight over it
            cluster_of = voxels.clusters(self.cloud.positions[rows], 3 * self.voxel_m)
            rows = rows[np.bincount(cluster_of)[cluster_of] > 3]
        if self.cloud.colours is not None:
            return self._points(rows, self.cloud.colours[rows])
        leafy = self.cloud.of_class(VEGETATION)
        if self.cloud.named and not leafy.any():
            leafy = self.raster.under(self.raster.highest(self.height_m, self.free)) > _LOWEST_CROWN_M
        mottle = np.random.default_rng(0).uniform(0.8, 1.1, (len(rows), 1))
        return self._points(rows, mottle * np.where(leafy[rows, None], _FOLIAGE, paint.STONE.colour))

    def gaps(self) -> Gaps:
        """Where the ground's picture is smeared in from afar. A cloud without colour has no picture to spoil."""
        is_empty = (self.raster.counts(self.on_ground) == 0) & (self.cloud.colours is not None)
        return Gaps(np.zeros(2), self.cell_m, binary_opening(is_empty, np.ones((2, 2))))

    def _solid(self, rows: Array, name: str) -> Piece:
        """Take these roof points, and return them as a mesh with walls down to the ground."""
        self.free[rows], self.has_extruded = False, True
        points = self.cloud.positions[rows]
        parts = [points[wing] for wing in roofs.wings(points, self.cell_m)]
        triangles = np.concatenate([extruded(part, self.cell_m, self.ground.at) for part in parts])
        is_building = bool(self.knows_buildings or self.height_m[rows].max() > _LOWEST_CROWN_M)
        lowest, highest = triangles[..., 2].min(1), triangles[..., 2].max(1)
        is_ledge = (highest - lowest < _LEDGE_M) & (lowest > self.ground.at(triangles[:, 0]) + _LEDGE_M)
        on_top = paint.is_roof(triangles) | is_ledge
        mesh = paint.muted(triangles, name, windows=is_building, roof=on_top)
        if self.cloud.colours is not None:
            nearest = KDTree(points).query(triangles[on_top].mean(1), [1, 2, 3])[1].clip(0, len(rows) - 1)
            mesh.colours[on_top], mesh.surfaces[on_top] = self.cloud.colours[rows][nearest].mean(1), Surface.PLAIN
        return Piece(name, *(("building", "building") if is_building else ("structure", "other")), (mesh,))

    def _loose(self, rows: Array, name: str) -> Piece:
        """Take these points, and return them as an object that is drawn as points."""
        self.free[rows] = False
        is_building = bool(self.cloud.named and self._class_of(rows) == BUILDING)
        rows = self._thinned(rows)
        if self.cloud.colours is None:
            colours = paint.BARE_GREY * voxels.brightness(self.cloud.positions[rows])[:, None].repeat(3, 1)
        else:
            colours = self.cloud.colours[rows]
        kind, category = ("building", "building") if is_building else ("object", "other")
        return Piece(name, kind, category, (self._points(rows, colours),))

    def _labels(self) -> Array:
        """An object number for each point, from the user's boxes, the file's instances or its classes, or 0."""
        cloud = self.cloud
        if self.source.landmarks:  # so that one house of a terrace gets walls of its own
            labels = np.zeros(len(cloud.positions), np.int32)
            rows = np.flatnonzero(self.free)
            for number, box in enumerate(boxes_of(self.source, cloud.origin).values(), 1):
                inside = box.holds(cloud.positions[rows])
                labels[rows[inside]], rows = number, rows[~inside]
            return labels
        if cloud.instances is not None and (cloud.instances > 0).any():
            classes, instances = (np.unique(ids, return_inverse=True)[1] for ids in (cloud.classes, cloud.instances))
            return np.where(cloud.instances > 0, classes * (instances.max() + 1) + instances + 1, 0)
        labels = np.zeros(len(cloud.positions), np.int32)
        if not cloud.named:
            for rows in groups(np.where(self.free, cloud.classes, 0)).values():
                labels[rows] = labels.max() + voxels.clusters(cloud.positions[rows], max(0.7, 2 * self.voxel_m))
        return labels

    def _voxel_m(self) -> float:
        """The voxel size for thinning: the points' spacing, or more if there are too many to draw."""
        loose = self.cloud.positions[self.free & ~self.cloud.of_class(BUILDING)]
        spacing_m = voxels.spacing_m(loose)
        return float(np.clip(spacing_m * max(1, np.sqrt(len(loose) / _MOST_DRAWN)), 0.12, 1.5))

    def _thinned(self, rows: Array) -> Array:
        return np.asarray(rows[voxels.one_per_voxel(self.cloud.positions[rows], self.voxel_m)])

    def _points(self, rows: Array, colours: Array) -> Points:
        points = Points(self.cloud.positions[rows], colours.astype(np.uint8)).named(0)
        return replace(points, size_m=round(1.8 * self.voxel_m, 3))

    def _class_of(self, rows: Array) -> int:
        return int(self.cloud.classes[rows[0]])

    def _place_of(self, rows: Array) -> str:
        """Name an object by its map coordinates, so that the name stays the same when the cloud is cropped."""
        x, y = self.cloud.positions[rows, :2].mean(0) + self.cloud.origin[:2]
        return f"x{x:.0f}y{y:.0f}"
