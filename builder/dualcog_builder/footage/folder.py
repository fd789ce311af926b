"""Find the photos, videos and poses in a footage folder. This module is light enough for the command line."""

import os
from collections.abc import Iterator
from pathlib import Path

from dualcog_tasks.errors import InputError

MAX_PHOTOS = 5000
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp")
VIDEO_SUFFIXES = (".mp4", ".mov")
LOG_SUFFIXES = (".srt", ".csv", ".ulg", ".bin", ".log")
_UNREAD_SUFFIXES = (".dng", ".heic", ".heif", ".cr2", ".cr3", ".nef", ".arw")
_TILE_SUFFIXES = (".las", ".laz", ".ply", ".pcd")
_SCENE_SUFFIXES = (*_TILE_SUFFIXES, ".obj", ".gltf", ".glb")
_MODEL_FILES = ("cameras", "images", "points3d")


def is_footage(path: Path) -> bool:
    """Whether a SCENE is footage: a video, or a folder with `images/`, a video, poses or loose photos."""
    if not path.is_dir():
        return path.suffix.lower() in VIDEO_SUFFIXES
    entries = _entries(path)
    if model_folders(path) or child(path, "transforms.json").is_file():
        return True
    suffixes = [entry.suffix.lower() for entry in entries]
    if child(path, "images").is_dir():  # without poses, photos are of no use to the tiles beside them
        return not any(suffix in _TILE_SUFFIXES for suffix in suffixes)
    if "meta.json" in (entry.name.lower() for entry in entries) and ".webp" in suffixes:  # an unbundled SOG
        return False
    photos = sum(suffix in PHOTO_SUFFIXES + _UNREAD_SUFFIXES for suffix in suffixes)
    scenes = sum(suffix in _SCENE_SUFFIXES for suffix in suffixes)
    # Tiles often come with a preview each, and a mesh with its textures.
    return any(suffix in VIDEO_SUFFIXES for suffix in suffixes) or photos > (2 * scenes + 2 if scenes else 0)


def child(folder: Path, name: str) -> Path:
    """The entry of this lower-case name in any letter case. It may not exist."""
    exact = folder / name
    return exact if exact.exists() else next((one for one in _entries(folder) if one.name.lower() == name), exact)


def video_of(footage: Path) -> Path | None:
    """The footage's video: the file itself, or the one in its folder."""
    return _only(footage, VIDEO_SUFFIXES, "videos; name each as a SCENE") if footage.is_dir() else footage


def log_of(video: Path) -> Path | None:
    """The flight log beside a video: the one of its name, or else the only one."""
    logs = [path for path in _entries(video.parent) if path.suffix.lower() in LOG_SUFFIXES]
    logs = [path for path in logs if path.stem.lower() not in ("poses", "rigs", "frames", *_MODEL_FILES)]
    if own := [path for path in logs if path.stem.lower() == video.stem.lower()]:
        return min(own, key=lambda path: LOG_SUFFIXES.index(path.suffix.lower()))
    is_alone = sum(path.suffix.lower() in VIDEO_SUFFIXES for path in _entries(video.parent)) == 1
    return logs[0] if len(logs) == 1 and is_alone else None


def geometry_in(folder: Path) -> Path | None:
    """The cloud, mesh or splat in a footage folder. The sparse cloud that comes with poses is none."""
    suffixes = (*_SCENE_SUFFIXES, ".sog", ".spz", ".splat")
    return _only(folder, suffixes, "clouds, meshes or splats; leave one in it", ("sparse_pc", "points3d"))


def _only(folder: Path, suffixes: tuple[str, ...], problem: str, but: tuple[str, ...] = ()) -> Path | None:
    found = [path for path in _entries(folder) if path.suffix.lower() in suffixes and path.stem.lower() not in but]
    if len(found) > 1:
        raise InputError(f"{folder}: holds {len(found)} {problem} ({', '.join(path.name for path in found[:3])})")
    return found[0] if found else None


def photo_paths(folder: Path) -> dict[str, Path]:
    """The photos under `images/`, or else loose in the folder, by name. Raises `InputError` for none or too many."""
    root = images if (images := child(folder, "images")).is_dir() else folder
    found, unread = dict[str, Path](), set[str]()
    for path in _walk(root) if root is images else _entries(root):
        if path.suffix.lower() in PHOTO_SUFFIXES:
            found[path.relative_to(root).as_posix()] = path
        elif path.suffix.lower() in _UNREAD_SUFFIXES:
            unread.add(path.suffix.lower())
        if len(found) > MAX_PHOTOS:
            raise InputError(f"{root}: is over the limit of {MAX_PHOTOS:,} photos; make a folder for each place")
    if not found:
        advice = f"convert its {', '.join(sorted(unread))} files to JPEG" if unread else "put them in its images/"
        raise InputError(f"{folder}: holds no photos ({', '.join(PHOTO_SUFFIXES)}); {advice}")
    return found


def model_folders(folder: Path) -> list[Path]:
    """The folders that hold any file of a COLMAP model: `sparse/`, those in it, or else the folder itself."""
    for sparse in (child(folder, "sparse"), child(child(folder, "colmap"), "sparse")):
        if found := [one for one in (sparse, *_entries(sparse)) if model_files(one)]:
            return found
    return [folder] if "cameras" in {path.stem.lower() for path in model_files(folder)} else []


def model_files(folder: Path) -> list[Path]:
    """The files of cameras, images and points that a folder holds."""
    files = (path for path in _entries(folder) if path.suffix.lower() in (".bin", ".txt"))
    return [path for path in files if path.stem.lower() in _MODEL_FILES]


def _entries(folder: Path) -> list[Path]:
    """What a folder holds, in order, without hidden files such as the `._` twins that macOS writes."""
    try:
        names = sorted(os.listdir(folder)) if folder.is_dir() else []  # noqa: PTH208
    except OSError as error:
        raise InputError(f"{folder}: cannot be read ({error.strerror})") from error
    return [folder / name for name in names if not name.startswith((".", "__MACOSX", "@eaDir"))]


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) not in above:  # a link may lead back up
        for path in _entries(folder):
            yield from _walk(path, (*above, real)) if path.is_dir() else [path]
