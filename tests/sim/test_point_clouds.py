"""Point clouds as scenes, checked against the hamlet that they were sampled from."""

import re

import laspy
import numpy as np
import pytest

from dualcog_sim.camera import Camera
from dualcog_sim.clearance import Airspace
from dualcog_sim.errors import SceneError
from dualcog_sim.places.clouds import cloud
from dualcog_sim.places.clouds.tables import decompressed
from dualcog_sim.places.districts import districts_of
from dualcog_sim.render.renderer import Renderer
from tests.support.places import (
    FAR,
    HOUSES,
    assert_is_the_hamlet,
    ground_m,
    read,
    survey,
    table,
    write_las,
    write_pcd,
    write_ply,
)

POINTS, CLASSES, NUMBERS, COLOURS = survey()


@pytest.mark.parametrize("slope", [0, 0.3])
@pytest.mark.parametrize("classified", [True, False])
def test_houses_are_found_on_a_slope_far_from_the_origin(tmp_path, slope, classified):
    points, classes, _, _ = survey(slope)
    scene = read(write_las(tmp_path / "hamlet.laz", points + FAR, classes if classified else None))
    assert_is_the_hamlet(scene, FAR, slope, within_m=0.7 if classified else 1.3)
    assert ("The ground was found from the lowest points." in scene.notes) != classified
    assert len(scene.points.positions) < 400  # the tree, and no ground


def test_a_steep_hill_is_ground(tmp_path):
    xy = np.random.default_rng(2).uniform(0, 120, (40_000, 2))
    z = 0.68 * (45 - np.hypot(*(xy - 50).T)).clip(0) + 6 * (abs(xy - 105) < 6).all(1)
    scene = read(write_las(tmp_path / "hill.las", np.column_stack([xy, z])))
    assert [thing.box.center[:2] for thing in scene.things] == [pytest.approx((105, 105), abs=1)]
    assert len(scene.points.positions) < 200


def test_walls_are_closed_and_the_land_goes_on(tmp_path):
    scene = read(write_las(tmp_path / "hamlet.las", POINTS + FAR, CLASSES))
    scene = districts_of(scene)[0].of(scene)
    renderer, house = Renderer(scene), HOUSES[2]
    inside = FAR + np.array([house.x, house.y, ground_m(house.x, house.y, 0) + 2])
    for step, to_wall_m in (((0, 15, 0), 10), ((0, -15, 0), 10), ((20, 0, 0), 9), ((-20, 0, 0), 9)):
        frame = renderer.render(Camera.aimed(inside + step, inside, (32, 24)))
        assert frame.instance_ids[12, 16] > 0
        assert frame.depth_m[12, 16] == pytest.approx(to_wall_m, abs=0.6)
    assert not Airspace(scene).is_clear(inside)
    outwards = renderer.render(Camera(tuple(FAR + np.array([80, 0, 60])), -45, -35, 32, 24))
    assert np.isfinite(outwards.depth_m).all()


@pytest.mark.parametrize(
    ("crs", "unit_m", "options"),
    [("EPSG:2992", 0.3048, {}), ("EPSG:2154", 1, {}), (None, 0.3048, {"unit_m": 0.3048})],
)
def test_feet_become_metres(tmp_path, crs, unit_m, options):
    scene = read(write_las(tmp_path / "hamlet.las", (POINTS + FAR) / unit_m, CLASSES, crs=crs), **options)
    assert_is_the_hamlet(scene, FAR, 0)
    assert any("0.3048" in note for note in scene.notes) == (unit_m != 1)


def test_web_mercator_is_shrunk_to_life_and_degrees_are_refused(tmp_path):
    at_60_north = POINTS * (2, 2, 1) + (0, 8_399_738, 0)
    scene = read(write_las(tmp_path / "web.las", at_60_north, CLASSES, crs="EPSG:3857"))
    assert sorted(round(max(thing.box.size[:2])) for thing in scene.things) == [12, 16, 22]
    degrees = write_las(tmp_path / "degrees.las", POINTS / 1e5 + (4, 52, 0), CLASSES, crs="EPSG:4326", scale=1e-7)
    with pytest.raises(SceneError, match="not those of a flat map; reproject"):
        read(degrees)


