"""CityJSON 1.0 to 2.0, as one document or as a sequence of lines."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import mapbox_earcut
import numpy as np
import pyproj

from dualcog_sim.geometry import Array, OrientedBox, area_vectors, tightest_yaw_deg
from dualcog_sim.places import paint
from dualcog_sim.places.contents import Contents, Piece
from dualcog_sim.places.meshes.grounding import Cropper
from dualcog_sim.places.source import Source, reporting_damage
from dualcog_sim.scene import Mesh, Surface
from dualcog_sim.worlds.shapes import Paint

Json = dict[str, Any]

_KINDS = {
    "Building": ("building", "building"),
    "Bridge": ("bridge", "transport_infrastructure"),
    "CityFurniture": ("piece of street furniture", "public_facility"),
    "OtherConstruction": ("structure", "industrial_infrastructure"),
    "GenericCityObject": ("object", "other"),
}
_ASPHALT = Paint((112, 112, 114), Surface.GRAIN)
_COVERS = {
    **dict.fromkeys(("Road", "Railway", "TransportSquare"), _ASPHALT),
    **dict.fromkeys(("WaterBody", "Waterway"), paint.WATER),
    **dict.fromkeys(("PlantCover", "TINRelief"), paint.GRASS),
    "SolitaryVegetationObject": Paint((84, 128, 66), Surface.LEAVES),
    "LandUse": Paint((164, 160, 144), Surface.PAVING),
}
_INDOORS = ("BuildingRoom", "BuildingFurniture", "BuildingStorey", "BuildingUnit")
_DEPTHS = {"MultiSurface": 0, "CompositeSurface": 0, "Solid": 1, "MultiSolid": 2, "CompositeSolid": 2}


def city_contents(source: Source) -> Contents:
    """Read a CityJSON file: buildings and other structures become objects, and the rest becomes scenery."""
    head, *features = _documents(source)
    with reporting_damage(source.path, "CityJSON"):
        known_m = _unit_m(head, source)
        objects = [found for document in (head, *features) for found in _objects(head, document, source)]
    cropper = Cropper(source, [triangles for _, _, triangles in objects], source.unit_m or known_m or 1)
    pieces, covers = [], []
    for name, form, corners in objects:
        kind = next((kind for start, kind in _KINDS.items() if form.startswith(start)), None)
        if not (kept := cropper.kept(corners, whole=bool(kind))).any():
            continue
        triangles = cropper.local(corners[kept])
        if kind and not (form == "GenericCityObject" and _is_fence(triangles)):
            pieces.append(Piece(name, *kind, paint.muted(triangles, name, windows=kind[1] == "building")))
        else:
            covers.append(paint.patterned(triangles, _COVERS.get(form, paint.STONE)))
    scenery = Mesh.joined([*covers, cropper.ground(pieces, covers)])
    has_appearance = any(document.get("appearance") for document in (head, *features))
    notes = [
        source.scale_note(known_m),
        "Its own textures and materials are not used." * has_appearance,
        "The land beyond the data is invented." if covers else "All of the ground is invented.",
    ]
    return Contents(cropper.origin, pieces, scenery, False, notes, if_empty="It needs objects such as Building.")


def _is_fence(triangles: Array) -> bool:
    """Whether the object is a fence or wall: long, with almost no footprint."""
    corners = triangles.reshape(-1, 3)
    length_m, width_m, _ = OrientedBox.around(corners, tightest_yaw_deg(corners)).size
    covered_m2 = np.abs(area_vectors(triangles)[:, 2]).sum()
    return bool(covered_m2 < max(0.4 * width_m, 1) * length_m)


def _documents(source: Source) -> list[Json]:
    """Parse the file's JSON documents: the CityJSON object, and then any features that follow it."""
    with reporting_damage(source.path, "CityJSON"):
        content = source.path.read_bytes()
        text = content.decode(json.detect_encoding(content))
    documents, at, decoder = [], 0, json.JSONDecoder()
    try:
        while at < len(text):
            if text[at] in " \t\r\n\x1e":
                at += 1
            else:
                document, at = decoder.raw_decode(text, at)
                documents.append(document)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise source.error(f"{place}: truncated or damaged JSON ({error.msg}); copy or export it again") from error
    except RecursionError as error:
        raise source.error("its JSON is nested too deeply to be CityJSON") from error
    if not (documents and isinstance(documents[0], dict) and documents[0].get("type") == "CityJSON"):
        raise source.error('is JSON, but does not begin with an object of "type": "CityJSON"; convert it to that')
    return documents


