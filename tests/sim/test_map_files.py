"""The units, headers and levels of detail of LAS and CityJSON files, and the shared town in every form."""

import json
import struct

import laspy
import numpy as np
import pyproj
import pytest

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import area_vectors
from dualcog_sim.places.clouds.las import read_las
from dualcog_sim.places.source import Source
from tests.support.places import FAR, city, prism, read, solid, write_las

FOOT = 0.3048
BLOCK = np.random.default_rng(0).permutation(np.mgrid[0:21:4, 0:13:3, 0:10:3].reshape(3, -1).T).astype(float)
SIZE = (20, 12, 9)
OUTLINE = [(0, 0), (20, 0), (20, 12), (0, 12)]
DORMER = [(0, 0), (5, 0), (5, 5), (0, 5)]
UTM, AT_60_NORTH = (500_000, 4_400_000, 0), (0, 8_399_738, 0)
UTM_WKT = pyproj.CRS(26913).to_wkt("WKT1_GDAL")


def geo_keys(keys, double=None):
    entries = [(key, 0, 1, value) for key, value in keys.items()] + [(3077, 34736, 1, 0)] * bool(double)
    directory = np.array([(1, 1, 0, len(entries)), *entries], "<u2").tobytes()
    doubles = [laspy.VLR("LASF_Projection", 34736, record_data=struct.pack("<d", double))] if double else []
    return [laspy.VLR("LASF_Projection", 34735, record_data=directory), *doubles]


def wkt(text):
    return [laspy.vlrs.known.WktCoordinateSystemVlr(text)]


def cloud_size(*files, **options):
    return np.ptp(read_las(Source(files[0], **options), files).positions, axis=0)


@pytest.mark.parametrize(
    ("records", "level_m", "height_m", "place"),
    [
        (geo_keys({3072: 26913, 3076: 9001, 4096: 6360}), 1, FOOT, UTM),
        (geo_keys({3072: 26913, 4096: 5703, 4099: 9003}), 1, FOOT, UTM),
        (geo_keys({3072: 2263, 4096: 5703}), FOOT, 1, UTM),
        (geo_keys({3072: 2263, 4096: 5103}), FOOT, FOOT, UTM),
        (geo_keys({3072: 26913, 3076: 9002}), FOOT, FOOT, UTM),
        (geo_keys({2048: 4269, 3072: 32767, 3076: 9005, 4099: 1033}), FOOT, 0.01, UTM),
        (geo_keys({3072: 32767, 3076: 32767}, double=0.5), 0.5, 0.5, UTM),
        (geo_keys({3072: 3857}), 0.5, 1, AT_60_NORTH),
        (wkt(pyproj.CRS("EPSG:26913+6360").to_wkt("WKT1_GDAL")), 1, FOOT, UTM),
        (wkt(pyproj.CRS("EPSG:2263+5703").to_wkt("WKT1_ESRI")), FOOT, 1, UTM),
        (wkt(pyproj.CRS("+proj=merc +datum=WGS84 +towgs84=1,2,3").to_wkt("WKT1_GDAL")), 0.5, 1, (0, 8_362_699, 0)),
        (wkt(f"{UTM_WKT[:-1]},{pyproj.CRS(6360).to_wkt('WKT1_ESRI')}]"), 1, FOOT, UTM),
        (wkt("''"), 1, 1, UTM),
        (wkt('LOCAL_CS["site",UNIT["foot",0.3048]]'), FOOT, FOOT, UTM),
    ],
)
def test_las_units(tmp_path, records, level_m, height_m, place):
    path = write_las(tmp_path / "a.las", BLOCK / (level_m, level_m, height_m) + place, records=records)
    assert cloud_size(path) == pytest.approx(SIZE, rel=0.005)


@pytest.mark.parametrize(
    ("records", "place", "cause"),
    [
        (geo_keys({1024: 2}), (4, 52, 0), "not those of a flat map"),
        (geo_keys({2048: 4978}), UTM, "not those of a flat map"),
        (geo_keys({3072: 4087}), (0, 6e6, 0), "distorts shapes"),
        (geo_keys({3072: 26913, 4096: 5715}), UTM, "are depths"),
        (geo_keys({3076: 9102}), UTM, "9102 as a unit.*--units"),
        (geo_keys({4099: 9002}), UTM, "heights are in units of 0.3048 m.*--units"),
        (wkt('PROJCS["cut off'), UTM, "not a known one; pass --units"),
    ],
)
def test_las_systems_that_are_refused(tmp_path, records, place, cause):
    with pytest.raises(SceneError, match=f"a.las: .*{cause}"):
        read(write_las(tmp_path / "a.las", BLOCK / 100 + place, records=records))


