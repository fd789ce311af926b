"""Convert a box in any scale and axis order to fractions of the image, x first.

The convention is inferred from the reply, the model's name and the user's `box_format` option.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dualcog_tasks.data.answer import Box
from dualcog_tasks.data.item import Size
from dualcog_tasks.scorers.diagnostic.notes import Context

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
    """A box's two corners as the reply wrote them, with any scale, axis order and JSON key that came with them."""

    numbers: tuple[float, ...]
    scale: str | None = None
    y_first: bool | None = None
    key: str = ""  # in `plain` form


def to_fractions(written: WrittenBox, size: Size, context: Context) -> Box | None:
    """The box as (x1, y1, x2, y2) fractions of an image of `size`.

    Returns None, and notes why, if the numbers are no box or their scale or order is unclear.
    """
    numbers = context.box_numbers = written.numbers
    if max(numbers) <= 0 or min(numbers) < -0.5 * max(1, *numbers):
        context.note("invalid_box")
        return None
    fractional = max(numbers) <= _MAX_FRACTION and written.scale != "percent"
    y_first = _is_y_first(written, fractional, context)
    if y_first:
        numbers = numbers[1], numbers[0], numbers[3], numbers[2]
    scale = "fraction" if fractional else _scale(written, numbers, size, context)
    if scale is None or y_first is None:
        context.note("ambiguous_box")
        return None
    if y_first:
        context.note("box_y_first")
    if scale != "fraction":
        context.note({"pixels": "box_pixels", "percent": "box_percent"}.get(scale, "box_thousandths"))
        extent = _extent(scale, size, context.model)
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


def _is_y_first(written: WrittenBox, fractional: bool, context: Context) -> bool | None:
    """Whether the box is written as (y1, x1, y2, x2), or None if that cannot be told."""
    if written.y_first is not None:
        return written.y_first
    if context.box_format.endswith("_yx") or "yxyx" in written.key:
        return True
    natively_y_first = _Y_FIRST_FAMILIES.search(context.model.lower()) is not None
    if written.key == "box2d":
        return natively_y_first or _family_scale(context.model) is None
    if "xy" in written.key or fractional or context.box_format != "auto":
        return False
    # The model ignored the asked scale. If it was trained with y first, it may have ignored the asked order too.
    return None if natively_y_first else False


def _scale(written: WrittenBox, numbers: Sequence[float], size: Size, context: Context) -> str | None:
    """The name of the scale of numbers that are not fractions, or None if no single one is indicated."""
    if written.scale in ("percent", "0-1024"):
        return written.scale
    if context.box_format != "auto":
        return context.box_format.removesuffix("_yx")
    possible = [scale for scale in (*_GRIDS, "pixels") if fits(numbers, _extent(scale, size, context.model))]
    family = _family_scale(context.model)
    by_key = "pixels" if re.search("pixel|px|abs", written.key) else None
    by_key = "thousandths" if "1000" in written.key or (written.key == "box2d" and not family) else by_key
    by_token = "pixels" if written.scale and family == "pixels" else written.scale
    if stated := next((scale for scale in (by_key, by_token, family) if scale in possible), None):
        return stated
    plain_scales = [scale for scale in possible if scale in _SCALES]
    return plain_scales[0] if len(plain_scales) == 1 else None


def fits(numbers: Sequence[float], extent: Size) -> bool:
    """Whether the (x, y, x, y) numbers lie within a (width, height) extent, with a little slack."""
    return all(number <= extent[index % 2] * _SLACK for index, number in enumerate(numbers))


def _extent(scale: str, size: Size, model: str) -> Size:
    """The width and height of the whole image in the units of `scale`."""
    if scale != "pixels":
        return _GRIDS[scale], _GRIDS[scale]
    if _QWEN_2_5.search(model.lower()):  # it counts pixels after its own resize to multiples of 28
        return max(28, round(size[0] / 28) * 28), max(28, round(size[1] / 28) * 28)
    return size


def _is_stray_fraction(index: int, numbers: Sequence[float]) -> bool:
    """Whether one number is already a fraction in a box that mixes scales, as in [0.366, 417, 0.636, 663]."""
    number, opposite = numbers[index], numbers[index ^ 2]
    on_a_grid = all(other.is_integer() for other in numbers if other > 1)
    return (0 < number < 1 and on_a_grid) or (number <= 1 and opposite <= 1)
