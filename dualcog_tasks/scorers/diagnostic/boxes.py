"""Find boxes in JSON values and in prose, in each model family's notation."""

import re
from dataclasses import replace
from typing import Any

from dualcog_tasks.scorers.diagnostic.box_scale import WrittenBox
from dualcog_tasks.scorers.diagnostic.fields import find_key, finite, plain
from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.units import NO_UNITS, UNIT_KEY, Units, units_in_label

_BOX_KEY = re.compile(r"box|rect|coord|xyxy|xywh|^(?:location|region|bounds)$|框")
# Words that tie a box to the reference image, so that it is not the answer.
_OTHER_IMAGE = re.compile(r"reference|\bref b|image ?1\b|first image", re.IGNORECASE)
_CORNER_NAMES = (
    ("x1", "y1", "x2", "y2"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("minx", "miny", "maxx", "maxy"),
    ("left", "top", "right", "bottom"),
    ("x0", "y0", "x1", "y1"),
)
_NUMBER = r"-?(?:\d{1,6}+(?:\.\d{1,20}+)?|\.\d{1,20}+)"
# One coordinate, such as "0.25", "25%" or "160px".
_ITEM = rf"(?<![\w.])({_NUMBER})(%?)(?:px)?"
# What may stand between two coordinates, such as ", " or "), (" or ") to (".
_COMMA = r"[\"'\])]{0,2}+\s{0,20}+(?:,|to\b(?: pixel)?|- )\s{0,20}+[\"'\[(]{0,2}+"
# Exactly four coordinates: "0.1, 0.2, 0.3, 0.4", "(10, 20), (30, 40)" or "[10 20 30 40]".
_FOUR_NUMBERS = re.compile(
    rf"(?<![\d%],)(?<![\d%], ){_COMMA.join([_ITEM] * 4)}(?!\d|\.\d|%?\s?,\s?-?\.?\d)"
    rf"|(?<=[\[(>]) ?{' {1,4}+'.join([_ITEM] * 4)} ?(?=[\])<])"
)
# A coordinate with its name: "x1=10", "top: 0.2".
_NAMED_NUMBER = re.compile(
    rf"\b([xy]_?(?:[012]|min|max)?|left|top|right|bottom|width|height|w|h)"
    rf"[\"'*]{{0,2}}+(?: of)? ?[=: ] ?[\"']?({_NUMBER}%?)",
    re.I,
)
_FROM_TO = rf"[^\d\n]{{1,20}}?({_NUMBER}%?) ?(?:to|and|-|–) ?({_NUMBER}%?)"
# A box as two ranges: "x from 0.1 to 0.3 and y from 0.2 to 0.4".
_AXIS_RANGES = re.compile(rf"\bx\b{_FROM_TO}[^\d]{{1,30}}?\by\b{_FROM_TO}", re.IGNORECASE)
_POINT = re.compile(rf"[\[(]({_NUMBER}), ?({_NUMBER})[\])]")
_TOP_LEFT = re.compile(r"(?:top|upper).left|左上", re.IGNORECASE)
_PALIGEMMA = re.compile(r"<loc(\d{4})>" * 4)
_FLORENCE = re.compile(r"<loc_(\d{1,4})>" * 4)
# The scale that a special token before the numbers stands for.
_TOKEN_SCALES = {
    "<|box_start|>": "thousandths",
    "<box>": "thousandths",
    "<bbox>": "thousandths",
    "<|det|>": "0-999",
}
# A key that the words of `_BOX_KEY` are in, but that holds points: "point_coords".
_POINT_KEY = re.compile(r"^(?!.*(?:box|corner)).*(?:point|cent(?:er|re))", re.IGNORECASE)
_CORNERS = Units(layout="xyxy")


def box_key(fields: dict[str, Any]) -> str | None:
    """The key of a JSON object that holds the answer's box, or None."""
    if "bbox_xyxy_norm" in fields:
        return "bbox_xyxy_norm"
    keys = (key for key in fields if _BOX_KEY.search(plain(key)) and not _OTHER_IMAGE.search(key.replace("_", " ")))
    return next(
        (
            key
            for key in keys
            if not (UNIT_KEY.search(key) and isinstance(fields[key], str)) and not _POINT_KEY.match(key)
        ),
        None,
    )


def boxes_in_value(value: Any, key: str, context: Context) -> list[WrittenBox]:
    """The boxes in the JSON value under `key`: usually one, and none if the value is no box."""
    if isinstance(value, list) and len(value) == 4 and all(type(n) in (int, float) for n in value):
        return _written(value, key)
    context.note("other_shape")
    if isinstance(value, str):
        return [replace(box, key=key) for _, _, box in boxes_in_prose(f"[{value}]")]
    if isinstance(value, dict):
        if isinstance(value.get("value"), list):
            return _written(value["value"], key)
        inner = box_key(value) or ""  # the inner key is the model's own, so it tells the convention
        return named_box(value, key) or (_written(value[inner], inner) if isinstance(value.get(inner), list) else [])
    if not isinstance(value, list) or not value:
        return []
    if len(value) == 2 and all(isinstance(corner, list) and len(corner) == 2 for corner in value):
        return _written([*value[0], *value[1]], key)
    if len(value) == 4 and not any(isinstance(entry, list | dict) for entry in value):
        return _written(value, key)
    entries = [entry for entry in value if not isinstance(entry, list) or len(entry) in (2, 4)]
    flat = [
        entry for entry in entries if not (isinstance(entry, list) and len(entry) == 2 and isinstance(entry[0], dict))
    ]
    return [box for entry in flat[:8] if _depth_is_small(entry) for box in boxes_in_value(entry, key, context)]


def _depth_is_small(value: Any, depth: int = 2) -> bool:
    return not isinstance(value, list) or (depth > 0 and all(_depth_is_small(entry, depth - 1) for entry in value))


def named_box(fields: dict[str, Any], key: str = "") -> list[WrittenBox]:
    """The box of an object with named coordinates, such as {"x": 1, "y": 2, "w": 3, "h": 4}, as a list of 0 or 1."""
    named = {plain(name): value for name, value in fields.items()}
    for names in _CORNER_NAMES:
        if all(name in named for name in names):
            return _written([named[name] for name in names], key, _CORNERS)
    points = [named.get("topleft"), named.get("bottomright")]
    points = [[point.get("x"), point.get("y")] if isinstance(point, dict) else point for point in points]
    if isinstance(points[0], list) and isinstance(points[1], list):
        return _written([*points[0], *points[1]], key, _CORNERS)
    width, height = find_key(named, ("width", "w")), find_key(named, ("height", "h"))
    centre = find_key(named, ("cx", "xcenter", "centerx")), find_key(named, ("cy", "ycenter", "centery"))
    corner = find_key(named, ("x", "left", "xmin", "x1")), find_key(named, ("y", "top", "ymin", "y1"))
    for form, (x, y) in (("cxcywh", centre), ("xywh", corner)):
        if x and y and width and height:
            return _written([named[name] for name in (x, y, width, height)], key, Units(layout=form))
    return []


def _coordinate(value: Any) -> float | None:
    if not isinstance(value, str):
        return finite(value)
    top, slash, bottom = value.rstrip("%px ").partition("/")  # as in 128/640
    number, divisor = finite(top), finite(bottom) if slash else 1
    return finite(number / divisor) if number is not None and divisor else None


def _written(values: list[Any], key: str, units: Units = NO_UNITS, notation: str | None = None) -> list[WrittenBox]:
    """The box of four values, as a list of 0 or 1."""
    numbers = tuple(number for number in map(_coordinate, values) if number is not None)
    if len(numbers) != 4 or len(values) != 4:
        return []
    percent = any(isinstance(value, str) and value.rstrip().endswith("%") for value in values)
    return [WrittenBox(numbers, units, "percent" if percent else notation, key)]


def boxes_in_prose(text: str) -> list[tuple[int, int, WrittenBox]]:
    """The (start, end, box) of each box in the text, except those said to be in the reference image."""
    found: list[tuple[int, int, WrittenBox]] = []
    for pattern, scale, layout in ((_PALIGEMMA, "0-1024", "yxyx"), (_FLORENCE, "thousandths", "xyxy")):
        for tokens in pattern.finditer(text):
            found.append((*tokens.span(), WrittenBox(tuple(map(float, tokens.groups())), Units(layout=layout), scale)))
    for match in _FOUR_NUMBERS.finditer(text):
        before = text[max(0, match.start() - 80, *(end for _, end, _ in found[-1:])) : match.start()]
        clause = re.split(r"\. |;(?![^(]*\)) |\n\n", before)[-1]
        may_be_cut = match.end() == len(text) and before.rstrip().endswith(("[", "("))
        if may_be_cut or (_OTHER_IMAGE.search(clause) and not re.search(r"image ?[2-5]|second|current", clause, re.I)):
            continue
        parts = [part for part in match.groups() if part is not None]
        values = [number + sign for number, sign in zip(parts[::2], parts[1::2], strict=True)]
        token = next((scale for tag, scale in _TOKEN_SCALES.items() if before.rstrip("([ ").endswith(tag)), None)
        after = re.split(r"\n|[.,;] |[\[(] ?\d", text[match.end() : match.end() + 48].lstrip("])"))[0]
        key = re.search(r"b?box_2d", clause)
        units = units_in_label(f"{clause}; {after}")
        found += [(*match.span(), box) for box in _written(values, key[0] if key else "", units, token)]
    if (
        not found
        and len(points := list(_POINT.finditer(text))) == 2
        and _TOP_LEFT.search(text, 0, points[0].end() + 24)
    ):
        corners = [*points[0].groups(), *points[1].groups()]
        found += [(points[0].start(), points[1].end(), box) for box in _written(corners, "", _CORNERS)]
    if not found and (axes := _AXIS_RANGES.search(text)):
        found += [(*axes.span(), box) for box in _written([axes[n] for n in (1, 3, 2, 4)], "", _CORNERS)]
    if not found and 4 <= len(named := list(_NAMED_NUMBER.finditer(text))) <= 6:
        start, end = named[0].start(), named[-1].end()
        stated = Units(units_in_label(text[start : end + 8]).scale)
        boxes = named_box({m[1]: m[2] for m in named})
        found += [(start, end, replace(box, units=box.units | stated)) for box in boxes]
    return found
