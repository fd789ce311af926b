"""The ways in which glTF can store one shape, and the files that are refused."""

import io
import struct

import numpy as np
import pytest
from PIL import Image

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import area_vectors
from dualcog_sim.places.meshes.tree import TextureSet
from tests.support.gltf import GltfWriter, data_uri
from tests.support.places import mesh_in, nodes_of, read

WALL = np.array([(0, 0, 0), (4, 0, 0), (4, 8, 0), (0, 8, 0)])  # 32 m2, facing +z
LOW, RISE = WALL * (1, 0.25, 1), WALL * (0, 0.75, 0)
LIST = [0, 1, 2, 0, 2, 3]


@pytest.fixture
def gltf():
    return GltfWriter()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.gltf"


def wall(gltf, corners=WALL, attributes=None, **options):
    position = gltf.accessor(corners, **options)
    return {"attributes": {"POSITION": position, **(attributes or {})}, "indices": gltf.accessor(LIST, "u1")}


def assert_is_the_wall(path):
    triangles = mesh_in(path).triangles
    assert np.unique(triangles.reshape(-1, 3).round(3), axis=0) == pytest.approx(np.unique(WALL, axis=0))
    assert area_vectors(triangles) == pytest.approx(np.array([(0, 0, 16)] * 2), abs=1e-3)


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize(("mode", "order"), [(4, LIST), (5, [0, 1, 3, 2]), (5, [0, 0, 0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_lists_strips_and_fans(gltf, path, mode, order, indexed):
    primitive = {"mode": mode, "attributes": {"POSITION": gltf.accessor(WALL if indexed else WALL[order])}}
    assert_is_the_wall(gltf.write(path, primitive | ({"indices": gltf.accessor(order, "u2")} if indexed else {})))


@pytest.mark.parametrize("mode", range(4))
def test_points_and_lines_are_no_surfaces(gltf, path, mode):
    stray = wall(gltf, WALL + 50) | {"mode": mode}
    assert_is_the_wall(gltf.write(path, stray, {"primitives": [stray, wall(gltf)]}))
    with pytest.raises(SceneError, match="holds no surfaces"):
        read(gltf.write(path, stray))


@pytest.mark.parametrize(
    ("corners", "options", "scale"),
    [
        (WALL, {"gap": 8}, 1),
        (WALL * 100, {"dtype": "u2", "gap": 2}, 0.01),
        (WALL / 8 * 32767 + 0.5, {"dtype": "i2", "gap": 2, "normalized": True}, 8),
    ],
)
def test_interleaved_and_quantised_positions(gltf, path, corners, options, scale):
    primitive, required = wall(gltf, corners, **options), ["KHR_mesh_quantization"]
    assert_is_the_wall(gltf.write(path, primitive, node={"scale": [scale] * 3}, extensionsRequired=required))


def test_whole_numbers_may_have_a_point(gltf, path):
    assert_is_the_wall(gltf.write(path, wall(gltf), node={"mesh": 0.0}, scene=0.0))


def test_sparse_values_replace_stored_ones_or_zeros(gltf, path):
    assert_is_the_wall(gltf.write(path, wall(gltf, LOW, sparse=gltf.sparse([2, 3], WALL[2:]))))
    primitive = wall(gltf, LOW + 9, sparse=gltf.sparse([1, 2, 3], WALL[1:]))
    del gltf.accessors[primitive["attributes"]["POSITION"]]["bufferView"]
    assert_is_the_wall(gltf.write(path, primitive))


@pytest.mark.parametrize(("mesh", "node"), [({"weights": [0, 0.5]}, {}), ({"weights": [1, 1]}, {"weights": [0, 0.5]})])
def test_morph_targets_have_their_default_weights(gltf, path, mesh, node):
    targets = [{"POSITION": gltf.accessor(shift)} for shift in (WALL + 9, 2 * RISE)]
    assert_is_the_wall(gltf.write(path, wall(gltf, LOW) | {"targets": targets}, mesh, node))


def test_a_skin_follows_its_joints_and_not_its_node(gltf, path):
    bones = {
        "JOINTS_0": gltf.accessor([(0, 1, 0, 0)] * 4, "u1"),
        "WEIGHTS_0": gltf.accessor([(255, 0, 0, 0)] * 2 + [(102, 153, 0, 0)] * 2, "u1", normalized=True),
    }
    unbound = np.eye(4)
    unbound[3, 1] = -2  # stored column by column
    skins = [{"joints": [1, 2], "inverseBindMatrices": gltf.accessor([np.eye(4), unbound])}]
    nodes = [{"mesh": 0, "skin": 0, "scale": [9, 9, 9]}, {"children": [2]}, {"translation": [0, 12, 0]}]
    assert_is_the_wall(gltf.write(path, wall(gltf, LOW, bones), nodes=nodes, skins=skins, scenes=[{"nodes": [0, 1]}]))


def test_mirrored_and_turned_nodes_under_a_camera(gltf, path):
    quarter = [0, 0, 0.5**0.5, 0.5**0.5]
    nodes = [{"camera": 0, "rotation": quarter, "children": [1]}, {"mesh": 0, "scale": [1, -2, 1]}]
    primitive = wall(gltf, WALL[::-1, [1, 0, 2]] * (1, 0.5, 1)) | {"indices": gltf.accessor(LIST, "u4")}
    gltf.write(path, primitive, nodes=nodes)
    assert_is_the_wall(path)


def test_each_instance_is_an_object(gltf, path):
    copies = {"TRANSLATION": gltf.accessor([(0, 0, 0), (30, 0, 0)]), "SCALE": gltf.accessor([(1, 1, 1), (1, 2, 1)])}
    node = {"name": "shed", "scale": [2, 1, 1], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": copies}}}
    (top,) = nodes_of(gltf.write(path, wall(gltf), node=node, extensionsRequired=["EXT_mesh_gpu_instancing"]))
    assert [copy.meshes[0].triangles.max((0, 1)).tolist() for copy in top.children] == [[8, 8, 0], [68, 16, 0]]
    for number in copies.values():
        gltf.accessors[number]["count"] = 5_000_000
    with pytest.raises(SceneError, match="10,000,000 triangles are too many"):
        read(gltf.write(path, wall(gltf), node=node))


def test_only_the_visible_nodes_of_the_default_scene_are_read(gltf, path):
    hidden = {"children": [3], "extensions": {"KHR_node_visibility": {"visible": False}}}
    nodes = [{"mesh": 0, "scale": [2, 2, 2]}, {"mesh": 0}, hidden, {"mesh": 0}]
    assert_is_the_wall(gltf.write(path, wall(gltf), nodes=nodes, scene=1, scenes=[{"nodes": [0]}, {"nodes": [1, 2]}]))
    assert_is_the_wall(gltf.write(path, wall(gltf), scenes=[]))


def test_nodes_keep_the_names_and_order_that_item_ids_depend_on(gltf, path):
    nodes = [{"mesh": 0, "name": "house"}, {"mesh": 0, "name": "house"}, {"mesh": 0}]
    gltf.write(path, wall(gltf), nodes=nodes, scenes=[{"nodes": [0, 1, 2]}])
    assert [node.name for node in nodes_of(path)] == ["2", "house_1", "house"]


def test_a_texture_uses_its_own_coordinates_and_transform(gltf, path):
    Image.new("RGB", (2, 2), "red").save(png := io.BytesIO(), "png")
    attributes = {
        "TEXCOORD_0": gltf.accessor([(0, 0)] * 4),
        "TEXCOORD_1": gltf.accessor([(65535, 0)] * 4, "u2", normalized=True),
        "COLOR_0": gltf.accessor([(65535, 0, 65535, 65535)] * 4, "u2", normalized=True),
    }
    transform = {"KHR_texture_transform": {"scale": [0.5, 1], "rotation": np.pi / 2, "offset": [0.25, 1]}}
    material = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "texCoord": 1, "extensions": transform}}}
    more = {"materials": [material], "textures": [{"source": 0}], "images": [{"uri": data_uri(png.getvalue())}]}
    mesh = mesh_in(gltf.write(path, wall(gltf, WALL, attributes) | {"material": 0}, **more), pictures := TextureSet())
    assert mesh.uv == pytest.approx(np.broadcast_to((0.25, 0.5), (2, 3, 2)))
    assert (mesh.colours.tolist(), pictures.arrays[0][0, 0].tolist()) == ([[255, 0, 255]] * 2, [255, 0, 0])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"extensionsRequired": ["EXT_meshopt_compression"]}, "needs EXT_meshopt_compression"),
        ({"extensionsRequired": ["KHR_materials_unlit", "CESIUM_RTC"]}, "needs CESIUM_RTC"),
        ({"asset": {"version": "1.0"}}, "is glTF 1.0"),
        ({"nodes": [{"children": [1]}, {"children": [0]}]}, "its own ancestor"),
        ({"nodes": [{"children": [2]}, {"children": [2]}, {}]}, "node 2 has two parents"),
        ({"buffers": [{"uri": data_uri(bytes(20))}]}, "buffer 0 ends inside"),
        ({"buffers": [{"uri": "lost.bin"}]}, "needs 'lost.bin'"),
    ],
)
def test_what_cannot_be_read_is_named(gltf, path, change, cause):
    with pytest.raises(SceneError, match=f"a.gltf: .*{cause}"):
        read(gltf.write(path, wall(gltf), **change))


