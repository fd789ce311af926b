"""CityJSON 1.0 to 2.0, as one document or as a sequence of lines."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyproj

from dualcog_sim.geometry import Array, OrientedBox, area_vectors, bounds_of, tightest_yaw_deg
from dualcog_sim.places import paint
from dualcog_sim.places.contents import Contents, Piece
from dualcog_sim.places.meshes.grounding import Cropper
from dualcog_sim.places.meshes.polygons import ear_clipped
from dualcog_sim.places.projections import MapUnits, map_units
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
_INDOORS = (
    *("BuildingRoom", "BuildingFurniture", "BuildingStorey", "BuildingUnit"),
    *("BridgeRoom", "BridgeFurniture", "TunnelHollowSpace", "TunnelFurniture"),
)
_NO_SURFACE = ("MultiPoint", "MultiLineString")
_DEPTHS = {"MultiSurface": 0, "CompositeSurface": 0, "Solid": 1, "MultiSolid": 2, "CompositeSolid": 2}


class _Model(NamedTuple):
    """One city object's own surfaces, at its finest level of detail."""

    name: str
    lod: float
    triangles: Array


def city_contents(source: Source) -> Contents:
    """Read a CityJSON file: buildings and other structures become objects, and the rest becomes scenery."""
    documents = _documents(source)
    objects, head = list[tuple[str, str, Array]](), documents[0]
    with reporting_damage(source.path, "CityJSON"):
        for document in documents:
            head = document if document["type"] == "CityJSON" else head  # sequences may be joined end to end
            objects += _objects(head, document, source)
        surfaces = [triangles for _, _, triangles in objects]
        known = None if source.unit_m or not surfaces else _units(documents, bounds_of(surfaces), source)
    cropper = Cropper(source, surfaces, *known or (source.unit_m or 1,))
    pieces, covers = [], []
    for name, form, corners in objects:
        kind = next((kind for start, kind in _KINDS.items() if form.startswith(start)), None)
        if not (kept := cropper.kept(corners, whole=bool(kind))).any():
            continue
        triangles = cropper.local(corners[kept])
        if kind and not (form == "GenericCityObject" and _is_fence(triangles)):
            pieces.append(Piece(name, *kind, (paint.muted(triangles, name, windows=kind[1] == "building"),)))
        else:
            covers.append(paint.patterned(triangles, _COVERS.get(form, paint.STONE)))
    scenery = Mesh.joined([*covers, cropper.ground(pieces, covers)])
    has_appearance = any(document.get("appearance") for document in documents)
    notes = [
        source.scale_note(*known or ()),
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
    documents, at, decoder = [], 0, json.JSONDecoder(object_pairs_hook=lambda pairs: _without_repeats(pairs, source))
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
    if not (version := str(documents[0].get("version", 1))).startswith(("1", "2")):
        raise source.error(f"is CityJSON {version}, and dualcog reads 1.0 to 2.0; convert it to one of those")
    return documents


def _without_repeats(pairs: list[tuple[str, Any]], source: Source) -> Json:
    """Make a JSON object. Refuse one that has a key twice, which would lose the first of two buildings."""
    if len(found := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise source.error(f"has the id or key {key!r} twice in one JSON object; rename or remove one")
    return found


def _units(documents: list[Json], box: Array, source: Source) -> MapUnits | None:
    """The units of the file's reference system, or None if it names none. `box` is the bounds of its surfaces."""
    names = {(document.get("metadata") or {}).get("referenceSystem") or "" for document in documents} - {""}
    if len(names) > 1:
        raise source.error(f"joins reference systems {' and '.join(sorted(names))}; make each its own SCENE")
    if not names:
        return None
    try:
        crs = pyproj.CRS(name := names.pop())
    except pyproj.exceptions.CRSError as error:
        raise source.error(f"its reference system {name!r} is not a known one; pass --units") from error
    area = np.reshape(source.crop, (2, 2)).clip(*box[:, :2]) if source.crop else box[:, :2]
    return map_units(source.path, crs, tuple(area.mean(0)), remedy="cjio IN crs_reproject EPSG save OUT")


def _objects(head: Json, document: Json, source: Source) -> Iterator[tuple[str, str, Array]]:
    """The id, type and triangles of each object, its parts included."""
    with reporting_damage(source.path, '"vertices" or "transform"'):
        transform = document.get("transform") or head.get("transform", {"scale": 1, "translate": 0})
        scale, shift = (np.array(transform[name], float) for name in ("scale", "translate"))
        vertices = np.array(document["vertices"], float).reshape(len(document["vertices"]), 3) * scale + shift
        if not np.isfinite(vertices).all():
            raise ValueError("a value is not a finite number")
    objects, wholes = document["CityObjects"], defaultdict(list)
    parents = _parents(objects)
    for name, item in objects.items():
        with reporting_damage(source.path, f"city object {name!r}"):
            if item["type"] not in _INDOORS and (model := _finest(name, item.get("geometry") or [], vertices, head)):
                wholes[_whole_of(name, parents)].append(model)
    for name, models in wholes.items():
        parts = [model for model in models if model.name != name and objects[model.name]["type"].endswith("Part")]
        models = [model for model in models if not (model.name == name and _is_replaced(model, parts))]
        # A 3DBAG building has its footprint, of level 0, beside the parts that model it.
        solid = [model for model in models if model.lod >= 1] or models
        yield name, objects[name]["type"], np.concatenate([model.triangles for model in solid])


def _finest(name: str, shapes: list[Json], vertices: Array, head: Json) -> _Model | None:
    """Join an object's geometries of the finest level of detail that has any surface."""
    levels = defaultdict(list)
    for shape in shapes:
        is_instance = shape["type"] == "GeometryInstance"
        drawn = head["geometry-templates"]["templates"][shape["template"]] if is_instance else shape
        if drawn["type"] not in _NO_SURFACE:
            levels[float(drawn.get("lod", 1))].append(shape)
    for lod in sorted(levels, reverse=True):
        if len(triangles := np.concatenate([_triangles(shape, vertices, head) for shape in levels[lod]])):
            return _Model(name, lod, triangles)
    return None


def _is_replaced(whole: _Model, parts: list[_Model]) -> bool:
    """Whether parts of a finer level of detail cover the same ground as their parent's own geometry."""
    if not (finer := [part.triangles for part in parts if int(part.lod) > int(whole.lod)]):
        return False
    own, theirs = bounds_of([whole.triangles])[:, :2], bounds_of(finer)[:, :2]
    return bool(np.ptp(theirs.clip(*own), axis=0).prod() > 0.9 * np.ptp(own, axis=0).prod())


def _parents(objects: Json) -> dict[str, str]:
    """Map each part's id to its parent's, whichever of the two names the other. A group is no parent."""
    links = [(name, parent) for name, item in objects.items() for parent in item.get("parents") or ()]
    links += [(child, name) for name, item in objects.items() for child in item.get("children") or ()]
    return {part: name for part, name in links[::-1] if name in objects and objects[name]["type"] != "CityObjectGroup"}


def _whole_of(name: str, parents: dict[str, str]) -> str:
    """The id of the outermost object that this one is a part of."""
    seen = {name}
    while parents.get(name, name) not in seen:
        seen.add(name := parents[name])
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
    corners: list[int] = numbers[ear_clipped(vertices[numbers], [len(ring) for ring in rings])].ravel().tolist()
    return corners
