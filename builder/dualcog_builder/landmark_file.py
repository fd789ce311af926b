"""Read and edit `landmarks.yaml`, in which a user names the landmarks of a footage folder or a scene."""

import difflib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedSeq

from dualcog_sim.places.naming import plain_category, plain_key
from dualcog_sim.places.source import NamedLandmark
from dualcog_tasks._io.documents import decoded
from dualcog_tasks._io.files import write_atomically
from dualcog_tasks._io.limits import MAX_LANDMARK_FILE_BYTES
from dualcog_tasks._io.yaml_files import YamlEntry, yaml_entries
from dualcog_tasks.errors import InputError, field_problems

NAME = "landmarks.yaml"
FORMAT = 1
_SPELLINGS = {"center_m": "centre_m"}
_UNPLACED = "needs both `centre_m` and `size_m`, or `boxes` in two photos"


def _split(value: Any) -> Any:
    """Numbers typed without their brackets are the same list."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _ordered(box: tuple[float, float, float, float]) -> tuple[float, float, float, float]:
    if not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
        raise ValueError("give [left, top, right, bottom] as fractions of the photo, from 0 to 1")
    return box


_Length = Annotated[float, Field(gt=0, le=1000)]
_Box = Annotated[tuple[float, float, float, float], BeforeValidator(_split), AfterValidator(_ordered)]


class _LandmarkEntry(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, str_strip_whitespace=True, coerce_numbers_to_str=True)

    name: str = Field(min_length=1, max_length=64)
    description: str = Field(default="", max_length=300)
    category: Annotated[str, AfterValidator(plain_category)] = ""
    centre_m: Annotated[tuple[float, float, float], BeforeValidator(_split)] | None = None
    size_m: Annotated[tuple[_Length, _Length, _Length], BeforeValidator(_split)] | None = None
    facing_deg: float | None = None
    boxes: dict[str, _Box | None] = {}
    front_in: str = ""
    format: Literal[1] = 1

    def is_placed(self) -> bool:
        is_drawn = sum(box is not None for box in self.boxes.values()) >= 2
        return bool(self.centre_m) == bool(self.size_m) and bool(self.centre_m or is_drawn)

    def landmark(self) -> NamedLandmark:
        return NamedLandmark(**self.model_dump(exclude={"format", "boxes"}), boxes=tuple(self.boxes.items()))


def landmark_file_of(scene: Path) -> Path | None:
    """Find the file of a SCENE: `landmarks.yaml` in its folder or, for a file, `NAME.landmarks.yaml` before that."""
    folder, stems = (
        (scene, ["landmarks"]) if scene.is_dir() else (scene.parent, [f"{scene.stem}.landmarks", "landmarks"])
    )
    files = {path.name.lower(): path for path in sorted(folder.iterdir())} if folder.is_dir() else {}
    names = (f"{stem}{suffix}".lower() for stem in stems for suffix in (".yaml", ".yml"))
    return next((files[name] for name in names if name in files), None)


def read_landmarks(path: Path) -> tuple[NamedLandmark, ...]:
    """Return the file's landmarks, or raise `InputError` with the line and cause of each fault."""
    found, problems = dict[str, NamedLandmark](), list[str]()
    for entry in yaml_entries(path, MAX_LANDMARK_FILE_BYTES, "a list of landmarks"):
        try:
            landmark = _landmark(entry)
        except InputError as error:
            problems += error.problems
            continue
        if found.setdefault(landmark.name.lower(), landmark) is not landmark:
            problems.append(entry.problem(("name",), f"another landmark is called {landmark.name} too"))
    if problems:
        raise InputError(*problems[:20])
    return tuple(found.values())


def landmark_of(fields: dict[str, Any]) -> NamedLandmark:
    """The landmark with these keys of the file, or `InputError`."""
    try:
        given = _LandmarkEntry.model_validate({key: value for key, value in fields.items() if value is not None})
    except ValidationError as error:
        raise InputError(*field_problems(error.errors())) from error
    if not given.is_placed():
        raise InputError(f"{given.name} {_UNPLACED}")
    return given.landmark()


def save_landmark(path: Path, earlier_name: str, landmark: NamedLandmark | None) -> None:
    """Add a landmark to the file, or change or remove the one of `earlier_name`. All else stays, comments too."""
    names, editor = [one.name for one in read_landmarks(path)] if path.exists() else [], YAML()
    if earlier_name and earlier_name not in names:
        raise InputError(f"{path}: no longer has {earlier_name}; reload the page")
    if landmark and landmark.name.lower() in (name.lower() for name in names if name != earlier_name):
        raise InputError(f"another landmark is called {landmark.name} too")
    text = decoded(path.read_bytes()) if path.exists() else ""
    lists = [one if isinstance(one, list) else [one] for one in editor.load_all(text) if one is not None] or [[]]
    places = [(entries, row) for entries in lists for row, entry in enumerate(entries) if entry is not None]
    if earlier_name:
        entries, row = places[names.index(earlier_name)]
    else:
        (entries := lists[-1]).append({"name": "", "format": FORMAT})
        row = -1
    if landmark:
        _update(entries[row], landmark)
    else:
        del entries[row]
    editor.width, edited = 4096, io.StringIO()
    editor.dump_all(lists, edited)
    write_atomically(path, edited.getvalue())


def _update(entry: dict[Any, Any], landmark: NamedLandmark) -> None:
    """Set the keys that the review page edits, under the spellings that the entry has for them."""
    typed, boxes = {plain_key(key): key for key in entry}, {}
    for name, box in landmark.boxes:
        (numbers := CommentedSeq(box or ())).fa.set_flow_style()
        boxes[name] = numbers or None
    values = {key: getattr(landmark, key) for key in ("name", "description", "category", "front_in")}
    for key, value in (values | {"boxes": boxes}).items():
        if value:
            entry[typed.get(key, key)] = value
        else:
            entry.pop(typed.get(key, key), None)


def _landmark(entry: YamlEntry) -> NamedLandmark:
    if not isinstance(entry.fields, dict):
        raise InputError(entry.problem((), "must have `name`, `centre_m` and `size_m`, one to a line", "a landmark"))
    typed = {_SPELLINGS.get(plain_key(key), plain_key(key)): str(key) for key in entry.fields}
    if problems := list(_key_problems(entry, typed)):
        raise InputError(*problems)
    values = zip(typed, entry.fields.values(), strict=True)
    try:
        given = _LandmarkEntry.model_validate({key: value for key, value in values if value is not None})
    except ValidationError as error:
        faults = ((str(one["loc"][0]), one["loc"][1:], one["msg"]) for one in error.errors())
        causes = ((typed.get(key, key), rest, text.removeprefix("Value error, ")) for key, rest, text in faults)
        raise InputError(*(entry.problem((key, *rest), cause) for key, rest, cause in causes)) from error
    if not given.is_placed():
        raise InputError(entry.problem((), _UNPLACED, given.name))
    return given.landmark()


def _key_problems(entry: YamlEntry, typed: dict[str, str]) -> Iterator[str]:
    known = list(_LandmarkEntry.model_fields)
    if len(typed) < len(entry.fields):
        yield entry.problem((), "gives a key twice", "a landmark")
    for key in (key for key in typed if key not in known):
        near = difflib.get_close_matches(key, known, 1, 0.6)
        hint = f"did you mean `{near[0]}`?" if near else f"the keys are {', '.join(known)}"
        yield entry.problem((typed[key],), f"is not a key of a landmark; {hint}")
