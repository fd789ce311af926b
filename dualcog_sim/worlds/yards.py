"""Towns with yards: blocks in which a landmark stands among look-alikes, walls and trees.

A yard's objects are all placed by the same rules, and only then is one of them drawn as the landmark. So nothing in
the layout tells which it is.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice, pairwise

import numpy as np

from dualcog_sim.geometry import Array, Point, as_point, turn_about_z
from dualcog_sim.scene import CATEGORIES, Mesh, Scene, Splats, Thing
from dualcog_sim.seeds import Rng, pick, rng_for, shuffled
from dualcog_sim.worlds import scenery
from dualcog_sim.worlds.assets import Assets
from dualcog_sim.worlds.emblems import EMBLEMS, topped
from dualcog_sim.worlds.kinds import KINDS
from dualcog_sim.worlds.kinds.kind import COLOURS, Kind
from dualcog_sim.worlds.land import Block, Land
from dualcog_sim.worlds.shapes import repainted
from dualcog_sim.worlds.town import TownBuilder, chosen_assets

YARDS = 20
_TWINS, _OTHER_KINDS = 8, 2
_ANCHORS = 3  # objects in other colours, by which a view of the yard is known again
_OTHER_LANDMARKS = 12
_DIAGONAL_M = (9.0, 12.0)  # every model is scaled into this range, so that a dozen fit into a block
_EMBLEM_RADIUS = 0.15  # in diagonals of its model
_INNER_WALLS, _TREES = 2, 4
_BATCHES, _SPOTS = 16, 30
_OFF_CENTRE_M = 19  # so that a camera with its back to a look-alike still has the yard before it
_ON_LAND = tuple(kind for kind in KINDS if kind.zone != "water")
# Colours that stand out from each other and from grass, also at dusk and through fog.
_EMBLEM_COLOURS = {"red": "yellow", "orange": "blue", "yellow": "blue", "green": "red", "blue": "yellow"}
_EMBLEM_COLOURS |= {"purple": "yellow", "pink": "blue", "white": "red"}


@dataclass(frozen=True, slots=True)
class Emblem:
    """Where an object's emblem is."""

    center: Point
    radius_m: float


@dataclass(frozen=True, slots=True)
class Yard:
    """A landmark and the objects around it that have its colours."""

    landmark: Thing
    twins: tuple[Thing, ...]  # of its kind; none has its emblem
    others: tuple[Thing, ...]  # of other kinds; one has the landmark's emblem
    emblems: dict[int, Emblem]  # by instance id

    @property
    def look_alikes(self) -> tuple[Thing, ...]:
        return self.twins + self.others


@dataclass(frozen=True, slots=True)
class _Original:
    """A model with its labels, before it is scaled and given an emblem."""

    thing: Thing
    mesh: Mesh
    colour: str
    splats: tuple[Splats, ...] = ()


def yard_scene(
    name: str, *, setting: str, night: bool, categories: Sequence[str], assets: Assets | None = None
) -> tuple[Scene, tuple[Yard, ...]]:
    """Generate a town and return it with its yards.

    Their landmarks are a user's assets, and then built-in kinds of each of `categories` in turn.
    """
    rng = rng_for("world", name)
    town = TownBuilder(Land(rng, setting), rng)
    blocks = shuffled(rng, [block for block in town.free_blocks if block.use != "river"])
    unwanted = set(CATEGORIES) - set(categories)  # an asset's category may be unknown
    models = [one for one in chosen_assets(assets.models if assets else (), name) if one.thing.category not in unwanted]
    theirs = [_Original(asset.thing, asset.mesh, _nearest_colour(asset.mesh), asset.splats) for asset in models]
    taken = {word for original in theirs for word in original.thing.kind.split()}
    kinds = [kind for kind in _ON_LAND if taken.isdisjoint(kind.name.split())]
    originals = [*sorted(theirs, key=lambda one: one.thing.symmetry), *islice(_ours(kinds, categories, rng), YARDS)]
    yards = [
        _add_yard(town, block, original, kinds) for block, original in zip(blocks, originals[:YARDS], strict=False)
    ]
    in_yards = {original.thing.kind for original in originals}
    town.add_landmarks([kind for kind in kinds if kind.name not in in_yards], _OTHER_LANDMARKS)
    return town.finished(name, night, assets), tuple(filter(None, yards))


