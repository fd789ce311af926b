"""Convert a box in any scale and axis order to fractions of the image, x first.

The convention is inferred from the reply, the model's name and the user's `box_format` option.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from dualcog_tasks.data.answer import Box
from dualcog_tasks.data.item import Size
from dualcog_tasks.scorers.diagnostic.fields import plain
from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.units import NO_UNITS, Units, units_in_label

_SCALES = ("fraction", "pixels", "thousandths", "percent")
BOX_FORMATS = ("auto", *_SCALES, *(f"{scale}_yx" for scale in _SCALES))
RELEASE_IMAGE_SIZE: Size = (640, 480)

_QWEN_2_5 = re.compile(r"qwen-?2[._-]?5|mimo-vl|spacethinker|spaceom|spacer|vilasr|vst-\d")
_Y_FIRST_FAMILIES = re.compile(r"gemini|gemma")
# The scale in which each family of models writes boxes, by a pattern for the model's name. The first match counts.
_FAMILIES = (
    (_QWEN_2_5, "pixels"),
    (re.compile(r"claude"), "pixels"),
    (re.compile(r"deepseek"), "0-999"),
    (re.compile(r"paligemma"), "0-1024"),
    (
        re.compile(
            r"qwen[-_]?(?:vl(?!-(?:max|plus))|2[-_]?vl|[3-9])|intern-?(?:vl|s1)|glm|cogvlm|gemini|gemma|minicpm|doubao|seed"
        ),
        "thousandths",
    ),
)
_GRIDS = {"percent": 100, "0-999": 999, "thousandths": 1000, "0-1024": 1024}
_SLACK = 1.03  # allows for a model's own resizing, or a box drawn just past the edge
_MAX_FRACTION = 1.5


@dataclass(frozen=True, slots=True)
class WrittenBox:
    """A box's four numbers as the reply wrote them, with all that came with them."""

    numbers: tuple[float, ...]
    units: Units = NO_UNITS  # stated next to the numbers
    notation: str | None = None  # the scale that its percent signs or special tokens stand for
    key: str = ""  # in JSON


def to_fractions(written: WrittenBox, size: Size, context: Context) -> Box | None:
    """The box as (x1, y1, x2, y2) fractions of an image of `size`.

    Returns None, and notes why, if the numbers are no box or their scale or order is unclear.
    """
    units = written.units | context.units
    by_key = _units_in_key(written.key)
    numbers = context.box_numbers = _corners(written.numbers, units.layout or by_key.layout)
    if units.layout and numbers != written.numbers:
        context.note("stated_units")
    if max(numbers) <= 0 or min(numbers) < -0.5 * max(1, *numbers):
        context.note("invalid_box")
        return None
    fractional = max(numbers) <= _MAX_FRACTION and written.notation != "percent"
    y_first = units.layout == "yxyx" if units.layout else _is_y_first(written.key, fractional, context)
    size = units.size or _pixels(size, context.model)
    if y_first:
        numbers = numbers[1], numbers[0], numbers[3], numbers[2]
    scale = "fraction" if fractional else _scale(written, (units | by_key).scale, numbers, size, context)
    if scale is None or y_first is None:
        context.note("ambiguous_box")
        return None
    if y_first:
        context.note("box_y_first")
    if scale != "fraction":
        context.note({"pixels": "box_pixels", "percent": "box_percent"}.get(scale, "box_thousandths"))
        extent = _extent(scale, size)
        numbers = tuple(n if _is_stray_fraction(i, numbers) else n / extent[i % 2] for i, n in enumerate(numbers))
    x1, y1, x2, y2 = (max(0.0, min(1.0, number)) for number in numbers)
    box = min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
    if x1 == x2 or y1 == y2:
        context.note("invalid_box")
        return None
    if box != numbers:
        context.note("box_bounds")
    return box


def _family_scale(model: str) -> str | None:
    return next((scale for family, scale in _FAMILIES if family.search(model.lower())), None)


@lru_cache(maxsize=64)
def _units_in_key(key: str) -> Units:
    return units_in_label(re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", key))


def _corners(numbers: tuple[float, ...], layout: str | None) -> tuple[float, ...]:
    """The numbers as two opposite corners."""
    a, b, c, d = numbers
    layouts = {
        "cxcywh": (a - c / 2, b - d / 2, a + c / 2, b + d / 2),
        "xywh": (a, b, a + c, b + d),
        "xxyy": (a, c, b, d),
    }
    return layouts.get(layout or "", numbers)


def _is_y_first(key: str, fractional: bool, context: Context) -> bool | None:
    """Whether a box whose layout is not stated is (y1, x1, y2, x2), or None if that cannot be told."""
    layout = _units_in_key(key).layout
    if context.box_format.endswith("_yx") or layout == "yxyx":
        return True
    natively_y_first = _Y_FIRST_FAMILIES.search(context.model.lower()) is not None
    if plain(key) == "box2d":
        return natively_y_first or _family_scale(context.model) is None
    if layout or fractional or context.box_format != "auto":
        return False
    # The model ignored the asked scale. If it was trained with y first, it may have ignored the asked order too.
    return None if natively_y_first else False


def _scale(
    written: WrittenBox, stated: str | None, numbers: Sequence[float], size: Size, context: Context
) -> str | None:
    """The name of the scale of numbers that are not fractions, or None if no single one is indicated."""
    if written.notation in ("percent", "0-1024"):
        return written.notation
    if context.box_format != "auto":
        return context.box_format.removesuffix("_yx")
    possible = [scale for scale in (*_GRIDS, "pixels") if fits(numbers, _extent(scale, size))]
    if stated:
        return stated if stated in possible else None
    family = _family_scale(context.model)
    by_key = "thousandths" if plain(written.key) == "box2d" and not family else None
    by_token = "pixels" if written.notation and family == "pixels" else written.notation
    if usual := next((scale for scale in (by_key, by_token, family) if scale in possible), None):
        return usual
    plain_scales = [scale for scale in possible if scale in _SCALES]
    return plain_scales[0] if len(plain_scales) == 1 else None


def fits(numbers: Sequence[float], extent: Size) -> bool:
    """Whether the (x, y, x, y) numbers lie within a (width, height) extent, with a little slack."""
    return all(number <= extent[index % 2] * _SLACK for index, number in enumerate(numbers))


def _extent(scale: str, size: Size) -> Size:
    """The width and height of the whole image in the units of `scale`."""
    return size if scale == "pixels" else (_GRIDS[scale], _GRIDS[scale])


def _pixels(size: Size, model: str) -> Size:
    """The size of an image in the pixels that the model counts."""
    if _QWEN_2_5.search(model.lower()):  # it counts pixels after its own resize to multiples of 28
        return max(28, round(size[0] / 28) * 28), max(28, round(size[1] / 28) * 28)
    return size


def _is_stray_fraction(index: int, numbers: Sequence[float]) -> bool:
    """Whether one number is already a fraction in a box that mixes scales, as in [0.366, 417, 0.636, 663]."""
    number, opposite = numbers[index], numbers[index ^ 2]
    on_a_grid = all(other.is_integer() for other in numbers if other > 1)
    return (0 < number < 1 and on_a_grid) or (number <= 1 and opposite <= 1)
