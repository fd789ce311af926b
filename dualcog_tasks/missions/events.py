"""What can change during a flight: one class for each `kind` of a mission's `events`."""

from typing import Annotated, Literal

from pydantic import Field

from dualcog_tasks.missions.fields import XY, Strict

Wind = tuple[Annotated[float, Field(ge=-3, le=3)], Annotated[float, Field(ge=-3, le=3)]]
"""The drift that a wind causes towards the east and the north, in metres a second."""


class _Event(Strict):
    after_s: float = Field(gt=0)


class Fog(_Event):
    """The visibility changes to `visibility_m` within `over_s` seconds."""

    kind: Literal["fog"]
    visibility_m: float = Field(default=70, ge=5)
    over_s: float = Field(default=20, gt=0)


class Dusk(_Event):
    """The sun sinks to the horizon."""

    kind: Literal["dusk"]


class WindTurn(_Event):
    """The wind changes to `wind_mps` within `over_s` seconds."""

    kind: Literal["wind"]
    wind_mps: Wind
    over_s: float = Field(default=5, gt=0)


class PositionLoss(_Event):
    """For `seconds`, the instruments keep showing the last level position that they had."""

    kind: Literal["position_loss"]
    seconds: float = Field(default=30, gt=0)


class LateZone(_Event):
    """A circular no-fly zone is announced."""

    kind: Literal["no_fly"]
    at: XY
    radius_m: float = Field(gt=0)


class DroneFailure(_Event):
    """A drone of a team, counted from 1, fails."""

    kind: Literal["failure"]
    drone: int = Field(ge=1)


Event = Annotated[Fog | Dusk | WindTurn | PositionLoss | LateZone | DroneFailure, Field(discriminator="kind")]
