"""What a pose file holds, and how its poses are given to the photos."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from unicodedata import normalize

import numpy as np

from dualcog_builder.footage.pictures import Picture
from dualcog_sim.footage.lenses import Lens
from dualcog_sim.footage.photo import PosedPhoto
from dualcog_sim.geometry import Array
from dualcog_sim.scene import Points
from dualcog_tasks.errors import InputError

_ROUNDING_PX = 1.5  # by which a reduced photo's side may differ from the exact one


@dataclass(frozen=True, slots=True)
class GivenPose:
    """One entry of a pose file."""

    name: str
    rotation: Array  # its rows are the camera's right, down and forward directions
    position: Array
    lens: Lens | Callable[[Picture], Lens]  # a file that gives no size leaves it to the photo
    observed: Array = field(default_factory=lambda: np.zeros(0, np.int32))


@dataclass(frozen=True, slots=True)
class PoseFile:
    """The poses and points of a COLMAP model or a `transforms.json`, in its own frame."""

    path: Path
    poses: tuple[GivenPose, ...]
    points: Points = field(default_factory=Points)
    notes: tuple[str, ...] = ()
    error_px: float = 0  # by which its points miss, on average


def posed_photos(file: PoseFile, pictures: Sequence[Picture]) -> tuple[list[PosedPhoto], list[str]]:
    """Give each picture its pose. Returns the photos in the pictures' order, and notes on what was left out."""
    poses = _by_picture(file, pictures)
    if len(poses) < min(2, len(pictures)) or not poses:
        raise InputError(
            f"{file.path}: its names do not match the photos: it has {examples([pose.name for pose in file.poses])}, "
            f"and the folder has {examples([picture.name for picture in pictures])}. "
            "Use the poses of these photos, or remove them to have the photos solved"
        )
    notes = [*file.notes]
    if unposed := len(pictures) - len(poses):
        notes.append(f"Photos that have no pose were left out: {unposed} of {len(pictures)}.")
    if missing := len(file.poses) - len(poses):
        notes.append(f"Poses that have no photo were left out: {missing} of {len(file.poses)}.")
    return [_photo(file.path, poses[one.name], one) for one in pictures if one.name in poses], notes


def examples(names: Sequence[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "") or "none"


def name_among(typed: str, names: Sequence[str]) -> str | None:
    """The one name that a user's spelling of it stands for, if there is one."""
    alike = ([name for name in names if key(name) == key(typed)] for key in _LIKENESSES)
    return next((same[0] for same in alike if len(same) == 1), None)


def _parts(name: str) -> PurePosixPath:
    return PurePosixPath(normalize("NFC", name).replace("\\", "/").casefold())


def _by_picture(file: PoseFile, pictures: Sequence[Picture]) -> dict[str, GivenPose]:
    """Pair names that are equal or, failing that, alike but for letter case, folders and suffix. Doubt pairs none."""
    if twice := [name for name, same in _grouped([pose.name for pose in file.poses], str).items() if len(same) > 1]:
        raise InputError(f"{file.path}: gives more than one pose for {examples(list(map(str, twice)))}")
    unused, paired = {pose.name: pose for pose in file.poses}, dict[str, GivenPose]()
    for key in _LIKENESSES:
        given = _grouped(list(unused), key)
        for alike, names in _grouped([one.name for one in pictures if one.name not in paired], key).items():
            if len(names) == len(given[alike]) == 1:
                paired[names[0]] = unused.pop(given[alike][0])
    return paired


def _stem(name: str) -> str:
    path = _parts(name)
    return path.stem if path.suffix[1:].isalpha() else path.name


_LIKENESSES: list[Callable[[str], object]] = [
    lambda name: name,
    _parts,
    lambda name: _parts(name).parts[-2:],
    lambda name: _parts(name).name,
    lambda name: (_parts(name).parent.name, _stem(name)),
    _stem,
]


def _grouped(names: Sequence[str], key: Callable[[str], object]) -> defaultdict[object, list[str]]:
    groups = defaultdict[object, list[str]](list)
    for name in names:
        groups[key(name)].append(name)
    return groups


def _photo(path: Path, pose: GivenPose, picture: Picture) -> PosedPhoto:
    """The photo with its lens at the file's own size, and turned back if the solver had applied the EXIF turn."""
    lens = pose.lens if isinstance(pose.lens, Lens) else pose.lens(picture)
    is_finite = np.isfinite([*lens.parameters, *pose.position, *pose.rotation.ravel()]).all()
    if not (is_finite and min(lens.width, lens.height, *lens.intrinsics[:2]) > 0):
        raise InputError(f"{path}: the camera of {pose.name} has a number that is not finite, or a size of 0 or less")
    camera = lens.placed(pose.rotation, pose.position)
    photo = PosedPhoto(picture.name, picture.digest, camera, lens.model, lens.parameters, picture.path, pose.observed)
    if not _is_same_shape(lens, picture) and picture.other_quarters % 2:
        photo = photo.turned(-picture.other_quarters)
    if not _is_same_shape(photo.lens, picture):
        raise InputError(
            f"{picture.path}: has {picture.width} x {picture.height} pixels, but its camera in {path} has "
            f"{lens.width} x {lens.height}, which is another shape. Use the photos as they were solved, "
            "neither cropped nor rotated"
        )
    return photo.with_lens(photo.lens.resized(picture.width, picture.height))


def _is_same_shape(lens: Lens, picture: Picture) -> bool:
    skew = abs(lens.width * picture.height - lens.height * picture.width)
    return skew <= _ROUNDING_PX * max(lens.width, lens.height, picture.width, picture.height)
