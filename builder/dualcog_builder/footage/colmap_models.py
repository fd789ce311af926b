"""Read a COLMAP model, as text or binary."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dualcog_builder.footage.folder import model_files
from dualcog_builder.footage.poses import GivenPose, PoseFile
from dualcog_sim.footage.colmap import colmap
from dualcog_sim.footage.lenses import Lens
from dualcog_sim.places.source import reporting_damage
from dualcog_sim.scene import Points
from dualcog_tasks.errors import InputError


def read_model(folders: Sequence[Path]) -> PoseFile:
    """Read the model with the most posed photos."""
    return max(map(_read, folders), key=lambda file: len(file.poses))


def _read(folder: Path) -> PoseFile:
    files = {path.stem.lower(): path for path in model_files(folder)}
    if missing := [name for name in ("cameras", "images", "points3d") if name not in files]:
        raise InputError(f"{folder}: is a COLMAP model without its file of {missing[0]}; copy all of its files")
    with reporting_damage(folder, "COLMAP model"):
        return pose_file_of(colmap().Reconstruction(folder), folder)


def pose_file_of(model: Any, path: Path) -> PoseFile:
    """The poses and points of a `pycolmap.Reconstruction`."""
    ids = np.array(sorted(model.point3D_ids()), np.uint64)
    positions, colours = np.zeros((len(ids), 3)), np.zeros((len(ids), 3), np.uint8)
    for row, point in enumerate(map(model.point3D, ids.tolist())):
        positions[row], colours[row] = point.xyz, point.color
    poses, error_px = [], float(model.compute_mean_reprojection_error())
    for image in map(model.image, sorted(model.reg_image_ids())):
        seen = np.array([one.point3D_id for one in image.get_observation_points2D()], np.uint64)
        observed = np.unique(np.searchsorted(ids, seen)).astype(np.int32)
        rotation = image.cam_from_world().rotation.matrix()
        poses.append(GivenPose(image.name, rotation, image.projection_center(), Lens.of(image.camera), observed))
    return PoseFile(path, tuple(poses), Points(positions, colours, np.zeros(len(ids), np.int32)), (), error_px)
