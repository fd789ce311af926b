"""Put a world together: land first, then the landmarks, then scenery in the room that is left."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from dualcog_sim.geometry import OrientedBox, Point
from dualcog_sim.scene import Mesh, Scene, Sky, Splats, Surface, Thing
from dualcog_sim.seeds import Rng, pick, rng_for, shuffled
from dualcog_sim.worlds import scenery
from dualcog_sim.worlds.assets import UNDRAWN, Asset, Assets
from dualcog_sim.worlds.ground import ground_mesh
from dualcog_sim.worlds.kinds import KINDS
from dualcog_sim.worlds.kinds.kind import COLOURS, Kind
from dualcog_sim.worlds.land import RIVER_HALF_WIDTH_M, ROAD_M, WATER_LEVEL_M, Block, Land
from dualcog_sim.worlds.shapes import Colour, Model, Paint, across, repainted

_LANDMARKS = 72
_MOST_ASSETS = 44
_TREES_PER_BLOCK = {"wood": 130, "park": 44, "river": 44, "houses": 36, "meadow": 26, "flats": 16, "square": 10}
_LANDMARK_MARGIN_M = 5.0
_PLINTH = Paint((168, 164, 154), Surface.GRAIN)


def procedural_scene(name: str, *, setting: str, night: bool, assets: Assets | None = None) -> Scene:
    """Generate a town. `name` seeds everything, `setting` is "urban" or "rural", and `assets` are a user's models."""
    rng = rng_for("world", name)
    town = TownBuilder(Land(rng, setting), rng)
    chosen = chosen_assets(assets.models, name) if assets else []
    for asset in chosen:
        town.add_landmark(asset.thing, asset.mesh, floats=asset.floats, splats=asset.splats)
    # An asset's description must not fit one of our own kinds too.
    taken = {word for asset in chosen for word in asset.thing.kind.split()}
    suited = [kind for kind in KINDS if kind.zone in ("anywhere", "water", setting)]
    kinds = [kind for kind in suited if taken.isdisjoint(kind.name.split())]
    town.add_landmarks(kinds, _LANDMARKS - len(chosen))
    return town.finished(name, night, assets)


def land_of(name: str, setting: str) -> Land:
    """The layout of the town that `procedural_scene` generates, without its meshes."""
    return Land(rng_for("world", name), setting)


def chosen_assets(assets: Sequence[Asset], name: str) -> list[Asset]:
    """Choose a town's assets at random, with at most one for each description and for each name."""
    unlike = {asset.thing.description: asset for asset in shuffled(rng_for("guests", name), assets)}
    return list({asset.thing.source_id: asset for asset in unlike.values()}.values())[:_MOST_ASSETS]


