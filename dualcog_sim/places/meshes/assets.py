"""A user's own models, as kinds of landmark for the procedural towns."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import OrientedBox, yaw_pitch_deg
from dualcog_sim.places import appearance
from dualcog_sim.places.meshes.loading import load_tree
from dualcog_sim.places.meshes.objects import facing_of
from dualcog_sim.places.meshes.tree import TextureSet
from dualcog_sim.places.naming import guess_from, plain_category, plain_key
from dualcog_sim.places.source import Up, place_name
from dualcog_sim.places.splats.objects import core_bounds
from dualcog_sim.places.splats.reading import read_splats, splat_form, usual_up
from dualcog_sim.scene import AUTHOR, GEOMETRY, Mesh, Splats, Thing
from dualcog_sim.worlds.assets import UNDRAWN, Asset, Assets

logger = logging.getLogger(__name__)
_INFO_FILES = ("assets.yaml", "assets.yml")
_MOST_INFO_BYTES = 2_000_000
_FRONTS_DEG = {"+z": -90, "-z": 90, "+x": 0, "-x": 180}
_GLTF = (".gltf", ".glb")
_MOST_TRIANGLES = 200_000
_LARGEST_M = 36  # a town's blocks have no more room


class _AssetInfo(BaseModel):
    """What a user says about one model in `assets.yaml`."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_min_length=1)

    size_m: float | None = Field(default=None, ge=1.5, le=_LARGEST_M)
    front: Literal["+z", "-z", "+x", "-x"] | None = None
    up: Up | None = None  # of a splat
    category: Annotated[str, AfterValidator(plain_category)] | None = None
    kind: str | None = None
    description: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_plain_keys(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return {} if fields is None else fields
        if len(plain := {plain_key(key): value for key, value in fields.items()}) < len(fields):
            raise ValueError("gives a key twice")
        return plain | {key: str(plain[key]).strip().lower() for key in ("front", "up") if plain.get(key)}


def read_assets(folder: Path) -> Assets:
    """Read each glTF model and splat under a folder as a landmark. Flat or empty ones are left out, with a warning."""
    pictures = TextureSet()
    assets = [asset for path, info in _files(folder).items() if (asset := _asset(path, info, pictures))]
    if not assets:
        raise SceneError(f"--assets {folder}: every model in it is flat or empty, so none can be a landmark")
    return Assets(tuple(assets), tuple(pictures.arrays))


def _files(folder: Path) -> dict[Path, _AssetInfo]:
    """Map each model's path to its entry in `assets.yaml`, which is optional."""
    found = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in _GLTF or _is_splat(path))
    if not found:
        raise SceneError(f"--assets {folder}: is not a folder with .gltf or .glb files, or splats")
    paths = {path.relative_to(folder).as_posix(): path for path in found}
    listing = min((path for path in folder.iterdir() if path.name.lower() in _INFO_FILES), default=None)
    if listing and listing.stat().st_size > _MOST_INFO_BYTES:
        raise SceneError(f"{listing}: is over the limit of {_MOST_INFO_BYTES / 1e6:g} MB")
    try:
        written = YAML(typ="safe", pure=True).load(listing.read_bytes()) if listing else None
        info = TypeAdapter(dict[str, _AssetInfo]).validate_python(written or {})
    except YAMLError as error:
        raise SceneError(f"{listing}: {' '.join(str(error).split())}") from error
    except ValidationError as error:
        problems = (f"{': '.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
        raise SceneError(f"{listing}: {'; '.join(problems)}") from error
    if unknown := sorted(info.keys() - paths.keys()):
        raise SceneError(f"{listing}: names {unknown[0]!r}, which is no model in this folder")
    return {path: info.get(name, _AssetInfo()) for name, path in paths.items()}


def _is_splat(path: Path) -> bool:
    return path.name != "meta.json" and bool(splat_form(path))  # its folder stands for it


def _asset(path: Path, info: _AssetInfo, pictures: TextureSet) -> Asset | None:
    """Load a model, face it along +x, scale it and describe it. Return None if it is flat or empty.

    Each model kit has its own scale, so by default a model gets the usual size of what its name says it is.
    """
    guess = guess_from(info.kind or path.stem)
    splats: list[Splats] = []
    if path.suffix.lower() in _GLTF:
        root = load_tree(path, path.suffix.lower()[1:], "y", pictures)
        meshes, facing_deg = root.all_meshes(), 90.0 * round(facing_of(root) / 90)
    else:
        splats, meshes, facing_deg = _splat_model(path, info)
    if not meshes:
        logger.warning("%s is left out: it has no surfaces.", path)
        return None
    mesh = Mesh.joined(meshes)
    if len(mesh.triangles) > _MOST_TRIANGLES or not np.isfinite(mesh.triangles).all():
        raise SceneError(f"{path}: a model may have {_MOST_TRIANGLES:,} triangles, all finite; simplify it")
    if info.front and not splats:
        facing_deg = _FRONTS_DEG[info.front]
    mesh = mesh.placed((0, 0, 0), -facing_deg)
    box = OrientedBox.around(mesh.triangles, 0)
    if box.size[2] <= 0.08 * max(box.size):
        logger.warning("%s is left out: it is too flat to be a landmark.", path)
        return None
    scale, (x, y, z) = (info.size_m or guess.size_m) / max(box.size), box.center
    shift = -x * scale, -y * scale, (box.size[2] / 2 - z) * scale
    mesh = mesh.placed(shift, scale=scale)
    splats = [part.placed(shift, -facing_deg, scale) for part in splats]
    box, kind = OrientedBox.around(mesh.triangles, 0), info.kind or guess.kind
    surface = appearance.sampled(splats[0] if splats else mesh, pictures.arrays)
    thing = Thing(
        instance_id=0,
        category=info.category or guess.category,
        kind=kind,
        description=info.description or appearance.described(kind, box, surface),
        box=box,
        symmetry=1 if info.front else appearance.symmetry_of(surface, box),
        source_id=place_name(path),
        labelled_by=AUTHOR if info.description else GEOMETRY,
        front_guessed=not info.front,
    )
    # Towns are drawn from one side only, and a model may have open shells.
    backs = replace(mesh, triangles=mesh.triangles[:, ::-1], uv=mesh.uv[:, ::-1])
    return Asset(
        thing, Mesh.joined([mesh, backs]), floats=guess.kind in ("boat", "ship", "canoe"), splats=tuple(splats)
    )


def _splat_model(path: Path, info: _AssetInfo) -> tuple[list[Splats], list[Mesh], float]:
    """Return a splat without its floaters, specks of triangles that mark the room that it takes, and its facing."""
    splats = read_splats(path, info.up or usual_up(path))
    low, high = core_bounds(splats)
    splats = splats.rows((np.abs(splats.corners - (low + high) / 2) <= 0.52 * (high - low)).all(1))
    centres, surface = splats.corners, appearance.sampled(splats, ())
    marks = np.vstack([surface.positions, centres[centres.argmin(0)], centres[centres.argmax(0)]])
    colours, count = np.resize(surface.colours, marks.shape).astype(np.uint8), len(marks)
    plain = np.zeros(count, np.uint8), np.zeros((count, 3, 2), np.float32), np.full(count, UNDRAWN, np.int32)
    front = info.front or "-z"
    ahead = (1 if front[0] == "+" else -1) * splats.turn["xyz".index(front[1])]
    return [splats], [Mesh(marks[:, None].repeat(3, 1), colours, *plain)], float(yaw_pitch_deg(ahead)[0])
