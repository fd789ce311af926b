"""A hamlet whose every measure is known, written in each format that a scene may have."""

import json
from dataclasses import dataclass

import laspy
import numpy as np
import pyproj

from dualcog_sim.geometry import turn_about_z
from dualcog_sim.places.meshes.loading import load_tree
from dualcog_sim.places.meshes.tree import TextureSet
from dualcog_sim.places.reading import read_place
from dualcog_sim.places.source import Source, place_name
from dualcog_sim.scene import Mesh

FAR = np.array([870_000.0, 6_618_000.0, 180.0])  # float32 steps by half a metre here


@dataclass(frozen=True)
class House:
    x: float
    y: float
    length: float
    width: float
    height: float
    yaw_deg: float
    colour: tuple


HOUSES = (
    House(20, 20, 16, 9, 7, 30, (200, 40, 40)),
    House(58, 22, 12, 8, 10, 110, (40, 70, 200)),
    House(40, 55, 22, 10, 8, 0, (230, 210, 40)),
)


def ground_m(x, y, slope):
    return slope * x + 0.8 * np.sin(y / 15)


def survey(slope=0.0, density=5):
    """As from the air, so without walls: positions, ASPRS classes, house numbers and colours."""
    rng = np.random.default_rng(0)
    xy = rng.uniform(0, (80, 72), (80 * 72 * density, 2))
    points = np.column_stack([xy, ground_m(*xy.T, slope) + rng.normal(0, 0.02, len(xy))])
    classes, numbers = np.full(len(xy), 2), np.zeros(len(xy), int)
    colours = rng.integers(100, 130, (len(xy), 3))
    for number, house in enumerate(HOUSES, 1):
        along, across, _ = ((points - (house.x, house.y, 0)) @ turn_about_z(-house.yaw_deg)).T
        under = (abs(along) < house.length / 2) & (abs(across) < house.width / 2)
        points[under, 2] = ground_m(house.x, house.y, slope) + house.height - 0.4 * abs(across[under])
        classes[under], numbers[under], colours[under] = 6, number, house.colour
    in_crown = (np.hypot(*(xy - (70, 60)).T) < 4) & (rng.random(len(xy)) < 0.7)
    points[in_crown, 2] += rng.uniform(4, 11, in_crown.sum())
    classes[in_crown], colours[in_crown] = 5, (50, 120, 50)
    return points, classes, numbers, colours


def write_las(path, points, classes=None, colours=None, crs=None, scale=0.001, records=()):
    header = laspy.LasHeader(point_format=3, version="1.2")
    header.offsets, header.scales = points.min(0), [scale] * 3
    if crs:
        header.add_crs(pyproj.CRS(crs))
    header.vlrs.extend(records)
    las = laspy.LasData(header)
    las.x, las.y, las.z = points.T
    if classes is not None:
        las.classification = classes
    if colours is not None:
        las.red, las.green, las.blue = colours.T
    las.write(path)
    return path


def table(points, **columns):
    columns = dict(zip("xyz", points.T, strict=True)) | columns
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


def _as_text(rows):
    return "".join(" ".join(map(repr, row)) + "\n" for row in rows.tolist()).encode()


def write_pcd(path, rows, encoding="ascii"):
    kinds = [rows.dtype[name] for name in rows.dtype.names]
    header = (
        f"# .PCD v0.7\nVERSION 0.7\nFIELDS {' '.join(rows.dtype.names)}\n"
        f"SIZE {' '.join(str(kind.itemsize) for kind in kinds)}\nTYPE {' '.join(kind.kind.upper() for kind in kinds)}\n"
        f"COUNT {'1 ' * len(kinds)}\nWIDTH {len(rows)}\nHEIGHT 1\nPOINTS {len(rows)}\nDATA {encoding}\n"
    )
    body = _as_text(rows) if encoding == "ascii" else rows.tobytes()
    if encoding == "binary_compressed":  # column by column, as runs of literals
        plain = b"".join(rows[name].tobytes() for name in rows.dtype.names)
        runs = (plain[start : start + 32] for start in range(0, len(plain), 32))
        packed = b"".join(bytes([len(run) - 1]) + run for run in runs)
        body = np.array([len(packed), len(plain)], "<u4").tobytes() + packed
    path.write_bytes(header.encode() + body)
    return path


def write_ply(path, rows, encoding="binary_little_endian"):
    columns = "".join(f"property {rows.dtype[name].name} {name}\n" for name in rows.dtype.names)
    header = f"ply\nformat {encoding} 1.0\nelement vertex {len(rows)}\n{columns}end_header\n"
    ordered = rows.astype(rows.dtype.newbyteorder(">" if "big" in encoding else "<"))
    path.write_bytes(header.encode() + (_as_text(rows) if encoding == "ascii" else ordered.tobytes()))
    return path


def prism(vertices, outline, height, holes=(), foot=0):
    """The surfaces of an upright solid. Its corners join `vertices`."""
    floor, roof, walls = [], [], []
    for ring in (outline, *holes):
        first, count = len(vertices), len(ring)
        vertices += [[x, y, z] for z in (foot, foot + height) for x, y in ring]
        floor.append([first + n for n in range(count)][::-1])
        roof.append([first + count + n for n in range(count)])
        walls += [
            [[first + n, first + (n + 1) % count, first + count + (n + 1) % count, first + count + n]]
            for n in range(count)
        ]
    return [floor, roof, *walls]


def outline_of(house):
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (house.length / 2, house.width / 2, 0)
    return (corners @ turn_about_z(house.yaw_deg) + (house.x, house.y, 0))[:, :2].tolist()


def solid(surfaces, lod="1"):
    return {"type": "Solid", "lod": lod, "boundaries": [surfaces]}


def city(objects, vertices, **more):
    whole = np.rint(np.array(vertices, float) * 1000).astype(int).tolist()
    transform = {"scale": [0.001] * 3, "translate": FAR.tolist()}
    return {
        "type": "CityJSON",
        "version": "2.0",
        "transform": transform,
        "CityObjects": objects,
        "vertices": whole,
    } | more


def write_city(path):
    vertices = []
    objects = {
        f"NL.house.{number}": {
            "type": "Building",
            "geometry": [solid(prism(vertices, outline_of(house), house.height))],
        }
        for number, house in enumerate(HOUSES, 1)
    }
    path.write_text(json.dumps(city(objects, vertices)))
    return path


def read(path, **options):
    return read_place(Source(path, **options), place_name(path))


def assert_is_the_hamlet(scene, origin=(0, 0, 0), slope=None, within_m=0.7):
    """`slope` is None where the houses stand on level ground."""
    assert len(scene.things) == len(HOUSES)
    for house in HOUSES:
        thing = min(scene.things, key=lambda t: np.hypot(*(np.subtract(t.box.center, origin)[:2] - (house.x, house.y))))
        x, y, z = np.subtract(thing.box.center, origin)
        foot = 0 if slope is None else ground_m(house.x, house.y, slope)
        found = (x, y, *sorted(thing.box.size[:2]), z + thing.box.size[2] / 2 - foot)
        np.testing.assert_allclose(found, (house.x, house.y, house.width, house.length, house.height), atol=within_m)
        assert abs((thing.facing_deg - house.yaw_deg + 45) % 90 - 45) < 4


def nodes_of(path, pictures=None):
    """The top nodes of a mesh file, in its own axes."""
    return load_tree(path, path.suffix[1:], "z", pictures or TextureSet()).children


def mesh_in(path, pictures=None):
    return Mesh.joined([mesh for node in nodes_of(path, pictures) for mesh in node.all_meshes()])
