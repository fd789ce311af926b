"""The ranges from which a recipe draws its views and clips. A recipe file changes those of a named recipe."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, Strict

from dualcog_sim.scene import CATEGORIES, TimeOfDay
from dualcog_tasks.tasks import PAPER_TASKS

RecipeName = Literal["hard", "balanced", "paper"]
Air = Literal["clear", "fog", "blur"]
Number = TypeVar("Number", int, float)
Word = TypeVar("Word")


def _pair(value: Any) -> Any:
    """A single number stands for the range that holds only it."""
    if isinstance(value, int | float):
        return value, value
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("give one number, or a range as [least, most]")
    return value


def _ascending(pair: tuple[Number, Number]) -> tuple[Number, Number]:
    if pair[0] > pair[1]:
        raise ValueError(f"its least value, {pair[0]:g}, is above its most, {pair[1]:g}")
    return pair


def _distance(diagonals: float) -> float:
    if not 1.5 <= diagonals <= 10:
        raise ValueError("must be from 1.5 to 10, in multiples of the landmark's size (the diagonal of its 3D box)")
    return diagonals


def _words(value: Any) -> Any:
    """A text stands for the list of its comma-separated words. Letter case does not matter."""
    words = value.split(",") if isinstance(value, str) else value
    return [w.strip().lower() if isinstance(w, str) else w for w in words] if isinstance(words, list) else words


def _among(*known: str) -> AfterValidator:
    def check(names: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"{unknown[0]!r} is not one of {', '.join(known)}")
        return tuple(name for name in known if name in names)

    return AfterValidator(check)


Range = Annotated[tuple[Number, Number], BeforeValidator(_pair), AfterValidator(_ascending)]
Words = Annotated[tuple[Word, ...], BeforeValidator(_words), Field(min_length=1, max_length=100)]
_Real = Annotated[float, Strict()]


class Ranges(BaseModel):
    """What a recipe file can set. None leaves the choice to the recipe's own rules, or to the scene."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    distance: Range[Annotated[_Real, AfterValidator(_distance)]] | None = None
    occlusion: Range[Annotated[_Real, Field(ge=0, le=0.8)]] = (0.25, 0.7)  # how much of an occluded target is hidden
    occluded_share: Annotated[_Real, Field(ge=0, le=1)] = 0  # of the targets
    look_alikes: Range[Annotated[int, Strict(), Field(ge=0, le=9)]] = (0, 0)  # in view beside the target
    light: Words[TimeOfDay] | None = None
    weather: Words[Air] = ("clear",)  # a word that is repeated comes more often
    shake_deg: Annotated[_Real, Field(ge=0, le=3)] = 0
    atomic_s: Range[Annotated[_Real, Field(ge=15, le=120)]] | None = None
    composite_s: Range[Annotated[_Real, Field(ge=34, le=180)]] | None = None
    categories: Annotated[Words[str], _among(*CATEGORIES)] = CATEGORIES
    tasks: Annotated[Words[str], _among(*PAPER_TASKS)] = tuple(PAPER_TASKS)


NAMED_RANGES: dict[RecipeName, Ranges] = {
    "hard": Ranges(
        distance=(2.5, 6),
        occluded_share=1 / 3,
        look_alikes=(3, 8),
        light=("day", "dusk", "night"),
        weather=("clear", "clear", "fog", "blur"),
        shake_deg=0.6,
        atomic_s=(15, 18),
        composite_s=(41, 45),
    ),
    "balanced": Ranges(),
    "paper": Ranges(),
}
