"""The settings of a build."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from dualcog_builder.ranges import NAMED_RANGES, Ranges, RecipeName
from dualcog_tasks.data.item import Size

QualityName = Literal["standard", "small"]


@dataclass(frozen=True, slots=True)
class Quality:
    """The sizes of stills and clips, and how clips are encoded."""

    still_size: Size
    clip_size: Size
    x264_preset: str
    x264_tuning: str


# A constant quantiser spares x264 its look-ahead, and makes repeated frames nearly free.
_STANDARD_TUNING = "qp=27:deadzone-inter=19:deblock=1,1:keyint=100"
QUALITIES: dict[QualityName, Quality] = {
    "standard": Quality((640, 480), (640, 480), "ultrafast", _STANDARD_TUNING),
    "small": Quality((400, 300), (320, 240), "medium", "crf=35"),
}


@dataclass(frozen=True, slots=True)
class QuestionSet:
    """Which questions are asked about each landmark of a split."""

    rounds: int = 1  # of eight image questions
    video: bool = True


@dataclass(frozen=True, slots=True)
class LoggedPath:
    """A manoeuvre of a real flight, with a point for each frame. A lap's centre, or a line's start, is the origin."""

    kind: str
    clockwise: bool
    points: tuple[tuple[float, float, float], ...]


@dataclass(frozen=True, slots=True)
class FlightLog:
    """The manoeuvres that are flown in place of the recipe's, and what the card says of their log."""

    paths: tuple[LoggedPath, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Settings:
    """The options that decide what a build holds. Each is in the jobs' cache keys unless it has `compare=False`."""

    seed: int = 0
    recipe: RecipeName = "balanced"
    quality: QualityName = "standard"
    assets: Path | None = field(default=None, compare=False)  # a cache key holds their content, not their path
    simulator: str | None = None
    train: QuestionSet = field(default=QuestionSet(), compare=False)  # a cache key holds its own split's set
    custom_ranges: Ranges | None = None  # from a recipe file
    keeps_poor_views: bool = False
    flight_log: FlightLog | None = None

    @property
    def ranges(self) -> Ranges:
        return self.custom_ranges or NAMED_RANGES[self.recipe]