def _ours(kinds: Sequence[Kind], categories: Sequence[str], rng: Rng) -> Iterator[_Original]:
    """Yield built-in models of each category in turn. Within a category, each kind comes once before any twice."""
    queues = []
    for category in categories:
        suited = shuffled(rng, [kind for kind in kinds if kind.category == category])
        palettes = [shuffled(rng, kind.colours) for kind in suited]
        pairs = [(k, own[turn]) for turn in range(8) for k, own in zip(suited, palettes, strict=True) if own[turn:]]
        queues.append(pairs)
    for turn in range(YARDS):
        yield from (_painted(*queue[turn]) for queue in queues if queue[turn:])


def _painted(kind: Kind, colour: str) -> _Original:
    return _Original(kind.thing(colour), repainted(kind.mesh, COLOURS[colour]), colour)


def _nearest_colour(mesh: Mesh) -> str:
    """The name of the colour that is nearest to the median of the mesh's."""
    median = np.median(mesh.colours, 0)
    return min(COLOURS, key=lambda name: float(np.linalg.norm(median - COLOURS[name])))


def _add_yard(town: TownBuilder, block: Block, original: _Original, kinds: Sequence[Kind]) -> Yard | None:
    """Fill a block with a tall building, walls, copies of one model, other models and trees.

    Returns None if so few copies find room that none can be a landmark among twins.
    """
    rng, ground = town.rng, _YardGround(block, town.rng)
    town.free_blocks.remove(block)
    _add_outer_walls(town, ground, block)
    if spot := ground.claim(9):
        flats = scenery.flats(15, 9, pick(rng, (5, 6)))
        town.place_scenery(flats, pick(rng, scenery.WALLS), *spot, pick(rng, (0, 90)), lift_m=0.5)
    for _ in range(_INNER_WALLS):
        _add_inner_wall(town, ground)
    shapes = shuffled(rng, EMBLEMS)
    emblems = shuffled(rng, shapes + shapes[:1] * (_TWINS - len(shapes)))  # few shapes are unmistakable
    twins = [placed for shape in emblems if (placed := _add_object(town, ground, original, shape))]
    unmistakable = [twin for twin in twins if twin[1] != shapes[0]]
    if len(twins) < _TWINS // 2 or not unmistakable:
        return None
    landmark, shape, _ = pick(rng, unmistakable)
    alike = [kind for kind in kinds if original.colour in kind.colours and kind.name != landmark.kind]
    others = [
        placed
        for kind, emblem in zip(shuffled(rng, alike)[:_OTHER_KINDS], cycle((shape, pick(rng, shapes))), strict=False)
        if (placed := _add_object(town, ground, _painted(kind, original.colour), emblem))
    ]
    unlike = [kind for kind in kinds if kind.name != landmark.kind and len(kind.colours) == len(COLOURS)]
    for kind, colour in zip(shuffled(rng, unlike)[:_ANCHORS], shuffled(rng, _unlike(original.colour)), strict=False):
        mesh = _scaled(repainted(kind.mesh, COLOURS[colour]), rng)
        if spot := ground.claim(_reach_m(mesh)):
            town.place_landmark(kind.thing(colour), mesh, *spot, floats=False)
    for spot in filter(None, (ground.claim(3.5) for _ in range(_TREES))):
        town.place_scenery(scenery.tree(conifer=False), pick(rng, scenery.CROWNS), *spot, 0, rng.uniform(1.1, 1.6))
    return Yard(
        landmark,
        tuple(thing for thing, _, _ in twins if thing is not landmark),
        tuple(thing for thing, _, _ in others),
        {thing.instance_id: emblem for thing, _, emblem in (*twins, *others)},
    )


def _add_object(
    town: TownBuilder, ground: "_YardGround", original: _Original, shape: str
) -> tuple[Thing, str, Emblem] | None:
    """Place a model, scaled and with this emblem. Returns None if the yard has no room for it."""
    mesh, colour = _scaled(original.mesh, town.rng), _EMBLEM_COLOURS[original.colour]
    splats = [part.placed((0, 0, 0), scale=_diagonal_m(mesh) / _diagonal_m(original.mesh)) for part in original.splats]
    radius_m = _EMBLEM_RADIUS * _diagonal_m(mesh)
    mesh, center = topped(mesh, shape, COLOURS[colour], radius_m)
    if not (spot := ground.claim(_reach_m(mesh), off_centre_m=_OFF_CENTRE_M)):
        return None
    described = replace(original.thing, description=f"{original.thing.description}, topped by a {colour} {shape}")
    foot = town.place_landmark(described, mesh, *spot, floats=False, splats=splats)
    thing = town.things[-1]
    return thing, shape, Emblem(as_point(center @ turn_about_z(thing.facing_deg) + foot), radius_m)


def _unlike(colour: str) -> list[str]:
    """The colours that are neither this one nor that of its emblems."""
    return [name for name in COLOURS if name not in (colour, _EMBLEM_COLOURS[colour])]


