"""City models, textured meshes and a user's own models."""

import json
from itertools import combinations
from math import dist

import numpy as np
import pytest
import trimesh
from PIL import Image

from dualcog_sim.camera import Camera
from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import turn_about_z
from dualcog_sim.places.appearance import colour_name
from dualcog_sim.places.districts import districts_of
from dualcog_sim.places.meshes.assets import read_assets
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import Surface
from dualcog_sim.worlds.town import procedural_scene
from tests.support.places import FAR, HOUSES, assert_is_the_hamlet, city, prism, read, solid, write_city

Z_UP_TO_Y_UP = trimesh.transformations.rotation_matrix(-np.pi / 2, (1, 0, 0))
SQUARE = [(0, 0), (10, 0), (10, 10), (0, 10)]


def renderer_of(scene):
    return Renderer(districts_of(scene)[0].of(scene))


def from_above(renderer, x, y, z):
    return renderer.render(Camera((x, y, z), 90, -90, 8, 8, 2))


def test_cityjson_keeps_its_ids_and_its_paint_matches_its_words(tmp_path):
    scene = read(write_city(tmp_path / "hamlet.city.json"))
    assert_is_the_hamlet(scene, FAR, within_m=0.01)
    assert [thing.source_id for thing in scene.things] == ["NL.house.1", "NL.house.2", "NL.house.3"]
    renderer = renderer_of(scene)
    for thing in scene.things:
        x, y, z = thing.box.center
        assert f" {colour_name(from_above(renderer, x, y, z + 20).rgba[4, 4, :3].tolist())} roof" in thing.description
        mesh = renderer.scene.mesh
        glazed = mesh.triangles[(mesh.instance_ids == thing.instance_id) & (mesh.surfaces == Surface.GLAZING)]
        ahead_m = ((glazed - thing.box.center) @ turn_about_z(-thing.facing_deg))[..., 0]
        assert ahead_m == pytest.approx(np.full((2, 3), thing.box.size[0] / 2), abs=0.01)


def test_a_sequence_with_parts_levels_of_detail_courtyards_and_templates(tmp_path):
    vertices, template = [], []
    ell, court = [(0, 0), (30, 0), (30, 12), (12, 12), (12, 30), (0, 30)], [(3, 3), (3, 9), (9, 9), (9, 3)]
    shapes = [solid(prism(vertices, ell, 40), "1.2"), solid(prism(vertices, ell, 8, [court]), "2.2")]
    house = {
        "whole": {"type": "Building", "children": ["a", "b"]},
        "a": {"type": "BuildingPart", "parents": ["whole"], "geometry": shapes},
        "b": {
            "type": "BuildingPart",
            "parents": ["whole"],
            "geometry": [solid(prism(vertices, [(x + 30, y) for x, y in SQUARE], 5))],
        },
    }
    stamp = {
        "type": "GeometryInstance",
        "template": 0,
        "boundaries": [0],
        "transformationMatrix": np.diag([0.5, 0.5, 2, 1]).ravel().tolist(),
    }
    templates = {"templates": [solid(prism(template, SQUARE, 3))], "vertices-templates": template}
    lines = [
        city({}, [], **{"geometry-templates": templates}),
        city(house, vertices) | {"type": "CityJSONFeature"},
        city({"kiosk": {"type": "CityFurniture", "geometry": [stamp]}}, [[70, 0, 9]]) | {"type": "CityJSONFeature"},
    ]
    (path := tmp_path / "town.city.jsonl").write_text("\ufeff" + "\r\n".join(map(json.dumps, lines)))
    scene = read(path)
    whole, kiosk = scene.things
    assert (whole.source_id, whole.box.size[2], kiosk.category) == ("whole", pytest.approx(8), "public_facility")
    assert kiosk.box.center - FAR == pytest.approx([72.5, 2.5, 12])
    renderer, spots = renderer_of(scene), ((20, 5), (35, 5), (6, 6), (20, 20))
    assert [from_above(renderer, *(FAR + np.array([x, y, 50]))).instance_ids[4, 4] for x, y in spots] == [1, 1, 0, 0]
    assert from_above(renderer, *(FAR + np.array([69.8, 2, 50]))).depth_m[4, 4] == pytest.approx(41, abs=0.3)


def test_a_large_city_has_enough_colours_to_go_round(tmp_path):
    vertices = []
    corners = [(x, y) for x in [*range(0, 200, 20), 9000] for y in range(0, 140, 20)]
    outlines = [[(x + dx, y + dy) for dx, dy in SQUARE] for x, y in corners]
    objects = {
        str(n): {"type": "Building", "geometry": [solid(prism(vertices, ring, 6))]} for n, ring in enumerate(outlines)
    }
    (path := tmp_path / "wide.json").write_text(json.dumps(city(objects, vertices)))
    districts = districts_of(read(path))
    assert sorted(len({thing.description for thing in district.things}) for district in districts) == [7, 22, 24, 24]
    for district in districts:  # neighbours' roofs would run together
        pairs = combinations(district.colour_pairs.items(), 2)
        assert all(dist(a.box.center, b.box.center) > 25 for (a, (_, one)), (b, (_, other)) in pairs if one == other)
    assert max(district.radius_m for district in districts) < 400
    assert len(read(path, crop=(FAR[0] + 8000, FAR[1], FAR[0] + 9999, FAR[1] + 40)).things) == 2