@pytest.mark.parametrize("factor", [1, 257, 0])
def test_colour_may_have_8_or_16_bits_or_be_empty(tmp_path, factor):
    scene = read(write_las(tmp_path / "hamlet.las", POINTS, CLASSES, COLOURS * factor))
    assert scene.unpainted == any("Colours are invented" in note for note in scene.notes) == (factor == 0)
    assert any("Boxes come from points" in note for note in scene.notes)
    named = sorted(re.findall(r"(\w+) from above", " ".join(thing.description for thing in scene.things)))
    assert named == (["blue", "red", "yellow"] if factor else [])


def test_a_house_across_two_tiles_is_one_landmark_and_noise_is_left_out(tmp_path):
    points, classes = np.vstack([POINTS, (40, 55, 900), (5, 5, -300)]), np.append(CLASSES, (18, 7))
    west = points[:, 0] < 40
    write_las(tmp_path / "a.LAZ", points[west], classes[west])
    write_las(tmp_path / "b.las", points[~west], classes[~west])
    (tmp_path / "._a.laz").write_text("left by a Mac")
    assert_is_the_hamlet(read(tmp_path), slope=0)


@pytest.mark.parametrize("encoding", ["ascii", "binary", "binary_compressed"])
def test_the_official_pcd_keeps_its_instances(tmp_path, encoding):
    points, classes, numbers, _ = survey(0.2, density=3)
    # Its classes are nameless: here 6 is the ground, and the ground is an instance too.
    ids = {"class_id": (8 - classes).astype("u4"), "instance_id": np.where(classes == 2, 9, numbers).astype("u4")}
    scene = read(write_pcd(tmp_path / "env_7.semantic_lidar.pcd", table(points.astype("f4"), **ids), encoding))
    assert scene.name == "env_7"
    assert sorted(thing.source_id for thing in scene.things) == ["2_1", "2_2", "2_3"]
    assert_is_the_hamlet(scene, slope=0.2, within_m=1)


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_with_colours_and_classes(tmp_path, encoding):
    colours = dict(zip(("red", "green", "blue"), COLOURS.astype("u1").T, strict=True))
    rows = table(POINTS + FAR, **colours, scalar_Classification=CLASSES.astype("f4"))
    scene = read(write_ply(tmp_path / "hamlet.ply", rows, encoding))
    assert_is_the_hamlet(scene, FAR, 0)
    assert not scene.unpainted


def test_las_may_carry_instances_that_part_one_roof(tmp_path):
    las = laspy.read(write_las(tmp_path / "hamlet.las", POINTS, CLASSES))
    las.add_extra_dim(laspy.ExtraBytesParams("instance_id", np.uint32))
    las.instance_id = NUMBERS + ((NUMBERS == 3) & (POINTS[:, 0] > 40))
    las.write(tmp_path / "hamlet.las")
    things = read(tmp_path / "hamlet.las").things
    assert sorted((thing.source_id, thing.kind) for thing in things) == [(f"6_{n}", "building") for n in (1, 2, 3, 4)]


def test_nameless_classes_are_split_into_instances_and_y_may_be_up(tmp_path):
    packed = (COLOURS @ (1 << 16, 1 << 8, 1)).astype("u4").view("f4")
    rows = table(POINTS[:, [0, 2, 1]] * (1, 1, -1), label=np.where(CLASSES == 6, 40, 0).astype("u4"), rgb=packed)
    scene = read(write_pcd(tmp_path / "hamlet.pcd", rows), up="y")
    assert_is_the_hamlet(scene, slope=0, within_m=1)
    assert any("red from above" in thing.description for thing in scene.things)


def test_a_long_terrace_is_cut_where_its_roof_steps(tmp_path):
    x, y = np.random.default_rng(1).uniform(0, (100, 30), (15_000, 2)).T
    roofed = (abs(x - 50) < 35) & (abs(y - 15) < 5)
    points = np.column_stack([x, y, roofed * np.where(x < 44, 6, 11)])
    scene = read(write_las(tmp_path / "terrace.las", points, np.where(roofed, 6, 2)))
    assert sorted(max(thing.box.size[:2]) for thing in scene.things) == pytest.approx([29, 41], abs=1.5)


