"""The base class and the field types of the mission schema."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

Coordinate = Annotated[float, Field(ge=-1e8, le=1e8)]
XY = tuple[Coordinate, Coordinate]
Spot = Annotated[tuple[Coordinate, ...], Field(min_length=2, max_length=3)]
"""A position as x, y and optionally z. Without z, its height follows from the surface there."""
Text = Annotated[str, Field(min_length=1, max_length=2000)]
Name = Annotated[str, Field(min_length=1, max_length=240)]


def if_set(default: Any, **limits: Any) -> Any:
    """A field that is stored only if it is not `default`, so that missions without it keep their fingerprints."""
    return Field(default=default, exclude_if=lambda value: value == default, **limits)


class Strict(BaseModel):
    """An immutable record that refuses unknown fields, infinities and NaN."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)