def test_damaged_cityjson_names_the_place(tmp_path):
    path = write_city(tmp_path / "hamlet.json")
    whole = json.loads(path.read_text())
    path.write_text(path.read_text()[:400])
    with pytest.raises(SceneError, match=r"hamlet.json: line 1, column \d+: truncated"):
        read(path)
    path.write_text(json.dumps(whole | {"vertices": [[0, None, 0], *whole["vertices"]]}))
    with pytest.raises(SceneError, match=r'"vertices".*not a finite number'):
        read(path)
    path.write_text(json.dumps(whole | {"vertices": whole["vertices"][:20]}))
    with pytest.raises(SceneError, match=r"city object 'NL.house.3'"):
        read(path)


def box(size, place=(0, 0, 0), colour=None):
    mesh = trimesh.creation.box(size).apply_translation(place)
    if colour:
        mesh.visual = trimesh.visual.TextureVisuals(
            material=trimesh.visual.material.PBRMaterial(baseColorFactor=colour)
        )
    return mesh


def quartered_ground():
    """Red in the north-west, green in the north-east, blue in the south-west."""
    picture = Image.fromarray(
        np.uint8([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (90, 90, 90)]]).repeat(24, 0).repeat(40, 1)
    )
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=picture)
    visual = trimesh.visual.TextureVisuals(uv=corners, material=material)
    return trimesh.Trimesh(np.column_stack([corners * 80, np.zeros(4)]), [(0, 1, 2), (0, 2, 3)], visual=visual)


def write_hamlet(path, y_up=True):
    scene = trimesh.Scene()
    scene.graph.update("everything", matrix=Z_UP_TO_Y_UP if y_up else np.eye(4))
    scene.add_geometry(quartered_ground(), "Plane", "Plane", "everything")
    for number, house in enumerate(HOUSES, 1):
        matrix = trimesh.transformations.rotation_matrix(np.radians(house.yaw_deg), (0, 0, 1))
        matrix[:3, 3] = house.x, house.y, house.height / 2
        name, mesh = f"old_house_{number}", box((house.length, house.width, house.height), colour=house.colour)
        scene.add_geometry(mesh, name, name, "everything", matrix)
        if path.suffix != ".obj":
            scene.add_geometry(
                box((1, 0.2, 2), (0, house.width / 2 - 0.09, -1), (0, 0, 0)), f"door{number}", None, name
            )
    scene.export(path)
    return path