def test_lzf_copies_overlap_and_never_leave_their_buffers():
    def expand(packed, size):
        return decompressed(packed, size).tobytes()

    assert expand(b"\x01ab\x60\x01\xe0\x01\x00", 17) == b"abababa" + b"a" * 10
    for packed in (b"\x01ab\x60\x09", b"\x1fab", b"\x01ab\xe0\xff\x00", b"\x01ab\xe0\x01"):
        with pytest.raises(EOFError):
            expand(packed, 17)


def test_lzf_refuses_a_size_that_its_data_cannot_fill_without_allocating_it(monkeypatch):
    densest = b"\x00a" + b"\xe0\xff\x00" * 1000
    assert decompressed(densest, 264_001).tobytes() == b"a" * 264_001
    with pytest.raises(EOFError, match="end early"):
        decompressed(densest[:-3], 264_001)
    monkeypatch.delattr("lzf.decompress")
    with pytest.raises(EOFError, match="end early"):
        decompressed(densest, 2**32 - 1)


WRITERS = {
    "a.las": lambda path: write_las(path, POINTS, CLASSES),
    "a.laz": lambda path: write_las(path, POINTS, CLASSES),
    "a.pcd": lambda path: write_pcd(path, table(POINTS)),
    "b.pcd": lambda path: write_pcd(path, table(POINTS), "binary"),
    "c.pcd": lambda path: write_pcd(path, table(POINTS), "binary_compressed"),
    "a.ply": lambda path: write_ply(path, table(POINTS)),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("kept", [60, 227 + 34 * 5000])  # within the header; at the end of a LAS record
def test_a_truncated_cloud_is_named(tmp_path, name, kept):
    path = WRITERS[name](tmp_path / name)
    path.write_bytes(path.read_bytes()[: min(kept, path.stat().st_size // 2)])
    with pytest.raises(SceneError, match=rf"{name}: truncated or damaged .* again"):
        read(path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.e57", b"ASTM-E57", "unknown format. dualcog reads LAS"),
        ("a.laz", b"", "empty"),
        ("a.laz", b"<html>Not found", "does not begin as a .laz"),
        ("a.laz", b"version https://git-lfs", "git lfs pull"),
        ("a.json", b'{"type": "FeatureCollection"}', "CityJSON"),
    ],
)
def test_an_unknown_file_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SceneError, match=rf"{name}: .*{cause}"):
        read(tmp_path / name)


def test_bare_ground_says_what_to_try(tmp_path):
    with pytest.raises(SceneError, match=r"no usable landmark: it has no objects.*--units"):
        read(write_las(tmp_path / "field.las", POINTS[CLASSES == 2], CLASSES[CLASSES == 2]))


def test_too_many_points_are_refused_from_the_header_and_the_advice_works(tmp_path, monkeypatch):
    path = write_las(tmp_path / "hamlet.las", POINTS + FAR, CLASSES)
    (head := tmp_path / "head.las").write_bytes(path.read_bytes()[:1000])
    monkeypatch.setattr(cloud, "MAX_POINTS", 20_000)
    with pytest.raises(SceneError, match=r"28,800 points are over the limit.*--thin 2") as refusal:
        read(head)
    assert_is_the_hamlet(read(path, thin=2), FAR, 0, within_m=1)
    crop = tuple(map(float, re.search(r"--crop=([\d,]+\d)", str(refusal.value))[1].split(",")))
    assert len(read(path, crop=crop).things) == 3
    assert len(read(path, crop=(*FAR[:2], FAR[0] + 40, FAR[1] + 40)).things) == 1
    with pytest.raises(SceneError, match="--crop lies outside it; it covers 870000,6618000,870080,6618072"):
        read(path, crop=(0, 0, 9, 9))


def test_too_wide_a_cloud_is_refused(tmp_path):
    with pytest.raises(SceneError, match=r"over the limit of 4 km2.*--crop.*--units"):
        read(write_ply(tmp_path / "millimetres.ply", table(POINTS * 1000)))


def test_the_real_surveys_give_landmarks(shared):
    lidar = shared / "scenes/lidar"
    assert len(read(lidar / "delft_ahn3").things) > 50
    assert read(lidar / "ign_block").unpainted
    assert not read(lidar / "ign_rgb_870000_6618000.laz").unpainted
    with pytest.raises(SceneError, match="no usable landmark"):  # trees, and a footbridge that is no building
        read(lidar / "autzen_trim.laz")
