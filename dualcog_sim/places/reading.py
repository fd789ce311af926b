"""Tell a scene's format by its content, and read it."""

import re
from pathlib import Path

from dualcog_sim.errors import SceneError
from dualcog_sim.places.assembly import assemble_scene
from dualcog_sim.places.clouds.las import read_las
from dualcog_sim.places.clouds.scenery import cloud_contents
from dualcog_sim.places.clouds.tables import ply_has_faces, read_tables
from dualcog_sim.places.contents import Contents
from dualcog_sim.places.named import with_named
from dualcog_sim.places.source import MAX_MESH_BYTES, Source
from dualcog_sim.places.splats.objects import splat_contents
from dualcog_sim.places.splats.reading import splat_form
from dualcog_sim.scene import Scene

_FORMATS = "LAS or LAZ, PLY, PCD, CityJSON, glTF or GLB, OBJ, and splats as PLY, SOG, SPZ or .splat"
_TILES = (".las", ".laz", ".ply", ".pcd")


def read_place(source: Source, name: str, *, needs_landmarks: bool = True) -> Scene:
    """Read a point cloud, mesh, splat or city model as a scene, or raise `SceneError` saying what to try.

    The scene keeps the map's coordinates, in metres with z up. If the source names landmarks, they are its things, in
    their order and numbered from 1. A scene without any is an error only if it `needs_landmarks`.
    """
    contents = _contents(source)
    if source.landmarks:
        contents = with_named(contents, source)
    return assemble_scene(contents, source, name, needs_landmarks=needs_landmarks)


def _contents(source: Source) -> Contents:
    if source.path.exists() and splat_form(source.path):
        return splat_contents(source)
    files = _files(source)
    forms = {_form_of(file) for file in files}
    if forms == {"las"}:
        return cloud_contents(read_las(source, files), source)
    if forms in ({"ply"}, {"pcd"}):
        return cloud_contents(read_tables(source, files), source)
    if source.path.is_dir():
        raise source.error("a folder must hold point-cloud tiles of one format; name each other file as its own SCENE")
    if source.thin > 1 or source.simulated:
        raise source.error("--thin and --simulator are for point clouds, and this is a mesh")
    if (size := source.path.stat().st_size) > MAX_MESH_BYTES:
        raise source.error(
            f"{size / 1e6:,.0f} MB is over the limit of {MAX_MESH_BYTES / 1e6:.0f} MB for a mesh or a city model; "
            "export a part of it (for CityJSON: cjio IN subset --bbox ... save OUT)"
        )
    # Imported here, because trimesh takes longer to load than a small cloud does.
    from dualcog_sim.places.meshes.cityjson import city_contents
    from dualcog_sim.places.meshes.objects import mesh_contents

    (form,) = forms
    return city_contents(source) if form == "cityjson" else mesh_contents(source, form.removesuffix(" mesh"))


def _files(source: Source) -> list[Path]:
    """The source's one file, or the point-cloud tiles in its folder."""
    if not source.path.exists():
        raise source.error("no such file or folder")
    if not source.path.is_dir():
        return [source.path]
    inside = sorted(path for path in source.path.iterdir() if not path.name.startswith("."))
    if any(map(splat_form, inside)):
        raise source.error("holds splats; name each as its own SCENE, or place them in towns with --assets")
    if not (tiles := [path for path in inside if path.suffix.lower() in _TILES]):
        raise source.error(f"holds no {', '.join(_TILES)} tiles; name a file as SCENE, or give models with --assets")
    # The official pcd_map folder holds one cloud under several names.
    return [path for path in tiles if path.name.endswith(".semantic_lidar.pcd")] or tiles


def _form_of(path: Path) -> str:
    """Name a file's format from its first bytes or, failing that, from its suffix."""
    with path.open("rb") as file:
        start = file.read(4096).removeprefix(b"\xef\xbb\xbf")
    suffix = path.suffix.lower()
    if not start.strip():
        raise SceneError(f"{path}: the file is empty; copy or export it again")
    if start.startswith(b"version https://git-lfs"):
        raise SceneError(f"{path}: this is a Git LFS pointer; fetch the file itself with `git lfs pull`")
    if start.startswith(b"LASF"):
        return "las"
    if start.startswith(b"glTF"):
        return "glb"
    if start.startswith(b"ply"):
        return "ply mesh" if ply_has_faces(path) else "ply"
    if re.search(rb"^FIELDS\s", start, re.MULTILINE):
        return "pcd"
    if suffix in (".gltf", ".obj"):
        return suffix[1:]
    if suffix in (".json", ".jsonl", ".cityjson") or b"CityJSON" in start:
        return "cityjson"
    if suffix in (*_TILES, ".glb"):
        raise SceneError(f"{path}: does not begin as a {suffix} file does; copy or export it again")
    raise SceneError(f"{path}: unknown format. dualcog reads {_FORMATS}; unpack or convert it to one of them")
