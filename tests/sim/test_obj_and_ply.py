"""The ways in which OBJ and PLY can store one shape, and the files that are refused."""

import struct

import numpy as np
import pytest
from PIL import Image

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import area_vectors
from dualcog_sim.places.meshes.tree import TextureSet
from tests.support.places import mesh_in, nodes_of, read

CORNERS = "v 0 0 0\nv 4 0 0\nv 4 3 0\nv 0 3 0\n"  # of 12 m2
U_SHAPE = [(20, 12), (14, 12), (14, 4), (6, 4), (6, 12), (0, 12), (0, 0), (20, 0)]  # 176 m2
DART = [(0, 0), (2, 1), (4, 0), (2, 4)]  # 6 m2


@pytest.fixture
def obj(tmp_path):
    def write(text):
        (tmp_path / "a.obj").write_bytes(text.encode())
        return tmp_path / "a.obj"

    return write


def area_m2(mesh):
    return np.linalg.norm(area_vectors(mesh.triangles), axis=1).sum()


@pytest.mark.parametrize(
    "text",
    [
        CORNERS + "f -4 -3 -2 -1\nv 9 9 9\n",
        CORNERS + "f 1 -3 3\nv 9 9 9\nf -5 3 -2",
        "f 1 2 3 4\n" + CORNERS,
        CORNERS + "vt 0\nvn 0 0 1\nf 1/1 2/1 3/1\nf 1//1 3//1 4//1\n",
        CORNERS + "vt 0 0 0\nvn 0 0 1\nf 1/1/1 2/-1/-1 3// 4/\n",
        CORNERS + "# from C:\\models\\\nf 1 2 \\ \r\n  3 4 # a roof, with no mtllib\n",
        (CORNERS + "f 1 2 3 4\n").replace("\n", "\r").replace(" ", "\t"),
        "v 0 0 0 1\nv 4e0 0 0 0.5\nv +4 3. 0 1 0 0\nv 0 3 0 # last\nf 1 2 3 4\n",
        CORNERS + "v 9 9 9\nvp 0.5\ns off\nl 1 5\np 5\nf 1 5\nf 1 2 3 4\nl 2 5 3\n",
    ],
)
def test_each_spelling_gives_the_same_rectangle(obj, text):
    mesh = mesh_in(obj(text))
    assert area_vectors(mesh.triangles).tolist() == [[0, 0, 6]] * 2
    assert mesh.triangles.max((0, 1)).tolist() == [4, 3, 0]


@pytest.mark.parametrize(("outline", "expected_m2"), [(U_SHAPE, 176), (DART, 6)])
@pytest.mark.parametrize("axes", [[0, 1, 2], [2, 1, 0], [1, 2, 0]])
def test_a_concave_face_keeps_its_hollow_from_whichever_corner_it_starts(obj, outline, expected_m2, axes):
    points = np.array([(x, y, 0.001 * (n % 2)) for n, (x, y) in enumerate(outline)])[:, axes] + 6_618_000
    vertices, numbers = "".join(f"v {x} {y} {z}\n" for x, y, z in points), np.arange(len(points)) + 1
    faces = "".join(f"f {' '.join(map(str, np.roll(numbers, start)))}\n" for start in numbers)
    mesh = mesh_in(obj(vertices + faces))
    assert area_m2(mesh) == pytest.approx(expected_m2 * len(points), rel=1e-3)
    assert np.linalg.norm(area_vectors(mesh.triangles).sum(0)) == pytest.approx(area_m2(mesh), rel=1e-3)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("o a_1\ng roof\nF\ng wall\nF\no Box #2\nF", ["Box #2", "a_1"]),
        ("o all\ng a\nF\ng b\nF\ng a\nF", ["b", "a"]),
        ("F\ng a\nF", ["a", ""]),
    ],
)
def test_objects_come_before_groups(obj, text, names):
    assert [node.name for node in nodes_of(obj(CORNERS + text.replace("F", "f 1 2 3")))] == names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_name_far_down_the_file_keeps_its_accents(tmp_path, encoding):
    (tmp_path / "a.obj").write_text(CORNERS * 100 + "o Église\nf 1 2 3", encoding)
    assert [node.name for node in nodes_of(tmp_path / "a.obj")] == ["Église"]


def test_objects_of_one_name_are_one_landmark_only_if_they_touch(obj):
    def tent(x):
        return f"o tent\nv {x} 0 0\nv {x + 5} 0 0\nv {x} 6 0\nv {x} 0 4\nf -4 -3 -1\nf -4 -2 -1\nf -3 -2 -1\n"

    assert [thing.source_id for thing in read(obj(tent(0) + tent(30))).things] == ["tent", "tent-2"]
    assert [thing.source_id for thing in read(obj(tent(0) + tent(5))).things] == ["tent"]