@pytest.mark.parametrize(("name", "y_up"), [("a.glb", True), ("a.gltf", True), ("a.obj", True), ("a.obj", False)])
def test_meshes_keep_their_objects_and_their_textures(tmp_path, name, y_up):
    scene = read(write_hamlet(tmp_path / name, y_up))
    assert_is_the_hamlet(scene, within_m=0.05)
    assert sorted((t.source_id, t.kind) for t in scene.things) == [(f"old_house_{n}", "house") for n in (1, 2, 3)]
    assert not scene.unpainted
    renderer = renderer_of(scene)
    for height_m in (20, 250):  # near, and through the mipmaps
        seen = [from_above(renderer, x, y, height_m).rgba[4, 4, :3] for x, y in ((10, 70), (70, 70), (6, 34))]
        assert [colour_name(colour.tolist()) for colour in seen] == ["red", "green", "blue"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_cityjson_keeps_its_ids_in_each_encoding_of_json(tmp_path, encoding):
    path = write_city(tmp_path / "a.json")
    path.write_text(path.read_text().replace("NL.house", "ÀÉÎÕÜ"), encoding, newline="\r\n")
    assert [thing.source_id for thing in read(path).things] == ["ÀÉÎÕÜ.1", "ÀÉÎÕÜ.2", "ÀÉÎÕÜ.3"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_obj_saved_on_windows_is_read(tmp_path, encoding):
    path = write_hamlet(tmp_path / "a.obj", y_up=False)
    path.write_text("# modèle exporté\n" + path.read_text(), encoding, newline="\r\n")
    assert_is_the_hamlet(read(path), within_m=0.05)


def test_a_mesh_without_ids_or_colours_is_split_and_painted(tmp_path):
    boxes = [box((8, 6, 5), (x, 0, 2.5)) for x in (0, 20)]
    for name in ("a.obj", "a.ply"):
        trimesh.util.concatenate([*boxes, box((90, 90, 0.2))]).export(tmp_path / name)
        scene = read(tmp_path / name)
        assert (len(scene.things), scene.unpainted) == (2, True)


def test_a_plain_block_is_known_to_have_no_front(tmp_path):
    parts = {"cube": box((6, 6, 6), colour=(200, 0, 0)), "slab": box((9, 4, 4), (30, 0, 0), (0, 0, 200))}
    parts["ell"] = trimesh.util.concatenate([box((9, 4, 4), (60, 0, 0)), box((3, 4, 4), (63, 4, 0))])
    trimesh.Scene(parts).export(tmp_path / "a.glb")
    assert {t.source_id: t.symmetry for t in read(tmp_path / "a.glb").things} == {"cube": 4, "slab": 2, "ell": 1}


def test_broken_meshes_are_named(tmp_path):
    glb, gltf, obj = (write_hamlet(tmp_path / name) for name in ("a.glb", "a.gltf", "a.obj"))
    with pytest.raises(SceneError, match=r"no usable landmark: its . objects measure .* to 0.2.. m.*--units"):
        read(glb, unit_m=0.01)
    glb.write_bytes(glb.read_bytes()[:-100])
    gltf.write_text(json.dumps(json.loads(gltf.read_text()) | {"extensionsRequired": ["KHR_draco_mesh_compression"]}))
    next(tmp_path.glob("*.png")).unlink()
    for path, cause in ((glb, "truncated"), (gltf, "draco.*without compression"), (obj, r"needs '\w+\.png'")):
        with pytest.raises(SceneError, match=f"{path.name}: .*{cause}"):
            read(path)


def write_car(path, colour):
    """A toy that has its cab towards +z."""
    parts = [box((0.4, 0.2, 1), (5, 3, 0), colour), box((0.4, 0.2, 0.3), (5, 3.2, 0.35), colour)]
    trimesh.Scene(parts).export(path)


def test_models_stand_in_the_towns_at_life_size_facing_their_front(tmp_path):
    write_car(tmp_path / "toyTaxi.glb", (255, 200, 0))
    write_car(tmp_path / "thing 2.glb", (0, 0, 255))
    box((1, 0.01, 1)).export(tmp_path / "road.glb")
    (tmp_path / "assets.yaml").write_text("thing 2.glb: {size_m: 9, front: -z, description: blue cart}")
    scene = procedural_scene("town", setting="urban", night=False, assets=read_assets(tmp_path))
    assets = {thing.source_id: thing for thing in scene.things if thing.source_id}
    assert assets.keys() == {"toyTaxi", "thing-2"}
    for name, length_m, cab_side in (("toyTaxi", 5, 1), ("thing-2", 9, -1)):
        thing = assets[name]
        corners = scene.mesh.triangles[scene.mesh.instance_ids == thing.instance_id].reshape(-1, 3)
        local = (corners - thing.box.center) @ turn_about_z(-thing.facing_deg)
        assert thing.box.size == pytest.approx((length_m, 0.4 * length_m, 0.4 * length_m))
        assert np.sign(local[local[:, 2] > 0.1, 0].mean()) == cab_side
    assert assets["toyTaxi"].description == "taxi, mostly yellow, about 5 m long and 2 m tall"
    assert (assets["toyTaxi"].front_guessed, assets["thing-2"].front_guessed) == (True, False)
    assert [thing.kind for thing in scene.things].count("taxi") == 1


def test_facts_about_models_are_yaml_1_2(tmp_path):
    write_car(tmp_path / "car.glb", (255, 0, 0))
    (tmp_path / "assets.yaml").write_text("car.glb: {size_m: 010, description: no}")
    (model,) = read_assets(tmp_path).models
    assert (max(model.thing.box.size), model.thing.description) == (pytest.approx(10), "no")


@pytest.mark.parametrize("name", ["Assets.YAML", "assets.yml"])
def test_facts_about_models_are_read_in_any_letter_case(tmp_path, name):
    write_car(tmp_path / "car.glb", (255, 0, 0))
    (tmp_path / name).write_text("car.glb: {Size m: 9, Front: -Z, Category: Public facility}", "utf-16")
    thing = read_assets(tmp_path).models[0].thing
    assert (max(thing.box.size), thing.front_guessed, thing.category) == (pytest.approx(9), False, "public_facility")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("car.glb: {size_m: 3, Size_m: 4}", "gives a key twice"),
        pytest.param("#" * 2_000_001, "over the limit of 2 MB", id="large"),
        ("car.glb: {size: 3}", "car.glb: size: Extra"),
        ("car.glb: {category: cars}", "choose one of building"),
        ("van.glb: {}", "names 'van.glb'"),
        ("car.glb: [", "line 1"),
    ],
)
def test_bad_facts_about_models_are_named(tmp_path, text, cause):
    write_car(tmp_path / "car.glb", (255, 0, 0))
    (tmp_path / "assets.yaml").write_text(text)
    with pytest.raises(SceneError, match=f"assets.yaml: .*{cause}"):
        read_assets(tmp_path)


def test_the_real_city_models_and_kits_are_read(shared):
    counts = {"delft.city.json": 100, "zurich_subset_lod2.city.json": 40, "3dbag_b2.city.jsonl": 2}
    assert all(len(read(shared / "scenes/city" / name).things) >= least for name, least in counts.items())
    assert len(read_assets(shared / "scenes/models/kenney_suburban").pictures) == 1
