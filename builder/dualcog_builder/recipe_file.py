"""Read `--recipe`: the name of a recipe, or a YAML file that starts from one and changes its ranges."""

import difflib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from pydantic import ValidationError

from dualcog_builder.ranges import NAMED_RANGES, Ranges, RecipeName
from dualcog_sim.places.naming import plain_key
from dualcog_tasks._io.limits import MAX_RECIPE_BYTES
from dualcog_tasks._io.yaml_files import YamlEntry, yaml_entries
from dualcog_tasks.errors import InputError
from dualcog_tasks.tasks import TASKS

FORMAT = 1
_KEYS = ("base", "format", *Ranges.model_fields)
_FIXED_BY_PAPER = ("distance", "occlusion", "occluded_share", "look_alikes", "atomic_s", "composite_s")
_FARTHEST_FOR_LOOK_ALIKES = 7  # in diagonals; further off, an emblem is too small to tell
# The distances at which `hard` finds views for these tasks, and what the views must show.
_HARD_DISTANCES = {"action_decision": (2.5, 10, "the whole route"), "landmark_direction": (1.5, 7, "two anchors")}


def read_recipe(recipe: str, *, has_towns: bool, has_simulator: bool) -> tuple[RecipeName, Ranges | None]:
    """Return the named recipe, and the ranges if they are not its own.

    What a named recipe asks and the build's worlds cannot give is left out. If a file asks for it, it is refused.
    """
    impossible: dict[str, Any] = {} if has_towns else {"look_alikes": (0, 0)}
    impossible |= {"light": None, "weather": ("clear", "clear", "clear", "blur")} if has_simulator else {}
    if (name := recipe.strip().lower()) in NAMED_RANGES:
        named = NAMED_RANGES[name]
        return name, named.model_copy(update=impossible) if impossible and named != Ranges() else None
    if not (path := Path(recipe)).is_file():
        raise InputError(f"--recipe {recipe}: is not {', '.join(NAMED_RANGES)}, or a YAML file that exists")
    entries = list(yaml_entries(path, MAX_RECIPE_BYTES, "a recipe file"))
    if len(entries) != 1 or not isinstance(entries[0].fields, dict):
        raise InputError(f"{path}: must hold one set of `key: value` lines, such as `base: hard`")
    entry, given = entries[0], _given(entries[0])
    base = cast(RecipeName, str(given.pop("base", "hard")).strip().lower())
    if base not in NAMED_RANGES:
        raise InputError(_at(entry, "base", f"must be one of {', '.join(NAMED_RANGES)}"))
    if str(given.pop("format", FORMAT)) != str(FORMAT):
        raise InputError(_at(entry, "format", f"this dualcog reads format {FORMAT}; a newer one needs an upgrade"))
    inherited = NAMED_RANGES[base].model_dump() | (impossible if NAMED_RANGES[base] != Ranges() else {})
    try:
        ranges = Ranges.model_validate(inherited | given)
    except ValidationError as error:
        causes = {str(one["loc"][0]): one["msg"].removeprefix("Value error, ") for one in reversed(error.errors())}
        raise InputError(*(_at(entry, key, causes[key]) for key in given if key in causes)) from error
    conflicts = _conflicts(base, ranges, given, has_towns=has_towns, has_simulator=has_simulator)
    if problems := [_at(entry, key, cause) for key, cause in conflicts]:
        raise InputError(*problems)
    return base, ranges


def file_fields(base: RecipeName, ranges: Ranges) -> dict[str, Any]:
    """The fields of a file that gives these ranges from `base`, all written out, for a dataset's card."""
    unused = {*(_FIXED_BY_PAPER if base == "paper" else ()), *(() if ranges.occluded_share else ["occlusion"])}
    return ranges.model_dump(mode="json", exclude_none=True, exclude=unused)


def _given(entry: YamlEntry) -> dict[str, Any]:
    """The file's values by their keys, in which letter case, hyphens and spaces do not matter."""
    given, problems = dict[str, Any](), []
    for typed, value in entry.fields.items():
        if (key := plain_key(typed)) not in _KEYS:
            near = difflib.get_close_matches(key, _KEYS, 1, 0.7)
            hint = f"did you mean `{near[0]}`?" if near else f"the keys are {', '.join(_KEYS)}"
            problems.append(entry.problem((str(typed),), f"is not a key of a recipe; {hint}"))
        elif key in given or value is None:
            problems.append(entry.problem((str(typed),), "is given twice" if key in given else "has no value"))
        given[key] = value
    if problems:
        raise InputError(*problems[:20])
    return given


def _at(entry: YamlEntry, key: str, cause: str) -> str:
    return entry.problem((next(str(typed) for typed in entry.fields if plain_key(typed) == key),), cause)


def _conflicts(
    base: RecipeName, ranges: Ranges, given: dict[str, Any], *, has_towns: bool, has_simulator: bool
) -> Iterator[tuple[str, str]]:
    """Yield each given key whose value is valid alone but cannot be built, with the cause."""
    if base == "paper":
        fixed = "`paper` keeps the official cameras and flights; start from `hard` or `balanced`"
        yield from ((key, fixed) for key in _FIXED_BY_PAPER if key in given)
    if "look_alikes" in given and ranges.look_alikes[1] and not has_towns:
        yield "look_alikes", "they are placed in generated towns only, and a SCENE is left as it is"
    if has_simulator:
        own = "a simulator's level keeps its own light and air"
        yield from [("light", own)] * ("light" in given) + [("weather", own)] * ("fog" in ranges.weather)
    if "occlusion" in given and not ranges.occluded_share:
        yield "occlusion", "no target is occluded unless `occluded_share` is above 0"
    has_images = any(TASKS[task].medium == "image" for task in ranges.tasks)
    if "distance" in given and ranges.distance and ranges.look_alikes[1] and has_images:
        (least, most), needed = ranges.distance, 1.5 + ranges.look_alikes[0] / 3
        if least > _FARTHEST_FOR_LOOK_ALIKES:
            yield "distance", f"beyond {_FARTHEST_FOR_LOOK_ALIKES}, the landmark cannot be told from its look-alikes"
        if most < needed:
            yield "distance", f"{ranges.look_alikes[0]} look-alikes need {needed:.1f} or more to fit into a picture"
    if "distance" in given and ranges.distance and base == "hard":
        for task, (nearest, farthest, shown) in _HARD_DISTANCES.items():
            if task in ranges.tasks and not (ranges.distance[1] >= nearest and ranges.distance[0] <= farthest):
                yield "distance", f"{task} needs some from {nearest} to {farthest} to show {shown}; or leave it out"
