"""Solve the poses of photos with COLMAP, and check the solution. Solutions are kept in the cache."""

import math
import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from dualcog_builder.footage.colmap_models import read_model
from dualcog_builder.footage.pictures import Picture
from dualcog_builder.footage.poses import PoseFile
from dualcog_sim.footage.colmap import colmap
from dualcog_sim.footage.views import stored_pixels
from dualcog_tasks._io.files import cache_dir, cache_key, scratch_folder
from dualcog_tasks._io.progress import progress
from dualcog_tasks.errors import InputError

_FORMAT = 1
_SIDE_PX, _FEATURES = 1600, 4096
_SMALL_PX = 1000  # a smaller picture is enlarged to find its features
_USUAL_FOCAL = 0.75  # of a drone's camera, in widths of its picture
_ALL_PAIRS_UP_TO = 60  # photos
_STEPS = (1, 2, 3, 4, 6, 9, 14, 22)  # in the order of their names, photos so far apart are matched
_NEAREST = 12  # and so many by GPS
_BATCH, _PAIR_BATCH = 8, 100
_LEAST_POSED, _MOST_ERROR_PX, _LEAST_POINTS = 0.5, 1.5, 40
_VARIED_DEG = 12  # only photos that look so many ways can correct the focal length
_ADVICE = "Take photos that overlap by two thirds, sharp and in one light, and move between them; see docs/footage.md"


def solved(folder: Path, pictures: Sequence[Picture], *, is_video: bool) -> PoseFile:
    """Return the poses of these pictures in a frame of COLMAP's choice. Raises `InputError` if they are poor."""
    if len(pictures) < 3:
        raise InputError(f"{folder}: has no poses, and {len(pictures)} photos are too few to solve them. {_ADVICE}")
    contents = [(one.name, one.digest, one.position_m) for one in pictures]
    kept = cache_dir("poses") / cache_key(_FORMAT, colmap().__version__, contents)
    if not kept.is_dir():
        with scratch_folder() as scratch:
            model = _reconstruction(scratch, pictures, is_video)
            (draft := scratch / "model").mkdir()
            if model:
                model.write(draft)
            shutil.move(draft, kept)
    file = read_model([kept]) if any(kept.iterdir()) else None
    if not file or len(file.poses) < max(3, _LEAST_POSED * len(pictures)):
        count = len(file.poses) if file else 0
        raise InputError(f"{folder}: only {count} of its {len(pictures)} pictures could be placed together. {_ADVICE}")
    points = int(np.median([len(pose.observed) for pose in file.poses]))
    if file.error_px > _MOST_ERROR_PX or points < _LEAST_POINTS:
        figures = f"{points} points to a picture, which miss by {file.error_px:.1f} pixels"
        raise InputError(f"{folder}: its poses were solved too poorly to use ({figures}). {_ADVICE}")
    note = f"The poses were solved with COLMAP; their points miss by {file.error_px:.2f} pixels on average."
    return PoseFile(folder, file.poses, file.points, (note,), file.error_px)