def patch(path, offset, layout, *values):
    content = bytearray(path.read_bytes())
    struct.pack_into(layout, content, offset, *values)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("name", ["a.las", "a.laz"])
@pytest.mark.parametrize("bounds", [(0,) * 6, (90, 10, 90, 10, 9, 0), (9e6, 0, 9e6, 0, 900, 0), (np.nan,) * 6])
def test_a_headers_bounds_may_be_empty_or_stale(tmp_path, name, bounds):
    points = np.tile(BLOCK, (20, 1)) * (2, 2, 1) + AT_60_NORTH
    stale = patch(write_las(tmp_path / name, points, crs="EPSG:3857"), 179, "<6d", *bounds)
    for crop in (None, (-9, 8_399_700, 99, 8_399_800)):
        assert cloud_size(stale, crop=crop) == pytest.approx(SIZE, rel=0.005)


@pytest.mark.parametrize(("name", "count"), [("a.las", 0), ("a.las", 500), ("a.laz", 0)])
def test_a_header_that_counts_too_few_points_is_refused(tmp_path, name, count):
    points = np.random.default_rng(0).uniform(0, 50, (2000, 3))
    with pytest.raises(SceneError, match=f"{name}: its header counts {count} points, but it holds more"):
        read(patch(write_las(tmp_path / name, points), 107, "<I", count))


def test_las_1_4_leaves_out_withheld_and_noise_points_and_may_end_with_its_system(tmp_path):
    las = laspy.create(point_format=6, file_version="1.4")
    las.x, las.y, las.z = np.vstack([BLOCK / FOOT, np.diag([500, 500, 500])]).T
    las.withheld[-3], las.classification[-2:] = 1, (7, 18)
    las.header.global_encoding.wkt = True
    las.vlrs.extend(geo_keys({3076: 9001}))  # left over from an older version, and void
    las.evlrs = laspy.vlrs.vlrlist.VLRList(wkt(pyproj.CRS("EPSG:2263").to_wkt()))
    las.write(tmp_path / "a.las")
    assert cloud_size(tmp_path / "a.las") == pytest.approx(SIZE, rel=0.005)


def test_a_las_with_y_up_is_cropped_along_its_ground(tmp_path):
    path = write_las(tmp_path / "a.las", (BLOCK + UTM)[:, [0, 2, 1]] * (1, 1, -1))
    assert cloud_size(path, up="y", crop=(499_990, 4_399_990, 500_030, 4_400_030)) == pytest.approx(SIZE)


def written(tmp_path, *documents):
    (path := tmp_path / "a.city.json").write_text("\n".join(map(json.dumps, documents)))
    return path


def sizes_of(scene):
    return np.array(sorted([*sorted(thing.box.size[:2])[::-1], thing.box.size[2]] for thing in scene.things))


def block(name="a", system=None, units_m=(1, 1, 1), place=FAR):
    vertices = []
    objects = {name: {"type": "Building", "geometry": [solid(prism(vertices, OUTLINE, 9))]}}
    transform = {"scale": [0.001 / unit_m for unit_m in units_m], "translate": list(place)}
    return city(objects, vertices, transform=transform, metadata={"referenceSystem": system})