def _diagonal_m(mesh: Mesh) -> float:
    return float(np.linalg.norm(np.ptp(mesh.triangles, axis=(0, 1))))


def _scaled(mesh: Mesh, rng: Rng) -> Mesh:
    """The model at a size that suits a yard. No two are quite the same size."""
    own_m = _diagonal_m(mesh)
    return mesh.placed((0, 0, 0), scale=float(np.clip(own_m, *_DIAGONAL_M)) / own_m * rng.uniform(0.9, 1.1))


def _reach_m(mesh: Mesh) -> float:
    """The radius of the ground that a model needs."""
    return float(np.linalg.norm(mesh.triangles[..., :2], axis=-1).max()) + 1.5


def _add_outer_walls(town: TownBuilder, ground: "_YardGround", block: Block) -> None:
    """Wall in a part of each of the yard's four sides."""
    (west, east), (south, north) = np.add((block.x, block.y), (1.5, -1.5))
    corners = np.array([(west, south), (east, south), (east, north), (west, north), (west, south)])
    for side, (start, end) in enumerate(pairwise(corners)):
        length_m, pieces = math.dist(start, end), int(town.rng.integers(13, 21))
        offset_m = town.rng.uniform(4, length_m - 4 - pieces * scenery.WALL_PIECE_M)
        _build_wall(
            town, ground, *_wall_pieces(start + (end - start) * offset_m / length_m, np.full(pieces, 90 * side))
        )


def _add_inner_wall(town: TownBuilder, ground: "_YardGround") -> None:
    """Add a straight or an L-shaped wall, if a place for it is found."""
    rng = town.rng
    for _ in range(30):
        yaw_deg, bend_deg = rng.uniform(0, 360), pick(rng, (0, 90, -90))
        yaws_deg = np.repeat([yaw_deg, yaw_deg + bend_deg], [rng.integers(9, 14), rng.integers(3, 7)])
        middles, yaws_deg = _wall_pieces(ground.spots(1, 0)[0], yaws_deg)
        if ground.fits(middles, 7, edge_m=3).all():
            _build_wall(town, ground, middles, yaws_deg)
            return


def _wall_pieces(start: Array, yaws_deg: Array) -> tuple[Array, Array]:
    """The middle and the yaw of each piece of a wall that runs from `start`."""
    steps = scenery.WALL_PIECE_M * np.column_stack([np.cos(np.radians(yaws_deg)), np.sin(np.radians(yaws_deg))])
    return start + np.cumsum(steps, 0) - steps / 2, yaws_deg


def _build_wall(town: TownBuilder, ground: "_YardGround", middles: Array, yaws_deg: Array) -> None:
    ground.take(middles, 1.2)
    top_m = float(town.land.height_m(*middles.T).max()) + town.rng.uniform(3, 5)
    town.meshes += [
        scenery.wall_piece().placed((x, y, top_m), yaw) for (x, y), yaw in zip(middles, yaws_deg, strict=True)
    ]


class _YardGround:
    """The ground of one yard, and the circles on it that are taken."""

    def __init__(self, block: Block, rng: Rng) -> None:
        self._low, self._high = np.transpose([block.x, block.y])
        self._rng, self._taken = rng, np.zeros((0, 3))

    def spots(self, count: int, edge_m: float) -> Array:
        return self._rng.uniform(self._low + edge_m, self._high - edge_m, (count, 2))

    def fits(self, spots: Array, radius_m: float, edge_m: float = 0) -> Array:
        """Whether a circle at each spot is free, with its centre at least `edge_m` inside the yard."""
        gaps_m = np.hypot(spots[:, :1] - self._taken[:, 0], spots[:, 1:] - self._taken[:, 1]) - self._taken[:, 2]
        inside = ((spots >= self._low + edge_m) & (spots <= self._high - edge_m)).all(1)
        return np.asarray(inside & (gaps_m >= radius_m).all(1))

    def take(self, spots: Array, radius_m: float) -> None:
        self._taken = np.vstack([self._taken, np.column_stack([spots, np.full(len(spots), radius_m)])])

    def claim(self, radius_m: float, off_centre_m: float = 0) -> tuple[float, float] | None:
        """Take a free circle at random and return its centre, or None if there is none."""
        for _ in range(_BATCHES):
            spots = self.spots(_SPOTS, radius_m - 1)
            spots = spots[np.linalg.norm(spots - (self._low + self._high) / 2, axis=1) >= off_centre_m]
            if len(free := spots[self.fits(spots, radius_m)][:1]):
                self.take(free, radius_m)
                return float(free[0, 0]), float(free[0, 1])
        return None