def _reconstruction(scratch: Path, pictures: Sequence[Picture], is_video: bool) -> Any:
    """The largest model that COLMAP finds, or None. It gets small copies under plain names, without their EXIF."""
    database, images, threads = scratch / "features.db", scratch / "images", min(os.cpu_count() or 1, 8)
    images.mkdir()
    names = {picture.name: f"{number:05}.jpg" for number, picture in enumerate(pictures)}
    _extract(database, images, pictures, names, threads)
    pairs = [f"{first:05}.jpg {second:05}.jpg\n" for first, second in _pairs(pictures, is_video)]
    with progress("Matching pairs of pictures", math.ceil(len(pairs) / _PAIR_BATCH)) as advance:
        for start in range(0, len(pairs), _PAIR_BATCH):
            (listing := scratch / "pairs.txt").write_text("".join(pairs[start : start + _PAIR_BATCH]), "ascii")
            options = {"match_list_path": listing}, {"ransac": {"random_seed": 0}}
            colmap().match_image_pairs(database, {"num_threads": threads}, *options)
            advance()
    has_focal = all(picture.focal_px for picture in pictures)
    settings: dict[str, float] = {"random_seed": 0, "num_threads": threads, "min_model_size": 3}
    settings |= {"ba_refine_focal_length": not has_focal}
    settings |= {"ba_global_frames_ratio": 1.4, "ba_global_points_ratio": 1.4, "ba_global_max_refinements": 2}
    with progress("Placing pictures", len(pictures)) as advance:
        models = colmap().incremental_mapping(database, images, scratch, settings, next_image_callback=advance)
    if not (model := max(models.values(), key=lambda one: one.num_reg_images(), default=None)):
        return None
    axes = np.array([model.image(number).viewing_direction() for number in model.reg_image_ids()])
    if has_focal and np.linalg.norm(axes.mean(0)) < math.cos(math.radians(_VARIED_DEG)):
        everything = colmap().BundleAdjustmentConfig()
        for number in model.reg_image_ids():
            everything.add_image(number)
        everything.fix_gauge(colmap().BundleAdjustmentGauge.TWO_CAMS_FROM_WORLD)
        # `bundle_adjustment` would do the same, but it prints to the terminal.
        colmap().create_default_bundle_adjuster({"print_summary": False}, everything, model).solve()
    model.update_point_3d_errors()
    given = {plain: name for name, plain in names.items()}
    for image in model.images.values():
        image.name = given[image.name]
    return model


def _extract(database: Path, images: Path, pictures: Sequence[Picture], names: dict[str, str], threads: int) -> None:
    """Find each picture's features. Pictures of one device, size and focal length share a camera."""
    groups = defaultdict(list)
    for picture in pictures:
        groups[picture.device, picture.width, picture.height].append(picture)
    with progress("Finding features", len(pictures)) as advance:
        for number, group in enumerate(groups.values(), 1):
            first = group[0]
            scale = min(1, _SIDE_PX / max(first.width, first.height))
            width, height = round(scale * first.width), round(scale * first.height)
            focal_px = scale * first.focal_px if first.focal_px else _USUAL_FOCAL * max(width, height)
            lens = {"camera_model": "RADIAL", "camera_params": f"{focal_px},{width / 2},{height / 2},0,0"}
            sift = {"max_num_features": _FEATURES, "first_octave": -(max(width, height) < _SMALL_PX)}
            for start in range(0, len(group), _BATCH):
                for picture in (batch := group[start : start + _BATCH]):
                    small = Image.fromarray(stored_pixels(picture.path, _SIDE_PX)).resize((width, height))
                    small.save(images / names[picture.name], quality=95)
                reader = lens | ({"existing_camera_id": number} if start else {})
                plain, options = [names[one.name] for one in batch], {"num_threads": threads, "sift": sift}
                colmap().extract_features(database, images, plain, colmap().CameraMode.SINGLE, reader, options)
                for _ in batch:
                    advance()


def _pairs(pictures: Sequence[Picture], is_video: bool) -> list[tuple[int, int]]:
    """The pairs worth matching: all of a few photos, and else neighbours in time and by GPS."""
    count = len(pictures)
    steps = range(1, count) if count <= _ALL_PAIRS_UP_TO and not is_video else _STEPS
    pairs = {(first, first + step) for step in steps for first in range(count - step)}
    located = [number for number, picture in enumerate(pictures) if picture.position_m][:: 3 if is_video else 1]
    if len(located) > 1:
        places = np.array([pictures[number].position_m for number in located])[:, :2]
        for number, near in zip(located, KDTree(places).query(places, min(len(located), _NEAREST))[1], strict=True):
            pairs |= {(min(number, located[row]), max(number, located[row])) for row in near if located[row] != number}
    return sorted(pairs)