def test_missing_data_is_never_taken_for_zeros(gltf, path):
    primitive = wall(gltf)
    gltf.accessors[0]["count"] = 5
    with pytest.raises(SceneError, match="truncated or damaged"):
        read(gltf.write(path, primitive))
    del gltf.accessors[0]["bufferView"]
    with pytest.raises(SceneError, match="needs KHR_draco_mesh_compression"):
        read(gltf.write(path, primitive | {"extensions": {"KHR_draco_mesh_compression": {}}}))
    path.write_bytes(b"glTF" + struct.pack("<4I", 1, 20, 0, 0))
    with pytest.raises(SceneError, match="is glTF 1;"):
        read(path)


def test_a_model_reads_no_file_outside_its_folders_parent(gltf, tmp_path):
    (folder := tmp_path / "kit/models").mkdir(parents=True)
    primitive = wall(gltf)
    for place in (tmp_path / "far.bin", tmp_path / "kit/near by.bin"):
        place.write_bytes(gltf.content)
    assert_is_the_wall(gltf.write(folder / "a.gltf", primitive, buffers=[{"uri": "../near%20by.bin"}]))
    for uri in ("../../far.bin", str(tmp_path / "far.bin")):
        with pytest.raises(SceneError, match=r"far.bin', which is not beside it"):
            read(gltf.write(folder / "a.gltf", primitive, buffers=[{"uri": uri}]))