def _unit_m(head: Json, source: Source) -> float | None:
    """Metres per unit of the file's coordinate system, or None if it is unknown.

    Refuse one that is not a flat map's.
    """
    try:
        crs = pyproj.CRS(head.get("metadata", {}).get("referenceSystem", ""))
    except pyproj.exceptions.CRSError:
        return None
    if crs.is_geographic or crs.is_geocentric:
        raise source.error(f"its coordinates ({crs.name}) are not those of a flat map; use `cjio IN crs_reproject ...`")
    return float(crs.axis_info[0].unit_conversion_factor)


def _objects(head: Json, document: Json, source: Source) -> Iterator[tuple[str, str, Array]]:
    """The id, type and triangles of each object, its parts included."""
    with reporting_damage(source.path, '"vertices" or "transform"'):
        transform = head.get("transform", {"scale": 1, "translate": 0})
        scale, shift = (np.array(transform[name], float) for name in ("scale", "translate"))
        if not np.isfinite(vertices := np.array(document["vertices"], float).reshape(-1, 3) * scale + shift).all():
            raise ValueError("a value is not a finite number")
    objects, wholes = document["CityObjects"], defaultdict(list)
    for name, item in objects.items():
        with reporting_damage(source.path, f"city object {name!r}"):
            drawn = [shape for shape in item.get("geometry", ()) if shape["type"] in (*_DEPTHS, "GeometryInstance")]
            if drawn and item["type"] not in _INDOORS:
                finest = max(drawn, key=lambda shape: float(shape.get("lod", 1)))
                wholes[_whole_of(name, objects)].append((finest.get("lod", 1), _triangles(finest, vertices, head)))
    for name, parts in wholes.items():
        # A 3DBAG building has its footprint, of level 0, beside the parts that model it.
        solid = [triangles for lod, triangles in parts if float(lod) >= 1] or [triangles for _, triangles in parts]
        yield name, objects[name]["type"], np.concatenate(solid)


def _whole_of(name: str, objects: Json) -> str:
    """The id of the outermost object that this one is a part of. A group does not count as an object."""
    seen = {name}
    while parents := [p for p in objects[name].get("parents", ()) if p in objects and p not in seen]:
        if objects[parents[0]]["type"] == "CityObjectGroup":
            break
        seen.add(name := parents[0])
    return name


def _triangles(shape: Json, vertices: Array, head: Json) -> Array:
    """The triangles of one CityJSON geometry, which may be an instance of a template."""
    if shape["type"] == "GeometryInstance":
        templates, matrix = head["geometry-templates"], np.reshape(shape["transformationMatrix"], (4, 4))
        moved = np.array(templates["vertices-templates"], float) @ matrix[:3, :3].T + matrix[:3, 3]
        return _triangles(templates["templates"][shape["template"]], moved + vertices[shape["boundaries"][0]], {})
    surfaces = shape["boundaries"]
    for _ in range(_DEPTHS[shape["type"]]):
        surfaces = [surface for shell in surfaces for surface in shell]
    corners = np.array([corner for rings in surfaces if rings for corner in _triangulated(rings, vertices)], np.int64)
    if (corners < 0).any():
        raise IndexError("a vertex number is negative")
    return np.asarray(vertices[corners].reshape(-1, 3, 3))


def _triangulated(rings: list[list[int]], vertices: Array) -> list[int]:
    """Triangulate a polygon with holes, and return three vertex numbers for each triangle."""
    if len(rings) == 1 and len(rings[0]) <= 3:
        return rings[0] if len(rings[0]) == 3 else []
    numbers = np.concatenate(rings).astype(np.int64)
    points = vertices[numbers] - vertices[numbers[0]]
    outer = points[: len(rings[0])]
    normal = np.cross(outer[:-1], outer[1:]).sum(0)
    flat = np.delete(points, np.abs(normal).argmax(), 1)
    ends = np.cumsum([len(ring) for ring in rings], dtype=np.uint32)
    corners: list[int] = numbers[mapbox_earcut.triangulate_float64(flat, ends)].tolist()
    return corners
