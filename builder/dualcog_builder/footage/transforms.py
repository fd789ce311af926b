"""Read a `transforms.json`, as nerfstudio and Instant NGP write it."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dualcog_builder.footage.pictures import Picture
from dualcog_builder.footage.poses import GivenPose, PoseFile
from dualcog_sim.footage.lenses import Lens
from dualcog_sim.places.clouds.tables import read_tables
from dualcog_sim.places.source import Source
from dualcog_sim.scene import Points
from dualcog_tasks._io.documents import decoded, located, parse_json, read_limited
from dualcog_tasks._io.limits import MAX_POSE_FILE_BYTES
from dualcog_tasks.errors import InputError, field_problems

_Row = Annotated[list[float], Field(min_length=4, max_length=4)]
_MODELS = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV_FISHEYE")


class _FrameEntry(BaseModel):
    """A frame, with the file's own keys where it has none."""

    model_config = ConfigDict(allow_inf_nan=False)

    file_path: str
    transform_matrix: Annotated[list[_Row], Field(min_length=3, max_length=4)]
    camera_model: str = "OPENCV"
    is_fisheye: bool = False
    w: float | None = None
    h: float | None = None
    fl_x: float | None = None
    fl_y: float | None = None
    camera_angle_x: float | None = None
    cx: float | None = None
    cy: float | None = None
    k1: float = 0
    k2: float = 0
    k3: float = 0
    k4: float = 0
    p1: float = 0
    p2: float = 0


def read_transforms(path: Path) -> PoseFile:
    """Return the file's poses, and the points of the PLY that it names, if that is there."""
    with located(path):
        file = parse_json(decoded(read_limited(path, MAX_POSE_FILE_BYTES, "a file of poses")))
        if not (isinstance(file, dict) and isinstance(frames := file.pop("frames", None), list) and frames):
            raise InputError("has no list of `frames`")
        poses = tuple(_pose(file, frame, number) for number, frame in enumerate(frames, 1))
    cloud = path.parent / str(file.get("ply_file_path", ""))
    if not (cloud.is_file() and cloud.resolve().is_relative_to(path.parent.resolve())):
        return PoseFile(path, poses)
    read = read_tables(Source(cloud), [cloud])
    colours = np.full(read.positions.shape, 128, np.uint8) if read.colours is None else read.colours
    return PoseFile(path, poses, Points(read.positions + read.origin, colours).named(0))


def _pose(file: dict[str, Any], frame: Any, number: int) -> GivenPose:
    try:
        entry = _FrameEntry.model_validate(file | frame if isinstance(frame, dict) else frame)
    except ValidationError as error:
        raise InputError(f"frame {number}: {'; '.join(field_problems(error.errors()[:3]))}") from error
    matrix = np.array(entry.transform_matrix)[:3]
    axes = (matrix[:, :3] * (1, -1, -1)).T
    axes /= np.linalg.norm(axes, axis=1, keepdims=True).clip(1e-12)
    if np.abs(axes @ axes.T - np.eye(3)).max() > 0.01 or np.linalg.det(axes) < 0:
        raise InputError(f"frame {number}: its transform_matrix is no rotation and shift, or it mirrors")
    if entry.camera_model.upper() not in _MODELS:
        raise InputError(f"frame {number}: the camera_model {entry.camera_model} is not one of {', '.join(_MODELS)}")
    if not (entry.fl_x or entry.camera_angle_x):
        raise InputError(f"frame {number}: has no focal length; give fl_x or camera_angle_x")
    return GivenPose(entry.file_path, axes, matrix[:, 3], _lens_for(entry))


def _lens_for(e: _FrameEntry) -> Callable[[Picture], Lens]:
    def lens(picture: Picture) -> Lens:
        width, height = round(e.w or picture.width), round(e.h or picture.height)
        fx = e.fl_x or width / 2 / math.tan((e.camera_angle_x or 1) / 2)
        pinhole = fx, e.fl_y or fx, width / 2 if e.cx is None else e.cx, height / 2 if e.cy is None else e.cy
        if e.is_fisheye or e.camera_model.upper() == "OPENCV_FISHEYE":
            return Lens("OPENCV_FISHEYE", (*pinhole, e.k1, e.k2, e.k3, e.k4), width, height)
        return Lens("FULL_OPENCV", (*pinhole, e.k1, e.k2, e.p1, e.p2, e.k3, 0, 0, 0), width, height)

    return lens
