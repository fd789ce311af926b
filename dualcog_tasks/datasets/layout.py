"""Find manifests and media in a list of file names, in any of the known layouts of the release."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePosixPath

from dualcog_tasks.datasets.release import split_path
from dualcog_tasks.errors import InputError

logger = logging.getLogger(__name__)

_BENCHMARK = "UAV-DualCog-V1"
_OLD_FOLDERS = {"qa": "image_tasks", "stage3_tasks": "video_tasks"}
_MANIFEST_FOLDERS = {"manifests": "image", "datasets": "video"}
_IMAGE_SUFFIX = re.compile(r"\.(jpe?g|png)$", re.IGNORECASE)
_MEDIUM_WORDS = {
    "image": {"image", "images", "qa", "scene data", "landmarks raw", "rgb views"},
    "video": {"video", "videos", "stage3", "missions"},
    "neither": {"pcd", "landmarks review", "experiments"},
}


def _segments(path: str) -> list[str]:
    """Split a path into its parts, so that old and new folder names and all image suffixes compare equal."""
    return [_OLD_FOLDERS.get(segment, segment) for segment in split_path(_IMAGE_SUFFIX.sub(".image", path))]


def _scene_at(segments: Sequence[str]) -> int | None:
    """Return the index of the scene's folder among a path's parts, or None."""
    folders = [index for index, segment in enumerate(segments[:-1]) if segment.startswith("airsim_")]
    return folders[-1] if folders else None


def _benchmark(name: str) -> str:
    """Return the name of the folder above a file's scene, or "". It tells the benchmark from a training set."""
    segments = split_path(name)
    scene = _scene_at(segments)
    return segments[scene - 1] if scene and segments[scene - 2 : scene - 1] == ["task_pipeline_data"] else ""


def may_hold(archive: str, media: Collection[str]) -> bool:
    """Whether an archive may hold files of these media ("image", "video"), to judge by its name."""
    words = f" {' '.join(re.findall('[a-z0-9]+', archive.lower()))} "
    named = {medium for medium, hints in _MEDIUM_WORDS.items() if any(f" {hint} " in words for hint in hints)}
    return not named or not named.isdisjoint(media)


def find_manifests(names: Iterable[str], media: Collection[str]) -> list[str]:
    """Return the current manifest of each scene, for each of `media`."""
    by_folder: dict[str, list[str]] = defaultdict(list)
    strays = []
    for name in names:
        path = PurePosixPath(name)
        if path.suffix != ".json" or path.name.startswith(".") or {"experiments", "render_requests"} & {*path.parts}:
            continue
        if path.parent.name in _MANIFEST_FOLDERS:
            by_folder[str(path.parent)].append(name)
        elif "manifest" in path.name:
            strays.append(name)
    if not by_folder:
        return [name for name in strays if name.endswith("latest_manifest.json")] or strays
    wanted = [found for folder, found in by_folder.items() if _MANIFEST_FOLDERS[folder.split("/")[-1]] in media]
    return _of_one_benchmark([name for found in wanted for name in _current(found)])


def _current(manifests: list[str]) -> list[str]:
    """Return the latest of the manifests in one folder."""
    if latest := [name for name in manifests if name.endswith("latest_manifest.json")]:
        return latest
    # File times do not survive a download, so go by the date in the name.
    newest = max(manifests, key=lambda name: (re.findall(r"\d{8}_\d{6}", PurePosixPath(name).name), name))
    if len(manifests) > 1:
        logger.warning("No latest_manifest.json beside %s; using that file, the newest by name.", newest)
    return [newest]


def _of_one_benchmark(manifests: list[str]) -> list[str]:
    """Keep the manifests of the official benchmark if they belong to several. Refuse if it is not among them."""
    benchmarks = sorted({_benchmark(name) for name in manifests} - {""})
    if len(benchmarks) < 2:
        return manifests
    if _BENCHMARK not in benchmarks:
        raise InputError(f"holds several benchmarks ({', '.join(benchmarks)}); give the folder of one of them")
    logger.warning("Found the benchmarks %s; using %s alone.", ", ".join(benchmarks), _BENCHMARK)
    return [name for name in manifests if _benchmark(name) == _BENCHMARK]


def warn_of_lost_manifests(names: Iterable[str], manifests: Collection[str], media: Collection[str]) -> None:
    """Warn of each scene that has files but no manifest, as its items would be left out unnoticed."""

    def task_folder(name: str) -> tuple[str, ...]:
        segments = _segments(name)
        scene = _scene_at(segments)
        return () if scene is None else (_benchmark(name), *segments[scene : scene + 2])

    covered = set(map(task_folder, manifests))
    benchmarks, wanted = {folder[0] for folder in covered if folder}, {f"{medium}_tasks" for medium in media}
    for folder in sorted(set(map(task_folder, names)) - covered):
        if folder and folder[0] in benchmarks and folder[2] in wanted:
            logger.warning("%s has files but no manifest, so its items are left out.", "/".join(folder[1:]))


class MediaIndex:
    """Finds the file that a manifest's path means, by the part of the path from the scene's folder on."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_file: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        for name in names:
            segments = _segments(name)
            for ending in {"/".join(segments[-depth:]) for depth in (1, 2, 3)}:
                self._by_file[ending].append((segments, name))

    def find(self, stored: str, manifest: str) -> str | None:
        """Return the name of the file that `stored` means, or None. Of several, the nearest to `manifest` wins."""
        segments = _segments(stored)
        tail = segments[_scene_at(segments) :]
        benchmarks = {"", _benchmark(manifest), _benchmark(stored)}
        matches = [
            name
            for candidate, name in self._by_file.get("/".join(tail[-3:]), [])
            if candidate[-len(tail) :] == tail and (_benchmark(name) in benchmarks or benchmarks == {""})
        ]
        suffix = PurePosixPath(stored).suffix
        return max(matches, key=lambda name: (_shared_depth(name, manifest), name.endswith(suffix)), default=None)


def _shared_depth(a: str, b: str) -> int:
    """Return how many folders two paths share before they differ."""
    differing = (depth for depth, (x, y) in enumerate(zip(a.split("/"), b.split("/"), strict=False)) if x != y)
    return next(differing, 0)