@pytest.mark.parametrize(
    ("system", "units_m", "place"),
    [
        ("https://www.opengis.net/def/crs/EPSG/0/3857", (0.5, 0.5, 1), AT_60_NORTH),
        ("urn:ogc:def:crs:EPSG::2263", (FOOT, FOOT, FOOT), UTM),
        ("EPSG:2263+5703", (FOOT, FOOT, 1), UTM),
        ("urn:ogc:def:crs,crs:EPSG::26913,crs:EPSG::6360", (1, 1, FOOT), UTM),
    ],
)
def test_cityjson_units(tmp_path, system, units_m, place):
    path = written(tmp_path, block("a", system, units_m, place))
    scene = read(path, crop=(place[0] - 9, place[1] - 9, place[0] + 99, place[1] + 99))
    assert sizes_of(scene) == pytest.approx(np.array([SIZE]), rel=0.005)
    assert ("in height" in scene.notes[0]) == (units_m[0] != units_m[2])


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        ([block(system="EPSG:4979")], "not those of a flat map"),
        ([block(system="our grid 7")], "'our grid 7' is not a known one; pass --units"),
        ([block(system="EPSG:7415"), block("b", "EPSG:2263")], "joins reference systems"),
        ([block() | {"version": "0.6"}], "is CityJSON 0.6"),
        ([block() | {"vertices": [[0, 0]] * 12}], '"vertices"'),
        ([block() | {"CityObjects": {"a": {"type": "Building", "geometry": [{"type": "Blob"}]}}}], "object 'a'"),
    ],
)
def test_cityjson_that_is_refused(tmp_path, documents, cause):
    with pytest.raises(SceneError, match=f"a.city.json: .*{cause}"):
        read(written(tmp_path, *documents))


def test_a_repeated_id_would_lose_a_building(tmp_path):
    path = written(tmp_path, block())
    path.write_text(path.read_text().replace('{"a": ', '{"a": {"type": "Building"}, "a": '))
    with pytest.raises(SceneError, match="'a' twice"):
        read(path)


def test_sequences_joined_end_to_end_keep_their_own_transforms(tmp_path):
    lines = []
    for document in (block(), block("b", units_m=(2, 2, 2), place=FAR + 50)):
        feature = {"type": "CityJSONFeature", **{key: document[key] for key in ("CityObjects", "vertices")}}
        lines += [document | {"CityObjects": {}, "vertices": []}, feature]
    assert sizes_of(read(written(tmp_path, *lines))) == pytest.approx(np.array([(10, 6, 4.5), SIZE]))


def test_every_geometry_of_the_finest_level_is_read(tmp_path):
    vertices, template = [], []
    floor, *shell = prism(vertices, OUTLINE, 5)
    stamp = {"type": "GeometryInstance", "template": 0, "boundaries": [0], "transformationMatrix": np.eye(4).tolist()}
    shapes = [
        solid(prism(vertices, OUTLINE, 30), 1),
        *({"type": "MultiSurface", "lod": lod, "boundaries": part} for lod, part in ((2, [floor]), ("2.0", shell))),
        stamp,
        {"type": "MultiSurface", "lod": "3", "boundaries": []},
        {"type": "MultiLineString", "lod": "3", "boundaries": [[0, 1]]},
    ]
    templates = {"templates": [solid(prism(template, DORMER, 4, foot=5), "2")], "vertices-templates": template}
    document = city({"a": {"type": "Building", "geometry": shapes}}, vertices, **{"geometry-templates": templates})
    assert sizes_of(read(written(tmp_path, document))) == pytest.approx(np.array([SIZE]))


@pytest.mark.parametrize(("part_outline", "height_m"), [(OUTLINE, 9), (DORMER, 30)])
def test_finer_parts_replace_their_parents_block_only_if_they_cover_it(tmp_path, part_outline, height_m):
    vertices = []
    objects = {
        "a": {"type": "Building", "children": ["b"], "geometry": [solid(prism(vertices, OUTLINE, 30), "1")]},
        "b": {"type": "BuildingPart", "geometry": [solid(prism(vertices, part_outline, 9), "2")]},
    }
    assert sizes_of(read(written(tmp_path, city(objects, vertices)))) == pytest.approx(np.array([(20, 12, height_m)]))


def test_the_shared_town_is_the_same_in_every_form(shared):
    houses = np.array([(8, 7, 20), (10, 8, 6), (14, 9, 12), (20, 12, 9)])
    for path in sorted((shared / "faults/scenes").iterdir()):
        scene = read(path, crop=(499_930, 4_399_930, 500_070, 4_400_070) if "zero" in path.name else None)
        assert sizes_of(scene) == pytest.approx(houses, abs=0.7 if path.suffix == ".laz" else 0.05), path.name
        if "concave" in path.name:
            roof = scene.mesh.triangles[(abs(scene.mesh.triangles[..., 2] - 9) < 0.01).all(1)]
            assert np.abs(area_vectors(roof)).sum() == pytest.approx(176)
