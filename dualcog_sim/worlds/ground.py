"""The land as a mesh. Its grid has a line along every kerb, so each cell has one surface."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_sim.scene import Mesh, Surface
from dualcog_sim.seeds import Rng, pick
from dualcog_sim.worlds.land import BLOCKS, ROAD_M, WATER_LEVEL_M, Land
from dualcog_sim.worlds.shapes import Model, Paint, Span

_VERGE_M = 2.0
_OUTSKIRTS_M = np.cumsum([12, 16, 24, 32, 40, 48, 56, 64, 72, 90, 110, 140, 180, 260, 400])
_GRASS = Paint((116, 160, 84), Surface.GRASS)
_ASPHALT = Paint((92, 94, 100), Surface.GRAIN)
_PAVEMENT = Paint((176, 174, 168), Surface.PAVING)
_WATER = Paint((62, 124, 172), Surface.WATER)
_CROPS = ((208, 186, 96), (150, 172, 78), (150, 118, 84), (96, 146, 72), (190, 176, 120))
_COVERS = {
    "square": Paint((198, 186, 166), Surface.PAVING),
    "flats": Paint((150, 156, 140), Surface.GRAIN),
    "meadow": Paint((134, 170, 88), Surface.GRASS),
    "wood": Paint((88, 128, 68), Surface.GRASS),
}


@dataclass(frozen=True, slots=True)
class _Axis:
    """The ground grid along x or y: where its lines lie, and which cells belong to each block and road."""

    lines: Array
    blocks: list[slice]  # the cells of each block, its verges included
    roads: list[slice]  # the cells of each paved road


def ground_mesh(land: Land, rng: Rng) -> Mesh:
    """The mesh of a town's ground, with its fields, pavements, roads and river."""
    xs, ys = _axis(land.columns, land.paved[0], None), _axis(land.rows, land.paved[1], land.river_row)
    x, y = np.meshgrid(xs.lines, ys.lines, indexing="ij")
    grid = np.dstack([x, y, land.height_m(x, y)])
    quads = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], 2)
    cells = _Cells(quads)
    cells.cover((slice(None), slice(None)), _GRASS)
    _cover_outskirts(cells, rng, ys.blocks[land.river_row])
    for (column, row), block in land.blocks.items():
        whole = xs.blocks[column], ys.blocks[row]
        if block.use != "river":
            cells.cover(whole, _PAVEMENT if land.urban else _GRASS)
            inner = slice(whole[0].start + 1, whole[0].stop - 1), slice(whole[1].start + 1, whole[1].stop - 1)
            field = Paint(pick(rng, _CROPS), Surface.CROPS)
            cells.cover(inner, field if block.use == "field" else _COVERS.get(block.use, _GRASS), rng.random() < 0.5)
    _cover_roads(cells, xs, ys, land.river_row)
    halves = [0, 1, 2, 0, 2, 3]
    terrain = Mesh(
        quads[:, :, halves].reshape(-1, 3, 3),
        cells.colours.reshape(-1, 3).repeat(2, 0),
        cells.surfaces.repeat(2),
        cells.uv[:, :, halves].reshape(-1, 3, 2),
        np.zeros(2 * cells.surfaces.size, np.int32),
    )
    water = Model()
    water.box((xs.lines[0], xs.lines[-1]), land.rows[land.river_row], (WATER_LEVEL_M - 3, WATER_LEVEL_M), _WATER)
    return Mesh.joined([terrain, water.mesh()])


class _Cells:
    """The colour, pattern and texture coordinates of each cell of the ground grid."""

    def __init__(self, quads: Array) -> None:
        self.xy = quads[..., :2]
        self.colours = np.zeros((*quads.shape[:2], 3), np.uint8)
        self.surfaces = np.zeros(quads.shape[:2], np.uint8)
        self.uv = np.zeros_like(self.xy)

    def cover(self, where: tuple[slice, slice], paint: Paint, turned: bool = False) -> None:
        self.colours[where], self.surfaces[where] = paint.colour, paint.surface
        xy = self.xy[where][..., ::-1] if turned else self.xy[where]
        if paint.surface == Surface.ROAD:
            self.uv[where] = (xy - xy.min((0, 1, 2))) / ROAD_M
        else:
            self.uv[where] = xy / paint.surface.repeat_m


def _axis(spans: list[Span], paved: list[bool], fine_block: int | None) -> _Axis:
    lines, blocks = [*(spans[0][0] - ROAD_M - _OUTSKIRTS_M[::-1]), spans[0][0] - ROAD_M], []
    for number, (start, end) in enumerate(spans):
        first = len(lines)
        lines += [start, *np.linspace(start + _VERGE_M, end - _VERGE_M, 21 if number == fine_block else 9), end]
        blocks.append(slice(first, len(lines) - 1))
    lines += [spans[-1][1] + ROAD_M, *(spans[-1][1] + ROAD_M + _OUTSKIRTS_M)]
    roads = [*(block.start - 1 for block in blocks), blocks[-1].stop]
    return _Axis(np.array(lines), blocks, [slice(roads[n], roads[n] + 1) for n in range(BLOCKS + 1) if paved[n]])


def _cover_outskirts(cells: _Cells, rng: Rng, valley: slice) -> None:
    """Cover the land outside the grid of roads with a patchwork of fields."""
    edge, (columns, rows) = len(_OUTSKIRTS_M), cells.xy.shape[:2]

    def patches(count: int) -> list[slice]:
        starts = [*range(0, edge, 2), *range(edge, count - edge, 11), *range(count - edge, count, 2)]
        return [slice(start, stop) for start, stop in zip(starts, [*starts[1:], count], strict=True)]

    for across, along in product(patches(columns), patches(rows)):
        outside = not (edge <= across.start < columns - edge and edge <= along.start < rows - edge)
        if outside and (along.stop <= valley.start or along.start >= valley.stop) and rng.random() < 0.55:
            cells.cover((across, along), Paint(pick(rng, _CROPS), Surface.CROPS), rng.random() < 0.5)


def _cover_roads(cells: _Cells, xs: _Axis, ys: _Axis, river_row: int) -> None:
    valley = ys.blocks[river_row]
    for road in xs.roads:  # a bridge spans the valley
        cells.cover((road, slice(0, valley.start)), _ASPHALT.on(Surface.ROAD))
        cells.cover((road, slice(valley.stop, None)), _ASPHALT.on(Surface.ROAD))
    for road in ys.roads:
        cells.cover((slice(None), road), _ASPHALT.on(Surface.ROAD), turned=True)
    for crossing in product(xs.roads, ys.roads):
        cells.cover(crossing, _ASPHALT)