class TownBuilder:
    """A town under construction: its meshes, its landmarks, and the ground that is already taken."""

    def __init__(self, land: Land, rng: Rng) -> None:
        self.land, self.rng = land, rng
        self.meshes = [ground_mesh(land, rng)]
        self.things: list[Thing] = []
        self.splats: list[Splats] = []
        self.free_blocks = list(land.blocks.values())
        self._taken = np.zeros((0, 3))  # circles: x, y and radius

    def finished(self, name: str, night: bool, assets: Assets | None) -> Scene:
        """Fill the room that is left with scenery, and return the town."""
        for block in self.free_blocks:
            self.add_buildings(block)
            self.add_trees(block)
        self.add_streets()
        sky = Sky(night, float(self.rng.uniform(0, 360)), float(self.rng.uniform(38, 62)))
        scene = Scene(name, Mesh.joined(self.meshes), tuple(self.things), sky=sky, radius_m=self.land.extent_m + 60)
        return replace(scene, pictures=assets.pictures, splats=tuple(self.splats)) if assets else scene

    def add_landmarks(self, kinds: Sequence[Kind], count: int) -> None:
        """Add up to `count` landmarks. Each kind comes once before any comes twice, in another colour."""
        palettes = {kind.name: shuffled(self.rng, kind.colours) for kind in kinds}
        for turn, kind in [(turn, kind) for turn in (0, 1) for kind in shuffled(self.rng, kinds)][:count]:
            colour = palettes[kind.name][turn]
            self.add_landmark(kind.thing(colour), repainted(kind.mesh, COLOURS[colour]), floats=kind.zone == "water")

    def add_landmark(self, thing: Thing, mesh: Mesh, *, floats: bool, splats: Sequence[Splats] = ()) -> None:
        """Place a landmark at a random free spot, on the river if it floats. It is left out if none is found."""
        open_blocks = [block for block in self.free_blocks if block.use not in ("wood", "river")]
        odds = np.array([0.25 if block.use in ("flats", "field") else 1 for block in open_blocks])
        radius_m = float(np.linalg.norm(mesh.triangles[..., :2], axis=-1).max())
        for _ in range(30):
            if floats:
                x = self.rng.uniform(-0.85, 0.85) * self.land.extent_m
                y, fits = float(self.land.river_y(x)), all(abs(x - road) > 20 for road in self.land.roads(0))
            else:
                block = open_blocks[self.rng.choice(len(open_blocks), p=odds / odds.sum())]
                (x, y), fits = self._spot(block, radius_m + 3), True
            if fits and self._claim(x, y, radius_m + _LANDMARK_MARGIN_M):
                self.place_landmark(thing, mesh, x, y, floats, splats)
                return

    def add_buildings(self, block: Block) -> None:
        rng, lots = self.rng, 3 if block.use == "houses" else 2
        if block.use not in ("flats", "houses"):
            return
        for along_x, along_y in product((np.arange(lots) + 0.5) / lots, repeat=2):
            x, y = float(np.interp(along_x, (0, 1), block.x)), float(np.interp(along_y, (0, 1), block.y))
            if block.use == "flats":
                downtown = np.hypot(x, y) < 130 and rng.random() < 0.3
                length_m, floors = pick(rng, (15, 18, 24)), pick(rng, (8, 10, 13) if downtown else (2, 3, 4, 5))
                mesh, radius_m = scenery.flats(length_m, pick(rng, (12, 18)), floors), length_m / 2 + 4
            else:
                mesh, radius_m = scenery.cottage(pick(rng, (9, 12)), pick(rng, (1, 2)), int(rng.integers(3))), 7.5
            if (self.land.urban or rng.random() < 0.6) and self._claim(x, y, radius_m):
                self.place_scenery(mesh, pick(rng, scenery.WALLS), x, y, pick(rng, (0, 90, 180, 270)), lift_m=0.5)

    def add_trees(self, block: Block) -> None:
        rng, conifers = self.rng, pick(self.rng, (0.05, 0.2, 0.8))
        for _ in range(_TREES_PER_BLOCK.get(block.use, 0)):
            (x, y), scale = self._spot(block, 3), rng.uniform(0.7, 1.4)
            dry = block.use != "river" or abs(y - self.land.river_y(x)) > RIVER_HALF_WIDTH_M + 3
            if dry and self._claim(x, y, 1.5 * scale):
                mesh = scenery.tree(bool(rng.random() < conifers))
                self.place_scenery(mesh, pick(rng, scenery.CROWNS), x, y, rng.uniform(0, 360), scale)

    def add_streets(self) -> None:
        """Add bridges, cars and street lamps."""
        land, rng = self.land, self.rng
        self.meshes += [scenery.bridge(land.rows[land.river_row]).placed((x, 0, 0)) for x in land.roads(0)]
        for axis, spans in enumerate((land.rows, land.columns)):
            dry_spans = [span for number, span in enumerate(spans) if axis or number != land.river_row]
            for road, (start, end), side in product(land.roads(axis), dry_spans, (-1, 1)):
                for along in np.arange(start + 10 + 4 * side, end - 4, 8.0):
                    if rng.random() < (0.16 if land.urban else 0.05):
                        x, y = (road + 2.4 * side, along)[:: -1 if axis else 1]
                        self.place_scenery(scenery.car(), pick(rng, scenery.CAR_PAINTS), x, y, 90 * (side + axis))
                for along in np.arange(start + 18 + 9 * side, end, 36.0) if land.urban else ():
                    x, y = (road + (ROAD_M / 2 + 0.6) * side, along)[:: -1 if axis else 1]
                    self.place_scenery(scenery.street_lamp(), (0, 0, 0), x, y, 90 + 90 * side + 90 * axis)

    def place_landmark(
        self, thing: Thing, mesh: Mesh, x: float, y: float, floats: bool, splats: Sequence[Splats] = ()
    ) -> Point:
        """Put a landmark here, facing a random way, and return where it stands. On land it has a level plinth.

        With `splats`, those triangles of the mesh that only mark their room are not drawn.
        """
        facing_deg, z = float(self.rng.uniform(0, 360)), WATER_LEVEL_M
        if not floats:
            low, high = mesh.triangles.min((0, 1)) - 0.8, mesh.triangles.max((0, 1)) + 0.8
            plinth = Model()
            plinth.box((low[0], high[0]), across(max(-low[1], high[1])), (-4, 0), _PLINTH)
            corners = plinth.mesh().placed((x, y, 0), facing_deg).triangles
            z = float(self.land.height_m(corners[..., 0], corners[..., 1]).max()) + 0.12
            self.meshes.append(plinth.mesh().placed((x, y, z), facing_deg))
        number = len(self.things) + 1
        is_drawn, mesh = mesh.instance_ids != UNDRAWN, mesh.placed((x, y, z), facing_deg).named(number)
        box = OrientedBox.around(mesh.triangles, facing_deg)
        self.meshes.append(mesh.rows(is_drawn))
        self.splats += [part.placed((x, y, z), facing_deg).named(number) for part in splats]
        self.things.append(replace(thing, instance_id=number, box=box))
        return x, y, z

    def _spot(self, block: Block, margin_m: float) -> tuple[float, float]:
        x, y = (self.rng.uniform(start + margin_m, end - margin_m) for start, end in (block.x, block.y))
        return x, y

    def _claim(self, x: float, y: float, radius_m: float) -> bool:
        """Reserve a circle of ground if it is free, and return whether it was."""
        if (np.hypot(self._taken[:, 0] - x, self._taken[:, 1] - y) < self._taken[:, 2] + radius_m).any():
            return False
        self._taken = np.vstack([self._taken, (x, y, radius_m)])
        return True

    def place_scenery(
        self, mesh: Mesh, colour: Colour, x: float, y: float, yaw_deg: float, scale: float = 1, lift_m: float = 0
    ) -> None:
        z = float(self.land.height_m(x, y)) + lift_m
        self.meshes.append(repainted(mesh, colour).placed((x, y, z), yaw_deg, scale))
