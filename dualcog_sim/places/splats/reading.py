"""Read Gaussian splats in any of their five formats, through gsply and gaussforge."""

import gzip
import json
import re
import struct
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import expit

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.places.source import MAX_GAUSSIANS, UPRIGHT, Up, reporting_damage
from dualcog_sim.scene import HARMONIC_STEP, Splats

_BASE_HARMONIC = 0.28209479
_SPLAT_ROW_BYTES = 32
_HEADER_BYTES = 16_384
_MOST_META_BYTES = 10_000_000
_BATCH = 250_000


def splat_form(path: Path) -> str:
    """The format of a splat's file or folder: "ply", "sog", "spz" or "splat". It is "" for anything else."""
    if path.is_dir():
        return "sog" * ((path / "meta.json").is_file() and any(path.glob("*.webp")))
    if path.name == "meta.json":
        return splat_form(path.parent)
    if (suffix := path.suffix.lower()) in (".sog", ".spz", ".splat"):
        return suffix[1:]
    header = _header(path) if path.is_file() else b""
    return "ply" * (header.startswith(b"ply") and bool(re.search(rb" (f_dc_0|packed_rotation)\s", header)))


def usual_up(path: Path) -> Up:
    """The axis that most likely points up. Only nerfstudio's files say; the trainers that follow COLMAP have -y."""
    return "z" if path.is_file() and b"Vertical Axis: z" in _header(path) else "-y"


def read_splats(path: Path, up: Up, unit_m: float = 1) -> Splats:
    """Return the file's Gaussians, placed in metres with z up. Those that are invisible or not finite are left out."""
    form = splat_form(path)
    with reporting_damage(path, "splat"):
        if (count := _count(path, form)) > MAX_GAUSSIANS:
            raise SceneError(
                f"{path}: {count:,} Gaussians are over the limit of {MAX_GAUSSIANS:,}; crop or decimate it, as with "
                "SuperSplat or splat-transform"
            )
        data = _decoded(path, form) if count else None
    usable = _usable(data) if data is not None else np.zeros(0, int)
    if data is None or not len(usable):
        raise SceneError(f"{path}: has no visible Gaussians; export it again")
    harmonics = np.zeros((len(data.means), 0, 3)) if data.shN is None or not data.shN.size else data.shN[:, :15]
    covariances, steps = np.empty((len(usable), 6), np.float32), np.empty((len(usable), *harmonics.shape[1:]), np.int8)
    for start in range(0, len(usable), _BATCH):  # so that no large array of doubles is made
        rows, part = usable[start : start + _BATCH], slice(start, start + _BATCH)
        axes = Rotation.from_quat(data.quats[rows], scalar_first=True).as_matrix() * np.exp(data.scales[rows, None])
        covariances[part] = (axes @ axes.transpose(0, 2, 1))[:, *np.triu_indices(3)]
        steps[part] = np.rint(np.nan_to_num(harmonics[rows]) / HARMONIC_STEP).clip(-127, 127)
    looks = expit(data.opacities.ravel()[usable]), 0.5 + _BASE_HARMONIC * data.sh0.reshape(-1, 3)[usable]
    means, opacities, colours = (np.ascontiguousarray(one, np.float32) for one in (data.means[usable], *looks))
    return Splats(means, covariances, opacities, colours, steps, unit_m * np.array(UPRIGHT[up], float), np.zeros(3))


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES).partition(b"end_header")[0]


def _count(path: Path, form: str) -> int:
    """How many Gaussians the file says that it has, found without decoding it."""
    if form == "splat":
        if (size := path.stat().st_size) % _SPLAT_ROW_BYTES:
            raise EOFError(f"its {size:,} bytes are no whole number of rows")
        return size // _SPLAT_ROW_BYTES
    if form == "spz":
        with (gzip.open if _header(path).startswith(b"\x1f\x8b") else open)(path, "rb") as file:
            magic, _, count = struct.unpack("<4sII", file.read(12))
        return int(count) if magic == b"NGSP" else 1  # the library says what is wrong with it
    if form == "ply":
        header = _header(path).decode("ascii", "replace")
        if "binary_little_endian" not in header:
            raise SceneError(f"{path}: a splat's PLY must be binary, as the trainers write it; export it again")
        count = int(re.findall(r"element vertex (\d+)", header)[0])
        row_bytes = 16 if "packed_rotation" in header else 4 * header.count("property float")
        if count <= MAX_GAUSSIANS and path.stat().st_size < len(header) + count * row_bytes:
            raise EOFError(f"it is too short for its {count:,} Gaussians")
        return count
    is_zipped = path.is_file() and path.name != "meta.json"
    folder = zipfile.Path(path) if is_zipped else path if path.is_dir() else path.parent
    with (folder / "meta.json").open("rb") as file:
        meta = json.loads(file.read(_MOST_META_BYTES))
    return int(meta["count"] if "count" in meta else meta["means"]["shape"][0])


def _decoded(path: Path, form: str) -> Any:
    """The file's values in the conventions of a PLY, as gsply returns them."""
    import gsply

    if form != "splat":
        return {"ply": gsply.plyread, "spz": gsply.read_spz, "sog": gsply.sogread}[form](path)
    from gaussforge import GaussForge  # gsply has no reader for this format

    if "error" in (converted := GaussForge().convert(path.read_bytes(), "splat", "ply")):
        raise ValueError(converted["error"])
    with tempfile.TemporaryDirectory() as folder:
        (ply := Path(folder, "converted.ply")).write_bytes(converted.pop("data"))
        return gsply.plyread(ply)


def _usable(data: Any) -> Array:
    """The numbers of the Gaussians that can be drawn. An infinite opacity is a logit, and so is fine."""
    columns = data.means, data.quats, data.sh0.reshape(-1, 3)
    with np.errstate(invalid="ignore", over="ignore"):
        is_finite = np.isfinite(sum(column.sum(1) for column in columns)) & (data.scales < 20).all(1)
    return np.flatnonzero(is_finite & data.quats.any(1) & (expit(data.opacities.ravel()) > 1 / 255))