@pytest.mark.parametrize("colour", ["1 0.2 0", "255 51 0", "1 0.2 0 1"])
def test_vertex_colours(obj, colour):
    assert mesh_in(obj(CORNERS.replace("\n", f" {colour}\n") + "f 1 2 3")).colours.tolist() == [[255, 51, 0]]


def test_materials_of_several_libraries_with_texture_options(obj, tmp_path):
    (tmp_path / "more").mkdir()
    Image.new("RGB", (2, 2), "blue").save(tmp_path / "more/old brick.png")
    (tmp_path / "my paints.mtl").write_text("newmtl Paint #1\nKd 1 0 0\nnewmtl unused\nmap_Kd lost.png")
    (tmp_path / "more/b.mtl").write_text("newmtl brick\nKd 0.2\nmap_Kd -s 2 2 1 -clamp off -o 0.5 old brick.png")
    faces = "vt 0.25 0.125\nusemtl brick\nf 1/1 2/1 3/1\nf 1 2 3\nusemtl Paint #1\nf 1 2 3"
    mesh = mesh_in(obj(f"mtllib my paints.mtl more\\b.mtl\n{CORNERS}{faces}"), pictures := TextureSet())
    assert mesh.colours.tolist() == [[255, 0, 0], [255, 255, 255], [51, 51, 51]]
    assert (mesh.uv[1, 0].tolist(), pictures.arrays[0][0, 0].tolist()) == ([1, 0.75], [0, 0, 255])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("v 1,5 2 3", "line 5: cannot read 'v 1,5 2 3'"),
        ("v 1 2", "line 5: .*a vertex is x y z"),
        ("v;1;2;3", "line 5: .*no OBJ statement"),
        ("f 0 1 2", "line 5: a face needs a vertex"),
        ("f 1 2 5", "line 5: a face needs a vertex that is not among its 4"),
        ("f -5 1 2", "line 5: a face needs a vertex"),
        ("surf 0 1 0 1 1 2 3 4", "line 5: has a free-form surface"),
        ("f 1 2", "ends in the middle of a line"),
        ("l 1 2", "holds no surfaces"),
    ],
)
def test_what_cannot_be_read_is_named(obj, line, cause):
    with pytest.raises(SceneError, match=f"a.obj: .*{cause}"):
        read(obj(CORNERS + line))


def write_ply_mesh(path, faces, encoding, texture=False):
    """The U, with red faces, or with each corner of each face at (0.25, 0.25) of a texture."""
    header = (
        f"ply\nformat {encoding} 1.0\n{'comment TextureFile a b.png' if texture else 'comment plain'}\n"
        "element vertex 8\nproperty float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\n"
    )
    header += "property list uchar float texcoord\n" * texture
    header += "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"
    rows = [("3f", x, y, 0) for x, y in U_SHAPE]
    for face in faces:
        n = len(face)
        uv = (2 * n, *[0.25] * 2 * n) if texture else ()
        rows.append((f"B{n}i{f'B{2 * n}f' * texture}3B", n, *face, *uv, 255, 0, 0))
    text = "".join(" ".join(map(str, row[1:])) + "\n" for row in rows).encode()
    body = text if encoding == "ascii" else b"".join(struct.pack(f"<{row[0]}", *row[1:]) for row in rows)
    path.write_bytes(header.encode() + body)
    return path


@pytest.mark.parametrize("texture", [False, True])
@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian"])
def test_a_ply_face_may_be_concave_too(tmp_path, encoding, texture):
    Image.new("RGB", (2, 2), "blue").save(tmp_path / "a b.png")
    mesh = mesh_in(write_ply_mesh(tmp_path / "a.ply", [range(8)] * 2, encoding, texture))
    assert area_m2(mesh) == pytest.approx(2 * 176)
    assert (mesh.colours == ((255, 255, 255) if texture else (255, 0, 0))).all()
    assert (mesh.uv == ((0.25, 0.75) if texture else 0)).all()


def test_ply_faces_of_mixed_sizes_are_read_as_text_and_refused_as_binary(tmp_path):
    faces = [[0, 1, 2], [0, 2, 3, 4, 5, 6, 7]]
    assert area_m2(mesh_in(write_ply_mesh(tmp_path / "a.ply", faces, "ascii"))) == pytest.approx(176)
    with pytest.raises(SceneError, match=r"a.ply: .*faces differ in their number of corners.*triangles only"):
        read(write_ply_mesh(tmp_path / "a.ply", faces, "binary_little_endian"))


def test_a_text_ply_cut_in_its_last_face_is_refused(tmp_path):
    path = write_ply_mesh(tmp_path / "a.ply", [[0, 1, 2], [0, 2, 3]], "ascii")
    path.write_bytes(path.read_bytes()[: -len(" 3 255 0 0\n")])
    with pytest.raises(SceneError, match=r"a.ply: truncated"):
        read(path)
